"""Split each prediction into a base value and a SHAP value for every feature."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import finite
from rfcli.errors import OptionError, log
from rfcli.evaluation.result import Result
from rfcli.kernels.analysis.shap import BLOCK_ROWS, Explainer, explain_rows
from rfcli.kernels.marks import LEAF
from rfcli.kernels.runtime.buffers import floats, ints
from rfcli.model.forest import Forest
from rfcli.model.trees import Trees, starts_of
from rfcli.notes import Option
from rfcli.parallel import blocks, map_threads, per_thread
from rfcli.prediction.answers import Answerer

MOST_VALUES = 500_000_000


def explain(forest: Forest, x: NDArray[Any], rows: NDArray[np.intp], jobs: int) -> Result:
    """Explain these rows of `x`."""
    schema, boosting, answerer = forest.schema, forest.boosting, Answerer(forest)
    if boosting and boosting.transform is not None:
        raise OptionError("This model's trees see decorrelated variables, which SHAP cannot part.")
    if boosting and not boosting.answers_missing and np.isnan(x[rows]).any():
        raise OptionError("TMVA's trees have no response to explain for a row with missing values.")
    if len(rows) * schema.n_features * forest.leaf_schema.n_outputs > MOST_VALUES:
        raise OptionError(
            f"That would be over {MOST_VALUES:,} SHAP values. Pass ", Option("sample"), "."
        )
    if forest.options.voting == "confidence" and schema.classes:
        log.warning(
            "Confidence votes sum to less than 1. These values add up to them, before scaling."
        )
    trees = forest.voting_trees
    cover, reach = _covers(trees, _leaf_weights(answerer, x, jobs))
    n_outputs = forest.leaf_schema.n_outputs
    base: Any = np.bincount(
        trees.entry_output, trees.entry_value * np.repeat(reach, trees.leaf_size), n_outputs
    )
    seen = np.ascontiguousarray(finite(answerer.as_seen(x[rows])), np.float64)
    values = _shap_values(answerer, trees, cover, seen, jobs)

    names, divisor = list(schema.output_names), float(len(trees))
    if forest.options.method == "gradient":
        names, divisor = ["atanh(response)"], 1.0
    elif boosting:
        names, divisor = ["response"], boosting.total_weight() or 1.0
    values /= divisor
    base = base / divisor
    # One of two classes mirrors the other.
    shown = [forest.signal] if n_outputs == 2 == len(schema.classes) else list(range(n_outputs))
    lines = values[:, :, shown].transpose(0, 2, 1).reshape(-1, schema.n_features)
    table = {
        "row": rows.repeat(len(shown)),
        "output": np.tile(np.array(names, object)[shown], len(rows)),
        "base_value": np.tile(base[shown], len(rows)),
    }
    table["prediction"] = table["base_value"] + lines.sum(axis=1)
    table |= {f"shap_{f.name}": column for f, column in zip(schema.features, lines.T, strict=True)}
    summary = {
        "rows": len(rows),
        "base_values": dict(zip(names, base.tolist(), strict=True)),
        "mean_absolute": dict(
            zip((f.name for f in schema.features), np.abs(lines).mean(axis=0).tolist(), strict=True)
        ),
    }
    details = {"values": values, "x": seen, "schema": schema, "shown": shown, "outputs": names}
    return Result("explain", summary, table, details)


def _leaf_weights(answerer: Answerer, x: NDArray[Any], jobs: int) -> NDArray[np.float64]:
    trees = answerer.forest.trees
    if trees.leaf_weight.any():
        return trees.leaf_weight
    log.warning("The model does not hold its leaves' sizes, so they are counted on these rows.")
    counts = np.zeros(len(trees.feature))
    for block in blocks(len(x), 1 + 10**7 // len(trees)):
        counts += np.bincount(answerer.leaves(x[block], jobs).ravel(), minlength=len(counts))
    return counts[trees.feature == LEAF]


def _covers(
    trees: Trees, leaf_weight: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each node's share of its parent's weight, and each leaf's share of its tree's."""
    weight, inner = trees.sum_upwards(leaf_weight), np.flatnonzero(trees.feature != LEAF)
    left, cover = trees.left_children()[inner], np.full(len(weight), 0.5)
    has_weight = weight[inner] > 0
    for child in left[has_weight], left[has_weight] + 1:
        cover[child] = weight[child] / weight[inner[has_weight]]
    totals = weight[starts_of(trees.tree_size)[:-1]]
    return cover, leaf_weight / np.repeat(totals, trees.leaves_per_tree())


def _shap_values(
    answerer: Answerer, trees: Trees, cover: NDArray[np.float64], x: NDArray[np.float64], jobs: int
) -> NDArray[np.float64]:
    """Summed over the trees, as (rows, features, outputs)."""
    packed, n_levels = answerer.predictor.packed, 1 + int(trees.depths().max())
    n_features, n_outputs = packed.n_features, packed.n_outputs
    # n points are exact up to the degree 2n - 1, and a path's degree is its features less one.
    n_points = max(1, (min(n_levels - 1, n_features) + 1) // 2)
    points, point_weights = np.polynomial.legendre.leggauss(n_points)
    n_entries = np.zeros(len(trees.feature), np.int64)
    n_entries[trees.feature == LEAF] = trees.leaf_size
    entry_start = starts_of(n_entries)
    values = np.empty((len(x), n_features, n_outputs))

    @per_thread
    def job() -> Explainer:
        return Explainer(
            trees=packed,
            cover=cover,
            entry_start=entry_start,
            entry_output=trees.entry_output,
            entry_value=trees.entry_value,
            n_points=n_points,
            points=(points + 1) / 2,
            point_weights=point_weights / 2,
            last_level=ints(n_features),
            node=ints(n_levels),
            n_children_done=ints(n_levels),
            earlier_level=ints(n_levels),
            share=floats(n_levels),
            follows=floats(n_levels * BLOCK_ROWS),
            side=floats(n_levels * BLOCK_ROWS),
            product=floats(n_levels * n_points * BLOCK_ROWS),
            sums=floats(n_levels * n_outputs * n_points * BLOCK_ROWS),
            has_sums=ints(n_levels * n_outputs),
            n_summed=ints(n_levels),
            summed=ints(n_levels * n_outputs),
        )

    def explain_block(rows: slice) -> None:
        found, n_rows = np.zeros((n_features, n_outputs, BLOCK_ROWS)), rows.stop - rows.start
        explain_rows(job(), x[rows], n_rows, found)
        values[rows] = found[:, :, :n_rows].transpose(2, 0, 1)

    map_threads(explain_block, blocks(len(x), min(BLOCK_ROWS, max(8, -(-len(x) // jobs)))), jobs)
    return values
