"""Count the features that the p-values find at a false-discovery rate of 5%, beside ranger's.

Each job has 20 tables of 150 rows and 5,000 features, of which the first ten are real. ranger grows
5,000 trees, and takes Janitza's p-values of its corrected impurity. It runs if Rscript is there.
"""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import click
import numpy as np
from scipy import stats

import rfcli

N_ROWS, N_FEATURES, N_REAL, LEVEL = 150, 5000, 10, 0.05
RANGER = f"""
cells <- readBin(commandArgs(TRUE)[1], "double", {N_ROWS * (N_FEATURES + 1)})
values <- matrix(cells, {N_ROWS}, byrow=TRUE)
x <- values[, -1]; colnames(x) <- paste0("x", seq_len(ncol(x))); y <- values[, 1]
if (all(y %in% 0:1)) y <- factor(y)
forest <- ranger::ranger(x=x, y=y, num.trees=5000, importance="impurity_corrected", seed=1)
cat(ranger::importance_pvalues(forest, method="janitza")[, "pvalue"])
"""


def shifted(size):
    def make(rng, x):
        y = np.arange(N_ROWS) % 2
        x[:, :N_REAL] += size * y[:, None]
        return x, y

    return make


def correlated(rng, x):
    """The noise comes in blocks of ten, with a correlation of 0.5."""
    blocks = rng.normal(size=(N_ROWS, N_FEATURES // 10)).repeat(10, axis=1)
    return shifted(0.8)(rng, np.hstack([x[:, :N_REAL], (x + blocks)[:, N_REAL:] / np.sqrt(2)]))


def mixed(rng, x):
    """The real features and half of the noise have only the values 0, 1 and 2."""
    x, y = shifted(0.9)(rng, x)
    x[:, : N_FEATURES // 2] = np.digitize(x[:, : N_FEATURES // 2], [0, 1])
    return x, y


JOBS = {
    "strong": shifted(1.0),
    "weak": shifted(0.7),
    "correlated": correlated,
    "few-values": mixed,
    "logistic": lambda rng, x: (x, (x[:, :N_REAL].sum(axis=1) > rng.logistic(size=N_ROWS)) * 1),
    "regression": lambda rng, x: (x, x[:, :N_REAL].sum(axis=1) + rng.normal(size=N_ROWS)),
    "noise": shifted(0.0),
}


def ours(x, y):
    return rfcli.analyze.importance(rfcli.train(x, y), (x, y), p_values=True)["p_value"]


def rangers(x, y):
    with tempfile.TemporaryDirectory() as folder:
        np.column_stack([y, x]).tofile(file := Path(folder, "table"))
        return np.array(subprocess.check_output(["Rscript", "-e", RANGER, file]).split(), float)


def measure(name, test, n_tables):
    found, shares, null, started = [], [], [], time.perf_counter()
    n_real = N_REAL * (name != "noise")
    for rng in map(np.random.default_rng, range(n_tables)):
        p = test(*JOBS[name](rng, rng.normal(size=(N_ROWS, N_FEATURES))))
        is_found = stats.false_discovery_control(p) <= LEVEL
        found.append(is_found[:n_real].sum())
        shares.append(is_found[n_real:].sum() / max(1, is_found.sum()))
        null.append(np.mean(p[n_real:] <= LEVEL))
    seconds = (time.perf_counter() - started) / n_tables
    return np.mean(found), 100 * np.mean(shares), 100 * np.mean(null), seconds


@click.command(help=__doc__)
@click.option("--tables", default=20)
@click.argument("names", nargs=-1, type=click.Choice(list(JOBS)))
def main(tables, names):
    print("Each cell has rfcli / ranger.\n")
    print("| Job | Real ones found | False discoveries, % | Noise with p under 0.05, % | Seconds |")
    print("|---" * 5 + "|")
    for name in names or JOBS:
        tests = [ours, rangers] if shutil.which("Rscript") else [ours]
        columns = zip(*(measure(name, test, tables) for test in tests), strict=True)
        cells = (" / ".join(f"{value:.1f}" for value in column) for column in columns)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
