"""From Treelite's model to ours."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Feature, Layout, Schema
from rfcli.errors import ModelError, RfcliError, import_extra
from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.model.boosting import Boosting
from rfcli.model.float32 import FLOAT32_MAX, widen_thresholds
from rfcli.model.forest import Forest, stored_options
from rfcli.model.output import Output, Pooling
from rfcli.model.trees import Trees, in_level_order
from rfcli.notes import quoted
from rfcli.tables.limits import MAX_CATEGORIES, MAX_FEATURES, MAX_OUTPUTS
from rfcli.tables.spelling import label_text
from rfcli.tables.wanted import numbered

# Treelite's numbers for a task and a kind of node.
_TWO_CLASSES, _CATEGORICAL_TEST = 0, 2
_POOLINGS: dict[str, Pooling] = {
    "identity": "sum",
    "exponential": "exp",
    "sigmoid": "sigmoid",
    "softmax": "softmax",
}
_LIGHTGBM_ZERO = float(np.float32(1e-35))  # it takes values up to this size as 0
_LOSSES = {"tanh": "logistic", "softmax": "softmax", "exp": "poisson"}
# A file shows only the codes that some split names, so we take more of them to exist.
_FEWEST_CODES, _CODES_PER_NAMED = 256, 2


class Described(NamedTuple):
    """What the file says beyond its trees."""

    library: str
    names: list[str]  # of the features, if they have any
    categories: dict[
        int, list[Any]
    ]  # by feature, in the order of their codes, where they are known
    is_rate: bool = False  # its target lies between 0 and 1, and is no label


@contextlib.contextmanager
def reading_with_treelite(library: str) -> Iterator[Any]:
    treelite = import_extra("treelite", f"A model of {library}'s")
    try:
        yield treelite
    except RfcliError:
        raise
    except treelite.TreeliteError as error:
        raise ModelError(
            f"Treelite cannot read it: {str(error).strip().rpartition(': ')[2][:200]}"
        ) from None
    except AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError:
        raise ModelError(f"it starts like a model of {library}'s, but is damaged.") from None


def check_indices(*within: tuple[Any, int]) -> None:
    """Each list must be from 0 to below its bound. Treelite follows a file's indices unchecked."""
    for indices, bound in within:
        if len(indices) and not 0 <= min(indices) <= max(indices) < bound:
            raise ValueError


def check_children(children: list[int], n_nodes: int) -> None:
    """Node 0 is the root. No other has two parents, so no path returns."""
    check_indices((children, n_nodes))
    if len({0, *children}) <= len(children):
        raise ValueError


def convert(model: Any, described: Described) -> Forest:
    header = model.get_header_accessor().get_field
    n_features, link = int(header("num_feature")[0]), header("postprocessor")
    start = header("base_scores")
    if link not in _POOLINGS:
        raise ModelError(f"rfcli lacks its rule for answers, which Treelite calls {quoted(link)}.")
    if not (n_features <= MAX_FEATURES and 1 <= len(start) <= MAX_OUTPUTS and model.num_tree):
        raise ModelError("it has no trees, or too many features or outputs.")
    pooling = _POOLINGS[link]
    scale = float(header("sigmoid_alpha")[0]) if link == "sigmoid" else 1.0
    has_labels = header("task_type")[0] == _TWO_CLASSES and not described.is_rate
    if link == "sigmoid" and has_labels and len(start) == 1:
        pooling, scale = "tanh", scale / 2
    by_output, gain = [list[Trees]() for _ in start], np.zeros(n_features)
    outputs = np.maximum(header("class_id"), 0) + np.maximum(header("target_id"), 0)
    for place, output in enumerate(outputs):
        field = model.get_tree_accessor(place).get_field
        for offset, tree in enumerate(_read_tree(field, described.library == "XGBoost")):
            by_output[output + offset].append(tree)
        if len(gains := field("gain")):
            gain += np.bincount(field("split_index") + 1, np.maximum(gains, 0), n_features + 1)[1:]
    trees = Trees.join([tree for each_round in zip(*by_output, strict=True) for tree in each_round])
    number = np.repeat(np.arange(len(trees)), trees.leaves_per_tree())
    output_of = (number % len(start)).astype(np.int32)
    values = scale * (trees.entry_value + np.where(number < len(start), start[output_of], 0.0))
    n_classes = {"tanh": 2, "softmax": len(start)}.get(pooling, 0)
    layout = _layout(trees, n_features, described, 1 if n_classes else len(start))
    settings = {"trees": len(by_output[0]), "max_depth": max(1, int(trees.depths().max()))}
    return Forest(
        dataclasses.replace(trees, entry_output=output_of, entry_value=values),
        Schema(n_features, tuple(range(n_classes)), 0 if n_classes else len(start), layout),
        stored_options({"method": "gradient", "loss": _LOSSES.get(pooling), **settings}),
        0,
        Output(pooling, tree_weight=np.ones(len(trees))),
        boosting=Boosting(
            gain / gain.sum() if 0 < gain.sum() < np.inf else None, trained_by=described.library
        ),
    )


