"""Measure Dask with two one-thread workers on this machine: time, accuracy and memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np
import pyarrow as pa
import pyarrow.parquet
from distributed import Client, LocalCluster
from workloads import WORKLOADS

import rfcli

BIN = Path(sys.executable).parent
MEMORY_LIMIT = 700_000_000


def two_workers(**more):
    return LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", **more
    )


def run(command, *arguments):
    """The command's JSON, and its seconds."""
    start = time.perf_counter()
    output = subprocess.check_output([BIN / command, *map(str, arguments), "--json"])
    return json.loads(output), time.perf_counter() - start


def write_part(file, x, y):
    columns = {f"x{i}": column for i, column in enumerate(x.T)}
    pyarrow.parquet.write_table(
        pa.table(columns | {"y": y}), file, row_group_size=50_000, use_dictionary=False
    )


def compare_time(folder):
    work = WORKLOADS["tall"](None)
    write_part(folder / "tall.parquet", work.x[:300_000], work.y[:300_000])
    arguments = "-d", folder / "tall.parquet", "--trees", 600, "-j", 2
    times = [run("rf-train", *arguments, "--backend", name)[1] for name in ["threads", "dask"] * 2]
    local, dask = min(times[::2]), min(times[1::2])
    print(
        f"Whole command: two threads {local:.1f} s, two workers {dask:.1f} s, ratio"
        f" {dask / local:.2f}\n"
    )


def compare_accuracy(folder, data):
    shares = 1, 4, 16, 64
    print(
        "| Test error rate or MSE | One machine | "
        + " | ".join(f"{n} share(s)" for n in shares)
        + " |\n"
        + "|---" * 6
        + "|"
    )
    with two_workers() as cluster:
        for name, file in (
            ("covertype", "Classification/covertype_50k.data.gz"),
            ("higgs", "Classification/higgs.data.gz"),
            ("elevators", "Regression/elevators.data"),
        ):
            x, y = rfcli.read_data(data / file)
            test, train = np.split(np.random.default_rng(0).permutation(len(x)), [len(x) // 4])
            write_part(folder / "test.parquet", x[test], y[test])
            for part, rows in enumerate(np.array_split(train[np.argsort(y[train])], 8)):
                write_part(folder / f"sorted{part}.parquet", x[rows], y[rows])
            arguments = [
                "-p",
                int("Regression" in file),
                "-d",
                folder / "sorted*",
                "-o",
                folder / "m",
            ]
            errors = []
            for n_shares in 0, *shares:
                more = [
                    "--partitioned",
                    "--share-rows",
                    -(-len(train) // max(1, n_shares)),
                    "--scheduler",
                    cluster.scheduler_address,
                    "--scratch",
                    folder,
                ]
                run("rf-train", *arguments, *(more if n_shares else []))
                found = run("rf-test", "-c", folder / "m", "-d", folder / "test.parquet")[0]
                errors.append(f"{found['mse'][0] if 'mse' in found else found['error_rate']:.3g}")
            print("| " + " | ".join([name, *errors]) + " |", flush=True)


def exceed_memory(folder):
    rng, n_parts, n_features = np.random.default_rng(0), 28, 100
    n_rows = 4 * MEMORY_LIMIT // (8 * n_features * n_parts)
    for part in range(n_parts + 1):  # each has one class, but the last is for testing
        y = (
            rng.integers(2, size=n_rows)
            if part == n_parts
            else np.full(n_rows, 2 * part // n_parts)
        )
        x = rng.normal(size=(n_rows, n_features)) + y[:, None] * (np.arange(n_features) < 8)
        write_part(folder / (f"large{part}.parquet" if part < n_parts else "test.parquet"), x, y)
    size = sum(file.stat().st_size for file in folder.glob("large*"))
    with two_workers(memory_limit=MEMORY_LIMIT) as cluster, Client(cluster) as client:
        before, there = client.run(os.getpid), ["--scheduler", cluster.scheduler_address]
        found, seconds = run(
            "rf-train",
            "-d",
            folder / "large*",
            "--partitioned",
            "--scratch",
            folder,
            "--trees",
            100,
            "-o",
            folder / "m",
            *there,
        )
        error = run("rf-test", "-c", folder / "m", "-d", folder / "test.parquet", *there)[0][
            "error_rate"
        ]
        is_calm = client.run(os.getpid) == before
    print(f"\n{size / 1e9:.1f} GB with workers of {MEMORY_LIMIT / 1e9:.1f} GB: {found['notes'][0]}")
    print(
        f"{seconds:.0f} s, no worker restarted: {is_calm}, error"
        f" {error:.2%} (the best possible is 7.86%)"
    )


@click.command(help=__doc__)
@click.option("--data", type=Path, required=True, help="The folder of the published sets.")
@click.argument("only", nargs=-1, type=click.Choice(["time", "accuracy", "memory"]))
def main(data, only):
    steps = {
        "time": compare_time,
        "accuracy": lambda folder: compare_accuracy(folder, data),
        "memory": exceed_memory,
    }
    for name in only or steps:
        with tempfile.TemporaryDirectory() as folder:
            steps[name](Path(folder))


if __name__ == "__main__":
    main()
