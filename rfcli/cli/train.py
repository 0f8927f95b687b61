"""rf-train"""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, get_args

import click

from rfcli.cli import common
from rfcli.options import Backend, Options, Task
from rfcli.reading import Reading

if TYPE_CHECKING:
    from rfcli.engine.scoring import BagScore
    from rfcli.engine.training import Trained


@click.command("rf-train", cls=common.Command)
@common.task_option
@common.file_option("c", "config", "Settings as XML. A flag wins over its element.")
@common.file_option(
    "d",
    "data",
    "The training data: @header, CSV, Parquet, xlsx, ARFF or LIBSVM; - is stdin.",
    required=True,
)
@common.file_option(
    "o", "output", "The model to write: the original's format for .xml and .txt, else binary."
)
@common.reading_options()
@common.setting_options
@common.jobs_option
@click.option(
    "--backend",
    type=click.Choice(get_args(Backend), case_sensitive=False),
    default="auto",
    help="Where trees grow. auto takes processes for long jobs, and threads otherwise.",
)
@common.json_option
@common.quiet_option
def command(
    task: Task | None,
    config: str | None,
    data: str,
    output: str | None,
    jobs: int | None,
    backend: Backend,
    as_json: bool,
    quiet: bool,
    **settings: Any,
) -> None:
    """Train a random forest and report its out-of-bag error.

    \b
    Examples:
      rf-train -d titanic.csv --target Survived -o model.rf
      rf-train -c configs/classification.xml -d pendigits.tra -o model.xml
    """
    # These imports take half a second, which --help and usage errors must not wait for.
    from rfcli import formats
    from rfcli.cli import report
    from rfcli.config import read_config
    from rfcli.data.source import read_training_data
    from rfcli.engine.training import Watcher, train_forest
    from rfcli.files import check_output
    from rfcli.parallel import count_jobs

    reading = Reading.take_from(settings)
    options = (read_config(config) if config else Options()).updated(settings)
    if output:
        check_output(output, [config, data])
    started = time.perf_counter()
    dataset = read_training_data(data, reading, task)
    read = time.perf_counter()

    options = options.for_data(dataset.schema.task, dataset.schema.n_features)
    if not as_json:
        common.print_lines([*dataset.notes, *report.opening(dataset, options)])

    def show_score(n_trees: int, score: "BagScore") -> None:
        if not (as_json or quiet) and score.unscored_share < 1:
            print(report.progress_line(n_trees, score), flush=True)

    with _progress_bar(options.trees, not quiet and sys.stderr.isatty()) as show_trees:
        watcher = Watcher(report.trees_between_lines(options.trees), show_score, show_trees)
        trained = train_forest(dataset, options, count_jobs(jobs), backend, watcher)
    notes = dataset.notes
    del dataset  # saving can use the memory
    fitted = time.perf_counter()
    if output:
        formats.save(trained.forest, output)
    seconds = {"read": read - started, "fit": fitted - read, "save": time.perf_counter() - fitted}
    summary = {**_summarise(trained), "table": notes, "seconds": seconds}
    if as_json:
        common.print_json(summary)
    else:
        common.print_lines(report.training(summary))


def _summarise(trained: "Trained") -> dict[str, Any]:
    from rfcli.cli import report

    forest = trained.forest
    summary: dict[str, Any] = {
        "task": forest.schema.task,
        "rows": forest.n_training_rows,
        "features": forest.schema.n_features,
    }

    def figures(name: str, score: "BagScore") -> dict[str, Any]:
        if forest.schema.classes:
            return {f"{name}_error": score.error}
        return {f"{name}_mse": None if score.mse is None else score.mse.tolist()}

    for name, score in ("oob", trained.out_of_bag), ("in_bag", trained.in_bag):
        assert score is not None
        summary |= figures(name, score)
        if score.unweighted:
            summary.setdefault("unweighted", {}).update(figures(name, score.unweighted))
    summary["never_oob_share"] = trained.out_of_bag.unscored_share
    return summary | {"stopped_because": trained.stopped_because, **report.forest_facts(forest)}


@contextlib.contextmanager
def _progress_bar(n_trees: int, is_shown: bool) -> Iterator[Callable[[int], None]]:
    if not is_shown:
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    # Rich moves what is printed to its own stream, which is right only if both are the screen.
    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("Growing trees", total=n_trees)
        yield lambda done: bar.update(task, completed=done)
