"""What the commands share: their flags, and how failures become messages and exit codes."""

import atexit
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

import click

from rfcli import __version__
from rfcli.errors import OptionError, RfcliError, log
from rfcli.options import MAX_JOBS, SETTINGS, Options

Function = TypeVar("Function", bound=Callable[..., Any])

_TASKS = {
    "0": "classification",
    "1": "regression",
    "classification": "classification",
    "regression": "regression",
}


class Command(click.Command):
    """Exits with 1 on a failed run, 2 on bad usage, and 128 + the signal when stopped."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.context_settings["help_option_names"] = ["-h", "--help"]
        self.no_args_is_help = True
        click.version_option(__version__, prog_name="rfcli")(self)

    def invoke(self, context: click.Context) -> Any:
        # Nothing here uses BLAS, whose idle threads would spin beside ours.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Importing Numba makes many objects and no garbage. Collecting then, and again at exit,
        # would take a quarter of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        notices = logging.StreamHandler(sys.stderr)
        notices.setLevel(logging.ERROR if context.params.get("quiet") else logging.INFO)
        log.addHandler(notices)
        on_terminate = signal.signal(signal.SIGTERM, _exit_cleanly)
        try:
            return super().invoke(context)
        except RfcliError as error:
            raise click.ClickException(str(error)) from None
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


def _exit_cleanly(number: int, frame: FrameType | None) -> None:
    """Unwinding removes half-written files and ends workers."""
    sys.exit(128 + number)


def file_option(
    letter: str, name: str, help: str, required: bool = False
) -> Callable[[Function], Function]:
    """A file flag in the original's style: either case, and only once."""

    def only_one(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
        if len(given) > 1:
            raise click.BadParameter("give it only once.")
        if given and not given[0]:
            raise click.BadParameter("the file name is empty.")
        return given[0] if given else None

    return click.option(
        *(f"-{letter}", f"-{letter.upper()}", f"--{name}"),
        metavar="FILE",
        multiple=True,
        required=required,
        callback=only_one,
        help=help,
    )


def _check_jobs(context: click.Context, option: click.Parameter, jobs: int | None) -> int | None:
    if jobs not in (None, -1) and not 1 <= jobs <= MAX_JOBS:
        raise click.BadParameter(f"it must be from 1 to {MAX_JOBS}, or -1 for all CPUs.")
    return jobs


task_option = click.option(
    *("-p", "-P", "--problem", "task"),
    type=click.Choice(list(_TASKS), case_sensitive=False),
    metavar="[0|1]",
    callback=lambda context, option, value: _TASKS.get(value),
    help="0 is classification and 1 regression. It may be left out where the file tells.",
)
jobs_option = click.option(
    *("-j", "--jobs"),
    type=int,
    callback=_check_jobs,
    help="CPUs to use. [default: all that the process may use]",
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object in place of the report."
)
quiet_option = click.option("-q", "--quiet", is_flag=True, help="No progress and no warnings.")


def setting_options(function: Function) -> Function:
    """One flag for each training setting. A flag that is not given has the value None."""

    def check(context: click.Context, option: click.Parameter, value: Any) -> Any:
        try:
            SETTINGS[str(option.name)].check(value, "it")
        except OptionError as error:
            raise click.BadParameter(str(error)) from None
        return value

    for name, setting in reversed(SETTINGS.items()):
        flag, default = name.replace("_", "-"), getattr(Options, name)
        shown = "" if default == -1 else f"; default: {str(default).lower()}"
        function = click.option(
            f"--{flag}/--no-{flag}" if setting.kind is bool else f"--{flag}",
            type=click.Choice(setting.choices, False) if setting.choices else setting.kind,
            default=None,
            callback=check,
            help=f"{setting.help} [{setting.element}{shown}]",
        )(function)
    return function
