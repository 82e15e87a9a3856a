"""BED and narrowPeak regions, and sites as BED in the genome coordinates of their sequences."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike, format_suffix, open_text
from daskbio.core.tables import Table, open_table

_SUFFIXES = (".bed", ".narrowpeak", ".broadpeak", ".bed3", ".bed6")
_REGION_ROW = re.compile(r'"?[^\s,;]+[\s,;"]+\d+[\s,;"]+\d+(?:[\s,;"]|$)')
_LOCATION = re.compile(r"(?:.*::)?(.+):(\d{1,15})-(\d{1,15})(?:\(([-+.]?)\))?")
"""As bedtools and samtools name what they cut out."""
_CHROM, _START, _END = ("chrom", "chr", "chromosome", "seqnames"), "chromStart", "chromEnd"
_STRAND_COLUMN, _SUMMIT_COLUMN = 5, 9
_FARTHEST = 1e12


class Regions(NamedTuple):
    """0-based, half-open ranges, and the lines of `path` that gave them."""

    path: PathLike
    lines: np.ndarray
    chroms: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    is_reverse: np.ndarray
    centres: np.ndarray
    """Summits or middles. They must lie in the chromosome; the ends are cut to fit."""


def is_bed(path: PathLike) -> bool:
    """Tell regions from sequences, by the file's name or its first rows."""
    with open_text(path) as handle:
        lines = [line.strip() for line in handle.read(2**14).split("\n")[:30]]
    if any(line.startswith((">", "@")) or "sequence" in line.lower() for line in lines):
        return format_suffix(path) in _SUFFIXES
    has_header = any(
        {"start", "chromstart"} & set(re.split(r"\W+", line.lower())) for line in lines
    )
    return format_suffix(path) in _SUFFIXES or has_header or any(map(_REGION_ROW.match, lines))


def read_regions(path: PathLike, around_summit: int | None) -> Regions:
    """Read the regions, or stretches of a fixed length around their summits."""
    table = open_table(path, expect=_CHROM, ragged=True)
    if table.width < 3:
        raise InputError(f"{path} needs three columns: chromosome, start and end.")
    frame = table.read()
    frame = frame[~frame[0].isin(["track", "browser"]) & ~frame[0].str.match("track |browser ")]
    if frame.empty:
        raise InputError(f"{path} holds no regions.")
    chrom = _column(table, 0, *_CHROM)
    starts = _positions(table, frame[_column(table, 1, _START, "start")])
    ends = _positions(table, frame[_column(table, 2, _END, "end", "stop")])
    if (wrong := (starts < 0) | (ends < starts)).any():
        raise table.error(frame.index[wrong][0], "the start is negative, or beyond the end.")
    strand = _column(table, _STRAND_COLUMN, "strand")
    is_reverse = (
        (frame[strand] == "-").to_numpy() if strand in frame else np.zeros(len(frame), bool)
    )
    centres = (starts + ends) // 2
    if around_summit is not None:
        summits = _summits(table, frame, starts)
        if (wrong := summits > ends).any():
            raise table.error(frame.index[wrong][0], "the summit lies outside the peak.")
        centres = np.where(summits >= 0, summits, centres)
        starts = centres - around_summit // 2
        starts, ends = np.maximum(starts, 0), starts + around_summit
    chroms = frame[chrom].to_numpy(object)
    return Regions(path, frame.index.to_numpy(), chroms, starts, ends, is_reverse, centres)


def write_bed(parts: Iterable[pd.DataFrame], path: Path) -> None:
    """Write parts of a table of sites as BED6. The score is 20 for each bit, up to 1000."""
    with path.open("w", encoding="utf-8", newline="\n") as handle:
        for sites in parts:
            scores = np.clip(np.rint(20 * sites["score"]), 0, 1000).astype(int)
            chroms, starts, ends, strands = in_genome(sites)
            columns = chroms, starts, ends, sites["motif"], scores, strands
            rows = zip(*(column.tolist() for column in columns), strict=True)
            handle.writelines("%s\t%d\t%d\t%s\t%d\t%s\n" % row for row in rows)  # noqa: UP031


def in_genome(sites: pd.DataFrame) -> tuple[np.ndarray, ...]:
    """Return chromosome, start, end and strand; a sequence that names no place is its own."""
    _, rows, inverse = np.unique(sites["sequence_index"], return_index=True, return_inverse=True)
    names, lengths = (sites[name].iloc[rows].tolist() for name in ("sequence", "sequence_length"))
    places = np.array(list(map(_place, names, lengths)), object).reshape(-1, 3)[inverse]
    origins, is_reverse = places[:, 1].astype(np.int64), places[:, 2].astype(bool)
    width = (sites["end"] - sites["start"]).to_numpy()
    starts = origins + np.where(is_reverse, sites["sequence_length"] - sites["end"], sites["start"])
    strands = np.where((sites["strand"] == "-") != is_reverse, "-", "+")
    return places[:, 0], starts, starts + width, strands


def _place(name: str, length: int) -> tuple[str, int, bool]:
    if ":" in name and (found := _LOCATION.fullmatch(name)):
        # The length shows whether the start counts from 0 or from 1.
        origin = int(found[3]) - length
        if origin >= 0 and int(found[2]) - origin in (0, 1):
            return found[1], origin, found[4] == "-"
    return "_".join(name.split()) or ".", 0, False


def _summits(table: Table, frame: pd.DataFrame, starts: np.ndarray) -> np.ndarray:
    """Return the position of each summit, or -1 where none is given."""
    if (column := table.find("abs_summit")) is not None:
        # The tables of MACS count from 1.
        return _positions(table, frame[column]) - 1
    if (table.width == _SUMMIT_COLUMN + 1 and not table.names) or table.find("peak"):
        offsets = _positions(table, frame[_column(table, _SUMMIT_COLUMN, "peak")])
        return np.where(offsets >= 0, starts + offsets, -1)
    return np.full(len(starts), -1)


def _column(table: Table, usual: int, *aliases: str) -> int:
    found = table.find(*aliases)
    return usual if found is None else found


def _positions(table: Table, cells: pd.Series) -> np.ndarray:
    values = table.numbers(cells)
    if (wrong := ~(np.abs(values) < _FARTHEST) | (values != np.rint(values))).any():
        raise table.error(cells.index[wrong][0], f"{cells[wrong].iloc[0][:40]!r} is no position.")
    return values.astype(np.int64)
