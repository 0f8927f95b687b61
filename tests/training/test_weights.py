"""Weights and priors must reach the answer."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score
from support import MODEL_NAMES, mixed_frame, reloaded, run

import rfcli
from rfcli.data.inputs import training_data
from rfcli.sklearn import RandomForestClassifier, RandomForestRegressor
from rfcli.training.forest.bagging import redraw_bags

X, LATER = np.random.default_rng(0).normal(size=(2, 4000, 5))
LABELS, AMOUNTS = np.arange(4000) % 2, np.random.default_rng(1).normal(size=4000)


@pytest.mark.parametrize("calibrate", [False, True])
@pytest.mark.parametrize("how", [{"weight": 1 + 8 * LABELS}, {"priors": [1, 9]}])
def test_a_heavy_class_gets_its_share_of_noise(how, calibrate):
    model = rfcli.train(X, LABELS, calibrate=calibrate, **how)
    assert model.predict_proba(LATER)[:, 1].mean() == pytest.approx(0.9, abs=0.04)
    assert np.array_equal(model.predict(LATER), model.predict_proba(LATER).argmax(axis=1))


def test_the_out_of_bag_error_follows_the_weights():
    assert rfcli.train(X, LABELS, weight=1 + 8 * LABELS).oob_error == pytest.approx(0.1, abs=0.01)


def test_regression_on_noise_gives_the_weighted_mean_and_intervals():
    weight = 1 + 8 * (AMOUNTS > 0)
    model = rfcli.train(X, AMOUNTS, weight=weight)
    assert model.predict(LATER).mean() == pytest.approx(np.average(AMOUNTS, 0, weight), abs=0.05)
    lower, upper = model.predict_interval(LATER, 0.8)
    is_inside = (lower <= AMOUNTS) & (upper >= AMOUNTS)
    assert np.average(is_inside, weights=weight) == pytest.approx(0.8, abs=0.03)


def test_the_estimators_follow_their_weights():
    by_class = RandomForestClassifier(class_weight={0: 1, 1: 9}, oob_score=True, random_state=0)
    by_class.fit(X, LABELS)
    assert by_class.predict_proba(LATER)[:, 1].mean() == pytest.approx(0.9, abs=0.04)
    assert by_class.oob_decision_function_[:, 1].mean() == pytest.approx(0.9, abs=0.04)
    by_row = RandomForestRegressor(max_features=2, oob_score=True, random_state=0)
    by_row.fit(X, AMOUNTS, 1 + 8 * (AMOUNTS > 0))
    assert by_row.oob_prediction_.mean() == pytest.approx(0.64, abs=0.08)


def test_a_callable_oob_score_is_used():
    y = np.where(X[:, 0] + AMOUNTS > 2, "yes", "no")
    forest = RandomForestClassifier(oob_score=balanced_accuracy_score, random_state=0).fit(X, y)
    predicted = forest.classes_[forest.oob_decision_function_.argmax(axis=1)]
    assert forest.oob_score_ == balanced_accuracy_score(y, predicted) < 0.8


def test_balanced_priors_find_a_rare_class():
    noise = np.random.default_rng(2).normal(size=(2, 4000))
    y, later_y = X[:, 0] + noise[0] > 2.33, LATER[:, 0] + noise[1] > 2.33
    plain, balanced = (
        rfcli.evaluate(rfcli.train(X, y, priors=priors), (LATER, later_y))["balanced_accuracy"]
        for priors in (None, "balanced")
    )
    assert plain < 0.63
    assert balanced > 0.76


def test_balanced_priors_on_bank_marketing(shared):
    table = pd.read_csv(shared / "data/raw/bank_marketing.csv.gz", sep=";")
    data = training_data((table.drop(columns="y"), table["y"]))
    x, y = data.x, data.y
    is_test = np.arange(len(y)) % 4 == 0
    categorical = (np.flatnonzero(data.schema.is_categorical()) + 1).tolist()
    model = rfcli.train(x[~is_test], y[~is_test], priors="balanced", categorical=categorical)
    assert rfcli.evaluate(model, (x[is_test], y[is_test]))["balanced_accuracy"] > 0.87


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_answer_is_the_ratio_of_the_leaves_weighted_sums(task):
    x, weight = X[:200], np.random.default_rng(3).lognormal(size=200)
    y = np.digitize(x[:, 0] + AMOUNTS[:200], [-2, -1, 0, 1]) if task[0] == "c" else x[:, :2] ** 2
    model = rfcli.train(x, y, task=task, weight=weight, trees=7, calibrate=False)
    copies = redraw_bags(training_data((x, y, weight), task=task), model.forest, 1)
    is_together = model.apply(LATER[:50]).T[:, :, None] == model.apply(x).T[:, None, :]
    in_leaf = is_together * copies[:, None, :]
    pooled = (in_leaf * weight / in_leaf.sum(axis=2, keepdims=True)).sum(axis=0)
    expected = pooled @ (np.eye(5)[y] if task[0] == "c" else y) / pooled.sum(axis=1, keepdims=True)
    found = model.predict_proba(LATER[:50]) if task[0] == "c" else model.predict(LATER[:50])
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(("target", "other"), [("kind", "score"), ("score", "kind")])
def test_every_file_export_and_explanation_has_the_weights(target, other):
    frame = mixed_frame().drop(columns=other).assign(w=np.random.default_rng(4).lognormal(size=400))
    model = rfcli.train(frame, target=target, weight="w", trees=40)
    assert target == "score" or model.info()["calibration"]

    def answers(model):
        return model.predict_proba(frame) if target == "kind" else model.predict(frame)

    for name in MODEL_NAMES:
        assert np.array_equal(answers(reloaded(model, name)), answers(model))
    for name in "m.c", "m.onnx":
        assert model.convert(name, verify=frame).startswith("Verified on 400 rows")
    explained = rfcli.analyze.explain(model, frame)
    assert explained["prediction"] == pytest.approx(answers(model).ravel(), abs=1e-8)


def test_a_weighted_and_a_plain_forest_merge():
    heavy = rfcli.train(X[:300], AMOUNTS[:300] + 10, weight=3 + X[:300, 0] / 1e9, trees=5)
    plain = rfcli.train(X[300:600], AMOUNTS[300:600], trees=5, seed=1)
    expected = (3 * heavy.predict(LATER) + plain.predict(LATER)) / 4
    for name in MODEL_NAMES:
        assert reloaded(rfcli.merge([plain, heavy]), name).predict(LATER) == pytest.approx(expected)


@pytest.mark.parametrize("format", ["xml", "text", "opencv"])
def test_tools_that_count_trees_alike_need_permission(format):
    rfcli.train(X[:200], LABELS[:200], priors=[1, 9], trees=3, voting="hard").save("m")
    command = "rf-model", "convert", "m", "out", "--to", format
    assert "weights or priors" in run(*command, status=1).stderr
    assert "weights or priors" in run(*command, "--allow-changes").stderr


def test_boosted_explanations_count_a_weight_as_repeated_rows():
    x, y = np.repeat([0.0, 1.0], 100)[:, None], np.repeat([1, 0, 1, 0], [20, 80, 80, 20])
    model = rfcli.train(
        x, y, weight=1 + 8 * x[:, 0], method="gradient", trees=800, bagged_boost=False
    )
    base = rfcli.analyze.explain(model, x)["base_value"][0]
    assert base == pytest.approx(0.8 * np.log(4), abs=1e-4)
