"""The decorators that compile kernels."""

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from rfcli.kernels.runtime.cache import load_or_compile
from rfcli.kernels.runtime.memory import ELEMENT_TYPES, check_buffer, kernel_type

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
                signature = tuple(map(kernel_type, hints))
                compiled = compiled or load_or_compile(function, signature, nogil=True, **_OPTIONS)
        flat = list(args)
        for position, dtype in dtypes.items():
            check_buffer(args[position], dtype)
            flat[position] = args[position].ravel()
        return compiled(*flat)

    return cast(Function, call)
