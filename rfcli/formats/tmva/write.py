"""Write boosted trees for TMVA::Reader. What only rfcli needs goes where the Reader skips it."""

import dataclasses
import re
from typing import IO

import numpy as np
from lxml import etree

from rfcli.errors import RfcliError
from rfcli.formats.rf_train.common import number, pack_description
from rfcli.formats.tmva.read import BOOST_WEIGHT_PER_ALPHA, first_right
from rfcli.kernels.marks import LEAF, MISSING_LEFT
from rfcli.model.boosting import Boosting
from rfcli.model.float32 import is_too_coarse
from rfcli.model.forest import Forest
from rfcli.model.trees import Trees, starts_of
from rfcli.notes import listed
from rfcli.safe_xml import Element
from rfcli.settings.tmva_options import as_tmva_options

MISSING_NOTICE = (
    "TMVA's Reader answers -999 to an event with a missing value, which rfcli scores. On other"
    " events they agree."
)
_MOST_DEPTH = 200  # XML parsers limit the nesting
_SPECTATOR = "SpecIndex", "Expression", "Label", "Title", "Unit", "Internal", "Type", "Min", "Max"


def changes(forest: Forest) -> list[str]:
    """How TMVA's responses would differ from the model's."""
    if forest.trees.depths().max() > _MOST_DEPTH:
        raise RfcliError(f"TMVA's XML holds trees up to a depth of {_MOST_DEPTH}.")
    found = []
    if forest.saw_missing:
        found.append("TMVA answers -999 to a missing value, and the model has a side for it")
    is_imported = not forest.output.answers_missing
    if not is_imported and is_too_coarse(forest.trees.threshold, forest.saw_missing):
        found.append("TMVA works in float32, which is too coarse for some cuts")
    if names := [f.name for f in forest.schema.features if f.kind != "number"]:
        found.append(f"TMVA must be given {listed(names, 10)} in seconds, since 1970 or midnight")
    return found


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text))


def _add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
    element = etree.SubElement(parent, tag, {k: str(value) for k, value in attributes.items()})
    element.text = text
    return element


def write(forest: Forest, stream: IO[bytes]) -> None:
    output, is_gradient = forest.output, forest.options.method == "gradient"
    assert forest.boosting
    assert output.tree_weight is not None
    root = etree.Element("MethodSetup", Method="BDT::rfcli")
    without_weights = dataclasses.replace(output, tree_weight=np.empty(0))  # the trees have them
    facts = {
        # The Reader's parsing depends on these versions.
        "TMVA Release": "4.2.1 [262657]",
        "ROOT Release": "6.38/04 [402948]",
        "Creator": "rfcli",
        "Training events": forest.n_training_rows,
        "AnalysisType": "Classification",
        "rfcli": pack_description(dataclasses.replace(forest, output=without_weights)),
    }
    general, options = _add(root, "GeneralInfo"), _add(root, "Options")
    for name, value in facts.items():
        _add(general, "Info", name=name, value=value)
    for name, text in as_tmva_options(forest.options).items():
        _add(options, "Option", text, name=name, modified="Yes")
    _add_inputs(root, forest, forest.boosting)
    weights = _add(root, "Weights", NTrees=len(forest.trees), AnalysisType=int(is_gradient))
    scale = 1.0 if is_gradient else BOOST_WEIGHT_PER_ALPHA
    for place, tree in enumerate(forest.trees.groups(1)):
        weight = number(scale * float(output.tree_weight[place]))
        element = _add(weights, "BinaryTree", type="DecisionTree", boostWeight=weight, itree=place)
        _add_nodes(element, tree, forest)
    stream.write(b'<?xml version="1.0"?>\n')
    stream.write(etree.tostring(root, encoding="utf-8", pretty_print=True))


def _add_inputs(root: Element, forest: Forest, boosting: Boosting) -> None:
    # The Reader drops spaces from the names that it is given, and splits them at :=.
    names = [re.sub(r"[\x00- \x7f\ufffe\uffff]|:(?==)", "", f.name) for f in forest.schema.features]
    if len(set(names)) < len(names):
        raise RfcliError(f"Without spaces, two variables would be {max(names, key=names.count)}.")
    variables = _add(root, "Variables", NVar=len(names))
    for place, name in enumerate(names):
        spellings = {"Expression": name, "Label": name, "Title": name, "Unit": ""}
        internal = re.sub(r"\W", "_", name, flags=re.ASCII)
        _add(
            variables,
            "Variable",
            None,
            VarIndex=place,
            **spellings,
            Internal=internal,
            Type="F",
            Min=0,
            Max=1,
        )
    spectators = _add(root, "Spectators", NSpec=len(boosting.spectators))
    for attributes in boosting.spectators:
        known = {name: _printable(attributes[name]) for name in _SPECTATOR if name in attributes}
        _add(spectators, "Spectator", None, **known)
    classes = _add(root, "Classes", NClass=2)
    for place, name in enumerate(["Signal", "Background"]):
        _add(classes, "Class", Name=name, Index=place)
    steps = _add(root, "Transformations", NTransformations=int(forest.output.transform is not None))
    if forest.output.transform is not None:
        step = _add(steps, "Transform", Name="Decorrelation")
        selection = _add(step, "Selection")
        for side in "Input", "Output":
            chosen = _add(selection, side, None, **{f"N{side}s": len(names)})
            for name in names:
                _add(chosen, side, Type="Variable", Label=name, Expression=name)
        cells = " ".join(map(number, forest.output.transform.ravel().tolist()))
        for _ in "signal", "background", "both":
            _add(step, "Matrix", f" {cells} ", Rows=len(names), Columns=len(names))
    _add(root, "MVAPdfs")


def _add_nodes(element: Element, tree: Trees, forest: Forest) -> None:
    is_gradient, has_purity = forest.options.method == "gradient", forest.options.purity_leaves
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
            split = _add(parent, "Node", None, **fields)
            queue += (split, "l", depth + 1), (split, "r", depth + 1)
            continue
        value = float(tree.entry_value[leaf_of[node]])
        if is_gradient:
            fields |= {"res": number(value), "nType": -99}
        else:
            purity = value if has_purity else (value + 1) / 2
            fields |= {"purity": number(purity), "nType": 1 if purity > 0.5 else -1}
        _add(parent, "Node", None, **fields, events=number(float(tree.leaf_weight[leaf_of[node]])))
