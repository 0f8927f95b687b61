"""Read TMVA's weights file of a boosted decision tree for two classes."""

import contextlib
import dataclasses
import io
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Feature, Layout, Schema
from rfcli.errors import ModelError, OptionError
from rfcli.formats.rf_train.common import unpack_description
from rfcli.kernels.marks import LEAF, MISSING_LEFT
from rfcli.model.boosting import Boosting
from rfcli.model.float32 import FLOAT32_MAX, float32_for_tables, float32_nearest, widen_thresholds
from rfcli.model.forest import Forest, stored_options
from rfcli.model.output import Output
from rfcli.model.trees import Trees
from rfcli.notes import quoted
from rfcli.safe_xml import Element, finished_elements
from rfcli.settings.options import Options
from rfcli.settings.tmva_options import is_true, translate

ROOT_TAG = b"<MethodSetup"
# In AdaBoost, TMVA stores twice the textbook's alpha.
BOOST_WEIGHT_PER_ALPHA = 2.0


class _Node(NamedTuple):
    feature: int
    cut: float = 0.0
    value: float = 0.0
    # Only our own files have these.
    exact: float = 0.0
    missing_left: bool = False
    events: float = 0.0


def read(stream: io.BufferedIOBase) -> Forest:
    nodes: list[_Node] = []
    sizes, weights, leaf_attribute = [], [], ""
    for element in finished_elements(stream, ("BinaryTree",), ModelError):
        if element.tag == "BinaryTree":
            leaf_attribute = leaf_attribute or _leaf_attribute(element)
            sizes.append(len(tree := _read_tree(element, leaf_attribute)))
            nodes += tree
            weights.append(_number(element, "boostWeight"))
            element.clear()
    options = _options(element, len(sizes))
    if not nodes:
        raise ModelError("it has no trees.")
    feature, cut, value, exact, missing_left, events = np.array(nodes).T
    is_leaf, tree_weight = feature == LEAF, np.array(weights)
    if not np.isfinite([cut, value, exact]).all() or not np.isfinite(tree_weight).all():
        raise ModelError("a cut, a leaf or a tree's weight holds no finite number.")
    ours = element.find("GeneralInfo/Info[@name='rfcli']")
    if ours is None:
        value, tree_weight = (float32_nearest(a).astype(np.float64) for a in (value, tree_weight))
        last_left = np.nextafter(float32_nearest(cut), np.float32(-FLOAT32_MAX))
        exact = widen_thresholds(last_left.astype(np.float64))
    elif (first_right(exact) != float32_nearest(cut))[~is_leaf].any():
        raise ModelError("a cut and its exact copy disagree.")
    n_leaves, nothing = int(is_leaf.sum()), np.empty(0, np.int32)
    trees = Trees(
        np.array(sizes, np.int32),
        feature.astype(np.int32),
        np.where(is_leaf, 0.0, exact),
        events[is_leaf],
        np.ones(n_leaves, np.int32),
        np.zeros(n_leaves, np.int32),
        value[is_leaf],
        (MISSING_LEFT * missing_left).astype(np.uint8),
        nothing,
        nothing,
        np.zeros(n_leaves, np.int32),
    )
    is_gradient = options.method == "gradient"
    tree_weight = np.ones(len(sizes)) if is_gradient else tree_weight / BOOST_WEIGHT_PER_ALPHA
    if ours is not None:
        description = unpack_description(ours.get("value", ""))
        forest = Forest.restore(description, trees, description["version"])
        output = dataclasses.replace(forest.output, tree_weight=tree_weight)
        return dataclasses.replace(forest, output=output)
    names = _variables(element)
    layout = Layout(tuple(map(Feature, names)), (Feature("label"),), columns=names)
    count = element.find("GeneralInfo/Info[@name='Training events']")
    output = Output("tanh", tree_weight=tree_weight) if is_gradient else Output.of_adaboost(options, tree_weight, 1)
    # The votes of bagging and of TMVA's other kinds are no log odds.
    is_adaboost = _given_options(element).get("BoostType", "AdaBoost").lower().endswith("adaboost")
    output = dataclasses.replace(
        output,
        log_odds=output.log_odds if is_adaboost else None,
        transform=_transform(element, names),
        answers_missing=False,
    )
    return Forest(
        trees,
        Schema(len(names), (0, 1), 0, layout),
        options,
        0 if count is None else _whole(count, "value"),
        output,
        boosting=Boosting(
            spectators=tuple(
                dict(each.attrib) for each in element.iterfind("Spectators/Spectator")
            ),
        ),
    )


def first_right(thresholds: NDArray[np.float64]) -> NDArray[np.float32]:
    """TMVA's cuts. There a value that equals the cut goes right."""
    return np.nextafter(float32_for_tables(thresholds), np.float32(FLOAT32_MAX))


