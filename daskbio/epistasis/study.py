"""A panel with its genotypes packed to two bits, in blocks that tasks can take as arguments.

The blocks stay in memory where they fit, go to scratch files where they do not, and stay with
the workers on a cluster.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from daskbio.core.execution import active_client, memory_budget
from daskbio.core.files import scratch_folder
from daskbio.core.tasks import collect_tasks, keep_tasks, run_task
from daskbio.epistasis.calls import BLOCK_CALLS, Genotypes, snps_per_block
from daskbio.epistasis.filters import Panel
from daskbio.epistasis.kernels.packing import pack_calls
from daskbio.epistasis.kernels.tiles import TILE_SNPS
from daskbio.epistasis.statistics import count_tables, plain

R = TypeVar("R")

_BLOCK_BYTES = 52_000_000
_THINNED_WORDS = 64
_TAKEN_BYTES = 16_000_000
"""Packed genotypes that one task about given sets receives."""


class Part(NamedTuple):
    """SNPs of neighbouring rank in one block. A task gets their bits from `open_block`."""

    block: Any
    rows: slice
    snps: np.ndarray


@dataclass(frozen=True, eq=False)
class Study:
    """A panel, ready for sweeps."""

    panel: Panel
    members: list[np.ndarray]
    """The SNPs of each block, by rank."""
    blocks: list[Any]
    """As task arguments."""
    rank: np.ndarray
    """Each SNP's place by number of carriers. The rarest member of a set is the cheapest pivot."""
    local_blocks: list[Any] | None
    """The blocks, if this process can read them itself."""

    @property
    def n_variants(self) -> int:
        """The number of SNPs."""
        return len(self.rank)

    @property
    def n_samples(self) -> int:
        """The number of samples."""
        return len(self.panel.is_case)

    @cached_property
    def is_case(self) -> np.ndarray:
        """1 for a case, 0 for a control."""
        return self.panel.is_case.astype(np.uint8)

    @property
    def singles(self) -> np.ndarray:
        """The table of each SNP alone."""
        return self.panel.counts[:, :, :3].astype(np.int32)

    @property
    def block_bytes(self) -> int:
        """The size of the largest block."""
        return max(map(len, self.members)) * _row_bytes(self.n_samples)

    @cached_property
    def _homes(self) -> np.ndarray:
        homes = np.empty((2, self.n_variants), np.int64)
        for block, members in enumerate(self.members):
            homes[0, members], homes[1, members] = block, np.arange(len(members))
        return homes

    def parts(self, most: int) -> list[Part]:
        """Cut the blocks into parts of at most so many SNPs, in whole tiles."""
        parts = []
        for block, members in zip(self.blocks, self.members, strict=True):
            count = -(-len(members) // most)
            size = min(most, -(-len(members) // (count * TILE_SNPS)) * TILE_SNPS)
            for start in range(0, len(members), size):
                parts.append(Part(block, slice(start, start + size), members[start : start + size]))
        return parts

    def take(self, snps: np.ndarray) -> np.ndarray:
        """Return the bits of some SNPs."""
        homes, rows = self._homes[:, np.asarray(snps, np.int64)]
        touched = np.unique(homes)
        blocks = self.local_blocks or self.blocks
        wanted = [(blocks[home], rows[homes == home]) for home in touched]
        if self.local_blocks:
            parts: Any = (_rows(*request) for request in wanted)
        else:
            parts = collect_tasks(_rows, wanted)
        bits = np.empty((len(homes), 2, _row_bytes(self.n_samples) // 16), np.uint64)
        for home, part in zip(touched, parts, strict=True):
            bits[homes == home] = part
        return bits

    def take_thinned(self, snps: np.ndarray) -> tuple[np.ndarray, int]:
        """Return the bits of some SNPs in a few thousand spread samples, and how many those are."""
        firsts = np.arange(0, self.n_samples, 64)
        stride = -(-len(firsts) // _THINNED_WORDS)
        step = max(1, _TAKEN_BYTES // _row_bytes(self.n_samples))
        parts = [
            self.take(snps[start : start + step])[:, :, ::stride].copy()
            for start in range(0, max(len(snps), 1), step)
        ]
        return np.concatenate(parts), int(np.minimum(self.n_samples - firsts[::stride], 64).sum())

    def subset(self, snps: np.ndarray) -> "Study":
        """Return a study of a few SNPs, numbered anew, in this process's memory."""
        panel = self.panel.take(snps)
        members = np.argsort(rank := _rank(panel))
        blocks = [self.take(snps[members])]
        return Study(panel, [members], blocks, rank, blocks)

    def map_sets(
        self, function: Callable[..., R], sets: np.ndarray, *common: Any, most: int, **options: Any
    ) -> list[R]:
        """Run ``function(bits, rows, snps, *common)`` on batches of at most `most` sets, as tasks.

        `rows` has the sets as rows of `bits`, whose SNPs are `snps`.
        """
        size = max(1, min(most, _TAKEN_BYTES // (_row_bytes(self.n_samples) * sets.shape[1])))
        starts = range(0, max(len(sets), 1), size)

        def batches() -> Iterator[tuple[np.ndarray, ...]]:
            for start in starts:
                snps, rows = np.unique(sets[start : start + size], return_inverse=True)
                yield self.take(snps), rows.reshape(-1, sets.shape[1]), snps

        return collect_tasks(function, batches(), *common, weights=[1] * len(starts), **options)

    def tables(self, sets: np.ndarray) -> np.ndarray:
        """Count the table of each set."""
        return np.concatenate(self.map_sets(_tables, sets, self.is_case, most=2**15))


@contextmanager
def prepare(panel: Panel) -> Iterator[Study]:
    """Pack a panel's genotypes, for the length of a ``with`` block."""
    snps, samples = panel.genotypes.shape
    rank, row_bytes = _rank(panel), _row_bytes(samples)
    members = divide(rank, samples)
    task_bytes = len(members[0]) * row_bytes + 4 * BLOCK_CALLS
    if active_client():
        blocks = keep_tasks(_pack_block, members, panel.genotypes, None, task_bytes=task_bytes)
        # One block is small enough to copy, which spares a round trip for every `take`.
        copies = [run_task(open_block, blocks[0])] if len(blocks) == 1 else None
        yield Study(panel, members, blocks, rank, copies)
        return
    spills = len(members) > 1 and snps * row_bytes > memory_budget() // 4
    folder = scratch_folder() if spills else None
    try:
        blocks = collect_tasks(
            _pack_block, members, panel.genotypes, folder, label="Packing", task_bytes=task_bytes
        )
        yield Study(panel, members, blocks, rank, blocks)
    finally:
        if folder is not None:
            shutil.rmtree(folder, ignore_errors=True)


def divide(rank: np.ndarray, samples: int) -> list[np.ndarray]:
    """Cut the SNPs into blocks of neighbours in the file, each sorted by rank."""
    most = max(1, _BLOCK_BYTES // _row_bytes(samples) // TILE_SNPS) * TILE_SNPS
    spans = np.array_split(np.arange(len(rank)), -(-len(rank) // most))
    return [span[np.argsort(rank[span])] for span in spans]


def open_block(block: np.ndarray | Path) -> np.ndarray:
    """Return the bits of a block, inside a task."""
    return np.asarray(np.load(block, mmap_mode="c")) if isinstance(block, Path) else block


def pack(calls: np.ndarray) -> np.ndarray:
    """Return uint64 bits by SNP, plane (low, high) and word; a missing call sets both planes."""
    bits = np.zeros((len(calls), 2, _row_bytes(calls.shape[1]) // 16), np.uint64)
    pack_calls(plain(calls, np.int8), bits)
    return bits


def unpack(bits: np.ndarray, n_samples: int) -> np.ndarray:
    """Return the int8 calls of some bits, -1 where missing."""
    planes = np.unpackbits(plain(bits).view(np.uint8), axis=2, count=n_samples, bitorder="little")
    low, high = planes.view(np.int8).swapaxes(0, 1)
    return (low + high + high) | -(low & high)


def _rank(panel: Panel) -> np.ndarray:
    return np.argsort(np.argsort(panel.counts[:, :, 1:].sum(axis=(1, 2)), kind="stable"))


def _row_bytes(samples: int) -> int:
    return 16 * -(-samples // 64)


def _pack_block(snps: np.ndarray, genotypes: Genotypes, folder: Path | None) -> np.ndarray | Path:
    samples = genotypes.shape[1]
    bits = np.empty((len(snps), 2, _row_bytes(samples) // 16), np.uint64)
    in_file_order, step = np.argsort(snps), snps_per_block(samples)
    for start in range(0, len(snps), step):
        rows = in_file_order[start : start + step]
        bits[rows] = pack(genotypes.read(snps[rows]))
    if folder is None:
        return bits
    np.save(path := folder / f"{snps.min()}.npy", bits)
    return path


def _rows(block: np.ndarray | Path, rows: np.ndarray) -> np.ndarray:
    return open_block(block)[rows]


def _tables(bits: np.ndarray, rows: np.ndarray, _: np.ndarray, is_case: np.ndarray) -> np.ndarray:
    return count_tables(bits, is_case, rows)
