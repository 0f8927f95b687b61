"""rf-predict"""

from typing import Any

import click

from rfcli.cli import common, flags
from rfcli.errors import OptionError
from rfcli.settings.options import Backend, Voting
from rfcli.settings.reading import Reading

_ALL_COLUMNS = "*"


@click.command("rf-predict", cls=common.Command)
@common.model_option
@common.data_options("The rows to predict; - is stdin.")
@common.file_option(
    "o", "output", "Write here, not to stdout: CSV, or by its name .parquet or .root."
)
@click.option("--proba", is_flag=True, help="Add p_<class>, each class's share of the vote.")
@click.option(
    "--interval",
    type=float,
    metavar="LEVEL",
    help="Add lower and upper bounds that hold this share of the true values, such as 0.9.",
)
@click.option(
    "--keep",
    multiple=True,
    is_flag=False,
    flag_value=_ALL_COLUMNS,
    metavar="[COLUMN]",
    help="Copy this input column to the output; all of them if none is named.",
)
@common.voting_option
@flags.reading_options("target", "ignore")
@common.jobs_option
@common.cluster_options
@common.quiet_option
def command(
    model: str,
    output: str | None,
    proba: bool,
    interval: float | None,
    keep: tuple[str, ...],
    voting: Voting | None,
    jobs: int | None,
    backend: Backend,
    scheduler: str | None,
    quiet: bool,
    **values: Any,
) -> None:
    """Predict each row of a table, which need not have labels.

    Boosted trees give a column `response` too.

    \b
    Example:
      rf-predict -c model.rf -d new.csv --proba --keep id > scored.csv
    """
    data = common.take_data(values)
    from rfcli import api
    from rfcli.evaluation.batches import Request, predictions
    from rfcli.files import check_output, write_whole
    from rfcli.parallel import count_jobs
    from rfcli.prediction.answers import Answerer
    from rfcli.tables.writers import table_writer
    from rfcli.training.workers import open_workers

    reading = Reading.take_from(values)
    if output := None if output == "-" else output:
        check_output(
            output, [model, *common.file_names(data)], holds_rows=True, own_word=b"prediction"
        )
    forest = api.load(model, voting=voting).forest
    schema, answerer = forest.schema, Answerer(forest)
    if proba and not schema.classes:
        raise OptionError(f"--proba needs a classifier, and {model} is for regression.")
    if interval is not None:
        answerer.check_interval(interval)
    request, n_jobs = Request(forest, reading, keep, proba, interval), count_jobs(jobs)
    with (
        open_workers(backend, scheduler, n_jobs) as (_, cluster),
        write_whole(output) if output else common.standard_output() as stream,
        table_writer(stream, output) as write,
    ):
        for block in predictions(request, data, n_jobs, cluster):
            write(block)
