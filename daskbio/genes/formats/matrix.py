"""Labelled matrices: names along the top and down the side, numbers in the cells."""

import numpy as np

from daskbio.core.files import PathLike
from daskbio.core.table_layout import MISSING, is_number
from daskbio.core.tables import Table, open_table
from daskbio.genes.formats.entries import Entries


def open_matrix(path: PathLike) -> Table:
    """Open a matrix, whose header may well consist of numbers."""
    return open_table(path, header=True)


def is_numeric_grid(table: Table) -> bool:
    """Tell whether the first rows hold only numbers after their first cell."""
    rows = table.layout.sample[table.names is None :][:5]
    cells = {cell for row in rows for cell in row[1:]}
    return bool(cells) and all(is_number(cell) or cell.lower() in MISSING for cell in cells)


def read_matrix(table: Table, entries: Entries, *, transposed: bool = False) -> None:
    """Add the positive cells of a matrix, a few megabytes at a time."""
    down, across = entries.rows, entries.columns
    if transposed:
        down, across = across, down
    top = across.encode((table.names or [])[1:])
    for frame in table.chunks([0], range(1, table.width)):
        side, cells = down.encode(frame[0]), frame.iloc[:, 1:].to_numpy(np.float32)
        entries.dropped["negative cells"] += int(np.count_nonzero(cells < 0))
        rows, columns = np.nonzero((cells > 0) & (cells < np.inf))
        ends = side[rows], top[columns]
        entries.add(ends[transposed], ends[not transposed], cells[rows, columns])
