"""Every method and task with every pair of further features works, or is refused by name."""

import itertools
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import rfcli
from rfcli.data.inputs import training_data
from rfcli.evaluation.samples import feature_rows
from rfcli.settings.reading import Reading
from rfcli.tables.matrix import dense

METHODS = "forest", "adaboost", "gradient"
TASKS = {
    "two classes": {"target": "sign"},
    "three classes": {"target": "kind"},
    "regression": {"target": "amount"},
    "two targets": {"target": ["amount", "other"]},
    "two labels": {"target": ["sign", "kind"], "task": "classification"},
}
SWITCHES = {
    "weights": {"weight": "w"},
    "sparse": {},
    "uncalibrated": {"calibrate": False},
    "hard votes": {"voting": "hard"},
    "folds": {"fold_by": "event % 2"},
    "expressions": {"features": "a, b, sum := a + c, abs(d)", "cut": "a > -2"},
}
CHOICES = [
    *(chosen for size in (0, 1, 2) for chosen in itertools.combinations(SWITCHES, size)),
    tuple(SWITCHES),
]
FILES = ["m.rf", "m.xml", "m.txt", "m.yml", "m.weights.xml", "m.onnx", "m.c"]
FILES = FILES if shutil.which("cc") else FILES[:-1]
# A refusal must have one of the words for a feature that is in use.
WORDS = {
    "forest": "forest|soft voting",
    "hard votes": "voting",
    "uncalibrated": "calibrat",
    "adaboost": "(?i:adaboost)|[Bb]oost|forests only",
    "gradient": "gradient|[Bb]oost|forests only",
    "two targets": "one target|several targets",
    "two labels": "labels",
    "three classes": "two classes|labels are whole numbers",
    "weights": "weight",
    "folds": "fold",
}


def events(n_rows, seed):
    random = np.random.default_rng(seed)
    cells = random.integers(-24, 25, (n_rows, 4)) / 8 * (random.random((n_rows, 4)) < 0.2)
    frame = pd.DataFrame(cells, columns=list("abcd"))
    amount = frame.a + frame.c - abs(frame.d) + random.normal(0, 0.2, n_rows)
    return frame.assign(
        event=random.integers(0, 10_000, n_rows),
        w=random.uniform(0.5, 2, n_rows),
        sign=1 * (amount > 0),
        kind=np.array(["low", "mid", "high"])[np.digitize(amount, [-0.2, 0.2])],
        amount=amount,
        other=amount + frame.b,
    )


def as_sparse(frame):
    columns = {name: pd.arrays.SparseArray(frame[name], fill_value=0.0) for name in "abcd"}
    zeros = pd.arrays.SparseArray(np.zeros(len(frame)), fill_value=0.0)
    return frame.assign(**columns, **{f"empty{number}": zeros for number in range(6)})


def answers(model, rows):
    if model.forest.schema.task == "regression":
        return model.predict(rows)
    found = model.predict_proba(rows)
    return np.hstack(found) if isinstance(found, list) else found


def assert_named(error, in_use):
    assert re.search("|".join(WORDS[name] for name in in_use if name in WORDS), str(error)), error


@pytest.mark.parametrize("chosen", CHOICES, ids="+".join)
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("method", METHODS)
def test_it_works_and_its_exports_agree_or_it_is_refused_by_name(method, task, chosen):
    settings = {"method": method, "trees": 4, "features": "a,b,c,d", "jobs": 1, **TASKS[task]}
    for name in chosen:
        settings |= SWITCHES[name]
    training, new, in_use = events(300, 0), events(60, 1), [method, task, *chosen]
    try:
        model = rfcli.train(as_sparse(training) if "sparse" in chosen else training, **settings)
    except rfcli.RfcliError as error:
        assert_named(error, in_use)
        return
    expected = answers(model, new)
    assert len(np.unique(expected)) > 1
    if "sparse" in chosen:
        assert (answers(rfcli.train(training, **settings), new) == expected).all()
        assert (answers(model, as_sparse(new)) == expected).all()
    assert rfcli.evaluate(model, new).summary["rows"] > 50
    for name in FILES:
        try:
            is_run = name in ("m.onnx", "m.c")  # converting then compares the answers
            verdict = model.convert(name, verify=new if is_run else None)
        except rfcli.RfcliError as error:
            assert name != "m.rf"
            assert not Path(name).exists()
            assert_named(error, in_use)
        else:
            assert verdict.startswith("Verified") if is_run else agrees(model, name, new)