def _read_tree(field: Any, is_xgboost: bool) -> Iterator[Trees]:
    """One tree for each number in its leaves."""
    is_subset = field("node_type") == _CATEGORICAL_TEST
    is_swapped = is_subset & (field("category_list_right_child") > 0)  # our members go left
    children = np.column_stack([field("cleft"), field("cright")])
    children[is_swapped] = children[is_swapped, ::-1]
    nodes = in_level_order(children)
    is_leaf = children[nodes, 0] < 0
    leaves, threshold = nodes[is_leaf], field("threshold")[nodes]
    threshold[is_leaf | is_subset[nodes]] = 0.0
    if is_xgboost:  # it sends a value left if that is below the threshold, in float32
        threshold = widen_thresholds(
            np.nextafter(threshold, np.float32(-FLOAT32_MAX)).astype(np.float64)
        )
    else:
        threshold[threshold == -_LIGHTGBM_ZERO] = np.nextafter(-_LIGHTGBM_ZERO, -1)
    listed, starts, ends = (field(f"category_list{part}") for part in ("", "_begin", "_end"))
    subsets = [np.unique(listed[starts[node] : ends[node]]) for node in nodes[is_subset[nodes]]]
    is_missing_left = ((field("default_left") > 0) != is_swapped)[nodes] & ~is_leaf
    sizes = next(
        (each for each in (field("data_count"), field("sum_hess")) if len(each)),
        np.zeros(len(children)),
    )
    vectors, largest = field("leaf_vector"), np.finfo(np.float64).max
    if width := len(vectors) // len(leaves):
        values: NDArray[Any] = vectors[
            field("leaf_vector_begin")[leaves].astype(np.intp) + np.arange(width)[:, None]
        ]
    else:
        values = field("leaf_value")[None, leaves]
    for own in values:
        yield Trees(
            tree_size=np.array([len(nodes)], np.int32),
            feature=np.where(is_leaf, LEAF, field("split_index")[nodes]).astype(np.int32),
            threshold=np.where(is_leaf | is_subset[nodes], 0.0, threshold.clip(-largest, largest)),
            leaf_weight=np.maximum(sizes[leaves].astype(np.float64), 0),
            leaf_size=np.ones(len(leaves), np.int32),
            entry_output=np.zeros(len(leaves), np.int32),
            entry_value=own.astype(np.float64),
            flags=(MISSING_LEFT * is_missing_left + IS_SUBSET * is_subset[nodes]).astype(np.uint8),
            subset_size=np.array(list(map(len, subsets)), np.int32),
            subset_member=np.concatenate([listed[:0], *subsets]).astype(np.int32),
            leaf_rows=np.zeros(len(leaves), np.int32),
        )


def _layout(trees: Trees, n_features: int, described: Described, n_targets: int) -> Layout | None:
    categories = {
        place: tuple(map(label_text, words)) for place, words in described.categories.items()
    }
    n_named = np.zeros(n_features, np.int64)
    owners = np.repeat(trees.feature[trees.flags & IS_SUBSET > 0], trees.subset_size)
    np.maximum.at(n_named, owners, trees.subset_member + 1)
    for place in set(np.flatnonzero(n_named).tolist()) - set(categories):
        n_codes = min(max(_FEWEST_CODES, _CODES_PER_NAMED * n_named[place]), MAX_CATEGORIES)
        categories[place] = tuple(map(str, range(n_codes)))
    if not (described.names or categories):
        return None
    names = tuple(described.names) or numbered("x", n_features)
    if not len(set(names)) == len(names) == n_features:
        raise ModelError("its features' names are repeated, or too few.")
    features = tuple(
        Feature(name, "category", categories[place]) if categories.get(place) else Feature(name)
        for place, name in enumerate(names)
    )
    if not described.names:
        return Layout(features, is_named=False)
    targets = ("label",) if n_targets == 1 else numbered("y", n_targets)
    return Layout(features, tuple(map(Feature, targets)), columns=names)
