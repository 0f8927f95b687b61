"""What the commands share: their flags, and how failures become messages and exit codes."""

import atexit
import contextlib
import functools
import gc
import logging
import os
import shlex
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import FrameType
from typing import IO, Any

import click

from rfcli import __version__
from rfcli.cli.sections import in_sections
from rfcli.errors import OptionError, RfcliError, log
from rfcli.notes import Note, Option, worded
from rfcli.settings.options import MAX_JOBS, Backend, MetricName, Voting
from rfcli.settings.reading import Samples
from rfcli.settings.setting import check_choice, check_quantiles, choices_of

type Function = Callable[..., Any]
type Decorator = Callable[[Function], Function]

ORIGINAL = "original"  # the `obj` of such a command's context
_TASKS = {
    "0": "classification",
    "1": "regression",
    "classification": "classification",
    "regression": "regression",
}


version_option = click.version_option(__version__, prog_name="rfcli")


def as_flag(option: Option) -> str:
    name, value = option
    flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
    return flag if value is None or isinstance(value, bool) else f"{flag} {shlex.quote(str(value))}"


def note_text(note: Note) -> str:
    return worded(note.parts(), as_flag)


class _NoteFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return note_text(record.msg) if isinstance(record.msg, Note) else record.getMessage()


class _FirstOnly(logging.Filter):
    """Each fold or block of rows may give rise to the same message."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        is_new = (text := record.getMessage()) not in self._seen
        self._seen.add(text)
        return is_new


class Command(click.Command):
    """Exits with 1 on a failed run, 2 on bad usage, and 128 + the signal when stopped."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.context_settings["help_option_names"] = ["-h", "--help"]
        self.no_args_is_help = True
        version_option(self)

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        shown = [
            (p.name, line) for p in self.get_params(context) if (line := p.get_help_record(context))
        ]
        for title, lines in in_sections(shown).items():
            with formatter.section(title):
                formatter.write_dl(lines)

    def invoke(self, context: click.Context) -> Any:
        # Nothing here uses BLAS, whose idle threads would spin beside ours.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Importing makes many objects and no garbage. Collecting then, and again at exit,
        # would be a large part of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        notices = logging.StreamHandler(sys.stderr)
        notices.setLevel(logging.ERROR if context.params.get("quiet") else logging.INFO)
        notices.setFormatter(_NoteFormatter())
        notices.addFilter(_FirstOnly())
        log.addHandler(notices)
        on_terminate = signal.signal(signal.SIGTERM, _exit_cleanly)
        try:
            return super().invoke(context)
        except RfcliError as error:
            raise click.ClickException(worded(error.args, as_flag)) from None
        except MemoryError:
            raise click.ClickException("Out of memory. Try fewer --trees or --jobs.") from None
        except BrokenPipeError:
            raise  # Click ends quietly
        except OSError as error:
            raise click.ClickException(str(error)) from None
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(128 + signal.SIGINT)
        finally:
            signal.signal(signal.SIGTERM, on_terminate)
            log.removeHandler(notices)


def is_original() -> bool:
    """Whether the command runs as rf_train or rf_test, for scripts written for the original."""
    return click.get_current_context().obj == ORIGINAL


def _exit_cleanly(number: int, frame: FrameType | None) -> None:
    """Unwinding removes half-written files and ends workers."""
    sys.exit(128 + number)


