"""The Dataset that every analysis of strings returns."""

from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from daskbio.core.files import PathLike
from daskbio.core.stores import StoreKind, is_url, open_store, store_kind
from daskbio.sequences.dataset import text_array
from daskbio.sequences.ragged import Ragged
from daskbio.strings.grouping import Grouping
from daskbio.strings.pool import Pool
from daskbio.strings.strands import flip

CENTERS = StoreKind("string centers")

_SAMPLED_CLUSTERS, _SAMPLED_STRINGS = 30, 450


def label_result(
    pool: Pool,
    grouping: Grouping,
    labels: np.ndarray,
    centers: Ragged,
    distances: np.ndarray,
    attrs: dict[str, Any],
    confidence: np.ndarray | None = None,
) -> xr.Dataset:
    """Assemble a result. Only clusterings list their strings' ids and assignments."""
    members, totals = grouping.sums(pool.weights), grouping.sums(pool.weights * distances)
    if not (pool.weights % 1).any():
        members = members.astype(np.int64)
        totals = totals.astype(np.int64) if distances.dtype.kind == "i" else totals
    rows = _sample_rows(grouping, members)
    sample = flip(pool.take(rows), grouping.is_reversed[rows], grouping.complements)
    variables: dict[str, tuple[str, Any]] = {
        "sequence": ("cluster", text_array(centers.to_strings())),
        "members": ("cluster", members),
        "total_distance": ("cluster", totals),
        "distance": ("string", np.where(grouping.groups < 0, -1, distances)),
        "sample_sequence": ("sample", text_array(sample.to_strings())),
        "sample_cluster": ("sample", labels[grouping.groups[rows]]),
    }
    if confidence is not None:
        variables["confidence"] = ("cluster", confidence)
    if attrs["analysis"] in ("cluster", "assign"):
        variables["id"] = ("string", pool.dataset.variables["id"].data)
        variables["assignment"] = ("string", labels[grouping.groups])
    if len(grouping.complements):
        variables["reversed"] = ("string", grouping.is_reversed)
    labelled = {
        name: xr.Variable((dimension,), values, fastpath=True)
        for name, (dimension, values) in variables.items()
    }
    return xr.Dataset(
        labelled, {"cluster": xr.Variable(("cluster",), labels, fastpath=True)}, attrs
    )


def open_result(path: PathLike) -> xr.Dataset:
    """Open a result folder, or its result.zarr."""
    return open_store(result_store(path) or path, CENTERS, lazy=["id"])


def result_store(path: PathLike) -> PathLike | None:
    """Return the store of the result at a path, if there is one."""
    places = [path] if is_url(path) else [Path(path, "result.zarr"), path]
    return next((place for place in places if store_kind(place) == CENTERS.name), None)


def _sample_rows(grouping: Grouping, members: np.ndarray) -> np.ndarray:
    """Choose evenly spaced members of the largest clusters, for the picture."""
    largest = np.argsort(-members, kind="stable")[:_SAMPLED_CLUSTERS]
    shown = np.flatnonzero(np.isin(grouping.groups, largest))
    groups, most = grouping.groups[shown], _SAMPLED_STRINGS // len(largest)
    own_rows = (shown[groups == group] for group in largest)
    return np.concatenate([rows[:: len(rows) // (most + 1) + 1][:most] for rows in own_rows])
