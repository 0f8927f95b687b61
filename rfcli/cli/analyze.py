"""rf-analyze"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click

from rfcli.cli import common

if TYPE_CHECKING:
    from rfcli.analysis.result import Result


@click.group("rf-analyze", context_settings={"help_option_names": ["-h", "--help"]})
@common.version_option
def command() -> None:
    """Judge a model, and look inside it."""


def _analysis(table: str, *own: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A subcommand with the flags that all have, and its own."""
    return common.stacked(
        [
            command.command(cls=common.Command),
            common.model_option,
            common.data_options("The data."),
            *own,
            common.file_option("o", "output", f"Write {table} here: CSV, .parquet or .root."),
            click.option("--plot", metavar="FILE", help="Draw it here: .png, .svg or .pdf."),
            common.reading_options("target", "ignore", "weight", "group"),
            common.jobs_option,
            common.json_option,
            common.quiet_option,
        ]
    )


def _run(
    name: str,
    values: dict[str, Any],
    describe: Callable[["Result"], Iterable[str]],
    inputs: Iterable[Any] = (),
) -> None:
    """Call the function of this name with the model, the data and the remaining flags."""
    data = common.take_data(values)
    model, output, plot, as_json, _ = map(
        values.pop, ("model", "output", "plot", "as_json", "quiet")
    )
    from rfcli import analyze, api
    from rfcli.cli import results

    results.check_outputs(output, plot, [model, *common.file_names(data), *inputs])
    result = getattr(analyze, name)(api.load(model), data, **values)
    results.deliver(result, output, plot, as_json, describe)


@_analysis(
    "the test sample's ROC curve",
    common.data_options("The test sample. Without, that of the model's --holdout.", "test"),
    common.holdout_option,
    click.option("--signal-yield", default=1000.0, help="Signal events expected. [default: 1000]"),
    click.option("--background-yield", default=1000.0, help="Likewise. [default: 1000]"),
    click.option("--signal-class", metavar="LABEL", help="For a forest: which class is signal."),
)
def overtraining(**values: Any) -> None:
    """Compare the responses to training and test events, and find the best cut.

    \b
    Example:
      rf-analyze overtraining -c bdt.rf -d train.root:events --test test.root:events --plot bdt.png
    """
    test = common.take_data(values, "test", required=False)
    from rfcli.cli import results

    values |= {"test": test, "by_trees": bool(values["plot"])}
    _run("overtraining", values, results.overtraining, common.file_names(test))
