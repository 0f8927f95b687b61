"""Run with ROOT's own Python.

Without arguments, it trains the models in this folder with TMVA, and records its Reader's answers.
With the names of weights files, it writes the Reader's answers to rows.csv into answers.json.
"""

import array
import gzip
import json
import os
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import ROOT

NAMES = ["x0", "x1", "x2"]
GRAD = "BoostType=Grad:Shrinkage=0.3:NTrees=8:MaxDepth=3:MinNodeSize=5%"
CASES = {
    "regression_grad": ("Regression", GRAD),
    "regression_normalized": ("Regression", f"{GRAD}:VarTransform=N"),
    "regression_decorrelated": ("Regression", f"{GRAD}:VarTransform=D"),
    "regression_both": ("Regression", f"{GRAD}:VarTransform=N,D"),
    "regression_adaboost": ("Regression", "BoostType=AdaBoostR2:NTrees=20:MaxDepth=3"),
    "regression_adaboost_normalized": ("Regression", "NTrees=13:MaxDepth=2:VarTransform=N"),
    "regression_bagging": ("Regression", "BoostType=Bagging:NTrees=8:MaxDepth=3"),
    "multiclass": ("Multiclass", GRAD),
    "multiclass_both": ("Multiclass", f"{GRAD}:VarTransform=D,N"),
    "two_classes_normalized": ("Classification", "NTrees=10:VarTransform=Norm"),
    "two_classes_signal": ("Classification", "NTrees=10:VarTransform=N,D_Signal"),
}


def events(n_rows, seed):
    rng = np.random.default_rng(seed)
    x = (rng.normal(size=(n_rows, 3)) @ [[1, 5, 0], [0, 8, 0.1], [0, 0, 0.2]] + [0, 40, -3]).round(
        3
    )
    return x, 100 + 20 * x[:, 0] + (x[:, 1] - 40) * (x[:, 2] + 3) * 9 + rng.normal(size=n_rows)


def train(task, options):
    (x, y), loader = events(1200, 0), ROOT.TMVA.DataLoader("data")
    for name in NAMES:
        loader.AddVariable(name, "F")
    labels = {"Regression": ["Regression"], "Classification": ["Signal", "Background"]}
    labels = labels.get(task, ["low", "middle", "high"])
    if task == "Regression":
        loader.AddTarget("energy")
    for number, (row, target) in enumerate(zip(x.tolist(), y.tolist(), strict=True)):
        label = labels[np.digitize(target, [90, 110][: len(labels) - 1])]
        cells = ROOT.std.vector["double"](row + [target] * (task == "Regression"))
        role = ROOT.TMVA.Types.kTraining if number < 1000 else ROOT.TMVA.Types.kTesting
        loader.AddEvent(label, role, cells, 1.0)
    loader.PrepareTrainingAndTestTree(ROOT.TCut(""), "SplitMode=Block:MixMode=Block:!V")
    factory = ROOT.TMVA.Factory("job", f"Silent:!DrawProgressBar:AnalysisType={task}")
    factory.BookMethod(loader, ROOT.TMVA.Types.kBDT, "bdt", options)
    factory.TrainAllMethods()
    return "data/weights/job_bdt.weights.xml"


def answers(file, rows):
    reader, cells = ROOT.TMVA.Reader("Silent"), [array.array("f", [0]) for _ in NAMES]
    for name, cell in zip(NAMES, cells, strict=True):
        reader.AddVariable(name, cell)
    reader.BookMVA("bdt", file)
    task = re.search(r'"AnalysisType" value="(\w+)"', Path(file).read_text())[1]
    evaluate = {
        "Regression": lambda: list(reader.EvaluateRegression("bdt")),
        "Multiclass": lambda: list(reader.EvaluateMulticlass("bdt")),
        "Classification": lambda: [reader.EvaluateMVA("bdt")],
    }[task]
    found = []
    for row in rows:
        for cell, value in zip(cells, row, strict=True):
            cell[0] = value
        found.append(evaluate())
    return found


def record(folder):
    rows = events(60, 1)[0]
    np.savetxt(folder / "rows.csv", rows, "%.3f", ",", header=",".join(NAMES), comments="")
    for case, (task, options) in CASES.items():
        file = train(task, options)
        np.savetxt(folder / f"{case}.expected", answers(file, rows), "%.9g")
        text = re.sub(r' *<Info name="(Creator|Host|Dir)".*\n', "", Path(file).read_text())
        (folder / f"{case}.xml.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    ROOT.gROOT.SetBatch()
    if files := sys.argv[1:]:
        rows = np.loadtxt("rows.csv", delimiter=",", skiprows=1)
        Path("answers.json").write_text(json.dumps([answers(file, rows) for file in files]))
    else:
        here = Path(__file__).resolve().parent
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            record(here)
