"""Whole groups as items for tasks, wherever their members lie in the pool."""

import shutil
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from daskbio.core.execution import memory_budget
from daskbio.core.files import scratch_folder
from daskbio.core.tasks import map_tasks
from daskbio.sequences.ragged import Ragged, offsets_of
from daskbio.strings.grouping import Grouping
from daskbio.strings.members import take
from daskbio.strings.pool import Pool, take_part


def plan_batches(grouping: Grouping, costs: np.ndarray, most_cost: float) -> list[np.ndarray]:
    """Return the rows of each batch, group by group. A group's cost decides where cuts fall."""
    order = np.argsort(grouping.groups, kind="stable")
    order = order[np.count_nonzero(grouping.groups < 0) :]
    batch_of = (np.cumsum(costs) - costs) // most_cost
    return np.split(order, offsets_of(grouping.sums())[np.flatnonzero(np.diff(batch_of)) + 1])


def batch_strings(pool: Pool, batches: list[np.ndarray]) -> Iterator[tuple[Any, np.ndarray]]:
    """Yield the letters and offsets of each batch, as arguments of a task."""
    if all((np.diff(rows) == 1).all() for rows in batches):
        return (pool.part(rows[0], rows[-1] + 1) for rows in batches)
    if isinstance(pool.letters, np.ndarray):
        return (pool.take(rows) for rows in batches)
    return _shuffled(pool, batches)


def _shuffled(pool: Pool, batches: list[np.ndarray]) -> Iterator[Ragged]:
    """Deal a store's strings into files that each fit in memory, in one pass, and read those."""
    lengths, dtype = np.diff(pool.offsets), pool.letters.dtype
    sizes = np.array([lengths[rows].sum() for rows in batches]) * dtype.itemsize
    file_of_batch = np.cumsum(sizes) // min(memory_budget() // 10, 2**28)
    file_of = np.full(len(pool), -1, np.int32)
    for rows, file in zip(batches, file_of_batch, strict=True):
        file_of[rows] = file
    folder = scratch_folder()
    try:
        parts = pool.parts(np.flatnonzero(file_of >= 0))
        for pieces in map_tasks(_deal, ((*part[:3], file_of[part[3]]) for part in parts)):
            for file, letters in pieces:
                with (folder / str(file)).open("ab") as handle:
                    handle.write(letters.data)
        for file in np.unique(file_of_batch):
            held = np.flatnonzero(file_of == file)
            strings = Ragged(np.fromfile(folder / str(file), dtype), offsets_of(lengths[held]))
            for batch in np.flatnonzero(file_of_batch == file):
                yield take(strings, np.searchsorted(held, batches[batch]))
    finally:
        shutil.rmtree(folder)


def _deal(
    letters: np.ndarray, offsets: np.ndarray, within: np.ndarray, files: np.ndarray
) -> list[tuple[int, np.ndarray]]:
    order = np.argsort(files, kind="stable")
    strings = take_part(letters, offsets, within[order])
    names, firsts = np.unique(files[order], return_index=True)
    spans = pairwise(strings.offsets[[*firsts, len(order)]])
    return [(name, strings.letters[a:b]) for name, (a, b) in zip(names, spans, strict=True)]
