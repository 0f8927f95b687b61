"""A physicist's job: samples with factors, spectators, folds, and TMVA's further options."""

import json
import shutil
import subprocess
from pathlib import Path

import awkward as ak
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import uproot
from lxml import etree
from support import ROOT, reloaded, run, run_json

import rfcli
from rfcli import DataError, ModelError, OptionError, RfcliError, Samples
from rfcli.data.inputs import training_data
from rfcli.settings.reading import Reading
from rfcli.tables.readers import root as root_reader

NANO = ROOT / "DataSet/Tutorials"
SMALL = {"method": "gradient", "trees": 8, "max_depth": 3}


def events(n_rows=600, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(n_rows, 3)), columns=["a", "b", "c"]).astype("f4")
    frame["event"] = random.permutation(n_rows)
    return frame.assign(y=(frame.a + frame.b + random.normal(size=n_rows) > 0).astype(int))


def test_factors_multiply_each_samples_weights_and_real_data_needs_none():
    shutil.copy(NANO / "wjets.root", "w@1.root")
    samples = Samples(f"{NANO}/ttH.root:Events@0.5*4", ["w@1.root@nJet", NANO / "data.root"])
    data = training_data(samples, Reading(features=["MET_pt"], weight=["2*genWeight"]))
    ttH, wjets = (uproot.open(f"{NANO / name}.root:Events").arrays() for name in ("ttH", "wjets"))
    expected = [4 * ttH.genWeight, 2 * wjets.genWeight * wjets.nJet, np.ones(1000)]
    assert np.array_equal(data.weight, np.concatenate(expected))
    with pytest.raises(DataError, match="no column 'genWeight'"):
        training_data(samples, Reading(features=["MET_pt"], weight=["genWeight*MET_pt"]))


def test_blocks_are_cut_as_they_are_read_and_only_used_branches_are_read(monkeypatch):
    tree, read = uproot.open(f"{NANO}/ttH.root:Events").arrays(), []
    original = uproot.TBranch.array

    def array(branch, **range):
        read.append((branch.name, range["entry_stop"] - range["entry_start"]))
        return original(branch, **range)

    monkeypatch.setattr(root_reader, "_BLOCK_CELLS", 1)
    monkeypatch.setattr(uproot.TBranch, "array", array)
    reading = Reading(target=["MET_pt"], features=["Sum$(Jet_pt)", "Entry$+0"], cut=["nMuon > 1"])
    data, is_kept = training_data(NANO / "ttH.root", reading), tree.nMuon > 1
    assert data.x[:, 0] == pytest.approx(ak.sum(tree.Jet_pt, axis=1)[is_kept].to_numpy())
    assert data.x[:, 1].tolist() == data.numbers.tolist() == np.flatnonzero(is_kept).tolist()
    assert {name for name, _ in read} == {"MET_pt", "Jet_pt", "nMuon"}
    assert max(size for _, size in read) < 4000


def test_named_classes_keep_their_order_and_label_later_samples():
    names = ["wjets", "ttH", "ttbar"]
    flags = [f"--class={name}={NANO / name}.root" for name in names]
    more = "--features", "nJet,MET_pt", "--holdout", 0.5, "--method", "gradient", "--trees", 9
    run("rf-train", *flags, *more, "-o", "m.xml")
    assert [each.get("Name") for each in etree.parse("m.xml").iter("Class")] == names
    found = run_json("rf-test", "-c", "m.xml", *flags)
    assert (found["classes"], found["rows"]) == (names, 6000)
    assert np.argmax(found["confusion"], axis=1)[:2].tolist() == [0, 1]
    run("rf-train", flags[0], status=2)


@pytest.mark.parametrize("settings", [SMALL, {"trees": 8}, {"tmva_options": "NTrees=9"}])
def test_each_row_is_scored_by_the_model_of_the_other_folds(settings):
    frame, new = events(), events(seed=1)
    frame["event"] += 2**60
    model = rfcli.train(frame, target="y", fold_by="event % 3", **settings)
    assert [feature.name for feature in model.fold(0).features] == ["a", "b", "c"]
    for fold in range(3):
        others = frame[frame.event % 3 != fold].drop(columns="event")
        is_own = (new.event % 3 == fold).to_numpy()
        expected = rfcli.train(others, target="y", **settings).predict_proba(new[is_own])
        for each in model, reloaded(model, "m.rf"), model.fold(fold):
            assert np.array_equal(each.predict_proba(new)[is_own], expected)
    assert rfcli.evaluate(model, frame)["roc_auc"] < 0.9  # which no model on its own rows has
    assert "event % 3" not in rfcli.analyze.importance(model, impurity=True)["feature"]


