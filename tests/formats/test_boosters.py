"""XGBoost's and LightGBM's models, against those libraries."""

import io
import re
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from support import mixed_frame, reloaded, rows_on_the_cuts, run, run_json

import rfcli
from rfcli import ModelError, analyze

FRAME = mixed_frame(900).assign(other=np.random.default_rng(1).normal(size=900).round(1))
SCORE = FRAME["score"].to_numpy()
TARGETS = {
    "two classes": (SCORE > 0).astype(int),
    "three classes": np.digitize(SCORE, [-1, 1]),
    "amount": 1000 + 100 * SCORE,
    "count": np.rint(np.exp(SCORE / 2)),
    "rate": 1 / (1 + np.exp(SCORE)),
    "two amounts": np.column_stack([SCORE, SCORE**2]),
}
NAMED = FRAME[["size", "colour", "other", "town"]].astype(
    {"colour": "category", "town": "category"}
)
CODES = NAMED.apply(
    lambda c: c.cat.codes.where(c.notna()) if c.dtype == "category" else c
).to_numpy()
BEYOND_ASCII = ["Zürich", "東京", "a b", "é"]


def fitted(library, target, x, **settings):
    """The peer's answers as a function, after saving its model as `model`."""
    is_classes, is_coded = "classes" in target, x is CODES
    settings = {"n_estimators": 12, "max_depth": 4, "n_jobs": 1, **settings}
    if library == "LightGBM":
        kind = lightgbm.LGBMClassifier if is_classes else lightgbm.LGBMRegressor
        peer = kind(verbose=-1, min_data_per_group=5, **settings)
        peer.fit(x, TARGETS[target], categorical_feature=[1, 3] if is_coded else "auto")
        peer.booster_.save_model("model")
    else:
        kind = xgboost.XGBClassifier if is_classes else xgboost.XGBRegressor
        types = list("qcqc") if is_coded else None
        peer = kind(enable_categorical=True, feature_types=types, **settings).fit(
            x, TARGETS[target]
        )
        Path("model").write_bytes(peer.get_booster().save_raw(library))
    return peer, peer.predict_proba if is_classes else peer.predict


def answers(model, x):
    return model.predict_proba(x) if model.task == "classification" else model.predict(x)


