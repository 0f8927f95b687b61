"""Time the prediction of one row from Python beside onnxruntime, which runs scikit-learn's forest.

Each is the mean over up to 1,000 different rows, as the best of several passes. onnxruntime has
whichever is faster of one thread and two.
"""

import functools
from pathlib import Path

import click
import contenders
import numpy as np
from timing import best_time
from workloads import WORKLOADS

SETS = "small", "pendigits", "spambase", "magic", "elevators", "26-classes"


def microseconds(predict, rows):
    return best_time(lambda: [predict(row) for row in rows], 0.5)[0] / len(rows) * 1e6


def time_onnxruntime(forest, work, jobs):
    session = contenders.onnx_session(forest, work, jobs)
    inputs = [{"X": row[None].astype(np.float32)} for row in work.test_x[:1000]]
    return microseconds(functools.partial(session.run, None), inputs)


@click.command(help=__doc__)
@click.option("--data", type=Path, default="DataSet", help="The folder of the published sets.")
def main(data):
    print("| One row, µs | `predict` | `predict_proba` | onnxruntime | onnxruntime / the slower |")
    print("|---" * 5 + "|")
    for name in SETS:
        if not (work := WORKLOADS[name](data)):
            continue
        rows, model = list(work.test_x[:1000]), contenders.rfcli(work, 2)[0]()
        methods = [model.predict, model.predict_proba][: 1 + work.is_classes]
        ours = [microseconds(method, rows) for method in methods]
        forest = contenders.scikit_learn(work, 2)[0]()
        theirs = [time_onnxruntime(forest, work, jobs) for jobs in (1, 2)]
        cells = [f"{figure:.1f}" for figure in ours] + ["-"] * (2 - len(ours))
        print(
            f"| {name} | {' | '.join(cells)} | {min(theirs):.1f} | {min(theirs) / max(ours):.2f} |"
        )


if __name__ == "__main__":
    main()