def test_folds_follow_a_decision_and_give_intervals_from_sparse_rows():
    frame = events()
    model = rfcli.train(frame, target="y", fold_by="event % 2", threshold=0.8, **SMALL)
    model.save("m.rf")
    for threshold, each in (0.8, model), (0.3, rfcli.load("m.rf", threshold=0.3)):
        assert np.array_equal(each.predict(frame), each.predict_proba(frame)[:, 1] >= threshold)
    assert model.trim(3).n_trees == 6
    x = scipy.sparse.random(300, 200, 0.02, "csr", random_state=0)
    sparse, dense = (
        rfcli.train(rows, x.sum(axis=1).A1, fold_by="Entry$ % 2", trees=30).predict_interval(rows)
        for rows in (x, x.toarray())
    )
    assert np.allclose(sparse, dense)


def test_overtraining_compares_a_folds_own_model_with_one_that_saw_it():
    events().to_csv("t.csv", index=False)
    run(
        "rf-train",
        "-d",
        "t.csv",
        "--fold-by",
        "event%2",
        "--method",
        "gradient",
        "--trees",
        200,
        "-o",
        "m.rf",
    )
    found = run_json("rf-analyze", "overtraining", "-c", "m.rf", "-d", "t.csv")
    assert found["roc_integral"] < 0.9 < 0.99 < found["train"]["roc_integral"]
    run("rf-report", "-c", "m.rf", "-d", "t.csv", "-o", "r.html")


