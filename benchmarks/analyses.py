"""Time permutation importance, SHAP values and outliers beside the peers.

Each library analyses a forest of its own, with the settings of peers.py. ranger runs if Rscript is
on the PATH; its time is that of a fit with importance less that of one without.
"""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import contenders
import numpy as np
import ranger
from peers import print_table
from timing import best_time
from workloads import WORKLOADS

import rfcli
from rfcli.parallel import count_jobs

SETS = "pendigits", "spambase", "magic", "higgs", "elevators"
N_EXPLAINED = 100


def ranger_importance(work, jobs):
    without, with_it = (
        min(ranger.run(work, jobs, on)[0] for _ in range(3)) for on in (False, True)
    )
    return with_it - without


def measure(key, name, set_name, folder, jobs):
    work = WORKLOADS[set_name](folder)
    if name == "ranger":
        return ranger_importance(work, jobs)
    model = contenders.CONTENDERS["scikit-learn" if name == "shap" else name](work, jobs)[0]()
    rows = work.test_x[:N_EXPLAINED]
    if name == "rfcli":
        analyze = rfcli.analyze
        function, data = (
            (analyze.explain, rows) if key == "shap" else (analyze.importance, (work.x, work.y))
        )
        function(model, data, jobs=jobs)  # so that it is not charged for compiling
        return best_time(lambda: function(model, data, jobs=jobs), 2)[0]
    if name == "scikit-learn":
        from sklearn.inspection import permutation_importance

        return best_time(lambda: permutation_importance(model, work.x, work.y, n_repeats=1), 2)[0]
    if name == "YDF":
        return best_time(lambda: model.predict_shap({"x": rows.astype("f4")}, num_threads=jobs), 2)[
            0
        ]
    import shap

    explainer = shap.TreeExplainer(model)
    return best_time(lambda: explainer.shap_values(rows, check_additivity=False), 2)[0]


def measure_outliers(name, folder, jobs):
    if name == "covertype":
        x, y = rfcli.read_data(folder / "Classification/covertype_50k.data.gz")
    else:  # the classes' distance decides how large the pure leaves are
        y = np.arange(50_000) % 2
        x = np.random.default_rng(0).normal(size=(len(y), 20))
        x[:, :5] += {"overlapping": 0.5, "well separated": 2}[name] * y[:, None]
    few = x[:3000], y[:3000]
    rfcli.analyze.outliers(rfcli.train(*few, task="classification", trees=2), few)
    fit, model = best_time(lambda: rfcli.train(x, y, task="classification", jobs=jobs), 2)
    seconds, _ = best_time(lambda: rfcli.analyze.outliers(model, (x, y), jobs=jobs), 2)
    return fit, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def alone(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments, count_jobs(None)).result()


@click.command(help=__doc__)
@click.option("--data", type=Path, required=True, help="The folder of the published sets.")
@click.option("--only", multiple=True, help="Libraries to run.")
def main(data, only):
    for key, title, names in (
        (
            "importance",
            "Importance, s",
            ["rfcli", "scikit-learn", *["ranger"] * ranger.is_installed()],
        ),
        ("shap", f"SHAP for {N_EXPLAINED} rows, s", ["rfcli", "shap", "YDF"]),
    ):
        names = [name for name in names if name in only or not only]
        results = {s: {n: {key: alone(measure, key, n, s, data)} for n in names} for s in SETS}
        print_table(results, names, key, title, 1)
    print(
        "\n| Outliers on 50,000 rows | Fit, s | Outliers, s | Ratio | Peak memory, MB |\n"
        + "|---" * 5
        + "|"
    )
    for name in "covertype", "overlapping", "well separated":
        fit, seconds, peak = alone(measure_outliers, name, data)
        print(f"| {name} | {fit:.2f} | {seconds:.2f} | {seconds / fit:.1f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
