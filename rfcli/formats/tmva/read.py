"""Read TMVA's weights file of boosted decision trees."""

import contextlib
import dataclasses
import io
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Schema
from rfcli.errors import ModelError, OptionError
from rfcli.formats.rf_train.common import unpack_description
from rfcli.formats.tmva.elements import read_number, read_whole
from rfcli.formats.tmva.transforms import read_transforms
from rfcli.formats.tmva.variables import read_layout
from rfcli.kernels.marks import LEAF, MISSING_LEFT
from rfcli.model.boosting import Boosting
from rfcli.model.float32 import FLOAT32_MAX, float32_for_tables, float32_nearest, widen_thresholds
from rfcli.model.forest import Forest, stored_options
from rfcli.model.output import Output, Pooling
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
            weights.append(read_number(element, "boostWeight"))
            element.clear()
    schema, pooling = _schema_and_pooling(element)
    n_outputs = schema.n_outputs if pooling == "softmax" else 1
    options = _options(element, len(sizes) // n_outputs, pooling)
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
        if pooling not in (
            "tanh",
            "vote",
        ):  # their Reader goes on, and NaN is not at or above a cut
            missing_left = ~is_leaf
    elif (first_right(exact) != float32_nearest(cut))[~is_leaf].any():
        raise ModelError("a cut and its exact copy disagree.")
    n_leaves, nothing = int(is_leaf.sum()), np.empty(0, np.int32)
    trees = Trees(
        np.array(sizes, np.int32),
        feature.astype(np.int32),
        np.where(is_leaf, 0.0, exact),
        events[is_leaf],
        np.ones(n_leaves, np.int32),
        (np.repeat(np.arange(len(sizes)), sizes)[is_leaf] % n_outputs).astype(np.int32),
        value[is_leaf],
        (MISSING_LEFT * missing_left).astype(np.uint8),
        nothing,
        nothing,
        np.zeros(n_leaves, np.int32),
    )
    is_gradient, start = options.method == "gradient", weights[0] if pooling == "sum" else 0.0
    tree_weight = np.ones(len(sizes)) if is_gradient else tree_weight / BOOST_WEIGHT_PER_ALPHA
    if ours is not None:
        description = unpack_description(ours.get("value", ""))
        forest = Forest.restore(description, trees, description["version"])
        output = dataclasses.replace(forest.output, tree_weight=tree_weight)
        return dataclasses.replace(forest, output=output)
    count = element.find("GeneralInfo/Info[@name='Training events']")
    transforms, target_ranges = read_transforms(element, tuple(f.name for f in schema.features))
    output = Output(pooling, tree_weight=tree_weight)
    # The votes of bagging and of TMVA's other kinds are no log odds.
    if pooling == "vote":
        output = Output.of_adaboost(options, tree_weight, signal=1)
        if not _given_options(element).get("BoostType", "AdaBoost").lower().endswith("adaboost"):
            output = dataclasses.replace(output, log_odds=None)
    output = dataclasses.replace(
        output, transforms=transforms, answers_missing=not output.has_response
    )
    if not schema.classes:
        trees = _in_target_units(trees, pooling, start, target_ranges)
    return Forest(
        trees,
        schema,
        options,
        0 if count is None else read_whole(count, "value"),
        output,
        boosting=Boosting(
            spectators=tuple(
                dict(each.attrib) for each in element.iterfind("Spectators/Spectator")
            ),
        ),
    )


def _in_target_units(
    trees: Trees, pooling: Pooling, start: float, target_ranges: list[NDArray[np.float64]]
) -> Trees:
    """With the starting value in the leaves, and the normalizing of the target undone."""
    scale = 1.0
    with np.errstate(
        over="ignore", invalid="ignore"
    ):  # the model's check refuses what is not finite
        for lowest, highest in reversed(target_ranges):
            half = (highest - lowest) / 2
            scale, start = scale * half, lowest + (start + 1) * half
        values = trees.entry_value * scale
        values[: trees.leaves_per_tree()[0] if pooling == "sum" else None] += start
    return dataclasses.replace(trees, entry_value=values)


def _schema_and_pooling(root: Element) -> tuple[Schema, Pooling]:
    """Refuse what changes the answers in ways that we lack."""
    method = root.get("Method", "").partition("::")[0]
    if method != "BDT":
        raise ModelError(f"it is TMVA's method {quoted(method)}, and rfcli reads only BDT.")
    given = _given_options(root)
    if _switch(given, "DoPreselection", "False"):
        raise ModelError("rfcli does not implement TMVA's DoPreselection.")
    info = root.find("GeneralInfo/Info[@name='AnalysisType']")
    task, kind = (
        "classification" if info is None else info.get("value", "").lower(),
        given.get("BoostType", "").lower(),
    )
    classes = tuple(each.get("Name", "") for each in root.iterfind("Classes/Class"))
    targets = [each.get("Expression", "") for each in root.iterfind("Targets/Target")]

    def schema(classes: tuple[Any, ...], target: str = "label") -> Schema:
        layout = read_layout(root, target)
        return Schema(len(layout.features), classes, int(not classes), layout)

    # For the Reader, every other kind of boosting is a weighted mean.
    if task == "classification":
        return schema((0, 1)), "tanh" if kind == "grad" else "vote"
    if task == "regression" and len(targets) == 1:
        poolings: dict[str, Pooling] = {"grad": "sum", "adaboostr2": "median"}
        return schema((), targets[0]), poolings.get(kind, "mean")
    if task == "multiclass" and kind == "grad" and len(set(classes)) == len(classes) > 1:
        return schema(classes), "softmax"
    raise ModelError(
        f"it is for {quoted(task)}. rfcli reads two classes, a regression with one target, and"
        " several named classes with BoostType=Grad."
    )


def first_right(thresholds: NDArray[np.float64]) -> NDArray[np.float32]:
    """TMVA's cuts. There a value that equals the cut goes right."""
    return np.nextafter(float32_for_tables(thresholds), np.float32(FLOAT32_MAX))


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
        if read_whole(node, "nType"):
            value = read_number(node, leaf_attribute)
            nodes.append(_Node(LEAF, value=value, events=read_number(node, "events", "0")))
            continue
        if read_whole(node, "NCoef", "0"):
            raise ModelError("rfcli does not implement TMVA's UseFisherCuts.")
        children = sorted(node.findall("Node"), key=lambda child: child.get("pos", ""))
        if [child.get("pos") for child in children] != ["l", "r"] or read_whole(node, "IVar") < 0:
            raise ModelError(f"line {node.sourceline}: a split needs a variable and two children.")
        queue += children if read_whole(node, "cType") else children[::-1]
        exact, is_missing_left = read_number(node, "exact", "0"), node.get("missing") == "left"
        nodes.append(
            _Node(read_whole(node, "IVar"), read_number(node, "Cut"), 0, exact, is_missing_left)
        )
    return nodes


def _options(root: Element, n_rounds: int, pooling: Pooling) -> Options:
    """These only inform."""
    given, is_regression = _given_options(root), pooling == "sum"
    given.pop("VarTransform", None)  # the file's own transformations say more
    usable = {"BoostType": "Grad" if pooling in ("tanh", "softmax", "sum") else "AdaBoost"}
    for name, value in given.items():
        with contextlib.suppress(OptionError):
            translate({name: value} | usable, is_regression)
            usable.setdefault(name, value)
    return stored_options(translate(usable, is_regression) | {"trees": max(1, n_rounds)})
