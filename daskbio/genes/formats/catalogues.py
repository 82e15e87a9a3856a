"""Lists of genes or diseases, with their symbols, names and other identifiers."""

from typing import NamedTuple

import numpy as np

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike
from daskbio.core.tables import open_table
from daskbio.genes.formats import columns

_OTHER_NAMES = (
    "synonyms", "alias", "aliases", "alias_symbol", "prev_symbol", "dbxrefs", "uniprot",
    "uniprot_ids", "string_id",
)  # fmt: skip


class Catalogue(NamedTuple):
    """Identifiers, a label for each or an empty one, and pairs of identifier and other name."""

    ids: list[str]
    labels: list[str]
    aliases: list[tuple[str, str]]


def read_catalogue(path: PathLike, side: str) -> Catalogue:
    """Read a table such as NCBI's gene_info or STRING's protein.info, or one name per line."""
    table = open_table(path, expect=(*columns.IDENTIFIER[side], "id"))
    identifier = table.find(*columns.IDENTIFIER[side], "id") or 0
    label = table.find(*columns.LABEL[side])
    if table.names is None and table.width > 1:
        label = 1
    other_names = (*_OTHER_NAMES, *columns.IDENTIFIER[side])
    others = set(columns.present(*map(table.find, other_names))) - {identifier, label}
    frame = table.read(columns.present(identifier, label, *others))
    frame = frame[~frame[identifier].isin(columns.NO_NAME)]
    if frame.empty:
        raise InputError(f"{path} lists no {side}s.")
    ids = frame[identifier].tolist()
    aliases = [
        (name, alias.removeprefix("Ensembl:").replace("HGNC:HGNC:", "HGNC:").strip())
        for column in sorted(others)
        for name, cell in zip(ids, frame[column], strict=True)
        for alias in cell.split("|")
        if alias not in columns.NO_NAME
    ]
    labels = [""] * len(ids) if label is None else frame[label]
    return Catalogue(ids, ["" if text in columns.NO_NAME else text for text in labels], aliases)


def read_aliases(path: PathLike) -> np.ndarray:
    """Read pairs of names for one gene: the first two columns, as in STRING's protein.info."""
    table = open_table(path, expect=(*columns.IDENTIFIER["gene"], "alias"))
    if table.width < 2:
        raise InputError(f"{path} needs two columns, each with a name of the same gene.")
    pairs = table.read([0, 1] if table.width == 2 else columns.named(table)[:2])
    return pairs[~pairs.isin(columns.NO_NAME).any(axis=1)].to_numpy(object)
