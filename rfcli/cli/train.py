"""rf-train"""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from rfcli.cli import common, flags
from rfcli.errors import log
from rfcli.notes import Note
from rfcli.settings.options import Backend, ModelFormat, Options, Task
from rfcli.settings.reading import Reading

if TYPE_CHECKING:
    from rfcli.data.dataset import Dataset
    from rfcli.model.forest import Forest
    from rfcli.training.forest.out_of_bag import BagScore
    from rfcli.training.forest.stages import Trained
    from rfcli.training.workers import Workers


@click.command("rf-train", cls=common.Command)
@common.task_option
@common.config_option
@common.data_options(
    "The training data: @header, CSV, Parquet, xlsx, ARFF, LIBSVM or file.root:tree; a folder"
    " or a quoted pattern of such parts; or - for stdin."
)
@common.file_option(
    "o",
    "output",
    "The model to write. Its ending chooses the format, as for rf-model convert: .xml and .txt are"
    " the original's, and most others the binary one.",
)
@common.file_option(
    None, "resume", "Grow this model on, from the same data, to a total of --trees."
)
@common.tmva_option
@flags.reading_options()
@flags.setting_options
@common.jobs_option
@common.backend_option
@click.option(
    "--partitioned",
    is_flag=True,
    help="For data larger than any machine: Dask's workers read its parts, and grow each"
    " tree on a share.",
)
@click.option(
    "--share-rows",
    type=click.IntRange(1),
    help="The rows of a share. [default: by the workers' memory]",
)
@click.option(
    "--scratch",
    metavar="FOLDER",
    help="Where the shares are kept. Every worker must see it. [default: .]",
)
@common.json_option
@common.quiet_option
def command(
    task: Task | None,
    config: str | None,
    tmva_options: str | None,
    output: str | None,
    jobs: int | None,
    backend: Backend,
    scheduler: str | None,
    resume: str | None,
    partitioned: bool,
    share_rows: int | None,
    scratch: str | None,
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
    if (not partitioned and (share_rows or scratch)) or (partitioned and resume):
        raise click.UsageError(
            "--share-rows and --scratch need --partitioned, and --resume excludes it."
        )
    # These imports take half a second, which --help and usage errors must not wait for.
    from rfcli import api, formats
    from rfcli.cli.console import summaries
    from rfcli.data.inputs import training_data
    from rfcli.files import check_output
    from rfcli.parallel import count_jobs
    from rfcli.settings.config import gather_options
    from rfcli.training.workers import open_workers

    n_jobs, backend = count_jobs(jobs), "dask" if partitioned else backend
    if output:  # it may replace the model that it resumes
        check_output(output, [config, *common.file_names(data)])
    begun = formats.load(resume)[0] if resume else None
    if not begun:
        reading = Reading.take_from(settings)
        options = gather_options(config, tmva_options, settings)
    is_boosted = (begun.options if begun else options).is_boosted
    format: ModelFormat | None = ("tmva" if is_boosted else "xml") if common.is_original() else None
    with open_workers(backend, scheduler, n_jobs) as workers:
        started = time.perf_counter()
        if workers.cluster and partitioned:
            from rfcli.evaluation.batches import parts_for_workers
            from rfcli.training.partitioned import train_partitioned

            with common.progress_bar("Growing trees", options.trees, quiet) as show:
                forest, notes = train_partitioned(
                    parts_for_workers(data),
                    reading,
                    task,
                    options,
                    workers.cluster,
                    share_rows,
                    scratch or ".",
                    show,
                )
            summary = _facts(forest, notes, None) | {
                "seconds": {"fit": time.perf_counter() - started}
            }
            _show_notes(notes, as_json)
        else:
            if begun:
                values = {"config": config, "tmva_options": tmva_options, **settings}
                dataset, options = api.prepare_resuming(begun, data, values, n_jobs)
            else:
                dataset = training_data(data, reading, task)
            reading_seconds = time.perf_counter() - started
            if output:
                formats.choose_format(output, format, options.is_boosted, dataset.schema)
            forest, summary = _fit(dataset, options, n_jobs, workers, begun, as_json, quiet)
            summary["seconds"] = {"read": reading_seconds, **summary["seconds"]}
            del dataset  # saving can use the memory
    fitted = time.perf_counter()
    if output:
        formats.save(forest, output, format, allow_changes=True)  # a warning, as the work is done
    summary["seconds"]["save"] = time.perf_counter() - fitted
    if as_json:
        common.print_json(summary)
    else:
        describe = summaries.original_training if common.is_original() else summaries.training
        common.print_lines(describe(summary))


def _show_notes(notes: Sequence[Note], as_json: bool) -> None:
    if common.is_original():
        for note in notes:
            log.warning(note)
    elif not as_json:
        common.print_progress(map(common.note_text, notes))


def _fit(
    data: "Dataset",
    options: Options,
    jobs: int,
    workers: "Workers",
    begun: "Forest | None",
    as_json: bool,
    quiet: bool,
) -> tuple["Forest", dict[str, Any]]:
    from rfcli.cli.console import summaries
    from rfcli.training.fitting import fit
    from rfcli.training.forest.stages import Watcher

    def show_score(n_trees: int, score: "BagScore") -> None:
        if not (as_json or quiet) and score.unscored_share < 1:
            common.print_progress([summaries.progress_line(n_trees, score)])

    started = time.perf_counter()
    given, options = options, options.for_data(data.schema.task, data.schema.n_features)
    _show_notes(data.notes, as_json)
    opening = summaries.opening(data, options)
    if common.is_original():
        has_config = bool(click.get_current_context().params["config"])
        is_default = not (has_config or given.changed())
        opening = summaries.original_opening(data, given if has_config else options, is_default)
    common.print_progress([] if as_json else opening)
    with common.progress_bar("Growing trees", options.trees, quiet) as show_trees:
        watcher = Watcher(summaries.trees_between_lines(options.trees), show_score, show_trees)
        trained = fit(data, options, jobs, workers, watcher, begun)
    seconds = {"fit": time.perf_counter() - started}
    return trained.forest, _summarise(trained, data, jobs) | {"seconds": seconds}


def _facts(forest: "Forest", notes: Sequence[Note], stopped_because: str | None) -> dict[str, Any]:
    from rfcli.cli.console import summaries

    return {
        "rows": forest.n_training_rows,
        "stopped_because": stopped_because,
        **summaries.forest_facts(forest),
        "notes": list(map(common.note_text, notes)),
    }


def _summarise(trained: "Trained", data: "Dataset", jobs: int) -> dict[str, Any]:
    from rfcli.analysis.overtraining import ranked
    from rfcli.data.events import event_table
    from rfcli.evaluation.metrics import measure
    from rfcli.prediction.answers import Answerer
    from rfcli.training.fitting import held_out

    forest, answerer = trained.forest, Answerer(trained.forest)
    summary = _facts(forest, data.notes, trained.stopped_because)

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
