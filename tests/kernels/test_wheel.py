"""What a wheel holds must be all that its commands need."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import BIN, PENGUINS, ROOT

from rfcli.kernels.runtime.building import compile_all, kernel_modules
from rfcli.kernels.runtime.targets import Target

slow = pytest.mark.skipif(not os.environ.get("RFCLI_SLOW"), reason="set RFCLI_SLOW to compile all")


@slow
def test_an_installed_wheel_compiles_nothing(monkeypatch):
    install = "pip", "install", "--quiet", "--no-deps", "--target", "site", ROOT
    subprocess.run([sys.executable, "-m", *install], check=True)
    [facts] = Path("site").glob("rfcli-*/WHEEL")
    assert "-none-any" not in facts.read_text()
    shutil.rmtree("site/rfcli/kernels/__pycache__", ignore_errors=True)
    monkeypatch.setenv("PYTHONPATH", "site")
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").resolve()))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    code = (
        "from rfcli.kernels.runtime import building, objects; assert 'site' in objects.__file__;"
        " print(len([objects.load_engine(module) for module in building.kernel_modules()]))"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (loaded.stdout, loaded.stderr) == (f"{len(kernel_modules())}\n", "")
    trained = subprocess.run([BIN / "rf-train", "-d", PENGUINS], capture_output=True, text=True)
    assert (trained.returncode, trained.stderr) == (0, "")


@slow
def test_every_kernel_compiles_for_other_platforms():
    triples = "aarch64-unknown-linux-gnu", "arm64-apple-darwin", "x86_64-pc-windows-msvc-elf"
    compile_all(Path(), [Target(triple, "generic") for triple in triples])
    assert len(list(Path().glob("*.o"))) == 3 * len(kernel_modules())