def agrees(model, name, rows):
    loaded, classes = rfcli.load(name), list(model.forest.schema.classes)
    if name == "m.yml":  # OpenCV knows no names, and gives labels alone
        found = loaded.predict(dense(feature_rows(model.forest, rows, Reading())))
        found = np.array(classes)[found.astype(int)] if classes else found
        return found.tolist() == pytest.approx(model.predict(rows).tolist(), abs=1e-5)
    if name == "m.weights.xml" and model.forest.output.has_response:
        return loaded.response(rows) == pytest.approx(model.response(rows), abs=1e-6)
    if name == "m.weights.xml":
        return answers(loaded, rows) == pytest.approx(answers(model, rows), abs=1e-6)
    return (answers(loaded, rows) == answers(model, rows)).all()


def test_rows_keep_their_numbers_under_a_cut():
    table = events(100, 0)
    model = rfcli.train(table, target="amount", features="a,c", trees=5)
    rows = table[["a", "c"]]
    kept, failed = np.flatnonzero(rows.a > 0), np.flatnonzero(rows.a <= 0)
    found = rfcli.analyze.explain(model, rows, rows=kept[-1], cut="a > 0")
    assert found["row"].tolist() == [kept[-1]]
    assert found["prediction"] == pytest.approx(model.predict(rows)[kept[-1:]])
    with pytest.raises(rfcli.OptionError, match="does not pass"):
        rfcli.analyze.explain(model, rows, rows=failed[0], cut="a > 0")
    assert {*rfcli.analyze.proximity(model, rows, cut="a > 0")["row"]} <= {*kept}


@pytest.mark.parametrize("method", ["forest", "gradient"])
def test_repeated_rows_do_not_flatter_a_holdout(method):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(1500, 6)), random.integers(2, size=1500)
    data = np.vstack([x, x[:1000]]), np.append(y, y[:1000])
    model = rfcli.train(*data, method=method, holdout=0.3, trees=100, max_depth=12)
    assert rfcli.evaluate(model, data)["error_rate"] == pytest.approx(0.5, abs=0.1)


def test_validation_samples_follow_the_signal_class():
    table = events(600, 0)[["a", "c", "d", "sign"]].assign(noise=np.arange(600) ** 0.5 % 1)
    for label in 0, 1:
        table[300:].query(f"sign == {label}").drop(columns="sign").to_csv(f"{label}", index=False)
    settings = {"target": "sign", "method": "gradient", "signal_class": 0}
    models = [
        rfcli.train(table[:300], validation=rows, **settings)
        for rows in (table[300:], rfcli.Samples("0", "1"))
    ]
    assert models[0].n_trees == models[1].n_trees > 10


def test_a_libsvm_sample_among_others_is_cut_and_has_weights_of_one():
    Path("s.svm").write_text("".join(f"1 1:{n} 2:1\n" for n in range(1, 21)))
    pd.DataFrame({"x1": range(1, 21), "x2": 2, "w": 3}).to_csv("b.csv", index=False)
    reading = Reading.of({"cut": "x1 > 15", "weight": "w"})
    assert (
        training_data(rfcli.Samples("s.svm", "b.csv"), reading).weight.tolist() == [1] * 5 + [3] * 5
    )


def test_libsvm_from_0_is_refused_by_a_model_with_expressions():
    Path("t.svm").write_text("".join(f"{n % 2} 1:{n} 2:1\n" for n in range(1, 21)))
    model = rfcli.train("t.svm", define="sum = x1 + x2", trees=2)
    for text, message in ("1 0:1 1:1\n", "from 0"), ("1 0:nan 1:1\n", "from 0"), ("", "is empty"):
        Path("new.svm").write_text(text)
        with pytest.raises(rfcli.DataError, match=message):
            model.predict("new.svm")


def test_another_methods_flag_is_refused_also_at_its_default():
    with pytest.raises(rfcli.OptionError, match="not to forest"):
        rfcli.train(events(50, 0), target="sign", shrinkage=0.05)


def test_folds_of_several_labels_have_importances():
    table = events(300, 0)
    model = rfcli.train(table, features="a,b", fold_by="event % 2", trees=9, **TASKS["two labels"])
    assert rfcli.analyze.importance(model, table)["importance"].argmax() == 0


def test_one_hot_rows_pass_the_overtraining_check():
    x, y = scipy.sparse.eye(50, format="csr")[np.arange(800) % 50], np.arange(800) % 2
    model = rfcli.train(x, y, method="gradient", trees=3, holdout=0.5, min_samples_leaf=1)
    assert rfcli.analyze.overtraining(model, (x, y))["verdict"]
