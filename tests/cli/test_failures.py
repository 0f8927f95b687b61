"""Whatever stops a run, the earlier output stays and no process or stray file does."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import BIN, MODEL_NAMES, PENDIGITS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def start(*arguments, **how):
    command = [BIN / "rf-train", "-d", PENDIGITS, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, start_new_session=True, **pipes, **how)


def living(session):
    """The command line of each process in the session."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            state, _, _, its_session = (folder / "stat").read_text().rpartition(")")[2].split()[:4]
            if int(its_session) == session and state != "Z":
                found[int(folder.name)] = (folder / "cmdline").read_text()
        except OSError:
            continue
    return found


def check_nothing_is_lost_or_left(process, name):
    deadline = time.monotonic() + 30
    while living(process.pid) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not living(process.pid)
    assert [(file.name, file.read_text()) for file in Path().iterdir()] == [(name, "earlier")]


def kill_a_worker(process):
    os.kill(
        next(pid for pid, line in living(process.pid).items() if "spawn_main" in line),
        signal.SIGKILL,
    )


def press_ctrl_c(process):
    os.killpg(process.pid, signal.SIGINT)


@pytest.mark.parametrize(
    ("backend", "stop", "status", "message"),
    [
        ("threads", press_ctrl_c, 130, "Interrupted.\n"),
        ("processes", press_ctrl_c, 130, "Interrupted.\n"),
        ("processes", kill_a_worker, 1, "Error: A worker process was killed"),
        ("processes", subprocess.Popen.terminate, 143, ""),
        ("processes", subprocess.Popen.kill, -9, ""),
    ],
)
def test_a_stopped_run(backend, stop, status, message):
    Path("m").write_text("earlier")
    process = start("-o", "m", "--trees", 100_000, "-j", 2, "--backend", backend)
    assert any(line.startswith("Tree:") for line in process.stdout)
    stop(process)
    _, errors = process.communicate(timeout=60)
    assert (process.returncode, message in errors, "Traceback" in errors) == (status, True, False)
    check_nothing_is_lost_or_left(process, "m")


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_a_full_disk(name):
    start("--trees", 1).communicate()  # the kernel cache is written before the limit applies
    Path(name).write_text("earlier")
    process = start(
        "-o", name, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    )
    printed, errors = process.communicate()
    assert (process.returncode, "Successfully" in printed) == (1, False)
    assert f"{name}: cannot write it" in errors
    check_nothing_is_lost_or_left(process, name)
