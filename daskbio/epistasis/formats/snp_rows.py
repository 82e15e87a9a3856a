"""Tables with a row for each SNP: BEAM, AntEpiSeeker 2, and those headed by sample ids."""

import numpy as np
import xarray as xr

from daskbio.core.table_layout import name_key
from daskbio.core.tables import Table
from daskbio.epistasis.dataset import from_arrays, with_fields, with_losses
from daskbio.epistasis.formats.cells import read_snp_rows
from daskbio.epistasis.formats.columns import (
    CHROM_NAMES,
    PHENOTYPE_NAMES,
    POSITION_NAMES,
    SNP_NAMES,
)
from daskbio.epistasis.formats.pedigree import parse_positions, snp_keywords
from daskbio.epistasis.formats.spellings import Counts, choose_spelling

_ABOUT_ALLELES = ("(C)M", "cM", "COUNTED", "REF", "ALT", "A1", "A2", "alleles")
_CLASS_NAMES = ("phenotype", "class", "status", "target")
"""Among the columns, one of these shows that A1 and A2 are SNPs, and the rows samples."""
_ABOUT_SNPS = {
    name_key(name) for name in (*SNP_NAMES, *CHROM_NAMES, *POSITION_NAMES, *_ABOUT_ALLELES)
}


def has_snp_rows(table: Table) -> bool:
    """Tell whether a table's header holds classes, or starts with a column of SNP ids."""
    names, leading = table.names or [], _leading_columns(table)
    if leading == len(names) or table.find(*_CLASS_NAMES) not in (None, 0):
        return False
    first = name_key(names[0])
    if first in _ABOUT_SNPS and (first != "id" or leading > 1):
        return True
    return first in {"id", *map(name_key, PHENOTYPE_NAMES)} and _are_classes(names[1:])


def read_snp_table(table: Table) -> xr.Dataset:
    """Read a table for which `has_snp_rows` holds."""
    leading = _leading_columns(table)
    header = (table.names or [])[leading:]
    spelling = choose_spelling(cell for row in table.layout.sample for cell in row[leading:])
    cells = read_snp_rows(table, np.arange(table.width) >= leading, spelling)
    unknown = [""] * len(cells.is_kept)

    def column(aliases: tuple[str, ...], default: list[str]) -> list[str]:
        found = table.find(*aliases)
        return default if found is None else cells.text.get(found, default)

    positions = parse_positions(table.path, column(POSITION_NAMES, unknown))
    ids = column(SNP_NAMES, cells.text[0] if leading == 1 else unknown)
    snps = cells.kept(snp_keywords(column(CHROM_NAMES, unknown), ids, positions))
    if _are_classes(header):
        study = with_fields(from_arrays(cells.genotype, **snps), {"class": header})
        study = study.assign_attrs(no_ids=True)
    else:
        study = from_arrays(cells.genotype, sample_id=header, **snps)
    return with_losses(study, spelling.dropped)


def _leading_columns(table: Table) -> int:
    names = table.names or []
    others = (at for at, name in enumerate(names) if at and name_key(name) not in _ABOUT_SNPS)
    return next(others, len(names))


def _are_classes(header: list[str]) -> bool:
    words = set(header)
    return len(words) < len(header) and all(Counts().meaning(word) is not None for word in words)
