"""Redo the boosted trees of TMVA's tutorials, each with one rf-train command, beside TMVA itself.

Both train on the first events of each tree, and are judged on the others. TMVA's Reader then runs
both tools' files. Where trees are drawn at random, the ROC integral or RMS is the mean of five
seeds. Training is timed in a process that has loaded its kernels, and the whole job from outside.
This needs ROOT on the PATH, with its Python beside it, and its tutorials.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np
import uproot
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score

import rfcli
from rfcli.cli import train

BAGGED = "UseBaggedBoost:BaggedSampleFraction=0.5:nCuts=20"
GINI = "SeparationType=GiniIndex:nCuts=20"
TWO_CLASSES = {
    "task": "Classification",
    "file": "tmva_class_example.root",
    "classes": {"Signal": "TreeS", "Background": "TreeB"},
    "Variable": ["myvar1 := var1+var2", "myvar2 := var1-var2", "var3", "var4"],
    "Spectator": ["spec1 := var1*2", "spec2 := var1*3"],
    "weight": "weight",
}
REGRESSION = {
    "task": "Regression",
    "file": "tmva_reg_example.root",
    "classes": {"Regression": "TreeR"},
    "Variable": ["var1", "var2"],
    "Spectator": TWO_CLASSES["Spectator"],
    "Target": ["fvalue"],
    "weight": "var1",
}
MULTICLASS = {
    "task": "Multiclass",
    "file": "tmva_multiclass_example.root",
    "classes": {"Signal": "TreeS", "bg0": "TreeB0", "bg1": "TreeB1", "bg2": "TreeB2"},
    "Variable": ["var1", "var2", "var3", "var4"],
}
FOLDS = {
    "task": "Classification",
    "file": "generated.root",
    "classes": {"Signal": "S", "Background": "B"},
    "Variable": ["x", "y"],
    "Spectator": ["eventID"],
    "split": "int(fabs([eventID]))%int([NumFolds])",
}
BOOKINGS = {
    "Classification BDT": (
        TWO_CLASSES,
        f"NTrees=850:MinNodeSize=2.5%:MaxDepth=3:BoostType=AdaBoost:AdaBoostBeta=0.5:{BAGGED}:{GINI}",
    ),
    "Classification BDTG": (
        TWO_CLASSES,
        f"NTrees=1000:MinNodeSize=2.5%:BoostType=Grad:Shrinkage=0.10:{BAGGED}:MaxDepth=2",
    ),
    "Classification BDTB": (TWO_CLASSES, f"NTrees=400:BoostType=Bagging:{GINI}"),
    "Classification BDTD": (
        TWO_CLASSES,
        f"NTrees=400:MinNodeSize=5%:MaxDepth=3:BoostType=AdaBoost:{GINI}:VarTransform=Decorrelate",
    ),
    "The same with UseRandomisedTrees": (TWO_CLASSES, f"NTrees=400:UseRandomisedTrees:{GINI}"),
    "Regression BDTG": (
        REGRESSION,
        f"NTrees=2000::BoostType=Grad:Shrinkage=0.1:{BAGGED}:MaxDepth=3:MaxDepth=4",
    ),
    "Regression BDT": (
        REGRESSION,
        "NTrees=100:MinNodeSize=1.0%:BoostType=AdaBoostR2:SeparationType=RegressionVariance"
        ":nCuts=20:PruneMethod=CostComplexity:PruneStrength=30",
    ),
    "Multiclass BDTG": (
        MULTICLASS,
        f"NTrees=1000:BoostType=Grad:Shrinkage=0.10:{BAGGED}:MaxDepth=2",
    ),
    "CrossValidation BDTG": (
        FOLDS,
        "NTrees=100:MinNodeSize=2.5%:BoostType=Grad:NegWeightTreatment=Pray:Shrinkage=0.10"
        ":nCuts=20:MaxDepth=2",
    ),
}
N_TRAIN, N_SEEDS = 1000, 5


def timed(command, folder):
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - started, done.stdout


def in_tmva(job, folder):
    python = Path(shutil.which("root")).with_name("python")
    script = Path(__file__).with_name("tutorials_peer.py").absolute()
    seconds, _ = timed([python, script, json.dumps(job)], folder)
    return seconds, json.loads((folder / "result.json").read_text())


def our_command(job, output):
    trees = [f"{job['file']}:{tree}" for tree in job["classes"].values()]
    if job["task"] == "Multiclass":
        data = [f"--class={name}={tree}" for name, tree in zip(job["classes"], trees, strict=True)]
    elif job["task"] == "Regression":
        data = ["-d", *trees, "--target", *job["Target"]]
    else:
        data = ["--signal", trees[0], "--background", trees[1]]
    return [
        *(*data, "--cut", f"Entry$ < {N_TRAIN}"),
        *("--features", ",".join(job["Variable"]), "--tmva-options", job["options"]),
        *(f"--spectator={text}" for text in job.get("Spectator", ())),
        *(["--weight", job["weight"]] if "weight" in job else []),
        *(["--fold-by", "eventID % 2"] if "split" in job else []),
        *("-o", str(output), "--json"),
    ]


def answers(weights, job):
    model, found = rfcli.load(weights), []
    method = {"Classification": model.response, "Regression": model.predict}
    for tree in job["classes"].values():
        found.append(method.get(job["task"], model.predict_proba)(f"{job['file']}:{tree}"))
    return np.concatenate(found).reshape(sum(map(len, found)), -1)


def quality(found, job):
    """The ROC integral, its mean over the classes, or the RMS of the errors."""
    trees = [uproot.open(job["file"])[tree] for tree in job["classes"].values()]
    is_test = np.concatenate([np.arange(tree.num_entries) >= N_TRAIN for tree in trees])
    own = [
        t[w].array() if (w := job.get("weight", "")) in t else [1] * t.num_entries for t in trees
    ]
    found, weight = found[is_test], np.concatenate(own)[is_test]
    if job["task"] == "Regression":
        errors = found[:, 0] - trees[0][job["Target"][0]].array(library="np")[is_test]
        return np.sqrt(np.average(errors**2, weights=weight))
    label = np.repeat(range(len(trees)), [tree.num_entries for tree in trees])[is_test]
    return np.mean(
        [roc_auc_score(label == k, s, sample_weight=weight) for k, s in enumerate(found.T)]
    )


def generate(path):
    """As the tutorial does, with more events to test on."""
    random = np.random.default_rng(0)
    with uproot.recreate(path) as file:
        for name, mean in ("S", 1), ("B", -1):
            x, y = random.normal(mean, 1, (2, 6000)).astype(np.float32)
            file.mktree(name, {"x": "f4", "y": "f4", "eventID": "i4"})
            file[name].extend({"x": x, "y": y, "eventID": np.arange(1, 6001, dtype=np.int32)})


@click.command(help=__doc__)
@click.argument("words", nargs=-1)
def main(words):
    data = Path(shutil.which("root")).parents[1] / "tutorials/machine_learning/data"
    titles = "ROC integral or RMS | TMVA's | Training, times as fast | Whole job, likewise"
    print(f"| Booking | {titles} | Their file here | Our file there |\n" + "|---" * 7 + "|")
    for name, (job, options) in BOOKINGS.items():
        if not all(word in name for word in words):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            generate((folder := Path(scratch)) / "generated.root")
            file = (folder if "split" in job else data) / job["file"]
            job = job | {"file": str(file), "options": options, "n_train": N_TRAIN}
            files = [folder / "ours.weights.xml", folder / "data/weights/job_bdt.weights.xml"]
            runs = []
            for seed in range(N_SEEDS if re.search("Bagg|Random", options) else 1):
                their_job, their_training = in_tmva(job | {"seed": seed}, folder)
                command = [*our_command(job, files[0]), f"--seed={seed}"]
                our_job = timed([Path(sys.executable).with_name("rf-train"), *command], folder)[0]
                reports = [CliRunner().invoke(train.command, command).stdout for _ in range(2)]
                our_training = json.loads(reports[1])["seconds"]["fit"]
                figures = [quality(answers(each, job), job) for each in files]
                runs.append([*figures, their_training / our_training, their_job / our_job])
            there = np.array(in_tmva(job | {"read": list(map(str, files))}, folder)[1])
            here = np.array([answers(each, job) for each in files])
            gaps = (np.abs(here - there) / np.maximum(1, np.abs(there))).max(axis=(1, 2))
            ours, theirs, training, whole = np.mean(runs, axis=0)
            print(
                f"| {name} | {ours:.4f} | {theirs:.4f} | {training:.1f} | {whole:.1f}"
                f" | {gaps[1]:.0e} | {gaps[0]:.0e} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
