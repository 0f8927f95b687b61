"""Every node of a grown tree is compared with a brute-force search over its rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import exact_tree, linked_trees

from rfcli.data.inputs import training_data
from rfcli.model.forest import Forest
from rfcli.model.output import Output, plain_pooling
from rfcli.settings.options import Options
from rfcli.training.forest.grower import TreeGrower
from rfcli.training.forest.stages import make_plan

COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "few values": lambda rng, n: rng.integers(-2, 3, n),
    "many whole numbers": lambda rng, n: rng.integers(0, 700, n),
    "mostly zero": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.2),
    "tied in the middle": lambda rng, n: rng.normal(size=n) * (rng.random(n) < 0.3),
    "heavy tails": lambda rng, n: rng.standard_cauchy(n) ** 3,
    "sorted": lambda rng, n: 1.7e9 + np.arange(n) / 4,
    "constant": lambda rng, n: np.full(n, 0.1),
}


@st.composite
def problems(draw, sizes=(2, 7, 24, 25, 49, 130, 500)):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n_rows = draw(st.sampled_from(sizes))
    kinds = draw(st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=4))
    x = np.column_stack([COLUMNS[kind](rng, n_rows) for kind in kinds]).astype(float)
    signal = draw(st.sampled_from([0, 1, 10])) * np.sin(
        x.argsort(axis=0).argsort(axis=0) * 5 / n_rows
    )
    score = signal.sum(axis=1) + rng.normal(size=n_rows)
    if n_classes := draw(st.sampled_from([0, 0, 0, 2, 2, 3, 11])):
        return x, score.argsort().argsort() * n_classes // n_rows, "classification"
    noise = draw(st.sampled_from([rng.standard_normal, rng.standard_cauchy]))
    y = score[:, None] + noise((n_rows, draw(st.sampled_from([1, 1, 3]))))
    return x, y + draw(st.sampled_from([0, 1e9])), "regression"


def grow(x, y, task, **settings):
    """One tree, and how often it drew each row."""
    data = training_data((x, y), task=task)
    options = Options.from_values({"trees": 1, "split_variables": x.shape[1]}, settings)
    grower = TreeGrower(make_plan(data, options, 1))
    forest = Forest(
        grower(range(1)).trees,
        data.schema,
        options,
        len(x),
        Output(plain_pooling(data.schema, False)),
    )
    forest.check()
    outputs = np.eye(data.schema.n_outputs)[data.y] if task == "classification" else data.y
    return forest, outputs, grower._state.drawn[: len(x)]


def squared_error(y):
    return np.square(y - y.mean(axis=0)).sum()


def determinant(y):
    return len(y) * np.linalg.det(np.cov(y.T, bias=True))


def all_cuts(column):
    return np.unique(column)[:-1]


def check_tree(forest, x, y, copies, cuts_of=all_cuts, scale=1.0):
    """Return each split as (its column in the node, its threshold)."""
    options, nodes, splits = forest.options, linked_trees(forest)[0], []
    pending = [(0, 0, np.repeat(np.arange(len(x)), copies))]
    while pending:
        index, depth, rows = pending.pop()
        node, here, centred = nodes[index], x[rows], (y[rows] - y[rows[0]]) * scale
        counts = np.sort(y[rows].sum(axis=0))
        is_tied = bool(forest.schema.classes) and len(counts) > 1 and counts[-1] == counts[-2]
        is_small = len(rows) <= options.min_samples_split and not is_tied
        must_stop = (
            depth == options.max_depth
            or is_small
            or not centred.any()
            or not np.ptp(here, axis=0).any()
        )
        assert (node.feature < 0) == must_stop
        if must_stop:
            assert node.values == pytest.approx(y[rows].mean(axis=0), rel=1e-12)
            assert node.weight == len(rows)
            continue
        goes_left = here[:, node.feature] <= node.threshold
        assert 0 < goes_left.sum() < len(rows)
        impurity = (
            determinant if options.criterion == "determinant" and len(rows) >= 20 else squared_error
        )
        if cuts_of:
            sides = [column <= cut for column in here.T for cut in cuts_of(column)]
            best = min(impurity(centred[side]) + impurity(centred[~side]) for side in sides)
            found = impurity(centred[goes_left]) + impurity(centred[~goes_left])
            assert found == pytest.approx(best, rel=0, abs=1e-11 * impurity(centred))
        splits.append((here[:, node.feature], node.threshold))
        pending += [
            (node.left, depth + 1, rows[goes_left]),
            (node.left + 1, depth + 1, rows[~goes_left]),
        ]
    return splits


@given(problems(), st.booleans(), st.sampled_from([1, 5]), st.sampled_from([2, 6]))
def test_splits_are_the_best_and_at_midpoints(problem, bootstrap, node_size, depth):
    x, y, task = problem
    forest, y, copies = grow(
        x, y, task, bootstrap=bootstrap, min_samples_split=node_size, max_depth=depth
    )
    assert copies.sum() == len(x)
    for column, threshold in check_tree(forest, x, y, copies):
        low, high = column[column <= threshold].max(), column[column > threshold].min()
        # To within a step of float32, by which a cut keeps short decimals on their side.
        assert threshold == pytest.approx((low + high) / 2, rel=2**-23, abs=0)


@given(problems(sizes=(3, 20, 60)))
def test_trees_grow_to_the_end(problem):
    x, y, task = problem
    forest, y, copies = grow(x, y, task, min_samples_split=2)
    assert len(check_tree(forest, x, y, copies)) == len(forest.trees.feature) // 2


@given(problems(), st.sampled_from([1, 4, 50]))
def test_grid_splits_are_the_best_of_the_grid(problem, n_cuts):
    def grid(column):
        step = np.ptp(column) / (n_cuts + 1)
        return column.min() + step * np.arange(1, n_cuts + 1) if step else []

    x, y, task = problem
    forest, y, copies = grow(x, y, task, randomness=2, cuts=n_cuts, max_depth=5)
    for column, threshold in check_tree(forest, x, y, copies, grid):
        assert threshold in grid(column)


@pytest.mark.parametrize("randomness", [1, 2])
def test_the_cut_just_above_a_sparse_columns_zeros_is_tried(randomness):
    x = np.concatenate([np.zeros(500), np.linspace(1, 20, 9)])[:, None]
    assert exact_tree(x, x[:, 0] > 0, randomness=randomness, cuts=49).forest.trees.tree_size == [3]


@given(problems())
def test_extra_trees_stop_by_the_same_rules(problem):
    x, y, task = problem
    forest, y, copies = grow(x, y, task, randomness=3, split_variables=1)
    assert len(check_tree(forest, x, y, copies, cuts_of=None)) == len(forest.trees.feature) // 2


def test_extra_trees_cut_uniformly_and_keep_the_better_feature():
    x = np.column_stack([np.arange(101.0) ** 2 / 100, np.arange(101) % 2])
    trees = exact_tree(x[:, :1], x[:, 1], randomness=3, max_depth=1, trees=2000).forest.trees
    assert np.sort(trees.threshold[::3]) == pytest.approx(np.linspace(0, 100, 2000), abs=4)
    assert (exact_tree(x, x[:, 1], randomness=3, trees=50).forest.trees.feature[::3] == 1).all()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("settings", [{"criterion": "determinant"}, {"normalize_targets": True}])
def test_criteria_for_several_targets(settings, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(250, 3)).round(1 + seed)
    y = (np.tanh(x @ rng.normal(size=(3, 3))) + rng.normal(size=(250, 3)) / 3) * [1, 1000, 0.01]
    forest, y, copies = grow(x, y, "regression", max_depth=4, seed=seed, **settings)
    scale = 1 / np.ptp(y, axis=0) if "normalize_targets" in settings else 1.0
    assert len(check_tree(forest, x, y, copies, scale=scale)) > 4


@pytest.mark.parametrize("randomness", [1, 2, 3])
def test_dependent_targets_fall_back_on_variance(randomness):
    x = np.random.default_rng(0).normal(size=(200, 2))
    y = np.column_stack([x[:, 0], 2 * x[:, 0]])
    by = [
        exact_tree(x, y, "regression", criterion=c, randomness=randomness)
        for c in ("determinant", "variance")
    ]
    assert np.array_equal(by[0].forest.trees.threshold, by[1].forest.trees.threshold)


@pytest.mark.parametrize("n_classes", [0, 2, 40])
@pytest.mark.parametrize("kind", [kind for kind in COLUMNS if kind != "constant"])
def test_large_nodes_match_a_full_sort(kind, n_classes):
    """Large enough for 4-byte codes, the radix sort and the row-by-row copy."""
    rng = np.random.default_rng(n_classes)
    x = np.column_stack([COLUMNS[kind](rng, 70_000), rng.normal(size=70_000)])
    score = rng.normal(size=len(x)) + 0.05 * np.sin(x[:, 0])
    y = score.argsort().argsort() * n_classes // len(x) if n_classes else score
    forest, y, copies = grow(x, y, "classification" if n_classes else "regression", max_depth=2)

    def sorted_gains(column):
        rows = np.flatnonzero(np.isin(x[:, 1], here[:, 1]))
        order = np.repeat(rows, copies[rows])
        order = order[np.argsort(x[order, column])]
        sums, n_left = (
            np.cumsum(y[order] - y[order].mean(axis=0), axis=0)[:-1],
            np.arange(1, len(order)),
        )
        gains = np.square(sums).sum(axis=1) / (n_left * (len(order) - n_left))
        return x[order, column], np.where(np.diff(x[order, column]) > 0, gains, -1)

    nodes, pending = linked_trees(forest)[0], [(0, x[copies > 0])]
    while pending:
        index, here = pending.pop()
        if (node := nodes[index]).feature >= 0:
            values, gains = sorted_gains(node.feature)
            found = gains[np.searchsorted(values, node.threshold, side="right") - 1]
            assert found == pytest.approx(max(sorted_gains(f)[1].max() for f in (0, 1)), rel=1e-9)
            goes_left = here[:, node.feature] <= node.threshold
            pending += [(node.left, here[goes_left]), (node.left + 1, here[~goes_left])]


def test_other_features_are_tried_when_the_drawn_ones_are_constant():
    x = np.zeros((60, 30))
    x[:, 17] = np.arange(60)
    forest, _, _ = grow(
        x, np.arange(60) // 20, "classification", split_variables=1, bootstrap=False
    )
    assert sorted(forest.trees.threshold[forest.trees.feature == 17]) == [19.5, 39.5]


def test_equally_good_features_are_chosen_equally_often():
    for n_rows in 10, 400:
        x = np.tile(np.arange(float(n_rows))[:, None], 4)
        roots = exact_tree(x, x[:, 0] < 3, trees=2000).forest.trees.feature[::3]
        assert np.bincount(roots) == pytest.approx([500] * 4, abs=70)
