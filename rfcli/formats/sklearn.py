"""Take over a fitted forest of scikit-learn's. Its pickles are never read, since that runs code."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Feature, Label, Layout, Schema
from rfcli.errors import ModelError, import_extra
from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.model.float32 import FLOAT32_MAX, float32_floor, widen_thresholds
from rfcli.model.forest import Forest, stored_options
from rfcli.model.output import Output, plain_pooling
from rfcli.model.trees import Trees, in_level_order
from rfcli.notes import quoted
from rfcli.parallel import starts_of
from rfcli.tables.spelling import label_text
from rfcli.tables.wanted import numbered

_KINDS = (
    "RandomForestClassifier",
    "RandomForestRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
)
_CRITERIA = {"entropy": "entropy", "log_loss": "entropy", "poisson": "poisson"}
_NUMERIC, _HASHED = 0, 2  # kinds of split; 1 has a bit for each category
_MOST_PAIRS = 500_000_000  # of a split and a category of its feature


def labels_of(classes: Any) -> tuple[Label, ...]:
    """From one array of `classes_`."""
    return tuple(c if isinstance(c, int | float) else label_text(c) for c in classes.tolist())


def convert(estimator: Any) -> Forest:
    ensemble = import_extra("sklearn.ensemble", "from_sklearn")
    if not any(isinstance(estimator, getattr(ensemble, kind)) for kind in _KINDS):
        raise ModelError(
            f"from_sklearn takes a {', '.join(_KINDS[:-1])} or {_KINDS[-1]}, not a"
            f" {type(estimator).__name__}. From a pipeline or a search, pass the forest inside."
        )
    if not getattr(estimator, "estimators_", None):
        raise ModelError(f"The {type(estimator).__name__} is not fitted.")
    categories, first = _categories(estimator), estimator.estimators_[0]
    schema = _schema(estimator, _layout(estimator, categories))
    n_categories = np.array([len(each.categories) for each in schema.features])
    n_codes = np.array([len(categories.get(place, ())) for place in range(schema.n_features)])
    sklearn_trees = [each.tree_ for each in estimator.estimators_]
    if (
        sum(n_categories[t.feature[t.split_kind > _NUMERIC]].sum() for t in sklearn_trees)
        > _MOST_PAIRS
    ):
        raise ModelError(
            "The forest has too many splits on too many categories to list their subsets. Train it"
            " again with rfcli.sklearn."
        )
    trees = Trees.join([_read_tree(tree, schema, n_categories, n_codes) for tree in sklearn_trees])
    settings = {
        "trees": len(trees),
        "max_depth": estimator.max_depth or 2**31 - 1,
        "split_variables": min(first.max_features_, schema.n_features),
        "min_samples_split": 1,
        "randomness": 3 if first.splitter == "random" else 1,
        "bootstrap": estimator.bootstrap,
        "criterion": _CRITERIA.get(estimator.criterion),
        "calibrate": False,
    }
    forest = Forest(
        trees, schema, stored_options(settings), 0, Output(plain_pooling(schema, False))
    )
    forest.check()
    return forest


def _schema(estimator: Any, layout: Layout | None) -> Schema:
    n_features = estimator.n_features_in_
    if not hasattr(estimator, "classes_"):
        return Schema(n_features, (), estimator.n_outputs_, layout)
    if estimator.n_outputs_ == 1:
        return Schema(n_features, labels_of(estimator.classes_), 0, layout)
    label_classes = tuple(map(labels_of, estimator.classes_))
    return Schema(n_features, (), sum(map(len, label_classes)), layout, label_classes)


def _categories(estimator: Any) -> dict[int, list[Any]]:
    """By the feature's place, in the order of their codes."""
    # rfcli's own estimators have no encoder. Their `estimators_` read bools as numbers.
    if not (encoder := getattr(estimator, "_categorical_encoder", None)):
        return {}
    places = np.flatnonzero(estimator.is_categorical_).tolist()
    # NaN, which stands for missing values, comes last and has no code.
    known = ([each for each in own.tolist() if each == each] for own in encoder.categories_)
    return dict(zip(places, known, strict=True))


