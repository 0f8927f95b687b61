"""Write boosted trees for TMVA::Reader. What only rfcli needs goes where the Reader skips it."""

import dataclasses
from collections.abc import Iterator
from typing import IO

import numpy as np
from lxml import etree

from rfcli.errors import RfcliError
from rfcli.formats.rf_train.common import number, pack_description
from rfcli.formats.tmva.elements import add_element
from rfcli.formats.tmva.read import BOOST_WEIGHT_PER_ALPHA, first_right
from rfcli.formats.tmva.transforms import write_transforms
from rfcli.formats.tmva.variables import declared
from rfcli.kernels.marks import LEAF, MISSING_LEFT
from rfcli.model.float32 import float32_floor, is_too_coarse, widen_thresholds
from rfcli.model.forest import Forest
from rfcli.notes import listed
from rfcli.parallel import starts_of
from rfcli.safe_xml import Element
from rfcli.settings.tmva_options import as_tmva_options

_BOOST_TYPES = {"median": "AdaBoostR2", "mean": "Bagging"}  # of imported regressions
_MOST_DEPTH = 200  # XML parsers limit the nesting
_SPECTATOR = "SpecIndex", "Expression", "Label", "Title", "Unit", "Internal", "Type", "Min", "Max"


def _with_missing(forest: Forest) -> str:
    if forest.output.has_response:
        return "answers -999 to a missing value"
    return "takes a missing value as below every cut"


def _agrees_on_missing(forest: Forest) -> bool:
    """As a model does that came from TMVA."""
    trees = forest.trees
    if forest.output.has_response:
        return not forest.output.answers_missing
    return bool((trees.flags[trees.feature != LEAF] & MISSING_LEFT).all())


def _was_trained_in_float32(forest: Forest) -> bool:
    cuts = forest.trees.threshold[forest.trees.feature != LEAF]
    is_on_edge = widen_thresholds(float32_floor(cuts).astype(np.float64)) == cuts
    return forest.fingerprint is None and bool(is_on_edge.all())


def missing_notice(forest: Forest) -> str | None:
    """For a model that was trained without missing values."""
    if forest.saw_missing or _agrees_on_missing(forest):
        return None
    return f"TMVA's Reader {_with_missing(forest)}, unlike rfcli. On other events they agree."


def changes(forest: Forest) -> list[str]:
    """How TMVA's responses would differ from the model's."""
    if forest.trees.depths().max() > _MOST_DEPTH:
        raise RfcliError(f"TMVA's XML holds trees up to a depth of {_MOST_DEPTH}.")
    if forest.output.pooling == "sigmoid":
        raise RfcliError("TMVA's trees cannot hold a regression with the link sigmoid.")
    found = []
    if forest.saw_missing:
        found.append(f"TMVA {_with_missing(forest)}, and the model has a side for it")
    if not _was_trained_in_float32(forest) and is_too_coarse(
        forest.trees.threshold, forest.saw_missing
    ):
        found.append("TMVA works in float32, which is too coarse for some cuts")
    if names := [f.name for f in forest.schema.features if f.kind != "number"]:
        found.append(f"TMVA must be given {listed(names, 10)} in seconds, since 1970 or midnight")
    return found


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text))


def new_root(forest: Forest, method: str, own_facts: dict[str, str]) -> Element:
    root, schema = etree.Element("MethodSetup", Method=method), forest.schema
    task = "Multiclass" if schema.classes else "Regression"
    facts = {
        # The Reader's parsing depends on these versions.
        "TMVA Release": "4.2.1 [262657]",
        "ROOT Release": "6.38/04 [402948]",
        "Creator": "rfcli",
        "Training events": forest.n_training_rows,
        "AnalysisType": "Classification" if forest.output.has_response else task,
    }
    general = add_element(root, "GeneralInfo")
    for name, value in (facts | own_facts).items():
        add_element(general, "Info", name=name, value=value)
    return root


def as_text(root: Element) -> bytes:
    return b'<?xml version="1.0"?>\n' + etree.tostring(root, encoding="utf-8", pretty_print=True)


