"""Running work on several threads. Kernels and NumPy release the GIL."""

import collections
import contextlib
import contextvars
import functools
import itertools
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import OptionError
from rfcli.settings.options import MAX_JOBS

# Starting threads takes as long as predicting a hundred rows, so pools are kept, by their size.
# Each serves one caller at a time, so that work may start more work.
_idle_pools = collections.defaultdict[int, list[ThreadPoolExecutor]](list)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle_pools.clear)


def count_jobs(jobs: int | None) -> int:
    """The number of workers. None or -1 means the CPUs that this process may use."""
    if jobs is None or jobs == -1:
        return min(os.process_cpu_count() or 1, cpu_quota())
    if not isinstance(jobs, int) or not 1 <= jobs <= MAX_JOBS:
        raise OptionError(f"jobs must be from 1 to {MAX_JOBS}, or -1 for all CPUs, not {jobs!r}.")
    return jobs


@functools.cache
def cpu_quota(root: Path = Path("/")) -> int:
    """The CPUs that Linux's control groups allow this process, as in a container."""
    limits = _group_limits(root, "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"], ["cpu.max"])
    return min([MAX_JOBS, *(-(-time // period) for time, period in limits if time > 0)])


def memory_limit() -> float:
    """The bytes that the machine has, or that a container may use. Infinite if it is not known."""
    limits = _group_limits(Path("/"), "memory", ["memory.limit_in_bytes"], ["memory.max"])
    has_pages = "SC_PHYS_PAGES" in getattr(os, "sysconf_names", ())
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if has_pages else math.inf
    return min([installed, *(limit for (limit,) in limits)])


def _group_limits(
    root: Path, controller: str, files_1: list[str], files_2: list[str]
) -> Iterator[list[int]]:
    """The numbers in these files, for this process's control group and those above it.

    Version 2 has one tree for all controllers, and version 1 a tree for each.
    """
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for _, controllers, group in (line.split(":", 2) for line in memberships):
        if controllers and controller not in controllers.split(","):
            continue
        files, own = files_1 if controllers else files_2, Path(group.lstrip("/"))
        for folder in (root / "sys/fs/cgroup" / controllers / path for path in (own, *own.parents)):
            with contextlib.suppress(OSError, ValueError):  # no file, or "max" for no limit
                yield list(map(int, " ".join((folder / f).read_text() for f in files).split()))


@contextlib.contextmanager
def results_in_order[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Iterator[Iterator[Result]]:
    """Map in the background. Leaving the block early, as on Ctrl-C, drops the items not begun.

    An iterator is taken only a little ahead of the results, so that a stream's memory is bounded.
    """
    if jobs == 1 or (isinstance(items, Sequence) and len(items) <= 1):
        yield map(function, items)
        return
    try:
        pool = _idle_pools[jobs].pop()
    except IndexError:
        pool = ThreadPoolExecutor(jobs)
    waiting = collections.deque[Future[Result]]()
    submitted = (pool.submit(function, item) for item in items)

    def results() -> Iterator[Result]:
        while waiting:  # a result that has been handed over is not kept alive
            waiting.extend(itertools.islice(submitted, 1))
            yield waiting[0].result()
            waiting.popleft()

    try:
        waiting.extend(itertools.islice(submitted, None if isinstance(items, Sequence) else jobs))
        yield results()
    finally:
        wait([future for future in waiting if not future.cancel()])
        if jobs <= count_jobs(None):
            _idle_pools[jobs].append(pool)
        else:  # such as the hundreds that wait for a cluster
            pool.shutdown()


def map_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> list[Result]:
    with results_in_order(function, items, jobs) as results:
        return list(results)


# A command may set this to a function that takes a step's title and the share of it that is done.
on_progress = contextvars.ContextVar[Callable[[str, float], None]]("on_progress")


def map_with_progress[Item, Result](
    title: str, function: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> Iterator[Result]:
    """For a step that can take long."""
    show = on_progress.get(lambda title, share: None)
    with results_in_order(function, items, jobs) as results:
        for n_done, result in enumerate(results, 1):
            show(title, n_done / len(items))
            yield result


def per_thread[Result](make: Callable[[], Result]) -> Callable[[], Result]:
    """A function that gives each thread its own result of `make`, and the same one every time."""
    kept = threading.local()

    def own() -> Result:
        if not hasattr(kept, "value"):
            kept.value = make()
        return kept.value

    return own


def starts_of(sizes: NDArray[Any]) -> NDArray[np.int64]:
    """Where each of these consecutive ranges starts, and then where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def blocks(total: int, size: int) -> list[slice]:
    """`range(total)` in pieces of at most `size`."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
