"""Sparse data gives what its dense form gives, in memory that follows its stored values."""

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from support import run, run_json

import rfcli
from rfcli import analyze


def table(n_rows=1200, n_columns=150, is_plain=False):
    """Columns of every density, with counts, negative values, missing ones and an infinity."""
    rng = np.random.default_rng(0)
    density = rng.choice(
        [0, 0.003, 0.01, 0.03, 0.0625, 0.3], n_columns, p=[0.1, 0.3, 0.4, 0.1, 0.08, 0.02]
    )
    x = rng.random((n_rows, n_columns)).round(3) + 0.001
    x[:, ::3], x[:, 1::5] = np.ceil(3 * x[:, ::3]), x[:, 1::5] - 0.5
    x = np.where(rng.random(x.shape) < density, x, 0.0)
    score = x @ rng.normal(size=n_columns) + rng.normal(size=n_rows) / 5
    if not is_plain:
        x[:, 2::7][rng.random(x[:, 2::7].shape) < 0.01] = np.nan
        x[5, 10] = np.inf
    return x, score


def saved(model):
    model.save("m.rf")
    return Path("m.rf").read_bytes()


SETTINGS = [
    {},
    {"split_variables": 150, "max_depth": 500},
    {"randomness": 2},
    {"randomness": 3},
    {"min_samples_leaf": 4},
    {"max_leaf_nodes": 30, "ccp_alpha": 1e-4},
    {"monotone": "x2=+,x4=-"},
    {"method": "gradient"},
    {"method": "gradient", "bins": 4, "trees": None},
    {"method": "gradient", "cuts": 10},
]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_model_is_that_of_the_dense_form(task, is_weighted, settings):
    x, y = table()
    y = y > 0 if task == "classification" else y
    weight = np.arange(len(x)) % 5 / 2 if is_weighted else None
    dense, own = (
        rfcli.train(rows, y, weight=weight, **{"trees": 6} | settings)
        for rows in (x, sparse.csc_array(x))
    )
    assert saved(own) == saved(dense)
    assert np.array_equal(own.predict(sparse.csr_matrix(x)), dense.predict(x))
    assert np.array_equal(own.apply(sparse.coo_matrix(x)), dense.apply(x))


@pytest.mark.parametrize("settings", [{"criterion": "entropy"}, {"backend": "processes"}], ids=str)
def test_many_classes(settings):
    x, score = table()
    y = np.digitize(score, [-1, -0.3, 0, 0.3, 1])
    dense, own = (
        rfcli.train(rows, y, task="classification", trees=6, jobs=2, **settings)
        for rows in (x, sparse.csr_array(x))
    )
    assert saved(own) == saved(dense)
    assert np.array_equal(own.predict_proba(sparse.csr_array(x)), dense.predict_proba(x))


def test_every_route_of_prediction_agrees():
    """Deep trees on wide rows jump along their chains. Values on a cut and beyond all are tried."""
    x, y = table(600, 2000)
    model = rfcli.train(sparse.csr_array(x), y, trees=5, max_depth=1000)
    assert model.forest.trees.depths().min() > 20
    rows, trees = x[:400].copy(), model.forest.trees
    splits = np.flatnonzero(trees.feature >= 0)[:400]
    values = [*trees.threshold[splits[:200]], *[np.nan, np.inf, -np.inf, -5.0] * 50]
    rows[np.arange(400), trees.feature[splits]] = values
    own = sparse.csr_array(rows)
    assert np.array_equal(model.apply(own), model.apply(rows))
    assert np.array_equal(model.predict_interval(own), model.predict_interval(rows))
    assert model.predict(own[[3]]) == model.predict(rows[3])
    assert model.predict(own[:0]).shape == (0,)


def test_wide_trees_on_millions_of_features():
    """Their links do not fit the packed form."""
    rng = np.random.default_rng(0)
    narrow = rng.random((4000, 3))
    x = sparse.hstack([narrow, sparse.csr_array((4000, 2_100_000))], format="csr")
    settings = {"trees": 1, "bootstrap": False, "min_samples_split": 1, "max_depth": 999}
    small = rfcli.train(narrow, y := rng.random(4000), split_variables=3, **settings).forest
    schema = type(small.schema)(x.shape[1], (), 1)
    model = rfcli.Model(type(small)(small.trees, schema, small.options, 0, small.output))
    assert np.array_equal(model.predict(x), y)
    assert np.array_equal(model.predict(x[:2].toarray()), y[:2])


def test_duplicates_disorder_and_stored_zeros_leave_the_callers_matrix_alone():
    x, y = table(is_plain=True)
    entries = sparse.coo_array(x)
    order = np.lexsort((-np.tile(entries.col, 3), np.tile(entries.row, 3)))
    values = np.concatenate([entries.data / 2, entries.data / 2, 0 * entries.data])[order]
    columns = np.concatenate([entries.col, entries.col, entries.col[::-1]])[order]
    starts = 3 * sparse.csr_array(x).indptr
    messy = sparse.csr_array((values.copy(), columns.copy(), starts), x.shape)
    assert saved(rfcli.train(messy, y, trees=3)) == saved(rfcli.train(x, y, trees=3))
    assert np.array_equal(messy.indices, columns)
    messy.indices[0] = 10**6
    with pytest.raises(rfcli.DataError, match="damaged"):
        rfcli.train(messy, y)


