"""First runs: each test has a copy of the package without compiled kernels."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

READ_A_NUMBER = """
from rfcli.tables.readers.number_text import parse_numbers
print(parse_numbers(b"25", 1).values[0])
"""


@pytest.fixture(autouse=True)
def _fresh_install(_in_empty_folder, monkeypatch):
    shutil.copytree(ROOT / "rfcli", "rfcli", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)


def run(code=READ_A_NUMBER):
    """What it prints, and its notices."""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "25.0\n", result.stderr
    return result.stderr


def test_kernels_compile_once_and_again_after_any_change():
    assert ["Compiling" in run(), "Compiling" in run()] == [True, False]
    # Numba by itself would miss this, since it is not the kernel's own file.
    with Path("rfcli/kernels/runtime/memory.py").open("a") as source:
        source.write("# upgraded\n")
    assert "Compiling" in run()


def test_of_eight_first_runs_at_once_one_compiles():
    Path("Makefile").write_text(f"%.out:\n\t{sys.executable} first.py > $@\n")
    Path("first.py").write_text(READ_A_NUMBER)
    names = [f"{number}.out" for number in range(8)]
    environment = os.environ | {"NUMBA_DEBUG_CACHE": "1", "MAKEFLAGS": ""}
    subprocess.run(["make", "-j8", *names], check=True, env=environment)
    printed = [Path(name).read_text() for name in names]
    assert all(text.endswith("25.0\n") for text in printed)
    assert sum("data saved" in text for text in printed) == 1


def make_unwritable(monkeypatch, *variables):
    """A file in the place of a folder stops even root."""
    Path("rfcli/kernels/text/__pycache__").touch()
    for name in "HOME", "XDG_CACHE_HOME", "TMPDIR":
        Path(name).touch() if name in variables else Path(name).mkdir()
        monkeypatch.setenv(name, str(Path(name).resolve()))


@pytest.mark.parametrize(
    ("unwritable", "cache"), [((), "XDG_CACHE_HOME"), (("HOME", "XDG_CACHE_HOME"), "TMPDIR")]
)
def test_a_read_only_install_caches_elsewhere(monkeypatch, unwritable, cache):
    make_unwritable(monkeypatch, *unwritable)
    assert ["Compiling" in run(), run()] == [True, ""]
    assert list(Path(cache).rglob("*.nbc"))


def test_a_temporary_folder_that_others_can_write_is_not_used(monkeypatch):
    make_unwritable(monkeypatch, "HOME", "XDG_CACHE_HOME")
    (folder := Path("TMPDIR", f"rfcli-{os.getuid()}")).mkdir()
    folder.chmod(0o777)
    assert "No cache folder is writable" in run()
    assert not list(folder.iterdir())
