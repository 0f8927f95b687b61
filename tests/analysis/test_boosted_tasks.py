"""Every command takes gradient boosting for each task, or says why it does not."""

import numpy as np
import pytest
from support import mixed_frame, reloaded, run, run_json

import rfcli
from rfcli import analyze

FRAME = mixed_frame(1000).assign(noise=np.random.default_rng(5).normal(size=1000))
FRAME = FRAME.assign(count=np.exp(FRAME["score"] / 2).round(), is_high=FRAME["score"] > 0)
FEATURES = ["size", "colour", "noise"]
KINDS = {
    "logistic": {"target": "is_high"},
    "softmax": {"target": "kind"},
    "two-class softmax": {"target": "is_high", "loss": "softmax"},
    "squared": {"target": "score"},
    "poisson": {"target": "count", "loss": "poisson", "task": "regression"},
    "two targets": {"target": ["score", "count"], "loss": "huber"},
}
DATA = "-c", "m.rf", "-d", "test.csv"


@pytest.fixture(params=KINDS)
def model(request):
    FRAME[:600].to_csv("train.csv", index=False)
    FRAME[600:].to_csv("test.csv", index=False)
    settings = {"method": "gradient", "trees": 30, "max_depth": 3, "shrinkage": 0.2}
    return reloaded(
        rfcli.train("train.csv", features=FEATURES, **settings, **KINDS[request.param]), "m.rf"
    )


def answers(model, x):
    found = model.predict_proba(x) if model.task == "classification" else model.predict(x)
    return found.reshape(len(found), -1)


def test_shap_values_add_up_in_the_unit_of_the_link(model):
    result = analyze.explain(model, "test.csv")
    scores, expected = result["prediction"].reshape(400, -1), answers(model, "test.csv")
    if model.options.loss == "logistic":
        assert scores[:, 0] == pytest.approx(np.log(expected[:, 1] / expected[:, 0]))
    elif model.options.loss == "softmax":
        assert np.exp(scores) / np.exp(scores).sum(1, keepdims=True) == pytest.approx(expected)
    else:
        assert scores == pytest.approx(
            np.log(expected) if model.options.loss == "poisson" else expected
        )
    sizes = result["mean_absolute"]
    assert sizes["size"] > 2 * sizes["noise"]


def test_importance_finds_the_noise(model):
    for result in (
        analyze.importance(model, "test.csv", per_class=True),
        analyze.importance(model, impurity=True),
    ):
        size, colour, noise = result["importance"]
        assert min(size, colour) > 2 * abs(noise)


def test_curves_and_trimming_count_rounds(model):
    curve, name = analyze.curve(model, "test.csv"), "error_rate" if len(model.classes) else "mse"
    column = next(values for key, values in curve.table.items() if key.startswith(name))
    run("rf-model", "trim", "m.rf", "-n", 7, "-o", "m.rf.7")
    trimmed = run_json("rf-test", "-c", "m.rf.7", "-d", "test.csv")
    assert curve["trees"].tolist() == list(range(1, 31))
    assert column[6] == pytest.approx(np.ravel(trimmed[name])[0])
    assert trimmed["trees"] == 7 * model.info()["trees_per_round"]


def test_exports_agree(model):
    for name in "m.c", "m.onnx":
        assert "Verified" in model.convert(name, verify="test.csv")


def test_the_other_commands(model):
    assert "prediction" in run("rf-predict", *DATA).stdout
    assert "value" in run("rf-model", "tree", "m.rf", "--tree", model.n_trees - 1).stdout
    assert "Loss:" in run("rf-model", "info", "m.rf").stdout
    assert "size" in run("rf-analyze", "dependence", *DATA, "--feature", "size").stdout
    run("rf-report", "-c", "m.rf", "-d", "train.csv", "--test", "test.csv", "-o", "page.html")
    refused = [
        ("rf-model", "merge", "m.rf", "m.rf", "-o", "both.rf"),
        ("rf-model", "convert", "m.rf", "m.yml"),
        ("rf-analyze", "outliers", *DATA),
        ("rf-analyze", "proximity", *DATA),
    ]
    for command in refused:
        assert any(word in run(*command, status=1).stderr for word in ("boosted", "forest"))
    assert "regression forest" in run("rf-predict", *DATA, "--interval", 0.9, status=1).stderr


@pytest.mark.parametrize("kind", ["softmax", "two targets"])
def test_tuning_judges_by_the_loss(kind):
    settings = {"method": "gradient", "features": FEATURES, **KINDS[kind]}
    sweep = {"shrinkage": [1e-4, 0.1]}
    result = analyze.tune(FRAME, sweep=sweep, trees=60, max_depth=3, min_samples_leaf=5, **settings)
    assert result["best"]["shrinkage"] == 0.1
    again = rfcli.train(FRAME, **settings | result["settings"])
    assert again.options.trees == result["best"]["trees"]
