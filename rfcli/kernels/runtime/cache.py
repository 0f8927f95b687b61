"""Where no shipped code fits, compile a module's kernels once for all later runs."""

import contextlib
import functools
import getpass
import os
import stat
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rfcli.errors import log
from rfcli.kernels.runtime.objects import KERNELS_FOLDER, file_name, read_object, with_checksum
from rfcli.kernels.runtime.targets import Target


def cached_object(module: str, target: Target) -> bytes:
    name = file_name(module, target)
    for folder in _folders():
        if _is_trusted(folder) and (code := read_object(folder / name)):
            return code
    import filelock

    code = None
    for folder in _folders():
        with contextlib.suppress(OSError):
            folder.mkdir(0o755, parents=True, exist_ok=True)
            if not _is_trusted(folder):
                _say_once(f"Other users may write to {folder}, so no compiled code is kept there.")
                continue
            # Of the runs that `make -j` starts together, one compiles and the others wait for it.
            with filelock.FileLock(folder / f"{name}.lock"):
                if found := read_object(folder / name):
                    return found
                code = code or _compile(module, target)
                # A reader that comes too early finds a wrong checksum, and waits for the lock.
                (folder / name).write_bytes(with_checksum(code))
            return code
    _say_once("No cache folder is writable, so every run compiles. Set NUMBA_CACHE_DIR to one.")
    return code or _compile(module, target)


def _folders() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "rfcli")
    else:
        yield KERNELS_FOLDER / "__pycache__"
    import platformdirs

    with contextlib.suppress(RuntimeError):  # a container's user may have no home
        yield platformdirs.user_cache_path("rfcli")
    with contextlib.suppress(OSError, KeyError):  # or no name
        yield Path(tempfile.gettempdir(), f"rfcli-{getpass.getuser()}")


def _is_trusted(folder: Path) -> bool:
    """The cache holds code, so nobody may write there who could not change rfcli itself."""
    if folder.parent == KERNELS_FOLDER or sys.platform == "win32":  # where each user has their own
        return True
    try:
        found = folder.lstat()
    except OSError:
        return False
    is_private = not found.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return stat.S_ISDIR(found.st_mode) and is_private and found.st_uid in (0, os.geteuid())


def _compile(module: str, target: Target) -> bytes:
    from rfcli.kernels.runtime.building import compile_module

    _say_once("Compiling rfcli's kernels for this machine. This happens once.")
    return compile_module(module, [target])[0]


@functools.cache
def _say_once(message: str) -> None:
    log.warning(message)
