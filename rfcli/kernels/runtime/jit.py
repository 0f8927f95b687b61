"""The decorators that mark kernels and their helpers, and the call from Python into a kernel."""

import ctypes
import functools
import threading
from collections.abc import Callable
from typing import Any, Literal, cast

from rfcli.kernels.runtime.memory import ELEMENT_TYPES, as_buffer

type Role = Literal["helper", "inline", "spliced"]

KERNELS: list[Any] = []
_loading = threading.Lock()
_failures: list[BaseException] = []
# A kernel writes its results here. The last word is for the details of an error.
_MOST_RESULTS = 7
_Results = ctypes.c_int64 * (_MOST_RESULTS + 1)


def compile_helper(function: Any, role: Role) -> Any:
    """The compiler replaces this. Elsewhere a helper is never called."""
    return function


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, compile_helper(function, "helper"))


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper into each of its callers."""
    return cast(Function, compile_helper(function, "inline"))


def spliced[Function: Callable[..., Any]](function: Function) -> Function:
    """Copy a helper's source into its one caller.

    LLVM optimises each function again together with all that it calls, so every layer above the
    searches would add a second or two to compiling.
    """
    return cast(Function, compile_helper(function, "spliced"))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that Python calls. Its code is loaded at the first call, and runs without the GIL.

    The annotations are its one signature. Arrays of any shape arrive as flat buffers. It returns
    nothing, a truth value, or up to seven whole numbers.
    """
    KERNELS.append(function)
    *hints, result = function.__annotations__.values()
    kinds: list[Any] = [ELEMENT_TYPES.get(hint, hint) for hint in hints]
    n_results = len(getattr(result, "__args__", ()))
    compiled: Any = None

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        nonlocal compiled
        compiled = compiled or _load(function, hints)
        words = []
        for kind, value in zip(kinds, args, strict=True):
            if kind is int or kind is bool:
                words.append(int(value))
            elif kind is float:
                words.append(value)
            elif type(value) is kind:
                words.append(value.address)
            else:
                words += as_buffer(value, kind)
        results = _Results()
        address = ctypes.addressof(results)
        if compiled(address, address + 8 * _MOST_RESULTS, *words) > 0:
            raise IndexError(f"index out of bounds in {function.__module__}.{function.__name__}")
        return tuple(results[:n_results]) if n_results else result and result(results[0])

    return cast(Function, call)


def _load(function: Any, hints: list[Any]) -> Any:
    """By Numba's convention, a function takes two addresses for its result and its error, and then
    its arguments with a buffer as two words. It returns a status, which is positive for an error.
    """
    from rfcli.kernels.runtime.objects import address_of

    types: list[Any] = [ctypes.c_int64] * 2
    for hint in hints:
        types += [ctypes.c_double if hint is float else ctypes.c_int64]
        types += [ctypes.c_int64] * (hint in ELEMENT_TYPES)
    n_failures = len(_failures)
    with _loading:
        if len(_failures) > n_failures:  # as by Ctrl-C, so a waiting thread must not start again
            raise _failures[-1]
        try:
            address = address_of(function.__module__, function.__name__)
        except BaseException as failure:
            _failures.append(failure)
            raise
    return ctypes.CFUNCTYPE(ctypes.c_int32, *types)(address)
