"""Tables with a row for each sample and a column for each SNP, PLINK's .raw among them."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, listing
from daskbio.core.table_layout import name_key
from daskbio.core.tables import Table
from daskbio.epistasis.dataset import ALLELES, from_arrays, repeated, with_fields, with_losses
from daskbio.epistasis.formats.cells import read_sample_rows
from daskbio.epistasis.formats.columns import (
    FAMILY_NAMES,
    PHENOTYPE_NAMES,
    SAMPLE_NAMES,
    describes_samples,
)
from daskbio.epistasis.formats.pedigree import FAMILY, INDIVIDUAL, PEDIGREE_COLUMNS, plink_study
from daskbio.epistasis.formats.spellings import Counts, Spelling, choose_spelling

_RAW_NAME = re.compile(r"(.+)_([^_(]+)(?:\(/(.+)\))?")


def read_sample_table(table: Table, not_snps: Collection[str]) -> xr.Dataset:
    """Read a table. Columns that are not SNPs, by name or by content, are kept as text."""
    names = table.names or []
    if all(Counts().meaning(name) is not None for name in names):
        raise InputError(f"{table.path} needs a header row that names the SNPs and the class.")
    if list(map(name_key, names[:6])) == list(map(name_key, PEDIGREE_COLUMNS)):
        return _read_raw(table, names)
    is_call, spelling = _snp_columns(table, names, {name_key(name) for name in not_snps})
    cells = read_sample_rows(table, is_call, spelling)
    snps = cells.kept({"variant_id": np.array(names, object)[is_call]})
    if twice := repeated(names[at] for at in cells.text if names[at]):
        raise InputError(f"{table.path} has several columns named {listing(twice)}.")
    found = table.find(*FAMILY_NAMES), table.find(*SAMPLE_NAMES)
    family, individual = (at if at in cells.text else None for at in found)
    if individual is None and 0 in cells.text and not repeated(cells.text[0]):
        is_name = not names[0] or any(char.isalpha() for char in cells.text[0][0])
        individual = 0 if is_name else None
    roles = {family: FAMILY, individual: INDIVIDUAL}
    fields = {roles.get(at, names[at]): column for at, column in cells.text.items()}
    if individual is None:
        study = with_fields(from_arrays(cells.genotype, **snps), fields).assign_attrs(no_ids=True)
    else:
        study = plink_study(table.path, cells.genotype, snps, fields)
        study = study.assign_attrs(id_name=names[individual])
    notes = _note_odd_names(snps["variant_id"]) if isinstance(spelling, Counts) else []
    return with_losses(study, spelling.dropped, notes)


def _note_odd_names(snps: np.ndarray) -> list[str]:
    """Point out plain words among numbered SNPs: a covariate may be 0, 1 and 2 as well."""
    words = [name for name in snps if not any(map(str.isdigit, name))]
    if not 0 < 2 * len(words) < len(snps):
        return []
    return [
        f"These columns were read as SNPs, though their names are unlike the rest: "
        f"{listing(words)}. Name any that are not with --covariate-columns or --ignore-columns."
    ]


def _snp_columns(table: Table, names: list[str], not_snps: set[str]) -> tuple[np.ndarray, Spelling]:
    """Mark the columns of which most sampled cells are genotypes, and find their spelling."""
    rows = [row for row in table.layout.sample if len(row) == len(names)]
    columns = list(zip(*rows, strict=True)) or [()] * len(names)
    is_call = np.array([not (describes_samples(n) or name_key(n) in not_snps) for n in names])
    # Where SNPs are named by letters, S and Y are SNPs, unless Y alone can be the class.
    has_class = table.find(*(name for name in PHENOTYPE_NAMES if len(name) > 1)) is not None
    for at in np.flatnonzero(~is_call):
        key = name_key(names[at])
        is_call[at] = key not in not_snps and (key == "s" or (key == "y" and has_class))
    candidates = np.flatnonzero(is_call)
    spelling = choose_spelling(cell for at in candidates for cell in columns[at])
    words = set().union(*(columns[at] for at in candidates))
    foreign = {word for word in words if spelling.meaning(word) is None}
    missing = {word for word in words if spelling.meaning(word) == spelling.meaning("")}
    for at in candidates:
        if not foreign.isdisjoint(columns[at]):
            filled = [cell in foreign for cell in columns[at] if cell not in missing]
            is_call[at] = 2 * sum(filled) <= len(filled)
    if not is_call.any():
        raise InputError(
            f"{table.path} has no column of genotypes: 0, 1 and 2, or letter pairs such as AG. "
            f"Its columns are {listing(names)}."
        )
    spelling.rule += ". If the column is not a SNP, name it with --ignore-columns"
    return is_call, spelling


def _read_raw(table: Table, names: list[str]) -> xr.Dataset:
    # PLINK adds the counted allele to each name, and --recode AD a column of heterozygotes.
    is_call = np.array([at >= 6 and not name.endswith("_HET") for at, name in enumerate(names)])
    if not is_call.any():
        raise InputError(f"{table.path} has no column of genotypes.")
    spelling = choose_spelling(cell for row in table.layout.sample for cell in row[6:])
    cells = read_sample_rows(table, is_call, spelling)
    snps: dict[str, Any] = {"variant_id": np.array(names, object)[is_call]}
    parts = [match.groups("") for match in map(_RAW_NAME.fullmatch, snps["variant_id"]) if match]
    if len(parts) == is_call.sum():
        snps = dict(zip(("variant_id", *ALLELES), zip(*parts, strict=True), strict=True))
    samples = {name: cells.text[at] for at, name in enumerate(PEDIGREE_COLUMNS)}
    study = plink_study(table.path, cells.genotype, cells.kept(snps), samples)
    return with_losses(study, spelling.dropped).assign_attrs(plink_codes=True)
