"""Run the compiler, for a wheel or for the cache."""

import base64
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rfcli.errors import RfcliError
from rfcli.kernels.runtime.objects import KERNELS_FOLDER, checks_bounds, file_name, with_checksum
from rfcli.kernels.runtime.targets import Target, shipped_targets

# The search path is an argument, since pip's isolated builds rewrite what PYTHONPATH gives.
_RUN_COMPILER = """
import json, sys
sys.path[:] = json.loads(sys.argv[1])
from rfcli.kernels.compiler.emit import main
main(*sys.argv[2:])
"""


def compile_module(module: str, targets: Sequence[Target]) -> list[bytes]:
    """An object file for each target. Numba optimises for the first, which the others include.

    Numba takes its CPU from the environment, and keeps its memory, so it gets a process.
    """
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_")}
    # A user's own numba.py in the current folder is not the compiler.
    others = (Path(folder) for folder in sys.path if Path(folder).absolute() != Path.cwd())
    folders = KERNELS_FOLDER.parents[1], *others
    is_native = targets[0].triple == shipped_targets()[0].triple
    environment |= {
        "NUMBA_CPU_NAME": targets[0].cpu if is_native else "generic",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_BOUNDSCHECK": str(int(checks_bounds())),
    }
    search_path = json.dumps([str(folder.absolute()) for folder in folders])
    command = [sys.executable, "-P", "-c", _RUN_COMPILER, search_path, module, *map(str, targets)]
    done = subprocess.run(
        command, cwd=KERNELS_FOLDER, env=environment, stdin=subprocess.DEVNULL, capture_output=True
    )
    if done.returncode:
        raise RfcliError(f"Compiling {module} failed:\n{done.stderr.decode(errors='replace')}")
    return list(map(base64.b64decode, json.loads(done.stdout.splitlines()[-1])))


def kernel_modules() -> list[str]:
    """The names of those with a kernel. The growers take the longest, and so come first."""
    files = [file for file in KERNELS_FOLDER.rglob("*.py") if b"\n@kernel" in file.read_bytes()]
    files.sort(key=lambda file: (file.stem != "grow", file))
    paths = (file.relative_to(KERNELS_FOLDER).with_suffix("") for file in files)
    return [".".join(["rfcli.kernels", *path.parts]) for path in paths]


def compile_all(folder: Path, targets: Sequence[Target]) -> None:
    def compile_one(module: str) -> None:
        for target, code in zip(targets, compile_module(module, targets), strict=True):
            (folder / file_name(module, target)).write_bytes(with_checksum(code))

    with ThreadPoolExecutor(min(4, os.process_cpu_count() or 1)) as pool:
        list(pool.map(compile_one, kernel_modules()))