def _number(element: Element, name: str, default: str = "") -> float:
    try:
        return float(element.get(name, default))
    except ValueError:
        raise ModelError(f"line {element.sourceline}: {name} is missing or no number.") from None


def _whole(element: Element, name: str, default: str = "") -> int:
    if not (number := _number(element, name, default)).is_integer() or abs(number) >= 2**31:
        raise ModelError(f"line {element.sourceline}: {name} is not a whole number.")
    return int(number)


def _given_options(root: Element) -> dict[str, str]:
    return {o.get("name", ""): (o.text or "").strip() for o in root.iterfind("Options/Option")}


def _switch(given: dict[str, str], name: str, default: str) -> bool:
    try:
        return is_true(given, name, default)
    except OptionError as error:
        raise ModelError(str(error)) from None


def _leaf_attribute(tree: Element) -> str:
    weights = tree.getparent()
    if weights.get("AnalysisType", weights.get("TreeType")) == "1":
        return "res"
    given = _given_options(tree.getroottree().getroot())
    return "nType" if _switch(given, "UseYesNoLeaf", "True") else "purity"


def _read_tree(tree: Element, leaf_attribute: str) -> list[_Node]:
    """Level by level."""
    queue, nodes = tree.findall("Node"), []
    if len(queue) != 1:
        raise ModelError(f"line {tree.sourceline}: a tree needs one root.")
    for node in queue:
        if _whole(node, "nType"):
            value = _number(node, leaf_attribute)
            nodes.append(_Node(LEAF, value=value, events=_number(node, "events", "0")))
            continue
        if _whole(node, "NCoef", "0"):
            raise ModelError("rfcli does not implement TMVA's UseFisherCuts.")
        children = sorted(node.findall("Node"), key=lambda child: child.get("pos", ""))
        if [child.get("pos") for child in children] != ["l", "r"] or _whole(node, "IVar") < 0:
            raise ModelError(f"line {node.sourceline}: a split needs a variable and two children.")
        queue += children if _whole(node, "cType") else children[::-1]
        exact, is_missing_left = _number(node, "exact", "0"), node.get("missing") == "left"
        nodes.append(_Node(_whole(node, "IVar"), _number(node, "Cut"), 0, exact, is_missing_left))
    return nodes


def _options(root: Element, n_trees: int) -> Options:
    """Refuse what changes the response in ways that we lack. The other options only inform."""
    method = root.get("Method", "").partition("::")[0]
    if method != "BDT":
        raise ModelError(f"it is TMVA's method {quoted(method)}, and rfcli reads only BDT.")
    task = root.find("GeneralInfo/Info[@name='AnalysisType']")
    if task is not None and task.get("value", "").lower() != "classification":
        raise ModelError(f"it is for {task.get('value')}, and rfcli reads TMVA's two classes only.")
    given = _given_options(root)
    if _switch(given, "DoPreselection", "False"):
        raise ModelError("rfcli does not implement TMVA's DoPreselection.")
    # For the Reader, every other kind of boosting is a weighted mean.
    is_gradient = given.get("BoostType", "").lower() == "grad"
    usable = {"BoostType": "Grad" if is_gradient else "AdaBoost"}
    for name, value in given.items():
        with contextlib.suppress(OptionError):
            translate({name: value} | usable)
            usable.setdefault(name, value)
    return stored_options(translate(usable) | {"trees": max(1, n_trees)})


def _variables(root: Element) -> tuple[str, ...]:
    names = tuple(v.get("Expression", "") for v in root.iterfind("Variables/Variable"))
    if not all(names) or len(set(names)) < len(names):
        raise ModelError("a variable has no expression, or the same as another.")
    return names


def _transform(root: Element, names: tuple[str, ...]) -> NDArray[np.float64] | None:
    steps = [t for t in root.iterfind("Transformations/Transform") if t.get("Name") != "Id"]
    if not steps:
        return None
    inputs = tuple(i.get("Expression") for i in steps[0].iterfind("Selection/Input/Input"))
    is_for_one_class = "_" in _given_options(root).get("VarTransform", "").removesuffix(
        "_AllClasses"
    )
    kinds = [step.get("Name", "") for step in steps]
    if kinds != ["Decorrelation"] or inputs not in ((), names) or is_for_one_class:
        raise ModelError(
            f"it transforms its variables by {quoted(', '.join(kinds))}. rfcli implements only one"
            " Decorrelation of all variables and classes."
        )
    matrices: list[Any] = steps[0].findall("Matrix")
    try:
        return np.array(matrices[-1].text.split(), np.float64).reshape(len(names), len(names))
    except (IndexError, AttributeError, ValueError):
        raise ModelError("its decorrelation matrix is damaged.") from None
