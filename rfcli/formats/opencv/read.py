"""Read the models of OpenCV's `RTrees`, and of the older `CvRTrees`."""

from typing import Any, NamedTuple

import numpy as np

from rfcli.data.schema import Feature, Layout, Schema
from rfcli.errors import ModelError, OptionError
from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.model.float32 import float32_nearest, widen_thresholds
from rfcli.model.forest import Forest
from rfcli.model.output import OPENCV_MARKER, Output, plain_pooling
from rfcli.model.trees import Trees
from rfcli.settings.options import Options
from rfcli.tables.limits import MAX_FEATURES
from rfcli.tables.wanted import numbered


class _Columns(NamedTuple):
    schema: Schema
    column_of: list[int]  # for each `var` of a split
    substitutes: list[float]  # per column, if any: the value that stands in for a missing one


def read(model: Any) -> Forest:
    """From the model's entry in an OpenCV storage."""
    try:
        columns = _read_columns(model)
        parts = [_read_tree(tree["nodes"], columns) for tree in model["trees"]]
        n_declared, parameters = int(model["ntrees"]), model.get("training_params") or {}
        n_drawn = int(parameters.get("nactive_vars", model.get("nactive_vars", 0)))
        settings = {
            "trees": n_declared,
            "max_depth": int(parameters.get("max_depth", 0)) or None,
            "min_samples_split": int(parameters.get("min_sample_count", 0)) or None,
            "split_variables": n_drawn or round(columns.schema.n_features**0.5),
        }
        options = Options.from_values(settings, {"voting": "hard"})
        oob_error = float(model.get("oob_error", 0)) or None  # 0 if it was not computed
        importance = _importance(_numbers(model.get("var_importance", [])), model, columns.schema)
    except ModelError:
        raise
    except KeyError as error:
        raise ModelError(f"it lacks {error}, which OpenCV's random trees have.") from None
    except (AttributeError, IndexError, OptionError, OverflowError, TypeError, ValueError) as error:
        raise ModelError(f"its OpenCV entries are damaged ({error}).") from None
    if not parts:
        raise ModelError("it has no trees.")
    return Forest(
        Trees.join(parts),
        columns.schema,
        options,
        0,
        Output(
            plain_pooling(columns.schema, False), missing_range=OPENCV_MARKER, nan_goes_right=True
        ),
        oob_error=oob_error,
        importance=importance,
    )


def _importance(shares: list[float], model: Any, schema: Schema) -> tuple[float, ...]:
    """A file may have them for the columns in use only, or for the label too."""
    used = _whole(model["var_idx"]) if "var_idx" in model else []
    if len(shares) == len(used) < schema.n_features:
        by_column = dict(zip(used, shares, strict=True))
        return tuple(by_column.get(column, 0.0) for column in range(schema.n_features))
    return tuple(shares[: schema.n_features]) if len(shares) >= schema.n_features else ()


def _numbers(entry: Any) -> list[float]:
    """From a list, a matrix, or XML's text."""
    if isinstance(entry, dict):
        entry = entry["data"]
    return [float(word) for word in (entry if isinstance(entry, list) else str(entry).split())]


def _whole(entry: Any) -> list[int]:
    return [int(number) for number in _numbers(entry)]


def _read_columns(model: dict[str, Any]) -> _Columns:
    is_classifier = str(model["is_classifier"]).strip().lower() in ("1", "true")
    is_old = "cat_count" in model or "nsamples" in model
    n_features = int(model["var_all"]) - (not is_old)
    if not 1 <= n_features <= MAX_FEATURES:
        raise ModelError(f"it declares {n_features} features.")
    used = _whole(model["var_idx"]) if "var_idx" in model else list(range(n_features))
    types, values = _whole(model["var_type"]), _whole(model.get("cat_map", []))
    categories: dict[int, list[int]] = {}
    if is_old:  # each categorical column's values in turn, and then the labels
        counts = iter(_whole(model.get("cat_count", [])))
        for column in (column for column, kind in zip(used, types, strict=False) if kind):
            count = next(counts, 0)
            categories[column], values = values[:count], values[count:]
        labels = values
    else:
        bounds = _whole(model.get("cat_ofs", []))
        categories = {
            c: values[bounds[2 * c] : bounds[2 * c + 1]] for c in range(n_features) if types[c]
        }
        labels = _whole(model["class_labels"]) if is_classifier else []
    if is_classifier and not labels:
        raise ModelError("it is a classifier without labels.")
    layout = None
    if any(categories.values()):
        features = [
            Feature(name, "category", tuple(map(str, known)))
            if (known := categories.get(column))
            else Feature(name)
            for column, name in enumerate(numbered("x", n_features))
        ]
        layout = Layout(tuple(features), is_named=False)
    schema = Schema(
        n_features, tuple(labels) if is_classifier else (), int(not is_classifier), layout
    )
    column_of = list(range(n_features)) if int(model.get("global_var_idx", 0)) else used
    substitutes = float32_nearest(np.array(_numbers(model.get("missing_subst", []))))
    return _Columns(schema, column_of, substitutes.tolist())


