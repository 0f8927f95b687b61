"""Ordinary scripts for scikit-learn's forests, and the trees that other libraries read."""

import inspect
import pickle

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import shap
from scipy import sparse
from sklearn import datasets, ensemble, linear_model, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import RFE
from sklearn.impute import IterativeImputer
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support import mixed_frame, reloaded

import rfcli
import rfcli.sklearn as ours

NAMES = [f"{a}{b}" for a in ("RandomForest", "ExtraTrees") for b in ("Classifier", "Regressor")]
X, Y = datasets.make_classification(
    600, 8, n_informative=3, flip_y=0.1, shuffle=False, random_state=0
)
X = X[ORDER := np.random.default_rng(0).permutation(600)].astype(np.float32).astype(float)
Y, AMOUNT = Y[ORDER], np.exp(X[:, 0] / 2) + X[:, 1] ** 2


def grid_search(kinds):
    search = GridSearchCV(
        kinds.RandomForestClassifier(30, random_state=0), {"min_samples_leaf": [3, 150]}
    )
    assert search.fit(X, Y).best_params_ == {"min_samples_leaf": 3}
    return search.best_score_


def text(kinds):
    words = np.random.default_rng(0).integers(3000, size=(600, 20))
    words[:, :3] = words[:, :3] % 30 + 20 * Y[:, None]
    texts = [" ".join(f"w{word}" for word in row) for row in words]
    pipeline = make_pipeline(TfidfVectorizer(), kinds.RandomForestClassifier(40, random_state=0))
    return cross_val_score(pipeline, texts, Y, cv=3).mean()


def one_hot(kinds):
    frame = mixed_frame(1000)
    columns = ColumnTransformer(
        [("words", OneHotEncoder(), ["colour", "town"])], remainder="passthrough"
    )
    pipeline = make_pipeline(columns, kinds.RandomForestRegressor(30, random_state=0))
    pipeline.fit(
        (x := frame[["size", "colour", "town"]].fillna({"size": 0}))[:700], frame["score"][:700]
    )
    assert sparse.issparse(columns.transform(x))
    return pipeline.score(x[700:], frame["score"][700:])


def tree_explainer(kinds):
    forest = kinds.RandomForestClassifier(40, random_state=0).fit(X, Y)
    found = shap.TreeExplainer(forest)(X[:50])
    assert found.values.sum(axis=1) + found.base_values == pytest.approx(
        forest.predict_proba(X[:50])
    )
    return np.abs(found.values).mean()


def out_of_bag_curve(kinds):
    forest = kinds.RandomForestClassifier(warm_start=True, oob_score=True, random_state=0)
    scores = [forest.set_params(n_estimators=n).fit(X, Y).oob_score_ for n in (25, 50, 100)]
    assert (
        scores[-1]
        == kinds.RandomForestClassifier(oob_score=True, random_state=0).fit(X, Y).oob_score_
    )
    return scores[-1]


def several_labels(kinds):
    x, y = datasets.make_multilabel_classification(900, random_state=0)
    forest = kinds.RandomForestClassifier(random_state=0).fit(x[:600], y[:600])
    assert [own.shape for own in forest.predict_proba(x[600:])] == [(300, 2)] * 5
    return (forest.predict(x[600:]) == y[600:]).mean()


def calibration(kinds):
    forest = CalibratedClassifierCV(kinds.RandomForestClassifier(40, random_state=0), cv=3)
    return np.square(forest.fit(X[:400], Y[:400]).predict_proba(X[400:])[:, 1] - Y[400:]).mean()


def elimination(kinds):
    search = RFE(kinds.ExtraTreesRegressor(20, random_state=0), n_features_to_select=2)
    assert search.fit(X[:, [0, 1, 5, 6, 7]], AMOUNT).support_[:2].all()
    return search.score(X[:, [0, 1, 5, 6, 7]], AMOUNT)


def imputation(kinds):
    is_hidden = np.random.default_rng(0).random((600, 5)) < 0.1
    imputer = IterativeImputer(kinds.RandomForestRegressor(15, random_state=0), max_iter=2, tol=9)
    return np.abs(imputer.fit_transform(np.where(is_hidden, np.nan, X[:, :5])) - X[:, :5]).mean()


@pytest.mark.parametrize(
    "script",
    [
        grid_search,
        text,
        one_hot,
        tree_explainer,
        out_of_bag_curve,
        several_labels,
        calibration,
        elimination,
        imputation,
    ],
)
def test_a_script_needs_only_another_import(script):
    assert script(ours) == pytest.approx(script(ensemble), rel=0.07)


