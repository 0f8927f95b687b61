"""Gradient boosting: against a plain implementation, and for the purpose of each setting."""

from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
from gradient_support import SEARCHES, TASKS, UNSAMPLED, answers, boost, sample
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from support import all_leaf_values, linked_trees, mixed_frame, reloaded, run, run_json

import rfcli
from rfcli import DataError, OptionError
from rfcli.data.inputs import training_data
from rfcli.settings.reading import Reading
from rfcli.training.boosting import booster
from rfcli.training.boosting.bins import BinnedFeatures


def plain_leaves(x, gradient, curvature, rows, depth, l2, least):
    def worth(part):
        return gradient[part].sum() ** 2 / (curvature[part].sum() + l2)

    best, most = None, worth(rows) + 1e-9
    for column in x[rows].T if depth else []:
        is_missing = np.isnan(column)
        for cut in np.unique(column[~is_missing]):
            for is_left in column <= cut, (column <= cut) | is_missing:
                parts = rows[is_left], rows[~is_left]
                if min(map(len, parts)) >= least and sum(map(worth, parts)) > most:
                    best, most = parts, sum(map(worth, parts))
    if best is None:
        return [rows]
    return [
        leaf
        for part in best
        for leaf in plain_leaves(x, gradient, curvature, part, depth - 1, l2, least)
    ]


def plain_answers(x, y, weight, loss, n_rounds, l2, least):
    """Depth 3 and a rate of 0.5. Two classes have the scores 0 and their log odds."""
    weight, is_classes = weight / weight.mean(), loss in TASKS
    truth = np.eye(y.max() + 1)[y] if is_classes else y[:, None]
    mean = np.average(truth, 0, weight)
    scores = np.tile(mean if loss == "squared" else np.log(mean), (len(y), 1))

    l2 = l2 * mean[0] if loss == "poisson" else l2

    def linked():
        powers = scores if loss == "squared" else np.exp(scores)
        return powers / powers.sum(1, keepdims=True) if is_classes else powers.copy()

    for _ in range(n_rounds):
        p = linked()
        bends = {"squared": 1 + 0 * p, "poisson": p, "logistic": p * (1 - p)}.get(
            loss, 1.5 * p * (1 - p)
        )
        for k in range(loss == "logistic", truth.shape[1]):
            g, h = weight * (truth - p)[:, k], weight * bends[:, k]
            for rows in plain_leaves(x, g, h, np.arange(len(y)), 3, l2, least):
                step = g[rows].sum() / (h[rows].sum() + l2)
                scores[rows, k] += 0.5 * (
                    1 + np.log(step) if loss == "poisson" and step > 1 else step
                )
    return linked() if is_classes else linked()[:, 0]


@given(
    seed=st.integers(0, 10**6),
    loss=st.sampled_from(["logistic", "softmax", "squared", "poisson"]),
    n_features=st.sampled_from([1, 3, 6]),
    gaps=st.sampled_from([(0, 0), (0.2, 0), (0.05, 0.85)]),
    l2=st.sampled_from([0.1, 3]),
    least=st.sampled_from([4, 9]),
)
def test_answers_are_those_of_the_definition(seed, loss, n_features, gaps, l2, least):
    (x, y), rng = sample(loss, 90, n_features, seed), np.random.default_rng(seed)
    y[:3] = np.arange(3) % (2 if loss == "logistic" else 3)
    x[:, 1:] *= rng.random((90, n_features - 1)) >= gaps[1]
    x = np.where(rng.random(x.shape) < gaps[0], np.nan, x.round(1))
    weight = rng.uniform(0.5, 2, len(y))
    settings = {"max_depth": 3, "shrinkage": 0.5, "l2": l2, "min_samples_leaf": least, **UNSAMPLED}
    model = boost(x, y, loss, weight=weight, trees=2, split_variables=n_features, **settings)
    assert answers(model, x) == pytest.approx(
        plain_answers(x, y, weight, loss, 2, l2, least), abs=1e-9
    )


