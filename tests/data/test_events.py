"""ROOT files, samples of signal and background, and the holdout."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import uproot
from support import run, run_json

import rfcli

SAMPLES = "--signal", "f.root:S", "--background", "f.root:dir/B"
QUICK = "--method", "gradient", "--trees", 10


def sample(n_events, shift, seed):
    rng = np.random.default_rng(seed)
    return {
        "pt": (rng.normal(size=n_events) + shift).astype(np.float32),
        "n_jets": rng.poisson(3 + shift, n_events).astype(np.int32),
        "eventNumber": np.arange(n_events) * 7 + 10**6 * seed,
        "Type": np.full(n_events, shift),
        "mcWeight": rng.normal(1, 0.8, n_events),
    }


@pytest.fixture(autouse=True)
def samples(_in_empty_folder):
    signal, background = sample(300, 1, 1), sample(500, 0, 2)
    with uproot.recreate("f.root") as file:
        file.mktree("S", signal | {"truth": signal["pt"]})
        file.mktree("dir/B", background)
    return pd.concat(map(pd.DataFrame, (signal, background)), ignore_index=True)


def test_samples_give_the_model_of_one_table_and_leak_nothing(samples):
    report = run("rf-train", *SAMPLES, *QUICK, "--weight", "mcWeight", "-o", "m.rf").stdout
    assert "eventNumber (an event number), Type (it only tells the files apart)" in report
    assert "truth (not in every file)" in report
    x, weight = samples[["pt", "n_jets"]], samples["mcWeight"]
    expected = rfcli.train(
        x, samples["Type"], weight=weight, method="gradient", trees=10, balance_classes=True
    )
    assert np.array_equal(rfcli.load("m.rf").response(x), expected.response(x))
    own = weight[samples["Type"] == 1]
    assert run_json("rf-test", "-c", "m.rf", "--in-sample", *SAMPLES)["events"][
        "signal"
    ] == pytest.approx(
        {
            "label": 1,
            "events": 300,
            "weight": own.sum(),
            "negative_share": (own < 0).mean(),
            "effective_size": own.sum() ** 2 / (own**2).sum(),
        }
    )
    assert "mcWeight (a weight?" in run("rf-train", *SAMPLES, *QUICK).stdout


def test_several_files_of_any_format_and_a_weight_in_only_some(samples):
    samples[:100].drop(columns="mcWeight").rename(columns={"pt": "PT"}).to_csv(
        "more.csv", index=False
    )
    arguments = *SAMPLES, "--signal", "more.csv", *QUICK, "--weight", "mcWeight", "--features", "p*"
    found = run_json("rf-train", *arguments)
    assert found["events"]["signal"]["weight"] == pytest.approx(
        samples["mcWeight"][:300].sum() + 100
    )
    assert found["n_features"] == 1


@pytest.mark.parametrize("kind", ["mktree", "mkrntuple"])
def test_one_tree_with_arrays_and_text(kind, samples):
    import awkward

    columns = {"pt": samples["pt"].to_numpy(), "label": samples["Type"].to_numpy()}
    columns |= {
        "flavour": awkward.Array(["e", "mu"] * 400),
        "jets": awkward.Array([[1.0], []] * 400),
    }
    columns |= {"p": np.arange(1600.0).reshape(800, 2) % 7} if kind == "mktree" else {}
    with uproot.recreate("one.root") as file:
        getattr(file, kind)("events", columns)
    assert (
        "jets (not one value per event)"
        in run("rf-train", "-d", "one.root", *QUICK, "-o", "m").stdout
    )
    names = [feature.name for feature in rfcli.load("m").features]
    assert set(names) - {"njets"} == {"pt", "flavour", *["p[0]", "p[1]"] * (kind == "mktree")}
    assert (
        "'jets' is not one"
        in run("rf-train", "-d", "one.root", "--features", "pt,jets", status=1).stderr
    )


def test_predictions_as_a_tree_and_as_text(samples):
    run("rf-train", *SAMPLES, *QUICK, "-o", "m.rf")
    expected = rfcli.load("m.rf").response(samples)
    run("rf-predict", "-c", "m.rf", "-d", "f.root:S", "--keep", "eventNumber", "-o", "out.root")
    tree = uproot.open("out.root:predictions")
    assert (tree.classname, tree.keys()) == ("TTree", ["eventNumber", "prediction", "response"])
    assert np.array_equal(tree["response"].array(library="np"), expected[:300])
    assert np.array_equal(tree["eventNumber"].array(library="np"), samples["eventNumber"][:300])
    table = pd.read_csv(io.StringIO(run("rf-predict", "-c", "m.rf", *SAMPLES).stdout))
    assert table["response"].tolist() == pytest.approx(expected)
    assert table["label"].tolist() == samples["Type"].tolist()


def test_patterns_empty_files_and_names_that_differ_in_case():
    rng = np.random.default_rng(0)
    for name, n_events, shift in ("s1", 50, 5), ("s2", 0, 5), ("s3", 30, 5), ("b", 60, 0):
        met, big = rng.normal(size=(2, n_events))
        with uproot.recreate(f"{name}.root") as file:
            file.mktree(
                "t", {"met": met, "MET": big + shift, "p": rng.random((n_events, 2)), "ok": met > 0}
            )
    found = run_json(
        "rf-train", "--signal", "s*.root:t", "--background", "b.root", *QUICK, "-o", "m.xml"
    )
    assert (found["rows"], found["n_features"], found["ranking"][0]["feature"]) == (140, 5, "MET")
    run("rf-predict", "-c", "m.xml", "-d", "b.root", "--keep", "-o", "out.root")
    assert len(uproot.open("out.root:predictions").arrays()["p_1"]) == 60


def test_the_training_rows_in_another_order_are_no_test(samples):
    samples.to_csv("t.csv", index=False)
    run("rf-train", "-d", "t.csv", "--target", "Type", "--holdout", 0.5, "-o", "m")
    samples[::-1].to_csv("t.csv", index=False)
    assert "in another order" in run("rf-test", "-c", "m", "-d", "t.csv", status=1).stderr


def test_text_labels_in_a_tree(samples):
    samples.assign(label=np.where(samples["Type"], "señal", "b")).to_csv("t.csv", index=False)
    run("rf-train", "-d", "t.csv", "--features", "pt", *QUICK, "-o", "m.rf")
    run("rf-predict", "-c", "m.rf", "-d", "t.csv", "-o", "out.root")
    found = uproot.open("out.root:predictions")["prediction"].array(library="np")
    assert found.tolist() == rfcli.load("m.rf").predict("t.csv").tolist()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["-d", "f.root"], 1, "holds the trees S, dir/B"),
        (["-d", "f.root:T"], 1, "no tree 'T'"),
        (["-d", "g.root:S"], 1, "g.root: cannot read it"),
        (["-d", "cut.root:S"], 1, "not a usable ROOT file"),
        (["--signal", "f.root:S"], 2, "both --signal and --background"),
        (["--signal", "f.root:S", "--background", "f.root:S"], 1, "given twice"),
        ([*SAMPLES, "--features", "pt,truth"], 1, "dir/B has no column 'truth'"),
        ([*SAMPLES, "--weight", "mcWeigth"], 1, "Did you mean mcWeight"),
        ([*SAMPLES, "--weight", "mcWeight"], 1, "f.root:S, entry 3, column 'mcWeight'"),
        ([*SAMPLES, "-o", "f.root"], 1, "also an input"),
    ],
)
def test_mistakes(arguments, status, message):
    Path("cut.root").write_bytes(Path("f.root").read_bytes()[:3000])
    message = message.replace("entry 3", f"entry {np.argmax(sample(300, 1, 1)['mcWeight'] < 0)}")
    assert message in run("rf-train", *arguments, status=status).stderr


@pytest.mark.parametrize("method", ["forest", "adaboost"])
def test_the_holdout_is_unseen_and_found_again(method):
    noise = np.random.default_rng(0).normal(size=(1000, 4))
    pd.DataFrame(noise).add_prefix("v").assign(label=np.arange(1000) % 5 < 2).to_csv(
        "t.csv", index=False
    )
    trained = run_json("rf-train", "-d", "t.csv", "--method", method, "--holdout", 0.3, "-o", "m")
    tested = run_json("rf-test", "-c", "m", "-d", "t.csv")
    assert (trained["rows"], list(map(sum, tested["confusion"]))) == (700, [180, 120])
    assert tested["roc_auc"] == trained["holdout"]["roc_auc"] == pytest.approx(0.5, abs=0.1)
    Path("t.csv").write_text(Path("t.csv").read_text().replace(repr(float(noise[500, 2])), "0"))
    assert (
        "unchanged" in run("rf-test", "-c", "m", "-d", "t.csv", "--holdout", 0.3, status=1).stderr
    )


def test_a_holdout_takes_whole_groups():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(200, 3)).repeat(5, axis=0), rng.integers(2, size=200).repeat(5)
    pd.DataFrame(x).add_prefix("v").assign(label=y, g=np.arange(1000) // 5).to_csv(
        "t.csv", index=False
    )
    run("rf-train", "-d", "t.csv", "--group", "g", "--holdout", 0.5, "-o", "m")
    assert run_json("rf-test", "-c", "m", "-d", "t.csv")["error_rate"] > 0.3


def test_the_higgs_file_does_not_give_its_label_away(shared):
    file = shared / "data/raw/higgs.root"
    samples = "--signal", f"{file}:sig_tree", "--background", f"{file}:bkg_tree"
    found = run_json("rf-train", *samples, "--tmva-options", "", "--holdout", 0.5)
    assert (found["n_features"], found["holdout"]["roc_auc"]) == (
        28,
        pytest.approx(0.757, abs=0.01),
    )
