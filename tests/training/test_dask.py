"""Against a real scheduler and real workers, on loopback."""

import contextlib
import json
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import distributed
import numpy as np
import pandas as pd
import psutil
import pytest
from support import ARM, BIN, PENDIGITS, PENGUINS, ROOT, mixed_frame, run, run_json

import rfcli
from rfcli.training import cluster as cluster_module
from rfcli.training.cluster import open_cluster

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class Processes:
    def __init__(self, folder, stack):
        self.folder, self.stack, file = folder, stack, folder / "scheduler.json"
        self.start("scheduler", "--port", "0", "--scheduler-file", file)
        with distributed.Client(
            scheduler_file=str(file), timeout=60, set_as_default=False
        ) as client:
            self.address = client.scheduler.address
        self.client = stack.enter_context(distributed.Client(self.address, set_as_default=False))

    def start(self, role, *arguments, **environment):
        command, env = [BIN / "dask", role, *LOOPBACK, *arguments], os.environ | environment
        process = subprocess.Popen(command, cwd=self.folder, env=env, stderr=subprocess.DEVNULL)
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    def add_worker(self, **environment):
        count = len(self.client.nthreads())
        worker = self.start("worker", self.address, "--nthreads", "1", "--no-nanny", **environment)
        self.client.wait_for_workers(count + 1, timeout=60)
        return worker

    def stop(self, worker):
        count = len(self.client.nthreads())
        worker.kill()
        wait_until(lambda: len(self.client.nthreads()) < count)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    rfcli.train(PENGUINS, trees=1)  # so that the workers find the kernels compiled
    with contextlib.ExitStack() as stack:
        processes = Processes(tmp_path_factory.mktemp("cluster"), stack)
        processes.workers = [processes.add_worker() for _ in range(2)]
        yield processes


@pytest.fixture
def parts():
    """Sorted by class, with a row id, and with a rare class and a rare category in one part."""
    frame = mixed_frame(6000).drop(columns="score").sort_values("kind", ignore_index=True)
    frame.loc[5990:5995, ["kind", "colour"]] = "rare", "violet"
    frame.insert(0, "row", frame.index)
    Path("parts").mkdir()
    Path("parts/_SUCCESS").touch()
    for number, start in enumerate(range(0, 6000, 500)):
        frame[start : start + 500].to_parquet(f"parts/part{number}.parquet")
    frame.to_parquet("whole.parquet")
    return frame


@pytest.mark.parametrize("data", [[ARM], ["whole.parquet", "--target", "kind", "--patience", 30]])
def test_the_model_is_that_of_one_machine(cluster, parts, data):
    run("rf-train", "-d", *data, "-o", "here")
    run("rf-train", "-d", *data, "-o", "there", "--scheduler", cluster.address)
    assert Path("here").read_bytes() == Path("there").read_bytes()
    plugins = cluster.client.run(lambda dask_worker: list(dask_worker.plugins))
    assert "rfcli" not in str(plugins)


@pytest.mark.parametrize(
    "settings",
    [
        [PENGUINS, "--randomness", 1],
        [
            ROOT / "DataSet/Classification/two_observables.csv",
            "--method",
            "adaboost",
            "--beta",
            0.5,
            "--trees",
            20,
        ],
    ],
)
def test_tuning_is_the_same_and_sends_the_data_once(cluster, settings, monkeypatch):
    sent, register = [], distributed.Client.register_plugin
    monkeypatch.setattr(
        distributed.Client, "register_plugin", lambda *given: sent.append(1) or register(*given)
    )
    assert run_json("rf-tune", "-d", *settings, "--scheduler", cluster.address) == run_json(
        "rf-tune", "-d", *settings
    )
    assert len(sent) == 1


@pytest.mark.parametrize(
    "data", [[PENDIGITS], ["parts", "--target", "kind", "--partitioned", "--share-rows", "2000"]]
)
def test_a_killed_worker_changes_nothing(cluster, parts, data):
    arguments = ["-d", *data, "--trees", "1500", "--scheduler", cluster.address, "-o"]
    run("rf-train", *arguments, "calm")
    victim = cluster.add_worker()
    with subprocess.Popen(
        [BIN / "rf-train", *arguments, "disturbed"], stdout=subprocess.DEVNULL
    ) as training:
        wait_until(lambda: all(cluster.client.processing().values()))
        cluster.stop(victim)
    assert training.returncode == 0
    assert Path("calm").read_bytes() == Path("disturbed").read_bytes()


