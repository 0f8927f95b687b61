"""The decorators that compile kernels, and the cache that keeps the result."""

import functools
import hashlib
import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, config, event, runtime

from rfcli.kernels.memory import ELEMENT_TYPES, check_buffer, kernel_type

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_compiling = threading.Lock()


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    # Left unset, `forceinline` would be inherited from the first caller.
    compiled = numba.njit(no_cpython_wrapper=True, forceinline=False, **_OPTIONS)(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a helper into each of its callers."""
    compiled = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
    return cast(Function, compiled)


def spliced(function: Function) -> Function:
    """Copy a helper's source into its one caller.

    LLVM optimises each function again together with all that it calls, so every layer above the
    searches would add a second or two to the first run.
    """
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, at its first call. It runs without the GIL.

    The annotations are its one signature. Arrays of any shape arrive as flat buffers.
    """
    hints = [hint for name, hint in function.__annotations__.items() if name != "return"]
    dtypes = {i: ELEMENT_TYPES[hint] for i, hint in enumerate(hints) if hint in ELEMENT_TYPES}
    compiled: Callable[..., Any] | None = None

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            with _compiling:
                compiled = compiled or _compile(function, tuple(map(kernel_type, hints)))
        flat = list(args)
        for position, dtype in dtypes.items():
            check_buffer(args[position], dtype)
            flat[position] = args[position].ravel()
        return compiled(*flat)

    return cast(Function, call)


def _compile(function: Callable[..., Any], signature: tuple[Any, ...]) -> Callable[..., Any]:
    # Numba notices changes to a function's own file only, but names its cache files after the
    # function. With all sources in the name, an upgrade cannot pick up stale code.
    function.__qualname__ = f"{function.__name__}_{_source_digest()}"
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    try:
        dispatcher._cache = _QuickCache(function)
    except RuntimeError:
        _say_once("No cache folder is writable, so every run compiles. Set NUMBA_CACHE_DIR to one.")
    with event.install_listener("numba:compile", _CompileNotice()):
        return cast(Callable[..., Any], dispatcher.compile(signature))


@functools.cache
def _source_digest() -> str:
    digest = hashlib.sha256(b"checked" if config.BOUNDSCHECK else b"")
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


@functools.cache
def _say_once(message: str) -> None:
    logging.getLogger("rfcli").warning(message)


class _QuickCache(caching.FunctionCache):
    """Numba's own first imports its whole compiler, and SciPy, which is half of a short run.
    Kernels use none of that once they are compiled."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        runtime.rtsys.initialize(context)
        return self._load_overload(signature, context)


class _CompileNotice(event.Listener):
    def on_start(self, event: Any) -> None:
        _say_once("Compiling rfcli's kernels for this machine. This happens once.")

    def on_end(self, event: Any) -> None:
        pass
