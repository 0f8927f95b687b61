from pathlib import Path

import numpy as np
import pytest
from support import ARM, DIABETES, PENGUINS, mixed_frame, run, run_json

import rfcli


def test_a_merged_forest_votes_with_all_trees_and_keeps_its_bags():
    parts = [rfcli.train(PENGUINS, trees=n, seed=n, calibrate=False) for n in (10, 30)]
    for name, part in zip(["a", "b.xml"], parts, strict=True):
        part.save(name)
    run("rf-model", "merge", "a", "b.xml", "-o", "m")
    merged, (first, second) = rfcli.load("m"), (part.predict_proba(PENGUINS) for part in parts)
    assert merged.predict_proba(PENGUINS) == pytest.approx((first + 3 * second) / 4)
    errors = rfcli.analyze.curve(rfcli.merge(parts[::-1]), PENGUINS)["error_rate"]
    assert errors[29] == parts[1].oob_error
    assert errors[-1] == rfcli.analyze.curve(merged, PENGUINS)["error_rate"][-1] > 0
    assert merged.trim(12).forest.runs == ((10, 10), (30, 2))


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: rfcli.train(PENGUINS, trees=9), "the same trees"),
        (
            lambda: rfcli.merge([rfcli.train(PENGUINS, trees=5, seed=s) for s in (1, 0)]),
            "the same trees",
        ),
        (lambda: rfcli.train(PENGUINS, trees=5, seed=1, voting="hard"), "voting"),
        (lambda: rfcli.train(DIABETES, trees=5), "classes"),
    ],
)
def test_what_cannot_be_merged(other, message):
    with pytest.raises(rfcli.ModelError, match=message):
        rfcli.merge([rfcli.train(PENGUINS, trees=5), other()])


def test_trees_that_are_equal_by_chance_are_no_duplicates():
    x, y = [[0], [1]] * 3, [0, 1] * 3
    assert rfcli.merge([rfcli.train(x, y, trees=50, seed=seed) for seed in (0, 1)]).n_trees == 100


@pytest.mark.parametrize("method", ["forest", "adaboost", "gradient"])
def test_trimming_gives_the_shorter_run(method):
    frame = mixed_frame()
    x, y = frame[["size", "town"]], frame["score"] > 0
    rfcli.train(x, y, method=method, trees=20).save("m")
    run("rf-model", "trim", "m", "--trees", 7, "-o", "short")
    assert np.array_equal(
        rfcli.load("short").predict_proba(x),
        rfcli.train(x, y, method=method, trees=7).predict_proba(x),
    )
    assert "keep 1 to 20" in run("rf-model", "trim", "m", "-n", 21, "-o", "x", status=1).stderr


@pytest.mark.parametrize(
    "settings",
    [
        ["--target", "kind", "--weight", "w", "--group", "g", "--seed", 4],
        ["--target", "score", "--holdout", 0.2],
        ["--target", "score", "--patience", 20],
        ["--target", "high", "--method", "gradient", "--bagged-boost"],
    ],
)
def test_resuming_gives_one_longer_run(settings):
    frame = mixed_frame()
    frame.assign(w=np.arange(400) % 3, g=np.arange(400) // 2, high=frame["score"] > 0).to_csv(
        "t.csv", index=False
    )
    arguments = "rf-train", "-d", "t.csv", "--features", "size,colour,town", *settings
    run(*arguments, "--trees", 13, "-o", "m")
    whole = run_json(*arguments, "--trees", 150, "-o", "whole")
    run(*arguments, "--resume", "m", "--trees", 15, "-o", "m")
    resumed = run_json("rf-train", "--resume", "m", "-d", "t.csv", "--trees", 150, "-o", "m")
    assert Path("m").read_bytes() == Path("whole").read_bytes()
    assert resumed.get("oob_mse") == whole.get("oob_mse")


def test_what_cannot_be_resumed():
    x, y = rfcli.read_data(ARM)
    model = rfcli.train(x, y, trees=5)
    assert np.array_equal(
        rfcli.train(x, y, resume=model, trees=8).oob_mse, rfcli.train(x, y, trees=8).oob_mse
    )
    for rows, settings, message in (
        (slice(1, None), {"trees": 8}, "unchanged"),
        (slice(None), {"trees": 8, "max_depth": 3}, "MaxDepth 40"),
        (slice(None), {}, "new total"),
    ):
        with pytest.raises(rfcli.RfcliError, match=message):
            rfcli.train(x[rows], y[rows], resume=model, **settings)
