"""Worker processes that grow trees from one shared copy of the data.

Each worker has a pipe to itself. Its death then shows at once as the end of that pipe, whereas a
pool's shared queue can hang on a result that was half written.
"""

import contextlib
import multiprocessing
import os
import queue
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rfcli.errors import RfcliError
from rfcli.kernels.forest.state import Bagging, Targets
from rfcli.kernels.runtime.memory import Struct
from rfcli.kernels.structs import Columns
from rfcli.notes import Option
from rfcli.settings.options import Options
from rfcli.training.forest.grower import Batch, Plan, Rules, TreeGrower

# Forking a process that has threads is not safe.
_CONTEXT = multiprocessing.get_context("spawn")
_SPARE_BYTES = 1 << 20


class _SharedArray(NamedTuple):
    memory: Any  # has no name in the file system, so nothing outlives the processes
    dtype: str
    size: int


def has_room_to_share(plan: Plan) -> bool:
    """Shared memory is a file in one of two folders. Writing past their room ends in SIGBUS."""
    structs = plan.columns, plan.targets, plan.bagging
    fields = (getattr(s, name) for s in structs for name in type(s).__annotations__)
    size = sum(field.nbytes for field in fields if isinstance(field, np.ndarray))
    folders = [folder for folder in ("/dev/shm", tempfile.gettempdir()) if Path(folder).is_dir()]
    return any(shutil.disk_usage(folder).free > size + _SPARE_BYTES for folder in folders)


@contextlib.contextmanager
def worker_processes(plan: Plan, jobs: int) -> Iterator[Callable[[range], Batch]]:
    TreeGrower(plan)(range(0))  # compile here, once, and the workers find it in the cache
    shared = (
        [_share(struct) for struct in (plan.columns, plan.targets, plan.bagging)],
        plan.options,
        plan.rules,
    )
    idle: queue.SimpleQueue[Connection] = queue.SimpleQueue()
    workers = []

    def grow(numbers: range) -> Batch:
        connection = idle.get()
        try:
            connection.send(numbers)
            reply: Batch | Exception = connection.recv()
        except EOFError, OSError:
            raise RfcliError(
                "A worker process was killed, perhaps for lack of memory. Lower ",
                Option("jobs"),
                ".",
            ) from None
        finally:
            idle.put(connection)
        if isinstance(reply, Exception):
            raise reply
        return reply

    try:
        with interrupts_held():
            for _ in range(jobs):
                ours, theirs = _CONTEXT.Pipe()
                worker = _CONTEXT.Process(target=_serve, args=(theirs, *shared), daemon=True)
                worker.start()
                workers.append(worker)
                theirs.close()
                idle.put(ours)
        yield grow
    finally:
        for worker in workers:
            worker.kill()
            worker.join()


@contextlib.contextmanager
def interrupts_held() -> Iterator[None]:
    """Workers started in this block never see Ctrl-C. The parent does, and ends them."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # starting it later would lift the block
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _share(struct: Struct) -> dict[str, Any]:
    fields = {}
    for name in type(struct).__annotations__:
        value = getattr(struct, name)
        if isinstance(value, np.ndarray):
            memory = _CONTEXT.RawArray("B", value.nbytes)
            np.frombuffer(memory, value.dtype)[:] = value.ravel()
            value = _SharedArray(memory, value.dtype.str, value.size)
        fields[name] = value
    return fields


def _attach(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: np.frombuffer(*value) if isinstance(value, _SharedArray) else value
        for name, value in fields.items()
    }


def _serve(
    connection: Connection, structs: list[dict[str, Any]], options: Options, rules: Rules
) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, OSError):
        try:
            columns, targets, bagging = map(_attach, structs)
            plan = Plan(Columns(**columns), Targets(**targets), Bagging(**bagging), options, rules)
            grow = TreeGrower(plan)
            while True:
                connection.send(grow(connection.recv()))
        except MemoryError as error:
            connection.send(error)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