def test_data_that_travels_in_pieces(cluster, monkeypatch):
    monkeypatch.setattr(cluster_module, "_PIECE_BYTES", 50_000)
    run("rf-train", "-d", PENDIGITS, "--trees", 20, "-o", "here")
    run("rf-train", "-d", PENDIGITS, "--trees", 20, "--scheduler", cluster.address, "-o", "there")
    assert Path("here").read_bytes() == Path("there").read_bytes()


def test_a_full_scratch_folder_is_named(parts):
    def limit_file_sizes():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    command = [BIN / "rf-train", "-d", "whole.parquet", "--target", "kind", "--partitioned", "-j1"]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit_file_sizes)
    assert "cannot write the shares there (File too large)" in result.stderr
    assert "Traceback" not in result.stderr


def test_parts_sorted_by_class_give_a_good_model(cluster, parts):
    arguments = "--target", "kind", "--trees", 60
    found = run_json(
        "rf-train",
        "-d",
        "parts/*.parquet",
        *arguments,
        "--partitioned",
        "--share-rows",
        1000,
        "--scheduler",
        cluster.address,
        "-o",
        "m",
    )
    assert (found["rows"], found["trees"]) == (6000, 60)
    assert "6 share(s)" in found["notes"][0]
    run("rf-train", "-d", "whole.parquet", *arguments, "-o", "whole")
    model, whole, test = rfcli.load("m"), rfcli.load("whole"), mixed_frame(3000, seed=1)
    assert model.forest.schema == whole.forest.schema
    shuffled = parts.drop(columns="row").sample(frac=1, random_state=0)
    by_hand = [
        rfcli.train(
            shuffled.assign(w=np.arange(6000) % 6 == i), target="kind", weight="w", trees=10, seed=i
        )
        for i in range(6)
    ]
    ours, expected = (
        np.mean(m.predict(test) != test["kind"]) for m in (model, rfcli.merge(by_hand))
    )
    assert ours == pytest.approx(expected, abs=0.015)
    assert not list(Path().glob(".rfcli-*"))


def test_csv_parts_with_weights_and_targets(cluster):
    frame = mixed_frame(2000).assign(w=np.arange(2000) % 2)
    frame["score"] += 100 * (1 - frame["w"])
    for number, rows in enumerate([frame[:900], frame[:0], frame[900:][frame.columns[::-1]]]):
        rows.to_csv(f"p{number}.csv", index=False)
    run(
        "rf-train",
        "-d",
        "p*.csv",
        "--target",
        "score",
        "--weight",
        "w",
        "--trees",
        20,
        "--partitioned",
        "--scheduler",
        cluster.address,
        "-o",
        "m",
    )
    assert (
        run_json(
            "rf-test", "-c", "m", "-d", "p*.csv", "--scheduler", cluster.address, "--in-sample"
        )["r2"][0]
        > 0.9
    )


def test_rare_values_and_a_part_without_labels(cluster):
    rows = np.arange(400_000)
    frame = pd.DataFrame({"a": rows % 7 / 2, "rare": np.where(rows % 100_000 == 7, 1.5, np.nan)})
    frame.assign(y=1 * (rows % 200_000 == 9)).to_parquet("p0.parquet")
    frame[:50].assign(y=None).to_parquet("p1.parquet")
    there = "-d", "p*.parquet", "--scheduler", cluster.address
    assert run_json("rf-train", *there, "--partitioned", "--trees", 2, "-o", "m")["n_features"] == 2
    assert run_json("rf-test", *there, "-c", "m")["rows"] == 400_000