@pytest.mark.parametrize("name", NAMES)
def test_the_parameters_are_those_of_the_namesake(name):
    own, theirs = (inspect.signature(getattr(kinds, name)).parameters for kinds in (ours, ensemble))
    assert list(own.values())[: len(theirs)] == list(theirs.values())
    assert repr(getattr(ours, name)(7, reading={})) == f"{name}(n_estimators=7, reading={{}})"


TARGETS = {
    "gini": np.array(list("abc"))[Y + (X[:, 2] > 1)],
    "entropy": np.column_stack([Y, Y + (X[:, 2] > 1)]),
    "squared_error": np.column_stack([AMOUNT, X[:, 3]]),
    "poisson": AMOUNT,
}


def fitted(kinds, criterion, x=X, **parameters):
    is_classes = criterion in ("gini", "entropy")
    kind = kinds.RandomForestClassifier if is_classes else kinds.RandomForestRegressor
    return kind(**{"n_estimators": 4, "criterion": criterion, "random_state": 0} | parameters).fit(
        x, TARGETS[criterion]
    )


@pytest.mark.parametrize("criterion", TARGETS)
def test_each_node_describes_the_rows_of_its_bag(criterion):
    forest, y = fitted(ours, criterion, min_samples_leaf=4), TARGETS[criterion].reshape(600, -1)
    estimator, bag = forest[2], forest.estimators_samples_[2]
    paths, starts = forest.decision_path(X)
    assert (paths[:, starts[2] : starts[3]] != estimator.decision_path(X)).nnz == 0
    for node, is_there in enumerate(estimator.decision_path(X[bag]).toarray().T > 0):
        rows = bag[is_there]
        alone = type(estimator)(criterion=criterion, min_samples_split=999).fit(X[rows], y[rows])
        assert estimator.tree_.impurity[node] == pytest.approx(alone.tree_.impurity[0], abs=1e-9)
        assert estimator.tree_.n_node_samples[node] == len(set(rows))
        assert estimator.tree_.weighted_n_node_samples[node] == len(rows)
    own = forest.to_sklearn()
    assert type(own).__module__.startswith("sklearn")
    np.testing.assert_array_equal(own.apply(X), forest.apply(X))
    assert own.feature_importances_ == pytest.approx(forest.feature_importances_)


def test_trees_are_drawn_and_exported(monkeypatch):
    # skl2onnx 1.20 imports two classes that scikit-learn 1.10 no longer has.
    for name in "PassiveAggressiveClassifier", "PassiveAggressiveRegressor":
        monkeypatch.setattr(linear_model, name, type(name, (), {}), raising=False)
    import skl2onnx

    x = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    forest = pickle.loads(pickle.dumps(ours.ExtraTreesClassifier(5, max_depth=3).fit(x, Y)))
    assert np.mean([each.predict_proba(x) for each in forest], axis=0) == pytest.approx(
        forest.predict_proba(x)
    )
    assert len(tree.plot_tree(forest[0])) >= forest[0].tree_.node_count
    export = skl2onnx.to_onnx(forest.to_sklearn(), X[:1].astype("f4"), options={"zipmap": False})
    session = onnxruntime.InferenceSession(export.SerializeToString())
    assert session.run(None, {"X": X.astype("f4")})[1] == pytest.approx(
        forest.predict_proba(X), abs=1e-6
    )


def test_what_those_trees_cannot_hold_is_named():
    frame = mixed_frame()
    forest = ours.RandomForestRegressor(3).fit(frame[["colour"]], frame["score"])
    with pytest.raises(ValueError, match=r"subset of categories .* on 'colour'"):
        forest[0]
    assert len(forest) == 3
    with pytest.raises(AttributeError, match="is a copy"):
        forest.estimators_ = []

    forest = ours.RandomForestClassifier(5, class_weight={0: 1, 1: 5}).fit(X, Y)
    with pytest.warns(UserWarning, match="weighted_vote=False"):
        forest[0]
    with pytest.raises(ValueError, match="weighted_vote=False"):
        forest.to_sklearn()
    forest.set_params(weighted_vote=False).fit(X, Y)
    assert forest.to_sklearn().predict_proba(X) == pytest.approx(forest.predict_proba(X))


