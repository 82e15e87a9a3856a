"""Bring pixels in any order and either triangle into the sorted upper triangle, out of core."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from daskbio.hic.formats.source import Pixels
from daskbio.hic.spill import Spool

BUCKET_PIXELS = 2**21
_LEAST_AGREEMENT = 0.9
_ROUNDING = 1e-3


def fold(batches: Iterable[Pixels], bins: int, notes: list[str] | None) -> Iterator[Pixels]:
    """Yield each pair once, in row order.

    Without `notes`, the entries of a pair are reads, and add up. With them, entries that repeat
    each other, as in a symmetric matrix, count once; if they do not, they add up, with a note.
    """
    merged, pairs, repeated, agreeing = Spool(), 0, 0, 0
    for keys, values in _sorted_buckets(batches, bins):
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        entries = np.diff(starts, append=len(keys)).astype(np.int32)
        sums = np.add.reduceat(values, starts, dtype=np.float64).astype(np.float32)
        agrees = np.abs(sums / entries - values[starts]) <= _ROUNDING * values[starts]
        pairs, repeated = pairs + len(starts), repeated + int((entries > 1).sum())
        agreeing += int((agrees & (entries > 1)).sum())
        merged.append(keys[starts], sums, entries)
    is_mirrored = notes is not None and (
        agreeing == repeated or agreeing >= _LEAST_AGREEMENT * pairs
    )
    if notes is not None and agreeing < repeated:
        notes.append(
            f"{repeated - agreeing:,} pairs of bins are listed more than once with different "
            f"values, as in unequal triangles. They are {'averaged' if is_mirrored else 'added'}."
        )
    for keys, sums, entries in merged:
        yield Pixels(*np.divmod(keys, bins), sums / entries if is_mirrored else sums)


def _sorted_buckets(
    batches: Iterable[Pixels], bins: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the keys and values of consecutive ranges of rows, sorted by key."""
    runs, lengths = Spool(), np.zeros(bins, np.int64)
    for first, second, values in batches:
        rows = np.minimum(first, second).astype(np.int64)
        keys = rows * bins + np.maximum(first, second)
        order = np.argsort(keys, kind="stable")
        runs.append(keys[order], values[order].astype(np.float32))
        lengths += np.bincount(rows, minlength=bins)
    bucket = (np.cumsum(lengths) - lengths) // BUCKET_PIXELS
    edges = np.flatnonzero(np.diff(bucket, prepend=-1, append=-1)) * bins
    for limits in pairwise(edges):
        parts = []
        for keys, values in runs:
            span = slice(*np.searchsorted(keys, limits))
            parts.append((keys[span].copy(), values[span].copy()))
        if any(len(keys) for keys, _ in parts):
            keys, values = map(np.concatenate, zip(*parts, strict=True))
            order = np.argsort(keys, kind="stable")
            yield keys[order], values[order]
