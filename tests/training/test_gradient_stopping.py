"""Gradient boosting: stopping early, and resuming."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from gradient_support import SEARCHES, boost, sample
from support import reloaded, run, run_json

import rfcli
from rfcli.training.boosting import booster


def test_it_stops_near_the_best_number_of_trees():
    x, y = sample("squared", 12_000)
    model, long = boost(x[:2000], y[:2000]), boost(x[:2000], y[:2000], trees=600)
    errors = rfcli.analyze.curve(long, (x[2000:], y[2000:]))["mse"]
    assert long.n_trees == 600
    assert np.square(model.predict(x[2000:]) - y[2000:]).mean() < 1.02 * errors.min() < errors[-1]
    curve = reloaded(model, "m.rf").info()["validation"]
    assert 50 <= curve["trees"][-1] - curve["best"] <= 60
    assert np.array_equal(model.predict(x), long.trim(round(1.2 * curve["best"])).predict(x))


@pytest.mark.parametrize("loss", ["logistic", "softmax", "absolute"])
def test_a_validation_file_gives_the_curve_and_the_trees(loss):
    x, y = sample(loss, 1600)
    frame = pd.DataFrame(x).add_prefix("v").assign(y=y, w=1 + np.arange(1600) % 2)
    frame[:1000].to_csv("train.csv", index=False)
    frame[1000:].iloc[:, ::-1].to_csv("check.csv", index=False)
    flags = "--method", "gradient", "--loss", loss, "--weight", "w"
    flags += "-d", "train.csv", "--target", "y", "--validation", "check.csv"
    found = run_json("rf-train", *flags, "-o", "m.rf")
    curve, tested = found["validation"], run_json("rf-test", "-c", "m.rf", "-d", "check.csv")
    assert found["settings"]["trees"] == curve["best"] < curve["trees"][-1]
    at_best = curve["loss"][curve["trees"].index(curve["best"])]
    assert at_best == pytest.approx(tested.get("log_loss") or tested["mae"][0], rel=1e-5)
    assert "best" in run("rf-train", *flags).stdout
    assert run_json("rf-train", *flags, "--trees", 333)["settings"]["trees"] == 333
    assert run_json("rf-train", *flags, "--trees", 333, "--patience", 10)["settings"]["trees"] < 333
    assert "training rows too" in run("rf-train", *flags[:-1], "train.csv", status=1).stderr


@pytest.mark.parametrize("is_declared", [True, False])
def test_groups_and_twins_are_set_aside_whole(is_declared):
    x, _ = sample("squared", 300, 8)
    x, y = x.repeat(5, 0), np.random.default_rng(1).normal(size=300).repeat(5)
    x += np.random.default_rng(2).normal(size=x.shape) / 100 * is_declared
    assert boost(x, y, group=np.arange(1500) // 5 if is_declared else None).n_trees < 40
    assert not is_declared or boost(x, y).n_trees > 100


@SEARCHES
@pytest.mark.parametrize("loss", ["logistic", "softmax", "huber"])
def test_resuming_goes_on_from_the_saved_trees(loss, search, monkeypatch):
    x, y = sample(loss, 500)
    weight = np.random.default_rng(0).lognormal(0, 5, 500)
    search = search | {"weight": weight}
    boost(x, y, loss, trees=30, **search).save("whole")
    begun, grown, copy = (
        reloaded(boost(x, y, loss, trees=20, **search), "m"),
        [],
        booster.copy_trees,
    )
    monkeypatch.setattr(
        booster, "copy_trees", lambda *given: grown.append(copy(*given)) or grown[-1]
    )
    rfcli.train(x, y, weight=weight, resume=begun, trees=30).save("m")
    assert sum(map(len, grown)) == begun.n_trees / 2
    assert Path("m").read_bytes() == Path("whole").read_bytes()


def test_a_resumed_run_can_stop_early():
    x, y = sample("squared")
    given = {"validation": (x[1000:], y[1000:]), "patience": 20}
    begun, whole = (boost(x[:1000], y[:1000], trees=n, **given) for n in (20, 900))
    resumed = rfcli.train(x[:1000], y[:1000], resume=begun, trees=900, **given)
    assert np.array_equal(resumed.predict(x), whole.predict(x))
    assert (
        rfcli.train(x[:1000], y[:1000], resume=whole, trees=900, **given).n_trees == whole.n_trees
    )


def test_a_validation_table_with_a_new_label_and_old_groups(caplog):
    x, y = sample("softmax", 900)
    frame = pd.DataFrame(
        {"v": x[:, 0], "y": np.array(["a", "b", "c"])[y], "shop": np.arange(900) // 20}
    )
    frame.loc[890:, "y"] = "d"
    given = {"method": "gradient", "target": "y", "group": "shop"}
    assert (
        rfcli.train(frame[:600], validation=frame[600:], **given).info()["validation"]["rows"]
        == 290
    )
    assert "group(s)" not in caplog.text
    rfcli.train(frame[:610], validation=frame[610:], **given)
    assert "1 group(s) of the validation rows, such as '30'" in caplog.text


@pytest.mark.parametrize("n_rows", [300, 7000])
def test_early_stopping_gives_the_same_model_for_any_threads(n_rows):
    (x, y), files = sample("softmax", n_rows), set()
    for jobs in 1, 2, 7:
        boost(x, y, "softmax", jobs=jobs).save("m")
        files.add(Path("m").read_bytes())
    assert len(files) == 1