def test_partial_dependence_takes_words_and_agrees_with_scikit_learn():
    forest = fitted(ours, "poisson")
    own, theirs = (
        partial_dependence(each, X, [0, 1], grid_resolution=5)
        for each in (forest, forest.to_sklearn())
    )
    assert own["average"] == pytest.approx(theirs["average"])
    x = (frame := mixed_frame().dropna())[["size", "colour"]]
    forest, keywords = (
        ours.RandomForestRegressor(20).fit(x, frame["score"]),
        {"categorical_features": ["colour"]},
    )
    by_rows = partial_dependence(forest, x, ["colour"], method="brute", **keywords)["average"]
    assert partial_dependence(forest, x, ["colour"], **keywords)["average"] == pytest.approx(
        by_rows, abs=0.2
    )


def test_a_warm_start_on_other_rows_keeps_the_earlier_trees():
    forest = ours.RandomForestRegressor(3, warm_start=True).fit(X[:300], AMOUNT[:300])
    first = forest.predict(X)
    forest.set_params(n_estimators=5, max_depth=1).fit(X[200:], AMOUNT[200:])
    assert [each.get_depth() > 1 for each in forest] == [True] * 3 + [False] * 2
    assert list(map(len, forest.estimators_samples_)) == [300] * 3 + [400] * 2
    assert np.mean([each.predict(X) for each in forest[:3]], axis=0) == pytest.approx(first)
    with pytest.raises(ValueError, match="other data"):
        forest.set_params(n_estimators=9, oob_score=True).fit(X, AMOUNT)


def test_monotonic_cst_is_for_the_second_class_whatever_its_name():
    labels = np.array(["s", "z"])[(X[:, 0] > 0) * 1]
    forest = ours.RandomForestClassifier(9, monotonic_cst=[1] + [0] * 7).fit(X, labels)
    assert forest.score(X, labels) == 1


def test_verbose_reports_the_trees(capsys):
    ours.RandomForestClassifier(7, verbose=1).fit(X, Y)
    assert "7 of 7 trees" in capsys.readouterr().err


@pytest.mark.parametrize("criterion", TARGETS)
def test_from_sklearn_predicts_the_same_on_every_cut(criterion):
    x = pd.DataFrame(
        np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    ).add_prefix("c")
    forest = fitted(ensemble, criterion, x)
    model, splits = reloaded(rfcli.from_sklearn(forest), "m.rf"), forest[0].tree_
    rows = x.to_numpy().copy()
    for row, node in enumerate(
        np.flatnonzero(np.isfinite(splits.threshold) & (splits.feature >= 0))
    ):
        rows[row % 600, splits.feature[node]] = splits.threshold[node] * (1 + (row % 3 - 1) * 1e-9)
    rows = pd.DataFrame(rows, columns=x.columns)
    if model.task == "regression":
        assert model.predict(rows.iloc[:, ::-1]) == pytest.approx(forest.predict(rows), abs=1e-12)
        return
    assert np.array_equal(model.predict(rows), forest.predict(rows))
    found, expected = model.predict_proba(rows), forest.predict_proba(rows)
    assert np.hstack(found) == pytest.approx(np.hstack(expected))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("is_frame", [True, False])
def test_from_sklearn_follows_splits_on_categories(name, is_frame):
    random = np.random.default_rng(0)
    spellings = {
        "word": np.array(["a", "A", "a ", "NA", "1", "1.0", "é", np.nan], object),
        "code": [*range(-5, 300 if "Extra" in name else 200), 0.5, np.nan],
        "flag": [False, True],
    }
    x = pd.DataFrame({key: random.choice(values, 900) for key, values in spellings.items()})
    x = x.assign(u=random.random(900))
    y, new_rows = random.integers(0, 2, 900), x.assign(u=random.random(900))
    new_rows.loc[:20, "word"], new_rows.loc[10:30, "code"] = "É", 1000.0
    if not is_frame:
        x, new_rows = (rows.iloc[:, 1:].to_numpy(float) for rows in (x, new_rows))
    forest = getattr(ensemble, name)(5, categorical_features=np.arange(x.shape[1] - 1)).fit(x, y)
    model = reloaded(rfcli.from_sklearn(forest), "m.rf")
    answer = "predict_proba" if "Classifier" in name else "predict"
    assert getattr(model, answer)(new_rows) == pytest.approx(getattr(forest, answer)(new_rows))


