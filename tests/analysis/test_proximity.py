import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ARM, PENDIGITS, mixed_frame, run

import rfcli
from rfcli.analysis import outliers as outliers_module
from rfcli.analyze import impute, outliers, proximity
from rfcli.data.inputs import training_data
from rfcli.sklearn import RandomForestRegressor
from rfcli.training.forest.bagging import redraw_bags


def trained(**settings):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(150, 3))
    data = (
        x,
        np.digitize(x[:, 0] + rng.normal(size=150) / 3, [-0.5, 0.5]),
        rng.integers(4, size=150),
    )
    model = rfcli.train(*data[:2], weight=data[2], task="classification", trees=25, **settings)
    return model, data


def by_definition(model, data, kind):
    x, y, weight = data
    leaves = model.apply(x).T
    shares_leaf = leaves[:, :, None] == leaves[:, None, :]
    if kind == "original":
        return shares_leaf.mean(axis=0)
    copies = redraw_bags(training_data((x, y, weight), task="classification"), model.forest, 1)
    if kind == "oob":
        both = (copies == 0)[:, :, None] & (copies == 0)[:, None, :]
        return (shares_leaf & both).sum(axis=0) / np.maximum(1, both.sum(axis=0))
    shares = shares_leaf * (copies * weight)[:, None, :]
    n_in_leaf = (shares_leaf * copies[:, None, :]).sum(axis=2, keepdims=True)
    pooled = (shares / n_in_leaf * (copies == 0)[:, :, None]).sum(axis=0)
    return pooled / pooled.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("kind", ["original", "oob", "gap"])
def test_every_form_agrees_with_the_definition(kind):
    model, data = trained()
    expected, found = by_definition(model, data, kind), np.zeros((150, 150))
    sparse = proximity(model, data, kind=kind, matrix=True)
    found[sparse["row"], sparse["other"]] = sparse["proximity"]
    assert found == pytest.approx(expected)
    assert proximity(model, data, kind=kind, dense=True)["7"] == pytest.approx(expected[:, 7])
    np.fill_diagonal(expected, 0)
    nearest = proximity(model, data, kind=kind, nearest=2)
    assert nearest["proximity"] == pytest.approx(-np.sort(-expected)[:, :2].ravel())
    assert nearest["proximity"] == pytest.approx(expected[nearest["row"], nearest["other"]])
    pair = 0, int(expected[0].argmax())
    assert proximity(model, data, kind=kind, pair=pair)["proximity"] == pytest.approx(
        expected[pair]
    )


def test_rf_gap_times_the_targets_is_the_out_of_bag_prediction():
    x, y = rfcli.read_data(ARM)
    weight = 1 + np.arange(len(x)) % 3
    forest = RandomForestRegressor(40, oob_score=True, min_samples_split=9, random_state=0).fit(
        x, y, weight
    )
    found, predicted = (
        proximity(forest.model_, (x, y, weight), kind="gap", matrix=True),
        np.zeros_like(y),
    )
    np.add.at(predicted, found["row"], found["proximity"][:, None] * y[found["other"]])
    assert predicted == pytest.approx(forest.oob_prediction_, rel=1e-10, abs=1e-12)


