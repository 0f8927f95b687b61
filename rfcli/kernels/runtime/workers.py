"""Threads that share one job after another, inside a kernel.

A job on a small node lasts microseconds, too short for a thread pool. So thread 0, the main thread,
posts task t in `task_states`, where worker t watches for it. The same task always has the same
rows, which thus stay in that thread's cache. The main thread takes over a task that nobody has
begun, so a worker that gets no CPU costs little.
"""

from rfcli.kernels.runtime.jit import inline
from rfcli.kernels.runtime.memory import Longs, read_shared, replace_shared, write_shared, yield_cpu

# Each task's state has cache lines of its own.
STATE_STRIDE = 16
DISMISSED = 0  # the place of the flag that ends all waiting
_DONE, _POSTED, _BEGUN = 0, 1, 2
_SPINS_BEFORE_YIELDING = 4000


@inline
def _await(task_states: Longs, task: int, wanted: int) -> bool:
    """Return False if the workers are dismissed first."""
    spins = 0
    while read_shared(task_states, STATE_STRIDE * task) != wanted:
        if read_shared(task_states, DISMISSED):
            return False
        spins += 1
        if spins > _SPINS_BEFORE_YIELDING:
            yield_cpu()
    return True


@inline
def post_job(task_states: Longs, n_tasks: int) -> None:
    """Task 0 is the main thread's own."""
    for task in range(1, n_tasks):
        write_shared(task_states, STATE_STRIDE * task, _POSTED)


@inline
def claim_task(task_states: Longs, task: int) -> bool:
    place = STATE_STRIDE * task
    return bool(
        read_shared(task_states, place) == _POSTED
        and replace_shared(task_states, place, _POSTED, _BEGUN)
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
    write_shared(task_states, STATE_STRIDE * task, _DONE)


@inline
def await_job(task_states: Longs, n_tasks: int) -> None:
    for task in range(1, n_tasks):
        _await(task_states, task, _DONE)
