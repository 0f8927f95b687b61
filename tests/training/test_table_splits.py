"""Weights, missing values and categories against a brute-force search."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import all_leaf_values, exact_tree, linked_trees, mixed_frame

import rfcli
from rfcli.prediction.answers import Answerer


def make_answers(rng, signal, n_outputs, task):
    scores = rng.normal(size=(len(signal), n_outputs)) + np.cos(
        signal[:, None] * rng.normal(size=n_outputs)
    )
    y = scores.argmax(axis=1) if task == "classification" else scores
    return y, np.eye(n_outputs)[y][:, np.unique(y)] if task == "classification" else y


def error(y, weight, sides):
    parts = [(y[side], weight[side]) for side in (sides, ~sides) if side.any()]
    return sum(
        (w[:, None] * np.square(v - np.average(v, axis=0, weights=w))).sum() for v, w in parts
    )


def check_tree(model, x, y, weight, candidates):
    nodes, pending = linked_trees(model.forest)[0], [(0, np.flatnonzero(weight))]
    while pending:
        index, rows = pending.pop()
        node, here, w = nodes[index], x[rows], weight[rows]
        if node.feature < 0:
            assert node.values == pytest.approx(np.average(y[rows], axis=0, weights=w))
            continue
        is_left = node.goes_left(here[:, node.feature])
        assert 0 < is_left.sum() < len(rows)
        if candidates:
            best = min(error(y[rows], w, side) for column in here.T for side in candidates(column))
            whole = error(y[rows], w, np.ones(len(rows), bool))
            assert error(y[rows], w, is_left) == pytest.approx(best, rel=0, abs=1e-8 * whole)
        if not np.isnan(here[:, node.feature]).any() and not np.isclose(
            2 * w[is_left].sum(), w.sum()
        ):
            assert node.missing_left == (2 * w[is_left].sum() > w.sum())
        pending += [(node.left, rows[is_left]), (node.left + 1, rows[~is_left])]


def cuts_with_missing(column):
    for cut in np.unique(column[~np.isnan(column)]):
        yield column <= cut
        yield ~(column > cut)


def subsets(column):
    codes = np.nan_to_num(column, nan=-1)
    present = np.unique(codes)
    for size in range(1, len(present) // 2 + 1):
        yield from (np.isin(codes, chosen) for chosen in itertools.combinations(present, size))


SEEDS, SIZES = st.integers(0, 2**32), st.sampled_from([5, 20, 45, 200])
ANSWERS = st.sampled_from(
    [("classification", 2), ("classification", 4), ("regression", 1), ("regression", 2)]
)


def some_weights(rng, n_rows):
    return [
        np.ones(n_rows),
        rng.exponential(size=n_rows) ** 2,
        rng.integers(0, 3, n_rows) + np.eye(n_rows)[0],
    ][rng.integers(3)]


@given(SEEDS, SIZES, ANSWERS, st.sampled_from([0, 0.1, 0.6]), st.sampled_from([1, 1, 2, 3]))
def test_cuts_with_weights_and_missing_values(seed, n_rows, answers, missing, randomness):
    rng = np.random.default_rng(seed)
    x = np.column_stack(
        [
            rng.normal(size=n_rows),
            rng.integers(3, size=n_rows),
            rng.poisson(0.5, n_rows) * rng.random(n_rows),
        ]
    )
    x[rng.random(x.shape) < missing] = np.nan
    y, outputs = make_answers(rng, np.nan_to_num(x, nan=2).sum(axis=1), answers[1], answers[0])
    weight = some_weights(rng, n_rows)
    model = exact_tree(x, y, answers[0], weight=weight, max_depth=4, randomness=randomness)
    check_tree(model, x, outputs, weight, cuts_with_missing if randomness == 1 else None)
    assert np.array_equal(
        Answerer(model.forest).answer(x, 1).values.round(12),
        all_leaf_values(model.forest, x)[0].round(12),
    )


@given(SEEDS, SIZES, ANSWERS, st.sampled_from([2, 3, 7]), st.booleans())
def test_subsets_of_few_categories(seed, n_rows, answers, n_categories, has_missing):
    rng = np.random.default_rng(seed)
    x = rng.integers(n_categories, size=(n_rows, 1)).astype(float)
    x[1:][rng.random(n_rows - 1) < 0.2 * has_missing] = np.nan
    y, outputs = make_answers(rng, np.nan_to_num(x[:, 0], nan=9), answers[1], answers[0])
    weight = some_weights(rng, n_rows)
    model = exact_tree(x, y, answers[0], weight=weight, max_depth=3, categorical=1)
    places = np.where(np.isnan(x), np.nan, np.searchsorted(np.unique(x), x))
    check_tree(model, places, outputs, weight, subsets)


@pytest.mark.parametrize("n_categories", [11, 31, 40, 700])
@pytest.mark.parametrize("answers", [("classification", 2), ("regression", 1)])
def test_many_categories_split_at_the_best_prefix_of_their_means(answers, n_categories):
    def prefixes(column):
        rows = np.isin(x[:, 0], column)
        means = {c: outputs[rows][column == c, 0].mean() for c in np.unique(column)}
        scores = np.array([means[c] for c in column])
        return (scores <= cut for cut in np.unique(scores))

    rng = np.random.default_rng(n_categories)
    x = (rng.permutation(1500) % n_categories)[:, None].astype(float)
    y, outputs = make_answers(rng, x[:, 0], answers[1], answers[0])
    model = exact_tree(x, y, answers[0], max_depth=2, categorical=1)
    check_tree(model, x, outputs, np.ones(len(x)), subsets if n_categories == 11 else prefixes)


@pytest.mark.parametrize("settings", [{}, {"randomness": 3}, {"criterion": "determinant"}])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_many_categories_with_many_outputs(task, settings):
    codes = np.arange(3000) % 500
    y = codes * 7 % 9
    targets = y if task == "classification" else np.column_stack([y, y % 2, y % 4])
    model = exact_tree(codes[:, None], targets, task, categorical=1, **settings)
    assert np.array_equal(model.predict(codes[:, None]), targets)
    if not settings:
        assert model.forest.trees.tree_size.tolist() == [17]


@pytest.mark.parametrize("n_values", [30, 300, 3000])
def test_many_valued_noise_does_not_crowd_out_the_signal(n_values):
    rng = np.random.default_rng(0)
    signal, noise = rng.normal(size=(3000, 2)), rng.integers(n_values, size=(3000, 6))
    y = signal.prod(axis=1) + signal[:, 0] + rng.normal(size=3000) / 3 > 0
    clean = rfcli.train(signal, y, trees=60).oob_error
    noisy = rfcli.train(np.hstack([signal, noise]), y, trees=60, categorical=range(3, 9)).oob_error
    assert noisy < clean + 0.015


@pytest.mark.parametrize(
    "settings", [{}, {"randomness": 2}, {"randomness": 3}, {"backend": "processes", "jobs": 2}]
)
def test_mixed_tables_predict_as_a_plain_walk(settings):
    frame = mixed_frame()
    model = rfcli.train(frame, target="kind", ignore="score", trees=6, **settings)
    codes = [
        frame[f.name].map({c: i for i, c in enumerate(f.categories)})
        if f.categories
        else frame[f.name]
        for f in model.features
    ]
    assert model.predict_proba(frame) == pytest.approx(
        all_leaf_values(model.forest, np.column_stack(codes).astype(float)).mean(axis=0)
    )
    assert model.oob_error < 0.45


def test_regression_accuracy_stops_at_that_deviation():
    x, y = np.arange(8.0)[:, None], [0, 2, 0, 2, 10, 16, 10, 16]
    sizes = [
        len(np.unique(exact_tree(x, y, "regression", regression_accuracy=a).apply(x)))
        for a in (0.9, 1.1, 3.1, 7)
    ]
    assert sizes == [8, 5, 2, 1]


@given(SEEDS, SIZES, ANSWERS, st.sampled_from([0.02, 0.2]))
def test_leaves_keep_their_least_weight(seed, n_rows, answers, fraction):
    rng = np.random.default_rng(seed)
    x = np.column_stack([rng.normal(size=n_rows), rng.integers(5, size=n_rows)])
    y, outputs = make_answers(rng, x.sum(axis=1), answers[1], answers[0])
    settings = {"max_depth": 3, "min_leaf_fraction": fraction}

    def heavy_enough(column):
        return (
            side
            for side in cuts_with_missing(column)
            if min(side.sum(), (~side).sum()) >= fraction * n_rows
        )

    check_tree(exact_tree(x, y, answers[0], **settings), x, outputs, np.ones(n_rows), heavy_enough)
    for more in (
        {"categorical": 2},
        {"categorical": 2, "randomness": 3},
        {"criterion": "determinant"},
    ):
        assert (
            exact_tree(x, y, answers[0], **settings, **more).forest.trees.leaf_weight.min()
            >= fraction * n_rows
        )


def test_a_feature_whose_cuts_are_all_too_light_does_not_end_the_node():
    x = np.column_stack([np.arange(100) == 0, np.arange(100)])
    model = exact_tree(x, np.arange(100) >= 50, trees=20, split_variables=1, min_leaf_fraction=0.1)
    assert (model.forest.trees.tree_size == 3).all()


@pytest.mark.parametrize("n_rows", [40, 4000])
def test_a_very_heavy_row_does_not_hide_the_cut(n_rows):
    x, weight = np.arange(n_rows)[:, None], np.append(np.ones(n_rows - 1), 1e9)
    model = exact_tree(x, x[:, 0] >= 20, weight=weight, max_depth=1)
    assert model.forest.trees.threshold[0] == 19.5


def test_the_determinant_ignores_the_units_of_targets_and_weights():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.integers(5, size=300), rng.normal(size=300)])
    y, weight = rng.normal(size=(300, 2)) + np.sin(2 * x), rng.random(300)
    settings = {"criterion": "determinant", "categorical": 1, "max_depth": 2}
    plain = exact_tree(x, y, "regression", weight=weight, **settings)
    scaled = exact_tree(x, y * [1, 2**20], "regression", weight=weight / 512, **settings)
    assert np.array_equal(plain.apply(x), scaled.apply(x))
