"""Train one of TMVA's tutorial bookings, or run TMVA::Reader. ROOT's own Python runs this.

Its argument is the job as JSON. It works in a scratch folder, and writes result.json.
"""

import array
import json
import sys
from pathlib import Path

import ROOT

ROOT.gROOT.SetBatch()
job, TMVA = json.loads(sys.argv[1]), ROOT.TMVA
file = ROOT.TFile(job["file"])


def train():
    loader = TMVA.DataLoader("data")
    for role in "Variable", "Spectator", "Target":
        for expression in job.get(role, ()):
            getattr(loader, f"Add{role}")(expression)
    # The order of the events decides the bags, for TMVA has no other seed.
    split = (
        f"SplitMode=Block:MixMode=Random:SplitSeed={1 + job.get('seed', 0)}:NormMode=NumEvents:!V"
    )
    for name, tree in job["classes"].items():
        loader.AddTree(file[tree], name)
        if job.get("weight") in [branch.GetName() for branch in file[tree].GetListOfBranches()]:
            loader.SetWeightExpression(job["weight"], name)
        split += f":nTrain_{name}={job['n_train']}:nTest_{name}=1"
    loader.PrepareTrainingAndTestTree(ROOT.TCut(""), split)
    options = f"Silent:!DrawProgressBar:AnalysisType={job['task']}"
    if "split" in job:
        options += f":ModelPersistence:NumFolds=2:SplitType=Deterministic:SplitExpr={job['split']}"
        ROOT.SetOwnership(loader, False)  # CrossValidation deletes it
        folds = TMVA.CrossValidation("job", loader, options)
        folds.BookMethod("BDT", "bdt", job["options"])
        clock = ROOT.TStopwatch()
        folds.Evaluate()
        return clock.RealTime()
    factory = TMVA.Factory("job", options)
    factory.BookMethod(loader, TMVA.Types.kBDT, "bdt", job["options"])
    factory.TrainAllMethods()
    weights = Path("data/weights/job_bdt.weights.xml").read_text()
    return float(weights.split('"TrainingTime" value="')[1].split('"')[0])


def read(weights):
    """As an analysis would, with the tutorial's declarations and the values of TTreeFormula."""
    reader, cells, answers = TMVA.Reader("Silent"), {}, []
    for role in "Variable", "Spectator":
        for text in job.get(role, ()):
            cells[text] = array.array("f", [0])
            getattr(reader, f"Add{role}")(text, cells[text])
    reader.BookMVA("bdt", weights)
    method = {"Classification": "MVA"}.get(job["task"], job["task"])
    for tree in map(file.Get, job["classes"].values()):
        formulas = {text: ROOT.TTreeFormula("f", text.split(":=")[-1], tree) for text in cells}
        for entry in range(tree.GetEntries()):
            tree.GetEntry(entry)
            for text, formula in formulas.items():
                cells[text][0] = formula.EvalInstance()
            answer = getattr(reader, f"Evaluate{method}")("bdt")
            answers.append([answer] if method == "MVA" else list(answer))
    return answers


result = [read(weights) for weights in job["read"]] if "read" in job else train()
Path("result.json").write_text(json.dumps(result))
