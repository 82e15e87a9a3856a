"""Three columns: two positions or bin numbers, and a count."""

import math

import numpy as np

from daskbio.core.errors import InputError
from daskbio.core.tables import Table
from daskbio.hic.formats.cells import COUNT_NAMES, named_columns, whole_numbers
from daskbio.hic.formats.source import Pixels, Request, Source, even_bins
from daskbio.hic.regions import UNNAMED
from daskbio.hic.spill import Spool

_SIDES = [(f"bin{n}", f"bin{n}_id", f"pos{n}", f"position{n}", f"start{n}") for n in (1, 2)]


def triplet_columns(table: Table) -> list[int] | None:
    """Return the columns of the two positions and the count, or None if they are not evident."""
    if table.width != 3:
        return named_columns(table, *_SIDES, COUNT_NAMES)
    count = table.find(*COUNT_NAMES)
    return sorted(range(3), key=lambda column: column == count)


def read_triplets(table: Table, request: Request) -> Source:
    """Open a file. Its bins run from its lowest position to its highest, in its own steps."""
    entries, lowest, highest = spool_triplets(table)
    step = 0
    for first, second, _ in entries:
        step = math.gcd(step, int(np.gcd.reduce(np.unique([first, second]) - lowest)))
    step, notes = step or 1, []
    if step > 1:
        request.resolution_among([step], table.path)
    elif request.resolution is not None:
        notes.append("The file gives bin numbers, so start and end count bins and not bases.")
    return Source(
        even_bins({UNNAMED: (lowest, highest + step)}, step),
        (Pixels((a - lowest) // step, (b - lowest) // step, values) for a, b, values in entries),
        step if step > 1 else request.resolution,
        "listed",
        notes=notes,
    )


def spool_triplets(table: Table) -> tuple[Spool, int, int]:
    """Parse the three columns once; also return the lowest and highest position."""
    if (columns := triplet_columns(table)) is None:
        raise InputError(f"{table.path} needs three columns, or the header bin1, bin2 and count.")
    entries, lowest, highest = Spool(), 2**62, 0
    for frame in table.chunks([], columns):
        first, second = (whole_numbers(table, frame[column]) for column in columns[:2])
        values = frame[columns[2]].to_numpy()
        if (values < 0).any():
            bad = int((values < 0).argmax())
            raise table.error(frame.index[bad], f"the count {values[bad]:g} is negative.")
        entries.append(first, second, values)
        lowest = min(lowest, first.min(), second.min())
        highest = max(highest, first.max(), second.max())
    return entries, int(lowest), int(highest)
