"""Boosting, against a plain implementation of its definition."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import linked_trees, mixed_frame

import rfcli
from rfcli import DataError, OptionError

IMPURITY = {
    "misclassification": lambda p: min(p, 1 - p),
    "gini": lambda p: 2 * p * (1 - p) if 0 < p < 1 else 0,
    "entropy": lambda p: -p * math.log(p) - (1 - p) * math.log(1 - p) if 0 < p < 1 else 0,
    "variance": lambda mean: -mean * mean,
}


ON_GRID = {
    "adaboost": {"method": "adaboost"},
    "gradient": {"method": "gradient", "cuts": 50, "l2": 0, "bagged_boost": False},
}


def sides_of(column, n_cuts):
    """Every allowed set of rows to send left, in the order that settles ties."""
    is_missing, known = np.isnan(column), np.unique(column[~np.isnan(column)])
    cuts = (
        known[1:]
        if n_cuts < 0 or not len(known)
        else np.linspace(known[0], known[-1], n_cuts + 2)[1:-1]
    )
    yield from [(column < cut) | is_missing for cut in cuts] if is_missing.any() else []
    yield from [column < cut for cut in [*cuts, np.inf]]


def leaves_of(x, target, weight, rows, depth, kind, n_cuts, share):
    def loss(part):
        return weight[part].sum() * IMPURITY[kind](np.average(target[part], weights=weight[part]))

    best, least_loss = None, loss(rows)
    for column in x[rows].T if depth else []:
        for is_left in sides_of(column, n_cuts):
            parts = rows[is_left], rows[~is_left]
            least = min(min(len(p) / len(x), weight[p].sum() / weight.sum()) for p in parts)
            if least >= share and (found := sum(map(loss, parts))) < least_loss - 1e-11:
                best, least_loss = parts, found
    if best is None:
        return [rows]
    return [
        leaf
        for part in best
        for leaf in leaves_of(x, target, weight, part, depth - 1, kind, n_cuts, share)
    ]


def plain_responses(x, y, weight, kind, n_cuts, n_trees=4):
    weight, sign, total, alphas = weight / weight.mean(), 2 * y - 1, np.zeros(len(y)), []
    for _ in range(n_trees):
        residual, vote = y - 1 / (1 + np.exp(-2 * total)), np.zeros(len(y))
        target = residual if kind == "variance" else y
        for rows in leaves_of(x, target, weight, np.arange(len(y)), 2, kind, n_cuts, 0.101):
            w, r = weight[rows], residual[rows]
            step = 0.15 * (w * r).sum() / (abs(w * r) * (1 - abs(r))).sum()
            vote[rows] = step if kind == "variance" else np.sign((w * sign[rows]).sum())
        error = weight[vote != sign].sum() / weight.sum()
        alphas.append(1 if kind == "variance" else math.log((1 - error) / error) / 2)
        if kind != "variance":
            weight = weight * np.exp(2 * alphas[-1] * (vote != sign) * np.sign(weight))
        total += alphas[-1] * vote
    return np.tanh(total) if kind == "variance" else total / sum(alphas)


def events(n_rows, n_features, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_rows, n_features))
    return x, (x[:, 0] * x[:, -1] + x[:, 0] + 1.5 * rng.normal(size=n_rows) > 0).astype(int)


@given(
    seed=st.integers(0, 10**6),
    kind=st.sampled_from(list(IMPURITY)),
    n_cuts=st.sampled_from([1, 6, -1]),
    n_features=st.sampled_from([1, 3, 5, 9]),
    missing=st.sampled_from([0, 0.2]),
    negative=st.booleans(),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_responses_are_those_of_the_definition(
    seed, kind, n_cuts, n_features, missing, negative, dtype
):
    x, y = events(60, min(n_features, 3) if n_cuts < 0 else n_features, seed)
    rng = np.random.default_rng(seed)
    x = np.where(rng.random(x.shape) < missing, np.nan, x).astype(dtype)
    weight = rng.uniform(0.5, 2, len(y))
    weight[:3] *= -0.1 if negative else 1
    settings = (
        {"method": "gradient", "shrinkage": 0.3, "l2": 0, "bagged_boost": False}
        if kind == "variance"
        else {"method": "adaboost", "separation": kind}
    )
    expected = plain_responses(x.astype(float), y, weight, kind, n_cuts, 1)
    try:
        model = rfcli.train(
            x, y, weight=weight, trees=4, max_depth=2, cuts=n_cuts, min_node_size=10.1, **settings
        )
    except DataError:
        assert np.ptp(expected) == 0
        return
    expected = plain_responses(x.astype(float), y, weight, kind, n_cuts, model.n_trees)
    assert model.response(x) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("n_features", [2, 50, 100])
@pytest.mark.parametrize(
    "settings",
    [
        {"method": "adaboost"},
        {"method": "gradient", "bagged_boost": True, "max_depth": 6},
        {"method": "adaboost", "cuts": -1, "purity_leaves": True, "separation": "entropy"},
    ],
)
def test_the_model_is_the_same_for_any_threads_and_memory_order(n_features, settings, tmp_path):
    x, y = events(60_000 // n_features + 1000, n_features)
    x[:, 1] = np.where(x[:, 1] > 1.5, np.nan, np.rint(5 * x[:, 1]))
    x, weight = x.astype(np.float32), np.random.default_rng(1).normal(2, 1.5, len(y))
    files = set()
    for jobs, rows in (1, x), (2, np.asfortranarray(x, float)), (5, x):
        rfcli.train(rows, y, weight=weight, categorical=[2], trees=6, jobs=jobs, **settings).save(
            "m"
        )
        files.add((tmp_path / "m").read_bytes())
    assert len(files) == 1


def test_adaboosts_arithmetic():
    x, y = np.arange(1.0, 11)[:, None], [0, 1, 0, 0, 0, 1, 1, 1, 1, 1]
    model = rfcli.train(x, y, method="adaboost", trees=2, max_depth=1)
    # With event 2 at 0.5, the best stump calls everything from it on signal, and errs on three.
    assert model.tree_weights == pytest.approx([1.098612, math.log((1 - 3 / 18) / (3 / 18)) / 2])


@pytest.mark.parametrize(("treatment", "purity"), [("inverse", 2 / 7), ("ignore", 2 / 3)])
def test_negative_weights_count_with_their_sign(treatment, purity):
    x, y = [[0]] * 23 + [[1]] * 11, [1] * 18 + [0] * 5 + [1] * 10 + [0]
    weight = [1] * 10 + [-1] * 8 + [1] * 16
    settings = {
        "trees": 1,
        "purity_leaves": True,
        "separation": "gini",
        "negative_weights": treatment,
    }
    model = rfcli.train(x, y, weight=weight, method="adaboost", **settings)
    assert model.response([0]) == pytest.approx(purity)


def test_a_tiny_error_is_not_rounded_away():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300_000)
    x = np.column_stack([10 * y + rng.random(len(y)), rng.normal(size=len(y))])
    y[np.flatnonzero(y == 0)[:2]] = 1
    model = rfcli.train(x, y, method="adaboost", purity_leaves=True, separation="gini", trees=4)
    assert np.count_nonzero(model.predict(x) != y) == 2


def test_a_perfect_bag_does_not_end_boosting():
    x, _ = events(200, 2)
    assert rfcli.train(x, x @ [1, 0.5] > 0, tmva_options="UseBaggedBoost").n_trees == 800


def test_a_giveaway_and_lopsided_weights_are_pointed_out(caplog):
    x, y = events(200, 2)
    rfcli.train({"a": x[:, 0], "sample": 10 * y + x[:, 1] % 2}, y, method="gradient", trees=5)
    assert "'sample' alone predicts" in caplog.text
    rfcli.train(x, y, weight=1 + 30 * y, method="adaboost", separation="gini", trees=5)
    assert "balance_classes=True" in caplog.text


def test_weights_that_are_refused():
    x, y = events(40, 2)
    with pytest.raises(DataError, match="class 1 sum to -"):
        rfcli.train(x, y, weight=1 - 2 * y, method="gradient")
    with pytest.raises(DataError, match="class 1 has no row"):
        rfcli.train(x, y, weight=1 - y, method="gradient")
    with pytest.raises(DataError, match=r"weight, row 0.*forest takes none"):
        rfcli.train(x, y, weight=[-1] + [1] * 39)


@pytest.mark.parametrize(("method", "reason"), [("adaboost", "error of 0"), ("gradient", "fitted")])
def test_separable_data_ends_early(method, reason, caplog):
    x, y = np.r_[0:20, 30:50][:, None], np.arange(40) >= 20
    model = rfcli.train(x, y, trees=2000, **ON_GRID[method])
    assert reason in caplog.text
    assert np.array_equal(model.predict(x), y)


@pytest.mark.parametrize("method", ["adaboost", "gradient"])
def test_stumps_cannot_learn_xor(method):
    with pytest.raises(DataError, match="No tree helps"):
        rfcli.train(
            [[0, 0], [0, 1], [1, 0], [1, 1]] * 25, [0, 1, 1, 0] * 25, max_depth=1, **ON_GRID[method]
        )


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"method": "adaboost"}, ""),
        (
            {"method": "adaboost", "max_depth": 5, "min_node_size": 0, "separation": "gini"},
            "underflow",
        ),
        ({"method": "adaboost", "beta": 10}, "Stopped"),
        ({"method": "gradient", "shrinkage": 10}, ""),
    ],
)
def test_flipped_labels_for_many_rounds(settings, reason, caplog):
    x, _ = events(400, 3)
    model = rfcli.train(x, (x[:, 0] > 0) ^ (np.arange(400) % 20 == 0), trees=2000, **settings)
    assert reason in caplog.text
    assert np.abs(model.response(events(1000, 3, 1)[0])).max() <= 1


@pytest.mark.parametrize("cuts", [20, -1])
@pytest.mark.parametrize(
    "values",
    [
        (1.0, np.nextafter(1, 2)),
        (-1.7e308, 1.7e308),
        (1e-300, 2e-300),
        (17e8, 17e8 + 1),
        (5, np.nan),
    ],
)
def test_any_two_values_are_separated(values, cuts):
    x, y = np.repeat(values, 20)[:, None], np.repeat([0, 1], 20)
    assert np.array_equal(rfcli.train(x, y, method="adaboost", cuts=cuts).predict(x), y)


@given(seed=st.integers(0, 10**6))
def test_a_stump_finds_the_best_subset(seed):
    rng = np.random.default_rng(seed)
    codes, weight = rng.integers(6, size=90), rng.uniform(0.5, 2, 90)
    y = rng.random(90) < rng.random(6)[codes]
    y[:2] = False, True

    def loss(is_left):
        parts = is_left, ~is_left
        return sum(
            weight[p].sum() * IMPURITY["gini"](np.average(y[p], weights=weight[p]))
            for p in parts
            if p.any()
        )

    x = {"c": np.array([None, *"abcde"])[codes]}
    settings = {"trees": 1, "max_depth": 1, "min_node_size": 0, "separation": "gini"}
    found = rfcli.train(
        x, y, weight=weight, method="adaboost", purity_leaves=True, **settings
    ).response(x)
    assert loss(found == found[0]) == pytest.approx(
        min(loss(s >> codes & 1 > 0) for s in range(32))
    )


@pytest.mark.parametrize("cuts", [20, -1])
@pytest.mark.parametrize("method", ["adaboost", "gradient"])
def test_training_and_prediction_send_rows_the_same_way(method, cuts):
    frame = mixed_frame(1500)
    x = frame[["size", "colour", "town"]]
    model = rfcli.train(
        x, frame["score"] > 0, trees=60, max_depth=4, **ON_GRID[method] | {"cuts": cuts}
    )
    for nodes, leaves in zip(linked_trees(model.forest), model.apply(x).T, strict=True):
        assert np.bincount(leaves, minlength=len(nodes)).tolist() == [n.weight or 0 for n in nodes]
    assert (model.predict(x) == (frame["score"] > 0)).mean() > 0.88


def test_a_column_of_many_random_categories_is_hardly_used():
    x, y = events(3000, 2)
    columns = {
        "a": x[:, 0],
        "b": x[:, 1],
        "noise": np.random.default_rng(1).integers(500, size=3000),
    }
    model = rfcli.train(
        columns, y, categorical=["noise"], method="gradient", trees=50, split_variables=3
    )
    assert np.mean(model.forest.trees.feature == 2) < 0.02


def test_bags_follow_the_seed_and_the_fraction():
    x, y = events(4000, 3)
    settings = {"method": "gradient", "trees": 20, "bagged_boost": True, "bagged_fraction": 0.3}
    first, second = (rfcli.train(x, y, seed=seed, **settings) for seed in (0, 1))
    assert first.forest.trees.leaf_weight.sum() / 20 == pytest.approx(1200, rel=0.03)
    assert not np.array_equal(first.response(x), second.response(x))


@pytest.mark.parametrize(
    ("labels", "chosen", "signal"),
    [("gh", None, "h"), ("gh", "G", "g"), (["Signal", "other"], None, "Signal"), ([0, 1], 0, 0)],
)
def test_signal_gets_the_high_responses(labels, chosen, signal):
    x, y = events(300, 2)
    y = np.array(list(labels))[y]
    model = rfcli.train(x, y, method="gradient", trees=30, signal_class=chosen)
    assert np.array_equal(model.response(x) > 0, model.predict(x) == signal)
    assert (model.predict(x) == y).mean() > 0.65


def test_other_tasks_and_settings_are_refused():
    x, y = events(60, 2)
    with pytest.raises(DataError, match="for two classes, but here there are 3"):
        rfcli.train(x, np.arange(60) % 3, task="classification", method="adaboost")
    with pytest.raises(OptionError, match="does not apply to AdaBoost for regression"):
        rfcli.train(x, x[:, 0], method="adaboost", beta=0.3)
    with pytest.raises(OptionError, match=r"Shrinkage.*gradient, not to adaboost"):
        rfcli.train(x, y, method="adaboost", shrinkage=0.3)
