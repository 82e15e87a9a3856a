"""Two intervals and a count on each line, as ``cooler dump --join`` writes."""

import pandas as pd

from daskbio.core.errors import InputError
from daskbio.core.tables import Table
from daskbio.hic.formats.cells import whole_numbers
from daskbio.hic.formats.loci import Loci
from daskbio.hic.formats.source import Request, Source, even_bins
from daskbio.hic.regions import natural_order


def read_bedpe(table: Table, request: Request) -> Source:
    """Open a file whose intervals are bins of one size."""
    if table.width < 7:
        raise InputError(f"{table.path} needs seven columns: two intervals and a count.")
    loci, seen = Loci(), []
    for frame in table.chunks([0, 3], [1, 2, 4, 5, 6]):
        sides = []
        for chrom in (0, 3):
            start, end = (whole_numbers(table, frame[chrom + offset]) for offset in (1, 2))
            sides.append(loci.encode(frame[chrom], start))
            seen.append(pd.DataFrame({"chrom": frame[chrom], "start": start, "end": end}))
        loci.add(sides[0], sides[1], frame[6].to_numpy())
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
