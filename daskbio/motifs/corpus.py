"""A text made ready for scanning, and the lists of windows that scans return."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from daskbio.motifs.background import Background
from daskbio.motifs.kernels.em import score_windows
from daskbio.motifs.kernels.hits import LANES, SCORE_UNIT, are_known, find_hits
from daskbio.motifs.kernels.layout import erase, pack_words
from daskbio.motifs.text import Text

_NEVER = np.iinfo(np.int16).max


class Windows(NamedTuple):
    """Windows in order of position: leftmost position, strand (1 for reverse) and piece."""

    starts: np.ndarray
    strands: np.ndarray
    pieces: np.ndarray

    def take(self, rows: np.ndarray) -> "Windows":
        """Select by index or mask."""
        return Windows(self.starts[rows], self.strands[rows], self.pieces[rows])


class Room(NamedTuple):
    """The windows of each piece, the number of pieces with any, and the windows of all."""

    by_piece: np.ndarray
    pieces: int
    windows: int


class Corpus:
    """A text with its background. Erasing changes the text in place."""

    def __init__(self, text: Text, strands: int, background: Background | None = None) -> None:
        self.text, self.strands, self.unknown = text, strands, text.alphabet.unknown
        self.known = text.known()
        self._rooms: dict[int, Room] = {}
        self._zeros = np.zeros(len(text.codes), np.int16)
        self.surprisal = self._zeros if background is None else background.surprisal(text)
        self._word_size = 4 if text.alphabet.is_nucleic else 1
        self._words = pack_words(text.codes) if text.alphabet.is_nucleic else text.codes

    def room(self, width: int) -> Room:
        """Return about how many windows of this width there are, on all strands."""
        if width not in self._rooms:
            room = np.maximum(self.known - (width - 1), 0) * self.strands
            self._rooms[width] = Room(room, int(np.count_nonzero(room)), int(room.sum()))
        return self._rooms[width]

    def erase(self, windows: Windows, width: int, margin: int = 0) -> None:
        """Make the letters of these windows, and of a margin around them, unknown."""
        starts = np.maximum(windows.starts - margin, self.text.starts[windows.pieces])
        ends = np.minimum(windows.starts + width + margin, self.text.ends[windows.pieces])
        erase(self.text.codes, starts, ends, self.unknown)
        self.known, self._rooms = self.text.known(), {}

    def whole(self, starts: np.ndarray, width: int) -> np.ndarray:
        """Tell which windows hold only known letters."""
        return are_known(self.text.codes, starts, width, self.unknown)

    def both_ways(self, matrix: np.ndarray) -> list[np.ndarray]:
        """Return a matrix as it reads along the text, for each strand."""
        return [matrix, matrix[::-1, ::-1]][: self.strands]

    def score(self, matrix: np.ndarray, windows: Windows) -> np.ndarray:
        """Return the log ratio of motif to background for each window."""
        logs = np.array(self.both_ways(np.log(matrix)))
        return score_windows(self.text.codes, self.surprisal, windows.starts, windows.strands, logs)

    def likely(self, matrix: np.ndarray, least: float) -> Windows:
        """Return the windows whose log ratio of motif to background is about `least` or more."""
        scores = np.rint(np.log(matrix) * SCORE_UNIT)
        return next(self._scan([scores], [round(least * SCORE_UNIT)], self.surprisal))[0]

    def matching(
        self, matrices: Sequence[np.ndarray], thresholds: Sequence[int]
    ) -> Iterator[tuple[Windows, np.ndarray]]:
        """Yield for each integer matrix the windows that reach its threshold, and their scores."""
        batch = LANES // self.strands
        for first in range(0, len(matrices), batch):
            part = slice(first, first + batch)
            yield from self._scan(matrices[part], thresholds[part], self._zeros)

    def _scan(
        self, matrices: Sequence[np.ndarray], thresholds: Sequence[int], surprisal: np.ndarray
    ) -> Iterator[tuple[Windows, np.ndarray]]:
        least = np.full(LANES, _NEVER, np.int16)
        least[: len(matrices) * self.strands] = np.repeat(thresholds, self.strands)
        tables, width = self._tables(matrices), len(matrices[0])
        capacity, count = 0, len(self._words) // 8
        while count > capacity:
            capacity, hits = count, np.empty((count, 3), np.int32)
            count = int(
                find_hits(self._words, surprisal, tables, self._word_size, width, least, hits)
            )
        for number, matrix in enumerate(matrices):
            own = hits[:count]
            if len(matrices) > 1:
                own = own[own[:, 1] // self.strands == number]
            starts = own[:, 0].astype(np.int64)
            whole = self.whole(starts, len(matrix))
            starts, strands = starts[whole], own[:, 1][whole] & (self.strands - 1)
            pieces = np.searchsorted(self.text.starts, starts, side="right") - 1
            yield Windows(starts, strands.astype(np.uint8), pieces), own[:, 2][whole]

    def _tables(self, matrices: Sequence[np.ndarray]) -> np.ndarray:
        """Return the score of each word, by its place in the window and by lane."""
        groups = -(-max(map(len, matrices)) // self._word_size)
        columns = np.zeros((groups * self._word_size, self.unknown + 1, LANES), np.int16)
        lanes = (scores for matrix in matrices for scores in self.both_ways(matrix))
        for lane, scores in enumerate(lanes):
            columns[: len(scores), : self.unknown, lane] = scores
        if self._word_size == 1:
            return columns
        pairs = (columns[::2, :4, None] + columns[1::2, None, :4]).reshape(-1, 16, LANES)
        return (pairs[::2, :, None] + pairs[1::2, None]).reshape(groups, 256, LANES)
