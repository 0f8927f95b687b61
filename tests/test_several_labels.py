"""Several columns of labels, through the commands and Python."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support import mixed_frame, reloaded, run, run_json

import rfcli


@pytest.fixture
def frame():
    frame = mixed_frame(900)
    frame["is_large"] = np.where(frame["size"] > 0.5, "yes", "no")
    frame[:600].drop(columns="score").to_csv("train.csv", index=False)
    frame[600:].to_csv("test.csv", index=False)
    return frame


def test_train_predict_and_test(frame):
    trained = run_json("rf-train", "-d", "train.csv", "--target", "kind,is_large", "-o", "m.rf")
    assert trained["classes"] == [["high", "low", "middle"], ["no", "yes"]]
    run("rf-predict", "-c", "m.rf", "-d", "test.csv", "--proba", "-o", "p.csv")
    found, test = pd.read_csv("p.csv"), frame[600:].reset_index()
    summary = run_json("rf-test", "-c", "m.rf", "-d", "test.csv", "--fail-under", "accuracy=0.6")
    is_right = np.array([found[f"prediction_{name}"] == test[name] for name in summary["targets"]])
    assert summary["accuracy"] == pytest.approx(is_right.mean(axis=1))
    assert summary["exact_match"] == pytest.approx(is_right.all(axis=0).mean())
    assert summary["log_loss"][0] == pytest.approx(
        metrics.log_loss(test["kind"], found.filter(like="p_kind")), rel=0.05
    )
    assert trained["oob_error"] == pytest.approx(1 - is_right.mean(), abs=0.04)
    assert "exact_match" in run("rf-test", "-c", "m.rf", "-d", "test.csv", "-o", "lines.txt").stdout
    assert (
        Path("lines.txt")
        .read_text()
        .splitlines()[1]
        .startswith("[{kind},{is_large}]".format(**test.loc[0]))
    )
    assert "classes of is_large: no, yes" in run("rf-model", "info", "m.rf").stdout


def test_the_analyses_take_it(frame):
    model = rfcli.train("train.csv", target=["kind", "is_large"], trees=30)
    assert rfcli.analyze.importance(model, "test.csv")["importance"].argmax() == 0
    assert rfcli.analyze.curve(model, "train.csv")["error_rate"][-1] == pytest.approx(
        model.oob_error
    )
    assert (
        np.diff(rfcli.analyze.dependence(model, "test.csv", "size")["p_is_large_yes"][:-1]).sum()
        > 0.7
    )
    explained = rfcli.analyze.explain(model, "test.csv", rows=0)
    assert explained["prediction"] == pytest.approx(np.hstack(model.predict_proba("test.csv"))[0])
    tuned = rfcli.analyze.tune(
        "train.csv", target=["kind", "is_large"], trees=30, metric="error_rate"
    )
    assert tuned["best_loss"] <= model.oob_error
    rfcli.analyze.report(model, "train.csv", "r.html", "test.csv")
    assert "Error rate of is_large" in Path("r.html").read_text()


def test_columns_keep_their_types_and_a_row_needs_all_its_labels():
    x, y = (
        np.arange(40.0)[:, None],
        {"word": ["a"] * 20 + ["b"] * 19 + [None], "number": [3, 7] * 20},
    )
    model = rfcli.train(x, y, task="classification", bootstrap=False, min_samples_split=1, trees=1)
    assert model.forest.n_training_rows == 39
    assert reloaded(model, "m.rf").predict([21.0]).tolist() == ["b", 7]
    found = rfcli.evaluate(
        model, (x[:2] + 0.1, {"word": ["a", "new"], "number": [3, 7]}), in_sample=True
    )
    assert found["accuracy"] == [0.5, 1]


@pytest.mark.parametrize("priors", ["balanced", "balanced_subsample"])
def test_priors_balance_each_label(priors):
    rng = np.random.default_rng(0)
    x, y = rng.random((3000, 1)), rng.random((3000, 2)) < [0.1, 0.7]
    model = rfcli.train(x, y, task="classification", priors=priors, max_depth=2, trees=20)
    assert np.hstack(model.predict_proba(x)).mean(axis=0) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "gradient"},
        {"voting": "hard"},
        {"stratify": True},
        {"priors": [1, 2]},
        {"monotone": "size=+"},
    ],
    ids=str,
)
def test_what_takes_one_column_says_so(frame, settings):
    with pytest.raises(rfcli.OptionError, match=r"columns? of labels|two classes"):
        rfcli.train("train.csv", target=["kind", "is_large"], **settings)


def test_other_tools_formats_are_refused_before_training(frame):
    found = run("rf-train", "-d", "train.csv", "--target", "kind,is_large", "-o", "m.xml", status=1)
    assert "several columns of labels" in found.stderr


def test_settings_that_cannot_apply_are_refused(tmp_path):
    x = np.random.default_rng(0).random((40, 2))
    labels = np.where(x > 0.5, "yes", "no")
    rfcli.train(x, labels, trees=2).save(tmp_path / "m.rf")
    for call, words in [
        (lambda: rfcli.load(tmp_path / "m.rf", voting="hard"), "does not apply"),
        (lambda: rfcli.train(x, labels, calibrate=True), "one column"),
        (lambda: rfcli.train(x, x[:, 0], criterion="entropy"), "holds fractions"),
        (lambda: rfcli.train(x, labels[:, 0], criterion="poisson"), "holds words"),
        (lambda: rfcli.train(x, x[:, 0], monotone="x1=+", weighted_vote=True), "excludes"),
        (
            lambda: rfcli.merge(
                [rfcli.train(x, x[:, 0], monotone="x1=+"), rfcli.train(x, x[:, 0], seed=1)]
            ),
            "monotone features",
        ),
    ]:
        with pytest.raises(rfcli.RfcliError, match=words):
            call()
