"""Entries that name a chromosome and a position on each side."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from daskbio.core.errors import InputError
from daskbio.hic.formats.source import Pixels
from daskbio.hic.spill import Spool

_POSITION_BITS = 40
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Loci:
    """Collects entries while the chromosomes and their lengths are still unknown."""

    def __init__(self) -> None:
        self.reach: dict[str, int] = {}
        """The furthest position seen on each chromosome."""
        self._codes: dict[str, int] = {}
        self._entries = Spool()

    def encode(self, names: pd.Series, positions: np.ndarray) -> np.ndarray:
        """Return one number for each chromosome and position."""
        local, distinct = pd.factorize(names)
        if "" in distinct:
            raise InputError(f"Line {(names == '').idxmax()} of the contacts has no chromosome.")
        furthest = np.zeros(len(distinct), np.int64)
        np.maximum.at(furthest, local, positions)
        for name, position in zip(distinct, furthest.tolist(), strict=True):
            self._codes.setdefault(name, len(self._codes))
            self.reach[name] = max(self.reach.get(name, 0), position)
        codes = np.array([self._codes[name] for name in distinct], np.int64)
        return codes[local] << _POSITION_BITS | positions

    def add(self, first: np.ndarray, second: np.ndarray, values: np.ndarray) -> None:
        """Keep a batch of encoded entries."""
        self._entries.append(first, second, values)

    def is_mirrored(self) -> bool:
        """Tell whether every entry is listed a second time with its two sides exchanged."""
        balance = 0
        for first, second, values in self._entries:
            # The checksums of the two orders cancel only if they hold the same entries.
            mixed = values.astype(np.float64).view(np.uint64)
            for side in (np.minimum(first, second), np.maximum(first, second)):
                mixed = (mixed ^ mixed >> 32 ^ side.view(np.uint64)) * _MIXER
            mixed ^= mixed >> 32
            balance += int(mixed[first < second].sum()) - int(mixed[first > second].sum())
        return balance % 2**64 == 0

    def pixels(self, bins: pd.DataFrame, *, one_order: bool = False) -> Iterator[Pixels]:
        """Yield the entries with each locus replaced by the bin that holds it."""
        starts = self.encode(bins["chrom"], bins["start"].to_numpy())
        order = np.argsort(starts)
        starts = starts[order]
        for *sides, values in self._entries:
            first, second = (order[np.searchsorted(starts, side, "right") - 1] for side in sides)
            yield Pixels(first, second, values * (sides[0] <= sides[1]) if one_order else values)
