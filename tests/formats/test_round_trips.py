import re
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    ARM,
    DIABETES,
    MODEL_NAMES,
    PENDIGITS,
    PENGUINS,
    ROOT,
    exact_tree,
    reloaded,
    rows_on_the_cuts,
)

import rfcli
from rfcli.formats import native
from rfcli.formats.rf_train import common as original
from rfcli.model import float32

CASES = [
    (PENGUINS, {"voting": "confidence", "min_samples_split": 30}),
    (PENDIGITS, {"randomness": 3, "seed": 4}),
    (DIABETES, {"randomness": 2}),
    (ARM, {"criterion": "determinant", "normalize_targets": True}),
]


@pytest.mark.parametrize("name", MODEL_NAMES)
@pytest.mark.parametrize(("file", "settings"), CASES)
def test_a_model_comes_back_whole(file, settings, name, monkeypatch):
    monkeypatch.setattr(original, "NODES_PER_WRITE", 1000)
    monkeypatch.setattr(native, "_BLOCK", 500)
    model = rfcli.train(file, trees=5, **settings)
    model.save(name)
    loaded = rfcli.load(Path(name).rename("another.xml"))
    assert loaded.forest.describe() == model.forest.describe()
    for field, array in vars(model.forest.trees).items():
        assert np.array_equal(getattr(loaded.forest.trees, field), array), field


def as_the_original_sees_it(name):
    """Take out all that its loaders skip."""
    text = Path(name).read_text()
    if name.endswith(".xml"):
        text = re.sub(r'<rfcli>.*</rfcli>| (exact|rows|missing)="[^"]*"', "", text)
    else:
        n_answers = int(re.search(r"variables_num_y: (\d+)|$", text)[1] or 1)
        text = re.sub(rf"( 0 0 -1 -1(?: \S+){{{n_answers}}}).*| rfcli=.*", r"\1", text)
    Path(name).write_text(text)
    return rfcli.load(name, voting="hard")


@pytest.mark.parametrize("name", MODEL_NAMES[1:])
@pytest.mark.parametrize(("file", "settings"), CASES)
def test_the_original_sends_float32_rows_the_same_way(file, settings, name):
    model = rfcli.train(file, trees=3, **settings | {"voting": "hard"})
    model.save(name)
    cuts = rows_on_the_cuts(model.forest, rfcli.read_data(file).x).astype(np.float32)
    rows = np.vstack([np.nextafter(cuts, np.float32(side)) for side in (-np.inf, np.inf)] + [cuts])
    assert as_the_original_sees_it(name).predict(rows) == pytest.approx(
        model.predict(rows), rel=1e-6, abs=1e-6
    )


@given(st.floats(width=32, allow_nan=False, allow_infinity=False))
def test_a_widened_threshold_is_the_last_value_that_rounds_to_it(threshold):
    (widened,) = float32.widen_thresholds(np.array([threshold]))
    assert np.float32(widened) == threshold
    assert np.float32(np.nextafter(widened, np.inf)) > threshold or threshold > 3.4028e38


@pytest.mark.parametrize("ending", [".model", ".xml", ".txt"])
@pytest.mark.parametrize("name", ["v1/penguins", "v1/arm", "v2/kind", "v2/score"])
def test_models_of_released_versions_still_open(name, ending):
    """Never regenerate these files. A new format version adds its own."""
    stem = ROOT / "tests/models" / name
    model, rows = rfcli.load(stem.with_suffix(ending)), stem.with_name("rows.csv")
    if name.startswith("v1"):
        rows = rfcli.read_data({"penguins": PENGUINS, "arm": ARM}[stem.name]).x[::40]
    if model.task == "classification":
        found = model.predict_proba(rows)
    else:
        found = model.predict_interval(rows)[1] if model.forest.intervals else model.predict(rows)
    assert np.array_equal(found, np.loadtxt(stem.with_suffix(".expected")))


SINCE_VERSION_3 = sorted(
    f for f in ROOT.glob("tests/models/v[3-9]/*") if f.suffix not in (".expected", ".csv", "")
)


