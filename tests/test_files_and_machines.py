"""Outputs destroy nothing, and a machine's limits are respected or named as the cause."""

import os
import shutil
import subprocess
import types
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from support import BIN, PENGUINS, mixed_frame, run, write_table

import rfcli
from rfcli import parallel
from rfcli.analysis import proximity
from rfcli.training import processes
from rfcli.training import workers as backends


def shell(line):
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(line, shell=True, capture_output=True, text=True, env=environment)


@pytest.mark.parametrize(
    "line",
    [
        "rf-train -d - -o v.csv < v.csv",
        "rf-predict -c m -d - -o v.csv < v.csv",
        "rf-train -d t.csv -o v.csv",
        "rf-model convert m v.csv",
        "rf-tune -d t.csv -o v.csv",
        "rf-predict -c m -d t.csv -o other",
        "rf-predict -c m -d t.csv -o out.csv && rf-test -c m -d t.csv -o v.csv",
    ],
)
def test_an_output_replaces_neither_data_nor_a_model_by_mistake(line):
    model = rfcli.train(write_table("v,y", "1,a", "2,b"), trees=1)
    shutil.copy("t.csv", "v.csv")
    model.save("m")
    model.save("other")
    before = [Path(name).read_bytes() for name in ("v.csv", "other")]
    assert "Choose another output name" in shell(line).stderr
    assert [Path(name).read_bytes() for name in ("v.csv", "other")] == before


def test_the_originals_two_columns_are_text_and_may_be_replaced():
    rfcli.train(write_table("v,y", "1,a", "2,b"), trees=1).save("m")
    assert "text with tabs" in shell("rf_test -c m -d t.csv -o o.parquet").stderr
    assert shell("rf_test -c m -d t.csv -o o.csv").returncode == 0
    run("rf-test", "--in-sample", "-c", "m", "-d", "t.csv", "-o", "o.csv")
    assert Path("o.csv").read_text().startswith("row,truth,prediction")


@pytest.mark.parametrize("name", ["m.rf", "m.xml", "m.txt", "m.yml", "m.onnx", "m.c"])
def test_save_writes_what_convert_writes_and_may_replace_it(name):
    model = rfcli.train(PENGUINS, trees=2, voting="hard")
    model.save("native")
    run("rf-model", "convert", "native", name)
    converted = Path(name).read_bytes()
    model.save(name)
    assert Path(name).read_bytes() == converted


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "200000 100000\n"}, 2),
        (
            {
                "proc/self/cgroup": "0::/a/b",
                "sys/fs/cgroup/a/cpu.max": "250000 100000",
                "sys/fs/cgroup/a/b/cpu.max": "max 100000",
            },
            3,
        ),
        (
            {
                "proc/self/cgroup": "3:memory:/x\n2:cpu,cpuacct:/docker/x",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "50000\n",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
            },
            1,
        ),
        ({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "max 100000\n"}, 64),
    ],
)
def test_a_containers_quota_limits_the_jobs(files, expected, tmp_path, monkeypatch):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    quota = parallel.cpu_quota(tmp_path)
    monkeypatch.setattr(parallel, "cpu_quota", lambda: quota)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    assert parallel.count_jobs(None) == expected


def test_no_room_for_shared_memory(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: types.SimpleNamespace(free=1000))
    monkeypatch.setattr(backends, "repays_processes", lambda *_: True)
    monkeypatch.delattr(processes, "_share")
    run("rf-train", "-d", PENGUINS, "--jobs", 2)
    assert (
        "--backend threads"
        in run("rf-train", "-d", PENGUINS, "--backend", "processes", status=1).stderr
    )


def test_no_memory_for_a_good_parquet_file(monkeypatch):
    def fail(*_, **__):
        raise pa.ArrowMemoryError("malloc of size 64 failed")

    mixed_frame().to_parquet("t.parquet")
    monkeypatch.setattr(pa.parquet.ParquetFile, "iter_batches", fail)
    assert "Out of memory while reading" in run("rf-train", "-d", "t.parquet", status=1).stderr


@pytest.mark.parametrize(
    ("redirect", "cause"), [(">&-", "stdout is closed"), ("> /dev/full", "No space left")]
)
@pytest.mark.parametrize(
    "command", ["rf-train", "rf-predict -c m", "rf-test -c m --json --in-sample"]
)
def test_stdout_that_cannot_be_written(command, redirect, cause):
    rfcli.train(PENGUINS, trees=1).save("m")
    result = shell(f"{command} -d {PENGUINS} {redirect}")
    assert (result.returncode, cause in result.stderr, result.stderr.count("\n")) == (1, True, 1)


def test_proximities_of_large_leaves_come_in_short_calls(monkeypatch):
    """Ctrl-C waits for a call to end."""
    x, sizes = np.random.default_rng(0).normal(size=(20_000, 1)), []
    model = rfcli.train(x, x[:, 0] > 2.3, trees=20)
    monkeypatch.setattr(
        proximity,
        "map_with_progress",
        lambda title, work, parts, jobs: sizes.extend(parts) or list(map(work, parts[:20])),
    )
    rfcli.analyze.proximity(model, (x, x[:, 0] > 2.3))
    most_rows = max(part.stop - part.start for part in sizes)
    assert most_rows * 20 * 19_000 < 60_000_000
