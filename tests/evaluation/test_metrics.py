import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support import run, run_json

import rfcli


def labelled(n_classes, n_rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_rows, 3))
    y = np.digitize(x[:, 0] + rng.normal(size=n_rows), np.linspace(0.5, 1.5, n_classes - 1))
    return x, y


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("n_classes", "positive"), [(2, None), (2, 0), (4, None)])
def test_metrics_of_classes_are_scikit_learns(n_classes, positive, is_weighted):
    model = rfcli.train(
        *labelled(n_classes, 500, 0), task="classification", trees=20, positive_class=positive
    )
    x, y = labelled(n_classes, 700, 1)
    weight = np.random.default_rng(0).random(700) if is_weighted else None
    found, shares, labels = (
        rfcli.evaluate(model, (x, y, weight)),
        model.predict_proba(x),
        model.predict(x),
    )
    how, own = {"sample_weight": weight}, 1 if positive is None else positive
    averaged = how | (
        {"pos_label": own} if n_classes == 2 else {"average": "macro", "zero_division": 0}
    )
    areas = [metrics.average_precision_score(y == c, shares[:, c], **how) for c in range(n_classes)]
    squares = np.average(np.square(shares - np.eye(n_classes)[y]).sum(axis=1), weights=weight)
    expected = {
        "precision": metrics.precision_score(y, labels, **averaged),
        "recall": metrics.recall_score(y, labels, **averaged),
        "f1": metrics.f1_score(y, labels, **averaged),
        "mcc": metrics.matthews_corrcoef(y, labels, **how),
        "pr_auc": areas[own] if n_classes == 2 else np.mean(areas),
        "brier": metrics.brier_score_loss(y, shares[:, 1], **how) if n_classes == 2 else squares,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    frequencies = np.bincount(y, weight) / np.bincount(y, weight).sum()
    assert found["baseline"]["accuracy"] == pytest.approx(frequencies.max())
    assert found["baseline"]["log_loss"] == pytest.approx(-frequencies @ np.log(frequencies))
    assert found["baseline"]["roc_auc"] == pytest.approx(0.5)


def test_metrics_of_amounts_are_scikit_learns():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(900, 2))
    y, weight = np.exp(x[:, 0] + rng.normal(size=900)), rng.random(400)
    model = rfcli.train(x[:500], y[:500], trees=30)
    x, y, how = x[500:], y[500:], {"sample_weight": weight}
    found = rfcli.evaluate(
        model, (x, y, weight), metric=["rmsle", "poisson_deviance"], quantiles=[0.1, 0.8]
    )
    for name, peer in [
        ("rmse", metrics.root_mean_squared_error),
        ("rmsle", metrics.root_mean_squared_log_error),
        ("poisson_deviance", metrics.mean_poisson_deviance),
    ]:
        assert found[name] == [pytest.approx(peer(y, model.predict(x), **how))]
    for own, bound in zip(
        found["quantiles"], model.predict_quantiles(x, [0.1, 0.8]).T, strict=True
    ):
        loss = metrics.mean_pinball_loss(y, bound, alpha=own["level"], **how)
        assert own["pinball_loss"] == [pytest.approx(loss)]
        assert own["share_below"] == [pytest.approx(np.average(y <= bound, weights=weight))]
    assert found["baseline"]["mse"] == [pytest.approx(np.cov(y, aweights=weight, ddof=0))]


@pytest.mark.parametrize("copies", [1, 6])
def test_confidence_intervals_hold_the_truth_95_times_in_100(copies):
    """Also where each row comes several times, as a group."""
    model = rfcli.train(*labelled(2, 500, 0), trees=20)
    truth, names = (
        rfcli.evaluate(model, labelled(2, 100_000, 1)),
        ["error_rate", "roc_auc", "brier", "f1"],
    )
    held = []
    for seed in range(2, 152):
        x, y = (part.repeat(copies, 0) for part in labelled(2, 300, seed))
        found = rfcli.evaluate(model, (x, y, None, np.arange(len(y)) // copies))["confidence"]
        held.append([found[name][0] <= truth[name] <= found[name][1] for name in names])
    assert np.mean(held, axis=0) == pytest.approx(0.95, abs=0.045)


def test_intervals_of_many_rows_have_the_textbooks_width():
    model = rfcli.train(*labelled(2, 500, 0), trees=5)
    found = rfcli.evaluate(model, labelled(2, 300_000, 1))
    rate = found["error_rate"]
    expected = 2 * 1.96 * np.sqrt(rate * (1 - rate) / 300_000)
    assert np.ptp(found["confidence"]["error_rate"]) == pytest.approx(expected, rel=0.3)


def test_any_metric_gates_stops_and_ranks():
    x, y = labelled(2, 2000, 0)
    pd.DataFrame(x).add_prefix("v").assign(label=y).to_csv("t.csv", index=False)
    flags = "-d", "t.csv", "--metric", "pr-auc", "-o", "m"
    stopped = run_json("rf-train", *flags, "--stop-error", 0.3)
    assert (stopped["trees"], stopped["stopped_because"]) == (
        10,
        "the out-of-bag PR AUC reached 0.3",
    )
    assert run_json("rf-train", *flags, "--stop-error", 0.99, "--trees", 30)["trees"] == 30
    assert (
        "mcc is"
        in run("rf-test", "-c", "m", "-d", "t.csv", "--fail-under", "mcc=0.9", status=1).stderr
    )
    ranked = run_json("rf-analyze", "importance", "-c", "m", "-d", "t.csv", "--metric", "roc_auc")
    area = run_json("rf-test", "-c", "m", "-d", "t.csv")["roc_auc"]
    assert ranked["table"]["importance"] == pytest.approx([area - 0.5, 0, 0], abs=0.03)
    boosted = run_json("rf-train", *flags, "--method", "gradient")
    curve = boosted["validation"]
    assert curve["measure"] == "1 - PR AUC"
    assert 1 - min(curve["loss"]) == pytest.approx(boosted["unseen"]["pr_auc"], abs=0.02)
    assert "has no rmse" in run("rf-train", "-d", "t.csv", "--metric", "rmse", status=1).stderr


def test_boosting_by_f1_waits_for_the_first_rare_event():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(8000, 2))
    model = rfcli.train(x, x[:, 0] > 2.2, method="gradient", metric="f1", shrinkage=0.002)
    assert model.predict([[3.0, 0.0]])[0]
