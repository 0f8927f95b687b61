"""Take over a fitted forest of scikit-learn's. Its pickles are never read, since that runs code."""

from typing import Any

import numpy as np

from rfcli.data.schema import Feature, Label, Layout, Schema
from rfcli.errors import ModelError, import_extra
from rfcli.kernels.marks import LEAF, MISSING_LEFT
from rfcli.model.float32 import FLOAT32_MAX, float32_floor, widen_thresholds
from rfcli.model.forest import Forest, stored_options
from rfcli.model.output import Output, plain_pooling
from rfcli.model.trees import Trees, in_level_order
from rfcli.tables.spelling import label_text

_KINDS = (
    "RandomForestClassifier",
    "RandomForestRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
)
_CRITERIA = {"entropy": "entropy", "log_loss": "entropy", "poisson": "poisson"}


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
    schema, first = _schema(estimator), estimator.estimators_[0]
    trees = Trees.join([_read_tree(each.tree_, schema) for each in estimator.estimators_])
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


def _schema(estimator: Any) -> Schema:
    n_features, layout = estimator.n_features_in_, None
    if names := tuple(getattr(estimator, "feature_names_in_", ())):
        layout = Layout(tuple(map(Feature, names)), columns=names)
    if not hasattr(estimator, "classes_"):
        return Schema(n_features, (), estimator.n_outputs_, layout)
    if estimator.n_outputs_ == 1:
        return Schema(n_features, labels_of(estimator.classes_), 0, layout)
    label_classes = tuple(map(labels_of, estimator.classes_))
    return Schema(n_features, (), sum(map(len, label_classes)), layout, label_classes)


def _read_tree(tree: Any, schema: Schema) -> Trees:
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
    no_ints = np.empty(0, np.int32)
    return Trees(
        tree_size=np.array([len(nodes)], np.int32),
        feature=np.where(is_leaf, LEAF, tree.feature[nodes]).astype(np.int32),
        threshold=np.where(is_leaf, 0.0, threshold),
        leaf_weight=tree.weighted_n_node_samples[nodes[is_leaf]],
        leaf_size=is_kept.sum(axis=1, dtype=np.int32),
        entry_output=is_kept.nonzero()[1].astype(np.int32),
        entry_value=values[is_kept],
        flags=(MISSING_LEFT * (tree.missing_go_to_left[nodes] > 0) * ~is_leaf).astype(np.uint8),
        subset_size=no_ints,
        subset_member=no_ints,
        leaf_rows=np.zeros(len(values), np.int32),
    )