def test_what_folds_cannot_do_is_refused():
    frame = events().assign(part=np.arange(600) // 10)
    for settings, message in [
        ({"holdout": 0.5}, "different rows"),
        ({"cv": 2}, "excludes cv"),
        ({"group": "part"}, "several folds"),
        ({"fold_by": "event"}, "600 different"),
        ({"fold_by": "event % 2 / 2"}, "parentheses"),
    ]:
        with pytest.raises(RfcliError, match=message):
            rfcli.train(frame, target="y", **{"fold_by": "event % 2"} | settings)
    model = rfcli.train(frame.assign(k=frame.event % 2 + 1), target="y", fold_by="k", **SMALL)
    with pytest.raises(DataError, match="is 3 in a row, and the model has the folds 1, 2"):
        model.predict(frame.assign(k=3))
    for name, message in ("m.onnx", "--fold"), ("m.xml", "from 0"):
        with pytest.raises(RfcliError, match=message):
            model.save(name)
    with pytest.raises(OptionError, match="single model"):
        rfcli.analyze.explain(model, frame.assign(k=1))


def test_tmvas_file_declares_expressions_and_spectators_and_is_found_by_label():
    frame = events()
    reading = {
        "define": "d=a-b",
        "features": "sum := a + b, d*2, c",
        "spectator": "s := 2*c, event",
    }
    model = rfcli.train(frame, target="y", **reading, **SMALL)
    model.save("m.xml")
    tree = etree.parse("m.xml")
    found = [(e.get("Label"), e.get("Expression")) for e in tree.iter("Variable", "Spectator")]
    assert found == [
        ("sum", "a+b"),
        ("d*2", "(a-b)*2"),
        ("c", "c"),
        ("s", "2*c"),
        ("event", "event"),
    ]
    own = tree.find("GeneralInfo/Info[@name='rfcli']")
    own.getparent().remove(own)
    tree.write("theirs.xml")
    a, b = frame.a.astype(float), frame.b.astype(float)
    by_label = pd.DataFrame({"sum": a + b, "d_2": (a - b) * 2, "c": frame.c})
    by_expression = by_label.set_axis(["a+b", "(a-b)*2", "c"], axis=1)
    for each in rfcli.load("theirs.xml"), reloaded(rfcli.load("theirs.xml"), "again.xml"):
        for rows in frame, by_label, by_expression, by_label.to_numpy():
            assert each.response(rows) == pytest.approx(model.response(frame), abs=1e-6)
    frame.to_csv("t.csv", index=False)
    assert run("rf-predict", "-c", "theirs.xml", "-d", "t.csv").stdout.startswith(
        "prediction,response,s,event\n"
    )


@pytest.mark.parametrize(("offset", "split"), [(0, "int([event])%int(2)"), (2**40, "int([fold])")])
def test_tmvas_cross_validation_files_pass_both_ways(offset, split):
    frame = events().assign(event=lambda frame: frame.event + offset)
    model = rfcli.train(frame, target="y", fold_by="event % 2", spectator="event", **SMALL)
    model.save("job_BDT.weights.xml")
    assert etree.parse("job_BDT.weights.xml").find("Weights").get("SplitExpr") == split
    files = list(Path().glob("*.xml"))
    for _ in "with our notes", "without":
        assert rfcli.load("job_BDT.weights.xml").response(frame) == pytest.approx(
            model.response(frame), abs=1e-6
        )
        for file in files:
            lines = file.read_text().splitlines(keepends=True)
            file.write_text("".join(line for line in lines if 'name="rfcli' not in line))
    if root := shutil.which("root"):
        with uproot.recreate("t.root") as file:
            file.mktree("t", frame.dtypes.to_dict())
            file["t"].extend({name: frame[name].to_numpy() for name in frame})
        job = {
            "task": "Classification",
            "file": "t.root",
            "classes": {"": "t"},
            "Variable": [*"abc"],
        }
        job |= {
            "Spectator": ["event", *["fold := event%2"] * bool(offset)],
            "read": ["./job_BDT.weights.xml"],
        }
        command = (
            Path(root).with_name("python"),
            ROOT / "benchmarks/tutorials_peer.py",
            json.dumps(job),
        )
        subprocess.run(command, check=True)
        assert np.ravel(json.loads(Path("result.json").read_text())) == pytest.approx(
            model.response(frame), abs=1e-6
        )
    Path("job_BDT_fold2.weights.xml").unlink()
    with pytest.raises(ModelError, match=r"fold2\.weights\.xml, is not beside it"):
        rfcli.load("job_BDT.weights.xml")


def test_bagging_weighs_trees_alike_and_random_trees_draw_their_features():
    frame = events().drop(columns="event")
    bagged = rfcli.train(frame, target="y", tmva_options="NTrees=50:BoostType=Bagging")
    assert set(bagged.tree_weights) == {0.5}
    assert bagged.predict_proba(frame)[:, 1] == pytest.approx((1 + bagged.response(frame)) / 2)

    def share_of_roots_on_noise(more):
        options = f"NTrees=900:MaxDepth=1:BoostType=Bagging:UseYesNoLeaf=F:{more}"
        return (
            np.mean(rfcli.train(frame, target="y", tmva_options=options).forest.trees.feature == 2)
            * 3
        )

    assert share_of_roots_on_noise("") == 0
    assert share_of_roots_on_noise(
        "UseRandomisedTrees:!UsePoissonNvars:UseNvars=1"
    ) == pytest.approx(1 / 3, abs=0.05)
    # A Poisson number with the mean 2 is at most 1 with the chance 3 / e^2.
    assert share_of_roots_on_noise("UseRandomisedTrees") == pytest.approx(np.exp(-2), abs=0.04)


def test_decorrelation_reproduces_tmvas_model(shared):
    golden = shared / "formats/golden/tmva"
    options = json.loads((golden / "statistics.json").read_text())["decorr"]["options"]
    model = rfcli.train(*rfcli.read_data(golden / "train.data"), tmva_options=options)
    found, expected = (
        m.response(golden / "test.data") for m in (model, rfcli.load(golden / "decorr.weights.xml"))
    )
    assert np.mean(np.abs(found - expected) < 1e-5) > 0.99


@pytest.mark.parametrize("steps", ["D", "N", "N,D"])
def test_transformed_features_go_through_every_export(steps):
    random = np.random.default_rng(0)
    common, signal = random.normal(size=(2, 1000))
    x = np.c_[10 * common + signal, 10 * common - signal]
    model = rfcli.train(x[:500], signal[:500] > 0, tmva_options=f"NTrees=3:VarTransform={steps}")
    plain = rfcli.train(x[:500], signal[:500] > 0, tmva_options="NTrees=3")
    accuracy, before = (np.mean(m.predict(x[500:]) == (signal[500:] > 0)) for m in (model, plain))
    assert accuracy > before + 0.2 if "D" in steps else accuracy == pytest.approx(before, abs=0.01)
    assert np.array_equal(reloaded(model, "m.xml").response(x), model.response(x))
    assert "Verified" in model.convert("m.c", verify=x)
    with pytest.raises(DataError, match="missing values"):
        rfcli.train(np.where(x > 9, np.nan, x), signal > 0, method="gradient", var_transform=steps)


def test_adaboost_for_regression_follows_druckers_rule():
    x = np.random.default_rng(0).uniform(size=(400, 2))
    y, options = np.sin(6 * x[:, 0]) + x[:, 1], "NTrees=30:BoostType=AdaBoostR2:MinNodeSize=2%"
    model, weight = rfcli.train(x, y, tmva_options=options), np.ones(400)
    for number, leaves in enumerate(model.apply(x).T[:5]):
        means = np.bincount(leaves, weight * y)[leaves] / np.bincount(leaves, weight)[leaves]
        assert model.tree(number).value[leaves, 0] == pytest.approx(means)
        errors = np.abs(means - y) / np.abs(means - y).max()
        loss = np.average(errors**2, weights=weight)
        assert model.tree_weights[number] == pytest.approx(np.log((1 - loss) / loss) / 2)
        weight = weight * (loss / (1 - loss)) ** (1 - errors)
    assert reloaded(model, "m.xml").predict(x) == pytest.approx(model.predict(x))
    pruned = rfcli.train(
        x, y, tmva_options=f"{options}:PruneMethod=CostComplexity:PruneStrength=50"
    )
    assert pruned.info()["mean_leaves"] == pytest.approx(model.info()["mean_leaves"] / 2, abs=1)


def test_one_trees_arrays_lead_each_row_to_its_leaf():
    frame = events().assign(kind=lambda f: np.array([*"pqrs"])[f.event % 4]).drop(columns="event")
    frame.loc[::5, "a"] = np.nan
    model = rfcli.train(frame, target="y", trees=3)
    tree, names = model.tree(2), [feature.name for feature in model.features]
    for row, leaf in zip(frame.to_dict("records"), model.apply(frame)[:, 2], strict=True):
        node = 0
        while tree.left[node] >= 0:
            cell, subset = row[names[tree.feature[node]]], tree.categories[node]
            is_left = cell <= tree.threshold[node] if subset is None else cell in subset
            is_left = tree.missing_left[node] if cell != cell else is_left
            node = (tree.left if is_left else tree.right)[node]
        assert node == leaf
    assert (tree.weight[0], np.nansum(tree.value)) == pytest.approx((600, np.sum(tree.left < 0)))
    sizes = [len(model.tree(number).left) for number in range(3)]
    assert (model.info()["max_nodes"], model.info()["max_leaves"]) == (
        max(sizes),
        (max(sizes) + 1) // 2,
    )


def test_opencvs_file_carries_the_error_and_on_request_the_importances():
    cv2 = pytest.importorskip("cv2")
    events().drop(columns="event").to_csv("t.csv", index=False)
    error = run_json("rf-train", "-d", "t.csv", "--trees", 30, "--voting", "hard", "-o", "m.rf")[
        "oob_error"
    ]
    run("rf-model", "convert", "m.rf", "m.yml", "--importance", "t.csv")
    theirs = cv2.ml.RTrees_load("m.yml")
    shares = theirs.getVarImportance().ravel()
    stored = cv2.FileStorage("m.yml", cv2.FILE_STORAGE_READ)
    their_error = stored.getFirstTopLevelNode().getNode("oob_error").real()
    assert their_error == pytest.approx(error) == rfcli.load("m.yml").oob_error
    assert (shares.sum(), shares.argmin()) == (pytest.approx(1), 2)
    shown = run("rf-model", "info", "m.yml").stdout
    assert f"out-of-bag error rate: {error:.4g}" in shown
    assert f"x1: number, importance {shares[0]:.3g}" in shown


def test_a_forest_with_folds_has_importances_and_a_report():
    penguins = ROOT / "DataSet/Classification/penguins.csv"
    run("rf-train", "-d", penguins, "--target", "species", "--fold-by", "year", "-o", "m")
    table = run_json("rf-analyze", "importance", "-c", "m", "-d", penguins)["table"]
    assert table["feature"][np.argmax(table["importance"])] == "bill_length_mm"
    run("rf-report", "-c", "m", "-d", penguins, "-o", "page.html")
    assert "bill_length_mm" in Path("page.html").read_text()


@pytest.mark.parametrize("option", ["BoostType=AdaBoostR2", "SeparationType=RegressionVariance"])
def test_tmvas_options_for_a_regression_are_refused_for_classes(option):
    with pytest.raises(rfcli.OptionError, match="is for a regression"):
        rfcli.train([[0], [1]] * 9, ["a", "b"] * 9, tmva_options=option)
