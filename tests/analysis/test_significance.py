import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import run, run_json

import rfcli


def with_p_values(x, y, *more, trees=10, **keywords):
    model = rfcli.train(x, y, trees=trees, group=more[1] if more else None)
    return rfcli.analyze.importance(model, (x, y, *more), p_values=True, **keywords)


@pytest.mark.parametrize("is_classes", [True, False])
def test_on_noise_they_are_uniform_for_every_kind_of_feature(is_classes):
    rng = np.random.default_rng(0)
    kinds = {
        "continuous": lambda: rng.normal(size=200),
        "binary": lambda: rng.integers(2, size=200),
        "many": lambda: pd.Categorical(rng.integers(30, size=200)),
        "gaps": lambda: np.where(rng.random(200) < 0.3, np.nan, rng.normal(size=200)),
    }
    x = pd.DataFrame({f"{kind}{i}": make() for kind, make in kinds.items() for i in range(100)})
    found = with_p_values(x, rng.random(200) < 0.4 if is_classes else rng.standard_cauchy(200))
    assert stats.kstest(found["p_value"], "uniform").pvalue > 0.005
    assert found["p_value"].reshape(4, 100).mean(axis=1) == pytest.approx(0.5, abs=0.1)
    assert len(found["found"]) <= 1
    assert found["q_value"] == pytest.approx(stats.false_discovery_control(found["p_value"]))


def test_real_features_are_found_whatever_the_trees():
    rng = np.random.default_rng(1)
    y, x = np.arange(150) % 2, rng.normal(size=(150, 600))
    x[:, :5] += 1.1 * y[:, None]
    few, many = with_p_values(x, y), with_p_values(x, y, trees=500)
    assert few["significant"][:5].all()
    assert few["significant"][5:].sum() <= 1
    assert np.array_equal(few["p_value"], many["p_value"])


def test_an_interaction_is_found():
    rng = np.random.default_rng(2)
    x = rng.normal(size=(1000, 10))
    assert set(with_p_values(x, x[:, 0] * x[:, 1] > 0)["found"][:2]) == {"x1", "x2"}


def test_a_group_counts_once():
    rng = np.random.default_rng(3)
    group = np.arange(40).repeat(15)
    x, y = rng.normal(size=(40, 50))[group] + rng.normal(size=(600, 50)) / 9, group % 2
    found = with_p_values(x, y, None, group)
    assert (found["tested_rows"], found["found"]) == (40, [])


def test_the_command():
    rng = np.random.default_rng(4)
    frame = pd.DataFrame(rng.normal(size=(100, 4)), columns=list("abcd"))
    frame.assign(label=frame["c"] + frame["d"] / 9 > 0).to_csv("t.csv", index=False)
    run("rf-train", "-d", "t.csv", "-o", "m")
    flags = "rf-analyze", "importance", "-c", "m", "-d", "t.csv"
    assert run_json(*flags, "--p-values", "--fdr", 0.01, "--plot", "p.png")["found"] == ["c"]
    assert "needs --p-values" in run(*flags, "--fdr", 0.1, status=1).stderr
