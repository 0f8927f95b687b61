"""rf-train"""

import contextlib
import dataclasses
import sys
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, get_args

import click

from rfcli.cli import common
from rfcli.options import Backend, Options, Task

if TYPE_CHECKING:
    from rfcli.engine.training import BagScore, Trained


@click.command("rf-train", cls=common.Command)
@common.task_option
@common.file_option("c", "config", "Settings as XML. A flag wins over its element.")
@common.file_option("d", "data", "The training data.", required=True)
@common.file_option(
    "o", "output", "The model to write: the original's format for .xml and .txt, else binary."
)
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
    Example:
      rf-train -c configs/classification.xml -d pendigits.tra -o model.xml
    """
    # These imports take half a second, which --help and usage errors must not wait for.
    import json

    from rfcli import formats
    from rfcli.cli import report
    from rfcli.config import read_config
    from rfcli.data.header_format import read_header_file
    from rfcli.engine.training import Watcher, train_forest
    from rfcli.files import check_output
    from rfcli.parallel import count_jobs

    options = (read_config(config) if config else Options()).updated(settings)
    if output:
        check_output(output, [config, data])
    started = time.perf_counter()
    dataset = read_header_file(data, task)
    read = time.perf_counter()

    options = options.for_data(dataset.schema.task, dataset.schema.n_features)
    if not as_json:
        click.echo("\n".join(report.opening(dataset, options)))

    def show_score(n_trees: int, score: "BagScore") -> None:
        if not (as_json or quiet) and score.unscored_share < 1:
            print(report.progress_line(n_trees, score), flush=True)

    with _progress_bar(options.trees, not quiet and sys.stderr.isatty()) as show_trees:
        watcher = Watcher(report.trees_between_lines(options.trees), show_score, show_trees)
        trained = train_forest(dataset, options, count_jobs(jobs), backend, watcher)
    del dataset  # saving can use the memory
    fitted = time.perf_counter()
    if output:
        formats.save(trained.forest, output)
    seconds = {"read": read - started, "fit": fitted - read, "save": time.perf_counter() - fitted}
    summary = {**_summarise(trained), "seconds": seconds}
    click.echo(json.dumps(summary) if as_json else "\n".join(report.training(summary)))


def _summarise(trained: "Trained") -> dict[str, Any]:
    forest, trees = trained.forest, trained.forest.trees
    summary: dict[str, Any] = {
        "task": forest.schema.task,
        "rows": forest.n_training_rows,
        "features": forest.schema.n_features,
        "trees": len(trees),
    }
    for name, score in ("oob", trained.out_of_bag), ("in_bag", trained.in_bag):
        assert score is not None
        if forest.schema.classes:
            summary[f"{name}_error"] = score.error
        else:
            summary[f"{name}_mse"] = None if score.mse is None else score.mse.tolist()
    return summary | {
        "never_oob_share": trained.out_of_bag.unscored_share,
        "mean_depth": float(trees.depths().mean()),
        "mean_nodes": float(trees.tree_size.mean()),
        "mean_leaves": float(trees.leaves_per_tree().mean()),
        "settings": dataclasses.asdict(forest.options),
    }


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
