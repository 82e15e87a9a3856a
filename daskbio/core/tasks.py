"""Run Dask tasks on threads or a cluster, and take their results in a fixed order.

An argument of a task may be any value, a ``dask.delayed`` object or Dask array (the task gets
its computed value), or a handle from `share` or `keep_tasks`. Tasks that start inside a task
run in that task's thread, so one piece of code serves a fit spread over a cluster and a fit
inside one task.
"""

import sys
import uuid
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice, repeat
from typing import Any, TypeVar

import dask
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.local import get_sync
from dask.task_spec import Task, TaskRef

from daskbio.core.blas import single_threaded_blas
from daskbio.core.checkpoint import Checkpoint
from daskbio.core.context import changed, current
from daskbio.core.execution import (
    active_client,
    local_threads,
    memory_budget,
)
from daskbio.core.progress import progress

R = TypeVar("R")
S = TypeVar("S")

_QUEUED_PER_THREAD = 3
"""Tasks submitted ahead of the one awaited: enough to hide uneven task times."""
_BYTES_WORTH_SHARING = 200_000


def map_tasks(
    function: Callable[..., R],
    items: Iterable[Any],
    *common: Any,
    label: str | None = None,
    weights: Sequence[float] | None = None,
    task_bytes: int = 0,
) -> Iterator[R]:
    """Yield ``function(item, *common)`` for each item, in order.

    Only a few tasks per thread are alive at once, so `items` may be a generator of millions.

    Parameters
    ----------
    function
        A plain module-level function. A numba kernel passed directly would be compiled again
        on every worker.
    items
        One per task. A plain tuple is spread over several arguments.
    *common
        Further arguments of every task; large ones travel to a cluster once.
    label
        Name under which progress is shown.
    weights
        Relative cost of each item, for the time remaining; equal by default.
    task_bytes
        Peak memory of one task. Fewer run at once where the memory limit needs it.
    """
    return _map(function, items, common, label, weights, task_bytes, skip=0)


def reduce_tasks(
    function: Callable[..., R],
    items: Iterable[Any],
    *common: Any,
    combine: Callable[[S, R], S],
    initial: S,
    step: Hashable | None = None,
    label: str | None = None,
    weights: Sequence[float] | None = None,
    task_bytes: int = 0,
) -> S:
    """Fold the results of `map_tasks` in order, with ``state = combine(state, result)``.

    With a `step` name the state is checkpointed and the fold resumes. The items must then be
    the same whatever the threads, workers and memory limit.
    """
    checkpoint = None if step is None else Checkpoint(step)
    done, state = (checkpoint and checkpoint.load()) or (0, initial)
    with closing(_map(function, items, common, label, weights, task_bytes, skip=done)) as results:
        for result in results:
            done, state = done + 1, combine(state, result)
            if checkpoint:
                checkpoint.save((done, state))
    if checkpoint:
        checkpoint.save((done, state), final=True)
    return state


def collect_tasks(
    function: Callable[..., R], items: Iterable[Any], *common: Any, **options: Any
) -> list[R]:
    """Return the results of `map_tasks` as a list; the options are those of `reduce_tasks`."""
    return reduce_tasks(function, items, *common, combine=_append, initial=[], **options)


def run_task(function: Callable[..., R], *arguments: Any) -> R:
    """Run one task and return its result."""
    return collect_tasks(function, [arguments])[0]


def keep_tasks(
    function: Callable[..., Any], items: Iterable[Any], *common: Any, task_bytes: int = 0
) -> list[Any]:
    """Run tasks and leave their results in the workers' memory, as arguments for later tasks."""
    client = active_client()
    if client is None:
        return collect_tasks(function, items, *common, task_bytes=task_bytes)
    from daskbio.core import cluster

    common = tuple(map(share, common))
    return cluster.submit(client, list(_graphs(function, items, common)))


def share(value: Any) -> Any:
    """Send a large value to the cluster once, as an argument for any number of later tasks."""
    client = active_client()
    if client is None or isinstance(value, TaskRef):
        return value
    from daskbio.core import cluster

    if not _is_lazy(value) and cluster.size_of(value) < _BYTES_WORTH_SHARING:
        return value
    # Unlike scattered data, the result of a task comes back when its worker dies.
    return cluster.submit(client, list(_graphs(_identity, [(value,)], ())))[0]


def load(value: Any) -> Any:
    """Return the value of a Dask array or delayed object; anything else is returned as it is."""
    return run_task(_identity, value) if _is_lazy(value) else value


def _map(
    function: Callable[..., R],
    items: Iterable[Any],
    common: tuple[Any, ...],
    label: str | None,
    weights: Sequence[float] | None,
    task_bytes: int,
    skip: int,
) -> Any:
    count = len(items) if isinstance(items, Sized) else None
    if count != 1:
        common = tuple(map(share, common))
    graphs = _graphs(function, islice(items, skip, None), common)
    if client := active_client():
        from daskbio.core import cluster

        results = cluster.stream(client, graphs, task_bytes, _QUEUED_PER_THREAD)
    else:
        fitting = max(1, memory_budget() // max(1, task_bytes))
        results = _stream_locally(graphs, min(local_threads(), fitting, count or sys.maxsize))
    total, done = (count, skip) if weights is None else (sum(weights), sum(weights[:skip]))
    costs = repeat(1.0) if weights is None else iter(weights[skip:])
    with single_threaded_blas(), closing(results), progress(label, total, done) as advance:
        for result in results:
            advance(next(costs))
            yield result


def _stream_locally(graphs: Iterator[Delayed], threads: int) -> Any:
    announcing = current().progress
    if threads == 1:
        yield from (_compute(graph, announcing) for graph in graphs)
        return
    pool = ThreadPoolExecutor(threads, thread_name_prefix="daskbio")
    try:
        pending: deque[Any] = deque()
        for graph in graphs:
            pending.append(pool.submit(_compute, graph, announcing))
            if len(pending) >= _QUEUED_PER_THREAD * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _compute(graph: Delayed, announcing: bool) -> Any:
    layers = graph.dask
    tasks = layers.cull({graph.key}) if len(layers.layers) > 1 else layers
    with changed(progress=announcing):
        return get_sync(dict(tasks), graph.key, callbacks=())


def _graphs(
    function: Callable[..., Any], items: Iterable[Any], common: tuple[Any, ...]
) -> Iterator[Delayed]:
    stage = f"{function.__name__.strip('_')}-{uuid.uuid4().hex}"
    for number, item in enumerate(items):
        arguments = (*item, *common) if type(item) is tuple else (item, *common)
        arguments = tuple(dask.delayed(value) if _is_lazy(value) else value for value in arguments)
        key = f"{stage}-{number}"
        references = (TaskRef(v.key) if isinstance(v, Delayed) else v for v in arguments)
        task = Task(key, _call_as_task, function, *references)
        lazy = [value for value in arguments if isinstance(value, Delayed)]
        yield Delayed(key, HighLevelGraph.from_collections(key, {key: task}, dependencies=lazy))


def _call_as_task(function: Callable[..., R], *arguments: Any) -> R:
    with changed(in_task=True, job=None), single_threaded_blas():
        return function(*arguments)


def _is_lazy(value: Any) -> bool:
    arrays = sys.modules.get("dask.array.core")
    return isinstance(value, (Delayed, getattr(arrays, "Array", Delayed)))


def _identity(value: R) -> R:
    return value


def _append(results: list[R], result: R) -> list[R]:
    results.append(result)
    return results
