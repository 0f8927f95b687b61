"""rf-analyze"""

from collections.abc import Callable
from typing import Any

import click

from rfcli.cli import common, flags
from rfcli.settings.options import ProximityKind
from rfcli.settings.reading import file_names
from rfcli.settings.setting import choices_of


@click.group("rf-analyze", context_settings={"help_option_names": ["-h", "--help"]})
@common.version_option
def command() -> None:
    """Judge a model, and look inside it.

    Given its training data, a forest is judged out of bag. Other rows are taken as held-out data.
    Every subcommand also takes rf-test's flags on how to read the file, such as --target.
    """


def _outputs(table: str) -> Callable[[Any], Any]:
    output = common.file_option("o", "output", f"Write {table} here: CSV, .parquet or .root.")
    return common.stacked([output, common.plot_option, common.json_option, common.quiet_option])


def _analysis(table: str, *own: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A subcommand with the flags that all have, and its own."""
    return common.stacked(
        [
            command.command(cls=common.Command),
            common.model_option,
            common.data_options("The data."),
            *own,
            _outputs(table),
            common.jobs_option,
            flags.reading_options("target", "ignore", "weight", "group", is_hidden=True),
        ]
    )


def _run(name: str, values: dict[str, Any], needs_data: bool = True) -> None:
    """Call the function of this name with the model, the data and the remaining flags."""
    data, model = common.take_data(values, required=needs_data), values.pop("model", None)
    output, plot, as_json, quiet = map(values.pop, ("output", "plot", "as_json", "quiet"))
    from rfcli import analyze, api
    from rfcli.cli.console import results

    inputs = [
        model,
        values.get("config"),
        *file_names(data),
        *file_names(values.get("test")),
    ]
    results.check_outputs(output, plot, inputs)
    with common.bars_of_steps(quiet):
        result = getattr(analyze, name)(*([api.load(model)] if model else []), data, **values)
    results.deliver(result, output, plot, as_json)


def _parse_groups(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    groups = dict(text.partition("=")[::2] for text in given)
    if len(groups) < len(given) or not all([*groups, *groups.values()]):
        raise click.BadParameter("give each as NAME=FEATURE,FEATURE, with a name of its own.")
    return groups


@_analysis(
    "each feature's importance",
    click.option(
        "--together",
        "groups",
        multiple=True,
        metavar="NAME=FEATURES",
        callback=_parse_groups,
        help="Shuffle these features as one, as in jets=jet1_*,n_jets. Repeat it for several.",
    ),
    click.option("--per-class", is_flag=True, help="Add a column for each class or target."),
    click.option(
        "--normalize", "--normalise", is_flag=True, help="Scale the importances to sum to 1."
    ),
    click.option(
        "--impurity",
        is_flag=True,
        help="Go by what the splits gained in training. This needs no data.",
    ),
    click.option(
        "--tmva-ranking", is_flag=True, help="Give TMVA's ranking of boosted trees' variables."
    ),
    common.metric_option("Go by the change in this metric, such as roc_auc or mae."),
    click.option(
        "--p-values", is_flag=True, help="Test each feature, and mark the significant ones."
    ),
    click.option("--fdr", type=float, help="Their false-discovery rate. [default: 0.05]"),
    click.option("--seed", default=0, help="Of the shuffles. [default: 0]"),
    common.in_sample_option,
)
def importance(**values: Any) -> None:
    """How much worse the model does when a feature is shuffled."""
    _run("importance", values, needs_data=not (values["impurity"] or values["tmva_ranking"]))


@_analysis(
    "every threshold's figures",
    common.decision_options("costs", "positive-class"),
    common.metric_option("What the best threshold is best in. [default: cost, or else f1]"),
    common.in_sample_option,
)
def threshold(**values: Any) -> None:
    """Precision, recall and cost against the threshold, and the best one."""
    _run("threshold", values)


@_analysis("each row's margin", common.in_sample_option)
def margin(**values: Any) -> None:
    """By how much the true class leads each row's vote."""
    _run("margin", values)


@_analysis("the curve", common.in_sample_option)
def curve(**values: Any) -> None:
    """The error against the number of trees."""
    _run("curve", values)


@_analysis(
    "the proximities",
    click.option(
        "--kind",
        type=click.Choice(choices_of(ProximityKind), False),
        default="original",
        help="Over all trees, over those that drew neither row, or RF-GAP. [default: original]",
    ),
    click.option("--pair", type=(int, int), metavar="ROW ROW", help="Of these two rows only."),
    click.option("-k", "--nearest", type=int, help="Each row's nearest rows. [default: 5]"),
    click.option("--matrix", is_flag=True, help="Every pair whose proximity is above 0."),
    click.option("--dense", is_flag=True, help="All pairs, with a column for each row."),
)
def proximity(**values: Any) -> None:
    """How often rows share a leaf. Rows count from 0."""
    _run("proximity", values)


@_analysis("each row's scores")
def outliers(**values: Any) -> None:
    """How far each row is from the others of its class."""
    _run("outliers", values)


@command.command(cls=common.Command)
@common.task_option
@common.config_option
@common.data_options("The table.")
@click.option("--rounds", default=2, help="Forests to train, one after another. [default: 2]")
@_outputs("the filled table")
@common.jobs_option
@flags.reading_options(is_hidden=True)
@flags.unlisted_setting_options
def impute(**values: Any) -> None:
    """Fill in the missing cells of a table's features.

    It trains its own forests, and takes rf-train's flags for columns and settings.
    """
    _run("impute", values)


@_analysis(
    "each row's SHAP values",
    click.option(
        "--row",
        "rows",
        type=int,
        multiple=True,
        help="Only this row, from 0. Repeat it for several.",
    ),
    click.option(
        "--sample",
        type=int,
        help="Only this many rows, at random. [default: all for -o and --json, or else"
        " as many as take a few seconds]",
    ),
)
def explain(**values: Any) -> None:
    """What each feature adds to each prediction, as exact SHAP values."""
    if not (values["output"] or values["as_json"] or values["rows"]) and values["sample"] is None:
        values["sample"] = "auto"
    _run("explain", values)


@_analysis(
    "the mean predictions",
    click.option(
        "--feature",
        "--features",
        "features",
        multiple=True,
        required=True,
        metavar="NAME",
        help="By name, or by position from 1. Give one or two.",
    ),
    click.option("--points", default=20, help="Values to try for each. [default: 20]"),
    click.option("--sample", default=1000, help="Rows to average over. [default: 1000]"),
)
def dependence(**values: Any) -> None:
    """The mean prediction against one or two features."""
    _run("dependence", values)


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
    _run("overtraining", values | {"test": test, "by_trees": bool(values["plot"])})
