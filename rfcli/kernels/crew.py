"""Threads that share one job after another, inside a kernel.

A job on a small node lasts microseconds, too short for a thread pool. So thread 0 leads, and posts
task t on a *board* that thread t watches. The same task always has the same rows, which thus stay
in that thread's cache. The leader takes over a task that nobody has begun, so a helper that gets no
CPU costs little.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic

from rfcli.kernels.jit import inline
from rfcli.kernels.memory import Longs, element_pointer

# Each task's state has cache lines of its own.
BOARD_STRIDE = 16
DISMISSED = 0  # the place of the flag that ends all waiting
_DONE, _POSTED, _BEGUN = 0, 1, 2
_SPINS_BEFORE_YIELDING = 4000
_yield_cpu = types.ExternalFunction("sched_yield", types.int32())


@intrinsic
def _read(typing_context: Any, board: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(element_pointer(context, builder, *args), "acquire", 8)

    return types.int64(board, types.int64), emit


@intrinsic
def _write(typing_context: Any, board: Any, index: Any, value: Any) -> Any:
    """Whoever reads the value also sees all that this thread wrote before."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store_atomic(args[2], element_pointer(context, builder, *args[:2]), "release", 8)
        return context.get_dummy_value()

    return types.none(board, types.int64, types.int64), emit


@intrinsic
def _replace(typing_context: Any, board: Any, index: Any, old: Any, new: Any) -> Any:
    """Return whether the place still had the old value."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = element_pointer(context, builder, *args[:2])
        return builder.extract_value(builder.cmpxchg(pointer, *args[2:], "seq_cst"), 1)

    return types.boolean(board, types.int64, types.int64, types.int64), emit


@inline
def _await(board: Longs, task: int, wanted: int) -> bool:
    """Return False if the crew is dismissed first."""
    spins = 0
    while _read(board, BOARD_STRIDE * task) != wanted:
        if _read(board, DISMISSED):
            return False
        spins += 1
        if spins > _SPINS_BEFORE_YIELDING:
            _yield_cpu()
    return True


@inline
def post_job(board: Longs, n_tasks: int) -> None:
    """Task 0 is the leader's own."""
    for task in range(1, n_tasks):
        _write(board, BOARD_STRIDE * task, _POSTED)


@inline
def claim_task(board: Longs, task: int) -> bool:
    place = BOARD_STRIDE * task
    return bool(_read(board, place) == _POSTED and _replace(board, place, _POSTED, _BEGUN))


@inline
def await_task(board: Longs, task: int) -> bool:
    """Claim the task when it is next posted. Return False if the crew is dismissed first."""
    while _await(board, task, _POSTED):
        if claim_task(board, task):
            return True
    return False


@inline
def finish_task(board: Longs, task: int) -> None:
    _write(board, BOARD_STRIDE * task, _DONE)


@inline
def await_job(board: Longs, n_tasks: int) -> None:
    for task in range(1, n_tasks):
        _await(board, task, _DONE)
