"""Entries that name a chromosome and a position on each side."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from daskbio.core.errors import InputError
from daskbio.hic.formats.source import Pixels
from daskbio.hic.spill import Spool

_POSITION_BITS = 40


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

    def pixels(self, bins: pd.DataFrame) -> Iterator[Pixels]:
        """Yield the entries with each locus replaced by the bin that holds it."""
        starts = self.encode(bins["chrom"], bins["start"].to_numpy())
        order = np.argsort(starts)
        starts = starts[order]
        for *sides, values in self._entries:
            first, second = (order[np.searchsorted(starts, side, "right") - 1] for side in sides)
            yield Pixels(first, second, values)
