"""rf-train"""

import time
from pathlib import Path
from typing import Any

import click

from rfcli.cli import common, flags
from rfcli.errors import log
from rfcli.settings.options import Backend, TaskName
from rfcli.settings.reading import file_names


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
@common.data_options(
    "Rows by which gradient boosting tells when to stop. Without, it sets some of its own aside.",
    "validation",
)
@click.option(
    "--cv",
    type=click.IntRange(2),
    metavar="K",
    help="Cross-validate in K folds, and then train on all rows.",
)
@common.file_option(
    None, "cv-predictions", "Write each row's answer from the fold that did not train on it here."
)
@click.option(
    "--fold-by",
    metavar="EXPR",
    help="Train a model for each value of this, as in 'event % 2', on the other rows. The file"
    " holds them all, and scores each row by the one that has not seen it.",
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
    task: TaskName | None,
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
    """Train a random forest or boosted trees, and report how well they do on unseen rows.

    \b
    Examples:
      rf-train -d titanic.csv --target Survived -o model.rf
      rf-train --method gradient -d houses.csv --target price --cv 5 -o model.rf
      rf-train -c configs/classification.xml -d pendigits.tra -o model.xml
      rf-train --method adaboost --signal f.root:S --background f.root:B --holdout 0.5 -o bdt.rf
    """
    data = common.take_data(settings)
    validation = settings["validation"] = common.take_data(settings, "validation", required=False)
    if (not partitioned and (share_rows or scratch)) or (partitioned and resume):
        raise click.UsageError(
            "--share-rows and --scratch need --partitioned, and --resume excludes it."
        )
    # --help and usage errors must not wait for these imports.
    from rfcli import api, formats
    from rfcli.analysis.importance import top_features
    from rfcli.api.training import Run, run_training
    from rfcli.cli.console import original, reports
    from rfcli.cli.console.progress import ConsoleProgress
    from rfcli.files import check_output
    from rfcli.model.facts import forest_facts
    from rfcli.parallel import count_jobs

    if output:  # it may replace the model that it resumes
        check_output(output, [config, *file_names(data), *file_names(validation)])
    if predictions := settings["cv_predictions"]:
        if output and Path(output).resolve() == Path(predictions).resolve():
            raise click.UsageError("The model and --cv-predictions need files of their own.")
        check_output(predictions, [config, *file_names(validation)], holds="rows")
    run = Run(count_jobs(jobs), backend, scheduler, partitioned, share_rows, scratch)
    values = {"task": task, "config": config, "tmva_options": tmva_options, **settings}
    with ConsoleProgress(output, bool(config), as_json, quiet) as progress:
        trained, figures, _ = run_training(
            data, values, run, api.load(resume) if resume else None, progress
        )
    forest = trained.forest
    summary = {
        "rows": forest.n_training_rows,
        "stopped_because": trained.stopped_because,
        **forest_facts(forest),
        "notes": progress.notes,
        "top_features": top_features(forest),
        **figures,
    }
    del trained  # saving can use the memory
    fitted = time.perf_counter()
    if output:  # changes get only a warning, as the work is done
        formats.save(forest, output, progress.format, allow_changes=True)
    summary["seconds"]["save"] = time.perf_counter() - fitted
    if as_json:
        common.print_json(summary)
    elif common.is_original():
        common.print_lines(original.training(summary))
    elif summary.get("origin") == "header":
        common.print_lines(reports.header_training(summary))
    else:
        common.print_lines(reports.training(summary, forest.options, output))
    for warning in progress.closing_warnings:
        log.warning(warning)
