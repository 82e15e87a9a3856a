"""Read any supported contact map into a Dataset, or stream it to a store."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from daskbio.core.errors import InputError, check_choice, check_number
from daskbio.core.execution import RunOptions, operation
from daskbio.core.files import PathLike, format_suffix
from daskbio.core.stores import is_url
from daskbio.hic.contacts import PIXEL_TYPES, assemble, check_size, open_contacts, write_contacts
from daskbio.hic.folding import fold
from daskbio.hic.formats.cool import read_cool
from daskbio.hic.formats.juicer import read_juicer
from daskbio.hic.formats.memory import read_array, read_dataset
from daskbio.hic.formats.source import Pixels, Request, Source, usual_size
from daskbio.hic.formats.text import TEXT_FORMATS, read_text
from daskbio.hic.regions import UNNAMED, region_name, select_bins

FORMATS = ("auto", "cool", "hic", *TEXT_FORMATS)
_BY_SUFFIX = {".cool": "cool", ".mcool": "cool", ".hic": "hic"}
_LARGEST_VALUE = 1e30
_Parts = tuple[pd.DataFrame, Iterator[Pixels], dict[str, Any]]
"""Bins, their sorted pixels, and attributes that reading those pixels completes."""


@operation
def read(
    path: PathLike,
    *,
    region: str | None = None,
    resolution: int | None = None,
    coarsen: int = 1,
    bins: PathLike | None = None,
    weights: str | None = None,
    format: str = "auto",
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Read a contact map. One too large for memory goes to a temporary store.

    Parameters
    ----------
    path
        A .cool, .mcool or .hic file, a HiC-Pro matrix, read pairs, three-column text, BEDPE, a
        dense matrix, or the path or URL of a store.
    region
        ``"chr21"``, ``"chr21:20M-30M"`` or ``"chr1,chr2"``; by default everything. For a file
        that names no chromosome, this gives the name.
    resolution
        Bases in a bin. Read pairs need it, and so does a file with several resolutions.
    coarsen
        Merge this many neighbouring bins into one.
    bins
        The BED file of a HiC-Pro matrix; by default it is looked for beside the matrix.
    weights
        The stored weights to take, such as ``"KR"``; by default the file's usual ones.
    format
        ``"cool"``, ``"hic"``, ``"hicpro"``, ``"pairs"``, ``"bedpe"``, ``"triplets"`` or
        ``"dense"``, for a file that is not recognised by itself.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        ``chrom``, ``start``, ``end`` and any multiplicative ``weight`` for each bin, and
        ``bin1``, ``bin2`` and ``count`` for each non-zero pixel of the upper triangle.
    """
    if _is_store(path) and (region, resolution, coarsen) == (None, None, 1):
        return open_contacts(path)
    request = Request(region, resolution, bins, weights)
    return assemble(*_select(_open(path, format, request), region, coarsen))


