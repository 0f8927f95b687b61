import numpy as np
import pytest
from support import ARM, PENDIGITS, PENGUINS, exact_tree

import rfcli
from rfcli.data.inputs import training_data
from rfcli.settings.options import Options
from rfcli.training.forest.grower import TreeGrower
from rfcli.training.forest.stages import make_plan

Y = np.repeat([0, 1, 2], [150, 40, 10])
X = np.zeros((200, 1))


def bags(weight=None, group=None, **settings):
    """Which rows each tree drew, and each bag's class counts."""
    data = training_data((X, Y, weight, group), task="classification")
    batch = TreeGrower(make_plan(data, Options.from_values(settings), 1))(range(100))
    counts = batch.trees.leaf_values(3) * batch.trees.leaf_weight[:, None]
    return np.unpackbits(batch.bags, axis=1, count=200, bitorder="little").astype(
        bool
    ), counts.round()


def test_a_sample_fraction_with_and_without_replacement():
    drawn, counts = bags(sample_fraction=0.5)
    assert (counts.sum(axis=1) == 100).all()
    assert drawn.mean() == pytest.approx(1 - np.exp(-0.5), abs=0.01)
    drawn, _ = bags(sample_fraction=0.3, bootstrap=False)
    assert (drawn.sum(axis=1) == 60).all()
    assert [drawn[:, :100].mean(), drawn[:, 100:].mean()] == pytest.approx([0.3, 0.3], abs=0.015)


@pytest.mark.parametrize("bootstrap", [True, False])
def test_stratified_bags_keep_the_proportions(bootstrap):
    assert (bags(stratify=True, sample_fraction=0.5, bootstrap=bootstrap)[1] == [75, 20, 5]).all()


@pytest.mark.parametrize("stratify", [True, False])
def test_groups_are_drawn_whole(stratify):
    drawn = bags(group=np.char.add("g", (np.arange(200) // 5).astype(str)), stratify=stratify)[
        0
    ].reshape(100, 40, 5)
    assert (drawn == drawn[..., :1]).all()
    assert drawn.mean() == pytest.approx(0.64, abs=0.04)


def test_groups_keep_the_out_of_bag_error_honest():
    rng, group = np.random.default_rng(0), np.arange(600) // 6
    x, y = rng.normal(size=(100, 3))[group], rng.integers(2, size=100)[group]
    assert rfcli.train(x, y, trees=50).oob_error < 0.05
    assert rfcli.train(x, y, trees=50, group=group).oob_error > 0.35


def test_rows_without_weight_are_never_drawn():
    drawn, counts = bags(weight=np.arange(200) % 2)
    assert (drawn[:, ::2].any(), set(counts.sum(axis=1))) == (False, {100})


@pytest.mark.parametrize(
    ("priors", "shares"),
    [("balanced", [1, 1, 1]), ([1, 2, 30], [150, 80, 300]), ("1 2, 30", [150, 80, 300])],
)
def test_priors_weigh_the_classes(priors, shares):
    assert exact_tree(X, Y, priors=priors).predict_proba([0]) == pytest.approx(
        np.divide(shares, sum(shares))
    )


@pytest.mark.parametrize("rule", [{"stop_error": 0.015}, {"patience": 20}])
def test_early_stopping_is_a_shorter_run_whatever_the_jobs(rule):
    one, three = (rfcli.train(PENDIGITS, trees=2000, jobs=jobs, **rule) for jobs in (1, 3))
    assert 10 < one.n_trees == three.n_trees < 500
    assert one.oob_error == rfcli.train(PENDIGITS, trees=one.n_trees).oob_error
    if "stop_error" in rule:
        assert one.oob_error <= 0.015 < rfcli.train(PENDIGITS, trees=one.n_trees - 10).oob_error


@pytest.mark.parametrize(
    ("file", "settings", "message"),
    [
        (ARM, {"priors": "balanced"}, "classification only"),
        (ARM, {"stratify": True}, "classification only"),
        (PENGUINS, {"priors": [1, 2]}, "2 priors, but 3 classes"),
        (PENGUINS, {"priors": [1, 0, 1]}, "positive number"),
        (PENGUINS, {"patience": 10, "bootstrap": False}, "needs out-of-bag rows"),
        (PENGUINS, {"sample_fraction": 1.5, "bootstrap": False}, "1 at most"),
    ],
)
def test_settings_that_cannot_apply(file, settings, message):
    with pytest.raises(rfcli.OptionError, match=message):
        rfcli.train(file, **settings)


@pytest.mark.parametrize("level", [0.5, 0.9, 0.98])
def test_intervals_cover_their_level_and_follow_the_noise(level):
    rng = np.random.default_rng(0)
    x = rng.random((16_000, 4))
    y = 1e9 + (np.sin(6 * x[:, :2]) + rng.normal(size=(16_000, 2)) * x[:, 2:3]) * [1, 100]
    lower, upper = rfcli.train(x[:8000], y[:8000], trees=100).predict_interval(x[8000:], level)
    assert ((lower <= y[8000:]) & (y[8000:] <= upper)).mean(axis=0) == pytest.approx(
        level, abs=0.02
    )
    is_noisy = x[8000:, 2] > 0.5
    assert (
        (upper - lower)[is_noisy].mean(axis=0) > 1.3 * (upper - lower)[~is_noisy].mean(axis=0)
    ).all()
