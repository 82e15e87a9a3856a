"""Tasks on a dask.distributed cluster: connecting, checking workers and shipping files."""

import io
import tarfile
import time
import warnings
import weakref
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import distributed
from dask.delayed import Delayed
from dask.sizeof import sizeof
from dask.utils import format_bytes
from distributed.comm import CommClosedError

from daskbio import __version__
from daskbio.core.errors import ClusterError, InputError, listing
from daskbio.core.execution import LIBRARY_BYTES, memory_budget
from daskbio.core.files import SHIPPED, UnseenFileError, WorkerFile, size_on_disk
from daskbio.core.progress import announce

MOST_BYTES_SHIPPED = 256 * 2**20
_SECONDS_BETWEEN_HEAD_COUNTS = 2.0
_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_FOR_FIRST_WORKER = 10
_USABLE_SHARE = 0.8
"""Dask pauses a worker that holds more of its memory limit than this."""


class _Worker(NamedTuple):
    threads: int
    memory: int | None

    def window(self, task_bytes: int, queued: int) -> int:
        """Return how many tasks to keep under way for this worker."""
        budget = memory_budget()
        if self.memory:
            budget = min(budget, int(_USABLE_SHARE * self.memory) - LIBRARY_BYTES)
        fitting = max(1, budget // task_bytes) if task_bytes else self.threads
        return queued * self.threads if fitting >= self.threads else fitting


@contextmanager
def connect(scheduler: str) -> Iterator[Any]:
    """Connect to a scheduler by its address or scheduler file, and check its workers."""
    is_file = Path(scheduler).is_file()
    if not is_file and ":" not in scheduler:
        raise InputError(
            f"The scheduler {scheduler!r} is neither a scheduler file nor an address such as "
            "tls://host:8786."
        )
    where = {"scheduler_file" if is_file else "address": scheduler}
    try:
        client = distributed.Client(**where, set_as_default=False)
    except (OSError, RuntimeError, TypeError, ValueError, KeyError) as error:
        raise ClusterError(
            f"Cannot connect to the scheduler {scheduler}: {error}. Check that it is running and, "
            "for a tls:// address, that Dask's settings name your certificates."
        ) from error
    try:
        _await_workers(client)
        yield client
    except (CancelledError, CommClosedError) as error:
        raise ClusterError(f"The connection to the scheduler {scheduler} was lost.") from error
    finally:
        client.close()


def submit(client: Any, graphs: list[Delayed], **placement: Any) -> list[Any]:
    """Start graphs on the cluster, and return their futures."""
    _await_workers(client)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.compute(graphs, **placement) if graphs else []


def stream(client: Any, graphs: Iterator[Delayed], task_bytes: int, queued: int) -> Any:
    """Yield the graphs' results in order, keeping `queued` per worker thread under way.

    Fewer start where the workers lack the memory for a task on each of their threads.
    """
    pending: deque[Any] = deque()
    dealer = _Dealer(client)
    try:
        while True:
            window = max(1, sum(worker.window(task_bytes, queued) for worker in _workers(client)))
            # Large clusters are topped up in batches, since each submission costs a round trip.
            if window - len(pending) > window // 8:
                pending.extend(dealer.submit(list(islice(graphs, window - len(pending)))))
            if not pending:
                return
            yield _result(client, pending[0])
            pending.popleft()
    finally:
        if pending and client.status == "running":
            client.cancel(list(pending))


class _Dealer:
    """Deals a stage's tasks out to the least busy workers, once Dask has left one of them idle.

    Dask keeps a task with its data, and moves it only from a long queue, which ours never is.
    """

    def __init__(self, client: Any) -> None:
        self.client = client
        self.looked_at = time.monotonic()
        self.dealt: list[tuple[Any, str]] | None = None

    def submit(self, graphs: list[Delayed]) -> list[Any]:
        if graphs and self.dealt is None and self._sees_idle_worker():
            self.dealt = []
        workers = _rosters[self.client].workers
        if self.dealt is None or not workers:
            return submit(self.client, graphs)
        self.dealt = [(future, address) for future, address in self.dealt if not future.done()]
        loads = Counter(address for _, address in self.dealt)
        futures = []
        for graph in graphs:
            address = min(workers, key=lambda address: loads[address] / workers[address].threads)
            futures += submit(self.client, [graph], workers=[address], allow_other_workers=True)
            self.dealt.append((futures[-1], address))
            loads[address] += 1
        return futures

    def _sees_idle_worker(self) -> bool:
        if time.monotonic() - self.looked_at < _SECONDS_BETWEEN_LOOKS:
            return False
        self.looked_at = time.monotonic()
        loads = [len(tasks) for tasks in self.client.processing().values()]
        return len(loads) > 1 and min(loads) == 0 and max(loads) > 1


def size_of(value: Any) -> int:
    """Estimate the bytes of a value, looking inside named tuples and plain objects."""
    if isinstance(value, tuple):
        return sum(map(size_of, value))
    return max(sizeof(value), sizeof(getattr(value, "__dict__", None)))


def _result(client: Any, future: Any) -> Any:
    retried: list[str] = []
    while True:
        try:
            return future.result()
        except UnseenFileError as error:
            # Twice, as an error from before the shipment may still be on its way.
            if retried.count(error.file.fingerprint) >= 2:
                raise
            retried.append(error.file.fingerprint)
            _ship(client, error.file)
            future.retry()
        except (distributed.KilledWorker, ImportError) as error:
            # A worker that joined since the last count may lack daskbio.
            _rosters[client].counted_at = 0.0
            _workers(client)
            if isinstance(error, ImportError):
                raise
            raise ClusterError(
                "A task lost its worker several times, most likely for lack of memory. Give the "
                "workers more, or set the memory limit to what each of them has."
            ) from error


@dataclass
class _Roster:
    """What is known of one client's cluster."""

    workers: dict[str, _Worker] = field(default_factory=dict)
    counted_at: float = 0.0
    has_waited: bool = False
    shipped: set[str] = field(default_factory=set)


_rosters: weakref.WeakKeyDictionary[Any, _Roster] = weakref.WeakKeyDictionary()


def _workers(client: Any) -> list[_Worker]:
    """Return the cluster's workers, after checking any that is new."""
    roster = _rosters.setdefault(client, _Roster())
    if not roster.workers or time.monotonic() - roster.counted_at > _SECONDS_BETWEEN_HEAD_COUNTS:
        threads = client.nthreads()
        known = {address: roster.workers[address] for address in threads.keys() & roster.workers}
        if new := sorted(threads.keys() - known):
            # A worker may die while it is being asked.
            answers = client.run(_probe(), workers=new, on_error="ignore")
            _check_versions({address: version for address, (version, _) in answers.items()})
            known |= {at: _Worker(threads[at], memory) for at, (_, memory) in answers.items()}
        roster.workers, roster.counted_at = known, time.monotonic()
    return list(roster.workers.values())


def _await_workers(client: Any) -> None:
    # An adaptive cluster starts workers only once it has tasks, so the wait has to end.
    roster = _rosters.setdefault(client, _Roster())
    if not _workers(client) and not roster.has_waited:
        roster.has_waited = True
        announce("The cluster has no workers yet; the work starts when one arrives.")
        with suppress(TimeoutError):
            client.wait_for_workers(1, timeout=_SECONDS_FOR_FIRST_WORKER)
        _workers(client)


def _probe() -> Callable[[Any], tuple[str | None, int | None]]:
    # A nested function travels by value, so it runs on workers that lack daskbio.
    def version_and_memory(dask_worker: Any) -> tuple[str | None, int | None]:
        try:
            version = __import__("daskbio").__version__
        except (ImportError, AttributeError):
            version = None
        return version, dask_worker.memory_manager.memory_limit

    return version_and_memory


def _check_versions(versions: dict[str, str | None]) -> None:
    wrong = [
        f"{worker} has {version or 'none'}"
        for worker, version in versions.items()
        if version != __version__
    ]
    if wrong:
        raise ClusterError(f"Every worker needs daskbio {__version__}, but {listing(wrong)}.")


def _ship(client: Any, file: WorkerFile) -> None:
    shipped = _rosters[client].shipped
    if file.fingerprint in shipped:
        return
    source = Path(file.origin)
    if not file.is_at(source):
        raise InputError(f"{source} has changed or gone since it was opened. Read it again.")
    if (size := size_on_disk(source)) > MOST_BYTES_SHIPPED:
        raise ClusterError(
            f"The workers cannot see {source}, and at {format_bytes(size)} it is too large to "
            "send. Put it on a disk that they share, under the same path, or convert the input "
            "to a store on shared disk or object storage (s3://...) and give that instead."
        )
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:
        tar.add(source, source.name)
    plugin = _Shipment(file.fingerprint, source.name, archive.getvalue())
    client.register_plugin(plugin, name=f"daskbio-file-{file.fingerprint}")
    shipped.add(file.fingerprint)


class _Shipment(distributed.WorkerPlugin):
    """A copy of an input for every worker, those that join later too."""

    idempotent = True

    def __init__(self, fingerprint: str, file_name: str, archive: bytes) -> None:
        self.fingerprint, self.file_name, self.archive = fingerprint, file_name, archive

    def setup(self, worker: Any) -> None:
        folder = Path(worker.local_directory, f"daskbio-{self.fingerprint}")
        with tarfile.open(fileobj=io.BytesIO(self.archive)) as tar:
            tar.extractall(folder, filter="data")
        SHIPPED[self.fingerprint] = folder / self.file_name
