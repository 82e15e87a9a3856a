"""Bring pixels in any order and either triangle into the sorted upper triangle, out of core."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from daskbio.core.errors import InputError
from daskbio.hic.formats.source import Pixels
from daskbio.hic.spill import Spool

BUCKET_PIXELS = 2**21
_LEAST_AGREEMENT = 0.9
_ROUNDING = 1e-3
_Buckets = Iterator[tuple[np.ndarray, np.ndarray]]
"""Sorted keys and their values. A key numbers a pair, and its last bit marks the lower triangle."""


@dataclass
class _Repeats:
    """Entries merged by key, with counts of the keys that came more than once."""

    merged: Spool
    keys: int = 0
    repeated: int = 0
    agreeing: int = 0
    agreeing_ones: int = 0
    """Repeats in which every value is 1. Single reads agree by chance."""
    all_ones: bool = True

    @classmethod
    def of(cls, buckets: _Buckets) -> "_Repeats":
        found = cls(Spool())
        for keys, values in buckets:
            found.keys += len(keys)
            found.all_ones &= bool((values == 1).all())
            if (keys[1:] != keys[:-1]).all():
                found.merged.append(keys, values, np.ones(1, np.int32))
                continue
            starts, sums = _sums(keys, values)
            entries, first = np.diff(starts, append=len(keys)).astype(np.int32), values[starts]
            agrees = (entries > 1) & (np.abs(sums / entries - first) <= _ROUNDING * first)
            found.keys -= len(keys) - len(starts)
            found.repeated += int((entries > 1).sum())
            found.agreeing += int(agrees.sum())
            found.agreeing_ones += int((agrees & (first == 1)).sum())
            found.merged.append(keys[starts], sums, entries)
        return found

    def mostly_agree(self, ignored: int = 0) -> bool:
        return self.agreeing - ignored >= _LEAST_AGREEMENT * (self.repeated - ignored) > 0

    def buckets(self, are_copies: bool) -> _Buckets:
        for keys, sums, entries in self.merged:
            yield keys, (sums / entries).astype(np.float32) if are_copies else sums


def fold(batches: Iterable[Pixels], bins: int, notes: list[str] | None) -> Iterator[Pixels]:
    """Yield each pair once, in row order.

    Without `notes`, the entries of a pair are reads, and add up. With them, entries that copy
    each other, as in a symmetric matrix, count once; if they do not, they add up, with a note.
    """
    buckets = _sorted_buckets(batches, bins)
    if notes is None:
        buckets = _added(buckets)
    else:
        buckets = _across_triangles(_within_triangles(buckets, notes), notes)
    for pairs, values in buckets:
        first, second = np.divmod(pairs, bins)
        yield Pixels(first, second, values)


def _added(buckets: _Buckets) -> _Buckets:
    for keys, values in buckets:
        starts, sums = _sums(keys >> 1, values)
        yield keys[starts] >> 1, sums


def _within_triangles(buckets: _Buckets, notes: list[str]) -> _Buckets:
    found = _Repeats.of(buckets)
    # A file with nothing but ones lists single reads.
    are_copies = found.mostly_agree() and not found.all_ones
    if found.repeated:
        treatment = "count once, as they are copies" if are_copies else "are added"
        notes.append(
            f"{found.repeated:,} pairs of bins are listed more than once in the same order. Their "
            f"entries {treatment}."
        )
    yield from found.buckets(are_copies)


def _across_triangles(buckets: _Buckets, notes: list[str]) -> _Buckets:
    has_fractions = np.zeros(2, bool)

    def by_pair() -> _Buckets:
        for keys, values in buckets:
            has_fractions[keys[values != np.rint(values)] & 1] = True
            yield keys >> 1, values

    found = _Repeats.of(by_pair())
    is_two_sided = 2 * found.repeated >= found.keys
    is_mirrored = found.mostly_agree(0 if is_two_sided else found.agreeing_ones)
    if not is_mirrored and 10 * found.repeated > found.keys and has_fractions.sum() == 1:
        raise InputError(
            "One triangle of the map holds whole numbers and the other fractions, as if a raw "
            "and a normalised map shared the matrix. Keep one triangle."
        )
    if differing := found.repeated - found.agreeing * is_mirrored:
        notes.append(
            f"{differing:,} pairs of bins have different values above and below the diagonal. "
            "They are averaged."
            if is_mirrored
            else "The two triangles hold different contacts, so they are added. If they are two "
            "samples, keep one."
        )
    yield from found.buckets(is_mirrored)


def _sums(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each run of equal keys starts, and the sum of its values."""
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return starts, np.add.reduceat(values, starts, dtype=np.float64).astype(np.float32)


def _sorted_buckets(batches: Iterable[Pixels], bins: int) -> _Buckets:
    """Yield the entries of consecutive ranges of rows."""
    runs, lengths = Spool(), np.zeros(bins, np.int64)
    for first, second, values in batches:
        rows = np.minimum(first, second).astype(np.int64)
        keys = 2 * (rows * bins + np.maximum(first, second)) + (first > second)
        order = np.argsort(keys, kind="stable")
        runs.append(keys[order], values[order].astype(np.float32))
        lengths += np.bincount(rows, minlength=bins)
    bucket = (np.cumsum(lengths) - lengths) // BUCKET_PIXELS
    edges = np.flatnonzero(np.diff(bucket, prepend=-1, append=-1)) * 2 * bins
    for limits in pairwise(edges):
        parts = []
        for keys, values in runs:
            span = slice(*np.searchsorted(keys, limits))
            parts.append((keys[span].copy(), values[span].copy()))
        if any(len(keys) for keys, _ in parts):
            keys, values = map(np.concatenate, zip(*parts, strict=True))
            order = np.argsort(keys, kind="stable")
            yield keys[order], values[order]
