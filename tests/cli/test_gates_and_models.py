from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics
from support import ARM, MODEL_NAMES, PENGUINS, exact_tree, mixed_frame, run, run_json

import rfcli


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_metrics_match_scikit_learn(n_classes, is_weighted):
    train, test = (mixed_frame(seed=seed).assign(w=np.arange(400) % 5 + 0.5) for seed in (0, 1))
    if n_classes == 2:
        train, test = (frame.replace("middle", "low") for frame in (train, test))
    model = rfcli.train(
        train,
        target="kind",
        ignore="score",
        weight="w" if is_weighted else None,
        max_depth=3,
        trees=20,
    )
    model.save("m")
    test.to_csv("t", index=False)
    found, shares = run_json("rf-test", "-c", "m", "-d", "t"), model.predict_proba(test)
    y, how = test["kind"], {"sample_weight": test["w"] if is_weighted else None}
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(y, model.predict(test), **how))
    assert found["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(y, model.predict(test), **how)
    )
    assert found["log_loss"] == pytest.approx(metrics.log_loss(y, shares, **how))
    scores = shares[:, 1] if n_classes == 2 else shares
    assert found["roc_auc"] == pytest.approx(
        metrics.roc_auc_score(y, scores, multi_class="ovr", **how)
    )
    assert ("unweighted" in found) == is_weighted


@pytest.mark.parametrize(
    ("file", "gates", "status", "message"),
    [
        (PENGUINS, ["--fail-under", "roc_auc=0.9", "--fail-over", "error_rate=0.1"], 0, ""),
        (PENGUINS, ["--fail-under", "accuracy=1.01"], 1, "under the limit of 1.01"),
        (PENGUINS, ["--fail-under", "accuracy=nan"], 1, "under the limit"),
        (PENGUINS, ["--fail-over", "mse=1"], 1, "has no mse"),
        (PENGUINS, ["--fail-over", "logless=1"], 2, "Did you mean log_loss"),
        (PENGUINS, ["--fail-over", "log_loss"], 2, "a metric and its limit"),
        (ARM, ["--fail-over", "mse=1"], 1, "over the limit of 1."),
    ],
)
def test_gates(file, gates, status, message):
    rfcli.train(file, trees=9).save("m")
    assert (
        message in run("rf-test", "-c", "m", "-d", file, "-o", "out", *gates, status=status).stderr
    )
    assert Path("out").exists() == (status == 0)


def test_labels_that_training_never_saw():
    exact_tree({"v": [1, 2]}, ["low", "high"], split_variables=1).save("m")
    Path("t").write_text("v,label\n1,LOW.\n2,high\n2,huge\n")
    result = run("rf-test", "-c", "m", "-d", "t", "--target", "label")
    assert "'LOW.' counts as 'low'" in result.stderr
    assert "training never saw: 'huge' (1)" in result.stderr
    assert "huge     1    0     0" in result.stdout
    Path("t").write_text("v,label\n1,a\n2,b\n")
    assert (
        "The model knows 'high', 'low'"
        in run("rf-test", "-c", "m", "-d", "t", "--target", 2, status=1).stderr
    )


def test_info_and_conversions_keep_the_model():
    frame = mixed_frame()
    model = rfcli.train(frame, target="score", ignore="kind", trees=4)
    model.save(previous := "first")
    for name, format in zip(MODEL_NAMES[::-1], ["text", "xml", "native"], strict=True):
        run("rf-model", "convert", previous, previous := name)
        facts = run_json("rf-model", "info", name)
        assert (facts["format"], facts["trees"], facts["targets"]) == (format, 4, ["score"])
    assert Path(previous).read_bytes() == Path("first").read_bytes()
    assert (
        "colour: category (blue, green, red, white)"
        in run("rf-model", "info", "-c", previous).stdout
    )


def test_a_tree_as_text_and_for_graphviz():
    rows = {
        'a "b"': [1, 2, 3, None],
        "when": ["2024-01-01"] * 3 + ["2024-01-03"],
        "pet": list("xyxx"),
    }
    rfcli.train(
        rows,
        ["no", "yes", "no", "no"],
        trees=1,
        bootstrap=False,
        min_samples_split=1,
        split_variables=3,
    ).save("m")
    assert (
        run("rf-model", "tree", "m").stdout
        == "pet in {y} ?\n  yes: yes: 1 (weight 1)\n  no: no: 1 (weight 3)\n"
    )
    rfcli.train(rows, [1, 1, 0, 1], features=1, trees=1, bootstrap=False, min_samples_split=1).save(
        "m"
    )
    assert (
        '0 [label="a \\"b\\" <= 2.5 or missing ?"];\n'
        in run("rf-model", "tree", "m", "--format", "dot").stdout
    )
    assert "trees 0 to 0" in run("rf-model", "tree", "m", "--tree", 1, status=1).stderr
