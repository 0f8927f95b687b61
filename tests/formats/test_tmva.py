import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, mixed_frame, reloaded, rows_on_the_cuts, run

import rfcli
from rfcli import ModelError, OptionError, RfcliError
from rfcli.settings.config import gather_options
from rfcli.settings.options import Options

REPRODUCED = ["ada", "ada_beta1", "ada_purity", "ada_weighted", "realada", "grad"]
RECORDED = sorted(Path(__file__).with_name("tmva").glob("*.xml.gz"))
OPTION_STRINGS = ["NTrees=30", "NTrees=9:UseYesNoLeaf=F", "NTrees=30:BoostType=Grad:nCuts=-1"]
READER = """
import array, json, sys
import ROOT
names, rows = json.load(sys.stdin)
responses = []
for file in sys.argv[1:]:
    reader, cells = ROOT.TMVA.Reader("Silent"), [array.array("f", [0]) for _ in names]
    for name, cell in zip(names, cells):
        reader.AddVariable(name, cell)
    reader.BookMVA("bdt", file)
    responses.append([reader.EvaluateMVA(ROOT.std.vector["float"](row), "bdt") for row in rows])
json.dump(responses, open("responses.json", "w"))
"""
BY_HAND = """<?xml version="1.0"?>
<MethodSetup Method="BDT::t">
<GeneralInfo><Info name="AnalysisType" value="Classification"/></GeneralInfo>
<Options><Option name="BoostType">AdaBoost</Option></Options>
<Variables><Variable Expression="pt"/></Variables><Transformations/>
<Weights AnalysisType="0"><BinaryTree boostWeight="0.7">
<Node pos="s" NCoef="0" IVar="0" Cut="0.5" cType="0" nType="0">
<Node pos="r" nType="1"/><Node pos="l" nType="-1"/></Node></BinaryTree></Weights></MethodSetup>"""


@pytest.fixture
def golden(shared):
    return shared / "formats/golden/tmva"


def trained(options, names=("x0", "x1", "x2")):
    x = np.random.default_rng(0).normal(size=(500, 3)).astype(np.float32)
    y = np.where(x.prod(axis=1) + x[:, 0] > 0, "sig", "top")
    return rfcli.train(dict(zip(names, x.T, strict=True)), y, tmva_options=options), x


def in_tmva(files, names, rows):
    if not (root := shutil.which("root")):
        pytest.skip("needs ROOT on the PATH, with its Python beside it")
    command = [Path(root).with_name("python"), "-c", READER, *files]
    subprocess.run(command, input=json.dumps([names, rows.tolist()]), text=True, check=True)
    return json.loads(Path("responses.json").read_text())


@pytest.mark.parametrize("case", [*REPRODUCED, "ada_entropy", "bagging", "decorr"])
def test_golden_models_respond_as_recorded(golden, case):
    model, rows = rfcli.load(golden / f"{case}.weights.xml"), golden / "rows.data"
    for each in model, reloaded(model, "m.rf"), reloaded(model, "m.xml"):
        assert each.response(rows) == pytest.approx(np.loadtxt(golden / f"{case}.pred"), abs=1e-12)


@pytest.mark.parametrize("case", REPRODUCED)
def test_training_reproduces_the_golden_models(golden, case):
    recorded = json.loads((golden / "statistics.json").read_text())[case]
    weight = np.loadtxt(golden / "train.weights") if "weighted" in case else None
    x, y = rfcli.read_data(golden / "train.data")
    model = rfcli.train(x, y, weight=weight, tmva_options=recorded["options"])
    theirs, rows = rfcli.load(golden / f"{case}.weights.xml"), golden / "test.data"
    assert model.response(rows) == pytest.approx(theirs.response(rows), abs=1e-6)
    assert model.forest.boosting.tmva_ranking == pytest.approx(
        recorded["variable_importance"], abs=1e-4
    )
    assert np.array_equal(model.forest.trees.tree_size, theirs.forest.trees.tree_size)


