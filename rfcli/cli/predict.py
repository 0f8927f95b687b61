"""rf-predict"""

import contextlib
from typing import Any

import click

from rfcli.cli import common, flags
from rfcli.settings.reading import file_names

_ALL_COLUMNS = "*"


@click.command("rf-predict", cls=common.Command)
@common.model_option
@common.data_options("The rows to predict; - is stdin.")
@common.file_option(
    "o", "output", "Write here, not to stdout: CSV, or by its name .parquet or .root."
)
@click.option("--proba", is_flag=True, help="Add p_<class>, each class's probability.")
@click.option(
    "--interval",
    type=float,
    metavar="LEVEL",
    help="Add lower and upper bounds that hold this share of the true values, such as 0.9.",
)
@common.quantiles_option("Add q_<level> for each of these, as in 0.05,0.5,0.95. They never cross.")
@click.option(
    "--keep",
    multiple=True,
    is_flag=False,
    flag_value=_ALL_COLUMNS,
    metavar="[COLUMN]",
    help="Copy this input column to the output; all of them if none is named.",
)
@common.decision_options()
@common.voting_option
@flags.reading_options("target", "ignore", "spectator")
@common.jobs_option
@common.cluster_options
@common.quiet_option
def command(
    model: str,
    output: str | None,
    quiet: bool,
    **values: Any,
) -> None:
    """Predict each row of a table, which need not have labels.

    Boosted trees for two classes give a column `response` too.

    \b
    Example:
      rf-predict -c model.rf -d new.csv --proba --keep id > scored.csv
    """
    data = common.take_data(values)
    from rfcli import api
    from rfcli.files import check_output

    if output := None if output == "-" else output:
        check_output(output, [model, *file_names(data)], holds="predictions")
    loaded = api.load(model, **common.take_rules(values))
    with contextlib.nullcontext(output) if output else common.standard_output() as target:
        api.predict_table(loaded, data, target, **values)
