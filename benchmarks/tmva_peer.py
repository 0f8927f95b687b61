"""Train and test TMVA's BDT. ROOT's own Python runs this, in a scratch folder.

It reads events.npz, takes the option string as its argument, and writes result.npz.
"""

import sys

import numpy as np
import ROOT

events = dict(np.load("events.npz"))
n_variables = events["x"].shape[1]
loader = ROOT.TMVA.DataLoader("data")
for variable in range(n_variables):
    loader.AddVariable(f"x{variable}", "F")
for prefix, role in ("", ROOT.TMVA.Types.kTraining), ("test_", ROOT.TMVA.Types.kTesting):
    x, y = events[f"{prefix}x"], events[f"{prefix}y"]
    weights = events.get(f"{prefix}weight", np.ones(len(y)))
    for name, label in ("Signal", 1), ("Background", 0):
        for row, weight in zip(x[y == label].tolist(), weights[y == label], strict=True):
            loader.AddEvent(name, role, ROOT.std.vector["double"](row), weight)
loader.PrepareTrainingAndTestTree(ROOT.TCut(""), "SplitMode=Block:MixMode=Block:!V")
factory = ROOT.TMVA.Factory("job", "Silent:!DrawProgressBar:AnalysisType=Classification")
factory.BookMethod(loader, ROOT.TMVA.Types.kBDT, "bdt", sys.argv[1])
ROOT.gROOT.SetBatch()
factory.TrainAllMethods()
factory.TestAllMethods()
method = factory.GetMethod("data", "bdt")
np.savez("result.npz", predict=method.GetTestTime())
