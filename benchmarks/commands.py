"""Time whole commands beside scripts that do the same, and compare model sizes."""

import contextlib
import gzip
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

BIN = Path(sys.executable).parent
DATASET = Path(__file__).parents[1] / "DataSet"

SCIKIT_LEARN_TRAIN = """
import pickle, sys
import numpy as np
from sklearn.ensemble import RandomForestClassifier

table = np.loadtxt(sys.argv[1], skiprows=3, dtype=np.float32)
forest = RandomForestClassifier(200, max_depth=40, min_samples_split=6, oob_score=True, n_jobs=-1)
print(forest.fit(table[:, 1:], table[:, 0]).oob_score_)
with open(sys.argv[2], "wb") as stream:
    pickle.dump(forest, stream)
"""
SCIKIT_LEARN_TEST = """
import pickle, sys
import numpy as np

table = np.loadtxt(sys.argv[1], skiprows=3, dtype=np.float32)
with open(sys.argv[2], "rb") as stream:
    predicted = pickle.load(stream).predict(table[:, 1:])
np.savetxt("predictions.out", np.c_[table[:, 0], predicted], "%d")
"""


def run(*command, repeats=5):
    """The shortest time in seconds, and the peak memory in MB."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(
            command,
            stdout=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - start)
        if status:
            raise click.ClickException(f"{command} failed")
    return min(times), usage.ru_maxrss / 1000


def script(text, *arguments, repeats=5):
    file = Path(f"script{abs(hash(text))}.py")
    file.write_text(text)
    return run(sys.executable, file, *arguments, repeats=repeats)


def show(what, ours, baseline, theirs):
    cells = [f"{seconds:.3g} s, {memory:.0f} MB" for seconds, memory in (ours, theirs)]
    print(
        f"| {what} | {cells[0]} | {baseline} | {cells[1]} | {theirs[0] / ours[0]:.2f} |", flush=True
    )


def compare_commands(data):
    train, test, peer = BIN / "rf-train", BIN / "rf-test", "scikit-learn script"
    print("\n| Command | rfcli | Baseline | Its cost | Baseline / rfcli |\n|---|---|---|---|---|")
    show("`--help`", run(train, "--help"), "`import click`", script("import click"))
    tra, tes = (DATASET / f"Classification/pendigits.{ending}" for ending in ("tra", "tes"))
    trained = script(SCIKIT_LEARN_TRAIN, tra, "m.pkl")
    tested = script(SCIKIT_LEARN_TEST, tes, "m.pkl")
    for model, kind in ("m.xml", "XML"), ("m.model", "binary"):
        show(f"rf-train, pendigits, {kind}", run(train, "-d", tra, "-o", model), peer, trained)
        show(
            f"rf-test, pendigits, {kind}",
            run(test, "-d", tes, "-c", model, "-o", "p.out"),
            peer,
            tested,
        )
    if (mnist := data / "Classification/mnist.tra.gz").exists():
        with gzip.open(mnist) as packed, Path("mnist.tra").open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        ours = run(train, "-d", "mnist.tra", "-o", "m.model", repeats=1)
        show(
            "rf-train, MNIST, binary",
            ours,
            peer,
            script(SCIKIT_LEARN_TRAIN, "mnist.tra", "m.pkl", repeats=1),
        )


def growing_seconds(file):
    """Of the trees alone, from data that is already encoded."""
    from rfcli.api.training import prepare_training
    from rfcli.parallel import count_jobs
    from rfcli.training.forest.stages import grow_stages, make_plan
    from rfcli.training.workers import Workers

    plan = make_plan(*prepare_training(file, {}), jobs := count_jobs(None))
    start = time.perf_counter()
    for _ in grow_stages(plan, 0, 20, jobs, Workers()):
        pass
    return time.perf_counter() - start


def compare_shares(data):
    import numpy as np
    from workloads import two_classes

    x, y = two_classes(20, np.random.default_rng(0), 100_000)
    headers = {
        "100000x20.tra": "@total_sample_num=100000\n@variable_num=20\n@class_num=2",
        "100000x20.csv": " ".join(["label", *(f"x{i}" for i in range(20))]).replace(" ", ","),
    }
    for name, header in headers.items():
        np.savetxt(
            name, np.c_[y, x], "%.6g", "," if "csv" in name else " ", header=header, comments=""
        )
    print("\n| rf-train, 200 trees | Whole, s | Growing, s | The rest |\n|---|---|---|---|")
    files = *map(Path, headers), Path("mnist.tra"), data / "Regression/flights.data.gz"
    for file in filter(Path.exists, files):
        whole, _ = run(BIN / "rf-train", "-d", file, "-o", "m.model", repeats=2)
        growing = min(growing_seconds(file) for _ in range(2))
        print(f"| {file.name} | {whole:.2f} | {growing:.2f} | {1 - growing / whole:.0%} |")


def compare_sizes(data):
    import contenders
    from workloads import WORKLOADS

    print(
        "\n| Model size, MB | rfcli | scikit-learn's pickle | Pickle / rfcli |\n|---|---|---|---|"
    )
    for name in "pendigits", "magic", "elevators", "flights", "26-classes", "4-targets":
        if work := WORKLOADS[name](data):
            contenders.rfcli(work, -1)[0]().save("m.model")
            ours = Path("m.model").stat().st_size / 1e6
            theirs = len(pickle.dumps(contenders.scikit_learn(work, -1)[0]())) / 1e6
            print(f"| {name} | {ours:.3g} | {theirs:.3g} | {theirs / ours:.1f} |")


@click.command(help=__doc__)
@click.option("--data", type=Path, default="DataSet", help="The folder of the published sets.")
def main(data):
    data = data.resolve()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        compare_commands(data)
        compare_shares(data)
        compare_sizes(data)


if __name__ == "__main__":
    main()
