"""Test each feature against the hypothesis that it has nothing to do with the target.

Two statistics are taken: how much the target changes along the feature alone, and the feature's
importance in a forest, which sees interactions too. The same is done many times for *shadows*,
which are the features with their rows shuffled. A feature is measured against its own shadows, so
one with many values gains nothing. Its p-value is the share of all shadows that stand out as much.
"""

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.analysis.importance import impurity_importance
from rfcli.data.dataset import Dataset, indicators
from rfcli.data.schema import Feature, Layout, Schema
from rfcli.errors import DataError, OptionError, log
from rfcli.evaluation.result import Result
from rfcli.notes import Option
from rfcli.parallel import blocks, map_threads
from rfcli.settings.options import Options
from rfcli.settings.setting import Setting
from rfcli.tables.matrix import dense
from rfcli.training.fitting import find_twins
from rfcli.training.forest.stages import train_forest
from rfcli.training.holdout import with_twins_grouped
from rfcli.training.workers import Workers

_USUAL_LEVEL, _FEWEST_RUNS = 0.05, 40
_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 10, 10_000, 100_000_000
_MOST_OUTPUTS = 30  # further classes count as one, and further targets only in the forests
_CELLS_PER_BLOCK = 1 << 17
# Few shadows tell a feature's spread poorly, so it is drawn towards the usual by so many more.
_PRIOR_RUNS = 40
_WEAKER_SHARE = 0.25  # the stronger statistic counts in full
_FOREST = Options(trees=100, max_depth=5, randomness=3, bootstrap=False, calibrate=False)


def check_request(is_asked: bool, fdr: float | None, has_groups: bool) -> float:
    """The level."""
    if fdr is not None and not is_asked:
        raise OptionError(Option("fdr"), " needs ", Option("p_values", True), ".")
    if is_asked and has_groups:
        raise OptionError(
            Option("p_values", True), " tests single features, and no groups of them."
        )
    rule = Setting("", "", float, least=0.001, most=0.5, negative="refused")
    return float(rule.check(_USUAL_LEVEL if fdr is None else fdr, "fdr"))


def with_p_values(importance: Result, data: Dataset, level: float, seed: int, jobs: int) -> Result:
    rows = _independent_rows(data, seed, jobs)
    # With fewer runs, no p-value could be small enough for a single feature to be found.
    p = p_values(rows, max(_FEWEST_RUNS, math.ceil(2 / level)), seed, jobs)
    order = np.argsort(p, kind="stable")
    q = np.empty(len(p))  # of Benjamini and Hochberg (1995)
    q[order] = np.minimum.accumulate((p[order] * len(p) / np.arange(1, len(p) + 1))[::-1])[::-1]
    found = order[q[order] <= level]
    summary = {
        "fdr": level,
        "tested_rows": len(rows.y),
        "found": importance["feature"][found].tolist(),
    }
    columns = list(importance.table.items())
    tests = {"p_value": p, "q_value": q, "significant": q <= level}
    return Result(
        "importance", importance.summary | summary, dict(columns[:2]) | tests | dict(columns[2:])
    )


