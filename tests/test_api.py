import dataclasses
from pathlib import Path

import numpy as np
import pytest
from support import MODEL_NAMES, PENGUINS, reloaded

import rfcli
from rfcli.settings.options import Options, OptionValues

X = np.arange(40.0).reshape(20, 2)


@pytest.mark.parametrize("name", MODEL_NAMES)
@pytest.mark.parametrize(
    "labels", [["señal", '=1+1 <&"温度">\n'], [-7, 2**40], [False, True], [0.5, 1.5]]
)
def test_labels_come_back_as_given(labels, name):
    y = np.repeat(labels, 10)
    model = reloaded(rfcli.train(X, y, trees=9), name)
    assert model.predict(X[[0, -1]]).tolist() == labels
    assert model.predict(X[0]) == labels[0]
    assert model.classes.dtype == y.dtype
    assert model.predict_proba(X[0]).shape == (2,)


def test_shapes_of_regression_results():
    one, two = rfcli.train(X, X[:, 0] / 3, trees=3), rfcli.train(X, X, trees=3)
    assert [one.predict(X).shape, one.predict(X[0]).shape] == [(20,), ()]
    assert [two.predict(X).shape, two.predict(X[0]).shape] == [(20, 2), (2,)]
    with pytest.raises(rfcli.OptionError, match="classifier"):
        one.predict_proba(X)


@pytest.mark.parametrize(
    ("n_features", "task", "expected"),
    [
        (15, "classification", 3),
        (16, "classification", 4),
        (1, "regression", 1),
        (8, "regression", 3),
        (13, "regression", 4),
    ],
)
def test_default_split_variables(n_features, task, expected):
    model = rfcli.train(np.eye(20)[:, :n_features], np.arange(20), task=task, trees=1)
    assert model.options.split_variables == expected


def test_keywords_win_over_the_config_and_negative_means_default():
    Path("c").write_text(
        "<RandomForestConfig><TreesNum>3</TreesNum><MaxDepth>2</MaxDepth><Seed>9</Seed></RandomForestConfig>"
    )
    options = rfcli.train(PENGUINS, config="c", trees=4, max_depth=-1).options
    assert (options.trees, options.max_depth, options.seed) == (4, 40, 9)


def test_every_option_is_a_typed_keyword():
    names = {f.name for f in dataclasses.fields(Options)}
    assert set(OptionValues.__annotations__) == names | {"positive_class"}


@pytest.mark.parametrize(
    ("x", "y", "keywords", "message"),
    [
        (X, np.arange(20), {}, "could be classes or amounts"),
        (X, np.arange(19), {}, "20 rows"),
        (X, None, {}, "as y"),
        (X[:, 0], X[:, 0], {}, "shape"),
        (X[:0], [], {}, "shape"),
        ([[1, 2], [3]], [0, 1], {}, "differ in length"),
        (np.array([[1j], [2]]), [0, 1], {}, "real numbers"),
        (X, [np.inf] + [0.5] * 19, {}, "Rescale"),
        (X, [np.nan] * 20, {}, "no row with a target"),
        (X, ["a"] * 20, {"task": "regression"}, "holds words"),
        (X, X, {"task": "classification", "method": "gradient"}, "one column"),
        (X, X * 1e200, {}, "Rescale"),
        (X, X, {"tres": 3}, "Did you mean trees"),
        (X, X, {"trees": 2.5}, "whole number"),
        (X, X, {"trees": 0}, "from 1"),
        (X, X, {"randomness": 4}, "from 1 to 3"),
        (X, X, {"voting": "sof"}, "Did you mean soft"),
        (X, X, {"task": "regresion"}, "Did you mean regression"),
        (X, X, {"jobs": 0}, "jobs"),
    ],
)
def test_bad_arguments(x, y, keywords, message):
    with pytest.raises(rfcli.RfcliError, match=message):
        rfcli.train(x, y, **keywords)


def test_rows_of_another_width_are_refused():
    with pytest.raises(rfcli.DataError, match="rows of 2 features"):
        rfcli.train(X, X, trees=1).predict(np.ones(4))
