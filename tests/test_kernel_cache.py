import shutil
import subprocess
import sys
from pathlib import Path

from support import ROOT

READ_A_NUMBER = """
from rfcli.data.number_text import parse_numbers
print(parse_numbers(b"25", 1).values[0])
"""


def test_kernels_compile_once_and_again_after_any_change():
    def run():
        result = subprocess.run(
            [sys.executable, "-c", READ_A_NUMBER], capture_output=True, text=True
        )
        return result.stdout.strip(), result.stderr.count("Compiling")

    shutil.copytree(ROOT / "rfcli", "rfcli", ignore=shutil.ignore_patterns("__pycache__"))
    assert [run(), run()] == [("25.0", 1), ("25.0", 0)]
    # Numba by itself would miss this, since it is not the kernel's own file.
    with Path("rfcli/kernels/memory.py").open("a") as source:
        source.write("# upgraded\n")
    assert run() == ("25.0", 1)
