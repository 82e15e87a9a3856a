"""The Gene Ontology's annotation format, GAF 1.0 to 2.2."""

import pandas as pd

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike, open_text, text_blocks
from daskbio.genes.formats.columns import is_negated
from daskbio.genes.formats.entries import Entries

_LEAST_COLUMNS = 15
_ACCESSION, _SYMBOL, _QUALIFIER, _TERM, _EVIDENCE = 1, 2, 3, 4, 6


def is_gaf(path: PathLike) -> bool:
    """Tell a GAF file by its header or, where that was cut off, by its first row."""
    with open_text(path) as handle:
        first = handle.read(2**14).lstrip().partition("\n")[0]
    cells = first.split("\t")
    return first.startswith("!") or (len(cells) >= _LEAST_COLUMNS and cells[_TERM][:3] == "GO:")


def read_gaf(path: PathLike) -> Entries:
    """Read accessions, with their symbols, as rows and terms as columns."""
    entries = Entries()
    for first, block in text_blocks(path):
        rows = []
        for number, line in enumerate(block.split("\n"), first):
            if line.startswith("!") or not line.strip():
                continue
            cells = line.split("\t", _EVIDENCE + 1)
            if len(cells) <= _EVIDENCE + 1:
                raise InputError(
                    f"{path}, line {number}: found {len(cells)} tab-separated cells, but a GAF "
                    f"row has at least {_LEAST_COLUMNS}."
                )
            rows.append([cell.strip() for cell in cells[: _EVIDENCE + 1]])
        frame = pd.DataFrame(rows, columns=range(_EVIDENCE + 1), dtype=object)
        frame = entries.keep_filled(frame, _ACCESSION, _TERM)
        frame = entries.keep(frame, is_negated(frame[_QUALIFIER]), "negated annotations")
        frame = without_no_data(entries, frame, _EVIDENCE)
        entries.add(
            entries.rows.encode(frame[_ACCESSION], frame[_SYMBOL]),
            entries.columns.encode(frame[_TERM]),
        )
    return entries


def without_no_data(entries: Entries, frame: pd.DataFrame, evidence: int) -> pd.DataFrame:
    """Skip the annotations by which GO says that nothing is known."""
    return entries.keep(frame, frame[evidence].isin(["ND", "nd"]), "annotations that say 'no data'")
