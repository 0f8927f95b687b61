"""Test each feature against the hypothesis that it has nothing to do with the target.

Three statistics are taken: the target's trend along the feature, its change at any cut of it, and
the feature's importance in a forest, which sees interactions too. The same is done many times for
*shadows*, which are the features with their rows shuffled. Each statistic is scaled by what chance
gives for that very feature, so one with many values gains nothing. A feature's p-value is the share
of all shadows that stand out as much.
"""

import dataclasses
import math

import numpy as np
from numpy.typing import NDArray

from rfcli.analysis.association import associations, normal_scores
from rfcli.analysis.importance import impurity_importance
from rfcli.data.dataset import Dataset
from rfcli.data.schema import Feature, Layout, Schema
from rfcli.errors import DataError, OptionError, log
from rfcli.evaluation.result import Result
from rfcli.notes import Option
from rfcli.parallel import map_threads
from rfcli.settings.options import Options
from rfcli.settings.setting import Setting
from rfcli.tables.matrix import dense
from rfcli.training.fitting import find_twins
from rfcli.training.forest.stages import train_forest
from rfcli.training.holdout import with_twins_grouped
from rfcli.training.workers import Workers

_USUAL_LEVEL, _FEWEST_RUNS = 0.05, 40
_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 10, 10_000, 100_000_000
# Few shadows tell a feature's spread poorly, so it is drawn towards the usual by so many more.
_PRIOR_RUNS = 40
# A trend is the commonest effect, so a change at a cut must be so many times as rare to count as
# much. A forest sees less of each feature the more there are, so beyond some it counts less too.
_CUT_HANDICAP, _FEATURES_SEEN_WELL = 3.0, 100
_TIE_BREAK = 0.05
_FOREST = Options(trees=100, max_depth=12, min_samples_split=10, randomness=3, bootstrap=False)
# An interaction shows only where a node draws one of its features below a split on the other.
_DRAWN_SHARE, _MOST_DRAWN, _MOST_BAG_ROWS = 1 / 3, 100, 2000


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
    if not data.schema.n_classes:  # by their ranks, so that no single row decides
        data = dataclasses.replace(data, y=normal_scores(data.y.T).T)
    shuffles = [
        np.argsort(np.random.PCG64([seed, run]).random_raw(len(x))) for run in range(n_runs)
    ]
    shadowed = _with_shadows(data.schema)

    def importances(run: int) -> NDArray[np.float64]:
        both = Dataset(np.hstack([x, x[shuffles[run]]]), data.y, shadowed)
        options = dataclasses.replace(
            _FOREST,
            seed=seed + run,
            split_variables=min(math.ceil(_DRAWN_SHARE * shadowed.n_features), _MOST_DRAWN),
            sample_fraction=min(1.0, _MOST_BAG_ROWS / len(x)),
        )
        return impurity_importance(train_forest(both, options, 1, Workers()).forest)

    in_forests = np.array(map_threads(importances, range(n_runs), jobs))
    # Row 0 is of the features, and the others are of their shadows. A shadow is judged in one
    # forest, and so a feature is too.
    together = _standardized(np.vstack([in_forests[0, :n_features], in_forests[:, n_features:]]))
    statistics = *associations(data, shuffles, jobs), together
    handicaps = 1.0, _CUT_HANDICAP, max(1.0, n_features / _FEATURES_SEEN_WELL)
    surprises = -np.log([_share_as_high(s) * h for s, h in zip(statistics, handicaps, strict=True)])
    return _share_as_high(surprises.max(axis=0) + _TIE_BREAK * surprises.sum(axis=0))[0]


def _with_shadows(schema: Schema) -> Schema:
    features = tuple(Feature("", f.kind, f.categories) for f in schema.features)
    layout = Layout(2 * features) if any(schema.category_counts()) else None
    return dataclasses.replace(schema, n_features=2 * schema.n_features, layout=layout)


def _standardized(statistic: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each value against the feature's shadows, without itself."""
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
