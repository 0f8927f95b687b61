import numpy as np
import pytest
from support import ARM, PENGUINS, ROOT, all_leaf_values, mixed_frame

import rfcli
from rfcli.analyze import curve, importance, margin
from rfcli.data.inputs import training_data
from rfcli.training.forest.bagging import redraw_bags


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("together", [False, True])
def test_importance_is_near_that_over_all_donors(task, together):
    frame = mixed_frame(120)
    x, weight = frame[["size", "colour", "town"]], 1 + np.arange(120) % 4
    y = frame["kind"] if task == "classification" else np.c_[frame["score"], frame["score"] ** 2]
    model = rfcli.train(x[:60], y[:60], trees=300, max_depth=3)
    x, y, weight = x[60:].reset_index(drop=True), np.asarray(y)[60:], weight[60:]
    rows = rfcli.analyze.explain(model, x)["x"]
    members = [0, 2] if together else [1]

    def losses(shift):
        changed = rows.copy()
        changed[:, members] = np.roll(rows[:, members], shift, axis=0)
        values = all_leaf_values(model.forest, changed)
        if task == "classification":
            return (model.classes[values.argmax(axis=2)] != y).mean(axis=0)
        return np.square(values - y).sum(axis=2).mean(axis=0)

    expected = np.average(
        np.mean([losses(s) for s in range(1, 60, 4)], axis=0) - losses(0), weights=weight
    )
    found = importance(model, (x, y, weight), groups={"g": [m + 1 for m in members]})
    error = found["tree_deviation"][0] / np.sqrt(model.n_trees - 1)
    assert found["importance"][0] == pytest.approx(expected, abs=4 * error)
    assert found["importance"][0] > 3 * error


def test_waveforms_noise_is_near_zero_and_the_threads_do_not_matter():
    file = ROOT / "DataSet/Classification/waveform.data"
    model = rfcli.train(file, trees=100)
    found = importance(model, file, per_class=True, jobs=2)
    assert np.abs(found["importance"][21:]).max() < 0.002 < 0.01 < found["importance"][4:17].min()
    by_class = np.mean([found[f"importance_{label}"] for label in range(3)], axis=0)
    assert by_class == pytest.approx(
        found["importance"], abs=0.002
    )  # the classes are equally common
    assert np.array_equal(found["importance"], importance(model, file, jobs=1)["importance"])
    assert importance(model, file, normalize=True)["importance"].sum() == pytest.approx(1)


@pytest.mark.parametrize("method", ["forest", "gradient"])
def test_an_unused_feature_has_none_and_a_group_has_its_twins(method):
    rng = np.random.default_rng(0)
    a = rng.normal(size=2000)
    frame = {
        "a": a,
        "twin": a + rng.normal(size=2000) / 100,
        "flat": np.zeros(2000),
        "label": a > 0,
    }
    model = rfcli.train(frame, method=method, trees=50, holdout=0.5)
    found = importance(model, frame, groups={"both": "a,twin"})
    assert found["feature"].tolist() == ["both", "flat"]
    assert found["importance"].tolist() == [pytest.approx(0.5, abs=0.05), 0]
    assert found["basis"] == ("out-of-bag" if method == "forest" else "held-out")
    assert importance(model, impurity=True, groups={"both": [1, 2]})["importance"] == pytest.approx(
        [1, 0]
    )


def test_margins_count_the_hard_votes_out_of_bag():
    data, model = training_data(PENGUINS), rfcli.train(PENGUINS, trees=40, max_depth=2)
    is_out = redraw_bags(data, model.forest, 1) == 0
    winners = all_leaf_values(model.forest, data.x).argmax(axis=2)
    votes = ((winners[:, :, None] == np.arange(3)) & is_out[:, :, None]).sum(axis=0)
    expected = [
        (v[label] - np.delete(v, label).max()) / v.sum()
        for v, label in zip(votes, data.y, strict=True)
    ]
    found = margin(model, PENGUINS)
    assert found["margin"] == pytest.approx(expected)
    assert found["by_trees"]["mean_margin"][-1] == pytest.approx(np.mean(expected))


def test_each_point_of_a_curve_is_a_smaller_forests_error():
    found, smaller = curve(rfcli.train(ARM, trees=12), ARM), rfcli.train(ARM, trees=5)
    assert [found[f"mse_y{target}"][4] for target in (1, 2, 3)] == pytest.approx(smaller.oob_mse)
    x, y = rfcli.read_data(ARM.with_suffix(".tes"))
    held_out = curve(smaller, (x, y))
    assert held_out["basis"] == "held-out"
    assert held_out["relative_deviation_y3"][-1] == pytest.approx(
        np.abs(smaller.predict(x) / y - 1)[:, 2].mean()
    )


def test_training_rows_never_pass_for_held_out_ones():
    x, y = rfcli.read_data(PENGUINS)
    model = rfcli.train(PENGUINS, trees=5)
    for changed in (x[::-1], y[::-1]), (x, y, np.arange(len(y))), (x, (y + 1) % 3):
        with pytest.raises(rfcli.DataError, match="rows that the model was trained on"):
            curve(model, changed)
    assert curve(model, (np.asfortranarray(x), y))["basis"] == "out-of-bag"
    without_bags = rfcli.train(PENGUINS, trees=5, bootstrap=False)
    with pytest.raises(rfcli.DataError, match=r"342 rows .* none is out of bag"):
        curve(without_bags, (x, y))
    assert curve(without_bags, (x, y), in_sample=True)["basis"] == "in-sample"
