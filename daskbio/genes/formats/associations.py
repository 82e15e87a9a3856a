"""Known links: a table of gene and disease, HPO's gene files, or a gene-by-disease matrix."""

import re
from collections.abc import Callable, Sequence

import pandas as pd

from daskbio.core.files import PathLike
from daskbio.core.table_layout import name_key
from daskbio.core.tables import Table
from daskbio.genes.formats import columns
from daskbio.genes.formats.entries import Entries
from daskbio.genes.formats.matrix import (
    cell_columns,
    is_numeric_grid,
    name_column,
    open_matrix,
    read_matrix,
)

_DISEASE_ID = re.compile(r"(?i)(?:O?MIM|ORPHA(?:NET)?|MONDO|DOID|DECIPHER|EFO|MESH|UMLS)[:_]")
_FLAG = ("label", "linked", "associated", "association", "classification", *columns.WEIGHT)
_NOT_LINKED = r"(?i)0+(?:[.,]0*)?|-[\d.,]+|false|no|refuted.*|no known disease relationship"


def read_associations(path: PathLike, count_genes: Callable[[Sequence[str]], int]) -> Entries:
    """Read links with genes as rows; `count_genes` says how many names are known as genes."""
    table = columns.open_pairs(path, (*columns.IDENTIFIER["gene"], *columns.DISEASE))
    entries = Entries()
    is_named = None not in (table.find(*columns.IDENTIFIER["gene"]), table.find(*columns.DISEASE))
    if table.width > 2 and not is_named and _is_matrix(table):
        table = table if table.names else open_matrix(path)
        read_matrix(table, entries, transposed=_has_genes_on_top(table, count_genes))
    else:
        _read_pairs(table, entries)
    return entries


def _is_matrix(table: Table) -> bool:
    has_disease_column = table.names is None and all(
        any(map(_DISEASE_ID.match, row[1:])) for row in table.layout.sample
    )
    if has_disease_column or not is_numeric_grid(table):
        return False
    # Numeric disease ids beside a score are a grid too, but not one that has zeros in each column.
    first = cell_columns(table)[0]
    return table.width > 3 or any(
        not row[first].strip("0.,") for row in table.layout.sample if first < len(row)
    )


def _has_genes_on_top(table: Table, count_genes: Callable[[Sequence[str]], int]) -> bool:
    names, name = table.names or [], name_column(table)
    corner, top = names[name], [names[column] for column in cell_columns(table)]
    side = [row[name] for row in table.layout.sample if name < len(row)]
    if not (top and side):
        return False
    if any(map(_DISEASE_ID.match, side)) != any(map(_DISEASE_ID.match, top)):
        return any(map(_DISEASE_ID.match, side))
    if name_key(corner) in map(name_key, columns.DISEASE):
        return True
    return count_genes(top) / len(top) > count_genes(side) / len(side)


def _read_pairs(table: Table, entries: Entries) -> None:
    gene, disease = columns.find_pair(table, columns.IDENTIFIER["gene"], columns.DISEASE)
    is_unnamed = table.find(*columns.IDENTIFIER["gene"], *columns.DISEASE) is None
    if is_unnamed and all(_DISEASE_ID.match(row[0]) for row in table.layout.sample):
        gene, disease = disease, gene
    symbol, name = table.find(*columns.SYMBOL), table.find("disease_name")
    qualifier = table.find(*columns.QUALIFIER)
    flag = table.find(*_FLAG) if table.names else 2 if table.width == 3 else None
    for frame in table.chunks(columns.present(gene, disease, symbol, name, qualifier, flag)):
        frame = entries.keep_filled(frame, gene, disease)
        if qualifier is not None:
            frame = entries.keep(frame, columns.is_negated(frame[qualifier]), "negated links")
        if flag is not None and flag not in (gene, disease):
            is_absent = frame[flag].str.fullmatch(_NOT_LINKED)
            frame = entries.keep(frame, is_absent, "pairs marked as not linked")
        _check_single_genes(table, frame[gene])
        frame = columns.one_id_per_row(frame, disease)
        entries.add(
            entries.rows.encode(frame[gene], frame.get(symbol)),
            entries.columns.encode(frame[disease], frame.get(name)),
        )


def _check_single_genes(table: Table, cells: pd.Series) -> None:
    lists = cells[cells.str.contains(r"[,;|](?!00?$)\s*\w")]
    if len(lists):
        raise table.error(
            lists.index[0],
            f"{lists.iloc[0][:40]!r} could be several genes, or several names of one. "
            "Give each link a row, with one name in the column of genes.",
        )