@pytest.mark.parametrize(
    "file", SINCE_VERSION_3, ids=lambda file: f"{file.parent.name}/{file.name}"
)
def test_models_since_version_3_still_open(file):
    model, rows = rfcli.load(file), ROOT / "tests/models/v2/rows.csv"
    rows = rfcli.read_data(PENGUINS).x[::40] if file.stem == "opencv" else rows
    rows = own if (own := file.with_suffix(".csv")).exists() else rows
    found = model.predict_proba(rows) if model.task == "classification" else model.predict(rows)
    found = np.hstack(found) if isinstance(found, list) else found
    assert found == pytest.approx(np.loadtxt(file.with_suffix(".expected")), abs=1e-15)


@pytest.mark.parametrize("name", ["threshold", "costs", "log", "time"])
def test_version_6_keeps_its_decisions_and_quantiles(name):
    stem = ROOT / "tests/models/v6" / name
    model, rows = rfcli.load(stem.with_suffix(".model")), stem.with_suffix(".csv")
    expected = np.loadtxt(ROOT / "tests/models/v6/decided" / name, str)
    if model.task == "classification":
        assert model.predict(rows).tolist() == expected.tolist()
    else:
        assert model.predict_quantiles(rows) == pytest.approx(expected.astype(float), rel=1e-12)


def test_version_4_still_knows_its_rows():
    """The hash of a row is part of the format."""
    model, rows = (ROOT / "tests/models/v4" / name for name in ("weighted.model", "weighted.csv"))
    with pytest.raises(rfcli.DataError, match="trained on"):
        rfcli.evaluate(rfcli.load(model), rows)


def test_version_1_sends_missing_values_to_the_heavier_side():
    model = rfcli.load(ROOT / "tests/models/v1/penguins.model")
    again = rfcli.train(PENGUINS, trees=3, max_depth=3)
    assert np.array_equal(model.forest.trees.flags, again.forest.trees.flags)


@pytest.mark.parametrize("name", MODEL_NAMES[1:])
def test_the_original_sends_a_decimal_on_an_older_models_cut_the_same_way(name):
    model = exact_tree([[0.0], [0.2]], [0, 1])
    model.forest.trees.threshold[0] = 0.1  # as versions up to 3 placed it
    model.save(name)
    assert rfcli.load(name).predict([0.1]) == as_the_original_sees_it(name).predict([0.1]) == 0


@pytest.mark.parametrize("name", MODEL_NAMES[1:])
def test_the_original_predicts_decimal_data_as_we_do(name):
    x = np.random.default_rng(0).integers(0, 300, (500, 4)) / 100
    model = rfcli.train(x[:200], x[:200].sum(axis=1), trees=20)
    model.save(name)
    assert as_the_original_sees_it(name).predict(x) == pytest.approx(model.predict(x), rel=1e-6)


def test_an_imported_model_stays_as_it_is():
    rfcli.train(DIABETES, trees=4).save("m.xml")
    imported = as_the_original_sees_it("m.xml")
    rows = rows_on_the_cuts(imported.forest, rfcli.read_data(DIABETES).x)
    for name in MODEL_NAMES:
        assert np.array_equal(reloaded(imported, name).predict(rows), imported.predict(rows))


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_lone_leaves_tiny_shares_and_long_descriptions_come_back(name):
    x = {"c": ["a" * 600_000, "b" * 600_000] * 10, "v": [0] * 20}
    model = rfcli.train(x, ["p"] * 19 + ["q"], weight=[1e17] * 19 + [1], trees=20)
    assert set(model.forest.trees.tree_size) == {1, 3}
    loaded = reloaded(model, name)
    assert loaded.features == model.features
    for field, array in vars(model.forest.trees).items():
        assert np.array_equal(getattr(loaded.forest.trees, field), array), field


@pytest.mark.parametrize("size", [1, 2, 300, 65_536])
def test_every_kind_of_block_is_a_zlib_stream_of_the_same_bits(size):
    rng = np.random.default_rng(0)
    counts = rng.integers(5, size=size)
    noise = rng.integers(2**64, size=size, dtype=np.uint64).view(np.float64)
    floats = counts * 1.0, counts * -1.0, counts + 0.5, counts * 1e4, counts * 1e300, noise
    for values in (*floats, (counts - 1).astype(np.int32), noise.view(np.int32)[:size]):
        stream = native._encode_block(values)[4:]
        assert len(zlib.decompress(stream)) <= 10 * size  # it checks the end and the checksum
        decoded = native._decode_block(stream, size, values.dtype.kind == "f")
        assert decoded.tobytes() == values.tobytes()
