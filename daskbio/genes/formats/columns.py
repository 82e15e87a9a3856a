"""The names that columns go by in the field's files, and what their cells may hold."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from daskbio.core.errors import InputError, listing
from daskbio.core.files import PathLike
from daskbio.core.table_layout import MISSING, is_number
from daskbio.core.tables import Table, open_table

SYMBOL = (
    "symbol", "gene_symbol", "approved_symbol", "hgnc_symbol", "entrez_gene_symbol",
    "preferred_name", "gene_name",
)  # fmt: skip
GENE = (
    "gene", "gene_id", "ncbi_gene_id", "entrez", "entrez_id", "entrez_gene_id", "genes",
    "string_protein_id", "ensembl_gene_id", "hgnc_id",
)  # fmt: skip
DISEASE = (
    "disease", "disease_id", "database_id", "diseases", "omim", "omim_id", "patient",
    "patient_id", "query",
)  # fmt: skip
DISEASE_NAME = ("disease_name", "name", "title")
TERM = ("term", "term_id", "hpo_id", "hpo_term_id", "go_id", "terms", "hpo", "phenotype")
WEIGHT = ("weight", "combined_score", "score", "similarity", "confidence", "value")
QUALIFIER = ("qualifier", "negated", "negation", "excluded")

IDENTIFIER = {"gene": (*GENE, *SYMBOL), "disease": DISEASE}
LABEL = {"gene": SYMBOL, "disease": DISEASE_NAME}

NO_NAME = ("", "-", ".", "NA", "N/A", "#N/A", "NaN", "<NA>", "NULL", "None")
"""What stands for a missing id, in exactly this case: ``na`` and ``nan`` are genes of the fly."""

_NEGATION = r"(?i)^(?:not(?![a-z])|true$|yes$|1(?:[.,]0)?$)"
_PREFIXED_ID = re.compile(r"\w+[:_]\d+")
_LISTED_ID = r"\w+(?::\w+|_\d+)"
_ID_LIST = rf"{_LISTED_ID}(?:[,;|\s]+{_LISTED_ID})+"


def open_pairs(path: PathLike, expect: Collection[str]) -> Table:
    """Open a table of ids, in which a word above ids such as ``OMIM:1`` is a header too."""
    table = open_table(path, expect=expect)
    if table.names is None and len(table.layout.sample) > 2:
        for top, *below in zip(*table.layout.sample, strict=False):
            if re.fullmatch(r"\D\D\D+", top) and all(map(_PREFIXED_ID.fullmatch, below)):
                return open_table(path, header=True, expect=expect)
    return table


def named(table: Table) -> list[int]:
    """Return all columns but a first one without a name, where pandas and R number the rows."""
    is_numbered = table.names is not None and table.names[0] in ("", "Unnamed: 0")
    return list(range(is_numbered, table.width))


def find_pair(table: Table, first: tuple[str, ...], second: tuple[str, ...]) -> tuple[int, int]:
    """Find two columns by name; without a header they are the first two."""
    if table.width < 2:
        raise InputError(f"{table.path} needs two columns, {first[0]} and {second[0]}.")
    if table.names is None:
        return 0, 1
    left, right = table.find(*first), table.find(*second)
    if table.width == 2:
        return (1, 0) if left == 1 or right == 0 else (0, 1)
    if left is None or right is None:
        raise InputError(
            f"{table.path} needs columns named {first[0]} and {second[0]}. "
            f"Its columns are {listing(table.names)}."
        )
    return left, right


def holds_numbers(table: Table, column: int) -> bool:
    """Tell whether a column's first cells are mostly numbers, or missing."""
    cells = [row[column] for row in table.layout.sample[:20] if column < len(row)]
    cells = [cell for cell in cells if cell.lower() not in MISSING]
    return 2 * sum(is_number(cell.replace("\u2212", "-")) for cell in cells) >= len(cells)


def present(*columns: int | None) -> list[int]:
    """Return the columns that were found, once each."""
    return sorted({column for column in columns if column is not None})


def is_negated(qualifiers: pd.Series) -> np.ndarray:
    """Tell which cells say ``NOT``, as in ``NOT|enables``, or are a true flag."""
    codes, spellings = pd.factorize(qualifiers)
    return np.asarray(pd.Index(spellings, dtype=object).str.contains(_NEGATION), bool)[codes]


def one_id_per_row(frame: pd.DataFrame, column: int) -> pd.DataFrame:
    """Give each id in a cell such as ``HP:1, HP:2`` a row of its own."""
    cells = pd.Series(frame[column].unique(), dtype=object)
    lists = cells[cells.str.fullmatch(_ID_LIST)]
    if lists.empty:
        return frame
    parts = dict(zip(lists, lists.str.findall(r"[\w:]+"), strict=True))
    frame = frame.copy()
    frame[column] = [parts.get(cell, [cell]) for cell in frame[column]]
    return frame.explode(column)
