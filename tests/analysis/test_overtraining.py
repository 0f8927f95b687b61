import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from support import PENGUINS, ROOT, run, run_json

import rfcli
from rfcli.analyze import overtraining

EVENTS = ROOT / "DataSet/Classification/two_observables.csv"


def events(n_rows, seed, signed=False):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_rows)
    weight = rng.exponential(size=n_rows) * np.where(rng.random(n_rows) < 0.1 * signed, -1, 1)
    return rng.normal(size=(n_rows, 4)) + 0.6 * y[:, None], y, weight


def train(data, **settings):
    return rfcli.train(*data[:2], weight=data[2], **settings)


@pytest.mark.parametrize("case", ["ada", "grad"])
def test_figures_beside_tmvas(shared, case):
    folder = shared / "formats/golden/tmva"
    recorded = json.loads((folder / "statistics.json").read_text())[case]
    files = "-d", folder / "train.data", "--test", folder / "test.data"
    found = run_json("rf-analyze", "overtraining", "-c", folder / f"{case}.weights.xml", *files)
    assert found["separation"] == pytest.approx(recorded["separation_histogram"], abs=1e-6)
    assert found["significance"] == pytest.approx(recorded["significance_printed"], abs=1e-6)
    assert found["roc_integral"] == pytest.approx(recorded["roc_integral"], abs=0.005)
    assert found["best_cut"]["cut"] == pytest.approx(recorded["best_cut_1000_1000"], abs=3e-4)
    assert found["best_cut"]["significance"] == pytest.approx(
        recorded["best_significance_1000_1000"]
    )
    for role, test in found["kolmogorov_smirnov"].items():
        assert (
            test["distance"] >= recorded[f"ks_distance_{role}"] - 1e-9
        )  # bins can only hide a gap
    assert found["ranking_by"] == "own separation"


def test_whole_weights_give_the_distances_of_repeated_events():
    (x, y, _), (test_x, test_y, _) = events(500, 0), events(400, 1)
    copies, model = 1 + np.arange(400) % 3, rfcli.train(x, y, method="adaboost", trees=8)
    found = overtraining(model, (x, y), (test_x, test_y, copies))
    responses, labels = model.response(test_x).repeat(copies), test_y.repeat(copies)
    distance = stats.ks_2samp(model.response(x)[y == 1], responses[labels == 1]).statistic
    m, n = y.sum(), copies[test_y == 1].sum() ** 2 / np.square(copies[test_y == 1]).sum()
    expected = {
        "distance": distance,
        "probability": stats.kstwobign.sf(distance * (m * n / (m + n)) ** 0.5),
    }
    assert found["kolmogorov_smirnov"]["signal"] == pytest.approx(expected)
    assert found["roc_integral"] == pytest.approx(roc_auc_score(labels, responses))


def test_signed_figures_by_brute_force():
    data, (x, y, weight) = events(600, 0, True), events(500, 1, True)
    model = train(data, method="gradient", trees=15)
    found, r = overtraining(model, data, (x, y, weight), signal_yield=50), model.response(x)
    pairs = np.outer(weight[y == 1], weight[y == 0])
    wins = (1 + np.sign(np.subtract.outer(r[y == 1], r[y == 0]))) / 2
    assert found["roc_integral"] == pytest.approx((pairs * wins).sum() / pairs.sum())

    def kept(cut):
        return [np.average(r[y == label] > cut, weights=weight[y == label]) for label in (1, 0)]

    def significance(cut):
        s, b = kept(cut)
        return 50 * s / (50 * s + 1000 * max(b, 0)) ** 0.5 if s > 0 and b >= 0 else 0

    best = found["best_cut"]
    assert [significance(best["cut"]), max(map(significance, r))] == pytest.approx(
        [best["significance"]] * 2
    )
    too_loose = max(cut for cut in r if kept(cut)[1] > 0.1)
    assert found.summary["signal_efficiency"]["0.1"] == pytest.approx(
        kept(r[r > too_loose].min())[0]
    )


@pytest.mark.parametrize("signed", [False, True])
def test_a_deep_model_is_flagged_and_a_sound_one_rarely(signed):
    def is_flagged(seed, **settings):
        data, test = events(3000, 2 * seed, signed), events(3000, 2 * seed + 1, signed)
        return overtraining(train(data, **settings), data, test, by_trees=False)["overtrained"]

    assert sum(is_flagged(seed, tmva_options="NTrees=20:MaxDepth=2") for seed in range(100)) <= 4
    deep = "NTrees=100:MaxDepth=10:MinNodeSize=0.1%"
    assert all(is_flagged(seed, tmva_options=deep) for seed in range(5))


@pytest.mark.parametrize("method", ["forest", "adaboost"])
@pytest.mark.parametrize(
    ("name", "start"), [("p.png", b"\x89PNG"), ("p.svg", b"<?xml"), ("p.pdf", b"%PDF")]
)
def test_the_example_of_two_observables(method, name, start):
    run("rf-train", "-d", EVENTS, "--method", method, "--trees", 100, "--holdout", 0.5, "-o", "m")
    arguments = "rf-analyze", "overtraining", "-c", "m", "-d", EVENTS
    assert "response > " in run(*arguments, "--plot", name, "-o", "roc.csv").stdout
    assert Path(name).read_bytes().startswith(start)
    assert Path("roc.csv").read_text().startswith("cut,signal_efficiency,background_efficiency\n")
    assert run_json(*arguments)["roc_integral"] > 0.97


def test_checks_that_would_mean_nothing_are_refused():
    run("rf-train", "-d", EVENTS, "--trees", 5, "-o", "m")
    arguments = "rf-analyze", "overtraining", "-c", "m", "-d", EVENTS
    assert "--test" in run(*arguments, status=1).stderr
    assert "has seen all" in run(*arguments, "--holdout", 0.5, status=1).stderr
    assert "test sample is the data" in run(*arguments, "--test", EVENTS, status=1).stderr
    with pytest.raises(rfcli.DataError, match="two classes"):
        overtraining(rfcli.train(PENGUINS, trees=2), PENGUINS, PENGUINS)
