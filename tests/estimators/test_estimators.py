import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import ensemble
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import ARM, BIN, PENGUINS, mixed_frame

import rfcli
from rfcli.sklearn import (
    BoostedTreesClassifier,
    BoostedTreesRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

# scikit-learn's own forests are excused from these too.
EXCUSED = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]


@parametrize_with_checks(
    [
        RandomForestClassifier(10),
        RandomForestRegressor(10),
        ExtraTreesClassifier(10),
        ExtraTreesRegressor(10),
    ],
    expected_failed_checks=lambda _: dict.fromkeys(EXCUSED, "a bootstrap draws rows, not weight"),
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@parametrize_with_checks(
    [
        BoostedTreesClassifier(30),
        BoostedTreesClassifier(30, method="gradient", shrinkage=0.3),
        BoostedTreesRegressor(),
    ],
    expected_failed_checks=lambda _: dict.fromkeys(EXCUSED, "MinNodeSize counts events too"),
)
def test_scikit_learns_checks_on_boosting(estimator, check):
    check(estimator)


def test_boosting_is_that_of_train():
    frame = mixed_frame()
    x, y, weight = frame[["size", "colour"]], frame["score"] > 0, np.linspace(-0.3, 2, 400)
    expected = rfcli.train(x, y, weight=weight, tmva_options="NTrees=20", max_depth=2)
    found = BoostedTreesClassifier(tmva_options="NTrees=20", max_depth=2).fit(x, y, weight)
    assert np.array_equal(found.decision_function(x), expected.response(x))
    assert np.array_equal(found.estimator_weights_, expected.tree_weights)


@pytest.mark.parametrize(
    "form", [lambda frame: frame, pl.from_pandas, lambda frame: frame.to_numpy(object)]
)
def test_text_and_missing_values_in_a_grid_search(form):
    frame = mixed_frame()
    x, y = form(frame[["size", "colour", "town"]]), frame["kind"]
    pipeline = make_pipeline(FunctionTransformer(), RandomForestClassifier(30, random_state=0))
    search = GridSearchCV(pipeline, {"randomforestclassifier__max_depth": [1, None]}, cv=3).fit(
        x, y
    )
    assert search.best_params_ == {"randomforestclassifier__max_depth": None}
    assert search.best_score_ > 0.65
    assert np.array_equal(
        pickle.loads(pickle.dumps(search)).predict_proba(x), search.predict_proba(x)
    )


@pytest.mark.parametrize(
    ("file", "name"), [(PENGUINS, "RandomForestClassifier"), (ARM, "RandomForestRegressor")]
)
def test_attributes_match_scikit_learn(file, name):
    x, y = rfcli.read_data(file)
    kinds = getattr(rfcli.sklearn, name), getattr(ensemble, name)
    ours, theirs = (kind(150, oob_score=True, random_state=0).fit(x, y) for kind in kinds)
    assert ours.oob_score_ == pytest.approx(theirs.oob_score_, abs=0.015)
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_, abs=0.06)

    exact = {"bootstrap": False, "max_features": None, "max_depth": 2, "min_samples_split": 30}
    weight = np.random.default_rng(0).random(len(x))
    ours, theirs = (kind(2, **exact).fit(x, y, weight) for kind in kinds)
    pairs = np.column_stack([ours.apply(x)[:, 1], theirs.apply(x)[:, 1]])
    assert (
        len(np.unique(pairs, axis=0)) == len(np.unique(pairs[:, 0])) == len(np.unique(pairs[:, 1]))
    )
    assert ours.predict(x) == pytest.approx(theirs.predict(x))


def test_a_constant_target_has_no_importance():
    forest = RandomForestRegressor(5).fit(np.eye(20), np.full(20, 0.1))
    assert not forest.feature_importances_.any()


def test_the_commands_never_import_scikit_learn():
    mixed_frame().to_csv("t.csv")
    command = [
        sys.executable,
        "-X",
        "importtime",
        BIN / "rf-train",
        "-d",
        "t.csv",
        "--target",
        "kind",
    ]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert ("pyarrow" in imports, "sklearn" in imports) == (True, False)


def test_keywords_on_reading_and_a_mask_of_categories():
    frame = pd.DataFrame({"share": ["10%", "20"] * 10, "shop": [3, 7] * 10})
    forest = RandomForestRegressor(
        2, categorical_features=[False, True], reading={"percent": "points"}
    )
    forest.fit(frame, np.arange(20.0) % 2)
    assert [feature.kind for feature in forest.model_.features] == ["number", "category"]
    assert forest.predict(frame)[:2].tolist() == [0, 1]


@pytest.mark.parametrize("monotone", [[0, -1], {1: "-"}, {"b": -1}, "b=-"], ids=str)
def test_monotone_counts_from_zero(monotone):
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["a", "b"])
    found = BoostedTreesRegressor(60, monotone=monotone).fit(x, x["a"] + x["b"])
    low, more_a, more_b = found.predict(pd.DataFrame({"a": [-1, 1, -1], "b": [-1, -1, 1]}))
    assert more_b <= low < more_a - 1
