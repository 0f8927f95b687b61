"""Where trees grow. A backend is a function from a range of tree numbers to those trees.

As many threads as there are jobs call it at once. Each either runs the kernel itself or waits for
a worker process or a Dask worker that does.
"""

import contextlib
import dataclasses
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from rfcli.errors import OptionError, RfcliError
from rfcli.notes import Option
from rfcli.parallel import blocks, per_thread
from rfcli.settings.options import Backend, Options
from rfcli.training.forest.grower import Batch, Plan, TreeGrower

if TYPE_CHECKING:
    from rfcli.training.cluster import Cluster

type Grow = Callable[[range], Batch]

# Starting workers takes about 0.3 s. A core does about this much work in a second.
_WORK_PER_SECOND = 4e8
_SECONDS_THAT_REPAY_WORKERS = 10


class Workers(NamedTuple):
    backend: Backend = "threads"
    cluster: Cluster | None = None


@contextlib.contextmanager
def open_workers(backend: Backend, scheduler: str | None, jobs: int) -> Iterator[Workers]:
    if scheduler and backend not in ("auto", "dask"):
        raise OptionError(f"A scheduler needs the backend dask, not {backend}.")
    if backend != "dask" and not scheduler:
        yield Workers(backend)
        return
    from rfcli.training.cluster import open_cluster

    with open_cluster(scheduler, jobs) as cluster:
        yield Workers("dask", cluster)


def repays_processes(plan: Plan, jobs: int) -> bool:
    n_rows, options = plan.columns.n_rows, plan.options
    work = options.trees * n_rows * n_rows.bit_length() * options.split_variables
    return jobs > 1 and work / jobs > _SECONDS_THAT_REPAY_WORKERS * _WORK_PER_SECOND


@contextlib.contextmanager
def open_backend(workers: Workers, plan: Plan, jobs: int) -> Iterator[Grow]:
    backend, cluster = workers
    if cluster:
        key = cluster.share(_SharedPlan(plan), plan.columns)
        yield lambda numbers: cluster.call(_SharedPlan.grow, key, plan.options, numbers)
        return
    if backend == "processes" or (backend == "auto" and repays_processes(plan, jobs)):
        from rfcli.training.processes import has_room_to_share, worker_processes

        if has_room_to_share(plan):
            with worker_processes(plan, jobs) as grow:
                yield grow
            return
        if backend == "processes":
            raise RfcliError(
                "Neither /dev/shm nor the temporary folder has room to share the data with worker"
                " processes. Pass ",
                Option("backend", "threads"),
                ".",
            )

    grower = per_thread(lambda: TreeGrower(plan))
    yield lambda numbers: grower()(numbers)


class _SharedPlan:
    """A plan on a Dask worker, where each thread keeps its grower from task to task."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.growers: dict[int, tuple[Options, TreeGrower]] = {}

    def grow(self, options: Options, numbers: range) -> Batch:
        plan, thread = dataclasses.replace(self.plan, options=options), threading.get_ident()
        if thread not in self.growers or self.growers[thread][0] != options:
            self.growers[thread] = options, TreeGrower(plan)
        grow = self.growers[thread][1]
        return Batch.join(
            [grow(numbers[part]) for part in blocks(len(numbers), plan.trees_per_call)]
        )
