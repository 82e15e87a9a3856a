"""daskbio's own store of a study."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from daskbio.core.files import PathLike
from daskbio.core.stores import StoredArray, StoreKind, create_store, open_store, stored_array
from daskbio.core.tasks import map_tasks
from daskbio.epistasis.calls import BLOCK_CALLS, Source, snp_blocks
from daskbio.epistasis.formats.spill import source_of

GENOTYPES = StoreKind("genotypes")

_CHUNK_CALLS = 2**20
_MOST_CHUNK_SAMPLES = 2**14


class StoredCalls(Source):
    """The calls of a store."""

    def __init__(self, array: StoredArray) -> None:
        self.array, self.shape = array, array.shape

    def read_span(self, snps: np.ndarray, start: int, stop: int) -> np.ndarray:
        """Decode the chunks that hold these calls."""
        return read_rows(self.array, snps, slice(start, stop))

    def __dask_tokenize__(self) -> Any:
        return self.array.__dask_tokenize__()


def read_rows(array: StoredArray, rows: np.ndarray, samples: slice) -> np.ndarray:
    """Read any rows of a stored array, a few chunks at a time."""
    width = samples.stop - samples.start
    out = np.empty((len(rows), width, *array.shape[2:]), array.dtype)
    for places, span in _spans(rows, array.chunks[0], max(1, BLOCK_CALLS // width)):
        out[places] = array[span, samples][rows[places] - span.start]
    return out


def read_store(path: PathLike) -> xr.Dataset:
    """Open a store; its genotypes stay on disk."""
    study = open_store(path, GENOTYPES, lazy=["genotype"])
    calls = StoredCalls(stored_array(path, GENOTYPES, "genotype"))
    return study.assign(genotype=(("variant", "sample"), calls.to_dask()))


def write_study(study: xr.Dataset, path: PathLike, *, overwrite: bool) -> None:
    """Write a study, a block of SNPs at a time."""
    source = source_of(study)
    width = min(source.shape[1], _MOST_CHUNK_SAMPLES)
    chunks = min(source.shape[0], _CHUNK_CALLS // width), width
    blocks = snp_blocks(source.shape)
    label = "Writing genotypes" if len(blocks) > 8 else None
    with create_store(path, GENOTYPES, overwrite=overwrite) as store:
        store.write(study.drop_vars("genotype"))
        for calls in map_tasks(_read, blocks, source, label=label, task_bytes=6 * BLOCK_CALLS):
            store.append("genotype", ("variant", "sample"), calls, chunks=chunks)


def _spans(rows: np.ndarray, chunk: int, most: int) -> Iterator[tuple[np.ndarray, slice]]:
    """Group rows into runs of neighbouring chunks, each of about `most` rows or one chunk."""
    order = np.argsort(rows, kind="stable")
    chunks = rows[order] // chunk
    is_break = (np.diff(chunks) > 1) | (np.diff(chunks // max(1, most // chunk)) > 0)
    for places in np.split(order, np.flatnonzero(is_break) + 1):
        yield places, slice(int(rows[places[0]]), int(rows[places[-1]]) + 1)


def _read(snps: slice, source: Source) -> np.ndarray:
    return source.read(snps)
