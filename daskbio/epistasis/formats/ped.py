"""PLINK's text files: .ped with .map (or Haploview's .info), and .tped with .tfam."""

from typing import Any

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike, format_suffix
from daskbio.epistasis.dataset import with_losses
from daskbio.epistasis.formats.cells import read_sample_rows, read_snp_rows
from daskbio.epistasis.formats.pedigree import (
    INDIVIDUAL,
    PEDIGREE_COLUMNS,
    companion,
    open_plink_table,
    parse_positions,
    plink_study,
    read_fam,
    read_map,
    snp_keywords,
)
from daskbio.epistasis.formats.spellings import AllelePairs, Alleles

_TPED_COLUMNS = 4


def read_ped(path: PathLike) -> xr.Dataset:
    """Read a .ped file, with each allele in a cell or both in one."""
    listed = companion(path, ".map", ".info")
    snps = _read_snp_list(listed)
    table, count, leading = open_plink_table(path), len(snps["variant_id"]), len(PEDIGREE_COLUMNS)
    has_pairs = table.width == leading + count and all(
        len(cell) > 1 for row in table.layout.sample for cell in row[leading:]
    )
    if not has_pairs and table.width != leading + 2 * count:
        raise InputError(
            f"{path} has {table.width:,} columns, but the {count:,} SNPs of {listed.name} need "
            f"{leading + 2 * count:,}. The files do not match."
        )
    spelling = AllelePairs() if has_pairs else Alleles()
    is_call = np.arange(table.width) >= leading
    cells = read_sample_rows(table, is_call, spelling, 1 if has_pairs else 2)
    samples = {name: cells.text[at] for at, name in enumerate(PEDIGREE_COLUMNS)}
    study = plink_study(path, cells.genotype, cells.kept(snps), samples)
    return with_losses(study, spelling.dropped).assign_attrs(plink_codes=True)


def read_tped(path: PathLike) -> xr.Dataset:
    """Read a .tped file."""
    fam = companion(path, ".tfam", ".fam")
    samples, table = read_fam(fam), open_plink_table(path)
    count = len(samples[INDIVIDUAL])
    if table.width != _TPED_COLUMNS + 2 * count:
        raise InputError(
            f"{path} has {table.width:,} columns, but the {count:,} samples of {fam.name} need "
            f"{_TPED_COLUMNS + 2 * count:,}. The files do not match."
        )
    spelling = Alleles()
    cells = read_snp_rows(table, np.arange(table.width) >= _TPED_COLUMNS, spelling)
    snps = snp_keywords(cells.text[0], cells.text[1], parse_positions(path, cells.text[3]))
    study = plink_study(fam, cells.genotype, cells.kept(snps), samples)
    return with_losses(study, spelling.dropped).assign_attrs(plink_codes=True)


def _read_snp_list(path: PathLike) -> dict[str, Any]:
    if format_suffix(path) == ".info":
        return read_map(open_plink_table(path, 2, 3), None, 0, 1)
    table = open_plink_table(path, 4, 3)
    return read_map(table, 0, 1, table.width - 1)
