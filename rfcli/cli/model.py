"""rf-model"""

from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from rfcli.cli import common
from rfcli.errors import OptionError, listed
from rfcli.options import ModelFormat

if TYPE_CHECKING:
    from rfcli.model.forest import Forest

_model_argument = click.argument("path", metavar="[MODEL]", required=False)
_model_option = common.file_option("c", "model", "The model, in place of the argument.")


@click.group("rf-model", context_settings={"help_option_names": ["-h", "--help"]})
@common.version_option
def command() -> None:
    """Look at a model, or convert it. Every format that rfcli reads will do."""


def _load(path: str | None, model: str | None) -> tuple["Forest", ModelFormat]:
    if (path is None) == (model is None):
        raise click.UsageError("Name one model, as the argument or with -c.")
    from rfcli import formats

    return formats.load(str(path or model))


@command.command(cls=common.Command)
@_model_argument
@_model_option
@common.json_option
def info(path: str | None, model: str | None, as_json: bool) -> None:
    """Show what a model predicts, from which columns, and how it was grown."""
    forest, format = _load(path, model)
    from rfcli.cli import report
    from rfcli.data.spelling import label_text

    schema = forest.schema
    facts: dict[str, Any] = {
        "format": format,
        "task": schema.task,
        "targets": schema.target_names,
        "classes": schema.classes,
        "features": [vars(feature) for feature in schema.features],
        "training_rows": forest.n_training_rows or None,
        "has_intervals": forest.calibration is not None,
        **report.forest_facts(forest),
    }
    if forest.boosting:
        facts["tree_weights"] = forest.boosting.tree_weight.tolist()
    if as_json:
        common.print_json(facts)
        return
    lines = [f"format: {format}", f"task: {schema.task}", f"target: {listed(schema.target_names)}"]
    lines += [f"classes: {listed(list(map(label_text, schema.classes)))}"] if schema.classes else []
    lines += [f"training rows: {forest.n_training_rows}"] if forest.n_training_rows else []
    lines += [f"trees: {len(forest.trees)}", report.tree_sizes(facts), "settings:"]
    lines += [f"  {line}" for line in report.setting_lines(forest.options, with_voting=True)]
    lines.append(f"features: {schema.n_features}")
    for feature in schema.features if schema.layout else ():
        known = f" ({listed(feature.categories, 8)})" if feature.categories else ""
        lines.append(f"  {feature.name}: {feature.kind}{known}")
    common.print_lines(lines)


@command.command(cls=common.Command)
@_model_argument
@_model_option
@click.option(
    "--tree",
    "--index",
    "number",
    type=click.IntRange(0),
    default=0,
    help="Which tree, counted from 0.",
)
@click.option(
    "--depth", "--max-depth", type=click.IntRange(0), help="Show only this many levels of splits."
)
@click.option(
    "--format",
    type=click.Choice(["text", "dot", "graphviz"], case_sensitive=False),
    help="Text, or Graphviz's dot. [default: dot for an output named .dot or .gv, else text]",
)
@common.file_option("o", "output", "Write here, not to stdout.")
def tree(
    path: str | None,
    model: str | None,
    number: int,
    depth: int | None,
    format: str | None,
    output: str | None,
) -> None:
    """Print one tree as text or for Graphviz."""
    from rfcli.files import check_output, write_whole

    if output:
        check_output(output, [path, model])
    forest, _ = _load(path, model)
    if number >= len(forest.trees):
        raise OptionError(f"The model has trees 0 to {len(forest.trees) - 1}.")
    from rfcli.formats import drawing

    is_dot = format != "text" and (format or Path(output or "").suffix.lower() in (".dot", ".gv"))
    lines = (drawing.as_dot if is_dot else drawing.as_text)(forest, number, depth)
    if output:
        with write_whole(output) as stream:
            stream.writelines(f"{line}\n".encode() for line in lines)
    else:
        common.print_lines(lines)


@command.command(cls=common.Command)
@click.argument("source", metavar="IN")
@click.argument("output", metavar="OUT")
@click.option(
    "--to",
    type=click.Choice(get_args(ModelFormat), case_sensitive=False),
    help="The format. [default: xml for .xml, or tmva if boosted; text for .txt; opencv for .yml"
    " and .yaml; else native]",
)
@click.option(
    "--allow-changes",
    "--force",
    is_flag=True,
    help="Convert even if the other tool will predict differently.",
)
@common.quiet_option
def convert(
    source: str, output: str, to: ModelFormat | None, allow_changes: bool, quiet: bool
) -> None:
    """Write the model IN to OUT in another format."""
    from rfcli import formats
    from rfcli.files import check_output

    check_output(output, [source])
    if to is None and Path(output).suffix.lower() in formats.YAML_ENDINGS:
        to = "opencv"
    forest, _ = formats.load(source)
    to = formats.choose_format(output, to, forest.options.is_boosted, forest.schema)
    formats.save(forest, output, to, allow_changes)