@pytest.mark.parametrize("loss", ["logistic", "softmax", "squared"])
def test_with_a_bin_for_each_value_lightgbm_agrees(loss):
    x, y = sample(loss, 3000)
    x = np.rint(4 * x.clip(-2, 2))
    peer = (lightgbm.LGBMClassifier if loss in TASKS else lightgbm.LGBMRegressor)(
        n_estimators=15, max_depth=3, reg_lambda=2, min_child_samples=1, n_jobs=1, verbose=-1
    ).fit(x, y)
    settings = {"max_depth": 3, "shrinkage": 0.1, "min_samples_leaf": 1, "split_variables": 4}
    model = boost(x, y, loss, trees=15, **settings, **UNSAMPLED)
    expected = peer.predict_proba(x) if loss in TASKS else peer.predict(x)
    assert answers(model, x) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("n_features", [3, 22, 150])
@pytest.mark.parametrize("loss", ["logistic", "softmax", "huber"])
@pytest.mark.parametrize("search", [{}, {"cuts": 9}], ids=str)
def test_the_model_is_the_same_for_any_threads(n_features, loss, search):
    (x, y), rng = sample(loss, 200_000 // (n_features + 15), n_features), np.random.default_rng(1)
    x[:, 1], x[:, 2::3] = rng.integers(400, size=len(y)), x[:, 2::3] * (x[:, 2::3] > 1.2)
    x, files = np.where(x < -2, np.nan, x).astype(np.float32), set()
    for jobs, rows in (1, x), (2, np.asfortranarray(x, float)), (5, x):
        weight = 1 + np.arange(len(y)) % 3
        boost(rows, y, loss, weight=weight, categorical=[2], trees=4, jobs=jobs, **search).save("m")
        files.add(Path("m").read_bytes())
    assert len(files) == 1


@pytest.mark.parametrize("n_towns", [45, 600])
@pytest.mark.parametrize("search", [{}, {"cuts": 20}], ids=str)
def test_training_and_prediction_send_rows_the_same_way(n_towns, search):
    """Rows outside a tree's sample too, whose weights the leaves count."""
    frame, rng = mixed_frame(4000), np.random.default_rng(0)
    town = rng.integers(n_towns, size=4000)
    x = frame[["size", "colour"]].assign(town=town, rare=frame["score"] * (rng.random(4000) < 0.1))
    weight, y = rng.integers(4, size=4000), frame["score"] + 3 * np.sin(town)
    model = boost(x, y, weight=weight, categorical=["town"], trees=25, **search)
    for nodes, leaves in zip(linked_trees(model.forest), model.apply(x).T, strict=True):
        assert np.bincount(leaves, weight, len(nodes)).tolist() == [n.weight or 0 for n in nodes]
    assert {0, 1, 2, 3} <= set(model.forest.trees.feature)


@pytest.mark.parametrize(("depth", "loss"), [(2, "softmax"), (7, "logistic"), (14, "squared")])
@pytest.mark.parametrize("cuts", [None, -1])
@pytest.mark.parametrize("avx512", [False, True])  # either way runs on any CPU
def test_a_row_gets_the_same_answer_alone_and_in_a_large_batch(
    depth, loss, cuts, avx512, monkeypatch
):
    monkeypatch.setattr("rfcli.kernels.runtime.targets.has_avx512", lambda: avx512)
    x, y = sample(loss, 3000, 3)
    x[:, 1] = np.where(x[:, 0] > 0, 40, 0) + np.arange(3000) % 37
    x[::11, 0], x[::13, 1] = np.nan, np.nan
    settings = {"max_depth": depth, "cuts": cuts, "categorical": [2], "min_samples_leaf": 1}
    model = boost(x, y, loss, trees=12, **settings)
    x[5], x[6] = [np.inf, 1, -np.inf], [0, 1, np.nan]
    for rows in x, x.astype(np.float32):
        batch = answers(model, np.tile(rows, (8, 1)))
        assert np.array_equal(batch[:300], [answers(model, row) for row in rows[:300]])
    if loss == "squared":
        known = np.flatnonzero(~np.isnan(rows[:40, 1]))[7:]
        coded = rows[known].astype(float)
        coded[:, 1] = [model.features[1].categories.index(f"{value:.0f}") for value in coded[:, 1]]
        assert batch[known] == pytest.approx(all_leaf_values(model.forest, coded).sum(0)[:, 0])


@SEARCHES
@pytest.mark.parametrize("loss", ["logistic", "softmax"])
def test_probabilities_match_frequencies(loss, search):
    x, y = sample(loss, 40_000)
    shares = boost(x[:15_000], y[:15_000], loss, **search).predict_proba(x[15_000:])
    gaps = [
        own[part].mean() - (y[15_000:][part] == label).mean()
        for label, own in enumerate(shares.T)
        for part in np.array_split(np.argsort(own), 4)
    ]
    assert np.abs(gaps).mean() < 0.02


@SEARCHES
@pytest.mark.parametrize("level", [0.1, 0.5, 0.9])
def test_a_quantile_has_its_share_below_it(level, search):
    x, _ = sample("squared", 24_000)
    y = x[:, 0] + np.exp(x[:, 1] / 2) * np.random.default_rng(1).exponential(size=len(x))
    model = boost(x[:8000], y[:8000], "quantile", quantile=level, **search)
    is_below = y[8000:] < model.predict(x[8000:])
    for is_wide in x[8000:, 1] > 0, x[8000:, 1] < 0:
        assert is_below[is_wide].mean() == pytest.approx(level, abs=0.035)


@pytest.mark.parametrize("loss", ["huber", "absolute"])
def test_robust_losses_ignore_outliers(loss):
    x, _ = sample("squared")
    y = x[:, 0] + 100_000 * (np.arange(2000) % 40 == 0)
    errors = [np.abs(boost(x, y, each).predict(x) - x[:, 0]).mean() for each in (loss, "squared")]
    assert errors[0] < 0.2 < 10 < errors[1]


@SEARCHES
def test_poisson_keeps_the_total_and_stays_positive_in_any_unit(search):
    x, y = sample("poisson")
    y[x[:, 1] > 1] = 0
    predicted = boost(x, y, "poisson", **search).predict(x)
    assert predicted.min() > 0
    assert predicted.sum() == pytest.approx(y.sum(), rel=0.03)
    assert predicted[x[:, 1] > 1].mean() < 0.25
    assert boost(x, y / 2**20, "poisson", **search).predict(x) * 2**20 == pytest.approx(predicted)


@SEARCHES
@pytest.mark.parametrize("scale", [1e-90, 1e-6, 1e95])
def test_each_target_is_fitted_at_its_own_scale(scale, search):
    x, y = sample("squared", 600)
    settings = {"trees": 20, "split_variables": 4, **UNSAMPLED, **search}
    both = boost(x, np.column_stack([1e9 + y, scale * y]), **settings).predict(x)
    alone = boost(x, y, **settings).predict(x)
    assert both[:, 0] - 1e9 == pytest.approx(alone, abs=1e-4)
    assert both[:, 1] / scale == pytest.approx(alone, abs=1e-6)


@pytest.mark.parametrize("loss", ["logistic", "softmax", "squared", "quantile", "poisson"])
def test_a_weight_counts_as_repeated_rows(loss):
    x, y = sample(loss, 300)
    x, counts = x.round(1), np.random.default_rng(0).integers(4, size=300)
    settings = {"trees": 5, "max_depth": 2, "l2": 0, "min_samples_leaf": 1, **UNSAMPLED}
    settings |= {"quantile": 0.4321} if loss == "quantile" else {}
    weighted = boost(x, y, loss, weight=counts, **settings)
    repeated = boost(x.repeat(counts, 0), y.repeat(counts), loss, **settings)
    assert answers(weighted, x[counts > 0]) == pytest.approx(answers(repeated, x[counts > 0]))


def test_priors_and_signed_weights_move_the_probabilities():
    x, y = np.random.default_rng(0).normal(size=(6000, 2)), np.arange(6000) % 3
    model = boost(x, y, "softmax", priors=[1, 2, 5])
    assert model.predict_proba(x).mean(axis=0) == pytest.approx([1 / 8, 2 / 8, 5 / 8], abs=0.01)
    weight = np.where((y == 0) & (x[:, 0] > 0) & (np.arange(6000) % 4 == 0), -1, 1)
    shares = boost(x, y, "softmax", weight=weight, max_depth=1).predict_proba([[-1, 0], [1, 0]])
    assert shares[:, 0] == pytest.approx([1 / 3, 1 / 5], abs=0.04)


@SEARCHES
def test_limits_on_leaves(search):
    x, y = sample("squared")
    assert boost(x, y, trees=5, min_samples_leaf=70, **search).forest.trees.leaf_weight.min() >= 70
    spreads = [boost(x, y, trees=5, l2=l2, **search).predict(x).std() for l2 in (0, 2000)]
    assert spreads[1] < spreads[0] / 2


def test_rows_and_features_are_drawn():
    x, y = sample("squared", 4000, 6)
    y = y + 20 * x[:, 0]
    settings = {"trees": 60, "max_depth": 1, "shrinkage": 0.001, "bagged_fraction": 0.3}

    def share_of_best(**chosen):
        trees = boost(x, y, **settings, **chosen).forest.trees
        assert trees.leaf_weight.sum() / 60 == pytest.approx(1200, rel=0.02)
        return (trees.feature[::3] == 0).mean()

    assert share_of_best(split_variables=6) == 1
    assert share_of_best(split_variables=2) == pytest.approx(1 / 3, abs=0.15)
    x[:, 1] = x[:, 0] + x[:, 1] / 4
    assert 0.3 < share_of_best(split_variables=6, split_noise=0.7) < 0.9


@pytest.mark.parametrize("search", [{}, {"cuts": -1}], ids=str)
@pytest.mark.parametrize("loss", ["logistic", "squared", "absolute", "poisson"])
def test_monotone_holds_for_every_input(loss, search):
    x, y = sample(loss, 1500, 3)
    x[::9, 0], x[::7, 1] = np.nan, np.nan
    columns = {"age": x[:, 0], "other": x[:, 1], "debt, in $": x[:, 2]}
    model = boost(
        columns, y, loss, monotone="age=+, debt, in $=-", trees=60, shrinkage=0.3, **search
    )
    trees = model.forest.trees
    for place, sign in (0, 1), (2, -1):
        cuts = np.unique(trees.threshold[trees.feature == place].clip(-1e9, 1e9))
        rows = np.repeat(x[:40, None], len(cuts) + 2, axis=1)
        rows[:, :, place] = [-np.inf, *cuts, np.inf]
        found = answers(model, rows.reshape(-1, 3)).reshape(40, len(cuts) + 2, -1)[:, :, -1]
        assert (sign * np.diff(found) >= 0).all()
        assert np.ptp(found, axis=1).max() > 0.05


def test_the_flags_of_the_changelog_give_the_earlier_model():
    rows, saved = (Path(__file__).parents[1] / f"models/v4/gradient.{e}" for e in ("csv", "model"))
    flags = "--cuts 50 --max-depth 3 --min-node-size 0.5 --l2 0 --no-bagged-boost --trees 20"
    flags += " --shrinkage 0.05"
    run("rf-train", "--method", "gradient", "-d", rows, "--target", "y", *flags.split(), "-o", "m")
    earlier = rfcli.load(saved)
    assert rfcli.load("m").response(rows) == pytest.approx(earlier.response(rows), abs=1e-12)
    resumed = rfcli.train(rows, resume=earlier.trim(5), trees=20)
    assert resumed.response(rows) == pytest.approx(earlier.response(rows), abs=1e-12)


@given(
    seed=st.integers(0, 999), n_common=st.integers(1, 400), rare=st.sampled_from([0.01, 0.3, 0.9])
)
def test_no_bin_holds_much_more_than_its_share(seed, n_common, rare):
    rng = np.random.default_rng(seed)
    x = rng.integers(n_common, size=20_000) + rng.random(20_000) * (rng.random(20_000) < rare)
    data = training_data((x[:, None], x + 0.5), Reading(), "regression")
    codes = BinnedFeatures.encode(data, 255, 1).binned.by_feature[: len(x)]
    assert (np.diff(codes[np.argsort(x)].astype(int)) >= 0).all()
    assert np.bincount(codes).max() <= np.unique(x, return_counts=True)[1].max() + len(x) / 30


@pytest.mark.parametrize("loss", ["softmax", "absolute"])
@SEARCHES
def test_an_empty_bag_gives_a_leaf(loss, search):
    x, y = sample(loss, 40)
    model = boost(x, y, loss, trees=300, bagged_fraction=0.05, min_samples_leaf=1, **search)
    assert reloaded(model, "m").options.trees == 300


@pytest.mark.parametrize("loss", ["quantile", "poisson"])
def test_a_model_is_judged_by_its_own_loss(loss):
    x, y = sample("poisson")
    frame = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": y.astype(int)})
    frame[:1000].to_csv("train.csv", index=False)
    frame[1000:].to_csv("test.csv", index=False)
    flags = "--method", "gradient", "--loss", loss, "--monotone", "a=+", "--monotone", "b=-"
    assert (
        run_json("rf-train", *flags, "-d", "train.csv", "-o", "m")["settings"]["monotone"]
        == "a=+,b=-"
    )
    name, peer = {
        "quantile": ("pinball_loss", metrics.mean_pinball_loss),
        "poisson": ("poisson_deviance", metrics.mean_poisson_deviance),
    }[loss]
    expected = peer(y[1000:], rfcli.load("m").predict("test.csv"))
    assert run_json("rf-test", "-c", "m", "-d", "test.csv")[name] == [pytest.approx(expected)]


def test_tiny_and_constant_data(caplog):
    assert boost([[1.0]], [2.5]).predict([7.0]) == 2.5
    assert boost(np.arange(50.0)[:, None], np.full(50, 0.5), "huber").predict([7.0]) == 0.5
    assert "same answer" in caplog.text
    x = np.arange(30.0)[:, None]
    assert boost(x, ["a"] * 15 + ["b"] * 14 + ["c"]).predict([[3], [20]]).tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("loss", "settings", "message"),
    [
        ("softmax", {"loss": "logistic"}, "take softmax"),
        ("softmax", {"loss": "huber"}, "is for regression"),
        ("softmax", {"monotone": "x1=+"}, "one score"),
        ("softmax", {"signal_class": 1}, "two classes"),
        ("squared", {"loss": "softmax"}, "is for classification"),
        ("squared", {"loss": "poisson"}, "counts and rates"),
        ("squared", {"shrinkage": 3}, "below 2"),
        ("squared", {"bagged_boost": False, "bagged_fraction": 0.3}, "needs bagged_boost"),
        ("squared", {"quantile": 0.3}, "quantile and huber"),
        ("squared", {"balance_classes": True}, "no classes"),
        ("squared", {"cuts": 20, "bins": 30}, "different searches"),
        ("squared", {"monotone": "x1=up"}, r"a \+ or a -"),
        ("squared", {"monotone": {"x9": 1}}, "x9"),
        ("squared", {"monotone": "x1=+,x1=-"}, "two directions"),
        ("squared", {"monotone": "x2=+", "categorical": [2]}, "has categories"),
        ("squared", {"method": "forest", "validation": (np.ones((3, 4)), [1, 2, 3])}, "gradient"),
    ],
    ids=str,
)
def test_what_does_not_fit_is_refused(loss, settings, message):
    x, y = sample(loss, 100)
    with pytest.raises((OptionError, DataError), match=message):
        rfcli.train(
            x.round(), y, task=TASKS.get(loss, "regression"), **{"method": "gradient"} | settings
        )


def test_data_beyond_the_machine_is_refused(monkeypatch):
    monkeypatch.setattr(booster, "memory_limit", lambda: 100_000)
    with pytest.raises(DataError, match="GB on one machine"):
        boost(*sample("squared"))
