"""Time fit and batch prediction beside the peers, and print Markdown tables.

The published sets are skipped where their files are missing.
"""

import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import numpy as np
from contenders import CONTENDERS
from workloads import WORKLOADS

from rfcli.parallel import count_jobs


def best_time(action, seconds):
    """The shortest of up to 20 runs that begin within `seconds`, and the last run's result."""
    times = []
    while sum(times) < seconds and len(times) < 20:
        start = time.perf_counter()
        result = action()
        times.append(time.perf_counter() - start)
    return min(times), result


def measure(contender, workload, data, jobs):
    work = WORKLOADS[workload](data)
    if work is None or (functions := CONTENDERS[contender](work, jobs)) is None:
        return None
    # A few rows first, so that no library is charged for loading or compiling itself.
    few = work._replace(trees=2, x=work.x[:200], y=work.y[:200], test_x=work.test_x[:20])
    fit, predict = CONTENDERS[contender](few, jobs)
    predict(fit())

    fit, predict = functions
    fit_seconds, model = best_time(fit, 4)
    predict(model)
    predict_seconds, answers = best_time(lambda: predict(model), 1)
    errors = answers != work.test_y if work.is_classes else np.square(answers - work.test_y)
    return {"fit": fit_seconds, "predict": predict_seconds, "error": errors.mean()}


def measure_alone(*arguments):
    """In a process of its own, so that no library's idle threads slow another."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def print_table(results, names, key, title, unit):
    has_ratio = key != "error" and "rfcli" in names and len(names) > 1
    header = [title, *names] + ["Fastest peer / rfcli"] * has_ratio
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    ratios = []
    for workload, row in results.items():
        cells = [f"{row[name][key] * unit:.4g}" if name in row else "-" for name in names]
        if has_ratio and (peers := [row[name][key] for name in row if name != "rfcli"]):
            ratios.append(min(peers) / row["rfcli"][key])
            cells.append(f"{ratios[-1]:.2f}")
        print("| " + " | ".join([workload, *cells]) + " |")
    if ratios:
        print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}.")


@click.command(help=__doc__)
@click.argument("workloads", nargs=-1, type=click.Choice(list(WORKLOADS)))
@click.option(
    "--only", multiple=True, type=click.Choice(list(CONTENDERS)), help="Libraries to run."
)
@click.option("-j", "--jobs", type=int, help="Threads for every library.")
@click.option("--data", type=Path, default="DataSet", help="The folder of the published sets.")
def main(workloads, only, jobs, data):
    names, results = only or list(CONTENDERS), {}
    for workload in workloads or WORKLOADS:
        row = {name: measure_alone(name, workload, data, count_jobs(jobs)) for name in names}
        if any(row.values()):
            results[workload] = {name: figures for name, figures in row.items() if figures}
        click.echo(f"{workload}: {'done' if workload in results else 'skipped'}", err=True)
    print_table(results, names, "fit", "Fit, s", 1)
    print_table(results, names, "predict", "Predict, ms", 1000)
    print_table(results, names, "error", "Test error rate or MSE", 1)


if __name__ == "__main__":
    main()