def _layout(estimator: Any, categories: dict[int, list[Any]]) -> Layout | None:
    given = tuple(getattr(estimator, "feature_names_in_", ()))
    if not (given or categories):
        return None
    names = given or numbered("x", estimator.n_features_in_)
    features = tuple(_feature(name, categories.get(place, [])) for place, name in enumerate(names))
    # scikit-learn takes any other spelling for a missing value.
    return Layout(features, is_named=bool(given), columns=given, exact_spelling=bool(categories))


def _feature(name: str, categories: list[Any]) -> Feature:
    if None in categories:
        raise ModelError(
            f"The forest takes None for a category of {quoted(name)}, and rfcli for a missing"
            " value. Replace it by NaN or by a word, and fit again."
        )
    if set(categories) <= {0, 1}:  # to scikit-learn True is 1, so each is listed in both spellings
        categories = [*map(int, categories), *map(bool, categories)]
    words = tuple(map(label_text, categories))
    return Feature(name, "category", words) if words else Feature(name)


def _subsets(
    splits: Any, n_categories: NDArray[Any], n_codes: NDArray[Any]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """For these records of nodes, how many categories each sends left, and which."""
    counts = n_categories[splits["feature"]]
    owner = np.repeat(np.arange(len(splits)), counts)
    category = np.arange(len(owner)) - starts_of(counts)[owner]
    code = (category % n_codes[splits["feature"]][owner]).astype(np.uint32)  # of either spelling
    words = splits["left_cat_bitset"]
    # Extra-Trees keep a seed in place of the bits, and go by the lowbias32 hash (Wellons, 2018).
    mixed = words[owner, 0] ^ code
    for shift, factor in (16, 0x7FEB352D), (15, 0x846CA68B), (16, 1):
        mixed = (mixed ^ mixed >> shift) * np.uint32(factor)
    listed = words[owner, code // 32 % words.shape[1]] >> code % 32
    is_left = np.where(splits["split_kind"][owner] == _HASHED, mixed, listed) & 1 > 0
    sizes = np.bincount(owner[is_left], minlength=len(splits))
    return sizes.astype(np.int32), category[is_left].astype(np.int32)


def _read_tree(
    tree: Any, schema: Schema, n_categories: NDArray[Any], n_codes: NDArray[Any]
) -> Trees:
    nodes = in_level_order(np.column_stack([tree.children_left, tree.children_right]))
    is_leaf = tree.children_left[nodes] < 0
    # `value` is (nodes, columns of y, the most classes that one has).
    widths = list(map(len, schema.label_classes)) or [len(schema.classes) or 1] * tree.n_outputs
    in_use = np.arange(tree.value.shape[2]) < np.array(widths)[:, None]
    values = tree.value[nodes[is_leaf]][:, in_use]
    values = values.clip(0, 1) if schema.n_classes else values
    is_kept = values > 0 if schema.classes else np.ones(values.shape, bool)
    # scikit-learn rounds a value to float32, and compares that with a float64.
    threshold = tree.threshold[nodes]
    widened = widen_thresholds(float32_floor(threshold).astype(np.float64))
    threshold = np.where(threshold >= FLOAT32_MAX, np.finfo(np.float64).max, widened)
    is_subset = tree.split_kind[nodes] > _NUMERIC
    sizes, members = _subsets(tree.__getstate__()["nodes"][nodes[is_subset]], n_categories, n_codes)
    is_missing_left = (tree.missing_go_to_left[nodes] > 0) & ~is_leaf
    return Trees(
        tree_size=np.array([len(nodes)], np.int32),
        feature=np.where(is_leaf, LEAF, tree.feature[nodes]).astype(np.int32),
        threshold=np.where(is_leaf | is_subset, 0.0, threshold),
        leaf_weight=tree.weighted_n_node_samples[nodes[is_leaf]],
        leaf_size=is_kept.sum(axis=1, dtype=np.int32),
        entry_output=is_kept.nonzero()[1].astype(np.int32),
        entry_value=values[is_kept],
        flags=(MISSING_LEFT * is_missing_left + IS_SUBSET * is_subset).astype(np.uint8),
        subset_size=sizes,
        subset_member=members,
        leaf_rows=np.zeros(len(values), np.int32),
    )
