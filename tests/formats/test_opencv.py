"""Against OpenCV itself, and against files that it wrote."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from support import (
    ARM,
    DIABETES,
    MODEL_NAMES,
    PENGUINS,
    exact_tree,
    mixed_frame,
    reloaded,
    rows_on_the_cuts,
    run,
    run_json,
)

import rfcli


def coded_rows(task, n_rows=600):
    """A number, a column of 5 categories and one of 40."""
    rng = np.random.default_rng(n_rows)
    x = np.column_stack(
        [
            rng.normal(size=n_rows),
            rng.choice([-3, 0, 4, 10, 25], n_rows),
            np.arange(n_rows) % 40 + 100,
        ]
    )
    y = x[:, 0] + np.sin(x[:, 1]) + np.sin(x[:, 2])
    return x.astype(np.float32), np.where(y > 0, 7, -1).astype(
        np.int32
    ) if task == "classification" else y.astype(np.float32)


def opencv_predict(name, x):
    return cv2.ml.RTrees_load(name).predict(np.float32(x))[1][:, 0]


@pytest.mark.parametrize("name", ["m.xml", "m.yml", "m.json", "m.yml.gz"])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_models_that_opencv_trains(task, name):
    x, y = coded_rows(task)
    forest = cv2.ml.RTrees_create()
    forest.setTermCriteria((1, 9, 0))
    types = np.uint8([0, 1, 1, task == "classification"])
    forest.train(cv2.ml.TrainData_create(x, cv2.ml.ROW_SAMPLE, y, varType=types))
    forest.save(name)
    x[::7, 0], x[1::7, 0], x[2::7, 0] = np.finfo(np.float32).max, np.nan, np.inf
    assert rfcli.load(name).predict(x) == pytest.approx(opencv_predict(name, x), rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("name", ["m.xml", "m.yml"])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_opencv_predicts_like_our_exports(task, name):
    x, y = coded_rows(task)
    model = rfcli.train(x, y, task=task, categorical=[2, 3], trees=9, voting="hard")
    model.save("ours")
    run("rf-model", "convert", "ours", name, "--to", "opencv")
    cuts = np.float32(rows_on_the_cuts(model.forest, x))
    rows = np.vstack(
        [
            coded_rows(task, 500)[0],
            cuts,
            np.column_stack([np.nextafter(cuts[:, 0], -np.inf), cuts[:, 1:]]),
        ]
    )
    assert opencv_predict(name, rows) == pytest.approx(model.predict(rows), rel=1e-6, abs=1e-6)
    assert np.array_equal(rfcli.load(name).predict(rows), model.predict(rows))


@pytest.mark.parametrize("name", ["m.xml", "m.yml"])
def test_one_leaf_and_a_deep_chain(name):
    x = np.arange(3000.0)[:, None]
    for y in np.full(3000, 1e9), np.arange(3000) % 2:
        exact_tree(x, y, "regression").save(name, "opencv")
        assert np.array_equal(opencv_predict(name, x), y)
        assert np.array_equal(rfcli.load(name).predict(x), y)


@pytest.mark.parametrize(
    ("train", "change"),
    [
        (lambda: rfcli.train(PENGUINS, trees=3, max_depth=1), "only hard votes"),
        (lambda: exact_tree([[1], [2]], ["a", "b"]), "become a = 0, b = 1"),
        (
            lambda: rfcli.train(mixed_frame(), target="score", trees=2),
            "colour, town, kind become their places",
        ),
        (lambda: exact_tree([[1], [np.nan]], [0, 1]), "missing number as 0"),
        (lambda: exact_tree([[1_700_000_000], [1_700_000_001]], [0, 1]), "float32"),
    ],
)
def test_a_conversion_that_changes_predictions_needs_the_flag(train, change):
    train().save("m")
    assert change in run("rf-model", "convert", "m", "m.yml", status=1).stderr
    assert not Path("m.yml").exists()
    assert change in run("rf-model", "convert", "m", "m.yml", "--allow-changes").stderr
    assert cv2.ml.RTrees_load("m.yml").isTrained()


def test_several_targets_are_refused():
    with pytest.raises(rfcli.RfcliError, match="one target"):
        rfcli.train(ARM, trees=1).save("m", "opencv", allow_changes=True)


@pytest.mark.parametrize("ending", [".xml", ".yml", ".json"])
@pytest.mark.parametrize("name", ["forest", ""])
def test_a_model_among_other_entries_or_at_the_top_level(name, ending):
    x, y = coded_rows("classification")
    forest = cv2.ml.RTrees_create()
    forest.train(x, cv2.ml.ROW_SAMPLE, y)
    storage = cv2.FileStorage(f"m{ending}", cv2.FILE_STORAGE_WRITE)
    storage.write("version", 2)
    storage.write("mean", np.eye(2))
    forest.write(storage, name)
    storage.write("after", "all")
    storage.release()
    assert np.array_equal(rfcli.load(f"m{ending}").predict(x), forest.predict(x)[1][:, 0])


def test_the_old_cvrtrees_format():
    Path("m").write_text("""<?xml version="1.0"?>
    <opencv_storage><old type_id="opencv-ml-random-trees">
      <nsamples>9</nsamples><ntrees>1</ntrees><is_classifier>1</is_classifier>
      <var_all>3</var_all><var_type>0 1</var_type>
      <var_idx type_id="opencv-matrix"><rows>1</rows><cols>2</cols><data>0 2</data></var_idx>
      <cat_count type_id="opencv-matrix"><rows>1</rows><cols>2</cols><data>2 2</data></cat_count>
      <cat_map type_id="opencv-matrix"><rows>1</rows><cols>4</cols><data>10 20 5 8</data></cat_map>
      <trees><_><nodes>
        <_><sample_count>9</sample_count><splits><_><var>0</var><gt>0.5</gt></_></splits></_>
        <_><sample_count>2</sample_count><norm_class_idx>0</norm_class_idx></_>
        <_><sample_count>7</sample_count><splits><_><var>1</var><in>1</in></_></splits></_>
        <_><sample_count>3</sample_count><norm_class_idx>0</norm_class_idx></_>
        <_><sample_count>4</sample_count><norm_class_idx>1</norm_class_idx></_>
      </nodes></_></trees>
    </old></opencv_storage>""")
    rows = [[1, 0, 10], [0, 0, 20], [0.5, 0, 10], [3.4028235e38, 0, 10]]
    assert rfcli.load("m").predict(rows).tolist() == [5, 5, 8, 8]


@pytest.mark.parametrize("name", ["m.xml", "m.yml"])
def test_truncated_files_are_refused(name):
    rfcli.train(DIABETES, trees=2, max_depth=2).save(name, "opencv")
    content = Path(name).read_bytes()
    for size in range(0, len(content) - 2, 3):
        Path("cut").write_bytes(content[:size])
        with pytest.raises(rfcli.ModelError):
            rfcli.load("cut")


@pytest.mark.parametrize(
    "case", ["catcls", "catreg", "cls", "labels", "missing", "reg", "v5_catreg", "v5_cls", "varidx"]
)
def test_golden_models_predict_as_recorded(shared, case):
    folder = shared / "formats/golden/opencv"
    file, rows = next(folder.glob(f"{case}.model.*")), folder / f"{case}.rows.data"
    recorded, model = np.loadtxt(folder / f"{case}.pred", ndmin=2), rfcli.load(file)
    model.save("again.xml", "opencv")
    for each in model, rfcli.load("again.xml"), *(reloaded(model, name) for name in MODEL_NAMES):
        assert each.predict(rows) == pytest.approx(recorded[:, 0], rel=3e-7)
        if model.task == "classification":
            assert each.predict_proba(rows) * model.n_trees == pytest.approx(recorded[:, 1:])
    if model.task == "classification":
        is_wrong = model.classes[rfcli.read_data(rows).y] != recorded[:, 0]
        assert run_json("rf-test", "-c", file, "-d", rows)["error_rate"] == is_wrong.mean()


def test_short_decimals_on_a_cut_go_the_same_way():
    x = np.random.default_rng(0).normal(size=(2000, 3)).round(1)
    model = rfcli.train(x[:1000], np.sin(3 * x[:1000]).sum(axis=1), trees=5)
    model.save("m.xml", "opencv")
    assert opencv_predict("m.xml", x) == pytest.approx(model.predict(x), abs=1e-6)
