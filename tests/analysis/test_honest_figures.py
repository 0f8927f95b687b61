import numpy as np
import pytest
from support import PENGUINS, run

import rfcli
from rfcli.analysis.overtraining import _verdict


def test_more_trees_make_no_noise_feature_look_significant():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(150, 500)), np.arange(150) % 2
    x[:, :10] += y[:, None]
    found = rfcli.analyze.importance(rfcli.train(x, y, trees=4000), (x, y))
    assert list(found.table) == ["feature", "importance", "tree_deviation"]
    assert (found["importance"] < found["tree_deviation"])[10:].all()


def test_dependence_spans_a_feature_that_is_mostly_zero():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.uniform(1, 9, 5000) * (rng.random(5000) < 0.02), rng.random(5000)])
    found = rfcli.analyze.dependence(rfcli.train(x, x.sum(axis=1), trees=20), x, 1)
    points, means = found.table.values()
    assert (len(points), points[0], points[-1]) == (20, 0, x[:, 0].max())
    assert means[-1] - means[0] > 5


@pytest.mark.parametrize(
    ("probability", "test_roc", "start"),
    [(0.003, 0.89, "Possibly"), (0.3, 0.89, "Possibly"), (0.3, 0.925, "No sign")],
)
def test_the_verdict_follows_the_figures(probability, test_roc, start):
    tests = {"signal": {"probability": probability}, "background": {"probability": 0.5}}
    assert _verdict(None, tests, 0.93, test_roc).startswith(start)


def test_settings_that_would_be_ignored_are_honoured_or_refused():
    assert "in 3 folds" in run("rf-tune", "-d", PENGUINS, "--folds", 3, "--trees", 20).stdout
    for setting in {"trees": -5}, {"sample_fraction": -0.5}, {"cuts": -2}:
        with pytest.raises(rfcli.OptionError, match="must be from"):
            rfcli.train(PENGUINS, **setting)
