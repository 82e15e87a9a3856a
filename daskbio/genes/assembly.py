"""Put the content of each file on the study's axes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from daskbio.core.errors import InputError, listing
from daskbio.genes import matrices
from daskbio.genes.formats.entries import Entries
from daskbio.genes.formats.ontologies import Definitions
from daskbio.genes.formats.values import NumericRows
from daskbio.genes.identifiers import UNKNOWN, Identifiers, key
from daskbio.genes.joining import LEAST_OVERLAP, Losses
from daskbio.genes.study import Values


class Placed(NamedTuple):
    """A file's entries, with the position in the study of each of its rows and columns."""

    source: str
    entries: Entries
    rows: np.ndarray
    columns: np.ndarray

    def matrix(self, shape: matrices.Shape, what: str, losses: Losses) -> csr_array:
        """Return the entries whose ends are both known, each once."""
        given = self.entries.matrix()
        rows, columns = self.rows[matrices.entry_rows(given)], self.columns[given.indices]
        is_kept = (rows != UNKNOWN) & (columns != UNKNOWN)
        dropped = {**self.entries.dropped, f"{what} with an unknown id": int((~is_kept).sum())}
        if self.entries.rows is self.entries.columns:
            rows, columns = np.minimum(rows, columns), np.maximum(rows, columns)
            dropped["edges from a node to itself"] = int((is_kept & (rows == columns)).sum())
            is_kept &= rows != columns
        rows, columns = rows[is_kept], columns[is_kept]
        matrix = matrices.from_entries(rows, columns, shape, given.data[is_kept])
        dropped[f"repeated {what}"] = self.entries.repeats + len(rows) - matrix.nnz
        losses.dropped.update({f"{why} in {self.source}": n for why, n in dropped.items() if n})
        if not matrix.nnz:
            raise InputError(f"{self.source} holds no usable {what}.")
        return matrix


def place_terms(names: list[str], terms: Identifiers, source: str, losses: Losses) -> np.ndarray:
    """Find each term. One that no ontology defines is kept, without parents."""
    positions = terms.find_all(names)
    missing = [name for name, at in zip(names, positions, strict=True) if at == UNKNOWN]
    retired = {name for name in missing if terms.is_ambiguous(name)}
    losses.unknown(sorted(retired), f"obsolete terms without a successor in {source}")
    undefined = [name for name in missing if name not in retired]
    if undefined and len(undefined) < (1 - LEAST_OVERLAP) * len(names):
        losses.notes.append(
            f"{len(undefined):,} terms of {source} are in no ontology, and count without "
            f"parents: {listing(undefined, 5)}"
        )
    for number, name in enumerate(names):
        if positions[number] == UNKNOWN and name not in retired:
            positions[number] = terms.add(name)
    return positions


def check_ontology_is_used(
    source: str, definitions: Definitions, annotations: Sequence[Entries]
) -> None:
    """Refuse an ontology whose terms no annotation uses."""
    defined = {*map(key, definitions.names), *map(key, definitions.replacements)}
    for entries in annotations:
        used = set(map(key, entries.columns.names))
        if len(used & defined) >= LEAST_OVERLAP * min(len(used), len(defined)):
            return
    examples = [name for entries in annotations for name in entries.columns.names[:2]]
    raise InputError(
        f"The terms of the ontology {source} ({listing(list(definitions.names)[:3])}) barely "
        f"overlap those of the annotations ({listing(examples) or 'none were given'})."
    )


def check_not_derived_from_links(source: str, entries: Entries) -> None:
    """Refuse HPO's gene annotations, which restate the links and would flatter any evaluation."""
    terms = entries.columns.names
    if 2 * sum(key(term).startswith("HP:") for term in terms) > len(terms):
        raise InputError(
            f"{source} gives genes HPO terms. Those are copied from the genes' known diseases, "
            "so they reveal the links. Give the file as --associations, or leave it out."
        )


def place_values(
    source: str, table: NumericRows, positions: np.ndarray, count: int, losses: Losses
) -> Values:
    """Return one row for each gene or disease: the mean of its rows in the file, or NaN."""
    owners = positions[table.owners]
    rows = np.flatnonzero(owners != UNKNOWN)
    membership = matrices.from_entries(owners[rows], rows, (count, len(owners)))
    is_given = ~np.isnan(table.values)
    totals, counts = membership @ np.where(is_given, table.values, 0), membership @ is_given
    means = np.divide(totals, counts, out=np.full_like(totals, np.nan), where=counts > 0)
    if repeats := len(rows) - len(np.unique(owners[rows])):
        losses.notes.append(f"{repeats:,} rows of {source} repeat an id, and were averaged.")
    losses.unknown(table.text_columns, f"columns of text in {source}")
    return Values(table.columns, means.astype(np.float32))
