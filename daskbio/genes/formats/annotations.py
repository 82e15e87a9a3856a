"""Term annotations in a table: plain pairs, HPO's phenotype.hpoa, and NCBI's gene2go."""

from daskbio.core.files import PathLike
from daskbio.genes.formats import columns
from daskbio.genes.formats.entries import Entries
from daskbio.genes.formats.gaf import is_gaf, read_gaf, without_no_data

_NEVER_SEEN = r"HP:0040285|0/\d+|0(?:\.0*)?%"
"""Frequencies by which HPO says that a feature is absent."""


def read_annotations(path: PathLike, side: str) -> Entries:
    """Read genes or diseases as rows and terms as columns, skipping negated annotations."""
    if is_gaf(path):
        return read_gaf(path)
    table = columns.open_pairs(path, (*columns.IDENTIFIER[side], *columns.TERM))
    owner, term = columns.find_pair(table, columns.IDENTIFIER[side], columns.TERM)
    label = table.find(*columns.SYMBOL) if side == "gene" else table.find("disease_name")
    qualifier, frequency = table.find(*columns.QUALIFIER), table.find("frequency")
    evidence, entries = table.find("evidence", "evidence_code"), Entries()
    for frame in table.chunks(columns.present(owner, term, label, qualifier, frequency, evidence)):
        frame = entries.keep_filled(frame, owner, term)
        owners = entries.rows.encode(frame[owner], frame.get(label))
        frame = frame.assign(owner=owners)
        if qualifier is not None:
            frame = entries.keep(frame, columns.is_negated(frame[qualifier]), "negated annotations")
        if frequency is not None:
            is_absent = frame[frequency].str.fullmatch(_NEVER_SEEN)
            frame = entries.keep(frame, is_absent, "negated annotations")
        if evidence is not None:
            frame = without_no_data(entries, frame, evidence)
        frame = columns.one_id_per_row(frame, term)
        entries.add(frame["owner"].to_numpy(), entries.columns.encode(frame[term]))
    return entries
