"""Time boosting beside TMVA, LightGBM and XGBoost, on half of magic and half of higgs.

TMVA is skipped unless `root` is on the PATH, with its Python beside it.
"""

import multiprocessing
import re
import shutil
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import numpy as np
from sklearn.metrics import roc_auc_score
from timing import best_time

import rfcli
from rfcli.parallel import count_jobs

FILES = {"magic": "Classification/magic.data", "higgs": "Classification/higgs.data.gz"}
PEER_SETTINGS = {"n_estimators": 800, "max_depth": 3, "learning_rate": 0.05}
OUR_SETTINGS = {"trees": 800, "max_depth": 3, "shrinkage": 0.05}
OURS = {
    "rfcli, adaboost": {"method": "adaboost"},
    "rfcli, TMVA's defaults": {"tmva_options": ""},
    "rfcli, gradient": {"method": "gradient", **OUR_SETTINGS},
    "rfcli, gradient, exact cuts": {"method": "gradient", **OUR_SETTINGS, "cuts": -1},
    "rfcli, gradient's defaults": {"method": "gradient"},
}


def run_tmva(options, **events):
    """Its seconds to train and to predict, by its own clocks, and its model."""
    python = Path(shutil.which("root")).with_name("python")
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "events.npz"), **events)
        script = Path(__file__).resolve().with_name("tmva_peer.py")
        subprocess.run([python, script, options], cwd=folder, check=True, capture_output=True)
        weights = Path(folder, "data/weights/job_bdt.weights.xml")
        fit = float(re.search(r'"TrainingTime" value="(.*?)"', weights.read_text())[1])
        return fit, float(np.load(Path(folder, "result.npz"))["predict"]), rfcli.load(weights)


def contender(name, jobs):
    """Its functions to fit and to score."""
    if name in OURS:
        return (
            lambda x, y: rfcli.train(x, y, jobs=jobs, **OURS[name]),
            lambda model, x: model.response(x, jobs=jobs),
        )
    if name == "LightGBM":
        from lightgbm import LGBMClassifier

        peer = LGBMClassifier(**PEER_SETTINGS, n_jobs=jobs, verbose=-1)
    else:
        from xgboost import XGBClassifier

        peer = XGBClassifier(**PEER_SETTINGS, n_jobs=jobs)
    return peer.fit, lambda model, x: model.predict_proba(x)[:, 1]


def measure(name, file, jobs):
    x, y = rfcli.read_data(file)
    train, test = np.array_split(np.random.default_rng(0).permutation(len(x)), 2)
    x, y, test_x, test_y = (
        x[train].astype(np.float32),
        y[train],
        x[test].astype(np.float32),
        y[test],
    )
    if name == "TMVA":
        fit_seconds, predict_seconds, model = run_tmva("", x=x, y=y, test_x=test_x, test_y=test_y)
        return fit_seconds, predict_seconds, roc_auc_score(test_y, model.response(test_x))
    fit, score = contender(name, jobs)
    score(fit(x, y), test_x)  # so that no library is charged for loading or compiling itself
    fit_seconds, model = best_time(lambda: fit(x, y), 3)
    predict_seconds, scores = best_time(lambda: score(model, test_x), 1)
    return fit_seconds, predict_seconds, roc_auc_score(test_y, scores)


@click.command(help=__doc__)
@click.option("--data", type=Path, required=True, help="The folder of the published sets.")
@click.option("-j", "--jobs", type=int, help="Threads for every library but TMVA, which uses one.")
def main(data, jobs):
    columns = [
        f"{set_name}: {what}" for set_name in FILES for what in ("fit, s", "predict, ms", "AUC")
    ]
    print("| | " + " | ".join(columns) + " |\n" + "|---" * 7 + "|")
    for name in [*OURS, *["TMVA"] * bool(shutil.which("root")), "LightGBM", "XGBoost"]:
        cells = []
        for file in FILES.values():
            # In a process of its own, so that no library's idle threads slow another.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                fit, predict, area = pool.submit(
                    measure, name, data / file, count_jobs(jobs)
                ).result()
            cells += f"{fit:.2f}", f"{1000 * predict:.0f}", f"{area:.4f}"
        print("| " + " | ".join([name, *cells]) + " |", flush=True)


if __name__ == "__main__":
    main()
