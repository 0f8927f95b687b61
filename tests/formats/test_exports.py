import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from support import ARM, PENDIGITS, PENGUINS, exact_tree, mixed_frame, run

import rfcli
from rfcli.formats import c as c_source

needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
EXPORTS = ["m.onnx", pytest.param("m.c", marks=needs_compiler)]
MODELS = {
    "classes": ["--target", "kind"],
    "hard votes": ["--target", "kind", "--voting", "hard"],
    "confidence": ["--target", "kind", "--voting", "confidence", "--max-depth", 3],
    "two classes": ["--target", "high"],
    "large targets": ["--target", "score,large"],
    "one leaf": ["--target", "large", "--min-samples-split", 1000],
    "adaboost": ["--target", "high", "--method", "adaboost"],
    "purity": ["--target", "high", "--method", "adaboost", "--purity-leaves", "--signal-class", 0],
    "gradient": ["--target", "high", "--method", "gradient", "--max-depth", 6],
}
NAMES = ["温度", "a*/b", 'x<y&"z??/', "%s $name\\"]
PROGRAM = r"""
#include <stdio.h>
#define ONE_DECLARATIONS_ONLY
#include "one.c"
int main(void) {
    double x[ONE_N_FEATURES] = {1, 0, 0, 0}, out[ONE_N_OUTPUTS];
    x[3] = one_category(3, "\xce\x94");
    int best = one_predict(x, out);
    for (int i = 0; i < ONE_N_FEATURES; i++) puts(one_feature_names[i]);
    printf("%s\n%.17g\n", one_output_names[best], out[best]);
}
"""


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("kind", MODELS)
def test_exports_agree_on_rows_and_cuts(kind, name):
    frame = mixed_frame()
    frame.assign(high=1 * (frame["score"] > 0), large=1e9 + frame["score"]).to_csv(
        "t.csv", index=False
    )
    run(
        "rf-train",
        "-d",
        "t.csv",
        "--features",
        "size,colour,town",
        "--trees",
        30,
        *MODELS[kind],
        "-o",
        "m",
    )
    verdict = run("rf-model", "convert", "m", name, "--verify", "t.csv").stdout
    assert verdict.startswith("Verified on 400 rows")
    assert float(verdict.split()[-1].rstrip(".")) < (
        1e-6 if "large" in str(MODELS[kind]) else 1e-12
    )


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize(
    "model",
    [
        "rf_train/cls.model.xml",
        "rf_train/reg2.model.xml",
        "opencv/missing.model.xml",
        "opencv/catcls.model.xml",
        "tmva/decorr.weights.xml",
    ],
)
def test_imported_models(shared, model, name):
    file = shared / "formats/golden" / model
    rows = file.with_name(
        "rows.data" if "tmva" in model else file.name.split(".")[0] + ".rows.data"
    )
    arguments = "rf-model", "convert", file, name, "--verify", rows
    if name == "m.onnx" and "rf_train" in model:
        assert "float32" in run(*arguments, status=1).stderr
    assert "Verified" in run(*arguments, "--allow-changes").stdout


def test_onnx_by_itself():
    x, y = rfcli.read_data(PENDIGITS)
    model = rfcli.train(x[:3000], np.array(list("abcdefghij"))[y[:3000]], trees=25)
    model.save("m.onnx", "onnx")
    onnx.checker.check_model("m.onnx", full_check=True)
    session = onnxruntime.InferenceSession("m.onnx")
    labels, shares = session.run(["label", "probabilities"], {"x": x})
    assert shares == pytest.approx(model.predict_proba(x), abs=1e-14)
    assert labels.tolist() == model.predict(x).tolist()
    assert json.loads(session.get_modelmeta().custom_metadata_map["outputs"]) == list("abcdefghij")


@needs_compiler
@pytest.mark.parametrize("compiler", [["cc", "-std=c99"], ["c++", "-x", "c++", "-std=c++11"]])
def test_c_by_itself_with_odd_names(compiler):
    if not shutil.which(compiler[0]):
        pytest.skip("needs a C++ compiler")
    columns = dict(
        zip(NAMES, [[0, 1] * 10, [0] * 20, [0] * 20, ["Δ", "Δ", "b", "b"] * 5], strict=True)
    )
    model = rfcli.train(columns, ["señal", "=1+1", "señal", "señal"] * 5, trees=9)
    model.save("m")
    run("rf-model", "convert", "m", "one.c", "--prefix", "one")
    Path("main.c").write_text(PROGRAM)
    strict = "-Wall", "-Wextra", "-pedantic", "-Werror"
    subprocess.run([*compiler, *strict, "main.c", "one.c", "-o", "main"], check=True)
    *names, label, share = subprocess.check_output("./main").decode().splitlines()
    row = [1, 0, 0, "Δ"]
    assert (names, label, float(share)) == (
        NAMES,
        model.predict(row),
        model.predict_proba(row).max(),
    )


@needs_compiler
def test_a_wrong_comparison_is_caught_on_the_cuts(monkeypatch):
    rfcli.train(ARM, trees=3).save("m")
    monkeypatch.setattr(
        c_source, "_FUNCTIONS", c_source._FUNCTIONS.replace(") <= node", ") < node")
    )
    assert "disagrees" in run("rf-model", "convert", "m", "m.c", "--verify", ARM, status=1).stderr
    assert not Path("m.c").exists()


@needs_compiler
def test_a_very_deep_tree():
    exact_tree(np.arange(3000.0)[:, None], np.arange(3000) % 2).save("m")
    np.savetxt("rows.csv", np.arange(3000.0))
    assert "Verified" in run("rf-model", "convert", "m", "m.c", "--verify", "rows.csv").stdout
    assert "deeper than" in run("rf-model", "convert", "m", "m.onnx", status=1).stderr


def test_a_prefix_must_be_a_name():
    rfcli.train(PENGUINS, trees=1).save("m")
    assert "name in C" in run("rf-model", "convert", "m", "m.c", "--prefix", "a;b", status=1).stderr


def test_no_onnx_root_has_two_children_of_one_number():
    """onnxruntime before 1.24 takes such a root for a leaf."""
    rfcli.train(PENGUINS, trees=200, max_depth=2).save("m.onnx")
    [ensemble] = [n for n in onnx.load("m.onnx").graph.node if n.op_type == "TreeEnsemble"]
    found = {attribute.name: np.array(attribute.ints) for attribute in ensemble.attribute}
    roots = found["tree_roots"]
    is_mixed = found["nodes_trueleafs"][roots] != found["nodes_falseleafs"][roots]
    assert is_mixed.any()
    assert (found["nodes_truenodeids"] != found["nodes_falsenodeids"])[roots[is_mixed]].all()


@pytest.mark.parametrize("name", EXPORTS)
def test_infinities_and_opencvs_nan_in_exports(name):
    x = np.array([[1.0], [2], [np.nan]] * 20)
    exact_tree(x, [0, 0, 1] * 20).save("missing.rf")
    exact_tree(-x[::3] * np.arange(20)[:, None], np.arange(20) > 9).save(
        "opencv.yml", allow_changes=True
    )
    Path("rows.csv").write_text("v\ninf\n-inf\nnan\n3.4028235e38\n1\n")
    for model in "missing.rf", "opencv.yml":
        assert "Verified" in run("rf-model", "convert", model, name, "--verify", "rows.csv").stdout