def file_option(letter: str | None, name: str, help: str, required: bool = False) -> Decorator:
    """A file flag in the original's style: either case, and only once."""

    def only_one(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
        if len(given) > 1:
            raise click.BadParameter("give it only once.")
        if given and not given[0]:
            raise click.BadParameter("the file name is empty.")
        return given[0] if given else None

    return click.option(
        *([f"-{letter}", f"-{letter.upper()}"] if letter else []),
        f"--{name}",
        metavar="FILE",
        multiple=True,
        required=required,
        callback=only_one,
        help=help,
    )


def stacked(options: Sequence[Callable[[Any], Any]]) -> Decorator:
    """Several flags as one decorator, in this order."""
    return lambda function: functools.reduce(lambda f, add: add(f), reversed(options), function)


def data_options(help: str, name: str = "data") -> Decorator:
    """-d, or files of signal and background in its place. Likewise under another `name`."""
    letter, prefix = ("d", "") if name == "data" else (None, f"{name}-")
    samples = [
        click.option(
            f"--{prefix}{role}",
            multiple=True,
            metavar="FILE",
            help=f"In place of --{name}: a file of {role} only. Repeat it for several."
            + " FILE@FACTOR multiplies its weights." * (role == "signal" and not prefix),
        )
        for role in ("signal", "background")
    ]
    classes = click.option(
        f"--{prefix}class",
        multiple=True,
        metavar="NAME=FILE",
        help="Likewise a file of the class with this name, for any number of classes.",
    )
    return stacked([file_option(letter, name, help), *samples, classes])


def take_data(values: dict[str, Any], name: str = "data", required: bool = True) -> Any:
    """Remove the flags of `data_options` from `values`, and return a name, `Samples` or None."""
    prefix = "" if name == "data" else f"{name}_"
    path, signal, background = map(values.pop, (name, f"{prefix}signal", f"{prefix}background"))
    classes: dict[str, list[str]] = {}
    for label, _, file in (text.partition("=") for text in values.pop(f"{prefix}class")):
        if not (label.strip() and file):
            raise click.UsageError("--class takes NAME=FILE, as in top=ttbar.root:Events.")
        classes.setdefault(label.strip(), []).append(file)
    n_given = sum(map(bool, (path, signal, classes)))
    if bool(signal) != bool(background) or not required <= n_given <= 1 or len(classes) == 1:
        flags = f"--{prefix}signal and --{prefix}background, or --{prefix}class".replace("_", "-")
        raise click.UsageError(
            f"Give either {'-d / ' * (not prefix)}--{name}, or both {flags} for each class."
        )
    return Samples(signal, background, classes or None) if signal or classes else path


def _check_jobs(context: click.Context, option: click.Parameter, jobs: int | None) -> int | None:
    if jobs not in (None, -1) and not 1 <= jobs <= MAX_JOBS:
        raise click.BadParameter(f"it must be from 1 to {MAX_JOBS}, or -1 for all CPUs.")
    return jobs


task_option = click.option(
    *("-p", "-P", "--task", "--problem", "task"),
    type=click.Choice(list(_TASKS), case_sensitive=False),
    metavar="[classification|regression]",
    callback=lambda context, option, value: _TASKS.get(value),
    help="They are also 0 and 1. It may be left out where the file tells.",
)
jobs_option = click.option(
    *("-j", "--jobs"),
    type=int,
    callback=_check_jobs,
    help="CPUs to use. [default: all that the process may use]",
)
model_option = file_option("c", "model", "The model, in any format.", required=True)
voting_option = click.option(
    "--voting",
    type=click.Choice(choices_of(Voting), case_sensitive=False),
    help="Vote by this rule, not by the one that the model stores.",
)
_DECISION_HELP = {
    "threshold": ("P", "Predict the positive class from this probability on."),
    "costs": ("COSTS", "What each kind of error costs, as in fp=1,fn=10."),
    "positive-class": ("LABEL", "Of two classes, the one that is sought."),
}


def decision_options(*names: str) -> Decorator:
    """These or all of the flags that replace a model's own decision."""
    return stacked(
        [
            click.option(
                f"--{name}",
                metavar=metavar,
                type=float if name == "threshold" else str,
                help=f"{help} [default: the model's]",
            )
            for name, (metavar, help) in _DECISION_HELP.items()
            if name in (names or _DECISION_HELP)
        ]
    )


def take_rules(values: dict[str, Any]) -> dict[str, Any]:
    """Remove from `values` the flags that are keywords of `rfcli.load`."""
    names = "voting", "threshold", "costs", "positive_class"
    return {name: values.pop(name) for name in names if name in values}


def checked(check: Callable[[Any], Any]) -> Callable[[click.Context, click.Parameter, Any], Any]:
    """A flag's callback, by which a bad value is bad usage."""

    def callback(context: click.Context, option: click.Parameter, value: Any) -> Any:
        try:
            return None if value is None else check(value)
        except OptionError as error:
            raise click.BadParameter(str(error)) from None

    return callback


def check_metric(name: str) -> str:
    return str(check_choice(name, choices_of(MetricName), "The metric"))


def metric_option(help: str) -> Decorator:
    return click.option("--metric", metavar="NAME", callback=checked(check_metric), help=help)


def quantiles_option(help: str) -> Decorator:
    return click.option(
        "--quantiles", metavar="LEVELS", callback=checked(check_quantiles), help=help
    )


in_sample_option = click.option(
    "--in-sample",
    is_flag=True,
    help="Judge every row by all trees, even if the model was trained on it.",
)
holdout_option = click.option(
    "--holdout",
    type=float,
    metavar="FRACTION",
    help="Fail unless the model kept this share of the data aside. It finds those rows by itself.",
)
config_option = file_option(
    "c", "config", "Settings and column flags as XML. A flag wins over its element."
)
tmva_option = click.option(
    "--tmva-options",
    metavar="STRING",
    help="Boost as TMVA would with this option string. It wins over the config, and flags over it.",
)
_scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, as in tcp://head:8786."
)


