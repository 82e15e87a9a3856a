"""Tables about samples, such as phenotypes and covariates, joined to a study by id."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, listing
from daskbio.core.files import PathLike, format_suffix
from daskbio.core.table_layout import name_key
from daskbio.core.tables import Table, open_table
from daskbio.epistasis.dataset import fields_of, folded, repeated, texts
from daskbio.epistasis.formats.columns import FAMILY_NAMES, SAMPLE_NAMES
from daskbio.epistasis.formats.pedigree import FAMILY, INDIVIDUAL, PEDIGREE_COLUMNS


@dataclass(frozen=True)
class SampleColumns:
    """Named columns of text, in the order of a study's samples; empty where a sample has no row."""

    origin: str
    columns: dict[str, np.ndarray]
    has_plink_codes: bool
    """Whether 1 is a control, 2 a case and 0 unknown."""
    dropped: dict[str, int] = field(default_factory=dict)

    def find(self, *aliases: str) -> str | None:
        """Return the name of the first alias present, ignoring case and punctuation."""
        keys = {name_key(name): name for name in self.columns}
        found = (alias if alias in self.columns else keys.get(name_key(alias)) for alias in aliases)
        return next(filter(None, found), None)


def own_columns(study: xr.Dataset) -> SampleColumns:
    """Return the columns that came with the genotypes."""
    columns = {n: c for n, c in fields_of(study).items() if n not in (FAMILY, INDIVIDUAL, "")}
    return SampleColumns("the genotype file", columns, study.attrs.get("plink_codes", False))


def join_table(study: xr.Dataset, path: PathLike) -> SampleColumns:
    """Read a table with a column of sample ids, or with PLINK's FID and IID."""
    if study.attrs.get("no_ids"):
        raise InputError(
            f"The genotype file has no sample ids, so {path} cannot be joined to it. Give it a "
            "column named 'sample', or put these columns into it."
        )
    table = _open(study, path)
    frame = table.read()
    cells = [frame[at].to_numpy(object) for at in range(table.width)]
    family, individual = _id_columns(study, table, cells)
    keys, wanted = _matching_keys(
        study, None if family is None else cells[family], cells[individual]
    )
    if not (found := set(keys) & set(wanted)):
        raise InputError(
            f"No sample of {path} is in the genotype file. Its ids are "
            f"{listing(cells[individual], 3)}; the genotypes have "
            f"{listing(texts(study['sample_id']), 3)}"
        )
    is_fam = table.names is None and format_suffix(path) in (".fam", ".tfam")
    names = table.names or [f"column{at + 1}" for at in range(table.width)]
    names = list(PEDIGREE_COLUMNS) if is_fam and table.width == len(PEDIGREE_COLUMNS) else names
    others = [at for at in range(table.width) if at not in (family, individual) and names[at]]
    if not others:
        raise InputError(f"{path} has sample ids, but no other column.")
    if twice := repeated(names[at] for at in others):
        raise InputError(f"{path} has several columns named {listing(twice)}.")
    row_of: dict[str, int] = {}
    for row, key in enumerate(keys):
        first = row_of.setdefault(key, row)
        if first != row and key in found and any(cells[c][first] != cells[c][row] for c in others):
            problem = f"sample {key} is also on line {frame.index[first]}, with other values."
            raise table.error(frame.index[row], problem)
    rows = np.array([row_of.get(key, -1) for key in wanted])
    return SampleColumns(
        os.fspath(path),
        {names[at]: np.where(rows >= 0, cells[at][rows], "") for at in others},
        family is not None or format_suffix(path) == ".psam",
        {f"samples of {Path(path).name} without genotypes": len(row_of) - len(found)},
    )


def _open(study: xr.Dataset, path: PathLike) -> Table:
    """Open a table, and let the study's ids settle whether its first row is a header."""
    table = open_table(path, expect=(*SAMPLE_NAMES, *FAMILY_NAMES))
    ids = {*texts(study["sample_id"]), *fields_of(study).get(INDIVIDUAL, ())}
    if table.names is not None:
        is_sample = not ids.isdisjoint(table.names[:2]) and table.find(*SAMPLE_NAMES) is None
        return open_table(path, header=False) if is_sample else table
    first, *rest = table.layout.sample
    below = {cell for row in rest for cell in row}
    is_header = rest and all(
        cell[:1].isalpha() and cell not in ids and cell not in below for cell in first
    )
    return open_table(path, header=True) if is_header else table


def _id_columns(study: xr.Dataset, table: Table, cells: list[np.ndarray]) -> tuple[int | None, int]:
    """Return the columns of family and sample ids: IID, or else those that match best."""
    family = table.find(*FAMILY_NAMES)
    if (individual := table.find(INDIVIDUAL)) is not None:
        return family, individual

    def matches(columns: tuple[int | None, int]) -> int:
        families = None if columns[0] is None else cells[columns[0]]
        keys, wanted = _matching_keys(study, families, cells[columns[1]])
        return len(set(keys) & set(wanted))

    if table.names is None:
        pair = [(0, 1)] if table.width > 2 else []
        return max([*pair, *((None, at) for at in range(min(table.width, 3)))], key=matches)
    named = sorted({at for at in map(table.find, SAMPLE_NAMES) if at is not None})
    columns = named or [at for at in range(min(table.width, 3)) if at != family] or [0]
    scores = {at: matches((family, at)) for at in columns}
    best = max(columns, key=scores.__getitem__)
    may_be_pair = not named and family is None and table.width > 2
    if may_be_pair and ((cells[0] == cells[1]).all() or matches((0, 1)) > scores[best]):
        return 0, 1
    for at in columns:
        # Where ids are numbers, a column that counts the rows matches them too.
        is_rival = 2 * scores[at] > max(scores[best], len(cells[at]))
        if is_rival and (cells[at] != cells[best]).any():
            raise InputError(
                f"Columns {min(at, best) + 1} and {max(at, best) + 1} of {table.path} could both "
                f"hold the sample ids. Name the right one {INDIVIDUAL}."
            )
    return family, best


def _matching_keys(
    study: xr.Dataset, family: np.ndarray | None, individual: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids of a table's rows and of the study's samples, in the first form that meets."""
    for keys, wanted in _key_forms(study, family, individual):
        loose = texts(map(folded, keys)), texts(map(folded, wanted))
        is_safe = len(set(loose[0])) == len(set(keys)) and not repeated(loose[1])
        is_better = len(set(loose[0]) & set(loose[1])) > len(set(keys) & set(wanted))
        if is_safe and is_better:
            return loose
        if not set(keys).isdisjoint(wanted):
            break
    return keys, wanted


def _key_forms(
    study: xr.Dataset, family: np.ndarray | None, individual: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    ids, fields = texts(study["sample_id"]), fields_of(study)
    if family is not None:
        joined = family + "_" + individual
        if FAMILY in fields and INDIVIDUAL in fields:
            yield joined, fields[FAMILY] + "_" + fields[INDIVIDUAL]
        # PLINK names the samples of a VCF in this way.
        yield joined, ids
    yield individual, ids