def test_ctrl_c_cancels_long_tasks_and_leaves_nothing(cluster):
    command = [BIN / "rf-train", "-d", PENDIGITS, "--partitioned", "--trees", "8000"]
    with subprocess.Popen(
        [*command, "--scheduler", cluster.address], stderr=subprocess.PIPE
    ) as training:
        wait_until(
            lambda: (
                list(Path().glob(".rfcli-*/part0")) and all(cluster.client.processing().values())
            )
        )
        training.send_signal(signal.SIGINT)
        assert training.stderr.read() == b"Interrupted.\n"
    assert (training.returncode, list(Path().iterdir())) == (130, [])


def test_predicting_and_testing_parts_here_and_there(cluster, parts):
    run("rf-train", "-d", "parts", "--target", "kind", "--trees", 10, "-o", "m")
    run("rf-train", "-d", "whole.parquet", "--target", "kind", "--trees", 10, "-o", "whole")
    assert Path("m").read_bytes() == Path("whole").read_bytes()
    for command in ["rf-predict", "--proba", "--keep", "row"], ["rf-test", "--json", "--in-sample"]:
        outputs = {
            run(*command, "-c", "m", "-d", *data).stdout
            for data in (["whole.parquet"], ["parts"], ["parts", "--scheduler", cluster.address])
        }
        assert len(outputs) == 1


def test_a_workers_errors_and_warnings_reach_the_user(cluster, parts):
    run("rf-train", "-d", "whole.parquet", "--target", "kind", "--trees", 2, "-o", "m")
    arguments = "rf-predict", "-c", "m", "-d", "parts", "--scheduler", cluster.address
    parts[:5].assign(colour="pink").to_parquet("parts/part3.parquet")
    assert "'pink' (5)" in run(*arguments).stderr
    parts[:5].drop(columns="size").to_parquet("parts/part3.parquet")
    assert "part3.parquet lacks" in run(*arguments, "-o", "out.csv", status=1).stderr
    assert not Path("out.csv").exists()


def test_another_version_is_refused(cluster):
    Path("old/rfcli").mkdir(parents=True)
    Path("old/rfcli/__init__.py").write_text('__version__ = "0.0.1"')
    worker = cluster.add_worker(PYTHONPATH=str(Path("old").resolve()))
    try:
        assert (
            "has rfcli 0.0.1"
            in run("rf-train", "-d", PENGUINS, "--scheduler", cluster.address, status=1).stderr
        )
    finally:
        cluster.stop(worker)


def test_a_scheduler_that_is_gone(tmp_path):
    with contextlib.ExitStack() as stack:
        address = Processes(tmp_path, stack).address
    assert (
        "no Dask scheduler"
        in run("rf-train", "-d", PENGUINS, "--scheduler", address, status=1).stderr
    )


def test_our_own_cluster_listens_on_loopback_only():
    before = set(psutil.Process().children(recursive=True))
    with open_cluster(None, 2):
        started = set(psutil.Process().children(recursive=True)) - before
        sockets = [s for process in (psutil.Process(), *started) for s in process.net_connections()]
        assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}
    result = subprocess.run(
        [BIN / "rf-train", "-d", PENGUINS, "--backend", "dask", "--json"],
        capture_output=True,
        text=True,
    )
    assert (json.loads(result.stdout)["oob_error"], result.stderr) == (
        rfcli.train(PENGUINS).oob_error,
        "",
    )


def test_shares_find_a_rare_class_and_know_their_rows(cluster):
    rng = np.random.default_rng(0)

    def table(n_common, n_rare):
        y = np.repeat([0, 1], [n_common, n_rare])
        return (
            pd.DataFrame(rng.normal(size=(len(y), 6)) + 12 * np.eye(6)[0] * y[:, None])
            .add_prefix("x")
            .assign(y=y)
        )

    training, later = table(8000, 12), table(2000, 12)
    training.to_parquet("t.parquet")
    workers = {"scheduler": cluster.address}
    model = rfcli.train("t.parquet", target="y", partitioned=True, share_rows=401, **workers)
    assert model.predict(later).tolist() == later["y"].tolist()
    assert model.predict_proba(later)[:2000, 1].mean() < 0.002
    pd.concat([training[:500], later]).to_parquet("mixed.parquet")
    for found in (rfcli.evaluate(model, "mixed.parquet", **how) for how in ({}, workers)):
        assert (found["seen_rows"], found["rows"]) == (500, 2012)
