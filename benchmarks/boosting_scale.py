"""Time and peak memory of boosting with TMVA's defaults, on generated events of 28 float32 values.

Each run is a process of its own, and its memory includes the data and Python.
"""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import click
import numpy as np

import rfcli
from rfcli.parallel import count_jobs


def measure(n_events, trees, jobs):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((n_events, 28), np.float32)
    y = (
        x[:, 0] * x[:, 1] + x[:, 2:12].sum(axis=1) / 3 + rng.standard_normal(n_events, np.float32)
        > 0
    )
    rfcli.train(x[:1000], y[:1000], tmva_options="NTrees=1")
    start = time.perf_counter()
    model = rfcli.train(x, y, tmva_options="", trees=trees, jobs=jobs)
    seconds = time.perf_counter() - start
    assert model.n_trees == trees
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024, x.nbytes


@click.command(help=__doc__)
@click.option("--events", multiple=True, default=[50_000, 500_000, 5_000_000])
@click.option("--trees", default=100)
@click.option("-j", "--jobs", multiple=True, default=[1, count_jobs(None)])
def main(events, trees, jobs):
    print(
        "| Events | Threads | Seconds | ns per event and tree | Peak memory, MB | Over the data's |"
    )
    print("|---" * 6 + "|")
    for n_events in events:
        for n_jobs in jobs:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                seconds, peak, size = pool.submit(measure, n_events, trees, n_jobs).result()
            each = 1e9 * seconds / n_events / trees
            print(
                f"| {n_events:,} | {n_jobs} | {seconds:.2f} | {each:.1f} | {peak / 1e6:.0f} |"
                f" {peak / size:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
