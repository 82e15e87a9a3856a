"""The sequences that a search sees: all of a small input, or a random part of a large one."""

from operator import iadd
from typing import NamedTuple

import numpy as np

from daskbio.core.seeds import generator
from daskbio.motifs.cleaning import without_duplicates, without_repeats
from daskbio.motifs.settings import Settings
from daskbio.motifs.source import Cutting, Frame, Source
from daskbio.motifs.text import Text, join
from daskbio.sequences.alphabets import Alphabet


class Cleaned(NamedTuple):
    """A text without duplicates and repeats, and counts of what was erased."""

    text: Text
    dropped: dict[str, int]


def draw(source: Source, cutting: Cutting, letters: int, seed: int) -> Text:
    """Return pieces with about this many letters in all, or every piece if there are fewer."""
    share = letters / source.offsets[-1]
    parts = source.fold(
        _draw_from_block,
        *(source.alphabet, cutting, share, seed),
        combine=iadd,
        initial=[],
        step="sample",
        label="Sampling",
    )
    return join([Text._make([*arrays, source.alphabet]) for arrays in parts])


def clean(text: Text, settings: Settings) -> Cleaned:
    """Erase duplicates and repeats, and leave out the pieces that then hold no window."""
    distinct = without_duplicates(text, settings.strands)
    cleaned = without_repeats(distinct, settings)
    before, between, after = text.known(), distinct.known(), cleaned.known()
    dropped = {
        "duplicated sequences, from the search only": int(np.count_nonzero(before > between)),
        "letters in repeats and copies, from the search only": int((between - after).sum()),
    }
    return Cleaned(cleaned.take(np.flatnonzero(after >= settings.min_width)), dropped)


def _draw_from_block(
    letters: np.ndarray, frame: Frame, alphabet: Alphabet, cutting: Cutting, share: float, seed: int
) -> list[tuple[np.ndarray, ...]]:
    text = frame.pieces(letters, alphabet, cutting)
    if share < 1:
        chances = generator(seed, "sample", frame.number).random(len(text.starts))
        text = text.take(np.flatnonzero(chances < share))
    return [text[:3]]
