import numpy as np
import pandas as pd
import pytest
from support import ROOT, run

import rfcli


def delays(n_rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.random((n_rows, 3))
    return x, (1 + 3 * x[:, 0]) * rng.exponential(size=n_rows) ** 1.5


@pytest.fixture(scope="module")
def model():
    return rfcli.train(*delays(6000, 0), trees=100)


def test_quantiles_hold_their_share_and_never_cross(model):
    (x, y), levels = delays(20_000, 1), np.array([0.01, 0.05, 0.25, 0.5, 0.501, 0.75, 0.95, 0.99])
    found = model.predict_quantiles(x, levels)
    assert (np.diff(found) >= 0).all()
    assert (y[:, None] <= found).mean(axis=0)[1:] == pytest.approx(levels[1:], abs=0.02)
    assert found.min() >= delays(6000, 0)[1].min()


def test_an_interval_is_its_two_quantiles_by_every_route(model):
    x, _ = delays(50, 1)
    model.save("m")
    pd.DataFrame(x).add_prefix("v").to_csv("t.csv", index=False)
    run(
        "rf-predict",
        "-c",
        "m",
        "-d",
        "t.csv",
        "--interval",
        0.9,
        "--quantiles",
        "0.05,0.95",
        "-o",
        "p",
    )
    found = pd.read_csv("p")
    assert np.array_equal(found[["lower", "upper"]], found[["q_0.05", "q_0.95"]])
    assert np.allclose(found[["lower", "upper"]], np.transpose(model.predict_interval(x)))
    assert model.predict_quantiles(x[0]).shape == (3,)


def test_refusals(model):
    for levels in [5, 95], [0.5, 0.5], [1e-5], []:
        with pytest.raises(rfcli.OptionError, match="uantile"):
            model.predict_quantiles([[0, 0, 0]], levels)
    with pytest.raises(rfcli.OptionError, match="need a regression forest"):
        rfcli.train(*delays(50, 0), method="gradient").predict_quantiles([0, 0, 0])
    old = next(
        m for m in map(rfcli.load, ROOT.glob("tests/models/v4/*.model")) if m.forest.intervals
    )
    with pytest.raises(rfcli.OptionError, match="Train it again"):
        old.predict_quantiles([0] * old.n_features)
