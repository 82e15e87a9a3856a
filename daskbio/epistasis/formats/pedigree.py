"""PLINK's lists of samples and of SNPs, which several formats share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, listing
from daskbio.core.files import COMPRESSION_SUFFIXES, PathLike, format_suffix
from daskbio.core.table_layout import MISSING, SPACES
from daskbio.core.tables import Table, open_table
from daskbio.epistasis.dataset import ALLELES, UNKNOWN, from_arrays, repeated, texts, with_fields

FAMILY, INDIVIDUAL, PHENOTYPE = "FID", "IID", "PHENOTYPE"
PEDIGREE_COLUMNS = (FAMILY, INDIVIDUAL, "PAT", "MAT", "SEX", PHENOTYPE)


def companion(path: PathLike, *suffixes: str) -> Path:
    """Find the file that goes with another, such as the .fam of a .bed, compressed or not."""
    own = Path(path).expanduser()
    stem = own.name[: own.name.lower().rindex(format_suffix(own))]
    for suffix in suffixes:
        for ending in (suffix, suffix.upper(), *(suffix + end for end in COMPRESSION_SUFFIXES)):
            if (found := own.with_name(stem + ending)).is_file():
                return found
    raise InputError(f"{path} needs {own.with_name(stem + suffixes[0])}, which does not exist.")


def open_plink_table(path: PathLike, *widths: int) -> Table:
    """Open a list without a header whose cells are parted by any blanks."""
    table = open_table(path, header=False, separator=SPACES)
    if widths and table.width not in widths:
        raise InputError(f"{path} has {table.width} columns, but its format has {widths[0]}.")
    return table


def read_fam(path: PathLike) -> dict[str, np.ndarray]:
    """Return the columns of a .fam or .tfam file."""
    frame = open_plink_table(path, len(PEDIGREE_COLUMNS)).read()
    return {name: frame[at].to_numpy(object) for at, name in enumerate(PEDIGREE_COLUMNS)}


def read_map(
    table: Table, chrom: int | None, name: int, position: int, *alleles: int
) -> dict[str, Any]:
    """Return the SNP keywords of `from_arrays` from these columns."""
    frame = table.read([name, *alleles] if chrom is None else [chrom, name, *alleles], [position])
    chroms = [""] * len(frame) if chrom is None else frame[chrom].tolist()
    snps = snp_keywords(chroms, frame[name].tolist(), frame[position].to_numpy())
    return snps | {role: frame[at] for role, at in zip(ALLELES, alleles, strict=False)}


def parse_positions(path: PathLike, cells: Sequence[str]) -> np.ndarray:
    """Turn positions into numbers; a missing one is 0."""
    try:
        return np.array([0 if cell.lower() in MISSING else float(cell) for cell in cells])
    except ValueError as error:
        raise InputError(f"{path} has a position that is not a number: {error!s:.90}") from error


def snp_keywords(
    chroms: Sequence[str], names: Sequence[str], positions: np.ndarray
) -> dict[str, Any]:
    """Return the SNP keywords of `from_arrays`. A SNP without an id is named by its place."""
    is_known = (positions > 0) & (positions < 2**62)
    places = np.where(is_known, positions, UNKNOWN).astype(np.int64)
    ids = list(names)
    if len(odd := np.flatnonzero(is_known & (places != positions))):
        raise InputError(
            f"The position of SNP {ids[odd[0]][:60]} is {positions[odd[0]]:g}. Positions must be "
            "whole numbers of bases, with no thousands separator."
        )
    for at in [at for at, name in enumerate(ids) if name in (".", "")]:
        ids[at] = f"{chroms[at]}:{places[at]}" if is_known[at] else f"snp{at + 1}"
    return {"variant_id": ids, "chrom": chroms, "position": places}


def plink_study(
    path: PathLike, genotype: Any, snps: Mapping[str, Any], samples: Mapping[str, Any]
) -> xr.Dataset:
    """Make the study of a PLINK file. Ids that repeat across families become ``FID_IID``."""
    ids = texts(samples[INDIVIDUAL])
    if repeated(ids) and FAMILY in samples:
        joined = texts(samples[FAMILY]) + "_" + ids
        if twice := repeated(joined):
            raise InputError(f"{path} lists these samples more than once: {listing(twice)}.")
        ids = joined
    fields = {name: cells for name, cells in samples.items() if name not in ("PAT", "MAT")}
    return with_fields(from_arrays(genotype, sample_id=ids, **snps), fields)
