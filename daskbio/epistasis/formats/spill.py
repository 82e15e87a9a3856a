"""Gather a stream of calls: in memory while they fit, and otherwise in scratch files."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from daskbio.core.execution import memory_budget
from daskbio.core.files import WorkerFile, scratch_folder
from daskbio.core.tasks import map_tasks
from daskbio.epistasis.calls import BLOCK_CALLS, InMemory, Source, snp_blocks, source_behind
from daskbio.epistasis.dataset import checked_calls
from daskbio.epistasis.formats.packed import MAGIC, PackedFile, pack


def gather_snps(blocks: Iterable[np.ndarray]) -> Any:
    """Join blocks of SNPs into a numpy array, or into a Dask array if they are too many."""
    blocks = iter(blocks)
    held, room = [], _room()
    for block in blocks:
        held.append(block)
        room -= block.nbytes
        if room < 0:
            return _spill(chain(_drain(held), blocks), block.shape[1]).to_dask()
    return np.concatenate(held) if held else np.empty((0, 0), np.int8)


def transposed(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Take blocks of samples by columns, and yield blocks of columns by all samples."""
    held: list[np.ndarray] = []
    files: list[tuple[Path, int]] = []
    room = _room()
    for block in blocks:
        held.append(block)
        room -= block.nbytes
        if room < 0:
            path = (files[0][0].parent if files else scratch_folder()) / f"{len(files)}.cells"
            files.append((path, sum(map(len, held))))
            with path.open("wb") as handle:
                for columns in snp_blocks((block.shape[1], files[-1][1])):
                    handle.write(_columns(held, columns).data)
            # An empty block keeps the shape and type, should no more come.
            held, room = [block[:0].copy()], _room()
    if not held:
        return
    samples = sum(map(len, held)) + sum(rows for _, rows in files)
    dtype = held[0].dtype
    for columns in snp_blocks((held[0].shape[1], samples)):
        width = columns.stop - columns.start
        parts = [
            np.fromfile(path, dtype, width * rows, offset=columns.start * rows * dtype.itemsize)
            for path, rows in files
        ]
        yield np.hstack([*(part.reshape(width, -1) for part in parts), _columns(held, columns)])
    for path, _ in files:
        path.unlink()


def source_of(study: xr.Dataset) -> Source:
    """Return the study's calls as a source. A Dask array made elsewhere is computed once."""
    calls = study["genotype"].transpose("variant", "sample").data
    if isinstance(calls, np.ndarray) and calls.dtype != np.int8:
        calls = checked_calls(calls)
    if source := source_behind(calls):
        return source
    step = max(1, min(calls.chunksize[0], 4 * BLOCK_CALLS // max(1, calls.shape[1])))
    parts = [calls[start : start + step] for start in range(0, len(calls), step)]
    blocks = map_tasks(checked_calls, parts, task_bytes=8 * BLOCK_CALLS)
    source = source_behind(gather_snps(blocks))
    assert source is not None
    return source


def on_disk(source: Source) -> Source:
    """Move calls that are in memory to a scratch file."""
    if not isinstance(source, InMemory):
        return source
    return _spill(map(source.read, snp_blocks(source.shape)), source.shape[1])


def _room() -> int:
    return min(memory_budget() // 8, 16 * BLOCK_CALLS)


def _columns(blocks: list[np.ndarray], columns: slice) -> np.ndarray:
    return np.ascontiguousarray(np.concatenate([block[:, columns] for block in blocks]).T)


def _drain(held: list[np.ndarray]) -> Iterator[np.ndarray]:
    while held:
        yield held.pop(0)


def _spill(blocks: Iterable[np.ndarray], samples: int) -> Source:
    path, digest, snps = scratch_folder() / "calls.bed", hashlib.sha256(), 0
    with path.open("wb") as handle:
        handle.write(MAGIC)
        for block in blocks:
            packed = pack(block).data
            handle.write(packed)
            digest.update(packed)
            snps += len(block)
    # Marked by content, so that a second run finds the checkpoints of the first.
    return PackedFile(WorkerFile.of(path, digest.hexdigest()[:32]), (snps, samples))
