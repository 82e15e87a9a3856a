"""Undirected networks: edge lists, STRING links, and square similarity matrices."""

import re

import numpy as np

from daskbio.core.errors import InputError, listing
from daskbio.core.files import PathLike, format_suffix
from daskbio.core.table_layout import is_number, name_key
from daskbio.core.tables import Table, open_table
from daskbio.genes.formats import columns
from daskbio.genes.formats.entries import Entries
from daskbio.genes.formats.matrix import is_numeric_grid, open_matrix, read_matrix
from daskbio.genes.identifiers import key

_NODES = ("gene", "protein", "disease", "node", "interactor", "id")
_FIRST = (*(node + end for node in _NODES for end in ("_a", "1")), "source", "from")
_SECOND = (*(node + end for node in _NODES for end in ("_b", "2")), "target", "to")
_NO_STRENGTH = re.compile(r"(?:adj)?[pq](?:val(?:ue)?|adj\w*)?|fdr|dist(?:ance)?|pmid|pubmed\w*")


def read_network(path: PathLike) -> Entries:
    """Read each edge once, whichever way round and however often the file gives it."""
    table = open_table(path, expect=(*_FIRST, *_SECOND, *columns.WEIGHT))
    entries = Entries(undirected=True)
    if table.width > 3 and table.find(*_FIRST) is None and is_numeric_grid(table):
        matrix = table if table.names else open_matrix(path)
        if {key(row[0]) for row in matrix.layout.sample} <= set(map(key, matrix.names or ())):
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
    given, sample = [0, 1] if table.width == 2 else columns.named(table), table.layout.sample
    if first is None or second is None:
        if len(given) > 3:
            raise InputError(
                f"{table.path} has {table.width} columns, and is not a square matrix. Name the "
                f"ends of an edge source and target. Its first row is "
                f"{listing(table.names or table.layout.sample[0])}."
            )
        if len(given) == 3 and _is_sif(table):
            return 0, 2, None
        first, second = given[:2]
    weight = table.find(*columns.WEIGHT)
    if weight is None and len(others := set(given) - {first, second}) == 1:
        third = others.pop()
        weight = third if any(is_number(c) for row in sample for c in row[third:][:1]) else None
        if (
            weight is not None
            and table.names
            and _NO_STRENGTH.fullmatch(name_key(table.names[third]))
        ):
            raise InputError(
                f"The column {table.names[third]!r} of {table.path} is not a weight, which is "
                "greater for a stronger edge. Remove it, or add a column named weight."
            )
    return first, second, weight


def _is_sif(table: Table) -> bool:
    """Tell Cytoscape's format, which has the kind of edge between its ends."""
    kinds = {cell for row in table.layout.sample for cell in row[1:2]}
    return format_suffix(table.path) == ".sif" or kinds == {"pp"}
