from pathlib import Path

import numpy as np
import pandas as pd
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
    for flags, loss in (("-c", "best.xml"), "best_loss"), (("--seed", 3), "starting_loss"):
        trained = run_json("rf-train", *flags, "-d", PENGUINS)
        assert trained["unseen"]["log_loss"] == pytest.approx(found[loss])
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
    x += rng.normal(size=x.shape) / 50
    settings = {
        "method": "gradient",
        "trees": 40,
        "shrinkage": 0.3,
        "max_depth": 6,
        "min_node_size": 0,
    }
    assert tune((x, y), **settings)["best_loss"] < 0.3
    assert tune((x, y, None, np.arange(800) // 8), **settings)["best_loss"] > 0.65


def test_mistakes():
    assert "Did you mean" in run("rf-tune", "-d", PENGUINS, "--sweep", "maxdeph=1", status=2).stderr
    with pytest.raises(rfcli.OptionError, match="seed cannot be swept"):
        tune(PENGUINS, sweep={"seed": [1, 2]})
    with pytest.raises(rfcli.OptionError, match="has no rmse"):
        tune(PENGUINS, metric="rmse")


def test_a_forest_without_bags_is_tuned_by_folds():
    assert tune(PENGUINS, bootstrap=False, trees=10)["measure"] == "log loss in 5 folds"


@pytest.mark.parametrize("method", ["forest", "gradient"])
def test_the_folds_are_those_of_training(method):
    x = np.random.default_rng(0).normal(size=(300, 3)).round(1)
    y = x[:, 0] + np.random.default_rng(1).normal(size=300)
    settings = {"method": method, "trees": 30, "metric": "mae", "max_depth": 2, "seed": 4}
    settings |= {"bagged_boost": False, "split_variables": 3} if method == "gradient" else {}
    found = tune((x, y), folds=3, **settings)["starting_loss"]
    own, other = (rfcli.train(x, y, cv=3, **settings | {"seed": s}).cv["mean"] for s in (4, 5))
    assert found == pytest.approx(own["mae"][0], rel=1e-3)
    assert found != pytest.approx(other["mae"][0], rel=2e-3)


def test_any_method_picks_the_better_and_its_config_trains_as_it_is():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 6))
    frame = pd.DataFrame(x).add_prefix("v").assign(y=(10 * x.sum(axis=1)).round(), leak=x.sum(1))
    frame.assign(v0=frame["v0"].mask(x[:, 0] > 1.5, -200)).to_csv("t.csv", sep="\t", index=False)
    flags = "--target", "y", "--task", "regression", "--ignore", "leak", "--missing", -200
    flags += "--separator", "tab", "--randomness", "exact", "--shrinkage", 0.1
    found = run_json("rf-tune", "-d", "t.csv", *flags, "--method", "any", "-o", "best.xml")
    assert found["methods"]["gradient"]["loss"] < found["methods"]["forest"]["loss"]
    trained = run_json("rf-train", "-c", "best.xml", "-d", "t.csv", "--cv", 5)
    assert (trained["targets"], trained["n_features"]) == (["y"], 6)
    assert "v0 (" in trained["notes"][1]
    assert trained["cv"]["mean"]["mse"] == [pytest.approx(found["methods"]["gradient"]["loss"])]
    assert (
        run_json("rf-train", "-c", "best.xml", "-d", "t.csv", "--ignore", "v1,v2")["n_features"]
        == 5
    )
    assert rfcli.train(frame.drop(columns="y"), frame["y"], config=no_separator()).n_features == 6


def no_separator():
    Path("c.xml").write_text(Path("best.xml").read_text().replace("<Separator>tab</Separator>", ""))
    return "c.xml"
