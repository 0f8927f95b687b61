"""Training rows never pass for new ones, and new ones are never taken for them."""

import numpy as np
import pandas as pd
import pytest
from support import run, run_json

import rfcli
from rfcli.data.inputs import training_data
from rfcli.evaluation import batches
from rfcli.model import seen


def noise(n_rows, seed, n_features=5):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n_rows, n_features))).add_prefix("x")
    return table.assign(label=rng.integers(2, size=n_rows))


@pytest.fixture
def trained():
    noise(1000, 0).to_csv("t.csv", index=False)
    run("rf-train", "-d", "t.csv", "-o", "m", "--trees", 60)
    return rfcli.load("m")


def test_the_gate_fails_on_the_training_file_and_on_most_of_it(trained):
    gate = "rf-test", "-c", "m", "--fail-under", "accuracy=0.75", "-d"
    whole = run(*gate, "t.csv", status=1)
    assert "1000 training rows" in whole.stderr
    assert "accuracy is 0.4" in whole.stderr or "accuracy is 0.5" in whole.stderr
    noise(1000, 0)[1:].to_csv("less.csv", index=False)
    assert "999 of the 999 rows" in run(*gate, "less.csv", status=1).stderr
    assert "in-sample" in run(*gate, "less.csv", "--in-sample").stdout


def test_evaluate_gives_what_rf_test_gives(trained):
    pd.concat([noise(1000, 0)[::4], noise(500, 1)]).sample(frac=1).to_csv("mix.csv", index=False)
    found = rfcli.evaluate(trained, "mix.csv").summary
    assert found == run_json("rf-test", "-c", "m", "-d", "mix.csv")
    assert (found["basis"], found["seen_rows"], found["rows"]) == ("held-out", 250, 500)
    assert found["confusion"] == rfcli.evaluate(trained, noise(500, 1))["confusion"]
    assert rfcli.analyze.importance(trained, "mix.csv")["rows"] == 500


def test_other_last_digits_are_recognised(trained):
    exact = noise(1000, 0)
    frame = exact.assign(x0=np.nextafter(exact["x0"], 9), x3=exact["x3"].round(13))
    found = rfcli.analyze.importance(trained, frame)
    assert found["basis"] == "out-of-bag"
    assert np.abs(found["importance"]).max() < 0.02
    for rounded in exact.round(5)[::-1], exact.astype(np.float32)[5:]:
        with pytest.raises(rfcli.DataError, match="trained on"):
            rfcli.evaluate(trained, rounded)


@pytest.mark.parametrize("n_values", [2, 4, 6, 9, 20])
@pytest.mark.parametrize("seed", range(4))
def test_rows_that_recur_by_chance_stay(n_values, seed):
    x = np.random.default_rng(seed).geometric(2 / (1 + n_values), (6000, 4)).clip(1, n_values)
    y = x[:, 0] > x[:, 1]
    model = rfcli.train(x[:2000], y[:2000], trees=2)
    assert rfcli.evaluate(model, (x[2000:], y[2000:]))["rows"] == 4000
    assert n_values > 4 or not len(model.forest.sketches[0].hashes)


def test_a_holdout_and_rows_without_weight_are_new():
    table = noise(800, 0).assign(w=np.arange(800) % 2)
    model = rfcli.train(table, target="label", weight="w", holdout=0.5, method="gradient", trees=5)
    assert rfcli.evaluate(model, table)["rows"] == 400
    assert rfcli.evaluate(model, table[1:])["seen_rows"] == pytest.approx(200, abs=25)


def test_a_sketch_of_many_rows_is_a_sample(monkeypatch):
    monkeypatch.setattr(seen, "MOST_HASHES", 500)
    x = np.random.default_rng(0).normal(size=(12_000, 3))
    model = rfcli.train(x[:8000], x[:8000].sum(axis=1), trees=2)
    assert len(model.forest.sketches[0].hashes) <= 500
    assert rfcli.evaluate(model, (x[8000:], x[8000:].sum(axis=1)))["seen_rows"] == 0
    with pytest.raises(rfcli.DataError, match=r"About [12]\d\d\d of the 6000 rows"):
        rfcli.evaluate(model, (x[6000:], x[6000:].sum(axis=1)))