def _independent_rows(data: Dataset, seed: int, jobs: int) -> Dataset:
    """Shuffling needs rows that could be exchanged, so each group or set of twins gives one."""
    if data.time is not None:
        raise OptionError("P-values need independent rows, and this model's have an order in time.")
    if data.first_negative or data.unknown_labels:
        raise DataError("P-values take no negative weights, and no labels that the model lacks.")
    if data.weight is not None:
        log.warning("The p-values count every row alike, but for those of weight 0.")
    group = with_twins_grouped(data, find_twins(data, jobs)).group
    rows = np.argsort(np.random.PCG64(seed).random_raw(len(data.y)))
    rows = rows[data.weight_or_ones[rows] > 0]
    if group is not None:
        rows = rows[np.sort(np.unique(group[rows], return_index=True)[1])]
    if data.schema.classes:  # of many rows, the rare classes are kept first
        labels = data.y[rows]
        order, counts = np.argsort(labels, kind="stable"), np.bincount(labels)
        rank = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
        rows = rows[order[np.argsort(rank, kind="stable")]]
    rows = np.sort(rows[: min(_MOST_ROWS, _MOST_CELLS // data.schema.n_features)])
    if len(rows) < _FEWEST_ROWS:
        raise DataError(f"P-values need {_FEWEST_ROWS} rows or groups at least.")
    return Dataset(dense(data.x[rows], "Testing the features"), data.y[rows], data.schema)


def p_values(data: Dataset, n_runs: int, seed: int, jobs: int) -> NDArray[np.float64]:
    x, n_features = np.asarray(data.x), data.schema.n_features
    if not data.schema.n_classes:  # ranks, so that no single row decides
        data = dataclasses.replace(data, y=np.apply_along_axis(_ranks, 0, data.y))
    shuffles = [
        np.argsort(np.random.PCG64([seed, run]).random_raw(len(x))) for run in range(n_runs)
    ]
    shadowed = _with_shadows(data.schema)

    def importances(run: int) -> NDArray[np.float64]:
        both = Dataset(np.hstack([x, x[shuffles[run]]]), data.y, shadowed)
        options = dataclasses.replace(_FOREST, seed=seed + run)
        return impurity_importance(train_forest(both, options, 1, Workers()).forest)

    in_forests = np.array(map_threads(importances, range(n_runs), jobs))
    # Row 0 is of the features, and the others are of their shadows. A shadow is judged in one
    # forest, and so a feature is too.
    statistics = (
        _changes(data, shuffles, jobs),
        np.vstack([in_forests[0, :n_features], in_forests[:, n_features:]]),
    )
    surprises = np.array([-np.log(_share_as_high(_standardized(each))) for each in statistics])
    combined = surprises.max(axis=0) + _WEAKER_SHARE * surprises.min(axis=0)
    return _share_as_high(combined)[0]


def _ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2


def _with_shadows(schema: Schema) -> Schema:
    features = tuple(Feature("", f.kind, f.categories) for f in schema.features)
    layout = Layout(2 * features) if any(schema.category_counts()) else None
    return dataclasses.replace(schema, n_features=2 * schema.n_features, layout=layout)


def _changes(data: Dataset, shuffles: list[NDArray[np.intp]], jobs: int) -> NDArray[np.float64]:
    """As (1 + runs, features): the variance between the two sides of a cut, averaged over the cuts
    as in the test of Anderson and Darling. For categories, that between all of them."""
    x, y, n_rows = np.asarray(data.x), data.y, len(data.y)
    if data.schema.classes:
        by_size = np.argsort(np.argsort(-np.bincount(y), kind="stable"))[y].clip(0, _MOST_OUTPUTS)
        y = indicators(by_size, by_size.max() + 1)[:, : 1 if by_size.max() == 1 else None]
    y = y[:, : _MOST_OUTPUTS + 1] - y[:, : _MOST_OUTPUTS + 1].mean(axis=0)
    y = y / np.where(y.std(axis=0) > 0, y.std(axis=0), 1.0)
    # Shuffling the targets the other way round is the same as shuffling the features.
    targets, is_categorical = (
        [y, *(y[np.argsort(s)] for s in shuffles)],
        data.schema.is_categorical(),
    )
    places = np.arange(1, n_rows + 1)

    def of_block(block: slice) -> Any:
        columns = x[:, block].T.astype(np.float64)
        order = np.argsort(columns, axis=1, kind="stable")
        ordered = np.take_along_axis(columns, order, 1)
        # The last row of each run of equal values, and that run's length.
        is_last = np.ones(ordered.shape, bool)
        is_last[:, :-1] = (ordered[:, 1:] != ordered[:, :-1]) & ~np.isnan(ordered[:, :-1])
        feature, last = np.nonzero(is_last)
        is_first = np.diff(feature, prepend=-1) > 0
        length = np.where(is_first, last + 1, np.diff(last, prepend=0))
        n_left, of_category = places[last], is_categorical[block][feature]
        cut_weight = (length + np.roll(length, -1)) / np.maximum(n_left * (n_rows - n_left), 1)
        factor = np.where(of_category, 1 / length, cut_weight * (n_left < n_rows))
        found = np.zeros((len(targets), len(columns)))
        for run, own in enumerate(targets):
            for column in own.T:
                sums = np.cumsum(column[order], axis=1)[feature, last]
                if of_category.any():
                    sums -= np.where(of_category & ~is_first, np.roll(sums, 1), 0.0)
                found[run] += np.bincount(feature, factor * np.square(sums), len(columns))
        return found

    parts = blocks(x.shape[1], 1 + _CELLS_PER_BLOCK // n_rows)
    return np.hstack(map_threads(of_block, parts, jobs))


def _standardized(statistic: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each value against the feature's shadows, without itself. The cube root makes such sums of
    squares nearly normal (Wilson and Hilferty, 1931)."""
    values = np.cbrt(statistic)
    shadows, is_shadow = values[1:], (np.arange(len(values)) > 0)[:, None]
    count = len(shadows) - is_shadow
    mean = (shadows.sum(axis=0) - values * is_shadow) / count
    squares = np.square(shadows).sum(axis=0) - np.square(values) * is_shadow
    variance = np.maximum(squares / count - np.square(mean), 0)
    is_varied = shadows.mean(axis=0) > 0
    usual = (
        np.median((shadows.var(axis=0) / np.square(shadows.mean(axis=0) + 1e-100))[is_varied])
        if is_varied.any()
        else 1.0
    )
    variance = (count * variance + _PRIOR_RUNS * usual * np.square(mean)) / (count + _PRIOR_RUNS)
    return np.asarray((values - mean) / np.sqrt(variance + 1e-300))


def _share_as_high(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of the shadows of all features, with the value itself counted among them."""
    shadows = np.sort(values[1:], axis=None)
    n_as_high = len(shadows) - np.searchsorted(shadows, values)
    n_as_high[0] += 1
    return n_as_high / (len(shadows) + 1)
