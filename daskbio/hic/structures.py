"""The Dataset of a structure: making one, reading one, and matching its bins to others."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from daskbio.core.errors import InputError, listing
from daskbio.core.files import PathLike, format_suffix
from daskbio.core.stores import StoreKind, is_url, open_store, store_kind
from daskbio.hic.balance import LEAST_BINS
from daskbio.hic.contacts import CONTACTS, open_contacts
from daskbio.hic.formats.molecules import read_molecule
from daskbio.hic.formats.structure_table import read_structure_table
from daskbio.hic.regions import UNNAMED, chromosome_key

STRUCTURE = StoreKind("hic structure")
AXES = ("x", "y", "z")
BIN_NAMES = ("chrom", "start", "end")


def read_structure(path: PathLike) -> xr.Dataset:
    """Read a structure.

    Parameters
    ----------
    path
        A result folder or its ``result.zarr``, a store from `simulate`, a table with the columns
        x, y and z (and chrom, start and end, if it has them), or a PDB or mmCIF file.

    Returns
    -------
    xarray.Dataset
        ``x``, ``y`` and ``z``. Bins that the file does not name are numbered from 0.
    """
    if is_url(path) or Path(path).expanduser().is_dir():
        if store_kind(path) == CONTACTS.name:
            return as_structure(open_contacts(path))
        inner = f"{os.fspath(path)}/result.zarr"
        return open_store(inner if store_kind(inner) else path, STRUCTURE)
    is_molecule = format_suffix(path) in (".pdb", ".cif", ".mmcif", ".ent")
    table = read_molecule(path) if is_molecule else read_structure_table(path)
    stored = Path(path).expanduser().with_name("result.zarr")
    if Path(path).stem == "structure" and store_kind(stored) == STRUCTURE.name:
        # The result beside an unedited file also knows how the structure was made.
        whole = open_store(stored, STRUCTURE)
        ours, theirs = (each[list(AXES)].to_numpy() for each in (table, placed_table(whole)))
        if ours.shape == theirs.shape and np.allclose(ours, theirs, atol=1e-3):
            return whole
    is_named = "start" in table
    start = table["start"].to_numpy() if is_named else np.arange(len(table))
    bins = {
        "chrom": np.array(table.get("chrom", [UNNAMED] * len(table)), object),
        "start": start,
        "end": np.asarray(table.get("end", start + 1)),
    }
    return xr.Dataset(
        {axis: ("bin", table[axis].to_numpy()) for axis in AXES},
        {name: ("bin", values) for name, values in bins.items()},
        {"bins_named": is_named},
    )


def as_structure(structure: xr.Dataset | PathLike) -> xr.Dataset:
    """Read a path, or check a Dataset. Simulated contacts give their true structure."""
    if not isinstance(structure, xr.Dataset):
        return read_structure(structure)
    if missing := [name for name in (*AXES, *BIN_NAMES) if name not in structure.variables]:
        raise InputError(f"A structure is needed here, but this has no {listing(missing)}.")
    return structure[list(AXES)].drop_attrs() if "pixel" in structure.dims else structure


def new_structure(
    bins: xr.Dataset,
    kept: np.ndarray,
    coordinates: np.ndarray,
    variables: dict[str, Any],
    attributes: dict[str, Any],
) -> xr.Dataset:
    """Label the coordinates of the `kept` bins of a Dataset."""
    if not np.isfinite(coordinates).all():
        raise InputError("The fit diverged. Use a smaller learning rate or factor.")
    placed = {
        axis: ("bin", on_all_bins(along, kept, bins.sizes["bin"]))
        for axis, along in zip(AXES, coordinates.T, strict=True)
    }
    names = {name: bins[name].variable for name in BIN_NAMES}
    return xr.Dataset({**placed, **variables}, names, attributes)


def on_all_bins(values: np.ndarray, kept: np.ndarray, bins: int, fill: Any = np.nan) -> np.ndarray:
    """Spread the values of some bins over all."""
    spread = np.full(bins, fill)
    spread[kept] = values
    return spread


def positions(structure: xr.Dataset, prefix: str = "") -> np.ndarray:
    """Return the coordinates as one array, with a row for each bin."""
    return np.column_stack([structure[prefix + axis].to_numpy() for axis in AXES])


def placed_table(structure: xr.Dataset) -> pd.DataFrame:
    """Return the bins that have a place, as the rows of structure.tsv."""
    names = [*BIN_NAMES, *AXES, *(n for n in ("uncertainty", "deviation") if n in structure)]
    table = pd.DataFrame({name: structure[name].to_numpy() for name in names})
    return table[np.isfinite(table["x"])]


def match_bins(first: xr.Dataset, second: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Return the numbers in each Dataset of the bins that both have, and have a place for."""
    both = (first, second)
    placed = [
        np.flatnonzero(np.isfinite(positions(each)).all(axis=1))
        if "x" in each and "pixel" not in each.dims
        else np.arange(each.sizes["bin"])
        for each in both
    ]
    if not all(each.attrs.get("bins_named", True) for each in both):
        return _match_by_order(both, placed)
    widths = [np.median(each["end"].to_numpy() - each["start"].to_numpy()) for each in both]
    if max(widths) > 1.1 * min(widths) > 1.1:
        raise InputError(f"The bins differ in size: {widths[0]:,.0f} and {widths[1]:,.0f} bases.")
    names = [pd.Series(each["chrom"].to_numpy()) for each in both]
    keys = [each.map({name: chromosome_key(name) for name in each.unique()}) for each in names]
    if all(each.nunique() == 1 for each in keys) and any(each[0] == UNNAMED for each in names):
        keys = [pd.Series("", each.index) for each in keys]
    tables = [
        pd.DataFrame({"chrom": key, "start": each["start"].to_numpy()}).iloc[rows].reset_index()
        for each, key, rows in zip(both, keys, placed, strict=True)
    ]
    shared = tables[0].merge(tables[1], on=["chrom", "start"]).sort_values("index_y")
    if len(shared) < LEAST_BINS:
        raise InputError(
            f"Only {len(shared)} bins have the same chromosome and start on both sides. One has "
            f"{listing(names[0].unique())}, and the other {listing(names[1].unique())}."
        )
    return shared["index_x"].to_numpy(), shared["index_y"].to_numpy()


def _match_by_order(
    both: tuple[xr.Dataset, xr.Dataset], placed: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    if both[0].sizes["bin"] == both[1].sizes["bin"]:
        shared = np.intersect1d(placed[0], placed[1])
        placed = [shared, shared]
    if not LEAST_BINS <= len(placed[0]) == len(placed[1]):
        raise InputError(
            f"A structure without bin names is matched in order, so it needs as many bins as the "
            f"other side, and at least {LEAST_BINS}; they have {len(placed[0]):,} and "
            f"{len(placed[1]):,}. Give a table with the columns chrom, start, x, y and z."
        )
    return placed[0], placed[1]
