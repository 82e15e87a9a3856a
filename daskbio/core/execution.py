"""Where a call runs and what it may use: threads or a cluster, memory, checkpoints."""

import functools
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, ParamSpec, TypedDict, TypeVar

from daskbio.core.blas import single_threaded_blas
from daskbio.core.context import Job, changed, current
from daskbio.core.errors import InputError, check_number

P = ParamSpec("P")
R = TypeVar("R")

LIBRARY_BYTES = 450_000_000
"""Memory that the interpreter, the libraries and the compiler take before any data."""
LEAST_MEMORY_LIMIT = 600_000_000


class RunOptions(TypedDict, total=False):
    """The keywords of `running`, which every analysis function also takes."""

    threads: int | None
    scheduler: str | os.PathLike[str] | None
    memory_limit: int | str | None
    progress: bool | None
    checkpoint: str | os.PathLike[str] | None


@contextmanager
def running(
    *,
    threads: int | None = None,
    scheduler: str | os.PathLike[str] | None = None,
    memory_limit: int | str | None = None,
    progress: bool | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> Iterator[None]:
    """Choose how the daskbio calls inside a ``with`` block run. No choice changes a result.

    Every analysis function takes the same keywords.

    Parameters
    ----------
    threads
        Threads on this machine; all cores by default. Unused on a cluster.
    scheduler
        Address or scheduler file of a dask.distributed cluster. By default the active
        ``Client`` is used if there is one.
    memory_limit
        Memory for each process, in bytes or as text such as ``"4GB"``. Half of the machine's
        by default.
    progress
        Show progress and the time remaining on standard error.
    checkpoint
        Folder in which long calls save their progress, and from which the same call resumes.
    """
    changes: dict[str, Any] = {}
    if threads is not None:
        check_number("threads", threads, 1, 4096, whole=True)
        changes["threads"] = threads
    if memory_limit is not None:
        changes["memory_limit"] = _parse_memory_limit(memory_limit)
    if progress is not None:
        changes["progress"] = progress
    if checkpoint is not None:
        changes["checkpoint"] = Path(checkpoint)
    with ExitStack() as stack:
        if scheduler is not None:
            from daskbio.core.cluster import connect

            changes["client"] = stack.enter_context(connect(os.fspath(scheduler)))
        with changed(**changes):
            yield


def operation(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a public function that ends in ``**run: Unpack[RunOptions]``.

    The keywords are applied here and never reach the function. Its other arguments become the
    identity of its checkpoints, and BLAS is held to one thread so that sums keep their order.
    """

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        run: Any = {name: kwargs.pop(name) for name in RunOptions.__annotations__ if name in kwargs}
        own = function.__code__.co_varnames[
            : function.__code__.co_argcount + function.__code__.co_kwonlyargcount
        ]
        if unknown := kwargs.keys() - own:
            raise TypeError(f"{function.__name__}() has no option {min(unknown)!r}")
        name = f"{function.__module__}.{function.__name__}"
        with running(**run), job(name, args, kwargs), single_threaded_blas():
            return function(*args, **kwargs)

    return call


@contextmanager
def job(*arguments: object) -> Iterator[Job]:
    """Run a block as a job with this identity, and remove its checkpoints once all succeeded."""
    parent = current().job
    this = (
        Job(arguments, parent, parent.files, saved=parent.saved) if parent else Job(arguments, None)
    )
    with changed(job=this):
        yield this
    if parent is None:
        for path in this.saved:
            path.unlink(missing_ok=True)


def active_client() -> Any:
    """Return the ``distributed.Client`` that tasks go to, or None for this machine's threads."""
    context = current()
    if context.in_task:
        return None
    if context.client is not None or "distributed" not in sys.modules:
        return context.client
    try:
        return sys.modules["distributed"].default_client()
    except ValueError:
        return None


def local_threads() -> int:
    """Return how many tasks may run at once in this process."""
    import dask
    from dask.system import CPU_COUNT

    context = current()
    if context.in_task:
        return 1
    if context.threads:
        return context.threads
    if dask.config.get("scheduler", None) in ("sync", "synchronous", "single-threaded"):
        return 1
    return dask.config.get("num_workers", None) or CPU_COUNT


def memory_budget() -> int:
    """Return the bytes that one process may spend on data.

    Use it to size what is held at once, never to set the blocks of a floating-point sum.
    """
    return (current().memory_limit or _default_memory_limit()) - LIBRARY_BYTES


@functools.cache
def _default_memory_limit() -> int:
    import psutil

    memory = psutil.virtual_memory().total
    # A container's share; the file says "max" where there is no limit.
    with suppress(OSError, ValueError):
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return max(memory // 2, LEAST_MEMORY_LIMIT)


def _parse_memory_limit(limit: int | str) -> int:
    from dask.utils import parse_bytes

    try:
        size = parse_bytes(limit)
    except (ValueError, OverflowError) as error:
        raise InputError(f"The memory limit {limit!r} is not a size such as 4GB.") from error
    if size < LEAST_MEMORY_LIMIT:
        raise InputError(
            f"The memory limit {limit!r} is too small: the libraries alone need most of "
            f"{LEAST_MEMORY_LIMIT // 10**6}MB, which is the least allowed."
        )
    return size