@pytest.mark.parametrize("fitted_as", ["bool", "boolean", "category", "float"])
def test_from_sklearn_takes_true_for_one_and_a_column_without_values(fitted_as):
    y = np.arange(40) % 2
    x = pd.DataFrame({"flag": y > 0, "empty": np.nan})
    forest = ensemble.RandomForestClassifier(5, categorical_features=[0, 1])
    model = reloaded(rfcli.from_sklearn(forest.fit(x.astype({"flag": fitted_as}), y)), "m.rf")
    for given_as in "bool", "float":
        assert np.array_equal(model.predict(x.astype({"flag": given_as})), y)


def test_from_sklearn_refuses_none_as_a_category():
    x = np.array([["a"], ["b"], [None]] * 5, object)
    forest = ensemble.RandomForestRegressor(2, categorical_features=[0]).fit(x, np.arange(15))
    with pytest.raises(rfcli.ModelError, match="takes None for a category"):
        rfcli.from_sklearn(forest)


@pytest.mark.parametrize("chosen", ["from_dtype", ["g"], [1], [False, True]])
def test_categorical_features_are_those_of_scikit_learn(chosen):
    x = pd.DataFrame({"u": X[:, 0], "g": np.arange(600) % 7})
    x = x.astype({"g": "category"}) if chosen == "from_dtype" else x
    y = np.arange(600) % 7 % 2
    for kinds in ours, ensemble:
        stump = kinds.RandomForestClassifier(3, max_depth=1, max_features=None)
        assert stump.set_params(categorical_features=chosen).fit(x, y).score(x, y) == 1
        assert stump.is_categorical_.tolist() == [False, True]
        assert stump.set_params(categorical_features=None).fit(X, y).is_categorical_ is None


def test_a_position_is_a_whole_number():
    with pytest.raises(ValueError, match="takes names, or positions from 0 to 7"):
        ours.RandomForestClassifier(categorical_features=[1.5]).fit(X, Y)


def test_from_sklearn_takes_only_fitted_forests():
    with pytest.raises(rfcli.ModelError, match="not fitted"):
        rfcli.from_sklearn(ensemble.RandomForestClassifier())
    with pytest.raises(rfcli.ModelError, match="not a GradientBoostingRegressor"):
        rfcli.from_sklearn(ensemble.GradientBoostingRegressor(n_estimators=1).fit(X, Y))


def test_bool_columns_become_cuts_in_the_trees():
    random = np.random.default_rng(0)
    x = pd.get_dummies(
        pd.DataFrame({"g": random.choice(list("pqrs"), 300), "u": random.random(300)})
    )
    y = x.g_p * 2.0 - x.g_q + x.u + random.normal(0, 0.3, 300)
    forest = ours.RandomForestRegressor(10, random_state=0).fit(x, y)
    np.testing.assert_allclose(forest.to_sklearn().predict(x), forest.predict(x), atol=1e-9)


@pytest.mark.filterwarnings("error")
def test_a_notebook_can_show_a_forest_that_has_no_such_trees():
    x = pd.DataFrame({"g": list("pqrs") * 20})
    forest = ours.RandomForestClassifier(5).fit(x, x.g < "r", sample_weight=np.arange(80) + 1)
    assert "RandomForestClassifier" in forest._repr_html_()
    assert "estimators_" in dir(forest)
    assert not hasattr(forest, "estimators_")


def test_the_trees_warn_of_a_feature_too_fine_for_float32():
    y = np.random.default_rng(0).random(500)
    forest = ours.RandomForestRegressor(3).fit(40.7 + y[:, None] / 10, y)
    with pytest.warns(UserWarning, match="too coarse for 'x1'"):
        forest.to_sklearn()


def test_numbers_as_names_go_by_position_and_odd_labels_and_weights_are_taken():
    x = np.random.default_rng(0).normal(size=(100, 3))
    y, weight = np.where(x[:, 0] > 0, b"a", b"b"), np.exp(-40 * x[:, 1] ** 2)
    forest = ours.RandomForestClassifier(20).fit(
        pd.DataFrame(x, columns=[2, 1, 0]), y, weight + 1e-99
    )
    assert (forest.predict(pd.DataFrame(x)) == y).mean() > 0.9
    for class_weight in {0: 0, 1: 0}, {0: -1, 1: 1}:
        with pytest.raises(ValueError, match="weight"):
            ours.RandomForestClassifier(2, class_weight=class_weight).fit(x, (x[:, 0] > 0) * 1)