@pytest.mark.parametrize("fill", [0.0, np.nan])
@pytest.mark.parametrize("method", ["forest", "gradient"])
def test_sparse_columns_of_a_frame_beside_others(method, fill):
    x, score = table()
    frame = pd.DataFrame(np.where(x == 0, fill, x)).add_prefix("c")
    own = frame.astype(pd.SparseDtype(float, fill))
    others = {
        "town": np.array(list("abc"))[np.arange(len(x)) % 3],
        "score": np.where(score > 2, np.nan, score),
    }
    frame, own = (pd.concat([each, pd.DataFrame(others)], axis=1) for each in (frame, own))
    settings = {
        "target": "score",
        "categorical": "c3",
        "ignore": "c4",
        "method": method,
        "trees": 4,
    }
    model = rfcli.train(own, **settings)
    assert saved(model) == saved(rfcli.train(frame, **settings))
    assert np.array_equal(model.predict(own.iloc[:, ::-1]), model.predict(frame))


def test_the_commands_on_libsvm_parts():
    x, score = table(is_plain=True)
    Path("parts").mkdir()
    for name, rows in ("a", slice(3)), ("b", slice(3, None)):
        dump_svmlight_file(x[rows], score[rows] > 0, f"parts/{name}.svm", zero_based=False)
    x = x[:, : np.flatnonzero(x.any(axis=0))[-1] + 1]
    expected = rfcli.train(x, (score > 0) * 1, trees=20)
    found = run_json("rf-train", "-d", "parts", "--trees", 20, "-o", "m.rf")
    assert found["oob_error"] == expected.oob_error
    run("rf-predict", "-c", "m.rf", "-d", "parts", "--proba", "-o", "p.csv")
    assert pd.read_csv("p.csv")["p_1"].to_numpy() == pytest.approx(expected.predict_proba(x)[:, 1])
    assert run_json("rf-test", "-c", "m.rf", "-d", "parts")["basis"] == "out-of-bag"
    run("rf-report", "-c", "m.rf", "-d", "parts", "-o", "r.html")
    assert "Permutation importance" in Path("r.html").read_text()


@pytest.mark.parametrize("method", ["forest", "gradient"])
def test_the_analyses_agree(method):
    x, score = table(500)
    y = score > 0
    model = rfcli.train(x, y, method=method, trees=10, holdout=0.3)
    calls = [
        lambda data: analyze.importance(model, data, groups={"first": "x1*"}, per_class=True),
        lambda data: analyze.curve(model, data),
        lambda data: analyze.explain(model, data, sample=9),
        lambda data: analyze.dependence(model, data, [2, 4], points=4),
        lambda data: analyze.overtraining(model, data),
        lambda data: analyze.tune(data, method=method, trees=5, sweep={"max_depth": [2]}),
        *[lambda data: analyze.outliers(model, data)] * (method == "forest"),
    ]
    for call in calls:
        np.testing.assert_equal(call((sparse.csr_array(x), y)).table, call((x, y)).table)


def test_new_rows_of_wide_sparse_data_are_not_taken_for_training_rows():
    x = sparse.random_array((4000, 60_000), density=2e-4, format="csr", rng=0)
    y = np.arange(4000) % 2 == 0
    found = rfcli.evaluate(rfcli.train(x[:2000], y[:2000], trees=2), (x[2000:], y[2000:]))
    assert (found["rows"], found["basis"]) == (2000, "held-out")


@pytest.mark.parametrize("method", ["forest", "gradient"])
@pytest.mark.parametrize("source", ["matrix", "file"])
def test_memory_follows_the_stored_values(source, method):
    """The dense form has 8 GB, and a byte for each cell would be 1 GB."""
    x = sparse.random_array((50_000, 20_000), density=2e-4, format="csr", rng=0)
    y = x[:, :2000].sum(axis=1) > 0
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    dump_svmlight_file(x, y, "x.svm")
    data = (x, y) if source == "matrix" else "x.svm"
    tracemalloc.start()
    try:
        model = rfcli.train(
            *([data] if source == "file" else data), method=method, trees=3, holdout=0.5, jobs=1
        )
        assert rfcli.evaluate(model, data, jobs=1)["roc_auc"] > 0.5
        analyze.dependence(model, data, 1, jobs=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 150e6


def test_sparse_bools_are_read_as_dense_ones():
    random = np.random.default_rng(0)
    words = pd.DataFrame({"g": random.choice(list("pqrstuv"), 300)})
    y = random.normal(size=300) + (words.g < "s")
    thin, full = (pd.get_dummies(words, sparse=is_sparse) for is_sparse in (True, False))
    models = [rfcli.train(x, y, trees=5) for x in (thin, full)]
    assert models[0].features == models[1].features
    np.testing.assert_array_equal(models[0].predict(full), models[1].predict(thin))


def test_libsvm_columns_count_from_x1_and_a_narrow_file_has_zeros(tmp_path):
    rows = "".join(f"{i % 2} 1:{i} 2:{i % 2} 3:1 4:2\n" for i in range(1, 21))
    (wide := tmp_path / "wide.svm").write_text(rows)
    (empty := tmp_path / "empty.svm").write_text("1 \n0 \n")
    assert rfcli.train(wide, features=3, trees=2).features[0].name == "x2"
    model, output = rfcli.train(wide, weight="x4", trees=2), tmp_path / "out.csv"
    rfcli.predict_table(model, empty, output, keep="*")
    assert output.read_text().splitlines()[0] == "label,x1,x2,x3,x4,prediction"
    with pytest.raises(rfcli.DataError, match="All weights are zero"):
        rfcli.evaluate(model, empty)
