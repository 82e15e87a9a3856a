"""Erasing what would pass for a motif and is none: duplicates, copies and tandem repeats."""

import numpy as np

from daskbio.motifs.kernels.layout import erase
from daskbio.motifs.kernels.repeats import SHORT_PIECE, erase_copies, erase_tandem_repeats
from daskbio.motifs.settings import Settings
from daskbio.motifs.text import Text

_COMPLEMENT = bytes.maketrans(b"\0\1\2\3", b"\3\2\1\0")
_LEAST_COPY = 40
_BEYOND_MOTIF = 10
"""A copy must outscore the widest motif by this much, so that no site is taken for one."""


def without_duplicates(text: Text, strands: int) -> Text:
    """Erase each piece that repeats an earlier one exactly, on either strand if there are two."""
    raw, seen, repeated = text.codes.tobytes(), set(), []
    for row, (start, end) in enumerate(zip(text.starts.tolist(), text.ends.tolist(), strict=True)):
        piece = raw[start:end]
        if piece in seen or (strands == 2 and piece.translate(_COMPLEMENT)[::-1] in seen):
            repeated.append(row)
        seen.add(piece)
    result = text.copy()
    erase(result.codes, text.starts[repeated], text.ends[repeated], text.alphabet.unknown)
    return result


def without_repeats(text: Text, settings: Settings) -> Text:
    """Erase near-duplicates and overlaps and, in DNA, tandem repeats and later copies."""
    result, unknown = text.copy(), text.alphabet.unknown
    erases_parts = text.alphabet.is_nucleic and not settings.keep_repeats
    least = max(_LEAST_COPY, settings.max_width + _BEYOND_MOTIF) if erases_parts else 2**31
    anchors = len(text.codes) // 8 + int(text.lengths[text.lengths <= SHORT_PIECE].sum())
    seen = np.zeros(1 << max(12, anchors.bit_length()), np.int64)
    pieces = text.starts, text.ends, unknown, settings.strands == 2
    erase_copies(text.codes, result.codes, *pieces, least, text.lengths.max(initial=0), seen)
    if erases_parts:
        erase_tandem_repeats(text.codes, result.codes, unknown)
    return result