def test_exports_respond_alike_in_the_real_reader():
    names = ["jet1_b-tag", "m <&> t", "Δφ"]
    models = [trained(options, names) for options in OPTION_STRINGS]
    rows = np.concatenate([models[0][1], *(rows_on_the_cuts(m.forest, x) for m, x in models)])
    rows = rows.astype(np.float32)
    rows = np.concatenate(
        [rows, np.nextafter(rows, np.float32(9)), np.nextafter(rows, np.float32(-9))]
    )
    for number, (model, _) in enumerate(models):
        model.save(f"{number}.xml", "tmva")
    for (model, _), found in zip(
        models, in_tmva(["0.xml", "1.xml", "2.xml"], names, rows), strict=True
    ):
        assert model.response(rows) == pytest.approx(found, abs=1e-6)


def answers(model, rows):
    if model.task == "regression":
        return model.predict(rows)
    return model.response(rows) if len(model.classes) == 2 else model.predict_proba(rows)


@pytest.mark.parametrize("file", RECORDED, ids=lambda file: file.name)
def test_other_tasks_and_transformations_answer_as_recorded(file):
    model, rows = rfcli.load(file), file.with_name("rows.csv")
    expected = np.loadtxt(str(file).replace(".xml.gz", ".expected"))
    for each in model, reloaded(model, "m.rf"), reloaded(model, "m.xml"):
        assert answers(each, rows) == pytest.approx(expected, rel=1e-6, abs=1e-7)
    for name in "m.c", "m.onnx":
        if "adaboost" in file.name:
            with pytest.raises(RfcliError, match="median"):
                model.convert(name)
        else:
            assert "Verified" in model.convert(name, verify=rows)


def test_other_tasks_are_exported_for_the_real_reader():
    if not (root := shutil.which("root")):
        pytest.skip("needs ROOT on the PATH, with its Python beside it")
    rows = shutil.copy(RECORDED[0].with_name("rows.csv"), ".")
    x = np.loadtxt(rows, delimiter=",", skiprows=1)
    columns = dict(zip(["x0", "x1", "x2"], x.T, strict=True))
    models = list(map(rfcli.load, RECORDED))
    for y in 100 + x[:, 0] * x[:, 1], np.array(["a", "b", "c"])[np.digitize(x[:, 1], [35, 45])]:
        models.append(rfcli.train(columns, y, method="gradient", trees=20))
    names = [f"{number}.xml" for number in range(len(models))]
    for model, name in zip(models, names, strict=True):
        model.save(name)
    subprocess.run(
        [Path(root).with_name("python"), RECORDED[0].with_name("record.py"), *names], check=True
    )
    for model, found in zip(models, json.loads(Path("answers.json").read_text()), strict=True):
        assert answers(model, rows) == pytest.approx(np.squeeze(found), rel=1e-6, abs=1e-6)


def test_a_regression_takes_tmvas_loss():
    x = np.random.default_rng(0).normal(size=(200, 2))
    for option, loss in (
        ("HuberQuantile=0.8", ("huber", 0.8)),
        ("RegressionLossFunctionBDTG=LeastSquares", ("squared", -1)),
    ):
        options = rfcli.train(x, x.sum(1), tmva_options=f"BoostType=Grad:NTrees=2:{option}").options
        assert (options.loss, options.quantile) == loss


def test_a_decorrelation_is_exported_too(golden):
    run("rf-model", "convert", golden / "decorr.weights.xml", "again.xml", "--to", "tmva")
    [found] = in_tmva(
        ["again.xml"], [f"x{i}" for i in range(5)], rfcli.read_data(golden / "rows.data").x
    )
    assert found == pytest.approx(np.loadtxt(golden / "decorr.pred"), abs=1e-12)


@pytest.mark.parametrize("options", OPTION_STRINGS)
def test_our_own_files_come_back_whole(options):
    model, _ = trained(options, ["温度", "a,b", 'x<y&"z'])
    for name in "m.xml", "m.rf":
        loaded = reloaded(model, name).forest
        assert loaded.describe() == model.forest.describe()
        for field, array in vars(model.forest.trees).items():
            assert np.array_equal(getattr(loaded.trees, field), array), field


