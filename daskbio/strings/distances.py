"""Plain edit distances, from rapidfuzz."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist, cpdist

from daskbio.sequences.ragged import Ragged
from daskbio.strings.strands import ONE_STRAND, flip


def paired(first: Sequence[str], second: Sequence[str]) -> np.ndarray:
    """Return the distance between each string and its partner."""
    return cpdist(first, second, scorer=Levenshtein.distance, dtype=np.int64, score_hint=32)


def to_centers(strings: Ragged, centers: Ragged, groups: np.ndarray) -> np.ndarray:
    """Return the distance from each string to the centre of its group."""
    texts = centers.to_strings()
    return paired(strings.to_strings(), [texts[group] for group in groups.tolist()])


def pair_seconds(length: Any) -> Any:
    """Estimate the time of one distance, for sizing work. It is the same on every machine."""
    return 1e-9 * (20 + length * (1 + length // 64))


@dataclass(frozen=True)
class Metric:
    """How strings are compared."""

    normalize: bool = False
    complements: np.ndarray = field(default_factory=lambda: ONE_STRAND)

    def matrix(self, rows: Ragged, columns: Ragged) -> tuple[np.ndarray, np.ndarray]:
        """Return all distances, and whether each is that of the row's reverse complement."""
        texts = columns.to_strings()
        # Given one list twice, rapidfuzz computes only half of the matrix.
        row_texts = texts if rows is columns else rows.to_strings()
        edits = cdist(row_texts, texts, scorer=Levenshtein.distance, dtype=np.int32)
        is_reversed = np.zeros(edits.shape, bool)
        if len(self.complements):
            mirrored = flip(rows, np.ones(len(edits), bool), self.complements).to_strings()
            other = cdist(mirrored, texts, scorer=Levenshtein.distance, dtype=np.int32)
            edits, is_reversed = np.minimum(edits, other), other < edits
        return self.scaled(edits, rows.lengths[:, None], columns.lengths), is_reversed

    def scaled(self, edits: np.ndarray, lengths: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Turn counts of edits into distances."""
        return edits / np.maximum(np.maximum(lengths, others), 1) if self.normalize else edits
