"""Print the default forest's test log loss beside its plain shares and the boosting libraries.

Each figure is the mean over three random splits, with a quarter of the rows held out.
"""

import functools
import logging
import time
from pathlib import Path
from unittest import mock

import click
import lightgbm
import numpy as np
import xgboost

import rfcli
from rfcli.data.inputs import training_data
from rfcli.metrics.cases import Labels
from rfcli.settings.reading import Reading
from rfcli.training.forest.out_of_bag import Scorer

MATRICES = """car.data chess_krvk.data covertype_50k.data.gz higgs.data.gz ionosphere.data
magic.data pendigits.tra satimage.data sonar.data spambase.data waveform.data"""
TABLES = {
    "adult.csv.gz": [-1],
    "bank_marketing.csv.gz": [-1],
    "credit_g.arff": (),
    "titanic.csv": ["Survived"],
}
CONTENDERS = "calibrated", "plain shares", "LightGBM", "XGBoost"
SPLITS = 3


def timed_forest(x, y, categorical):
    """The model, and the calibration's share of the fit's time."""
    spent, calibrate = [], Scorer.calibrated_output

    def timed(*arguments):
        started = time.perf_counter()
        output = calibrate(*arguments)
        spent.append(time.perf_counter() - started)
        return output

    with mock.patch.object(Scorer, "calibrated_output", timed):
        started = time.perf_counter()
        model = rfcli.train(x, y, task="classification", categorical=[c + 1 for c in categorical])
        return model, spent[0] / (time.perf_counter() - started)


def measure(data, seed):
    test, train = np.split(np.random.default_rng(seed).permutation(len(data.y)), [len(data.y) // 4])
    x, y, is_categorical = data.x[train], data.y[train], data.schema.is_categorical()
    categorical = np.flatnonzero(is_categorical).tolist()
    forest, share = timed_forest(x, y, categorical)
    train_plain = functools.partial(rfcli.train, task="classification", calibrate=False)
    types = np.where(is_categorical, "c", "q").tolist()
    models = [
        forest,
        train_plain(x, y, categorical=[c + 1 for c in categorical]),
        lightgbm.LGBMClassifier(verbose=-1).fit(x, y, categorical_feature=categorical),
        xgboost.XGBClassifier(feature_types=types, enable_categorical=True).fit(x, y),
    ]
    answers = (model.predict_proba(data.x[test]).astype(float) for model in models)
    return [
        *(Labels(data.y[test], each.argmax(1), each).log_losses.mean() for each in answers),
        share,
    ]


@click.command(help=__doc__)
@click.option("--data", type=Path, required=True, help="The folder of the public sets.")
def main(data):
    logging.disable()
    files = {data / "Classification" / name: () for name in MATRICES.split()}
    files |= {data / "raw" / name: target for name, target in TABLES.items()}
    print(f"| Data | {' | '.join(CONTENDERS)} | Share of the fit |\n" + "|---" * 6 + "|")
    lines = []
    for file, target in files.items():
        rows = training_data(file, Reading(target=target), "classification")
        found = np.array([measure(rows, seed) for seed in range(SPLITS)])
        lines.append(found[:, :-1].mean(axis=0))
        losses = " | ".join(f"{loss:.3f}" for loss in lines[-1])
        print(f"| {file.name.split('.')[0]} | {losses} | {np.median(found[:, -1]):.1%} |")
    means = np.exp(np.log(lines).mean(axis=0))
    print(f"| Geometric mean | {' | '.join(f'{mean:.3f}' for mean in means)} | |")


if __name__ == "__main__":
    main()
