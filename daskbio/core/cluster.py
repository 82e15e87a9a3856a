"""Tasks on a dask.distributed cluster: connecting, checking workers and shipping files."""

import io
import tarfile
import time
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import distributed
from dask.delayed import Delayed
from dask.sizeof import sizeof
from dask.utils import format_bytes

from daskbio import __version__
from daskbio.core.errors import ClusterError, InputError, listing
from daskbio.core.files import SHIPPED, UnseenFileError, WorkerFile, size_on_disk
from daskbio.core.progress import announce

MOST_BYTES_SHIPPED = 256 * 2**20
_SECONDS_BETWEEN_HEAD_COUNTS = 2.0

_checked_workers: weakref.WeakKeyDictionary[Any, set[str]] = weakref.WeakKeyDictionary()
_head_counts: weakref.WeakKeyDictionary[Any, tuple[float, list[int]]] = weakref.WeakKeyDictionary()
_shipped_files: weakref.WeakKeyDictionary[Any, set[str]] = weakref.WeakKeyDictionary()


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
        if not _worker_threads(client):
            announce("The cluster has no workers yet; waiting for one.")
        yield client
    finally:
        client.close()


def submit(client: Any, graphs: list[Delayed]) -> list[Any]:
    """Start graphs on the cluster, and return their futures."""
    _worker_threads(client)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.compute(graphs) if graphs else []


def stream(client: Any, graphs: Iterator[Delayed], fitting: int, queued: int) -> Any:
    """Yield the graphs' results in order, keeping `queued` per worker thread under way.

    Where a worker has memory for only `fitting` tasks, no more than that many per worker start.
    """
    pending: deque[Any] = deque()
    try:
        while True:
            workers = _worker_threads(client) or [1]
            window = sum(queued * threads if threads <= fitting else fitting for threads in workers)
            # Large clusters are topped up in batches, since each submission costs a round trip.
            if window - len(pending) > window // 8:
                pending.extend(submit(client, list(islice(graphs, window - len(pending)))))
            if not pending:
                return
            yield _result(client, pending[0])
            pending.popleft()
    finally:
        if pending and client.status == "running":
            client.cancel(list(pending))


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
        except distributed.KilledWorker as error:
            raise ClusterError(
                "A task lost its worker several times, most likely for lack of memory. Give the "
                "workers more, or set the memory limit to what each of them has."
            ) from error


def _worker_threads(client: Any) -> list[int]:
    """Return each worker's thread count, after checking any worker that is new."""
    counted_at, threads = _head_counts.get(client, (0.0, []))
    if not threads or time.monotonic() - counted_at > _SECONDS_BETWEEN_HEAD_COUNTS:
        workers = client.nthreads()
        checked = _checked_workers.setdefault(client, set())
        if new := sorted(workers.keys() - checked):
            _check_versions(client.run(_version_probe(), workers=new, on_error="ignore"))
            checked.update(new)
        threads = list(workers.values())
        _head_counts[client] = time.monotonic(), threads
    return threads


def _version_probe() -> Callable[[], str | None]:
    # A nested function travels by value, so it runs on workers that lack daskbio.
    def installed_version() -> str | None:
        try:
            return __import__("daskbio").__version__
        except ImportError:
            return None

    return installed_version


def _check_versions(versions: dict[str, str | None]) -> None:
    wrong = [
        f"{worker} has {version or 'none'}"
        for worker, version in versions.items()
        if version != __version__
    ]
    if wrong:
        raise ClusterError(f"Every worker needs daskbio {__version__}, but {listing(wrong)}.")


def _ship(client: Any, file: WorkerFile) -> None:
    shipped = _shipped_files.setdefault(client, set())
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
