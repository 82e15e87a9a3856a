"""VCF Zarr stores, as bio2zarr and sgkit write them, read in place."""

import os
from typing import Any

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike, WorkerFile, record_input
from daskbio.core.stores import StoredArray, is_url
from daskbio.epistasis.calls import Source
from daskbio.epistasis.dataset import from_arrays, texts, with_losses
from daskbio.epistasis.formats.records import HAPLOID_PADDING, Records, copies
from daskbio.epistasis.formats.store import read_rows


class ZarrAlleles(Source):
    """Calls from ``call_genotype``: SNP i counts the allele ``counted[i]`` of ``records[i]``."""

    def __init__(self, array: StoredArray, records: np.ndarray, counted: np.ndarray) -> None:
        self.array, self.records, self.counted = array, records, counted
        self.shape = len(records), array.shape[1]

    def read_span(self, snps: np.ndarray, start: int, stop: int) -> np.ndarray:
        """Decode the chunks that hold these calls."""
        stored = read_rows(self.array, self.records[snps], slice(start, stop))
        if stored.shape[2] == 1:
            stored = np.concatenate([stored, np.full_like(stored, HAPLOID_PADDING)], axis=2)
        alleles = stored.astype(np.int8, copy=False).reshape(len(snps), -1)
        return copies(alleles, np.arange(len(snps)), self.counted[snps])

    def __dask_tokenize__(self) -> Any:
        return self.array.__dask_tokenize__()


def read_vcz(path: PathLike) -> xr.Dataset:
    """Open a VCF Zarr store; its genotypes stay where they are."""
    location = os.fspath(path) if is_url(path) else WorkerFile.of(path)
    if isinstance(location, str):
        record_input(location, "")
    try:
        genotype = StoredArray(location, "call_genotype")
    except InputError as error:
        raise InputError(
            f"{path} is neither a complete daskbio store nor a VCF Zarr store with call_genotype."
        ) from error
    if genotype.ndim != 3 or genotype.shape[2] > 2:
        raise InputError(f"{path} is polyploid; only haploid and diploid calls work.")

    def column(name: str) -> np.ndarray:
        values = StoredArray(location, name)[...]
        return np.char.decode(values) if values.dtype.kind == "S" else values

    try:
        ids = texts(column("variant_id")).tolist()
    except InputError:
        ids = ["."] * genotype.shape[0]
    records = Records(
        texts(column("contig_id"))[column("variant_contig")].tolist(),
        column("variant_position").tolist(),
        ids,
        [[a for a in row[1:] if a not in ("", ".")] for row in column("variant_allele").tolist()],
    )
    calls = ZarrAlleles(genotype, *records.split()).to_dask()
    study = from_arrays(calls, sample_id=column("sample_id"), **records.snp_keywords())
    return with_losses(study, notes=records.notes())