@operation
def convert(
    path: PathLike,
    out: PathLike,
    *,
    region: str | None = None,
    resolution: int | None = None,
    coarsen: int = 1,
    bins: PathLike | None = None,
    weights: str | None = None,
    format: str = "auto",
    overwrite: bool = False,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Stream a contact map to a chunked store.

    Parameters
    ----------
    path, region, resolution, coarsen, bins, weights, format
        As for `read`.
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
    source = _open(path, format, Request(region, resolution, bins, weights))
    write_contacts(*_select(source, region, coarsen), out, overwrite=overwrite)
    return open_contacts(out)


def from_matrix(matrix: Any, *, chrom: str = UNNAMED, resolution: int | None = None) -> xr.Dataset:
    """Make a Dataset of contacts from a square array.

    Parameters
    ----------
    matrix
        A NumPy array or SciPy sparse matrix, with one triangle or both. NaN is missing.
    chrom
        The name of the chromosome.
    resolution
        Bases in a bin. Without it, bins are numbered from 0.

    Returns
    -------
    xarray.Dataset
        As from `read`.
    """
    return assemble(*_select(read_array(matrix, Request(None, resolution), chrom), None, 1))


def as_contacts(
    contacts: xr.Dataset | PathLike, region: str | None, resolution: int | None
) -> xr.Dataset:
    """Read a path, or check a Dataset and cut it to a region."""
    if isinstance(contacts, str | os.PathLike):
        return read(contacts, region=region, resolution=resolution)
    if not isinstance(contacts, xr.Dataset):
        raise InputError("Contacts must be a path or a Dataset; hic.from_matrix takes arrays.")
    if missing := {"chrom", "start", "end", *PIXEL_TYPES} - set(contacts.variables):
        raise InputError(f"Contacts are needed here, but this has no {min(missing)}; see hic.read.")
    check_size(contacts.sizes["bin"])
    if region is None and resolution in (None, contacts.attrs.get("resolution")):
        return contacts
    return assemble(*_select(read_dataset(contacts, Request(region, resolution)), region, 1))


def cut(contacts: xr.Dataset, chosen: np.ndarray) -> xr.Dataset:
    """Return the contacts among the bins of a mask."""
    source = read_dataset(contacts, Request())
    return assemble(*_restrict(source, source.bins, chosen, 1))


def _is_store(path: PathLike) -> bool:
    return is_url(path) or Path(path).expanduser().is_dir()


def _open(path: PathLike, format: str, request: Request) -> Source:
    check_choice("format", format, FORMATS)
    if _is_store(path):
        return read_dataset(open_contacts(path), request)
    if format == "auto":
        format = _BY_SUFFIX.get(format_suffix(os.fspath(path).partition("::")[0]), format)
    if format in ("cool", "hic"):
        return (read_cool if format == "cool" else read_juicer)(path, request)
    if request.weights is not None:
        raise InputError(f"{path} is text, which has no stored weights.")
    return read_text(path, format, request)


def _select(source: Source, region: str | None, coarsen: int) -> _Parts:
    check_number("coarsen", coarsen, 1, 10**6, whole=True)
    bins = source.bins
    if region is not None and (bins["chrom"] == UNNAMED).all():
        bins = bins.assign(chrom=region_name(region))
    return _restrict(source, bins, select_bins(bins, region), coarsen)


def _restrict(source: Source, bins: pd.DataFrame, chosen: np.ndarray, coarsen: int) -> _Parts:
    bins = bins[chosen].reset_index(drop=True)
    opens = _opens_merged_bin(bins, coarsen)
    check_size(int(opens.sum()))
    new_bin = np.full(len(chosen), -1, np.int32)
    new_bin[chosen] = np.cumsum(opens) - 1
    if coarsen > 1:
        merged = bins.groupby(new_bin[chosen])
        bins = merged.agg({"chrom": "first", "start": "first", "end": "last"})
    attributes = {
        "resolution": source.resolution and source.resolution * coarsen,
        "dropped": source.dropped,
        "notes": source.notes,
    }
    # Mirrored entries must be told from reads before bins merge.
    own_bin = np.where(chosen, np.cumsum(chosen) - 1, -1)
    pixels = _checked(source, own_bin)
    if source.order != "sorted":
        pixels = fold(pixels, int(chosen.sum()), source.notes if source.order == "listed" else None)
    if coarsen > 1:
        parent = new_bin[chosen]
        pixels = fold((Pixels(parent[a], parent[b], v) for a, b, v in pixels), len(bins), None)
    return bins, pixels, attributes


def _opens_merged_bin(bins: pd.DataFrame, coarsen: int) -> np.ndarray:
    """Merge on a grid from position 0, so that maps that begin elsewhere still share their bins."""
    rank = bins.groupby("chrom", sort=False).cumcount()
    size = usual_size(bins) or 1
    merged = (bins["start"] // size if size > 1 and coarsen > 1 else rank) // coarsen
    return ((rank == 0) | (merged != merged.shift())).to_numpy()


def _checked(source: Source, new_bin: np.ndarray) -> Iterator[Pixels]:
    """Yield the pixels of the chosen bins that hold a contact."""
    for first, second, values in source.pixels:
        inside = (new_bin[first] >= 0) & (new_bin[second] >= 0)
        if len(bad := np.flatnonzero(inside & ((values < 0) | (values > _LARGEST_VALUE)))):
            one, other = (source.bins.iloc[side[bad[0]]] for side in (first, second))
            raise InputError(
                f"The count between {one['chrom']}:{one['start']} and {other['chrom']}:"
                f"{other['start']} is {values[bad[0]]:g}. Counts cannot be negative or infinite; "
                "a map of logarithms or differences cannot be used."
            )
        source.drop("pixels that are NaN", np.isnan(values[inside]).sum())
        kept = inside & (values > 0)
        yield Pixels(new_bin[first[kept]], new_bin[second[kept]], values[kept])
