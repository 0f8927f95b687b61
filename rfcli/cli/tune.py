"""rf-tune"""

from typing import Any

import click

from rfcli.cli import common, flags
from rfcli.errors import OptionError, suggest
from rfcli.settings.options import SETTINGS
from rfcli.settings.reading import file_names


def _parse_sweep(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    names = {word.lower(): name for name, s in SETTINGS.items() for word in (name, s.element)}
    sweep = {}
    for text in given:
        word, _, values = text.partition("=")
        if (name := names.get(word.strip().lstrip("-").replace("-", "_").lower())) is None:
            raise click.BadParameter(f"there is no setting {word!r}. {suggest(word, SETTINGS)}")
        try:
            sweep[name] = [SETTINGS[name].parse(v.strip(), word) for v in values.split(",")]
        except OptionError as error:
            raise click.BadParameter(str(error)) from None
    return sweep


@click.command("rf-tune", cls=common.Command)
@common.task_option
@common.config_option
@common.data_options("The training data.")
@common.file_option(
    "o", "output", "Write the best settings and the column flags here, as a config for rf-train."
)
@click.option(
    "--sweep",
    multiple=True,
    metavar="SETTING=VALUES",
    callback=_parse_sweep,
    help="The values to try, as in split-variables=2,4,8. Repeat it for several settings.",
)
@click.option(
    *("--folds", "--cv", "folds"),
    type=int,
    help="Judge by the folds of rf-train's --cv. [default: 5, or for a forest its out-of-bag rows]",
)
@common.file_option(None, "table", "Write every trial here: CSV, .parquet or .root.")
@common.plot_option
@common.tmva_option
@flags.reading_options(is_hidden=True)
@flags.tuning_options
@common.jobs_option
@common.backend_option
@common.json_option
@common.quiet_option
def command(table: str | None, plot: str | None, as_json: bool, quiet: bool, **values: Any) -> None:
    """Find good settings: a forest's out of bag, and boosting's by cross-validation.

    The loss is the log loss for classes and the MSE for amounts, unless --metric picks another.
    It takes rf-train's flags for columns and settings. A setting given as a flag is not swept.

    \b
    Examples:
      rf-tune -d titanic.csv --target Survived -o best.xml --plot sweep.png
      rf-tune -d houses.csv --target price --method any -o best.xml
      rf-tune -d events.csv --method gradient --group run --sweep max-depth=3,5 -o best.xml
    """
    data = common.take_data(values)
    from rfcli import analyze
    from rfcli.cli.console import results
    from rfcli.files import check_output

    inputs = [values["config"], *file_names(data)]
    results.check_outputs(table, plot, inputs)
    if values["output"]:
        check_output(values["output"], inputs)
    with common.progress_bar("Tuning", 1, quiet) as show:
        result = analyze.tune(data, on_progress=show, **values)
    results.deliver(result, table, plot, as_json)
