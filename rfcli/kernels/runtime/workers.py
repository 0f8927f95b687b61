"""Threads that share one job after another, inside a kernel.

A job on a small node lasts microseconds, too short for a thread pool. So thread 0, the main thread,
posts task t in `task_states`, where worker t watches for it. The same task always has the same
rows, which thus stay in that thread's cache. The main thread takes over a task that nobody has
begun, so a worker that gets no CPU costs little.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic

from rfcli.kernels.runtime.jit import inline
from rfcli.kernels.runtime.memory import Longs, element_pointer

# Each task's state has cache lines of its own.
STATE_STRIDE = 16
DISMISSED = 0  # the place of the flag that ends all waiting
_DONE, _POSTED, _BEGUN = 0, 1, 2
_SPINS_BEFORE_YIELDING = 4000
_yield_cpu = types.ExternalFunction("sched_yield", types.int32())


@intrinsic
def _read(typing_context: Any, task_states: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(element_pointer(context, builder, *args), "acquire", 8)

    return types.int64(task_states, types.int64), emit


@intrinsic
def _write(typing_context: Any, task_states: Any, index: Any, value: Any) -> Any:
    """Whoever reads the value also sees all that this thread wrote before."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store_atomic(args[2], element_pointer(context, builder, *args[:2]), "release", 8)
        return context.get_dummy_value()

    return types.none(task_states, types.int64, types.int64), emit


@intrinsic
def _replace(typing_context: Any, task_states: Any, index: Any, old: Any, new: Any) -> Any:
    """Return whether the place still had the old value."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = element_pointer(context, builder, *args[:2])
        return builder.extract_value(builder.cmpxchg(pointer, *args[2:], "seq_cst"), 1)

    return types.boolean(task_states, types.int64, types.int64, types.int64), emit


@inline
def _await(task_states: Longs, task: int, wanted: int) -> bool:
    """Return False if the workers are dismissed first."""
    spins = 0
    while _read(task_states, STATE_STRIDE * task) != wanted:
        if _read(task_states, DISMISSED):
            return False
        spins += 1
        if spins > _SPINS_BEFORE_YIELDING:
            _yield_cpu()
    return True


@inline
def post_job(task_states: Longs, n_tasks: int) -> None:
    """Task 0 is the main thread's own."""
    for task in range(1, n_tasks):
        _write(task_states, STATE_STRIDE * task, _POSTED)


@inline
def claim_task(task_states: Longs, task: int) -> bool:
    place = STATE_STRIDE * task
    return bool(
        _read(task_states, place) == _POSTED and _replace(task_states, place, _POSTED, _BEGUN)
    )


@inline
def await_task(task_states: Longs, task: int) -> bool:
    """Claim the task when it is next posted. Return False if the workers are dismissed first."""
    while _await(task_states, task, _POSTED):
        if claim_task(task_states, task):
            return True
    return False


@inline
def finish_task(task_states: Longs, task: int) -> None:
    _write(task_states, STATE_STRIDE * task, _DONE)


@inline
def await_job(task_states: Longs, n_tasks: int) -> None:
    for task in range(1, n_tasks):
        _await(task_states, task, _DONE)
