"""Sites in the coordinates of the input, as tasks return them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from daskbio.core.errors import LimitError
from daskbio.core.execution import memory_budget
from daskbio.motifs.corpus import Windows
from daskbio.motifs.source import Frame
from daskbio.motifs.text import Text

_BYTES_PER_SITE = 250


class Sites(NamedTuple):
    """One row for each site. `letters` holds its codes as the motif reads them, padded."""

    motifs: np.ndarray
    sequences: np.ndarray
    starts: np.ndarray
    strands: np.ndarray
    scores: np.ndarray
    letters: np.ndarray

    def take(self, rows: np.ndarray) -> "Sites":
        """Select by index or mask."""
        return Sites(*(column[rows] for column in self))


def locate(
    text: Text,
    frame: Frame,
    windows: Windows,
    scores: np.ndarray,
    motif: int,
    widths: Sequence[int],
) -> Sites:
    """Turn windows of one motif in a block's text into sites, less those of the next block."""
    origins = np.maximum(frame.offsets[windows.pieces], frame.start)
    positions = origins + windows.starts - text.starts[windows.pieces]
    width, is_reverse = widths[motif], windows.strands == 1
    letters = np.zeros((len(positions), max(widths)), np.uint8)
    letters[:, :width] = np.lib.stride_tricks.sliding_window_view(text.codes, width)[windows.starts]
    letters[is_reverse, :width] = 3 - letters[is_reverse, width - 1 :: -1]
    return Sites(
        np.full(len(positions), motif, np.int32),
        frame.first_sequence + windows.pieces,
        positions - frame.offsets[windows.pieces],
        windows.strands,
        scores.astype(np.float32),
        letters,
    ).take(positions < frame.end)


def check_room_for(sites: float, remedy: str) -> None:
    """Refuse more sites than the memory limit can hold."""
    if sites * _BYTES_PER_SITE > memory_budget():
        raise LimitError(
            f"There would be {sites:,.0f} sites or more, too many for the memory limit. {remedy}, "
            "or raise the limit."
        )


def concatenate(parts: Sequence[Sites]) -> Sites:
    """Join lists of sites."""
    if not parts:
        kinds = np.int32, np.int64, np.int64, np.uint8, np.float32
        return Sites._make([*(np.empty(0, kind) for kind in kinds), np.empty((0, 0), np.uint8)])
    return Sites(*map(np.concatenate, zip(*parts, strict=True)))
