"""Read the models of OpenCV's `RTrees`, and of the older `CvRTrees`."""

from typing import Any, NamedTuple

import numpy as np

from rfcli.data.schema import Feature, Layout, Schema
from rfcli.errors import ModelError, OptionError
from rfcli.formats.opencv.nodes import Nodes, numbers_of
from rfcli.formats.rf_train.common import whole_numbers
from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.model.float32 import float32_nearest, widen_thresholds
from rfcli.model.forest import Forest
from rfcli.model.output import OPENCV_MARKER, Output, plain_pooling
from rfcli.model.trees import Trees, in_level_order
from rfcli.parallel import starts_of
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
        parts = [_read_trees(nodes, columns) for nodes in model["trees"] if len(nodes.tree_size)]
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
        importance = _importance(numbers_of(model.get("var_importance", [])), model, columns.schema)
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


def _whole(entry: Any) -> list[int]:
    return [int(number) for number in numbers_of(entry)]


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
    substitutes = float32_nearest(np.array(numbers_of(model.get("missing_subst", []))))
    return _Columns(schema, column_of, substitutes.tolist())


def _read_trees(nodes: Nodes, columns: _Columns) -> Trees:
    schema, numbers, children = columns.schema, nodes.numbers, nodes.children()
    is_split, is_reversed = children[:, 0] >= 0, ~np.isnan(numbers["gt"])
    children[is_reversed] = children[is_reversed, ::-1]
    variables, feature = numbers["var"][is_split], np.full(len(children), LEAF, np.int32)
    for variable in variables[~np.isin(variables, np.arange(len(columns.column_of)))][:1]:
        raise ModelError(f"a split uses variable {variable:g}, which the model lacks.")
    feature[is_split] = np.array(columns.column_of)[variables.astype(np.intp)]
    cut = np.where(is_reversed, numbers["gt"], numbers["le"])
    is_subset = is_split & np.isnan(cut)
    if np.isinf(cut).any():
        raise ModelError("a threshold is not a finite number.")
    counts = numbers["sample_count"]
    if columns.substitutes:
        is_missing_left = np.array(columns.substitutes)[np.maximum(feature, 0)] <= cut
    else:
        is_missing_left = np.isnan(counts) | (counts[children[:, 0]] > counts[children[:, 1]])
    order, subsets = in_level_order(children, starts_of(nodes.tree_size)[:-1]), []
    for node in order[is_subset[order]].tolist():
        (key, listed), known = nodes.lists[node], schema.features[feature[node]].categories
        subsets.append(np.flatnonzero(np.isin(np.arange(len(known)), listed) == (key == "in")))
        if columns.substitutes:
            substitute = columns.substitutes[feature[node]]
            is_missing_left[node] = any(int(known[place]) == substitute for place in subsets[-1])
    leaves = order[~is_split[order]]
    answers = numbers["norm_class_idx" if schema.classes else "value"][leaves]
    zeros = np.zeros(len(leaves), np.int32)
    return Trees(
        tree_size=nodes.tree_size.astype(np.int32),
        feature=feature[order],
        threshold=np.where(is_split & ~is_subset, widen_thresholds(np.nan_to_num(cut)), 0.0)[order],
        leaf_weight=np.nan_to_num(counts[leaves]),
        leaf_size=zeros + 1,
        entry_output=whole_numbers(answers, "a leaf's class") if schema.classes else zeros,
        entry_value=np.ones(len(leaves)) if schema.classes else answers,
        flags=(MISSING_LEFT * (is_missing_left & is_split) + IS_SUBSET * is_subset)[order].astype(
            np.uint8
        ),
        subset_size=np.array([len(subset) for subset in subsets], np.int32),
        subset_member=np.concatenate([zeros[:0], *subsets], dtype=np.int32),
        leaf_rows=zeros,
    )
