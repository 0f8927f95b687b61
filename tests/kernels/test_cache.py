"""First runs: each test has a copy of the package without compiled kernels."""

import getpass
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import ROOT

from rfcli.kernels.runtime import jit, objects
from rfcli.kernels.runtime.building import compile_module
from rfcli.kernels.runtime.objects import file_name, with_checksum
from rfcli.kernels.runtime.targets import Target, levels_for, usable_targets

READ_A_NUMBER = """
import sys
from rfcli.tables.readers.number_text import parse_numbers
print(parse_numbers(b"25", 1).values[0])
assert "numba" not in sys.modules
"""
NUMBERS = "rfcli.kernels.text.numbers"


@pytest.fixture(autouse=True)
def _fresh_install(_in_empty_folder, monkeypatch):
    shutil.copytree(ROOT / "rfcli", "rfcli", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("XDG_CACHE_HOME").resolve()))


def run():
    """Its notices."""
    result = subprocess.run([sys.executable, "-c", READ_A_NUMBER], capture_output=True, text=True)
    assert (result.stdout, result.returncode) == ("25.0\n", 0), result.stderr
    return result.stderr


def change(source):
    with Path("rfcli/kernels", source).open("a") as stream:
        stream.write("# upgraded\n")


def test_kernels_compile_again_only_after_a_change_to_their_sources():
    assert ["Compiling" in run(), run()] == [True, ""]
    change("analysis/shap.py")
    assert run() == ""
    change("runtime/memory.py")
    assert "Compiling" in run()


def test_a_damaged_file_is_built_again():
    run()
    [file] = Path("rfcli").rglob("*.o")
    file.write_bytes(file.read_bytes()[:500])
    assert ["Compiling" in run(), run()] == [True, ""]


def test_of_eight_first_runs_at_once_one_compiles():
    Path("Makefile").write_text(f"%.out:\n\t{sys.executable} first.py > $@ 2>&1\n")
    Path("first.py").write_text(READ_A_NUMBER)
    names = [f"{number}.out" for number in range(8)]
    subprocess.run(["make", "-j8", *names], check=True, env=os.environ | {"MAKEFLAGS": ""})
    printed = [Path(name).read_text() for name in names]
    assert all(text.endswith("25.0\n") for text in printed)
    assert sum("Compiling" in text for text in printed) == 1


def make_unwritable(monkeypatch, *variables):
    """A file in the place of a folder stops even root."""
    Path("rfcli/kernels/__pycache__").touch()
    for name in "HOME", "XDG_CACHE_HOME", "TMPDIR":
        Path(name).touch() if name in variables else Path(name).mkdir()
        monkeypatch.setenv(name, str(Path(name).resolve()))


@pytest.mark.parametrize(
    ("unwritable", "cache"), [((), "XDG_CACHE_HOME"), (("HOME", "XDG_CACHE_HOME"), "TMPDIR")]
)
def test_a_read_only_install_caches_elsewhere(monkeypatch, unwritable, cache):
    make_unwritable(monkeypatch, *unwritable)
    assert ["Compiling" in run(), run()] == [True, ""]
    assert list(Path(cache).rglob("*.o"))


def test_a_folder_that_others_can_write_is_neither_read_nor_written(monkeypatch):
    make_unwritable(monkeypatch, "HOME", "XDG_CACHE_HOME")
    (folder := Path("TMPDIR", f"rfcli-{getpass.getuser()}")).mkdir()
    folder.chmod(0o777)
    planted = folder / file_name(NUMBERS, usable_targets()[0])
    planted.write_bytes(with_checksum(b"not code"))
    assert "No cache folder is writable" in run()
    assert list(folder.iterdir()) == [planted]


def test_shipped_code_is_taken_only_if_the_cpu_can_run_it():
    (folder := Path("rfcli/kernels/compiled")).mkdir()
    plainest = usable_targets()[-1]
    (folder / file_name(NUMBERS, plainest._replace(cpu="future"))).write_bytes(with_checksum(b"?"))
    [code] = compile_module(NUMBERS, [plainest])
    (folder / file_name(NUMBERS, plainest)).write_bytes(with_checksum(code))
    assert run() == ""


def test_a_level_needs_all_its_features():
    v2 = dict.fromkeys(["cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3"], True)
    v3 = v2 | dict.fromkeys(
        ["avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"], True
    )
    assert levels_for(v3 | {"avx512f": True})[0] == "x86-64-v3"
    assert levels_for(v3 | {"bmi2": False}) == ["x86-64-v2", "x86-64"]


@pytest.mark.parametrize(
    ("triple", "start"),
    [
        ("aarch64-unknown-linux-gnu", b"\x7fELF"),
        ("arm64-apple-darwin", b"\xcf\xfa\xed\xfe"),
        ("x86_64-pc-windows-msvc-elf", b"\x7fELF"),
    ],
)
def test_a_kernel_compiles_for_other_platforms(triple, start):
    [code] = compile_module(NUMBERS, [Target(triple, "generic")])
    assert code.startswith(start)


def test_a_bounds_check_names_the_kernel(monkeypatch):
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    code = (
        "import numpy as np; from rfcli.kernels.encode import sum_hashes;"
        " sum_hashes(np.zeros(4), 0, 50, 2, True)"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "IndexError: index out of bounds in rfcli.kernels.encode.sum_hashes" in result.stderr


def test_threads_that_wait_for_an_interrupted_compiler_do_not_start_another(monkeypatch):
    calls = []

    def interrupted(*names):
        calls.append(names)
        time.sleep(0.5)  # the other threads are now waiting
        raise RuntimeError("interrupted")

    monkeypatch.setattr(objects, "address_of", interrupted)
    with ThreadPoolExecutor(3) as pool:
        loads = [pool.submit(jit._load, run, []) for _ in range(3)]
    assert [str(load.exception()) for load in loads] == ["interrupted"] * 3
    assert len(calls) == 1
