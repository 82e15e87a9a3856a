"""Tell the format of a genotype file, and read it."""

import os
from collections.abc import Collection
from pathlib import Path

import xarray as xr

from daskbio.core.files import PathLike, format_suffix, input_path, open_text
from daskbio.core.stores import is_url, store_kind
from daskbio.core.tables import open_table
from daskbio.epistasis.formats.bcf import read_bcf
from daskbio.epistasis.formats.bed import read_bed
from daskbio.epistasis.formats.columns import PHENOTYPE_NAMES, SAMPLE_NAMES, SNP_NAMES
from daskbio.epistasis.formats.ped import read_ped, read_tped
from daskbio.epistasis.formats.pedigree import companion
from daskbio.epistasis.formats.pgen import read_pgen
from daskbio.epistasis.formats.snp_rows import has_snp_rows, read_snp_table
from daskbio.epistasis.formats.store import read_store
from daskbio.epistasis.formats.table import read_sample_table
from daskbio.epistasis.formats.vcf import read_vcf
from daskbio.epistasis.formats.vcz import read_vcz

_READERS = {
    ".bed": read_bed,
    ".pgen": read_pgen,
    ".ped": read_ped,
    ".tped": read_tped,
    ".vcf": read_vcf,
    ".bcf": read_bcf,
}
_MAIN_FILES = {
    ".bim": ".bed",
    ".fam": ".bed",
    ".pvar": ".pgen",
    ".psam": ".pgen",
    ".map": ".ped",
    ".tfam": ".tped",
}


def read_file(path: PathLike, not_snps: Collection[str]) -> xr.Dataset:
    """Read a store or a `main_file`, leaving the phenotype unset."""
    if is_url(path) or Path(path).is_dir():
        return read_store(path) if store_kind(path) else read_vcz(path)
    input_path(path)
    if reader := _READERS.get(format_suffix(path)):
        return reader(path)
    with open_text(path) as handle:
        if handle.read(100).lstrip().lower().startswith(("##fileformat=vcf", "#chrom\tpos\tid")):
            return read_vcf(path)
    table = open_table(path, header=True, expect=(*PHENOTYPE_NAMES, *SAMPLE_NAMES, *SNP_NAMES))
    return read_snp_table(table) if has_snp_rows(table) else read_sample_table(table, not_snps)


def main_file(given: PathLike) -> PathLike:
    """Return the file of genotypes that a prefix or a companion, such as a .fam, stands for."""
    if is_url(given):
        return given
    path = Path(given).expanduser()
    if path.is_file():
        main = _MAIN_FILES.get(format_suffix(path))
        return companion(path, main) if main else path
    if (path / "zarr.json").exists() or (path / ".zgroup").exists():
        return path
    completed = (Path(os.fspath(path) + suffix) for suffix in _READERS)
    return next(filter(Path.is_file, completed), path)
