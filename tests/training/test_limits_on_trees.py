"""Criteria, least sizes, pruning and monotone trees, against scikit-learn's single trees.

With all rows and all features, both must find the same tree. The data is float32, and has no ties.
"""

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support import COMMANDS, exact_tree, mixed_frame, run_json

import rfcli
from rfcli.training.forest.bagging import drawn_rows

LIMITS = [
    {"max_depth": 3},
    {"min_samples_leaf": 25},
    {"min_samples_leaf": 140},
    {"max_leaf_nodes": 13},
    {"min_impurity_decrease": 0.01},
    {"ccp_alpha": 0.01},
    {"max_leaf_nodes": 20, "ccp_alpha": 0.004, "min_samples_leaf": 9},
]
KINDS = {
    "gini": (DecisionTreeClassifier, "classification"),
    "entropy": (DecisionTreeClassifier, "classification"),
    "squared_error": (DecisionTreeRegressor, "regression"),
    "poisson": (DecisionTreeRegressor, "regression"),
}


def problem(criterion, n_columns=1, n_classes=3, n_rows=900, has_missing=False):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(n_rows, 5)).astype(np.float32)
    x[:, 3] *= rng.random(n_rows) < 0.05  # mostly zeros, with values on both sides
    x[:, 4] = np.maximum(x[:, 4], 0)
    score = (x @ [1, -0.7, 0.2, 2, 0.8] + np.sin(3 * x[:, 0]))[:, None]
    score = score + rng.normal(size=(n_rows, n_columns))
    y = np.exp(score / 3)
    if criterion in ("gini", "entropy"):
        y = np.digitize(score, np.linspace(-2, 2, n_classes + 1)[1:-1])
    if has_missing:
        x[rng.random(x.shape) < [0.2, 0, 0.1, 0.01, 0.1]] = np.nan
    return x, y.squeeze(), rng.integers(512, 2048, n_rows) / 1024  # whose sums are exact


def assert_same_tree(criterion, x, y, weight, theirs, ours=None):
    kind, task = KINDS[criterion]
    expected = kind(criterion=criterion, random_state=0, **theirs).fit(x, y, weight)
    model = exact_tree(x, y, task, weight=weight, criterion=criterion, **(ours or theirs))
    model.forest.check()
    pairs = np.unique(np.column_stack([model.apply(x)[:, 0], expected.apply(x)]), axis=0)
    assert len(pairs) == expected.get_n_leaves() == model.forest.trees.leaves_per_tree()[0] > 2
    assert model.predict(x) == pytest.approx(expected.predict(x))


@pytest.mark.parametrize("limits", LIMITS, ids=str)
@pytest.mark.parametrize("criterion", KINDS)
@pytest.mark.parametrize("case", [{}, {"n_columns": 2}, {"has_missing": True}], ids=str)
def test_the_tree_is_scikit_learns(criterion, limits, case):
    assert_same_tree(criterion, *problem(criterion, **case), limits)


@pytest.mark.parametrize("least", [2, 3, 7])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_small_leaves_are_scikit_learns(least, is_weighted):
    x, y, weight = problem("squared_error")
    limits = {"min_samples_leaf": least, "max_depth": 7}
    assert_same_tree("squared_error", x[:, :1], y, weight if is_weighted else None, limits)


@pytest.mark.parametrize("criterion", KINDS)
def test_a_monotone_tree_is_scikit_learns(criterion):
    limits = {"min_samples_leaf": 20, "max_depth": 5}
    theirs, ours = {"monotonic_cst": [1, -1, -1, 0, 0]}, {"monotone": "x1=+,x2=-,x3=-"}
    assert_same_tree(criterion, *problem(criterion, n_classes=2), limits | theirs, limits | ours)


