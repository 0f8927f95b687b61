"""Compare accuracy and fit time on tables with categories and missing values.

Errors are means over five folds, and times the best of them. rfcli and YDF get a pandas frame.
The others get numbers, untimed: category codes for scikit-learn and oneDAL, and medians in place
of missing numbers for oneDAL and ranger. ranger runs if Rscript is on the PATH.
"""

import math
import multiprocessing
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import contenders
import numpy as np
import pandas as pd
from peers import print_table
from workloads import MAX_DEPTH, NODE_SIZE, Workload

from rfcli.data.source import read_training_data
from rfcli.parallel import count_jobs
from rfcli.reading import Reading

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
RANGER = """
arguments <- commandArgs(TRUE)
rows <- read.csv(arguments[1], stringsAsFactors = TRUE)
if (arguments[2] == "classification") rows$y <- factor(rows$y)
train <- rows[rows$is_test == 0, names(rows) != "is_test"]
numbers <- as.integer(arguments[-(1:2)])
invisible(ranger::ranger(y ~ ., head(train, 50), num.trees = 1))
start <- Sys.time()
forest <- ranger::ranger(
    x = train[names(train) != "y"], y = train$y, num.trees = numbers[1], mtry = numbers[2],
    max.depth = numbers[3], min.node.size = numbers[4], num.threads = numbers[5],
    respect.unordered.factors = "order", oob.error = FALSE, verbose = FALSE)
seconds <- as.numeric(Sys.time() - start, units = "secs")
cat(seconds, as.character(predict(forest, rows[rows$is_test == 1, ])$predictions))
"""


def load(name, folder):
    """The task, the features as a frame with categorical columns, and the answers."""
    if name in NOISE:
        rng, n_rows = np.random.default_rng(0), 4000
        a, b, kind = rng.normal(size=n_rows), rng.normal(size=n_rows), rng.integers(12, size=n_rows)
        y = a * b + a + rng.normal(size=12)[kind] + rng.normal(size=n_rows) / 3 > 0
        codes = [kind, *rng.integers(max(1, NOISE[name]), size=(6 * bool(NOISE[name]), n_rows))]
        columns = {
            f"c{i}": pd.Categorical(np.char.add("v", c.astype(str))) for i, c in enumerate(codes)
        }
        return "classification", pd.DataFrame({"a": a, "b": b, **columns}), y.astype(int)
    file, target, task = FILES[name]
    if not (folder / "raw" / file).exists():
        return None
    data = read_training_data(folder / "raw" / file, Reading(target=[target]), task)
    columns = {
        f"f{i}": pd.Categorical.from_codes(np.nan_to_num(x, nan=-1).astype(int), f.categories)
        if f.categories
        else x
        for i, (f, x) in enumerate(zip(data.schema.features, data.x.T, strict=True))
    }
    return task, pd.DataFrame(columns), data.y.ravel()


def as_numbers(frame, fill):
    numbers = frame.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    return (numbers.fillna(numbers.median()) if fill else numbers).to_numpy(float)


def run_ranger(work, jobs):
    rows = pd.concat(
        [work.x.assign(y=work.y, is_test=0), work.test_x.assign(y=work.test_y, is_test=1)]
    )
    rows = rows.apply(
        lambda c: "v" + c.cat.codes.astype(str) if c.dtype == "category" else c.fillna(c.median())
    )
    settings = work.trees, work.split_variables, MAX_DEPTH, NODE_SIZE, jobs
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(f"{folder}/rows.csv", index=False)
        Path(folder, "run.R").write_text(RANGER)
        command = [
            "Rscript",
            f"{folder}/run.R",
            f"{folder}/rows.csv",
            work.task,
            *map(str, settings),
        ]
        seconds, *answers = map(float, subprocess.check_output(command).split())
    return seconds, np.array(answers)


def run_fold(contender, work, jobs):
    if contender == "ranger":
        return run_ranger(work, jobs)
    fit, predict = contenders.CONTENDERS[contender](work, jobs)
    start = time.perf_counter()
    model = fit()
    return time.perf_counter() - start, predict(model)


def measure(contender, name, folder, jobs):
    if (loaded := load(name, folder)) is None:
        return None
    task, x, y = loaded
    if contender in ("scikit-learn", "oneDAL"):
        x = as_numbers(x, fill=contender == "oneDAL")
    folds, times, errors = np.random.default_rng(0).permutation(len(y)) % FOLDS, [], []
    for is_test in (folds == fold for fold in range(FOLDS)):
        work = Workload(task, TREES, x[~is_test], y[~is_test], x[is_test], y[is_test])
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
    names = only or ["rfcli", "oneDAL", "scikit-learn", "YDF"] + ["ranger"] * bool(
        shutil.which("Rscript")
    )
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
