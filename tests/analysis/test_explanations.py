import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import exact_tree, linked_trees, mixed_frame

import rfcli
from rfcli.analyze import dependence, explain


def expectation(nodes, place, row, known):
    """The tree's mean answer when only these features are known, and the node's weight."""
    node = nodes[place]
    if node.feature < 0:
        return node.values, node.weight
    sides = [expectation(nodes, node.left + side, row, known) for side in (0, 1)]
    (left, left_weight), (right, right_weight) = sides
    total = left_weight + right_weight
    if node.feature in known:
        return left if node.goes_left(row[node.feature]) else right, total
    return (left * left_weight + right * right_weight) / total, total


def shapley_values(model, row):
    n, trees = model.n_features, linked_trees(model.forest)
    worth = {
        known: sum(
            w * expectation(nodes, 0, row, known)[0]
            for w, nodes in zip(model.tree_weights, trees, strict=True)
        )
        for size in range(n + 1)
        for known in itertools.combinations(range(n), size)
    }
    values = [
        sum(
            (worth[tuple(sorted({*known, i}))] - worth[known]) / n / math.comb(n - 1, len(known))
            for known in worth
            if i not in known
        )
        for i in range(n)
    ]
    return np.array(values) / (
        0.5 if model.options.method == "gradient" else model.tree_weights.sum()
    )


@given(
    seed=st.integers(0, 10**6),
    kind=st.sampled_from(["classes", "targets", "adaboost", "gradient"]),
    depth=st.integers(1, 6),
    n_categories=st.sampled_from([3, 40]),
)
def test_shap_values_equal_brute_force(seed, kind, depth, n_categories):
    rng = np.random.default_rng(seed)
    x = np.column_stack([rng.normal(size=(80, 3)), rng.permutation(80) % n_categories])
    score = x[:, 0] * x[:, 1] + x[:, 2] + x[:, 3] % 2
    x[:, 0][rng.random(80) < 0.15] = x[:, 3][rng.random(80) < 0.1] = np.nan
    y = {"classes": np.digitize(score, [0, 1]).astype(str), "targets": np.c_[score, x[:, 1]]}.get(
        kind, score > 0.5
    )
    method = kind if kind in ("adaboost", "gradient") else "forest"
    # A weighted forest is a ratio of sums, whose values another test adds up.
    weight = None if method == "forest" else rng.uniform(1, 3, 80)
    model = rfcli.train(
        x, y, weight=weight, categorical=[4], method=method, trees=3, max_depth=depth
    )
    found = explain(model, x, rows=range(3))
    assert found["values"] == pytest.approx(
        np.array([shapley_values(model, row) for row in found["x"]]), abs=1e-12
    )


@pytest.mark.parametrize(
    "settings", [{}, {"voting": "hard"}, {"method": "adaboost"}, {"method": "gradient"}]
)
def test_shap_values_add_up_to_the_prediction(settings):
    frame = mixed_frame(333)
    x = frame[["size", "colour", "town"]]
    model = rfcli.train(x, frame["score"] > 0, trees=20, **settings)
    expected = model.response(x) if "method" in settings else model.predict_proba(x)[:, 1]
    found = explain(model, x, jobs=2)["prediction"]
    assert (np.tanh(found / 2) if model.options.method == "gradient" else found) == pytest.approx(
        expected
    )
    assert np.array_equal(found, explain(model, x, jobs=1)["prediction"])


def test_shap_values_on_a_very_deep_tree():
    x, y = np.eye(150), np.arange(150.0)
    model = exact_tree(x, y, "regression")
    assert model.forest.trees.depths()[0] > 100
    assert explain(model, x)["prediction"] == pytest.approx(y, rel=1e-9, abs=1e-9)


def test_an_imported_model_gets_its_leaf_sizes_from_the_rows(shared, caplog):
    folder = shared / "formats/golden/tmva"
    model = rfcli.load(folder / "ada.weights.xml")
    found, responses = explain(model, folder / "rows.data"), model.response(folder / "rows.data")
    assert found["prediction"] == pytest.approx(responses)
    assert found["base_value"][0] == pytest.approx(responses.mean())
    assert "counted on these rows" in caplog.text


def test_dependence_is_the_weighted_mean_over_changed_rows():
    frame = mixed_frame().assign(w=np.arange(400) % 3)
    model = rfcli.train(frame, target="score", ignore="kind", weight="w", trees=10)
    found = dependence(model, frame, ["colour", "size"], points=4)
    assert len(found["size"]) == 5 * 5  # missing is a value too
    for colour, size, mean in zip(*found.table.values(), strict=True):
        changed = frame.assign(colour=colour, size=size)
        assert mean == pytest.approx(np.average(model.predict(changed), weights=frame["w"]))


def test_dependence_names_the_features_that_share_inputs(caplog):
    rows = dict(zip("abcy", np.random.default_rng(0).random((4, 60)) + 1, strict=True))
    define = ["half = b / 2", "ratio = a / half"]
    model = rfcli.train(rows, target="y", features=["b", "c", "ratio"], define=define, trees=3)
    for features in "c", ["b", "ratio"]:
        dependence(model, rows, features)
    assert "shares its inputs" not in caplog.text
    dependence(model, rows, "b")
    assert "'b' shares its inputs with 'ratio'" in caplog.text
