"""Split each prediction into a base value and a SHAP value for every feature."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import finite
from rfcli.data.filling import spell_values
from rfcli.errors import OptionError, log
from rfcli.evaluation.result import Result
from rfcli.kernels.analysis.shap import BLOCK_ROWS, Explainer, explain_rows
from rfcli.kernels.marks import LEAF
from rfcli.kernels.runtime.buffers import floats, ints
from rfcli.model.forest import Forest
from rfcli.model.output import ON_ARRAYS
from rfcli.model.trees import Trees
from rfcli.notes import Option
from rfcli.parallel import blocks, map_with_progress, per_thread, starts_of
from rfcli.prediction.answers import Answerer
from rfcli.tables.matrix import Matrix, dense, has_missing_value

MOST_VALUES = 500_000_000
_FEWEST_ROWS = 32
_SHORT_STEP = 1e-9
# Of a class or target, for boosted trees, which are explained before their link.
_UNITS = {
    "tanh": "log_odds({})",
    "sigmoid": "log_odds({})",
    "softmax": "score({})",
    "exp": "log({})",
    "vote": "response",
}


def affordable_rows(forest: Forest, n_cells: int) -> int:
    """SHAP takes time for each row and node, so a large model gets fewer rows."""
    schema = forest.schema
    return max(
        _FEWEST_ROWS,
        n_cells // max(len(forest.trees.feature), schema.n_features * schema.n_outputs),
    )


def explain(forest: Forest, x: Matrix, rows: NDArray[np.intp], jobs: int) -> Result:
    """Explain these rows of `x`."""
    schema, output, answerer = forest.schema, forest.output, Answerer(forest)
    if output.pooling == "median":
        raise OptionError("TMVA's AdaBoostR2 takes a median of its trees, and SHAP needs a sum.")
    if output.mixes_features:
        raise OptionError("This model's trees see decorrelated variables, which SHAP cannot part.")
    if not output.answers_missing and has_missing_value(x[rows]).any():
        raise OptionError("TMVA's trees have no response to explain for a row with missing values.")
    if len(rows) * schema.n_features * forest.leaf_schema.n_outputs > MOST_VALUES:
        raise OptionError(
            f"That would be over {MOST_VALUES:,} SHAP values. Pass ", Option("sample"), "."
        )
    trees, n_sums = forest.votes, output.n_sums(schema)
    cover, reach = _covers(trees, _leaf_sizes(answerer, x, jobs))
    base: Any = np.bincount(
        trees.entry_output, trees.entry_value * np.repeat(reach, trees.leaf_size), n_sums
    )
    seen = np.ascontiguousarray(finite(dense(answerer.as_seen(x[rows]))), np.float64)
    values = _shap_values(answerer, trees, cover, seen, jobs)

    base, values = _through_output(forest, base, values)
    names = [_UNITS.get(output.pooling, "{}").format(name) for name in schema.output_names]
    if output.target_transform != "none":
        names = [f"{output.target_transform}({name})" for name in names]
    names = [names[forest.signal]] if output.has_response else names
    n_outputs = len(names)
    # One of two classes mirrors the other.
    is_mirrored = n_outputs == 2 == len(schema.classes) and not forest.boosting
    shown = [forest.signal] if is_mirrored else list(range(n_outputs))
    lines = values[:, :, shown].transpose(0, 2, 1).reshape(-1, schema.n_features)
    table = {
        "row": rows.repeat(len(shown)),
        "output": np.tile(np.array(names, object)[shown], len(rows)),
        "base_value": np.tile(base[shown], len(rows)),
    }
    table["prediction"] = table["base_value"] + lines.sum(axis=1)
    table |= {f"shap_{f.name}": column for f, column in zip(schema.features, lines.T, strict=True)}
    summary: dict[str, Any] = {
        "rows": len(rows),
        "of_rows": len(x),
        "base_values": dict(zip(names, base.tolist(), strict=True)),
        "mean_absolute": dict(
            zip((f.name for f in schema.features), np.abs(lines).mean(axis=0).tolist(), strict=True)
        ),
    }
    given = dense(x[rows]).astype(np.float64) if output.transforms else seen
    if len(rows) == 1:
        cells = zip(schema.features, given.T, strict=True)
        summary["row_values"] = {f.name: spell_values(f, cell).tolist()[0] for f, cell in cells}
    details = {
        "values": values,
        "x": given,
        "schema": schema,
        "shown": shown,
        "outputs": names,
    }
    return Result("explain", summary, table, details)


def _through_output(forest: Forest, base: Any, values: Any) -> tuple[Any, Any]:
    """From the base and the SHAP values of the sums to those of the answer.

    Each step is linear between the base and the row, so the values still add up exactly. Boosted
    trees are explained before their link, where they are a sum.
    """
    output, n_targets = forest.output, forest.schema.n_targets

    def as_ratios(base: Any, values: Any, parts: slice, whole: slice) -> tuple[Any, Any]:
        ratios, of_whole = (
            base[parts] / base[whole].sum(),
            values[:, :, whole].sum(2, keepdims=True),
        )
        own_whole = base[whole].sum() + of_whole.sum(axis=1, keepdims=True)
        return ratios, (values[:, :, parts] - ratios * of_whole) / own_whole

    if output.pooling == "weighted mean":
        return as_ratios(base, values, slice(n_targets), slice(n_targets, None))
    if output.pooling != "shares":
        divisor = 0.5 if output.pooling == "tanh" else output.divisor(len(forest.trees))
        return base / divisor, values / divisor
    base, values = as_ratios(base, values, slice(None), slice(None))
    if output.calibration is None:
        return base, values
    # Where a row's share equals the base, a short step gives the slope.
    gaps = values.sum(axis=1, keepdims=True)
    gaps = np.where(np.abs(gaps) < _SHORT_STEP, _SHORT_STEP, gaps)
    powers = output.powers(base, ON_ARRAYS)
    values *= (output.powers(base + gaps, ON_ARRAYS) - powers) / gaps
    return as_ratios(powers, values, slice(None), slice(None))


def _leaf_sizes(answerer: Answerer, x: Matrix, jobs: int) -> NDArray[np.float64]:
    """A forest's votes hold the rows' weights already, so there the rows are counted."""
    trees = answerer.forest.trees
    if trees.leaf_weight.any():
        return np.where(trees.leaf_rows, trees.leaf_rows, trees.leaf_weight)
    log.warning("The model does not hold its leaves' sizes, so they are counted on these rows.")
    return answerer.leaf_counts(x, jobs)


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
    packed, n_levels = answerer.predictor.linked, 1 + int(trees.depths().max())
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

    parts = blocks(len(x), min(BLOCK_ROWS, max(8, -(-len(x) // jobs))))
    list(map_with_progress("Explaining rows", explain_block, parts, jobs))
    return values
