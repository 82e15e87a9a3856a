"""The Dataset of contacts, and its store."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from daskbio.core.errors import LimitError
from daskbio.core.files import PathLike, scratch_folder
from daskbio.core.stores import StoreKind, create_store, open_store
from daskbio.hic.formats.source import Pixels
from daskbio.hic.spill import room

CONTACTS = StoreKind("hic contacts")
PIXEL_TYPES = {"bin1": np.int32, "bin2": np.int32, "count": np.float32}
MOST_BINS = 1_000_000

_CHUNK_PIXELS = 2**20
_MOST_BYTES_IN_MEMORY = 2**29


def check_size(bins: int) -> None:
    """Refuse a map that is too large to fit."""
    if bins > MOST_BINS:
        raise LimitError(
            f"The map has {bins:,} bins, and the limit is {MOST_BINS:,}. Choose a region or a "
            "coarser resolution."
        )


def assemble(
    bins: pd.DataFrame, batches: Iterable[Pixels], attributes: dict[str, Any]
) -> xr.Dataset:
    """Join sorted pixels into a Dataset, through a temporary store if they outgrow memory."""
    held: list[Pixels] = []
    left, remaining = min(room(), _MOST_BYTES_IN_MEMORY), _typed(batches)
    for batch in remaining:
        held.append(batch)
        left -= sum(part.nbytes for part in batch)
        if left < 0:
            store = scratch_folder() / "contacts.zarr"
            write_contacts(bins, chain(held, remaining), attributes, store, overwrite=False)
            return open_contacts(store)
    columns = zip(PIXEL_TYPES, zip(*held, strict=True), strict=True)
    pixels = {name: ("pixel", np.concatenate(parts)) for name, parts in columns}
    return _bins_dataset(bins).assign(pixels).assign_attrs(attributes)


def write_contacts(
    bins: pd.DataFrame,
    batches: Iterable[Pixels],
    attributes: dict[str, Any],
    out: PathLike,
    *,
    overwrite: bool,
) -> None:
    """Stream sorted pixels to a store. The attributes are read last, as reading adds to them."""
    with create_store(out, CONTACTS, overwrite=overwrite) as store:
        for batch in _typed(batches):
            for name, values in zip(PIXEL_TYPES, batch, strict=True):
                store.append(name, ["pixel"], values, chunks=[_CHUNK_PIXELS])
        store.write(_bins_dataset(bins).assign_attrs(attributes))


def open_contacts(path: PathLike) -> xr.Dataset:
    """Open a store; the pixels are Dask arrays."""
    return open_store(path, CONTACTS, lazy=PIXEL_TYPES)


def _typed(batches: Iterable[Pixels]) -> Iterator[Pixels]:
    for batch in chain([Pixels(*np.zeros((3, 0)))], batches):
        yield Pixels(*map(np.asarray, batch, PIXEL_TYPES.values()))


def _bins_dataset(bins: pd.DataFrame) -> xr.Dataset:
    names = {
        "chrom": xr.Variable("bin", bins["chrom"].to_numpy(object), fastpath=True),
        "start": xr.Variable("bin", bins["start"].to_numpy(np.int64)),
        "end": xr.Variable("bin", bins["end"].to_numpy(np.int64)),
    }
    others = {name: ("bin", bins[name].to_numpy()) for name in bins if name not in names}
    return xr.Dataset(others, names)
