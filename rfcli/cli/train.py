"""rf-train"""

import time
from typing import TYPE_CHECKING, Any

import click

from rfcli.cli import common
from rfcli.options import Backend, Task
from rfcli.reading import Reading

if TYPE_CHECKING:
    from rfcli.data.dataset import Dataset
    from rfcli.engine.scoring import BagScore
    from rfcli.engine.training import Trained


@click.command("rf-train", cls=common.Command)
@common.task_option
@common.config_option
@common.data_options(
    "The training data: @header, CSV, Parquet, xlsx, ARFF, LIBSVM or file.root:tree; - is stdin."
)
@common.file_option(
    "o",
    "output",
    "The model to write. .xml and .txt give the original's formats, .xml for boosted trees TMVA's,"
    " and other names the binary one.",
)
@common.tmva_option
@common.reading_options()
@common.setting_options
@common.jobs_option
@common.backend_option
@common.json_option
@common.quiet_option
def command(
    task: Task | None,
    config: str | None,
    tmva_options: str | None,
    output: str | None,
    jobs: int | None,
    backend: Backend,
    as_json: bool,
    quiet: bool,
    **settings: Any,
) -> None:
    """Train a random forest and report its out-of-bag error, or train boosted trees.

    \b
    Examples:
      rf-train -d titanic.csv --target Survived -o model.rf
      rf-train -c configs/classification.xml -d pendigits.tra -o model.xml
      rf-train --method adaboost --signal f.root:S --background f.root:B --holdout 0.5 -o bdt.rf
    """
    data = common.take_data(settings)
    # These imports take half a second, which --help and usage errors must not wait for.
    from rfcli import formats
    from rfcli.cli import report
    from rfcli.config import gather_options
    from rfcli.data.source import read_training_data
    from rfcli.engine.fitting import fit
    from rfcli.engine.training import Watcher
    from rfcli.files import check_output
    from rfcli.parallel import count_jobs

    reading = Reading.take_from(settings)
    options = gather_options(config, tmva_options, settings)
    if output:
        check_output(output, [config, *common.file_names(data)])
    started = time.perf_counter()
    dataset = read_training_data(data, reading, task)
    read = time.perf_counter()
    if output:
        formats.choose_format(output, None, options.is_boosted, dataset.schema)

    options = options.for_data(dataset.schema.task, dataset.schema.n_features)
    if not as_json:
        common.print_lines([*dataset.notes, *report.opening(dataset, options)])

    def show_score(n_trees: int, score: "BagScore") -> None:
        if not (as_json or quiet) and score.unscored_share < 1:
            print(report.progress_line(n_trees, score), flush=True)

    with common.progress_bar("Growing trees", options.trees, quiet) as show_trees:
        watcher = Watcher(report.trees_between_lines(options.trees), show_score, show_trees)
        trained = fit(dataset, options, count_jobs(jobs), backend, watcher)
    fitted = time.perf_counter()
    summary = _summarise(trained, dataset, count_jobs(jobs))
    del dataset  # saving can use the memory
    judged = time.perf_counter()
    if output:
        formats.save(trained.forest, output)
    seconds = {"read": read - started, "fit": fitted - read, "save": time.perf_counter() - judged}
    summary["seconds"] = seconds
    if as_json:
        common.print_json(summary)
    else:
        common.print_lines(report.training(summary))


def _summarise(trained: "Trained", data: "Dataset", jobs: int) -> dict[str, Any]:
    from rfcli.analysis.metrics import measure
    from rfcli.analysis.overtraining import ranked
    from rfcli.cli import report
    from rfcli.data.events import event_table
    from rfcli.engine.answering import Answerer
    from rfcli.engine.fitting import held_out

    forest, answerer = trained.forest, Answerer(trained.forest)
    summary: dict[str, Any] = {
        "task": forest.schema.task,
        "rows": forest.n_training_rows,
        "features": forest.schema.n_features,
        "stopped_because": trained.stopped_because,
        **report.forest_facts(forest),
        "table": data.notes,
    }

    def judge(rows: "Dataset") -> dict[str, Any]:
        return {"rows": len(rows.y), **measure(rows, answerer.answer(rows.x, jobs).values)}

    if forest.options.holdout:
        is_held = held_out(data, forest.options)
        summary["holdout"] = judge(data.rows(is_held))
        data = data.rows(~is_held)
    if not forest.boosting:
        return summary | _bag_figures(trained)
    assert forest.boosting.ranking is not None
    return summary | {
        "events": event_table(data, forest.signal),
        "training": judge(data),
        "ranking": ranked(forest, forest.boosting.ranking),
    }


def _bag_figures(trained: "Trained") -> dict[str, Any]:
    forest, summary = trained.forest, dict[str, Any]()

    def figures(name: str, score: "BagScore") -> dict[str, Any]:
        if forest.schema.classes:
            return {f"{name}_error": score.error}
        return {f"{name}_mse": None if score.mse is None else score.mse.tolist()}

    for name, score in ("oob", trained.out_of_bag), ("in_bag", trained.in_bag):
        assert score is not None
        summary |= figures(name, score)
        if score.unweighted:
            summary.setdefault("unweighted", {}).update(figures(name, score.unweighted))
    return summary | {"never_oob_share": trained.out_of_bag.unscored_share}
