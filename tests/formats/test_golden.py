"""Files that the original rf_train and rf_test wrote."""

import re
from pathlib import Path

import numpy as np
import pytest
from lxml import etree
from support import MODEL_NAMES, reloaded, run

import rfcli

CLASSIFIERS = ["cls", "deep", "rootleaf"]
REGRESSORS = ["reg", "reg2", "deepreg", "reglinear"]


@pytest.fixture
def golden(shared):
    return shared / "formats/golden/rf_train"


@pytest.mark.parametrize(
    ("case", "kind"),
    [
        (c, k)
        for c in CLASSIFIERS + REGRESSORS
        for k in ("xml", "txt")
        if (c, k) != ("rootleaf", "txt")
    ],
)
def test_models_predict_as_recorded(golden, case, kind):
    x, file = rfcli.read_data(golden / f"{case}.rows.data").x, golden / f"{case}.model.{kind}"
    recorded = np.loadtxt(golden / f"{case}.{kind}.pred", np.float32)
    rules = ["hard", "confidence", "soft"] if case in CLASSIFIERS else [None]
    for name in None, *MODEL_NAMES:
        models = [rfcli.load(file, voting=rule) for rule in rules]
        found = [(reloaded(model, name) if name else model).predict(x) for model in models]
        assert np.array_equal(np.column_stack(found).squeeze(), recorded)


@pytest.mark.parametrize(("kind", "recorded"), [("xml", "memory"), ("txt", "txt")])
def test_normalised_targets_are_scaled_back(golden, kind, recorded):
    """The original forgets to after loading XML, so that case compares with the unsaved forest."""
    x = rfcli.read_data(golden / "reg2norm.rows.data").x
    found = rfcli.load(golden / f"reg2norm.model.{kind}").predict(x)
    assert found == pytest.approx(np.loadtxt(golden / f"reg2norm.{recorded}.pred"), rel=2e-5)


@pytest.mark.parametrize("case", CLASSIFIERS + REGRESSORS)
def test_rf_test_answers_as_the_original_did(golden, case):
    files = ["-c", golden / f"{case}.model.xml", "-d", golden / f"{case}.rows.data", "-o", "out"]
    printed = run("rf-test", "-p", int(case in REGRESSORS), *files).stdout
    assert Path("out").read_bytes() == (golden / f"{case}.rf_test.out").read_bytes()
    recorded = (golden / f"{case}.rf_test.stdout").read_text()
    recorded = recorded.replace("training samples =", "test samples =    ")
    # The original sums the squared errors in float32, which can change the last digit.
    assert printed.startswith(recorded.partition("mse:")[0])
    for ours, theirs in zip(
        *(re.findall(r"([\d.]+), ", text) for text in (printed, recorded)), strict=False
    ):
        assert float(ours) == pytest.approx(float(theirs), rel=1e-5)


@pytest.mark.parametrize("case", ["cls", "deep", "rootleaf", "reg", "reg2", "deepreg"])
def test_rf_train_prints_the_original_lines(golden, case):
    def shapes(text):
        lines = (line for line in text.splitlines() if not line.startswith(">>>>"))
        return [re.sub(r"-?\d[\d.e+]*", "N", line) for line in lines]

    files = ["-C", golden / f"{case}.config.xml", "-D", golden / f"{case}.train.data"]
    printed = run("rf-train", "-P", int(case in REGRESSORS), *files).stdout
    recorded = shapes((golden / f"{case}.rf_train.stdout").read_text())
    assert shapes(printed)[: len(recorded)] == recorded


@pytest.mark.parametrize("case", ["cls", "deep", "rootleaf", "reg2", "deepreg"])
def test_our_xml_has_the_original_structure(golden, case):
    """Same elements and attributes in the same order, and the same numbers in float32."""
    rfcli.load(golden / f"{case}.model.xml").save("m.xml")
    ours, theirs = (
        etree.parse(file).xpath("/*/*[not(self::Messages or self::rfcli)]/descendant-or-self::*")
        for file in ("m.xml", golden / f"{case}.model.xml")
    )
    for mine, other in zip(ours, theirs, strict=True):
        assert (mine.tag, mine.keys()[: len(other.keys())]) == (other.tag, other.keys())
        assert mine.get("index") == other.get("index")
        for key, text in other.items():
            assert np.float32(mine.get(key).split("_")) == pytest.approx(
                np.float32(text.split("_")), rel=1e-7
            )
