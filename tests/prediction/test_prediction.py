import pickle

import numpy as np
import pytest
from support import (
    ARM,
    DIABETES,
    PENDIGITS,
    PENGUINS,
    all_leaf_values,
    mixed_frame,
    rows_on_the_cuts,
)

import rfcli
from rfcli.data.inputs import rows_to_predict
from rfcli.prediction import predictor


@pytest.mark.parametrize("voting", ["soft", "hard", "confidence"])
@pytest.mark.parametrize("file", [PENGUINS, PENDIGITS])
def test_votes_equal_a_plain_walk(file, voting):
    x, y = rfcli.read_data(file)
    model = rfcli.train(x, y, task="classification", trees=7, max_depth=4, voting=voting)
    rows = np.vstack([x[:1100], rows_on_the_cuts(model.forest, x)])
    shares = all_leaf_values(model.forest, rows)
    is_largest = np.arange(shares.shape[2]) == shares.argmax(axis=2)[..., None]
    sums = {"soft": shares, "hard": is_largest, "confidence": shares * is_largest}[voting].sum(
        axis=0
    )
    assert model.predict_proba(rows) == pytest.approx(sums / sums.sum(axis=1)[:, None], abs=1e-15)
    assert np.array_equal(model.predict(rows), sums.argmax(axis=1))


@pytest.mark.parametrize("file", [DIABETES, ARM])
@pytest.mark.parametrize("shift", [0, -30, 1e12])
def test_means_equal_a_plain_walk(file, shift):
    x, y = rfcli.read_data(file)
    model = rfcli.train(x + shift, y, task="regression", trees=3, max_depth=7)
    rows = np.vstack([x + shift, rows_on_the_cuts(model.forest, x + shift)])
    assert np.array_equal(
        model.predict(rows), all_leaf_values(model.forest, rows).mean(axis=0).squeeze()
    )


def test_zeros_of_either_sign_and_tiny_values_are_ordered():
    model = rfcli.train([[-1], [1]], [0, 1], trees=1, bootstrap=False)
    assert model.predict([[-5e-324], [-0.0], [0.0], [5e-324]]).tolist() == [0, 0, 0, 1]


def test_results_do_not_depend_on_the_batch_or_the_jobs():
    x, y = rfcli.read_data(ARM)
    model = rfcli.train(x, y, trees=60)
    together = model.predict(x, jobs=1)
    assert np.array_equal(model.predict(x, jobs=3), together)
    assert np.array_equal([model.predict(row) for row in x[:20]], together[:20])
    assert np.array_equal(model.predict(np.asfortranarray(x)[::7]), together[::7])
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(x), together)
    assert model.predict(x[:0]).shape == (0, 3)


@pytest.mark.parametrize("n_features", [3, 11])
@pytest.mark.parametrize("value", [np.inf, -np.inf])
def test_infinities_lie_beyond_every_number(value, n_features):
    x = np.random.default_rng(0).random((50, n_features))
    x[:20, -1] = np.nan
    model = rfcli.train(x, np.nan_to_num(x[:, -1], nan=5), trees=9, split_variables=n_features)
    huge, infinite = x.copy(), x.copy()
    huge[25:, -1], infinite[25:, -1] = np.sign(value) * 1e300, value
    assert np.array_equal(model.predict(infinite), model.predict(huge))
    assert np.array_equal(model.apply(infinite), model.apply(huge))
    assert model.predict(infinite[-1]) == model.predict(huge[-1])


@pytest.mark.parametrize("depth", [1, 3, 4, 7])
def test_small_trees_answer_alike_for_one_row_and_for_many(depth):
    rng = np.random.default_rng(0)
    x = np.where(rng.random((300, 3)) < 0.1, np.nan, rng.normal(size=(300, 3)))
    y = rng.random(300) < 0.2  # so that the first tree is a lone leaf
    for method in "adaboost", "gradient":
        model = rfcli.train(x, y, method=method, trees=12, max_depth=depth)
        rows = np.concatenate([x, rows_on_the_cuts(model.forest, x)])
        assert model.response(rows).tolist() == [model.response(row) for row in rows]
    infinite, huge = (np.where(np.isnan(x), value, x) for value in (np.inf, 1e300))
    assert np.array_equal(model.response(infinite), model.response(huge))


@pytest.mark.parametrize("voting", ["soft", "hard", "confidence"])
@pytest.mark.parametrize(("n_classes", "trees"), [(2, 1), (2, 40), (3, 7), (30, 33)])
def test_stopping_at_a_safe_lead_changes_no_label(voting, n_classes, trees):
    rng = np.random.default_rng(0)
    x = np.where(rng.random((3000, 4)) < 0.1, np.nan, rng.normal(size=(3000, 4)))
    y = (np.nan_to_num(x[:600, 0]) * 2 + rng.normal(size=600)).astype(int) % n_classes
    model = rfcli.train(x[:600], y, task="classification", trees=trees, voting=voting)
    sums = model._answerer.predictor.sums(x, 1)
    assert np.array_equal(model.predict(x), model.classes[sums.argmax(axis=1)])
    assert [model.predict(row) for row in x[:50]] == list(model.predict(x[:50]))


def test_a_dict_is_read_like_a_frames_row():
    frame = mixed_frame()
    model = rfcli.train(frame, target="score", trees=10)
    rows = [*frame[:40].to_dict("records"), {"size": 1, "colour": "RED", "town": "x", "kind": None}]
    assert [model.predict(row) for row in rows] == list(model.predict(rows))


@pytest.mark.parametrize("columns", [["size"], ["size", "colour", "town"]])
def test_the_walk_for_large_trees_equals_a_plain_walk(columns, monkeypatch):
    monkeypatch.setattr(predictor, "_CACHED_TREE_NODES", 0)
    frame = mixed_frame()
    model = rfcli.train(frame[columns], frame["score"], trees=3, min_samples_split=1)
    x = rows_to_predict(model.forest.schema, frame)[0]
    rows = np.vstack([x, rows_on_the_cuts(model.forest, x)])
    expected = all_leaf_values(model.forest, rows).sum(axis=0)
    walker = model._answerer.predictor
    assert predictor.new_walkers(walker.packed, 1).misses_cache
    assert walker.sums(rows, 2) == pytest.approx(expected, rel=1e-14)
    assert walker.sums(rows[:1], 1) == pytest.approx(expected[:1], rel=1e-14)


@pytest.mark.parametrize("method", ["forest", "adaboost", "gradient"])
def test_many_rows_get_the_probabilities_that_few_do(method):
    x = np.random.default_rng(0).normal(size=(70_000, 3))
    model = rfcli.train(x[:500], x[:500].sum(axis=1) > 0, method=method, trees=40)
    few = [model.predict_proba(x[start : start + 50]) for start in range(0, len(x), 5000)]
    assert np.array_equal(model.predict_proba(x).reshape(-1, 5000, 2)[:, :50], few)
