"""One read pair on each line: 4DN .pairs, HiC-Pro's validPairs and similar layouts."""

import numpy as np

from daskbio.core.errors import InputError
from daskbio.core.table_layout import is_number, name_key
from daskbio.core.tables import Table
from daskbio.hic.formats.cells import COUNT_NAMES, mostly, whole_numbers
from daskbio.hic.formats.loci import Loci
from daskbio.hic.formats.source import Request, Source, even_bins
from daskbio.hic.regions import natural_order

_NAMES = (("chrom1", "chr1"), ("pos1", "start1"), ("chrom2", "chr2"), ("pos2", "start2"))
_LAYOUTS = {
    (5, 6): (1, 2, 3, 4),
    (3, 6): (1, 2, 4, 5),
    (2, 5): (0, 1, 3, 4),
}
"""By the columns that hold strands: those of chrom1, pos1, chrom2 and pos2."""
_STRANDS = ("+", "-", ".")
_UNMAPPED, _DUPLICATE = "!", "DD"


def pair_columns(table: Table) -> tuple[int, ...] | None:
    """Return the columns of chrom1, pos1, chrom2 and pos2, or None if they are not evident."""
    names = _column_names(table)
    found = [names.index(name) for aliases in _NAMES for name in aliases if name in names]
    if len(found) == len(_NAMES) and max(found) < table.width:
        return tuple(found)
    for strands, columns in _LAYOUTS.items():
        if mostly(table, strands, _STRANDS.__contains__) and mostly(
            table, columns[1::2], is_number
        ):
            return columns
    if table.width in (4, 5):
        has_ids = table.width == 5 and not mostly(table, (1,), is_number)
        columns = (1, 2, 3, 4) if has_ids else (0, 1, 2, 3)
        if mostly(table, columns[1::2], str.isdecimal) and mostly(
            table, columns[::2], _is_chromosome
        ):
            return columns
    return None


def _is_chromosome(cell: str) -> bool:
    return not is_number(cell) or (len(cell) < 3 and cell.isdecimal() and int(cell) > 0)


def read_pairs(table: Table, request: Request) -> Source:
    """Open a file, and count its reads in bins. Positions count from 1."""
    columns = pair_columns(table)
    if columns is None:
        raise InputError(f"Name the columns of {table.path}: chrom1, pos1, chrom2 and pos2.")
    if request.resolution is None:
        raise InputError(f"{table.path} holds read pairs. Give the bin size with --resolution.")
    names = _column_names(table)
    kind = [names.index("pairtype")] if "pairtype" in names[: table.width] else []
    count = [names.index(name) for name in COUNT_NAMES if name in names[: table.width]][:1]
    if not names and table.width == 5 and columns == (0, 1, 2, 3):
        count = [4]
    loci, unusable = Loci(), 0
    for frame in table.chunks([*columns[::2], *kind], [*columns[1::2], *count]):
        is_bad = frame[list(columns[::2])].eq(_UNMAPPED).any(axis=1)
        is_bad |= frame[kind].eq(_DUPLICATE).any(axis=1)
        frame, unusable = frame[~is_bad], unusable + is_bad.sum()
        # A list with counts holds the starts of bins, which count from 0.
        first, second = (
            loci.encode(frame[chrom], (whole_numbers(table, frame[at]) - (not count)).clip(0))
            for chrom, at in (columns[:2], columns[2:])
        )
        loci.add(
            first, second, frame[count[0]].to_numpy() if count else np.ones(len(frame), np.float32)
        )
    if not loci.reach:
        raise InputError(f"{table.path} has no mapped read pairs.")
    lengths, size = _stated_lengths(table), request.resolution
    for name in natural_order(loci.reach):
        if loci.reach[name] >= lengths.setdefault(name, (loci.reach[name] // size + 1) * size):
            raise InputError(f"{table.path} has reads beyond the length that it states for {name}.")
    bins = even_bins({name: (0, length) for name, length in lengths.items()}, size)
    source = Source(bins, loci.pixels(bins, one_order=loci.is_mirrored()), size, "reads")
    source.drop("read pairs that are unmapped or marked as duplicates", unusable)
    return source


def _column_names(table: Table) -> list[str]:
    stated = [line.split()[1:] for line in table.layout.preamble if line.startswith("#columns:")]
    return [name_key(name) for name in (stated[-1] if stated else table.names or [])]


def _stated_lengths(table: Table) -> dict[str, int]:
    lines = [line.split() for line in table.layout.preamble if line.startswith("#chromsize:")]
    return {line[1]: int(line[2]) for line in lines if len(line) == 3 and line[2].isdecimal()}
