"""Time gradient boosting beside LightGBM and XGBoost, with equal trees, depth, rate, bins and
sampling.

Each library runs in a process of its own, and takes the same float32 arrays. The peak is that of
the process during a fit, with the data and the library's imports.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from timing import best_time, megabytes
from workloads import amounts, many_classes, mostly_zeros, score_of, two_classes

from rfcli.parallel import count_jobs

RATE, BINS, LEAF_ROWS, L2 = 0.1, 255, 20, 1.0
LIBRARIES = "rfcli", "LightGBM", "XGBoost"
TEST_ROWS = 50_000


def categories(rng, n_rows):
    x, sizes = rng.normal(size=(n_rows, 20)), (3, 5, 8, 12, 20, 30, 50, 100)
    score = score_of(rng, x)
    for place, size in enumerate(sizes, 12):
        x[:, place] = codes = rng.zipf(1.3, n_rows) % size
        score += rng.normal(size=size)[codes] / 2
    return x, (score > np.median(score)).astype(int)


class Job(NamedTuple):
    make: object
    n_rows: int
    depth: int
    trees: int
    row_share: float = 1.0
    feature_share: float = 1.0
    categorical: tuple = ()


JOBS = {
    "tall": Job(partial(two_classes, 28), 2_000_000, 6, 100),
    "tall, sampled": Job(partial(two_classes, 28), 500_000, 8, 100, 0.8, 0.5),
    "shallow": Job(partial(two_classes, 28), 500_000, 3, 200),
    "deep": Job(partial(two_classes, 28), 200_000, 10, 100),
    "wide": Job(partial(two_classes, 1000), 20_000, 6, 100),
    "small": Job(partial(two_classes, 12), 5000, 4, 300),
    "mostly zeros": Job(mostly_zeros, 50_000, 6, 100),
    "categories": Job(categories, 200_000, 6, 100, categorical=tuple(range(12, 20))),
    "10 classes": Job(partial(many_classes, 10, 32), 50_000, 5, 50),
    "regression": Job(amounts, 300_000, 7, 100),
}


def contender(library, job, n_features, is_classes, jobs):
    """Its function to fit."""
    if library == "rfcli":
        import rfcli

        return partial(
            rfcli.train,
            task="classification" if is_classes else "regression",
            method="gradient",
            trees=job.trees,
            max_depth=job.depth,
            shrinkage=RATE,
            bins=BINS,
            min_samples_leaf=LEAF_ROWS,
            l2=L2,
            split_noise=0,
            bagged_boost=job.row_share < 1,
            bagged_fraction=job.row_share,
            split_variables=round(job.feature_share * n_features),
            categorical=[place + 1 for place in job.categorical],
            jobs=jobs,
        )
    shared = {"n_estimators": job.trees, "max_depth": job.depth, "learning_rate": RATE}
    shared |= {"max_bin": BINS, "reg_lambda": L2, "subsample": job.row_share, "n_jobs": jobs}
    if library == "LightGBM":
        import lightgbm

        peer = (lightgbm.LGBMClassifier if is_classes else lightgbm.LGBMRegressor)(
            **shared,
            num_leaves=2**job.depth,
            min_child_samples=LEAF_ROWS,
            subsample_freq=int(job.row_share < 1),
            feature_fraction_bynode=job.feature_share,
            verbose=-1,
        )
        return partial(peer.fit, categorical_feature=list(job.categorical) or "auto")
    import xgboost

    return (xgboost.XGBClassifier if is_classes else xgboost.XGBRegressor)(
        **shared,
        # It has no least number of rows. This is about their curvature.
        min_child_weight=LEAF_ROWS / (8 if is_classes else 1),
        colsample_bynode=job.feature_share,
        enable_categorical=bool(job.categorical),
        feature_types=["c" if place in job.categorical else "q" for place in range(n_features)],
    ).fit


def measure(library, name, jobs):
    job = JOBS[name]
    x, y = job.make(np.random.default_rng(0), job.n_rows + TEST_ROWS)
    x, is_classes = x.astype(np.float32), y.dtype.kind == "i"
    (test_x, x), (test_y, y) = np.split(x, [TEST_ROWS]), np.split(y, [TEST_ROWS])
    fit = contender(library, job, x.shape[1], is_classes, jobs)
    contender(library, job._replace(trees=2), x.shape[1], is_classes, jobs)(x[:500], y[:500])
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak anew
    before = megabytes("VmRSS")
    fit_seconds, model = best_time(lambda: fit(x, y), 1e-9)
    peak = megabytes("VmHWM")
    if fit_seconds < 4:
        fit_seconds = min(fit_seconds, best_time(lambda: fit(x, y), 2)[0])
    predict = model.predict_proba if is_classes else model.predict
    predict = partial(predict, jobs=jobs) if library == "rfcli" else predict
    predict(test_x)
    predict_seconds, answers = best_time(lambda: predict(test_x), 1)
    if is_classes:
        loss = -np.log(answers[np.arange(TEST_ROWS), test_y].astype(float)).mean()
    else:
        loss = np.sqrt(np.square(answers - test_y).mean())
    return fit_seconds, predict_seconds, peak, peak - before, loss


@click.command(help=__doc__)
@click.option("-j", "--jobs", type=int, help="Threads for every library.")
@click.argument("names", nargs=-1, type=click.Choice(list(JOBS)))
def main(jobs, names):
    titles = (
        "Fit, s",
        "Ratio",
        "Predict, ms",
        "Ratio",
        "Peak, MB",
        "Of that by the fit",
        "Test loss",
    )
    print(f"Each cell has {' / '.join(LIBRARIES)}. A ratio is against the faster peer.\n")
    print(f"| Data | Rows, depth, trees | {' | '.join(titles)} |\n" + "|---" * 9 + "|")
    ratios = []
    for name in names or JOBS:
        found, job = [], JOBS[name]
        for library in LIBRARIES:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                found.append(pool.submit(measure, library, name, count_jobs(jobs)).result())
        fit, predict, peak, added, loss = np.array(found).T
        ratios.append([seconds[1:].min() / seconds[0] for seconds in (fit, predict)])
        cells = [
            " / ".join(f"{value:{form}}" for value in values)
            for values, form in [
                (fit, ".3g"),
                (ratios[-1][:1], ".1f"),
                (1000 * predict, ".0f"),
                (ratios[-1][1:], ".1f"),
                (peak, ".0f"),
                (added, ".0f"),
                (loss, ".4f"),
            ]
        ]
        sizes = f"{job.n_rows:,}, {job.depth}, {job.trees}"
        print(f"| {name} | {sizes} | {' | '.join(cells)} |", flush=True)
    fit, predict = np.exp(np.log(ratios).mean(axis=0))
    print(f"| Geometric mean | | | {fit:.1f} | | {predict:.1f} | | | |")


if __name__ == "__main__":
    main()
