"""Undirected networks: edge lists, STRING links, and square similarity matrices."""

import numpy as np

from daskbio.core.errors import InputError, listing
from daskbio.core.files import PathLike
from daskbio.core.table_layout import is_number
from daskbio.core.tables import Table, open_table
from daskbio.genes.formats import columns
from daskbio.genes.formats.entries import Entries
from daskbio.genes.formats.matrix import is_numeric_grid, open_matrix, read_matrix

_NODES = ("gene", "protein", "disease", "node", "interactor", "id")
_FIRST = (*(node + end for node in _NODES for end in ("_a", "1")), "source", "from")
_SECOND = (*(node + end for node in _NODES for end in ("_b", "2")), "target", "to")


def read_network(path: PathLike) -> Entries:
    """Read each edge once, whichever way round and however often the file gives it."""
    table = open_table(path, expect=(*_FIRST, *_SECOND, *columns.WEIGHT))
    entries = Entries(undirected=True)
    if table.width > 3 and table.find(*_FIRST) is None and is_numeric_grid(table):
        matrix = table if table.names else open_matrix(path)
        if {row[0] for row in matrix.layout.sample} <= set(matrix.names or ()):
            read_matrix(matrix, entries)
            return entries
    first, second, weight = _edge_columns(table)
    for frame in table.chunks([first, second], columns.present(weight)):
        frame = entries.keep_filled(frame, first, second)
        if weight is not None:
            is_positive = np.isfinite(frame[weight]) & (frame[weight] > 0)
            frame = entries.keep(frame, ~is_positive, "edges without a positive weight")
        entries.add(
            entries.rows.encode(frame[first]),
            entries.rows.encode(frame[second]),
            None if weight is None else frame[weight].to_numpy(),
        )
    return entries


def _edge_columns(table: Table) -> tuple[int, int, int | None]:
    if table.width < 2:
        raise InputError(f"{table.path} needs two columns, one for each end of an edge.")
    first, second = table.find(*_FIRST), table.find(*_SECOND)
    if first is None or second is None:
        if table.width > 3:
            raise InputError(
                f"{table.path} has {table.width} columns, and is not a square matrix. Name the "
                f"ends of an edge source and target. Its first row is "
                f"{listing(table.names or table.layout.sample[0])}."
            )
        first, second = 0, 1
    weight = table.find(*columns.WEIGHT)
    if weight is None and table.width == 3:
        (third,) = {0, 1, 2} - {first, second}
        weight = third if any(is_number(row[third]) for row in table.layout.sample) else None
    return first, second, weight