def _backend_options(choices: Sequence[str], help: str) -> Callable[[Any], Any]:
    help = f"{help} dask starts a cluster on this machine, unless --scheduler names one."
    backend = click.option(
        "--backend", type=click.Choice(choices, False), default=choices[0], help=help
    )
    return stacked([backend, _scheduler_option])


backend_option = _backend_options(
    choices_of(Backend),
    "Where a forest's trees grow. auto takes processes for long jobs, else threads.",
)
cluster_options = _backend_options(
    ("auto", "threads", "dask"), "Where the parts of the data are read."
)
plot_option = file_option(None, "plot", "Draw it here: .png, .svg or .pdf.")
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object in place of the report."
)
quiet_option = click.option("-q", "--quiet", is_flag=True, help="No progress and no warnings.")


@contextlib.contextmanager
def standard_output() -> Iterator[IO[bytes]]:
    if sys.stdout is None:
        raise RfcliError("stdout is closed. To discard the output, redirect it to /dev/null.")
    try:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        _discard_output()  # or Python would try again at exit
        raise RfcliError(f"stdout: cannot write it ({error.strerror}).") from None


def _discard_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_lines(lines: Iterable[str]) -> None:
    """In UTF-8 whatever the locale, as the files are."""
    with standard_output() as stream:
        stream.writelines(f"{line}\n".encode(errors="replace") for line in lines)


def print_progress(lines: Iterable[str]) -> None:
    """The work goes on if nobody reads any more, as after `| head`."""
    try:
        print_lines(lines)
    except BrokenPipeError:
        _discard_output()


def print_json(value: Any) -> None:
    """NaN, which JSON lacks, becomes null."""
    import json

    plain = json.loads(
        json.dumps(value, default=lambda array: array.tolist()), parse_constant=lambda _: None
    )
    print_lines([json.dumps(plain)])


@contextlib.contextmanager
def progress_bar(title: str, total: float, quiet: bool) -> Iterator[Callable[[float], None]]:
    if quiet or not (sys.stderr and sys.stdout and sys.stderr.isatty()):
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    # Rich moves what is printed to its own stream, which is right only if both are the screen.
    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(title, total=total if total > 0 else None)
        yield lambda done: bar.update(task, completed=done)


@contextlib.contextmanager
def bars_of_steps(quiet: bool) -> Iterator[None]:
    """Each long step of the library gets a bar, with the time that remains."""
    from rfcli.parallel import on_progress

    bars: dict[str, Callable[[float], None]] = {}

    def show(title: str, share: float) -> None:
        if title not in bars:
            bars[title] = open_bars.enter_context(progress_bar(title, 1, quiet))
        bars[title](share)
        if share == 1:
            bars.clear()
            open_bars.close()

    token = on_progress.set(show)
    try:
        with contextlib.ExitStack() as open_bars:
            yield
    finally:
        on_progress.reset(token)