def test_a_reversed_cut_and_a_missing_value(caplog):
    Path("m.xml").write_text(BY_HAND)
    rows = [[0.4999999], [0.49999999999], [0.5], [np.nan]]  # the second is 0.5 in float32
    assert rfcli.load("m.xml").response(rows).tolist() == [1, -1, -1, -999]
    assert "-999" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('NCoef="0"', 'NCoef="2"', "UseFisherCuts"),
        ("Classification", "Multiclass", "multiclass"),
        ("Classification", "Regression", "one target"),
        ("BDT::", "MLP::", "only BDT"),
        ('"BoostType">AdaBoost', '"DoPreselection">True', "DoPreselection"),
        ("<Transformations/>", '<Transformations><Transform Name="PCA"/></Transformations>', "PCA"),
        ('IVar="0"', 'IVar="1"', "feature outside"),
        ('Cut="0.5"', 'Cut="nan"', "finite"),
        ('Cut="0.5"', "", "Cut is missing"),
        ('pos="r"', 'pos="l"', "two children"),
        ("</Weights>", "", "malformed"),
    ],
)
def test_what_would_change_the_response_is_refused(old, new, message):
    Path("m.xml").write_text(BY_HAND.replace(old, new))
    with pytest.raises(ModelError, match=message):
        rfcli.load("m.xml")


def test_what_a_format_cannot_hold_is_refused():
    frame = mixed_frame()
    y, settings = frame["score"] > 0, {"method": "gradient", "trees": 3}
    with pytest.raises(RfcliError, match="no categories"):
        rfcli.train(frame[["size", "colour"]], y, **settings).save("m.xml")
    with pytest.raises(RfcliError, match="boosted trees only"):
        rfcli.train(frame[["size"]], y, trees=2).save("m.xml", "tmva")
    model = rfcli.train(frame[["size"]], y, **settings)
    for format, message in ("tmva", "-999"), ("opencv", "forests only"), ("text", "forests only"):
        with pytest.raises(RfcliError, match=message):
            model.save("m.xml", format)
    assert not Path("m.xml").exists()
    assert np.array_equal(reloaded(model, "m.xml").response(frame), model.response(frame))


def test_option_strings_as_groups_write_them():
    text = "!H:!V:ntrees=850: MinNodeSize=2.5% :BoostType=AdaBoost:UseBaggedBoost:Shrinkage=0.1:"
    text += "BaggedSampleFraction=0.5:SeparationType=CrossEntropy:PruneMethod=NoPruning:nCuts=-1"
    assert gather_options(None, text, {"seed": 3}).changed() == {
        "trees": 850,
        "cuts": -1,
        "seed": 3,
        "min_node_size": 2.5,
        "separation": "entropy",
        "beta": 0.5,
        "bagged_boost": True,
        "bagged_fraction": 0.5,
        "balance_classes": True,
    }
    gradient = gather_options(None, "BoostType=Grad:SeparationType=GiniIndex", {})
    assert (gradient.shrinkage, gradient.cuts, gradient.negative_weights) == (1, 20, "pray")


def test_the_shipped_configs():
    assert gather_options(ROOT / "configs/tmva.xml", None, {}) == gather_options(None, "", {})
    assert gather_options(ROOT / "configs/adaboost.xml", None, {}) == Options.defaults("adaboost")


@pytest.mark.parametrize(
    "option",
    [
        *("UseFisherCuts", "PruneMethod=CostComplexity", "VarTransform=G", "BoostType=AdaCost"),
        *("NegWeightTreatment=PairNegWeightsGlobal", "SeparationType=SDivSqrtSPlusB", "NTree=3"),
    ],
)
def test_other_options_are_refused_by_name(option):
    with pytest.raises(OptionError, match=option.partition("=")[0]):
        gather_options(None, f"!H:{option}", {})


def test_blank_space_before_the_declaration():
    Path("m").write_text(" \n\n  " + BY_HAND)
    assert rfcli.load("m").response([0.0]) == 1


@pytest.mark.parametrize("steps", [["convert"], ["trim", "-n", 1, "-o"]], ids=str)
def test_spectators_are_kept_for_the_reader(steps):
    spectator = '<Spectator SpecIndex="0" Expression="a*2" Label="s" Type="F"/>'
    declared = f'<Spectators NSpec="1">{spectator}</Spectators><Transformations/>'
    Path("m.xml").write_text(BY_HAND.replace("<Transformations/>", declared))
    run("rf-model", "convert", "m.xml", "m.rf")
    run("rf-model", steps[0], "m.rf", *steps[1:], "again.xml")
    text = Path("again.xml").read_text()
    assert (spectator in text, 'NSpec="1"' in text) == (True, True)
