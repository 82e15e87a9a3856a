"""Labelled matrices: names along the top and down the side, numbers in the cells."""

import numpy as np

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike
from daskbio.core.tables import Table, open_table
from daskbio.genes.formats import columns
from daskbio.genes.formats.entries import Entries
from daskbio.genes.identifiers import tidy


def open_matrix(path: PathLike) -> Table:
    """Open a matrix, whose header may well consist of numbers."""
    table = open_table(path, header=True)
    if set(map(tidy, table.names or ())) <= {"0", "1"}:
        raise InputError(f"The matrix {path} needs ids in its first row and its first column.")
    return table


def name_column(table: Table) -> int:
    """Return the column that names the rows."""
    return table.find(*columns.IDENTIFIER["gene"], *columns.DISEASE) or 0


def cell_columns(table: Table) -> list[int]:
    """Return the columns of numbers, without the ids and remarks beside them."""
    names = {name_column(table), *map(table.find, columns.IDENTIFIER["gene"])}
    return [c for c in columns.named(table) if c not in names and columns.holds_numbers(table, c)]


def is_numeric_grid(table: Table) -> bool:
    """Tell whether most columns beside the names hold numbers."""
    return bool(table.layout.sample) and len(cell_columns(table)) >= max(2, table.width // 2)


def read_matrix(table: Table, entries: Entries, *, transposed: bool = False) -> None:
    """Add the positive cells of a matrix, a few megabytes at a time."""
    down, across = entries.rows, entries.columns
    if transposed:
        down, across = across, down
    name, numeric = name_column(table), cell_columns(table)
    top = across.encode([(table.names or [])[column] for column in numeric])
    entries.dropped["columns of text"] += len({*columns.named(table)} - {name, *numeric})
    for frame in table.chunks([name], numeric):
        frame = entries.keep_filled(frame, name)
        side, cells = down.encode(frame[name]), frame.iloc[:, 1:].to_numpy(np.float32)
        entries.dropped["negative cells"] += int(np.count_nonzero(cells < 0))
        found = np.nonzero((cells > 0) & (cells < np.inf))
        ends = side[found[0]], top[found[1]]
        entries.add(ends[transposed], ends[not transposed], cells[found])
