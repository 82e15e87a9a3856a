"""Two intervals and a count on each line, as ``cooler dump --join`` writes."""

import pandas as pd

from daskbio.core.errors import InputError
from daskbio.core.table_layout import is_number
from daskbio.core.tables import Table
from daskbio.hic.formats.cells import COUNT_NAMES, mostly, named_columns, whole_numbers
from daskbio.hic.formats.loci import Loci
from daskbio.hic.formats.source import Request, Source, even_bins
from daskbio.hic.regions import natural_order

_NAMES = [
    names for n in (1, 2) for names in ((f"chrom{n}", f"chr{n}"), (f"start{n}",), (f"end{n}",))
]


def bedpe_columns(table: Table) -> list[int] | None:
    """Return the columns of the two intervals and the count, or None if they are not evident."""
    if named := named_columns(table, *_NAMES, (*COUNT_NAMES, "score")):
        return named
    rows = table.layout.sample
    is_matrix = len(rows) <= table.width + 1 and mostly(table, (3,), is_number)
    has_names = mostly(table, (0, 3), lambda cell: cell not in ("+", "-"))
    if (
        table.width in (7, 8)
        and has_names
        and not is_matrix
        and mostly(table, (1, 2, 4, 5, 6), is_number)
    ):
        return list(range(7))
    return None


def read_bedpe(table: Table, request: Request) -> Source:
    """Open a file whose intervals are bins of one size."""
    if (columns := bedpe_columns(table)) is None:
        raise InputError(f"{table.path} needs seven columns: two intervals and a count.")
    intervals_at, count = (columns[:3], columns[3:6]), columns[6]
    loci, seen = Loci(), []
    for frame in table.chunks(columns[:4:3], [*columns[1:3], *columns[4:]]):
        sides = []
        for chrom, *edges in intervals_at:
            start, end = (whole_numbers(table, frame[edge]) for edge in edges)
            sides.append(loci.encode(frame[chrom], start))
            seen.append(pd.DataFrame({"chrom": frame[chrom], "start": start, "end": end}))
        loci.add(sides[0], sides[1], frame[count].to_numpy())
        seen = [pd.concat(seen).drop_duplicates()]
    intervals = seen[0]
    size = int((intervals["end"] - intervals["start"]).max())
    if (
        size < 1
        or (intervals["start"] % size).any()
        or (intervals["end"] <= intervals["start"]).any()
    ):
        raise InputError(f"The intervals of {table.path} are not bins of one size from position 0.")
    request.resolution_among([size], table.path)
    ends = intervals.groupby("chrom")["end"].max()
    bins = even_bins({name: (0, int(ends[name])) for name in natural_order(ends.index)}, size)
    return Source(bins, loci.pixels(bins), size, "listed")
