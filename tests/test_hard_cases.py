"""Small inputs on which other forest tools have gone wrong."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import BIN, DIABETES, MODEL_NAMES, exact_tree, reloaded, run, run_json

import rfcli


def column(values):
    return np.array(values, float)[:, None]


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_values_that_float32_would_merge(name):
    x, y = column(1_700_000_000 + np.arange(40)), np.arange(40) >= 19
    assert np.array_equal(reloaded(exact_tree(x, y), name).predict(x), y)


@pytest.mark.parametrize("name", MODEL_NAMES)
@pytest.mark.parametrize("randomness", [1, 2, 3])
@pytest.mark.parametrize(
    "pair",
    [
        (1e-12, 2e-12),
        (1.0, np.nextafter(1.0, 2)),
        (np.nextafter(1.0, 0), 1.0),
        (1e308, 1.7e308),
        (-1.7e308, 1.7e308),
        (-1.7e308, -1e308),
        (0.0, 5e-324),
    ],
)
def test_any_two_values_are_separated(pair, randomness, name):
    x, y = column(np.repeat(pair, 20)), np.repeat(["a", "b"], 20)
    model = reloaded(exact_tree(x, y, randomness=randomness, trees=8), name)
    assert (model.forest.trees.tree_size == 3).all()
    assert np.array_equal(model.predict_proba(x)[:, 1], y == "b")


@pytest.mark.parametrize("randomness", [1, 2, 3])
@pytest.mark.parametrize("factor", [2.0**-40, 2.0**-700, 2.0**300])
def test_units_change_no_tree(factor, randomness):
    x, y = rfcli.read_data(DIABETES)
    plain, scaled = (
        rfcli.train(x * by, y * by, task="regression", trees=5, randomness=randomness).forest.trees
        for by in (1, factor)
    )
    assert np.array_equal(plain.feature, scaled.feature)
    # An evenly spaced cut that lands on a short decimal moves by a step of float32.
    close = pytest.approx(scaled.threshold, rel=2**-22 * (randomness == 2), abs=0)
    assert plain.threshold * factor == close


def write_regression(x, y):
    header = f"@total_sample_num={len(y)}\n@variable_num_x=1\n@variable_num_y=1"
    np.savetxt("d", np.column_stack([y, x]), header=header, comments="")


def test_constant_target():
    write_regression(np.arange(1000), np.full(1000, 0.1))
    assert run_json("rf-train", "-d", "d", "-o", "m")["mean_nodes"] == 1
    assert (rfcli.load("m").forest.trees.entry_value == 0.1).all()
    assert re.search(r"r2 +- ", run("rf-test", "-c", "m", "-d", "d").stdout)
    assert run_json("rf-test", "-c", "m", "-d", "d")["r2"] == [None]


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_nothing_to_split(name):
    model = reloaded(exact_tree(np.ones((4, 3)), [0, 1, 0, 1]), name)
    assert model.predict_proba([1, 1, 1]).tolist() == [0.5, 0.5]


def test_probabilities_of_many_shallow_trees():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 4))
    model = rfcli.train(
        x, rng.integers(7, size=300), task="classification", trees=2000, max_depth=2
    )
    assert model.predict_proba(x).sum(axis=1) == pytest.approx(1, abs=1e-12)
    assert np.array_equal(model.predict(x), model.predict_proba(x).argmax(axis=1))


def test_a_class_that_bags_miss_keeps_its_column():
    x, y = column(range(200)), np.repeat(["a", "b", "c"], [100, 1, 99])
    shares = rfcli.train(x, y, min_samples_split=1, calibrate=False).predict_proba(x[[0, 100, 199]])
    assert shares[[0, 2]].tolist() == [[1, 0, 0], [0, 0, 1]]
    assert shares[1, 1] == pytest.approx(1 - 1 / np.e, abs=0.1)


def test_rows_that_are_never_out_of_bag_are_left_out():
    write_regression(np.arange(100), np.full(100, 1000))
    summary = run_json("rf-train", "-d", "d", "--trees", 3)
    assert summary["oob_mse"] == [0]
    assert summary["never_oob_share"] == pytest.approx(0.634**3, abs=0.12)
    assert "never out of bag" in run("rf-train", "-d", "d", "--trees", 3).stdout


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_deep_chain(name):
    x, y = column(range(3000)), np.arange(3000) % 2
    model = reloaded(exact_tree(x, y), name)
    assert model.forest.trees.depths().tolist() == [2999]
    assert np.array_equal(model.predict(x), y)


def test_a_heavy_weight_does_not_coarsen_the_sums():
    model = exact_tree(
        np.ones((1001, 1)), [0] + [1] * 1000, "regression", weight=[2**24] + [1] * 1000
    )
    assert model.predict([1]) == pytest.approx(1000 / 16778216, rel=1e-12)


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_missing_values_learn_their_side(name):
    x, y = column([1, 2, 3, 4, np.nan, np.nan]), [7, 7, 0, 0, 7, 7]
    model = reloaded(exact_tree(x, y, "regression"), name)
    assert (model.forest.trees.threshold.tolist(), model.predict(x).tolist()) == ([2.5, 0, 0], y)


@pytest.mark.parametrize("name", MODEL_NAMES)
@pytest.mark.parametrize("randomness", [1, 2, 3])
def test_missingness_is_the_signal(randomness, name):
    model = exact_tree(
        column([5] * 20 + [np.nan] * 20), ["a"] * 20 + ["b"] * 20, randomness=randomness
    )
    assert reloaded(model, name).predict(column([5, np.nan, -1e300, 1e300])).tolist() == list(
        "abaa"
    )


def test_categories_are_coded_by_the_model_and_unseen_ones_are_missing():
    Path("t").write_text("pet,y\n" + "ant,1.5\nbee,2.5\ncat,3.5\n,4.5\n" * 20)
    run("rf-train", "-d", "t", "-o", "m")
    assert run("rf-predict", "-c", "m", "-d", "-", stdin="pet\ncat\n").stdout == "prediction\n3.5\n"
    result = run("rf-predict", "-c", "m", "-d", "-", stdin="pet\ndog\nNA\ndog\n")
    assert result.stdout == "prediction\n4.5\n4.5\n4.5\n"
    assert re.fullmatch(r"Column 'pet' .* 'dog' \(2\)\. They count as missing\.\n", result.stderr)


def test_columns_go_by_name():
    Path("t").write_text("a,b,y\n" + "1,1,u\n1,2,v\n2,1,w\n" * 20)
    run("rf-train", "-d", "t", "-o", "m")
    assert (
        run("rf-predict", "-c", "m", "-d", "-", stdin="b,id,a\n2,9,1\n1,9,2\n").stdout
        == "prediction\nv\nw\n"
    )
    assert (
        "column(s) 'b'" in run("rf-predict", "-c", "m", "-d", "-", stdin="a\n1\n", status=1).stderr
    )


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_names_survive_and_stay_text(name):
    rows = "1,1,1,1,=cmd(),señal\r\n2,2,2,2,@x,=1+1\r\n" * 20
    Path("t").write_bytes(f'\ufeff温度,Δφ,"a,b",x<y&z,a*/b,-y\r\n{rows}'.encode())
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.check_output(
        [BIN / "rf-train", "-d", "t", "--target", "-1", "-o", name], env=ascii_only
    )
    assert [f.name for f in rfcli.load(name).features] == ["温度", "Δφ", "a,b", "x<y&z", "a*/b"]
    printed = subprocess.check_output(
        [BIN / "rf-predict", "-c", name, "-d", "t", "--keep"], env=ascii_only
    )
    assert printed.decode().splitlines()[:3] == [
        '温度,Δφ,"a,b",x<y&z,a*/b,\'-y,prediction',
        "1,1,1,1,'=cmd(),señal,señal",
        "2,2,2,2,'@x,'=1+1,'=1+1",
    ]
    run("rf-test", "-c", name, "-d", "t", "-o", "out")
    assert Path("out").read_text("utf-8").splitlines()[2] == "'=1+1\t'=1+1"


def test_heavy_weights_do_not_hide_a_class():
    Path("t").write_text("v,w,y\n" + "0,1,a\n" * 190 + "1,100,b\n" * 10)
    summary = run_json("rf-train", "-d", "t", "--weight", "w")
    assert (summary["never_oob_share"], summary["oob_error"]) == (0, 0)


def test_scores_are_given_weighted_and_unweighted():
    Path("t").write_text("v,w,y\n" + "0,1,a\n0,9,b\n" * 50)
    summary = run_json("rf-train", "-d", "t", "--weight", "w")
    assert (summary["oob_error"], summary["unweighted"]["oob_error"]) == (0.1, 0.5)
    printed = run("rf-train", "-d", "t", "--weight", "w").stdout
    assert re.search(r"model +baseline +unweighted\nerror_rate +0.1 +0.1 +0.5\n", printed)


def test_a_deep_chain_prints():
    exact_tree(column(range(3000)), np.arange(3000) % 2).save("m")
    assert len(run("rf-model", "tree", "m").stdout.splitlines()) == 5999
