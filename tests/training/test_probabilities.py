"""A probability must match the frequency, and a ranking the truth."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from support import PENDIGITS, PENGUINS, reloaded, run, run_json

import rfcli
from rfcli.data.schema import Schema
from rfcli.model.output import Finished
from rfcli.prediction.answers import Answers
from rfcli.sklearn import BoostedTreesClassifier, RandomForestClassifier
from rfcli.training.forest.calibration import fit_calibration


def events(n_rows, cut, seed, noise=1.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_rows, 5))
    return x, (x[:, 0] + noise * rng.normal(size=n_rows) > cut).astype(int)


def test_calibration_keeps_the_labels_and_matches_the_frequency():
    later = PENDIGITS.with_suffix(".tes")
    model, plain = (rfcli.train(PENDIGITS, calibrate=c, trees=100) for c in (True, False))
    assert np.array_equal(model.predict_proba(later).argmax(axis=1), plain.predict(later))
    found, before = rfcli.evaluate(model, later), rfcli.evaluate(plain, later)
    assert found["log_loss"] < 0.75 * before["log_loss"]
    assert found["answers"].max(axis=1).mean() == pytest.approx(found["accuracy"], abs=0.02)
    assert before["answers"].max(axis=1).mean() < before["accuracy"] - 0.05
    model.save("m")
    hard = rfcli.load("m", voting="hard").predict_proba(later)
    assert hard * 100 == pytest.approx(np.rint(hard * 100))


@pytest.mark.parametrize("n_rows", [300, 30_000])
def test_the_fit_reaches_the_least_weighted_loss(n_rows):
    rng = np.random.default_rng(0)
    shares, weight = rng.dirichlet([0.4] * 3, n_rows), rng.uniform(1, 3, n_rows)

    def probabilities(floor, power):
        return (shares + floor) ** power / ((shares + floor) ** power).sum(axis=1, keepdims=True)

    y = (probabilities(0.1, 3).cumsum(axis=1) < rng.random((n_rows, 1))).sum(axis=1)

    def loss(point):
        return -np.average(np.log(probabilities(*point)[np.arange(n_rows), y]), weights=weight)

    best = minimize(lambda logs: loss(np.exp(logs)), [-2, 1]).fun
    assert loss(fit_calibration(shares, y, weight, 50)) == pytest.approx(best, rel=0.01)


def test_too_few_rows_or_trees_leave_the_shares():
    x, y = rfcli.read_data(PENGUINS)
    for rows, trees in (slice(None, None, 5), 200), (slice(None), 10):
        model = rfcli.train(x[rows], y[rows], task="classification", trees=trees)
        assert model.info()["calibration"] is None


def test_a_tie_by_rounding_keeps_its_class():
    shares = np.array([[0.5 - 2**-54, 0.5]])
    assert (
        Answers.of(Finished(np.full((1, 2), 0.5), shares), Schema(1, (0, 1))).values.argmax() == 1
    )


def test_the_estimator_calibrates_only_when_asked():
    x, y = rfcli.read_data(PENDIGITS)
    plain, calibrated = (
        RandomForestClassifier(random_state=0, **how).fit(x, y).predict_proba(x)
        for how in ({}, {"calibrate": True})
    )
    assert plain * 100 == pytest.approx(np.rint(plain * 100))
    assert calibrated.max(axis=1).mean() > plain.max(axis=1).mean()


@pytest.mark.parametrize(
    "how", [{"method": "gradient"}, {"method": "adaboost"}, {"tmva_options": "SkipNormalization"}]
)
def test_boosting_keeps_a_rare_class_rare(how):
    (x, y), later = events(8000, 2.48, 0), events(20_000, 2.48, 1)
    model = rfcli.train(x, y, **how)
    probabilities = reloaded(model, "m.xml").predict_proba(later[0])[:, 1]
    assert probabilities.mean() == pytest.approx(0.04, abs=0.01)
    assert rfcli.evaluate(model, later)["log_loss"] < 0.16  # the rate alone gives 0.168
    assert np.array_equal(probabilities > 0.5, model.response(later[0]) > 0)
    for name in "m.c", "m.onnx":
        assert model.convert(name, verify=later[0][:500]).startswith("Verified")


def test_only_samples_and_tmvas_options_balance_by_default():
    x, y = events(600, 1, 0)
    table = pd.DataFrame(x).add_prefix("x")
    table[y == 1].to_csv("s.csv", index=False)
    table[y == 0].to_csv("b.csv", index=False)
    table.assign(label=y).to_csv("all.csv", index=False)
    samples, gradient = ["--signal", "s.csv", "--background", "b.csv"], ["--method", "gradient"]
    for flags, expected in [
        ([*samples, *gradient], True),
        ([*samples, "--method", "adaboost"], True),
        ([*samples, *gradient, "--no-balance-classes"], False),
        (["-d", "all.csv", "--tmva-options", ""], True),
        (["-d", "all.csv", *gradient], False),
    ]:
        assert run_json("rf-train", *flags, "--trees", 3)["settings"]["balance_classes"] is expected


@pytest.mark.parametrize(("method", "least"), [("gradient", 0.8), ("adaboost", 0.45)])
def test_the_ranking_puts_the_real_feature_first(method, least):
    found = BoostedTreesClassifier(method=method).fit(*events(4000, 0, 0, noise=0.5))
    assert found.feature_importances_[0] > least > 3 * found.feature_importances_[1:].max()
    by_tmva = rfcli.analyze.importance(reloaded(found.model_, "m"), tmva_ranking=True)
    assert np.array_equal(by_tmva["importance"], found.tmva_ranking_)
    assert found.tmva_ranking_[0] < least


def test_gradient_boosting_gives_its_own_reason_to_stop():
    x, y = np.repeat([0.0, 1.0], 100)[:, None], np.repeat([1, 0, 1, 0], [20, 80, 80, 20])
    found = BoostedTreesClassifier(
        800, method="gradient", cuts=9, shrinkage=1, bagged_boost=False
    ).fit(x, y)
    assert found.stopped_because_ == "no allowed cut lowers the loss any further"


def test_an_export_for_tmva_tells_of_missing_values():
    rfcli.train(*events(200, 0, 0), method="gradient", trees=3).save("m")
    assert "-999" in run("rf-model", "convert", "m", "m.xml").stderr
    assert Path("m.xml").exists()


@pytest.mark.parametrize(
    ("settings", "reason"), [({"voting": "hard"}, "hard votes"), ({"trees": 5}, "too few rows")]
)
def test_a_calibration_that_was_asked_for_is_not_skipped_silently(settings, reason, caplog):
    rfcli.train(PENDIGITS, **{"trees": 40} | settings)
    rfcli.train(PENDIGITS, trees=40, calibrate=True)
    assert "changed nothing" not in caplog.text
    rfcli.train(PENDIGITS, calibrate=True, **{"trees": 40} | settings)
    assert f"changed nothing: {reason}" in caplog.text
