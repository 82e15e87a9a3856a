"""VCF Zarr stores, as bio2zarr and sgkit write them, read in place."""

import functools
import os
import threading
import uuid
from typing import Any

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike, WorkerFile, record_input
from daskbio.core.stores import StoredArray, is_url
from daskbio.epistasis.calls import Source, snps_per_block
from daskbio.epistasis.dataset import from_arrays, texts, with_losses
from daskbio.epistasis.formats.packed import pack, packed_size, unpack
from daskbio.epistasis.formats.records import HAPLOID_PADDING, Records, copies
from daskbio.epistasis.formats.store import read_rows

_STRIPE_CALLS = 2**28
_DECODING = threading.Lock()


class ZarrAlleles(Source):
    """Calls from ``call_genotype``: SNP i counts the allele ``counted[i]`` of ``records[i]``."""

    def __init__(self, array: StoredArray, records: np.ndarray, counted: np.ndarray) -> None:
        self.array, self.records, self.counted = array, records, counted
        self.shape = len(records), array.shape[1]
        self._opening = uuid.uuid4()

    def read_span(self, snps: np.ndarray, start: int, stop: int) -> np.ndarray:
        """Decode the chunks that hold these calls."""
        if self.array.chunks[0] <= snps_per_block(stop - start):
            return self._decode(snps, slice(start, stop))
        # A row of chunks serves many blocks of SNPs, so it is decoded once and kept packed.
        height = min(self.array.chunks[0], max(1, _STRIPE_CALLS // self.shape[1]))
        stripes, calls = self.records[snps] // height, np.empty((len(snps), stop - start), np.int8)
        for stripe in np.unique(stripes):
            first, last = np.searchsorted(self.records, [stripe * height, (stripe + 1) * height])
            with _DECODING:
                packed = _packed_stripe(self, int(first), int(last))
            own = stripes == stripe
            calls[own] = unpack(packed[snps[own] - first], start, stop)
        return calls

    def _decode(self, snps: np.ndarray, samples: slice) -> np.ndarray:
        stored = read_rows(self.array, self.records[snps], samples)
        if stored.shape[2] == 1:
            stored = np.concatenate([stored, np.full_like(stored, HAPLOID_PADDING)], axis=2)
        alleles = stored.astype(np.int8, copy=False).reshape(len(snps), -1)
        return copies(alleles, np.arange(len(snps)), self.counted[snps])

    def __dask_tokenize__(self) -> Any:
        return self.array.__dask_tokenize__()

    # A worker gets a new copy with each task, and all copies share the cache of stripes.
    def __hash__(self) -> int:
        return hash(self._opening)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ZarrAlleles) and self._opening == other._opening


@functools.lru_cache(maxsize=2)
def _packed_stripe(source: ZarrAlleles, first: int, last: int) -> np.ndarray:
    snps, samples = np.arange(first, last), source.shape[1]
    width = 4 * packed_size(source.array.chunks[1])
    spans = (slice(start, min(start + width, samples)) for start in range(0, samples, width))
    return np.hstack([pack(source._decode(snps, span)) for span in spans])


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
    alleles = column("variant_allele").tolist()
    records = Records(
        texts(column("contig_id"))[column("variant_contig")].tolist(),
        column("variant_position").tolist(),
        ids,
        [row[0] for row in alleles],
        [[name for name in row[1:] if name not in ("", ".")] for row in alleles],
    )
    calls = ZarrAlleles(genotype, *records.split()).to_dask()
    study = from_arrays(calls, sample_id=column("sample_id"), **records.snp_keywords())
    return with_losses(study, notes=records.notes())