def test_a_merged_model_knows_all_its_rows():
    tables = [noise(300, seed) for seed in range(3)]
    parts = [rfcli.train(tables[seed], target="label", trees=3, seed=seed) for seed in (0, 1)]
    assert rfcli.evaluate(rfcli.merge(parts), pd.concat(tables))["seen_rows"] == 600


def test_the_counts_are_true(trained):
    assert "trees on 500 rows." in run("rf-train", "-d", "t.csv", "--holdout", 0.5).stdout
    noise(70, 1).to_csv("new.csv", index=False)
    assert "On 70 rows that" in run("rf-test", "-c", "m", "-d", "new.csv").stdout


def test_trying_every_row_does_not_reveal_the_training_rows():
    grid = np.indices([8] * 6).reshape(6, -1).T
    x = np.random.default_rng(0).permutation(grid)[:300]
    model = rfcli.train(x, x[:, 0] > 3, trees=2)
    [sketch] = model.forest.sketches
    hashes = sketch.rounding.hashes(training_data((grid, grid[:, 0] > 3)))
    assert np.isin(hashes % 2**sketch.hash_bits, sketch.hashes).sum() > 5 * len(x)
    with pytest.raises(rfcli.DataError, match="299 of the 299"):
        rfcli.evaluate(model, (x[1:], x[1:, 0] > 3))


@pytest.mark.parametrize("decimals", [2, 3, 4])
def test_rounded_training_rows_do_not_flatter(trained, decimals):
    mixed = pd.concat([noise(1000, 0), noise(300, 1)]).round(decimals)
    if decimals == 4:
        assert rfcli.evaluate(trained, mixed)["rows"] == 300
    else:
        with pytest.raises(rfcli.DataError, match="trained on"):
            rfcli.evaluate(trained, mixed)


@pytest.mark.parametrize("n_values", [1, 10, 20, 40])
def test_new_rows_from_where_rows_recur_stay(n_values):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.integers(n_values, size=(2000, 2)), rng.normal(size=2000)])
    x[1050:, 2], y = 0, rng.random(2000) < 0.3
    model = rfcli.train(x[:1500], y[:1500], trees=2)
    assert rfcli.evaluate(model, (x[1500:], y[1500:]))["rows"] == 500


def test_a_repeated_table_is_known_and_does_not_spoil_the_probabilities():
    table = noise(600, 0)
    model = rfcli.train(pd.concat([table] * 3), target="label", trees=60)
    with pytest.raises(rfcli.DataError, match="600 of the 600"):
        rfcli.evaluate(model, table)
    with pytest.raises(rfcli.DataError, match="without a twin"):
        rfcli.evaluate(model, pd.concat([table] * 3))
    assert model.info()["calibration"] is None


def test_a_large_file_is_tested_in_blocks_with_the_same_results(trained, monkeypatch):
    def outcome(name):
        try:
            return rfcli.evaluate(trained, name).summary
        except rfcli.DataError as error:
            return str(error)

    own, new = noise(1000, 0), noise(3000, 1)
    tables = {
        "new": new,
        "as many": new[:1000],
        "own": own,
        "relabelled": own.assign(label=new.label[:1000]),
        "own at the end": pd.concat([new, own[:500]]),
        "unlabelled": new.assign(label=new.label.where(new.index != 2500)),
    }
    for name, table in tables.items():
        table.to_parquet(name, index=False)
    expected = {name: outcome(name) for name in tables}
    monkeypatch.setattr(batches, "LEAST_STREAMED_BYTES", 0)
    monkeypatch.setattr("rfcli.tables.readers.parquet._BLOCK_CELLS", 0)
    assert {name: outcome(name) for name in tables} == expected
    assert [rfcli.evaluate(trained, name)["data"].x.size for name in ("new", "as many")] == [0, 0]
