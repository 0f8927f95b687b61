"""rf-model"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rfcli.cli import common, flags
from rfcli.notes import listed
from rfcli.settings.options import ModelFormat
from rfcli.settings.setting import choices_of

if TYPE_CHECKING:
    from rfcli.model.forest import Forest

_model_argument = click.argument("path", metavar="[MODEL]", required=False)
_model_option = common.file_option("c", "model", "The model, in place of the argument.")


@click.group("rf-model", context_settings={"help_option_names": ["-h", "--help"]})
@common.version_option
def command() -> None:
    """Look at a model, convert it, or change its trees. Every format that rfcli reads will do."""


def _load(path: str | None, model: str | None) -> tuple[Forest, str]:
    if (path is None) == (model is None):
        raise click.UsageError("Name one model, as the argument or with -c.")
    from rfcli import formats

    return formats.load(str(path or model))


@command.command(cls=common.Command)
@_model_argument
@_model_option
@common.json_option
@common.quiet_option
def info(path: str | None, model: str | None, as_json: bool, quiet: bool) -> None:
    """Show what a model predicts, from which columns, and how it was grown."""
    forest, format = _load(path, model)
    from rfcli import api
    from rfcli.cli.console import summaries
    from rfcli.tables.spelling import label_text

    schema, facts = forest.schema, {"format": format, **api.Model(forest).info()}
    if as_json:
        common.print_json(facts)
        return
    lines = [f"format: {format}", f"task: {schema.task}", f"target: {listed(schema.target_names)}"]
    lines += [f"classes: {listed(list(map(label_text, schema.classes)))}"] if schema.classes else []
    for name, classes in zip(schema.target_names, schema.label_classes, strict=False):
        lines.append(f"classes of {name}: {listed(list(map(label_text, classes)))}")
    lines += summaries.decision_lines(facts)
    lines += [f"training rows: {forest.n_training_rows}"] if forest.n_training_rows else []
    lines += [
        f"trees: {len(forest.trees)}"
        + f" ({summaries.tree_count(facts)})" * (forest.trees_per_round > 1),
        summaries.tree_sizes(facts),
        f"largest tree: nodes {facts['max_nodes']}, leaves {facts['max_leaves']}",
    ]
    if (error := facts["oob_error"]) is not None:
        lines.append(f"out-of-bag {'error rate' if schema.n_classes else 'MSE'}: {error:.4g}")
    if folds := facts["folds"]:
        lines.append(f"folds: {listed(list(map(str, folds['values'])))}, by {folds['by']}")
    lines += [f"definition: {k} := {text}" for k, text in facts["definitions"].items() if k != text]
    lines += [f"training cut: {text}" for text in facts["cut"]]
    lines += [f"spectators: {listed(facts['spectators'], 100)}"] * bool(facts["spectators"])
    lines.append("settings:")
    lines += [f"  {line}" for line in summaries.setting_lines(forest.known(forest.options.shown()))]
    features = schema.features[: schema.n_features - schema.has_fold]
    lines.append(f"features: {len(features)}")
    for place, feature in enumerate(features if schema.layout or forest.importance else ()):
        known = f" ({listed(feature.categories, 8)})" if feature.categories else ""
        share = f", importance {forest.importance[place]:.3g}" if forest.importance else ""
        lines.append(f"  {feature.name}: {feature.kind}{known}{share}")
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
@common.quiet_option
def tree(
    path: str | None,
    model: str | None,
    number: int,
    depth: int | None,
    format: str | None,
    output: str | None,
    quiet: bool,
) -> None:
    """Print one tree as text or for Graphviz."""
    from rfcli.files import check_output, write_whole

    if output:
        check_output(output, [path, model], holds="rows")
    forest, _ = _load(path, model)
    from rfcli import api

    is_dot = format != "text" and (format or Path(output or "").suffix.lower() in (".dot", ".gv"))
    text = api.Model(forest).draw_tree(number, depth=depth, dot=bool(is_dot))
    if output:
        with write_whole(output) as stream:
            stream.write(text.encode())
    else:
        common.print_lines(text.split("\n")[:-1])


@command.command(cls=common.Command)
@click.argument("names", metavar="[IN] [OUT]", nargs=-1)
@common.file_option("c", "model", "The model, in place of IN.")
@common.file_option("o", "output", "The model to write, in place of OUT.")
@click.option(
    *("--to", "--format", "to"),
    type=click.Choice(choices_of(ModelFormat), case_sensitive=False),
    help="The format. [default: xml for .xml, or tmva if boosted; text for .txt; opencv for .yml"
    " and .yaml; onnx for .onnx; c for .c; else native]",
)
@click.option(
    "--allow-changes",
    "--force",
    is_flag=True,
    help="Convert even if the other tool will predict differently.",
)
@common.file_option(
    None,
    "verify",
    "Run an ONNX or C export on these rows and on the cuts. Write it only if it agrees.",
)
@common.file_option(
    None, "importance", "Give an OpenCV file the permutation importances on these labelled rows."
)
@click.option("--fold", type=int, help="Of a model with folds, take just the one for this value.")
@click.option("--prefix", help="Of the names in a C export. [default: rfcli]")
@common.decision_options()
@flags.reading_options("target", "ignore", is_hidden=True)
@common.quiet_option
def convert(
    names: tuple[str, ...],
    model: str | None,
    output: str | None,
    to: ModelFormat | None,
    allow_changes: bool,
    verify: str | None,
    importance: str | None,
    fold: int | None,
    prefix: str | None,
    quiet: bool,
    **values: Any,
) -> None:
    """Write the model IN to OUT in another format, or with another threshold."""
    if len(files := [name for name in (model, *names, output) if name]) != 2:
        raise click.UsageError("Name one model to read and one to write.")
    source, output = files
    from rfcli import api
    from rfcli.files import check_output

    check_output(output, [source, verify, importance])
    loaded = api.load(source, **common.take_rules(values))
    values |= {"prefix": prefix, "verify": verify, "importance": importance}
    loaded = loaded if fold is None else loaded.fold(fold)
    verdict = loaded.convert(output, to, allow_changes=allow_changes, **values)
    common.print_lines([verdict] if verdict else [])


@command.command(cls=common.Command)
@click.argument("sources", metavar="MODEL...", nargs=-1, required=True)
@common.file_option("o", "output", "The model to write.", required=True)
@common.quiet_option
def merge(sources: tuple[str, ...], output: str, quiet: bool) -> None:
    """Join forests for the same columns, such as runs with different seeds."""
    from rfcli import formats
    from rfcli.files import check_output
    from rfcli.model import editing

    check_output(output, sources)
    formats.save(editing.merge([formats.load(source)[0] for source in sources], sources), output)


@command.command(cls=common.Command)
@_model_argument
@_model_option
@click.option("-n", "--trees", type=int, required=True, help="How many to keep.")
@common.file_option("o", "output", "The model to write.", required=True)
@common.quiet_option
def trim(path: str | None, model: str | None, trees: int, output: str, quiet: bool) -> None:
    """Keep a model's first trees."""
    from rfcli.files import check_output

    check_output(output, [path, model])
    forest, _ = _load(path, model)
    from rfcli import formats
    from rfcli.model import editing

    formats.save(editing.trim(forest, trees), output)
