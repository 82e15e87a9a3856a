"""A contact map as sparse row blocks, in memory, on disk or on a cluster's workers.

The blocks follow from the map alone, so sums over them are the same wherever they run.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import dask
import numpy as np
import xarray as xr

from daskbio.core.checkpoint import Checkpoint
from daskbio.core.errors import InputError
from daskbio.core.execution import active_client, job
from daskbio.core.tasks import collect_tasks, keep_tasks, map_tasks, run_task
from daskbio.hic.kernels.sparse import merge_bins, multiply
from daskbio.hic.spill import SpilledArrays, room

R = TypeVar("R")

BLOCK_PIXELS = 2**23
MOST_EXACT_BINS = 8192
"""Up to here a sum over all pairs is quicker than the far-field approximation."""

_PAIRS_PER_PIXEL = 4
"""How many empty pairs cost as much time as a stored pixel."""
_PIXEL_BYTES = 8
_TASK_BYTES_PER_PIXEL = 32
_FIT_BYTES_PER_PIXEL = 80


class Block(NamedTuple):
    """Consecutive rows of the strict upper triangle, in compressed sparse row form."""

    first_row: int
    offsets: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, first_row: int, lengths: np.ndarray, columns: Any, values: Any) -> "Block":
        """Make a block, of the types that kernels take, from the lengths of its rows."""
        return cls(
            int(first_row),
            np.concatenate([[0], np.cumsum(lengths)]),
            np.require(columns, np.int32, ["C", "W"]),
            np.require(values, np.float32, ["C", "W"]),
        )

    def rows(self) -> np.ndarray:
        """Return the row of each pixel."""
        last_row = self.first_row + len(self.offsets) - 1
        return np.arange(self.first_row, last_row, dtype=np.int32).repeat(np.diff(self.offsets))

    def with_values(self, values: np.ndarray) -> "Block":
        """Return the block with other values, less the pixels that are then zero."""
        kept = np.flatnonzero(values)
        lengths = np.diff(np.searchsorted(kept, self.offsets))
        return Block.of(self.first_row, lengths, self.columns[kept], values[kept])


@dataclass(frozen=True)
class Matrix:
    """Handles to the blocks of a symmetric matrix."""

    lengths: np.ndarray
    """Pixels in each row."""
    edges: np.ndarray
    """The first row of each block, then the number of rows."""
    blocks: Sequence[Any]

    @property
    def size(self) -> int:
        """The number of bins."""
        return len(self.lengths)

    @property
    def pixels(self) -> int:
        """The number of stored pixels."""
        return int(self.lengths.sum())

    def map(self, function: Callable[..., R], *common: Any) -> Iterator[R]:
        """Yield ``function(block, *common)`` for each block."""
        return self.map_with(function, [()] * len(self.blocks), *common)

    def map_with(
        self, function: Callable[..., R], extras: Sequence[tuple[Any, ...]], *common: Any
    ) -> Iterator[R]:
        """Yield ``function(block, *extra, *common)`` for each block and its extra arguments."""
        if len(self.blocks) == 1 and isinstance(self.blocks[0], Block):
            return iter([function(self.blocks[0], *extras[0], *common)])
        items = [(block, *extra) for block, extra in zip(self.blocks, extras, strict=True)]
        return map_tasks(function, items, *common, task_bytes=_task_bytes(self.pixels))

    def run(self, function: Callable[..., R], *arguments: Any) -> R:
        """Return ``function(matrix, *arguments)``; with one block, all of it is one task."""
        if len(self.blocks) > 1:
            return function(self, *arguments)
        return run_task(_run_one, arguments, self.blocks[0], replace(self, blocks=()), function, ())

    def run_each(
        self, function: Callable[..., R], items: Sequence[Any], *common: Any, step: str
    ) -> list[R]:
        """Return ``function(matrix, item, *common)`` for each item, with checkpoints.

        With one block the items are parallel tasks. With more they take turns, and each spreads
        over the blocks.
        """
        if len(self.blocks) == 1:
            return collect_tasks(
                _run_one,
                [((item,),) for item in items],
                *(self.blocks[0], replace(self, blocks=()), function, common),
                step=step,
                label=step.capitalize(),
                task_bytes=_FIT_BYTES_PER_PIXEL * self.pixels,
            )
        checkpoint = Checkpoint(step)
        results = checkpoint.load() or []
        for item in items[len(results) :]:
            with job(step, len(results)):
                results.append(function(self, item, *common))
            checkpoint.save(results, final=len(results) == len(items))
        return results

    def times(self, vector: np.ndarray) -> np.ndarray:
        """Return the product of the whole symmetric matrix and a vector."""
        return sum(self.map(_times, vector), np.zeros(self.size))

    def fingerprint(self) -> float:
        """Return a number that tells this map from others, even from one with as many reads."""
        weights = np.sqrt(np.arange(1.0, self.size + 1))
        return float(weights @ self.times(weights))

    def transform(self, function: Callable[..., Block], *common: Any) -> "Matrix":
        """Return the matrix with the blocks ``function(block, *common)``."""
        return _hold(function, [(block,) for block in self.blocks], common, self.edges, self.pixels)

    def merged(self, new_bin: np.ndarray) -> "Matrix":
        """Return the matrix with bins renumbered in order. Equal numbers merge, and -1 drops."""
        kept = np.flatnonzero(new_bin >= 0)
        edges = _plan(np.bincount(new_bin[kept], self.lengths[kept]))
        starts = np.append(kept[np.searchsorted(new_bin[kept], edges[:-1])], self.size)
        items = []
        for new_rows, (start, stop) in zip(pairwise(edges), pairwise(starts), strict=True):
            first, last = np.searchsorted(self.edges, [start + 1, stop])
            items.append((new_bin, new_rows, (start, stop), *self.blocks[first - 1 : last]))
        return _hold(_merge, items, (), edges, self.pixels)

    def dense(self) -> np.ndarray:
        """Return the symmetric array; for small matrices only."""
        upper = sum(self.map(_dense, self.size), np.zeros((self.size, self.size)))
        return upper + upper.T


def load_matrix(contacts: xr.Dataset) -> Matrix:
    """Cut the pixels of a contacts Dataset into blocks, without the diagonal."""
    size = contacts.sizes["bin"]
    rows, columns, values = (contacts[name].data for name in ("bin1", "bin2", "count"))
    pieces = [rows[start : start + BLOCK_PIXELS] for start in range(0, len(rows), BLOCK_PIXELS)]
    counted = map_tasks(_count_rows, pieces, size, task_bytes=_task_bytes(len(rows)))
    lengths = sum(counted, np.zeros(size, np.int64))
    edges, offsets = _plan(lengths), np.concatenate([[0], np.cumsum(lengths)])
    items = []
    for first, last in pairwise(edges):
        span = slice(offsets[first], offsets[last])
        items.append((first, lengths[first:last], columns[span], values[span]))
    return _hold(_load, items, (size,), edges, len(rows))


def _plan(lengths: np.ndarray) -> np.ndarray:
    """Return the edges of blocks of about equal work."""
    size = len(lengths)
    work = np.cumsum(lengths + min(size, MOST_EXACT_BINS) / (2 * _PAIRS_PER_PIXEL))
    count = int(np.ceil(work[-1] / BLOCK_PIXELS))
    inner = np.searchsorted(work, np.arange(1, count) * work[-1] / count)
    return np.unique([0, *inner, size])


def _task_bytes(pixels: int) -> int:
    return _TASK_BYTES_PER_PIXEL * min(pixels, BLOCK_PIXELS)


def _hold(
    function: Callable[..., Block],
    items: Sequence[tuple[Any, ...]],
    common: tuple[Any, ...],
    edges: np.ndarray,
    pixels: int,
) -> Matrix:
    if active_client() is not None or _PIXEL_BYTES * pixels < room():
        blocks = keep_tasks(function, items, *common, task_bytes=_task_bytes(pixels))
    else:
        calls = [(function, *item) for item in items]
        spilled = map_tasks(_spill, calls, *common, task_bytes=_task_bytes(pixels))
        blocks = [dask.delayed(_restore)(*handle) for handle in spilled]
    matrix = Matrix(np.zeros(0, np.int64), edges, blocks)
    return replace(matrix, lengths=np.concatenate(list(matrix.map(_lengths))))


def _spill(function: Callable[..., Block], *arguments: Any) -> tuple[int, SpilledArrays]:
    block = function(*arguments)
    return block.first_row, SpilledArrays(block[1:])


def _restore(first_row: int, arrays: SpilledArrays) -> Block:
    return Block(first_row, *arrays)


def _run_one(
    own: tuple[Any, ...],
    block: Block,
    outline: Matrix,
    function: Callable[..., R],
    common: tuple[Any, ...],
) -> R:
    return function(replace(outline, blocks=[block]), *own, *common)


def _count_rows(rows: np.ndarray, size: int) -> np.ndarray:
    if rows[0] < 0 or rows[-1] >= size or (rows[1:] < rows[:-1]).any():
        raise InputError("bin1 of the contacts must hold bin numbers in rising order.")
    return np.diff(np.searchsorted(rows, np.arange(size + 1, dtype=rows.dtype)))


def _load(first_row: int, lengths: np.ndarray, columns: Any, values: Any, size: int) -> Block:
    block = Block.of(first_row, lengths, columns, values)
    if len(columns) and not ((block.columns >= block.rows()).all() and columns.max() < size):
        raise InputError("bin2 of the contacts must hold bin numbers, none of them below bin1.")
    if len(values) and not (block.values.min() >= 0 and np.isfinite(block.values.max())):
        raise InputError("The contacts hold negative, infinite or NaN counts.")
    rows = (first_row, first_row + len(lengths))
    return _merge(np.arange(size), rows, rows, block)


def _merge(
    new_bin: np.ndarray, new_rows: tuple[int, int], rows: tuple[int, int], *sources: Block
) -> Block:
    block = _cut(sources, *rows)
    slots, lengths = np.full(len(new_bin), -1, np.int32), np.zeros(len(new_bin), np.int64)
    columns, values = np.empty_like(block.columns), np.zeros(len(block.values), np.float32)
    count = merge_bins(
        *block, np.require(new_bin, np.int32, ["C", "W"]), slots, lengths, columns, values
    )
    columns.resize(count, refcheck=False)
    values.resize(count, refcheck=False)
    return Block.of(new_rows[0], lengths[slice(*new_rows)], columns, values)


def _cut(blocks: Sequence[Block], start: int, stop: int) -> Block:
    """Return a range of rows of consecutive blocks."""
    pieces = []
    for block in blocks:
        offsets = block.offsets[max(start - block.first_row, 0) : stop - block.first_row + 1]
        span = slice(offsets[0], offsets[-1])
        pieces.append((np.diff(offsets), block.columns[span], block.values[span]))
    joined = pieces[0] if len(pieces) == 1 else map(np.concatenate, zip(*pieces, strict=True))
    return Block.of(start, *joined)


def _lengths(block: Block) -> np.ndarray:
    return np.diff(block.offsets)


def _times(block: Block, vector: np.ndarray) -> np.ndarray:
    product = np.zeros(len(vector))
    multiply(*block, np.require(vector, np.float64, ["C", "W"]), product)
    return product


def _dense(block: Block, size: int) -> np.ndarray:
    upper = np.zeros((size, size))
    upper[block.rows(), block.columns] = block.values
    return upper
