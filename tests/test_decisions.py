"""Thresholds, costs and transformed targets, from training to the exports."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support import reloaded, run, run_json

import rfcli

METHODS = ["forest", "gradient", "adaboost"]


def campaign(n_rows, seed, labels=("no", "yes")):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_rows, 2))
    edges = np.linspace(1.5, 2.5, len(labels) - 1)
    y = np.array(labels)[np.digitize(x[:, 0] + rng.normal(size=n_rows), edges)]
    return pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "label": y})


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("positive", ["yes", "no"])
def test_a_threshold_decides_by_every_route(method, positive):
    test, threshold = campaign(500, 1), 0.2 if positive == "yes" else 0.9
    settings = {"method": method, "trees": 40, "threshold": threshold, "positive_class": positive}
    model = reloaded(rfcli.train(campaign(1500, 0), **settings), "m")
    shares = model.predict_proba(test)[:, int(positive == "yes")]
    assert np.array_equal(model.predict(test) == positive, shares >= threshold)
    assert ((shares >= threshold) != (shares > 0.5)).any()
    test.to_csv("t.csv", index=False)
    run("rf-predict", "-c", "m", "-d", "t.csv", "-o", "p.csv")
    assert (pd.read_csv("p.csv")["prediction"] == model.predict(test)).all()
    recall = metrics.recall_score(test["label"], model.predict(test), pos_label=positive)
    assert run_json("rf-test", "-c", "m", "-d", "t.csv")["recall"] == pytest.approx(recall)
    for name in "m.c", "m.onnx":
        assert "Verified" in model.convert(name, verify=test)
    assert np.array_equal(reloaded(model, "m.xml").predict(test), model.predict(test))


@pytest.mark.parametrize("positive", [0, 1])
def test_a_probability_on_the_threshold_is_positive(positive):
    y = np.array([positive] + [1 - positive] * 3)
    model = rfcli.train(
        np.ones((4, 1)), y, trees=1, bootstrap=False, threshold=0.25, positive_class=positive
    )
    assert model.predict([1.0]) == positive
    model.save("m.onnx")
    session = pytest.importorskip("onnxruntime").InferenceSession("m.onnx")
    assert session.run(["label"], {"x": np.ones((1, 1))})[0] == [positive]


@pytest.mark.parametrize("method", METHODS[:2])
def test_costs_lower_the_cost(method):
    training, test = campaign(3000, 0), campaign(5000, 1)
    model = rfcli.train(training, method=method, costs={"fp": 1, "fn": 9})
    assert model.info()["threshold"] == pytest.approx(0.1)
    is_yes, said_yes = test["label"] == "yes", model.predict(test) == "yes"
    cost = (9 * (is_yes & ~said_yes) + (said_yes & ~is_yes)).mean()
    assert rfcli.evaluate(model, test)["cost"] == pytest.approx(cost)
    model.save("m")
    assert cost < 0.75 * rfcli.evaluate(rfcli.load("m", threshold=0.5), test)["cost"]
    if method == "forest":
        assert model.oob_error == pytest.approx(rfcli.evaluate(model, training)["error_rate"])


def test_costs_of_three_classes():
    labels, costs = ("a", "b:1", "c"), np.array([[0, 1, 1], [4, 0, 4], [20, 2, 0]])
    model = rfcli.train(campaign(1500, 0, labels), costs="c:a=20, c=2, b:1=4", trees=30)
    test = campaign(500, 1, labels)
    cheapest = np.array(labels)[(model.predict_proba(test) @ costs).argmin(axis=1)]
    assert np.array_equal(reloaded(model, "m").predict(test), cheapest)
    for name in "m.c", "m.onnx":
        assert "Verified" in model.convert(name, verify=test)
    with pytest.raises(rfcli.RfcliError, match="threshold or costs"):
        model.convert("m.xml", "xml")


def test_the_threshold_analysis_finds_what_a_model_then_does():
    campaign(2000, 0).to_csv("t.csv", index=False)
    run("rf-train", "-d", "t.csv", "-o", "m")
    data = "-d", "t.csv", "--costs", "fp=1,fn=5"
    found = run_json("rf-analyze", "threshold", "-c", "m", *data, "--plot", "p.png")
    best = found["best"]
    assert best["cost"] == min(found["table"]["cost"]) < found["current"]["cost"]
    assert found["current"]["f1"] == pytest.approx(
        run_json("rf-test", "-c", "m", "-d", "t.csv")["f1"]
    )
    run("rf-model", "convert", "m", "cut.rf", "--threshold", best["threshold"], *data[2:])
    tested = run_json("rf-test", "-c", "cut.rf", "-d", "t.csv")
    assert all(tested[k] == pytest.approx(best[k]) for k in ("precision", "recall", "cost"))
    with pytest.raises(rfcli.ModelError, match="threshold or costs"):
        rfcli.merge([rfcli.load("cut.rf"), rfcli.train("t.csv", seed=1)])


@pytest.mark.parametrize("method", METHODS[:2])
@pytest.mark.parametrize(
    ("transform", "there", "back"), [("log", np.log, np.exp), ("log1p", np.log1p, np.expm1)]
)
def test_a_transform_is_training_on_the_logarithm(method, transform, there, back):
    rng = np.random.default_rng(0)
    x, later = rng.normal(size=(2, 400, 3))
    y = np.exp(3 + x[:, 0] + rng.normal(size=400) / 3)
    model = rfcli.train(x, y, method=method, target_transform=transform)
    plain, loaded = rfcli.train(x, there(y), method=method), reloaded(model, "m")
    assert loaded.predict(later) == pytest.approx(back(plain.predict(later)))
    explained = rfcli.analyze.explain(loaded, later)
    assert explained["output"][0] == f"{transform}(y1)"
    assert explained["prediction"] == pytest.approx(plain.predict(later))
    for name in "m.c", "m.onnx":
        assert "Verified" in loaded.convert(name, verify=later)
    if method == "forest":
        assert loaded.predict_quantiles(later) == pytest.approx(
            back(plain.predict_quantiles(later))
        )
        assert model.oob_mse == pytest.approx(rfcli.evaluate(model, (x, y))["mse"])
        own, expected = (
            rfcli.analyze.importance(model, (x, y)),
            rfcli.analyze.importance(plain, (x, there(y))),
        )
        assert own["importance"] == pytest.approx(expected["importance"])
    with pytest.raises(rfcli.RfcliError, match="log"):
        model.convert("other.xml", "opencv" if method == "forest" else "tmva")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"costs": "fp=1,fm=3"}, "'fm', which is no kind"),
        ({"costs": "fp=1,no:yes=3"}, "twice"),
        ({"costs": "fp=0"}, "must cost more"),
        ({"costs": "10"}, "as in fp=1"),
        ({"costs": "fn=3", "priors": "balanced"}, "not be the cheapest"),
        ({"threshold": 30}, "from 1e-12 to 1"),
        ({"positive_class": "maybe"}, "neither of no, yes"),
        ({"metric": "cost"}, "needs costs"),
        ({"target": "a", "threshold": 0.3}, "two classes"),
        ({"target": "a", "target_transform": "log"}, "above 0"),
        ({"target_transform": "log"}, "holds words"),
        ({"target_transform": "log", "task": "classification"}, "is for regression"),
    ],
)
def test_refusals(keywords, message):
    with pytest.raises(rfcli.RfcliError, match=message):
        rfcli.train(campaign(100, 0), **keywords)