@pytest.mark.parametrize(
    "settings", [{"stratify": True}, {"bootstrap": False, "sample_fraction": 0.5}, {"holdout": 0.2}]
)
def test_bags_are_drawn_again_as_they_were(settings):
    frame = mixed_frame().assign(g=np.arange(400) // 3).drop(columns="score")
    model = rfcli.train(frame, target="kind", group="g", trees=30, **settings)
    assert rfcli.analyze.curve(model, frame)["error_rate"][-1] == pytest.approx(model.oob_error)


@pytest.mark.parametrize("large", [0, 0.6, 1000])
@pytest.mark.parametrize("kind", ["gap", "original"])
def test_outlier_scores_by_either_route(kind, large, monkeypatch):
    monkeypatch.setattr(outliers_module, "LARGE_LEAF_PER_TREE", large)
    model, data = trained(max_depth=3, bootstrap=kind == "gap")
    y, proximities = data[1], by_definition(model, data, kind) * (1 - np.eye(150))
    raw = 150 / (1e-5 + (proximities**2 * (y[:, None] == y)).sum(axis=1))
    found = outliers(model, data)
    assert found["raw"] == pytest.approx(raw)
    excess = raw[y == 1] - np.median(raw[y == 1])
    assert found["score"][y == 1] == pytest.approx(
        np.maximum(0, excess) / (1e-5 + np.abs(excess).mean())
    )


def test_flipped_labels_rank_first():
    x, y = rfcli.read_data(PENDIGITS)
    flipped = np.arange(0, len(y), 400)
    y[flipped] = (y[flipped] + 3) % 10
    scores = outliers(rfcli.train(x, y, task="classification"), (x, y))["score"]
    assert np.isin(flipped, np.argsort(-scores)[: len(flipped) + 3]).mean() > 0.9


def test_without_bags_only_the_original_proximity_is_given():
    model, (x, y, _) = trained()
    assert proximity(model, x[:2], pair=(0, 1))["proximity"] == np.equal(*model.apply(x[:2])).mean()
    with pytest.raises(rfcli.OptionError, match="needs the trees' bags"):
        proximity(model, (x[1:], y[1:]), kind="gap")


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_imputation_beats_the_median(task):
    rng = np.random.default_rng(0)
    common = rng.normal(size=(1500, 1))
    truth = common + 0.3 * rng.normal(size=(1500, 6))
    y = truth.sum(axis=1) + rng.normal(size=1500)
    x = np.where(is_missing := rng.random(truth.shape) < 0.15, np.nan, truth)
    filled = impute((x, y > 0 if task == "classification" else y), trees=50)["x"]
    assert np.array_equal(filled[~is_missing], truth[~is_missing])
    by_median = np.square(np.nanmedian(x, axis=0) - truth)[is_missing].mean()
    assert np.square(filled - truth)[is_missing].mean() < 0.4 * by_median


def table_with_holes():
    kinds = np.arange(60) % 2
    frame = pd.DataFrame(
        {
            "id": [f"{n:04}" for n in range(60)],
            "size": np.where(kinds, 2.5, 7.25),
            "count": pd.array(3 + kinds, "Int64"),
            "colour": np.where(kinds, "red", "blue"),
            "day": pd.to_datetime(np.where(kinds, "2024-01-31", "2023-05-06")),
            "label": np.where(kinds, "a", "b"),
        }
    )
    holes = frame.copy()
    for row, name in enumerate(["size", "count", "colour", "day", "label", "size"]):
        holes.loc[min(row, 4), name] = None
    return frame.assign(label=holes["label"]), holes


def test_a_text_table_is_filled_and_otherwise_untouched():
    whole, holes = table_with_holes()
    holes.to_csv("t.csv", index=False, float_format="%.3f")
    assert "Filled 5 cell(s)" in run("rf-analyze", "impute", "-d", "t.csv", "-o", "out.csv").stdout
    expected = whole.to_csv(index=False, float_format="%.3f").replace("7.250", "7.25", 1)
    assert Path("out.csv").read_text() == expected.replace("0004,7.250", "0004,7.25")


def test_filled_cells_are_spelt_like_their_column():
    rows = [f"{n % 9},5;{n % 4}%;{13 + n % 7}/01/2020;0{n % 5};{'ab'[n % 2]}" for n in range(50)]
    Path("t.csv").write_text("\n".join(["size;rate;day;code;label", ";;;;a", *rows]))
    run("rf-analyze", "impute", "-d", "t.csv", "-o", "out.csv")
    assert re.fullmatch(
        r'"\d,\d+";\d%;1\d/01/2020;0\d;a', Path("out.csv").read_text().split("\n")[1]
    )


def test_a_typed_table_keeps_its_types():
    whole, holes = table_with_holes()
    holes.to_parquet("t.parquet")
    run("rf-analyze", "impute", "-d", "t.parquet", "-o", "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), whole.astype({"count": "int64"}))