def _children(nodes: list[Any]) -> dict[int, list[int]]:
    """Of each inner node. The list is in pre-order and has no links."""
    children: dict[int, list[int]] = {}
    waiting: list[int] = []
    for index, node in enumerate(nodes):
        if index:
            if not waiting:
                raise ModelError("a tree has nodes after its last leaf.")
            children[waiting[-1]].append(index)
            if len(children[waiting[-1]]) == 2:
                waiting.pop()
        if node.get("splits"):
            children[index] = []
            waiting.append(index)
    if waiting or not nodes:
        raise ModelError("a tree is cut short.")
    return children


def _read_tree(nodes: list[Any], columns: _Columns) -> Trees:
    schema, children = columns.schema, _children(nodes)
    features = schema.layout.features if schema.layout else None
    feature, threshold, flags, subsets, weights, answers = [], [], [], [], [], []
    queue = [0]
    for index in queue:
        node = nodes[index]
        if index not in children:
            feature.append(LEAF)
            threshold.append(0.0)
            flags.append(0)
            weights.append(float(node.get("sample_count", 0)))
            answers.append(float(node["norm_class_idx" if schema.classes else "value"]))
            continue
        split, (left, right) = node["splits"][0], children[index]
        if not 0 <= int(split["var"]) < len(columns.column_of):
            raise ModelError(f"a split uses variable {split['var']}, which the model lacks.")
        column = columns.column_of[int(split["var"])]
        substitute = columns.substitutes[column] if columns.substitutes else None
        if "gt" in split:
            left, right = right, left
        is_subset = "le" not in split and "gt" not in split
        if not is_subset:
            cut = float(split["le" if "le" in split else "gt"])
            is_missing_left = substitute is None or substitute <= cut
        else:
            cut, known = 0.0, features[column].categories if features else ()
            listed = set(_whole(split["in" if "in" in split else "not_in"]))
            subsets.append(
                [place for place in range(len(known)) if (place in listed) == ("in" in split)]
            )
            is_missing_left = substitute is None or any(
                int(known[place]) == substitute for place in subsets[-1]
            )
        if "sample_count" in node and substitute is None:
            is_missing_left = int(nodes[left]["sample_count"]) > int(nodes[right]["sample_count"])
        feature.append(column)
        threshold.append(cut)
        flags.append(MISSING_LEFT * is_missing_left + IS_SUBSET * is_subset)
        queue += left, right

    is_cut = (np.array(feature) != LEAF) & (np.array(flags) & IS_SUBSET == 0)
    if not np.isfinite(threshold).all():
        raise ModelError("a threshold is not a finite number.")
    return Trees(
        tree_size=np.array([len(feature)], np.int32),
        feature=np.array(feature, np.int32),
        threshold=np.where(is_cut, widen_thresholds(np.array(threshold)), 0.0),
        leaf_weight=np.array(weights),
        leaf_size=np.ones(len(answers), np.int32),
        entry_output=np.array([int(a) if schema.classes else 0 for a in answers], np.int32),
        entry_value=np.ones(len(answers)) if schema.classes else np.array(answers),
        flags=np.array(flags, np.uint8),
        subset_size=np.array([len(subset) for subset in subsets], np.int32),
        subset_member=np.array([member for subset in subsets for member in subset], np.int32),
        leaf_rows=np.zeros(len(answers), np.int32),
    )
