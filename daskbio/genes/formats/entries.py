"""What every reader returns: a sparse matrix whose axes carry the file's own names."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from daskbio.core.errors import LimitError
from daskbio.core.execution import memory_budget
from daskbio.genes.formats.columns import NO_NAME
from daskbio.genes.matrices import from_entries

_ENTRIES_PER_MERGE = 2**20
_BYTES_PER_ENTRY = 48
"""While entries are merged and then joined."""


@dataclass
class Axis:
    """Names in the order in which a file first gives them."""

    positions: dict[str, int] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    """The symbol or disease name that the file gives beside an identifier."""

    def encode(self, names: Iterable[str], labels: Iterable[str] | None = None) -> np.ndarray:
        """Return the position of each name, adding those that are new."""
        codes, distinct = pd.factorize(np.asarray(names, object))
        if labels is not None:
            first = np.asarray(labels, object)[np.unique(codes, return_index=True)[1]]
            for name, label in zip(distinct, first, strict=True):
                if label not in NO_NAME:
                    self.labels.setdefault(name, label)
        found = [self.positions.setdefault(name, len(self.positions)) for name in distinct]
        return np.array(found, np.int32)[codes]

    @property
    def names(self) -> list[str]:
        """All names, in order."""
        return list(self.positions)


class Entries:
    """Collects a file's entries. A repeated entry counts once, with its greatest weight."""

    def __init__(self, *, undirected: bool = False) -> None:
        self.rows = Axis()
        self.columns = self.rows if undirected else Axis()
        self.dropped: Counter[str] = Counter()
        self._merged = csr_array((0, 0), dtype=np.float32)
        self._waiting: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._added = 0

    def keep(self, frame: pd.DataFrame, unwanted: Iterable[bool], reason: str) -> pd.DataFrame:
        """Return the other rows of a frame, and count the unwanted ones."""
        mask = np.asarray(unwanted, bool)
        self.dropped[reason] += int(mask.sum())
        return frame[~mask] if mask.any() else frame

    def keep_filled(self, frame: pd.DataFrame, *columns: int) -> pd.DataFrame:
        """Return the rows that have all their identifiers."""
        is_blank = np.any([frame[column].isin(NO_NAME) for column in columns], axis=0)
        return self.keep(frame, is_blank, "rows without an identifier")

    def add(self, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray | None = None) -> None:
        """Add entries by their positions on the two axes."""
        if self.rows is self.columns:
            rows, columns = np.minimum(rows, columns), np.maximum(rows, columns)
        weights = np.ones(len(rows)) if weights is None else weights
        self._waiting.append((rows, columns, weights.astype(np.float32)))
        self._added += len(rows)
        if sum(len(part[0]) for part in self._waiting) >= _ENTRIES_PER_MERGE:
            self.matrix()

    def matrix(self) -> csr_array:
        """Return all entries so far; an undirected edge appears once."""
        shape = len(self.rows.positions), len(self.columns.positions)
        self._merged.resize(shape)
        if self._waiting:
            rows, columns, weights = map(np.concatenate, zip(*self._waiting, strict=True))
            self._waiting.clear()
            self._merged = self._merged.maximum(from_entries(rows, columns, shape, weights))
        if self._merged.nnz * _BYTES_PER_ENTRY > memory_budget():
            raise LimitError(
                f"A file has over {self._merged.nnz:,} distinct entries, more than fit in the "
                "memory limit. Raise --memory-limit, or leave out the weakest entries."
            )
        return self._merged

    @property
    def repeats(self) -> int:
        """How many entries repeated an earlier one."""
        return self._added - self.matrix().nnz
