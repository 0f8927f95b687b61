"""Keep compiled kernels on disk, so that each is compiled once for a machine and a release."""

import contextlib
import functools
import hashlib
import os
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, config, runtime

from rfcli.errors import log


def load_or_compile(
    function: Callable[..., Any], signature: tuple[Any, ...], **options: Any
) -> Callable[..., Any]:
    # Numba notices changes to a function's own file only, but names its cache files after the
    # function. With all sources in the name, an upgrade cannot pick up stale code.
    function.__qualname__ = f"{function.__name__}_{_source_digest()}"
    dispatcher: Any = numba.njit(**options)(function)
    if (cache := _open_cache(function)) is None:
        _say_once("No cache folder is writable, so every run compiles. Set NUMBA_CACHE_DIR to one.")
        return dispatcher.compile(signature)
    dispatcher._cache = cache
    with cache.held:
        return dispatcher.compile(signature)


class _Cache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.held = contextlib.ExitStack()

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own first imports its whole compiler, and SciPy, which is half of a short run.
        runtime.rtsys.initialize(context)
        if found := self._load_overload(signature, context):
            return found
        _say_once("Compiling rfcli's kernels for this machine. This happens once.")
        # Of the runs that `make -j` starts together, one compiles and the others wait for it.
        with contextlib.suppress(ImportError, OSError):  # some systems have no locks
            import fcntl

            lock = Path(self.cache_path, f"{self._py_func.__name__}.lock").open("a")  # noqa: SIM115
            fcntl.flock(self.held.enter_context(lock), fcntl.LOCK_EX)
        return self._load_overload(signature, context)


def _open_cache(function: Callable[..., Any]) -> _Cache | None:
    """Where Numba would keep it or, if no such place is writable, among the temporary files."""
    with contextlib.suppress(RuntimeError):
        return _Cache(function)
    usual = config.CACHE_DIR
    try:
        folder = Path(tempfile.gettempdir(), f"rfcli-{os.getuid()}")
        folder.mkdir(0o700, exist_ok=True)
        # The cache holds code, so nobody else may be able to write there.
        if (folder.lstat().st_uid, folder.lstat().st_mode) != (os.getuid(), stat.S_IFDIR | 0o700):
            return None
        config.CACHE_DIR = str(folder)
        return _Cache(function)
    except (OSError, RuntimeError):
        return None
    finally:
        config.CACHE_DIR = usual


@functools.cache
def _source_digest() -> str:
    digest = hashlib.sha256(b"checked" if config.BOUNDSCHECK else b"")
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


@functools.cache
def _say_once(message: str) -> None:
    log.warning(message)
