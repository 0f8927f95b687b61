"""A Dask cluster: ours on this machine, or one that the user names."""

import contextlib
import functools
import importlib
import logging
import logging.handlers
import pickle
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from rfcli.errors import RfcliError, import_extra, log
from rfcli.parallel import blocks, results_in_order
from rfcli.training.processes import interrupts_held

distributed = import_extra("distributed", "A Dask cluster")

_SECONDS_TO_CONNECT = 5
_MOST_CALLS = 512
_PIECE_BYTES = 1 << 27  # Dask cannot send 4 GiB as one plugin
_LOOPBACK = "127.0.0.1"


class _Shared(distributed.WorkerPlugin):  # type: ignore[misc, name-defined]
    """The scheduler sends a plugin to each worker once, also to one that joins or restarts later.

    Scattered data would be lost with its workers, or dropped and fetched again to save memory.
    """

    def __init__(self, value: Any) -> None:
        self.value = value


class _Pieces(NamedTuple):
    """A value as a pickle, and the names of the plugins that hold its large arrays."""

    pickled: bytes
    buffers: list[list[str]]


_ASSEMBLING = threading.Lock()


def _shared_value(plugins: dict[str, Any], key: str) -> Any:
    """On a worker. The first task puts it together."""
    with _ASSEMBLING:
        if isinstance(pieces := plugins[key].value, _Pieces):
            buffers = [bytearray() for _ in pieces.buffers]
            for buffer, names in zip(buffers, pieces.buffers, strict=True):
                for name in names:
                    buffer += plugins[name].value
                    plugins[name].value = None
            plugins[key].value = pickle.loads(pieces.pickled, buffers=buffers)
        return plugins[key].value


def _version() -> str:
    return str(importlib.import_module("rfcli").__version__)


def _run_task(version: str, function: Callable[..., Any], key: str, *arguments: Any) -> Any:
    """On a worker. Return the result or the error, and the warnings for the user."""
    worker = distributed.get_worker()
    _check_version(worker.address, _version(), version)
    notices, thread = logging.handlers.BufferingHandler(1000), threading.get_ident()
    notices.addFilter(lambda record: record.thread == thread)
    log.addHandler(notices)
    try:
        result = function(_shared_value(worker.plugins, key), *arguments)
    except RfcliError as error:  # the worker would log it with a traceback
        result = error
    finally:
        log.removeHandler(notices)
    return result, [record.msg for record in notices.buffer]


def _check_version(worker: str, theirs: str, ours: str) -> None:
    if theirs != ours:
        raise RfcliError(
            f"The worker {worker} has rfcli {theirs}, and this is {ours}. Install the same."
        )


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client, self._said = client, set[Any]()
        self._running, self._is_stopping = set[Any](), False
        self._keys: dict[int, tuple[str, Any]] = {}
        self.plugins: list[str] = []
        if not client.nthreads():
            log.warning("The cluster has no workers yet. Waiting for one.")
            client.wait_for_workers(1)
        # A lambda travels by value, so a worker with any version can answer.
        versions = client.run(lambda: __import__("rfcli").__version__, on_error="return")
        for worker, version in versions.items():
            _check_version(worker, version if isinstance(version, str) else "missing", _version())
        self.workers = list(client.scheduler_info(n_workers=-1)["workers"].values())

    @property
    def n_calls(self) -> int:
        """Calls to keep in flight, so that no thread waits for its next one."""
        return min(_MOST_CALLS, 2 * sum(worker["nthreads"] for worker in self.workers))

    def share(self, value: Any, identity: Any = None) -> str:
        """Send a value to the workers, unless one of this identity is there. Return its key."""
        identity = value if identity is None else identity
        if id(identity) not in self._keys:
            large: list[pickle.PickleBuffer] = []

            def is_small(buffer: pickle.PickleBuffer) -> bool:
                large.extend([buffer] * (buffer.raw().nbytes > _PIECE_BYTES // 4))
                return not large or large[-1] is not buffer

            pickled = pickle.dumps(value, 5, buffer_callback=is_small)
            buffers = [
                [self._register(bytes(raw[part])) for part in blocks(len(raw), _PIECE_BYTES)]
                for raw in (buffer.raw() for buffer in large)
            ]
            # Holding the identity keeps its id from being reused.
            self._keys[id(identity)] = self._register(_Pieces(pickled, buffers)), identity
        return self._keys[id(identity)][0]

    def _register(self, value: Any) -> str:
        self.plugins.append(name := f"rfcli-{uuid.uuid4().hex}")
        with _failures():
            self._client.register_plugin(_Shared(value), name)
        return name

    def call[Result](self, function: Callable[..., Result], key: str, *arguments: Any) -> Result:
        """`function(shared value, *arguments)` on some worker. Any number of threads may call."""
        with _failures():
            # As one argument that is no tuple, so that Dask does not take it for a task of its own.
            task = functools.partial(_run_task, _version(), function, key, *arguments)
            future = self._client.submit(task, key=f"rfcli-{uuid.uuid4().hex}")
            self._running.add(future)
            if self._is_stopping:
                future.cancel()
            result, notices = future.result()
            self._running.remove(future)
        for notice in notices:
            if notice not in self._said:
                self._said.add(notice)
                log.warning(notice)
        if isinstance(result, RfcliError):
            raise result
        return result

    @contextlib.contextmanager
    def calls[Result](
        self, function: Callable[..., Result], key: str, arguments: Iterable[tuple[Any, ...]]
    ) -> Iterator[Iterator[Result]]:
        """Many calls, whose results come in order. A failure or Ctrl-C cancels the rest."""
        each = list(arguments)
        with results_in_order(
            lambda given: self.call(function, key, *given), each, self.n_calls
        ) as results:
            try:
                yield results
            except BaseException:
                self._is_stopping = True
                with contextlib.suppress(RfcliError), _failures():
                    self._client.cancel(list(self._running))
                raise


@contextlib.contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except distributed.KilledWorker:
        raise RfcliError("Several workers died on one task, perhaps for lack of memory.") from None
    except (
        distributed.CancelledError,
        distributed.comm.CommClosedError,
        distributed.client.ClosedClientError,
    ):
        raise RfcliError("The connection to the Dask scheduler was lost.") from None


@contextlib.contextmanager
def open_cluster(scheduler: str | None, jobs: int) -> Iterator[Cluster]:
    with contextlib.ExitStack() as stack:
        with interrupts_held():
            place = scheduler or stack.enter_context(_local_cluster(jobs))
        try:
            client = distributed.Client(place, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise RfcliError(f"There is no Dask scheduler at {scheduler} ({error}).") from None
        cluster = Cluster(stack.enter_context(client))
        try:
            yield cluster
        finally:
            for key in cluster.plugins if scheduler and client.status == "running" else ():
                with contextlib.suppress(OSError, ValueError):
                    client.unregister_worker_plugin(key)


def _local_cluster(jobs: int) -> Any:
    # Dask serves a few status pages even without a dashboard, so those get an address too.
    return distributed.LocalCluster(
        n_workers=jobs,
        threads_per_worker=1,
        host=_LOOPBACK,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
        silence_logs=logging.ERROR,
    )
