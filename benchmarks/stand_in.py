"""Time the forests of rfcli.sklearn beside scikit-learn's, with the same parameters.

Each fit runs in a process of its own. The memory is what fitting and predicting add to its peak.
The score is the accuracy, or R², on new rows.
"""

import importlib
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click
import numpy as np
from scipy import sparse
from timing import best_time, megabytes
from workloads import score_of

from rfcli.parallel import count_jobs

LIBRARIES = "rfcli.sklearn", "sklearn.ensemble"


def table(target, rng):
    """20,000 rows of 20 features to train on, and as many to test on."""
    x = rng.normal(size=(40_000, 20))
    return x, target(rng, score_of(rng, x), x)


def by_columns(n_columns, density, is_signed, rng):
    """50,000 rows likewise. A fiftieth of the features decide the class."""
    values = rng.standard_normal if is_signed else None
    x = sparse.random_array(
        (100_000, n_columns), density=density, format="csr", rng=rng, data_sampler=values
    )
    return x, x @ (rng.normal(size=n_columns) * (rng.random(n_columns) < 0.02)) > 0


def text(rng):
    """Words at the frequencies of Zipf's law, weighted as by TF-IDF."""
    words = (100_000 ** rng.random(100_000 * 120)).astype(np.int32) - 1
    counts = sparse.csr_array(
        (np.ones(len(words)), words, np.arange(0, len(words) + 1, 120, np.int32)), (100_000,) * 2
    )
    counts.sum_duplicates()
    x = counts.multiply(np.log(1e5 / (1 + counts.count_nonzero(axis=0)))).tocsr()
    x = x.multiply(1 / np.sqrt(x.power(2).sum(axis=1))[:, None]).tocsr()
    score = x @ (rng.normal(size=100_000) * (rng.random(100_000) < 0.05))
    return x, score > np.median(score)


TWO = partial(table, lambda rng, score, x: score > np.median(score))
TEN = partial(
    table, lambda rng, score, x: np.digitize(score, np.quantile(score, np.arange(1, 10) / 10))
)
AMOUNTS = partial(table, lambda rng, score, x: score)
COUNTS = partial(table, lambda rng, score, x: rng.poisson(np.exp(score / score.std())))
LABELS = partial(table, lambda rng, score, x: (score[:, None] / 2 + 2 * x[:, 10:15] > 1) * 1)
CLASSIFIER, REGRESSOR = "RandomForestClassifier", "RandomForestRegressor"
SPARSE = partial(by_columns, 100_000, 0.001, False)
JOBS = {
    "defaults": (TWO, CLASSIFIER, {}),
    "entropy": (TWO, CLASSIFIER, {"criterion": "entropy"}),
    "entropy-10-classes": (TEN, CLASSIFIER, {"criterion": "entropy"}),
    "poisson": (COUNTS, REGRESSOR, {"criterion": "poisson", "n_estimators": 30}),
    "leaves-of-5": (AMOUNTS, REGRESSOR, {"min_samples_leaf": 5, "n_estimators": 30}),
    "100-leaves": (TWO, CLASSIFIER, {"max_leaf_nodes": 100}),
    "ccp-alpha": (TWO, CLASSIFIER, {"ccp_alpha": 1e-4}),
    "monotone": (TWO, CLASSIFIER, {"monotonic_cst": [0] * 4 + [1] * 4 + [0] * 12}),
    "5-labels": (LABELS, CLASSIFIER, {}),
    "extra-trees": (TWO, "ExtraTreesClassifier", {}),
    "sparse": (SPARSE, CLASSIFIER, {}),
    "sparse-signed": (partial(by_columns, 100_000, 0.001, True), CLASSIFIER, {}),
    "sparse-narrow": (partial(by_columns, 2000, 0.01, False), CLASSIFIER, {}),
    "sparse-text": (text, CLASSIFIER, {}),
}


def measure(library, name, jobs, n_trees):
    make, kind, parameters = JOBS[name]
    x, y = make(np.random.default_rng(0))
    half, kind = len(y) // 2, getattr(importlib.import_module(library), kind)
    (x, test_x), (y, test_y) = (x[:half], x[half:]), np.split(y, 2)
    forest = kind(
        n_jobs=jobs, random_state=0, **parameters | ({"n_estimators": n_trees} if n_trees else {})
    )
    kind(**forest.get_params() | {"n_estimators": 2}).fit(x[:99], y[:99]).predict(x[:99])
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak anew
    before = megabytes("VmRSS")
    fit_seconds = best_time(lambda: forest.fit(x, y), 1e-9)[0]
    predict_seconds = best_time(lambda: forest.predict(test_x), 1e-9)[0]
    added = megabytes("VmHWM") - before
    if fit_seconds < 3:
        fit_seconds = min(fit_seconds, best_time(lambda: forest.fit(x, y), 2)[0])
        predict_seconds = best_time(lambda: forest.predict(test_x), 1)[0]
    return fit_seconds, predict_seconds, added, forest.score(test_x, test_y)


@click.command(help=__doc__)
@click.option("-j", "--jobs", type=int, help="Threads for both libraries.")
@click.option("--trees", type=int, help="In place of each job's own number.")
@click.argument("names", nargs=-1, type=click.Choice(list(JOBS)))
def main(jobs, trees, names):
    print("Each cell has rfcli / scikit-learn.\n")
    print("| Job | Fit, s | Ratio | Predict, s | Ratio | Memory, MB | Score |\n" + "|---" * 7 + "|")
    for name in names or JOBS:
        found = []
        for library in LIBRARIES:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                found.append(pool.submit(measure, library, name, count_jobs(jobs), trees).result())
        fit, predict, added, score = zip(*found, strict=True)
        print(
            f"| {name} | {fit[0]:.3g} / {fit[1]:.3g} | {fit[1] / fit[0]:.1f}"
            f" | {predict[0]:.3g} / {predict[1]:.3g} | {predict[1] / predict[0]:.1f}"
            f" | {added[0]:.0f} / {added[1]:.0f} | {score[0]:.3f} / {score[1]:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
