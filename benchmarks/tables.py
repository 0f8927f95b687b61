"""Compare accuracy and fit time on tables with categories and missing values.

Errors are means over five folds, and times the best of them. contenders.py says what form of the
data each library gets.
"""

import math
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import contenders
import numpy as np
import ranger
from peers import print_table
from workloads import Workload

from rfcli.data.inputs import training_data
from rfcli.parallel import count_jobs
from rfcli.settings.reading import Reading

TREES, FOLDS = 200, 5
FILES = {
    "adult": ("adult.csv.gz", -1, "classification"),
    "bank_marketing": ("bank_marketing.csv.gz", "y", "classification"),
    "titanic": ("titanic.csv", "Survived", "classification"),
    "credit_g": ("credit_g.arff", "class", "classification"),
    "ames": ("ames.tsv", "SalePrice", "regression"),
}
# Generated: categories per noise column. Their signal is in two numbers and one category.
NOISE = {"no noise": 0, "noise of 30": 30, "noise of 300": 300, "noise of 3000": 3000}


def load(name, folder):
    """The task, the features as numbers, the answers, and which features are category codes."""
    if name in NOISE:
        rng, n_rows = np.random.default_rng(0), 4000
        a, b, kind = rng.normal(size=n_rows), rng.normal(size=n_rows), rng.integers(12, size=n_rows)
        y = a * b + a + rng.normal(size=12)[kind] + rng.normal(size=n_rows) / 3 > 0
        codes = [kind, *rng.integers(max(1, NOISE[name]), size=(6 * bool(NOISE[name]), n_rows))]
        x = np.column_stack([a, b, *codes])
        return "classification", x, y.astype(int), tuple(range(2, x.shape[1]))
    file, target, task = FILES[name]
    if not (folder / "raw" / file).exists():
        return None
    data = training_data(folder / "raw" / file, Reading(target=[target]), task)
    return task, data.x, data.y.ravel(), tuple(np.flatnonzero(data.schema.is_categorical()))


def run_fold(contender, work, jobs):
    if contender == "ranger":
        return ranger.run(work, jobs)
    fit, predict = contenders.CONTENDERS[contender](work, jobs)
    start = time.perf_counter()
    model = fit()
    return time.perf_counter() - start, predict(model)


def measure(contender, name, folder, jobs):
    if (loaded := load(name, folder)) is None:
        return None
    task, x, y, categorical = loaded
    folds, times, errors = np.random.default_rng(0).permutation(len(y)) % FOLDS, [], []
    for is_test in (folds == fold for fold in range(FOLDS)):
        work = Workload(task, TREES, x[~is_test], y[~is_test], x[is_test], y[is_test], categorical)
        seconds, answers = run_fold(contender, work, jobs)
        times.append(seconds)
        errors += list(
            answers != work.test_y if work.is_classes else np.square(answers - work.test_y)
        )
    error = np.mean(errors)
    return {"fit": min(times), "error": error if work.is_classes else math.sqrt(error)}


@click.command(help=__doc__)
@click.option("--data", type=Path, default="DataSet", help="The folder of the published sets.")
@click.option("--only", multiple=True, help="Libraries to run.")
def main(data, only):
    names = only or ["rfcli", "oneDAL", "scikit-learn", "YDF"] + ["ranger"] * ranger.is_installed()
    results = {}
    for contender in names:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            for name in *FILES, *NOISE:
                if figures := pool.submit(
                    measure, contender, name, data, count_jobs(None)
                ).result():
                    results.setdefault(name, {})[contender] = figures
    print_table(results, names, "fit", "Fit, s", 1)
    print_table(results, names, "error", "Error rate or RMSE", 1)


if __name__ == "__main__":
    main()
