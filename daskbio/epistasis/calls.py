"""Genotype calls that a task can read in any selection, wherever they and the task are."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from dask.tokenize import tokenize

from daskbio.epistasis.kernels.calls import count_other_allele, gather_samples

Selection = slice | np.ndarray | Sequence[int]

BLOCK_CALLS = 2**23
"""Calls handled at once wherever a whole matrix might not fit in memory."""
ALL = slice(None)


class Source(ABC):
    """A matrix of calls, SNPs by samples."""

    shape: tuple[int, int]
    dtype, ndim = np.dtype(np.int8), 2

    @abstractmethod
    def read_span(self, snps: np.ndarray, start: int, stop: int) -> np.ndarray:
        """Return a new C-ordered array of these SNPs, for the samples from `start` to `stop`."""

    def read(self, snps: Selection, samples: Selection = ALL) -> np.ndarray:
        """Return a new C-ordered array of any SNPs and samples, in the order given."""
        rows, columns = _indices(snps, self.shape[0]), _indices(samples, self.shape[1])
        if not (len(rows) and len(columns)):
            return np.empty((len(rows), len(columns)), np.int8)
        start, stop = int(columns.min()), int(columns.max()) + 1
        is_span = stop - start == len(columns) and bool((np.diff(columns) == 1).all())
        step = snps_per_block(stop - start)
        if is_span and len(rows) <= step:
            return self.read_span(rows, start, stop)
        calls = np.empty((len(rows), len(columns)), np.int8)
        # In file order, so that a stored chunk is decoded once and not once per block.
        order = np.argsort(rows, kind="stable")
        for first in range(0, len(rows), step):
            places = order[first : first + step]
            block = self.read_span(rows[places], start, stop)
            if not is_span:
                span, block = block, np.empty((len(block), len(columns)), np.int8)
                gather_samples(span, columns - start, block)
            calls[places] = block
        return calls

    def __getitem__(self, selection: tuple[slice, slice]) -> np.ndarray:
        return self.read(*selection)

    def to_dask(self) -> Any:
        """Return a Dask array of the calls, from which `source_behind` gets this source back."""
        import dask.array as da

        chunks = (snps_per_block(self.shape[1]), -1)
        return da.from_array(self, chunks=chunks, meta=np.empty((0, 0), np.int8), fancy=False)

    def load_if_small(self) -> Any:
        """Return the calls in memory if that is cheaper than a Dask array, and else as one."""
        return self.read(ALL) if np.prod(self.shape) <= 4 * BLOCK_CALLS else self.to_dask()


class InMemory(Source):
    """Calls in a numpy array."""

    def __init__(self, calls: np.ndarray) -> None:
        self.calls, self.shape = np.ascontiguousarray(calls, np.int8), calls.shape

    def read_span(self, snps: np.ndarray, start: int, stop: int) -> np.ndarray:
        """Copy the calls."""
        return np.ascontiguousarray(self.calls[snps, start:stop])

    def __sizeof__(self) -> int:
        return self.calls.nbytes

    def __dask_tokenize__(self) -> Any:
        return tokenize(self.calls)


class Stacked(Source):
    """Several sources of the same samples, one after another."""

    def __init__(self, parts: Sequence[Source]) -> None:
        self.parts = parts
        self.starts = np.cumsum([0, *(part.shape[0] for part in parts)])
        self.shape = int(self.starts[-1]), parts[0].shape[1]

    def read_span(self, snps: np.ndarray, start: int, stop: int) -> np.ndarray:
        """Read each SNP from its part."""
        calls = np.empty((len(snps), stop - start), np.int8)
        homes = np.searchsorted(self.starts, snps, side="right") - 1
        for home in np.unique(homes):
            own = homes == home
            calls[own] = self.parts[home].read(snps[own] - self.starts[home], slice(start, stop))
        return calls

    def __sizeof__(self) -> int:
        return sum(part.__sizeof__() for part in self.parts)

    def __dask_tokenize__(self) -> Any:
        return tokenize(*self.parts)


@dataclass(frozen=True, eq=False)
class Genotypes(Source):
    """Some SNPs and samples of a source. Flipped SNPs count the other allele than it does."""

    source: Source
    snps: np.ndarray
    samples: np.ndarray
    is_flipped: np.ndarray
    ploidy: int = 2

    @classmethod
    def of(cls, source: Source) -> Self:
        """View a whole source as it is."""
        snps, samples = source.shape
        return cls(source, np.arange(snps), np.arange(samples), np.zeros(snps, bool))

    @property
    def shape(self) -> tuple[int, int]:  # type: ignore[override]
        """The numbers of SNPs and samples."""
        return len(self.snps), len(self.samples)

    def take(self, snps: Selection = ALL, samples: Selection = ALL) -> Self:
        """View some of these SNPs and samples, in the order given."""
        return dataclasses.replace(
            self,
            snps=self.snps[snps],
            samples=self.samples[samples],
            is_flipped=self.is_flipped[snps],
        )

    def read(self, snps: Selection, samples: Selection = ALL) -> np.ndarray:
        """Return a new C-ordered array of any SNPs and samples, in the order given."""
        calls = self.source.read(self.snps[snps], self.samples[samples])
        count_other_allele(calls, np.array(self.is_flipped[snps]), self.ploidy)
        return calls

    def read_span(self, snps: np.ndarray, start: int, stop: int) -> np.ndarray:
        """Read a range of samples."""
        return self.read(snps, slice(start, stop))

    def __sizeof__(self) -> int:
        return self.source.__sizeof__() + self.snps.nbytes + self.samples.nbytes


def source_behind(calls: Any) -> Source | None:
    """Return the source of a numpy array, or of an unchanged array from `Source.to_dask`."""
    if isinstance(calls, np.ndarray):
        return InMemory(calls)
    key = f"original-{calls.name}"
    original = calls.dask.layers.get(key, {}).get(key)
    return original if isinstance(original, Source) else None


def snps_per_block(samples: int) -> int:
    """Return how many SNPs make a block of `BLOCK_CALLS`."""
    return max(1, BLOCK_CALLS // max(1, samples))


def snp_blocks(shape: Sequence[int]) -> list[slice]:
    """Cut the SNPs of a matrix into blocks of `BLOCK_CALLS`."""
    step = snps_per_block(shape[1])
    return [slice(start, min(start + step, shape[0])) for start in range(0, shape[0], step)]


def _indices(selection: Selection, size: int) -> np.ndarray:
    if isinstance(selection, slice):
        return np.arange(*selection.indices(size))
    indices = np.asarray(selection, np.int64)
    if len(indices) and not 0 <= indices.min() <= indices.max() < size:
        raise IndexError(f"An index is outside the range from 0 to {size}.")
    return indices
