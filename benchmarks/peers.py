"""Time fit and batch prediction beside the peers, and print Markdown tables.

The published sets are skipped where their files are missing. ranger runs if Rscript is on the PATH,
and OpenCV, which is the slowest by far, only when named.
"""

import json
import logging
import multiprocessing
import statistics
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import numpy as np
import ranger
from contenders import CONTENDERS, RUNTIMES, as_frames
from timing import best_time
from workloads import WORKLOADS

from rfcli.parallel import count_jobs


def error_of(answers, work):
    return np.mean(answers != work.test_y if work.is_classes else np.square(answers - work.test_y))


def time_prediction(predict, work):
    predict()
    seconds, answers = best_time(predict, 1)
    return {"predict": seconds, "error": error_of(answers, work)}


def measure(contender, runtimes, workload, data, jobs):
    """The contender's figures by its name; after scikit-learn's, those of the runtimes too."""
    logging.getLogger("rfcli").setLevel(logging.ERROR)
    work = WORKLOADS[workload](data)
    if work and contender == "ranger" and work.y.ndim == 1:
        seconds, answers = ranger.run(work, jobs)
        return {contender: {"fit": seconds, "error": error_of(answers, work)}}
    if not work or contender == "ranger" or not (functions := CONTENDERS[contender](work, jobs)):
        return {}
    # A few rows first, so that no library is charged for loading or compiling itself.
    fit, predict = CONTENDERS[contender](work.head(400), jobs)
    predict(fit())

    fit, predict = functions
    seconds, model = best_time(fit, 3)
    figures = {contender: {"fit": seconds, **time_prediction(lambda: predict(model), work)}}
    if contender == "rfcli" and work.is_classes:  # unlike labels, shares need every tree
        test_x = as_frames(work)[1]
        figures[contender]["shares"] = best_time(lambda: model.predict_proba(test_x, jobs=jobs), 1)[
            0
        ]
    for name in runtimes if contender == "scikit-learn" else ():
        if run := RUNTIMES[name](model, work, jobs):
            figures[name] = {"predict": time_prediction(run, work)["predict"]}
    return figures


def measure_alone(*arguments):
    """In a process of its own, so that no library's idle threads slow another."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def print_table(results, names, key, title, unit):
    """`results` holds figures by workload, library and key."""
    rows = {
        workload: {name: figures[key] for name, figures in row.items() if key in figures}
        for workload, row in results.items()
        if any(key in figures for figures in row.values())
    }
    names = [name for name in names if any(name in row for row in rows.values())]
    has_ratio = key != "error" and "rfcli" in names and len(names) > 1
    header = [title, *names] + ["Fastest peer / rfcli"] * has_ratio
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    ratios = {}
    for workload, row in rows.items():
        cells = [f"{row[name] * unit:.4g}" if name in row else "-" for name in names]
        if has_ratio and (peers := [row[name] for name in row if name != "rfcli"]):
            ratios[workload] = min(peers) / row["rfcli"]
            cells.append(f"{ratios[workload]:.2f}")
        print("| " + " | ".join([workload, *cells]) + " |")
    if ratios:
        mean, worst = statistics.geometric_mean(ratios.values()), min(ratios.values())
        print(f"\nGeometric mean {mean:.2f}, worst {worst:.2f}.")


LIBRARIES = [*CONTENDERS, "ranger", *RUNTIMES]


@click.command(help=__doc__)
@click.argument("workloads", nargs=-1, type=click.Choice(list(WORKLOADS)))
@click.option("--only", multiple=True, type=click.Choice(LIBRARIES), help="Libraries to run.")
@click.option("-j", "--jobs", type=int, help="Threads for every library.")
@click.option("--data", type=Path, default="DataSet", help="The folder of the published sets.")
def main(workloads, only, jobs, data):
    left_out = {"OpenCV"} if ranger.is_installed() else {"OpenCV", "ranger"}
    names, results = only or [name for name in LIBRARIES if name not in left_out], {}
    runtimes = [name for name in names if name in RUNTIMES]
    for workload in workloads or WORKLOADS:
        row = {}
        for name in (name for name in names if name not in RUNTIMES):
            row |= measure_alone(name, runtimes, workload, data, count_jobs(jobs))
        if row:
            results[workload] = row
        click.echo(f"{workload}: {json.dumps(row) if row else 'skipped'}", err=True)
    print_table(results, names, "fit", "Fit, s", 1)
    print_table(results, names, "predict", "Predict, ms", 1000)
    for row in results.values():  # set against the peers' times for labels
        for name, figures in row.items():
            if name != "rfcli" and "predict" in figures and "shares" in row.get("rfcli", ()):
                figures["shares"] = figures["predict"]
    print_table(results, names, "shares", "Class shares, ms", 1000)
    print_table(results, names, "error", "Test error rate or MSE", 1)


if __name__ == "__main__":
    main()