@pytest.mark.parametrize("randomness", [1, 2, 3])
@pytest.mark.parametrize("target", ["kind", "score"])
@pytest.mark.parametrize("criterion", ["variance", "logarithmic"])
def test_each_leaf_has_its_rows(target, randomness, criterion):
    """With categories, missing values, weights and a bootstrap, whose copies do not count."""
    frame = mixed_frame().assign(score=lambda rows: rows["score"].abs())
    if criterion == "logarithmic":
        criterion = "entropy" if target == "kind" else "poisson"
    x, weight = frame[["size", "colour", "town"]], np.linspace(1, 9, len(frame))
    settings = {"randomness": randomness, "criterion": criterion, "min_samples_leaf": 6}
    model = rfcli.train(x, frame[target], weight=weight, trees=10, **settings)
    bags = drawn_rows(weight > 0, model.options)
    sizes = [
        np.unique(leaves[np.unique(bag)], return_counts=True)[1]
        for leaves, bag in zip(model.apply(x).T, bags, strict=True)
    ]
    assert np.concatenate(sizes).min() == 6
    assert model.forest.trees.subset_size.any()


@pytest.mark.parametrize(
    "settings", [{}, {"randomness": 3}, {"ccp_alpha": 1e-4}, {"voting": "hard"}], ids=str
)
@pytest.mark.parametrize("labels", [("no", "yes"), ("z", "signal"), None])
def test_a_forest_is_monotone_whatever_the_weights(labels, settings):
    rng, frame = np.random.default_rng(0), mixed_frame(1000)
    x, y = (
        frame[["size", "colour", "town"]],
        frame["score"] + 2 * np.sin(4 * frame["size"].fillna(0)),
    )
    y = np.array(labels)[(y > 0) * 1] if labels else y
    weight, grid = rng.lognormal(size=len(x)), np.linspace(-3, 3, 120)
    rows = x[:30].loc[np.arange(30).repeat(len(grid))].assign(size=np.tile(grid, 30))

    def steps(**monotone):
        model = rfcli.train(x, y, weight=weight, trees=30, **settings, **monotone)
        found = model.predict(rows)
        if labels:
            found = model.predict_proba(rows)[:, list(model.classes).index(labels[1])]
        return np.diff(found.reshape(30, -1))

    assert steps().min() < -0.01
    assert steps(monotone="size=+").min() > -1e-12
    assert steps(monotone="size=+").sum(axis=1).mean() > 0.2


def test_entropy_scores_subsets_of_categories():
    x = {"c": list("abcdef") * 50, "noise": np.random.default_rng(0).random(300)}
    model = exact_tree(x, list("pqpqqp") * 50, criterion="entropy")
    assert model.draw_tree().count("\n") == 3


def test_each_bag_is_balanced():
    rng = np.random.default_rng(0)
    x, y = np.zeros((200, 1)), rng.random(200) < 0.1
    shares = {
        priors: rfcli.train(x, y, priors=priors, trees=20).forest.trees.entry_value
        for priors in ("balanced", "balanced_subsample")
    }
    assert shares["balanced_subsample"] == pytest.approx(0.5)
    assert shares["balanced"].std() > 0.01


def test_the_command_takes_them_and_tunes_the_leaves():
    mixed_frame().drop(columns="kind").to_csv("t.csv", index=False)
    data = "-d", "t.csv", "--target", "score", "--trees", 30
    found = run_json("rf-train", *data, "--max-leaf-nodes", 7, "--monotone", "size=+", "-o", "m.rf")
    assert found["mean_leaves"] <= 7
    assert rfcli.load("m.rf").options.max_leaf_nodes == 7
    assert set(run_json("rf-tune", *data)["table"]["min_samples_leaf"]) == {1, 5}


@pytest.mark.parametrize(
    ("target", "flags", "message"),
    [
        ("kind", ["--monotone", "size=+"], "two classes"),
        ("score", ["--monotone", "town=+"], "has categories"),
        ("score", ["--criterion", "poisson"], "never negative"),
        ("score", ["--criterion", "entropy", "-p", "1"], "is for classification"),
        ("score", ["--criterion", "absolute_error"], "cannot be 'absolute_error'"),
        ("score", ["--sample-fraction", "2", "--no-bootstrap"], "1 at most"),
    ],
)
def test_what_does_not_apply_is_refused(target, flags, message):
    mixed_frame().to_csv("t.csv", index=False)
    result = CliRunner().invoke(COMMANDS["rf-train"], ["-d", "t.csv", "--target", target, *flags])
    assert result.exit_code
    assert message in result.stderr
