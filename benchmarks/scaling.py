"""Time two threads against one, and ten times the rows, features or trees against the start."""

import math
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import contenders
import numpy as np
from timing import best_time, peak_rise
from workloads import WORKLOADS, Workload, two_classes

SETS = "small", "pendigits", "magic", "mnist", "elevators", "flights", "wide", "30%-missing"
START = {"rows": 50_000, "features": 20, "trees": 20}


def compare_threads(data):
    print("\n| Two threads / one | Fit | Predict |\n|---|---|---|")
    for name in SETS:
        if not (work := WORKLOADS[name](data)):
            continue
        times = []
        for jobs in 1, 2:
            fit, predict = contenders.rfcli(work, jobs)
            seconds, model = best_time(fit, 4)
            times.append([seconds, best_time(lambda: predict(model), 1)[0]])  # noqa: B023
        print("| {} | {:.2f} | {:.2f} |".format(name, *np.divide(*times)), flush=True)


def measure(rows, features, trees):
    """Seconds to fit and to predict as many rows, and the memory that the fit adds."""
    x, y = two_classes(features, np.random.default_rng(0), 2 * rows)
    work = Workload("classification", trees, x[:rows], y[:rows], x[rows:], y[rows:])
    contenders.rfcli(work.head(400), 2)[0]()
    fit, predict = contenders.rfcli(work, 2)
    megabytes, (seconds, model) = peak_rise(fit), best_time(fit, 3)
    return seconds, best_time(lambda: predict(model), 1)[0], megabytes


def compare_sizes():
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        start = pool.submit(measure, **START).result()
        print("\n| Ten times the | Fit | Predict | Memory | n log n |\n|---|---|---|---|---|")
        for name, size in START.items():
            ratios = np.divide(pool.submit(measure, **START | {name: 10 * size}).result(), start)
            limit = 10 * math.log(10 * size, size)
            print("| {} | {:.1f} | {:.1f} | {:.1f} | {:.1f} |".format(name, *ratios, limit))


@click.command(help=__doc__)
@click.option("--data", type=Path, default="DataSet", help="The folder of the published sets.")
def main(data):
    compare_threads(data)
    compare_sizes()


if __name__ == "__main__":
    main()
