"""Read a study from any supported files, or stream it to a store."""

import os
from collections.abc import Sequence
from typing import Any, Unpack

import xarray as xr

from daskbio.core.errors import InputError, listing
from daskbio.core.execution import RunOptions, operation
from daskbio.core.files import PathLike
from daskbio.core.stores import check_store_target
from daskbio.epistasis.annotation import Choices, annotate
from daskbio.epistasis.dataset import ALLELES, repeated
from daskbio.epistasis.formats.detection import main_file, read_file
from daskbio.epistasis.formats.merging import merge
from daskbio.epistasis.formats.store import read_store, write_study

StudyLike = xr.Dataset | PathLike | Sequence[PathLike]

_VARIABLES = ("genotype", "phenotype", "chrom", "position", *ALLELES, "variant_id", "sample_id")


@operation
def read(
    genotypes: StudyLike,
    *,
    phenotype: PathLike | None = None,
    phenotype_column: str | None = None,
    case: str | int | None = None,
    control: str | int | None = None,
    covariates: PathLike | None = None,
    covariate_columns: Sequence[str] = (),
    strata: PathLike | None = None,
    strata_column: str | None = None,
    ignore_columns: Sequence[str] = (),
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Read a study. Genotypes too large for memory are a Dask array.

    Parameters
    ----------
    genotypes
        A PLINK bed, pgen, ped, tped or raw file (or their prefix); a VCF or BCF; a VCF Zarr or
        daskbio store; or a table, in the BEAM and AntEpiSeeker layouts too. Several files must
        hold the same samples. A study may be given, to change its phenotype or covariates.
    phenotype
        A table of sample ids and classes. By default the genotype file's own classes are used.
    phenotype_column
        The column of the classes, if it has no usual name and is not the only one.
    case, control
        The labels of the two groups. Given one, all other classes form the other group.
    covariates
        A table of sample ids and covariates. Text becomes indicators.
    covariate_columns
        The covariates to use, from that table, the phenotype table or the genotype file. By
        default all of that table, and no others.
    strata, strata_column
        A table, a column or both, that give each sample's population or study centre.
    ignore_columns
        Columns that are neither SNPs nor covariates.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The study, with what was dropped and any cautions in the attributes ``dropped`` and
        ``notes``.
    """
    choices = Choices(
        phenotype,
        phenotype_column,
        case,
        control,
        covariates,
        _names(covariate_columns),
        strata,
        strata_column,
        _names(ignore_columns),
    )
    return annotate(_unannotated(genotypes, choices.named_columns), choices)


@operation
def convert(
    genotypes: StudyLike, out: PathLike, *, overwrite: bool = False, **run: Unpack[RunOptions]
) -> xr.Dataset:
    """Stream a study to a chunked store, in bounded memory.

    Parameters
    ----------
    genotypes
        Anything that `read` takes, or what it returns, with phenotype and covariates.
    out
        Path or URL of the new store.
    overwrite
        Replace a daskbio store at `out`.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The store, opened.
    """
    check_store_target(out, overwrite=overwrite)
    write_study(as_dataset(genotypes), out, overwrite=overwrite)
    return read_store(out)


def as_dataset(
    genotypes: StudyLike, phenotype: PathLike | None = None, covariates: PathLike | None = None
) -> xr.Dataset:
    """Return the study that the first arguments of an analysis describe."""
    if isinstance(genotypes, xr.Dataset) and phenotype is None and covariates is None:
        return _unannotated(genotypes, ())
    return read(genotypes, phenotype=phenotype, covariates=covariates)


def _unannotated(genotypes: StudyLike, not_snps: Sequence[str]) -> xr.Dataset:
    if isinstance(genotypes, xr.Dataset):
        if lacking := [name for name in _VARIABLES if name not in genotypes.variables]:
            raise InputError(f"The Dataset lacks {listing(lacking)}. Make it with from_arrays.")
        return genotypes
    paths: list[Any] = [genotypes] if isinstance(genotypes, str | os.PathLike) else list(genotypes)
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("Give the genotypes as a path, a list of paths or a Dataset.")
    if twice := repeated(map(os.path.realpath, paths)):
        raise InputError(f"{twice[0]} is given twice.")
    # A pattern such as study.* names the three files of one study.
    paths = list({os.path.realpath(path): path for path in map(main_file, paths)}.values())
    if len(paths) == 1:
        return read_file(paths[0], not_snps)
    return merge((path, read_file(path, not_snps)) for path in paths)


def _names(columns: Sequence[str]) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns)
