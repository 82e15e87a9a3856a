"""Term annotations in a table: plain pairs, HPO's phenotype.hpoa, and NCBI's gene2go."""

import pandas as pd

from daskbio.core.files import PathLike
from daskbio.core.tables import open_table
from daskbio.genes.formats import columns
from daskbio.genes.formats.entries import Entries
from daskbio.genes.formats.gaf import is_gaf, read_gaf

_TERM_LIST = r"\s*\w+[:_]\w+(?:\s*[,;| ]\s*\w+[:_]\w+)+\s*"
_NEVER_SEEN = r"HP:0040285|0/\d+|0(?:\.0*)?%"
"""Frequencies by which HPO says that a feature is absent."""


def read_annotations(path: PathLike, side: str) -> Entries:
    """Read genes or diseases as rows and terms as columns, skipping negated annotations."""
    if is_gaf(path):
        return read_gaf(path)
    table = open_table(path, expect=(*columns.IDENTIFIER[side], *columns.TERM))
    owner, term = columns.find_pair(table, columns.IDENTIFIER[side], columns.TERM)
    label = table.find(*columns.SYMBOL) if side == "gene" else table.find("disease_name")
    qualifier, frequency = table.find(*columns.QUALIFIER), table.find("frequency")
    entries = Entries()
    for frame in table.chunks(columns.present(owner, term, label, qualifier, frequency)):
        frame = entries.keep_filled(frame, owner, term)
        owners = entries.rows.encode(frame[owner], frame.get(label))
        frame = frame.assign(owner=owners)
        if qualifier is not None:
            frame = entries.keep(frame, columns.is_negated(frame[qualifier]), "negated annotations")
        if frequency is not None:
            is_absent = frame[frequency].str.fullmatch(_NEVER_SEEN)
            frame = entries.keep(frame, is_absent, "negated annotations")
        frame = _one_term_per_row(frame, term)
        entries.add(frame["owner"].to_numpy(), entries.columns.encode(frame[term]))
    return entries


def _one_term_per_row(frame: pd.DataFrame, term: int) -> pd.DataFrame:
    cells = pd.Series(frame[term].unique(), dtype=object)
    lists = cells[cells.str.fullmatch(_TERM_LIST)]
    if lists.empty:
        return frame
    parts = dict(zip(lists, lists.str.findall(r"[\w:]+"), strict=True))
    frame = frame.copy()
    frame[term] = [parts.get(cell, [cell]) for cell in frame[term]]
    return frame.explode(term)
