"""Compare the quantiles of regression forests with those of the package quantile-forest.

A random quarter of the rows is tested. Both grow 100 trees that draw a third of the features. The
peer runs with leaves of 1, 5 and 20 rows, and the one with the least pinball loss is shown.
"""

import time
from pathlib import Path

import click
import numpy as np
from quantile_forest import RandomForestQuantileRegressor

import rfcli
from rfcli.parallel import count_jobs

FILES = """flights.data.gz abalone.data elevators.data power_plant.data tetouan.data.gz
parkinsons.data bike_sharing.data"""
LEVELS = np.array([0.05, 0.5, 0.95])


def ours(x, y, test_x):
    return rfcli.train(x, y, task="regression", trees=100).predict_quantiles(test_x, LEVELS)


def peers(x, y, test_x, leaf_rows):
    forest = RandomForestQuantileRegressor(
        100, max_features=1 / 3, min_samples_leaf=leaf_rows, n_jobs=count_jobs(None), random_state=0
    )
    return forest.fit(x, y).predict(test_x, LEVELS.tolist())


def measure(truth, predict, *arguments):
    """The pinball loss, the seconds, and the percentages below and above the 90% interval."""
    started = time.perf_counter()
    found = predict(*arguments)
    seconds, excess = time.perf_counter() - started, truth[:, None] - found
    loss = np.mean(excess * (LEVELS - (excess < 0)))
    return loss, seconds, 100 * np.mean(excess[:, 0] < 0), 100 * np.mean(excess[:, 2] > 0)


@click.command(help=__doc__)
@click.option("--data", type=Path, default="DataSet", help="The folder of the published sets.")
def main(data):
    print("| Data | Below, % | Above, % | The peer's tails, % | Pinball loss | Time |")
    print("|---" * 6 + "|")
    for file in filter(Path.exists, (data / "Regression" / name for name in FILES.split())):
        x, y = rfcli.read_data(file)
        y = y.reshape(len(y), -1)[:, -1]
        is_test = np.random.default_rng(0).permutation(len(y)) % 4 == 0
        parts = x[~is_test], y[~is_test], x[is_test]
        ours(x[:99], y[:99], x[:99])
        own = measure(y[is_test], ours, *parts)
        peer = min(measure(y[is_test], peers, *parts, rows) for rows in (1, 5, 20))
        print(
            f"| {file.name.split('.')[0]} | {own[2]:.1f} | {own[3]:.1f}"
            f" | {peer[2]:.1f} and {peer[3]:.1f}"
            f" | {own[0] / peer[0]:.3f} | {own[1] / peer[1]:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
