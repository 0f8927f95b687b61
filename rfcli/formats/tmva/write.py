"""Write boosted trees for TMVA::Reader. What only rfcli needs goes where the Reader skips it."""

import dataclasses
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
from rfcli.model.trees import Trees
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
    if forest.output.pooling in ("exp", "sigmoid"):
        raise RfcliError(
            f"TMVA's trees cannot hold a regression with the link {forest.output.pooling}."
        )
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


def write_root(root: Element, stream: IO[bytes]) -> None:
    stream.write(b'<?xml version="1.0"?>\n')
    stream.write(etree.tostring(root, encoding="utf-8", pretty_print=True))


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
    weights = add_element(
        root, "Weights", NTrees=len(forest.trees), AnalysisType=int(output.pooling != "vote")
    )
    scale = 1.0 if is_gradient else BOOST_WEIGHT_PER_ALPHA
    for place, tree in enumerate(forest.trees.groups(1)):
        # A regression takes the first tree's weight as its start, which our leaves hold already.
        is_start = output.pooling == "sum" and place == 0
        weight = number(0.0 if is_start else scale * float(output.tree_weight[place]))
        element = add_element(
            weights, "BinaryTree", type="DecisionTree", boostWeight=weight, itree=place
        )
        _add_nodes(element, tree, forest)
    write_root(root, stream)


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


def _add_nodes(element: Element, tree: Trees, forest: Forest) -> None:
    has_values, has_purity = forest.output.pooling != "vote", forest.options.purity_leaves
    cuts = first_right(tree.threshold).tolist()
    leaf_of = starts_of(tree.feature == LEAF)
    queue = [(element, "s", 0)]
    for node, (parent, position, depth) in enumerate(queue):
        fields: dict[str, object] = {"pos": position, "depth": depth, "NCoef": 0}
        fields |= {"IVar": tree.feature[node], "Cut": 0, "cType": 1, "res": -99, "rms": 0}
        fields |= {"purity": 0.5, "nType": 0}
        if tree.feature[node] != LEAF:
            fields |= {"Cut": number(cuts[node]), "exact": number(float(tree.threshold[node]))}
            fields |= {"missing": "left"} if tree.flags[node] & MISSING_LEFT else {}
            split = add_element(parent, "Node", None, **fields)
            queue += (split, "l", depth + 1), (split, "r", depth + 1)
            continue
        value = float(tree.entry_value[leaf_of[node]])
        if has_values:
            fields |= {"res": number(value), "nType": -99}
        else:
            purity = value if has_purity else (value + 1) / 2
            fields |= {"purity": number(purity), "nType": 1 if purity > 0.5 else -1}
        add_element(
            parent, "Node", None, **fields, events=number(float(tree.leaf_weight[leaf_of[node]]))
        )
