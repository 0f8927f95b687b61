"""Where trees grow. A backend is a function from a range of tree numbers to those trees.

As many threads as there are jobs call it at once. Each either runs the kernel itself or waits for
a worker process that does.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import TypeAlias

from rfcli.engine.grower import Batch, Plan, TreeGrower
from rfcli.options import Backend

Grow: TypeAlias = Callable[[range], Batch]

# Starting workers takes about a second, and a core does about this much work in one.
_WORK_PER_SECOND = 4e8
_SECONDS_THAT_REPAY_WORKERS = 30


def repays_processes(plan: Plan, jobs: int) -> bool:
    n_rows, options = plan.columns.n_rows, plan.options
    work = options.trees * n_rows * n_rows.bit_length() * options.split_variables
    return jobs > 1 and work / jobs > _SECONDS_THAT_REPAY_WORKERS * _WORK_PER_SECOND


@contextlib.contextmanager
def open_backend(backend: Backend, plan: Plan, jobs: int) -> Iterator[Grow]:
    if backend == "processes" or (backend == "auto" and repays_processes(plan, jobs)):
        from rfcli.engine.processes import worker_processes

        with worker_processes(plan, jobs) as grow:
            yield grow
        return

    per_thread = threading.local()

    def grow_here(numbers: range) -> Batch:
        if not hasattr(per_thread, "grower"):
            per_thread.grower = TreeGrower(plan)
        batch: Batch = per_thread.grower(numbers)
        return batch

    yield grow_here
