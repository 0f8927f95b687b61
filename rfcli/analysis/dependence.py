"""Partial dependence: the mean prediction when one or two features are set to the same value in
every row (Friedman, 2001)."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.data.definitions import sharing_inputs
from rfcli.data.filling import spell_values
from rfcli.data.schema import Feature, Schema
from rfcli.errors import DataError, OptionError, log
from rfcli.evaluation.result import Result
from rfcli.evaluation.study import some_rows
from rfcli.model.forest import Forest
from rfcli.notes import Option, listed, quoted
from rfcli.parallel import blocks
from rfcli.prediction.answers import Answerer
from rfcli.tables.matrix import has_missing_value, stored_values, with_columns

_CELLS_PER_CALL = 1 << 22


def dependence(
    forest: Forest, data: Dataset, features: list[int], n_points: int, most_rows: int, jobs: int
) -> Result:
    if len(features) not in (1, 2):
        raise OptionError(f"Partial dependence takes one or two features, not {len(features)}.")
    schema, answerer = forest.schema, Answerer(forest)
    is_used = data.weight_or_ones != 0
    if not forest.output.answers_missing:
        is_used &= ~has_missing_value(data.x)
    used = np.flatnonzero(is_used)
    rows = used[some_rows(len(used), most_rows)]
    x, weight = data.x[rows], data.weight_or_ones[rows]
    if weight.sum() <= 0:
        raise DataError("The rows in use have no positive weight. Raise ", Option("sample"), ".")
    chosen = [schema.features[feature] for feature in features]
    for feature in chosen if schema.layout else ():
        _warn_of_fixed_relatives(schema, feature, chosen)
    axes = [
        _grid(data.x[used, place], f, n_points) for place, f in zip(features, chosen, strict=True)
    ]
    grid, means = np.array(list(itertools.product(*axes))), []
    for block in blocks(len(grid), 1 + _CELLS_PER_CALL // (len(x) + stored_values(x).size)):
        copies = x[np.tile(np.arange(len(x)), len(grid[block]))]
        changed = with_columns(copies, features, grid[block].repeat(len(x), axis=0))
        answers = answerer.answer(changed, jobs)
        values = answers.values if answers.responses is None else answers.responses
        means.append(
            np.average(values.reshape(len(grid[block]), len(x), -1), axis=1, weights=weight)
        )
    names = (
        ["response"]
        if forest.output.has_response
        else [f"{'p' if schema.n_classes else 'mean'}_{name}" for name in schema.output_names]
    )
    outputs = dict(zip(names, np.concatenate(means).T, strict=True))
    table = {
        f.name + "_" * (f.name in outputs): spell_values(f, column)
        for f, column in zip(chosen, grid.T, strict=True)
    }
    if len(outputs) == 2 == len(schema.classes):  # one mirrors the other
        names = [names[forest.signal]]
    summary = {"rows": len(x), "features": [feature.name for feature in chosen]}
    return Result(
        "dependence", summary, table | outputs, {"features": chosen, "axes": axes, "shown": names}
    )


def _warn_of_fixed_relatives(schema: Schema, feature: Feature, chosen: list[Feature]) -> None:
    assert schema.layout
    varied = {each.name for each in chosen}
    if fixed := [n for n in sharing_inputs(schema.layout, feature.name) if n not in varied]:
        log.warning(
            f"{quoted(feature.name)} shares its inputs with {listed(list(map(quoted, fixed)))},"
            " which will keep each row's own value. So the result shows only the part of the effect"
            f" that the trees take from {quoted(feature.name)} itself."
        )


def _grid(column: NDArray[Any], feature: Feature, n_points: int) -> NDArray[np.float64]:
    """The commonest categories, or values at even quantiles; then NaN if any is missing."""
    known = column[np.isfinite(column)].astype(np.float64)
    values, counts = np.unique(known, return_counts=True)
    if feature.categories:
        values = np.sort(values[np.argsort(-counts, kind="stable")[:n_points]])
    elif len(values) > n_points:
        levels = (np.arange(n_points) + 0.5) / n_points
        at_quantiles = np.unique(np.quantile(known, levels, method="inverted_cdf"))
        # A value that most rows have takes most of the points. The others go to the other values.
        others, n_left = values[~np.isin(values, at_quantiles)], n_points - len(at_quantiles)
        places = np.linspace(0, len(others) - 1, n_left).round().astype(int)
        values = np.union1d(at_quantiles, others[places])
    return np.append(values, [np.nan] * bool(np.isnan(column).any()))