def write(forest: Forest, stream: IO[bytes]) -> None:
    output, is_gradient = forest.output, forest.options.method == "gradient"
    assert output.tree_weight is not None
    without_weights = dataclasses.replace(output, tree_weight=np.empty(0))  # the trees have them
    description = pack_description(dataclasses.replace(forest, output=without_weights))
    root = new_root(forest, "BDT::rfcli", {"rfcli": description})
    options = add_element(root, "Options")
    settings = as_tmva_options(forest.options)
    settings["BoostType"] = _BOOST_TYPES.get(output.pooling, settings["BoostType"])
    for name, text in settings.items():
        add_element(options, "Option", text, name=name, modified="Yes")
    add_inputs(root, forest)
    has_values = output.pooling != "vote"
    add_element(root, "Weights", "\n", NTrees=len(forest.trees), AnalysisType=int(has_values))
    head, end, tail = as_text(root).rpartition(b"</Weights>")
    stream.write(head)
    weights = output.tree_weight * (1.0 if is_gradient else BOOST_WEIGHT_PER_ALPHA)
    if output.pooling == "sum":  # its start would be that weight, and our leaves hold it already
        weights[0] = 0.0
    stream.writelines(text.encode() for text in _trees(forest, weights.tolist()))
    stream.write(end + tail)


def _trees(forest: Forest, weights: list[float]) -> Iterator[str]:
    """As text, which is many times as fast as elements."""
    trees = forest.trees
    fields, left = _node_fields(forest), trees.left_children().tolist()
    is_leaf, roots = (trees.feature == LEAF).tolist(), starts_of(trees.tree_size).tolist()

    def nested(node: int, position: str, depth: int) -> str:
        start = f'{"  " * depth}<Node pos="{position}" depth="{depth}" NCoef="0" {fields[node]}'
        if is_leaf[node]:
            return f"{start}/>\n"
        children = nested(left[node], "l", depth + 1) + nested(left[node] + 1, "r", depth + 1)
        return f"{start}>\n{children}{'  ' * depth}</Node>\n"

    for place, weight in enumerate(weights):
        start = f'<BinaryTree type="DecisionTree" boostWeight="{number(weight)}" itree="{place}">'
        yield f"{start}\n{nested(roots[place], 's', 0)}</BinaryTree>\n"


def _node_fields(forest: Forest) -> list[str]:
    trees, has_values = forest.trees, forest.output.pooling != "vote"
    is_split = trees.feature != LEAF
    exact, missing = trees.threshold[is_split], trees.flags[is_split] & MISSING_LEFT
    splits = (
        f'IVar="{feature}" Cut="{number(cut)}" cType="1" res="-99" rms="0" purity="0.5" nType="0"'
        f' exact="{number(threshold)}"' + ' missing="left"' * bool(is_missing_left)
        for feature, cut, threshold, is_missing_left in zip(
            *(a.tolist() for a in (trees.feature[is_split], first_right(exact), exact, missing)),
            strict=True,
        )
    )

    def leaf(value: float, events: float) -> str:
        purity = value if forest.options.purity_leaves else (value + 1) / 2
        answer = f'res="-99" rms="0" purity="{number(purity)}" nType="{1 if purity > 0.5 else -1}"'
        if has_values:
            answer = f'res="{number(value)}" rms="0" purity="0.5" nType="-99"'
        return f'IVar="-1" Cut="0" cType="1" {answer} events="{number(events)}"'

    leaves = map(leaf, trees.entry_value.tolist(), trees.leaf_weight.tolist(), strict=True)
    return [next(splits if each else leaves) for each in is_split.tolist()]


def add_inputs(root: Element, forest: Forest) -> None:
    layout = forest.schema.layout
    variables = declared([feature.name for feature in forest.schema.features], layout)
    names = [str(variable["Expression"]) for variable in variables]
    parent = add_element(root, "Variables", NVar=len(names))
    for place, attributes in enumerate(variables):
        add_element(parent, "Variable", None, VarIndex=place, **attributes)
    spectators = declared(layout.spectators if layout else (), layout)
    for place, stored in enumerate(forest.boosting.spectators if forest.boosting else ()):
        known = {name: _printable(stored[name]) for name in _SPECTATOR if name in stored}
        spectators[place : place + 1] = [dict(known)]  # as they were in an imported file
    parent = add_element(root, "Spectators", NSpec=len(spectators))
    for place, own in enumerate(spectators):
        add_element(parent, "Spectator", None, **{"SpecIndex": place} | own)
    schema = forest.schema
    labels = (
        ("Signal", "Background")
        if forest.output.has_response
        else schema.output_names
        if schema.classes
        else ("Regression",)
    )
    classes = add_element(root, "Classes", NClass=len(labels))
    for place, label in enumerate(labels):
        add_element(classes, "Class", Name=_printable(label), Index=place)
    if not schema.classes:
        target = declared(schema.target_names, layout)[0]
        add_element(add_element(root, "Targets", NTrgt=1), "Target", None, TargetIndex=0, **target)
    write_transforms(root, forest.output.transforms, names, len(labels))
    add_element(root, "MVAPdfs")
