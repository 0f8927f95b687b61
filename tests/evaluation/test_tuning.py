from pathlib import Path

import numpy as np
import pytest
from support import PENGUINS, ROOT, run, run_json

import rfcli
from rfcli.analyze import tune
from rfcli.training.forest import stages as training

EVENTS = ROOT / "DataSet/Classification/two_observables.csv"


def test_the_config_gives_the_error_that_was_found():
    found = run_json(
        "rf-tune",
        "-d",
        PENGUINS,
        "--seed",
        3,
        "-o",
        "best.xml",
        "--plot",
        "p.png",
        "--table",
        "t.csv",
    )
    assert run_json("rf-train", "-c", "best.xml", "-d", PENGUINS)["oob_error"] == found["best_loss"]
    assert run_json("rf-train", "--seed", 3, "-d", PENGUINS)["oob_error"] == found["starting_loss"]
    assert found["best_loss"] <= found["starting_loss"]
    assert (
        Path("t.csv")
        .read_text()
        .startswith("split_variables,min_samples_split,min_samples_leaf,randomness,trees,loss")
    )


def test_it_encodes_once_drops_early_and_finds_what_matters(monkeypatch):
    calls, encode = [], training.encode_columns
    monkeypatch.setattr(
        training, "encode_columns", lambda *given: calls.append(1) or encode(*given)
    )
    x = np.random.default_rng(0).normal(size=(500, 30))
    found = tune((x, x[:, 0]), randomness=1, sweep={"split_variables": [1, 3, 10, 30]})
    assert (found["best"]["split_variables"], len(calls)) == (30, 1)
    assert "randomness" not in found.table
    assert np.mean(found["trees"] < 200) > 0.5


def test_boosting_is_tuned_by_folds():
    arguments = "-d", EVENTS, "--method", "gradient", "--trees", 100, "--sweep", "MaxDepth=1,4"
    arguments += "--max-depth", 2  # the starting point competes too
    assert "--max-depth 4" in run("rf-tune", *arguments, "-o", "best.xml").stdout
    assert run_json("rf-train", "-c", "best.xml", "-d", EVENTS)["settings"]["max_depth"] == 4


def test_folds_keep_groups_whole():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(100, 4)).repeat(8, axis=0), rng.integers(2, size=100).repeat(8)
    settings = {
        "method": "gradient",
        "trees": 40,
        "shrinkage": 0.3,
        "max_depth": 6,
        "min_node_size": 0,
    }
    assert tune((x, y), **settings)["best_loss"] < 0.05
    assert tune((x, y, None, np.arange(800) // 8), **settings)["best_loss"] > 0.3


def test_mistakes():
    assert "Did you mean" in run("rf-tune", "-d", PENGUINS, "--sweep", "maxdeph=1", status=2).stderr
    with pytest.raises(rfcli.OptionError, match="seed cannot be swept"):
        tune(PENGUINS, sweep={"seed": [1, 2]})
    with pytest.raises(rfcli.OptionError, match="out-of-bag"):
        tune(PENGUINS, bootstrap=False)
