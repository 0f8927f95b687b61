import logging

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support import mixed_frame, run, run_json

import rfcli


def test_each_row_is_answered_by_a_model_of_the_other_folds():
    frame = mixed_frame(300)[["size", "kind"]].dropna().reset_index(drop=True)
    frame.to_csv("t.csv", index=False)
    flags = "-d", "t.csv", "--target", "kind", "--trees", 20
    found = run_json("rf-train", *flags, "--cv", 3, "--cv-predictions", "o.csv", "-o", "m")
    answers, errors = pd.read_csv("o.csv"), []
    assert (answers["truth"] == frame["kind"]).all()
    assert (np.ptp(pd.crosstab(answers["truth"], answers["fold"]).to_numpy(), axis=1) <= 1).all()
    for fold, own in answers.groupby("fold"):
        model = rfcli.train(frame[answers["fold"] != fold], target="kind", trees=20)
        assert own.filter(like="p_").to_numpy() == pytest.approx(
            model.predict_proba(frame.loc[own["row"]])
        )
        errors.append(1 - metrics.accuracy_score(own["truth"], own["prediction"]))
    assert found["cv"]["mean"]["error_rate"] == pytest.approx(np.mean(errors))
    assert found["cv"]["deviation"]["error_rate"] == pytest.approx(np.std(errors, ddof=1))
    run("rf-train", *flags, "-o", "plain")
    assert rfcli.load("m").info() == rfcli.load("plain").info()


@pytest.mark.parametrize("is_declared", [True, False])
def test_groups_and_twins_stay_whole_and_rare_classes_reach_every_fold(is_declared):
    rng = np.random.default_rng(0)
    group = np.arange(120).repeat(rng.integers(2, 12, 120))
    x, y = rng.normal(size=(120, 6))[group], (np.arange(120) < 5)[group]
    cv = rfcli.train(x, y, group=group if is_declared else None, cv=5, trees=10).cv
    folds = pd.DataFrame({"fold": cv["fold"], "group": group, "y": y})
    assert (folds.groupby("group")["fold"].nunique() == 1).all()
    assert folds.groupby("fold")["y"].any().all()
    assert np.ptp(np.bincount(cv["fold"])[1:]) <= 12


def test_the_holdout_stays_out_of_the_folds():
    frame = mixed_frame(200).drop(columns="kind")
    model = rfcli.train(frame, target="score", holdout=0.25, cv=3, trees=5)
    assert sorted([*model.cv["row"], *rfcli.evaluate(model, frame)["row"]]) == list(range(200))


def drifting(n_rows=3000, seed=0, drift=1.0):
    """Hours, in random order, whose level wanders from week to week."""
    rng = np.random.default_rng(seed)
    x, level = rng.normal(size=n_rows), 1.5 * np.sin(np.arange(n_rows) / 50)
    moments = pd.date_range("2020-01-01", periods=n_rows, freq="h")
    y = x + drift * level + rng.normal(size=n_rows) / 5
    frame = pd.DataFrame({"day": moments.date, "hour": moments.time, "x": x, "y": y})
    return frame.sample(frac=1, random_state=0)


@pytest.mark.parametrize("method", ["forest", "gradient"])
def test_with_a_time_every_figure_is_of_later_rows(method):
    frame = drifting()
    frame.to_csv("t.csv", index=False)
    flags = "-d", "t.csv", "--target", "y", "--method", method, "--split-variables", 3
    assert run_json("rf-train", *flags)["unseen"]["rmse"][0] < 0.7
    flags += "--time", "day,hour", "--holdout", 0.2, "--cv", 3, "--cv-predictions", "o.csv"
    found = run_json("rf-train", *flags, "-o", "m")
    assert found["unseen"]["basis"] == "later"
    assert (
        min(part["rmse"][0] for part in (found["unseen"], found["holdout"], found["cv"]["mean"]))
        > 0.8
    )
    answers = pd.read_csv("o.csv")
    assert (frame.index[answers["row"]] // 600 == answers["fold"]).all()
    assert sorted(frame.index[rfcli.evaluate(rfcli.load("m"), "t.csv")["row"]]) == [
        *range(2400, 3000)
    ]


def test_intervals_hold_for_later_rows():
    """On average over where in its cycle the level stands when training ends."""
    frame, held = drifting(8000).sort_index(), {(): [], ("day", "hour"): []}
    for time, shares in held.items():
        for end in range(4000, 4314, 39):
            model = rfcli.train(frame[:end], target="y", time=time, trees=30, split_variables=3)
            shares.append(frame["y"][end:].between(*model.predict_interval(frame[end:])).mean())
    assert np.mean(held[()]) < 0.6
    assert np.mean(held["day", "hour"]) == pytest.approx(0.9, abs=0.07)


def test_a_forest_stops_by_later_rows_and_is_tested_by_them():
    drifting().to_csv("t.csv", index=False)
    flags = (
        "-d",
        "t.csv",
        "--target",
        "y",
        "--split-variables",
        3,
        "--trees",
        40,
        "--stop-error",
        0.6,
    )
    assert run_json("rf-train", *flags)["trees"] == 10
    found = run_json("rf-train", *flags, "--time", "day", "-o", "m")
    assert found["trees"] == 40
    tested = run_json("rf-test", "-c", "m", "-d", "t.csv")
    assert (tested["basis"], tested["rmse"]) == ("later", found["unseen"]["rmse"])
    assert "later rows'" in run("rf-train", *flags[:-1], 9, "--time", "day").stdout


def test_a_date_that_matters_is_reported(caplog):
    drifting().to_csv("t.csv", index=False)
    printed = run("rf-train", "-d", "t.csv", "--target", "y", "--trees", 10)
    assert "--time day" in printed.stderr
    later = run_json("rf-train", "-d", "t.csv", "--target", "y", "--trees", 10)["later"]
    assert later["later"] ** 2 > 1.4 * later["out_of_bag"] ** 2
    caplog.clear()
    with caplog.at_level(logging.WARNING):
        for seed in range(8):
            rfcli.train(drifting(500, seed, drift=0), target="y", trees=5)
    assert not caplog.records


def test_air_quality(shared):
    flags = (
        "-d",
        shared / "data/raw/air_quality.csv",
        "--target",
        "NO2(GT)",
        "-p",
        1,
        "--missing",
        -200,
    )
    later = run_json("rf-train", *flags, "--trees", 20)["later"]
    assert later["later"] > 2 * later["out_of_bag"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"time": "word"}, "no order in time"),
        ({"time": "gap"}, "time is missing"),
        ({"time": "same"}, "same time"),
        ({"time": ["hour", "day"]}, "date before"),
        ({"time": "day", "group": "word"}, "one of them"),
        ({"time": "day", "cv": 9}, "9 folds in time need"),
        ({"group": "word", "cv": 3}, "3 folds need as many groups"),
        ({"cv": 1}, "from 2"),
        ({"cv_predictions": "o.csv"}, "needs cv"),
    ],
)
def test_refusals(keywords, message):
    frame = drifting(100).assign(word=["a", "b"] * 50, gap=[None, 1.0] * 50, same=1)
    with pytest.raises(rfcli.RfcliError, match=message):
        rfcli.train(frame, target="y", **keywords)
