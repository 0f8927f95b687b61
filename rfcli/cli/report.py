"""rf-report"""

from pathlib import Path
from typing import Any

import click

from rfcli.cli import common, flags
from rfcli.settings.reading import file_names


@click.command("rf-report", cls=common.Command)
@common.model_option
@common.data_options("The training data.")
@common.data_options("A test sample. Without, that of the model's --holdout, if any.", "test")
@common.file_option("o", "output", "The page to write.", required=True)
@click.option("--title", help="[default: the model's file name]")
@flags.reading_options("target", "ignore", "weight", "group", is_hidden=True)
@common.jobs_option
@common.quiet_option
def command(model: str, output: str, title: str | None, quiet: bool, **values: Any) -> None:
    """Write one self-contained HTML page about a model.

    It also takes rf-test's flags on how to read the files, such as --target.

    \b
    Example:
      rf-report -c model.rf -d train.csv --test test.csv -o report.html
    """
    data, test = common.take_data(values), common.take_data(values, "test", required=False)
    from rfcli import analyze, api
    from rfcli.files import check_output

    check_output(output, [model, *file_names(data), *file_names(test)])
    with common.bars_of_steps(quiet):
        analyze.report(
            api.load(model), data, output, test, title=title or Path(model).name, **values
        )