@pytest.mark.parametrize("x", [NAMED, CODES], ids=["named", "codes"])
@pytest.mark.parametrize(
    ("library", "target", "settings"),
    [
        *(
            (library, target, {})
            for library in ("json", "ubj", "LightGBM")
            for target in list(TARGETS)[:3]
        ),
        ("LightGBM", "count", {"objective": "poisson"}),
        ("LightGBM", "two classes", {"sigmoid": 2.5, "boosting_type": "dart"}),
        ("LightGBM", "amount", {"objective": "quantile", "use_missing": False}),
        ("LightGBM", "rate", {"objective": "cross_entropy"}),
        ("ubj", "rate", {"objective": "reg:logistic"}),
        ("ubj", "count", {"objective": "count:poisson"}),
        ("ubj", "two classes", {"booster": "dart", "rate_drop": 0.3}),
        ("ubj", "three classes", {"num_parallel_tree": 2, "subsample": 0.7}),
        ("json", "two amounts", {}),
    ],
    ids=str,
)
def test_answers_are_the_librarys(library, target, settings, x):
    _, expected = fitted(library, target, x, **settings)
    model = rfcli.load("model")
    assert len(model.forest.trees.subset_size)
    for each in model, reloaded(model, "m.rf"):
        assert answers(each, x) == pytest.approx(expected(x), rel=1e-5, abs=1e-6)
        assert answers(each, x[:1]) == pytest.approx(expected(x[:1]), rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("library", ["ubj", "LightGBM"])
def test_values_on_the_cuts_and_missing_where_none_was(library):
    x = np.nan_to_num(CODES[:, [0, 2]])
    _, expected = fitted(library, "amount", x)
    model = rfcli.load("model")
    rows = np.concatenate([rows_on_the_cuts(model.forest, x), [[np.nan, 1], [0, np.nan]]])
    assert model.predict(rows) == pytest.approx(expected(rows), rel=1e-6)


def test_leaves_that_hold_every_target():
    x = CODES[:, [0, 2]]
    _, expected = fitted("ubj", "two amounts", x, multi_strategy="multi_output_tree")
    assert rfcli.load("model").predict(x) == pytest.approx(expected(x), abs=1e-5)


@pytest.mark.parametrize(
    ("library", "words"),
    [
        ("LightGBM", BEYOND_ASCII),
        ("LightGBM", [30, 10, -5, 20]),
        ("json", [30, 10, -5, 20]),
        ("ubj", ["z", "a b", "y,", "b"]),
    ],
)
def test_categories_are_matched_by_what_they_are(library, words):
    x = NAMED.assign(colour=NAMED["colour"].cat.rename_categories(words))
    _, expected = fitted(library, "amount", x)
    x[x.columns[::-1]].to_csv("rows.csv", index=False)
    found = pd.read_csv(io.StringIO(run("rf-predict", "-c", "model", "-d", "rows.csv").stdout))
    assert found["prediction"].to_numpy() == pytest.approx(expected(x), rel=1e-5)


@pytest.mark.parametrize("library", ["ubj", "LightGBM"])
def test_shap_values_are_the_librarys(library):
    peer, _ = fitted(library, "two classes", NAMED)
    if library == "LightGBM":
        expected = peer.predict(NAMED, pred_contrib=True)
    else:
        rows = xgboost.DMatrix(NAMED, enable_categorical=True)
        expected = peer.get_booster().predict(rows, pred_contribs=True)
    result = analyze.explain(rfcli.load("model"), NAMED)
    assert result["values"][:, :, 0] == pytest.approx(expected[:, :-1], abs=1e-5)
    assert result["base_value"] == pytest.approx(expected[:, -1], abs=1e-5)


@pytest.mark.parametrize("library", ["json", "LightGBM"])
def test_the_commands_take_them(library):
    fitted(library, "three classes", NAMED)
    NAMED.assign(kind=TARGETS["three classes"]).to_csv("rows.csv", index=False)
    data = "-c", "model", "-d", "rows.csv", "--target", "kind"
    assert run_json("rf-test", *data)["accuracy"] > 0.75
    assert run_json("rf-model", "info", "model")["settings"] == {"method": "gradient", "trees": 12}
    assert "size" in run("rf-analyze", "importance", *data).stdout
    assert "size" in run("rf-analyze", "importance", "-c", "model", "--impurity").stdout
    for name in "m.c", "m.onnx":
        assert (
            "Verified" in run("rf-model", "convert", "model", name, "--verify", "rows.csv").stdout
        )


@pytest.mark.parametrize(
    ("library", "target", "settings", "message"),
    [
        ("LightGBM", "amount", {"linear_tree": True}, "linear_tree"),
        ("LightGBM", "amount", {"zero_as_missing": True}, "zero_as_missing"),
        ("LightGBM", "amount", {"reg_sqrt": True}, "signed_square"),
        ("LightGBM", "three classes", {"objective": "multiclassova"}, "multiclass_ova"),
        ("json", "amount", {"booster": "gblinear", "max_depth": None}, "no trees"),
    ],
    ids=str,
)
def test_what_would_answer_otherwise_is_refused(library, target, settings, message):
    fitted(library, target, np.nan_to_num(CODES), **settings)
    with pytest.raises(ModelError, match=message):
        rfcli.load("model")


def test_categories_that_a_file_does_not_tell_are_refused():
    fitted(
        "json", "amount", NAMED.assign(colour=NAMED["colour"].cat.rename_categories(BEYOND_ASCII))
    )
    with pytest.raises(ModelError, match="not all ASCII"):
        rfcli.load("model")
    fitted("LightGBM", "amount", NAMED.assign(colour=NAMED["colour"].cat.as_ordered()))
    with pytest.raises(ModelError, match="cannot be matched"):
        rfcli.load("model")


@pytest.mark.parametrize("library", ["json", "ubj", "LightGBM"])
def test_a_file_that_is_cut_short(library):
    fitted(library, "amount", NAMED)
    content = Path("model").read_bytes()
    for size in 40, 900, len(content) // 2:
        Path("model").write_bytes(content[:size])
        with pytest.raises(ModelError):
            rfcli.load("model")


@pytest.mark.parametrize(
    ("library", "field"),
    [
        *(
            ("LightGBM", f"{name}=")
            for name in ("left_child", "split_feature", "num_cat", "cat_boundaries")
        ),
        *(("json", f'"{name}":[') for name in ("left_children", "tree_info", "categories_sizes")),
    ],
)
def test_indices_that_would_lead_treelite_astray(library, field):
    fitted(library, "amount", NAMED)
    text = Path("model").read_text()
    for wrong in ["2000000000", "-70", *"0" * ("child" in field)]:
        Path("model").write_text(re.sub(rf"({re.escape(field)})\d+", rf"\g<1>{wrong}", text))
        with pytest.raises(ModelError, match="damaged"):
            rfcli.load("model")
