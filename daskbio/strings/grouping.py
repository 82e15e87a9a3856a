"""Which strings belong together, from a column, a list of labels or a clustering."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from daskbio import sequences
from daskbio.core.errors import InputError
from daskbio.core.tasks import load, map_tasks
from daskbio.strings.pool import Pool
from daskbio.strings.strands import ONE_STRAND


class Grouping(NamedTuple):
    """The group of each string, from 0 to ``size - 1``, or -1 to leave it out."""

    groups: np.ndarray
    size: int
    is_reversed: np.ndarray
    complements: np.ndarray = ONE_STRAND

    def only(self, wanted: np.ndarray) -> "Grouping":
        """Keep the groups of a mask, and number them anew."""
        numbers = np.append(np.where(wanted, np.cumsum(wanted) - 1, -1), -1).astype(np.int32)
        return self._replace(groups=numbers[self.groups], size=int(wanted.sum()))

    def sums(self, values: np.ndarray | None = None) -> np.ndarray:
        """Add up a value of the strings, or count them, by group."""
        return np.bincount(self.groups + 1, values, self.size + 1)[1:]


def group_pool(pool: Pool, group_by: Any) -> tuple[Grouping, np.ndarray, dict[str, int]]:
    """Return the groups in order of appearance, their labels, and what was left out."""
    is_reversed, complements = np.zeros(len(pool), bool), ONE_STRAND
    if isinstance(group_by, xr.Dataset):
        rows, labels = _clustered_rows(pool, group_by), group_by["cluster"].to_numpy()
        groups = np.full(len(pool), -1, np.int32)
        groups[rows] = pd.Index(labels).get_indexer(load(group_by["assignment"].data))
        if "reversed" in group_by:
            is_reversed[rows], complements = load(group_by["reversed"].data), pool.complements()
    elif group_by is None:
        groups, labels = np.zeros(len(pool), np.int32), np.ones(1, np.int64)
    elif isinstance(group_by, str):
        groups, labels = _number(sequences.column(pool.dataset, group_by).data)
    else:
        groups, labels = _number(group_by)
    if len(groups) != len(pool):
        raise InputError(f"There are {len(groups):,} group labels for {len(pool):,} strings.")
    dropped = {
        "strings without a group": int(((groups < 0) & (pool.weights > 0)).sum()),
        "strings of weight 0": int((pool.weights == 0).sum()),
    }
    groups[pool.weights == 0] = -1
    grouping = Grouping(groups, len(labels), is_reversed, complements)
    is_used = grouping.sums() > 0
    if not is_used.any():
        raise InputError("No string has a group.")
    return grouping.only(is_used), labels[is_used], dropped


def _number(labels: Any) -> tuple[np.ndarray, np.ndarray]:
    if not hasattr(labels, "to_delayed"):
        return _factorize(labels)
    numbers: dict[Any, int] = {}
    parts = []
    for codes, names in map_tasks(_factorize, list(labels.to_delayed())):
        known = [numbers.setdefault(name, len(numbers)) for name in names.tolist()]
        parts.append(np.array([*known, -1], np.int32)[codes])
    return np.concatenate(parts), np.array(list(numbers), labels.dtype)


def _factorize(labels: Any) -> tuple[np.ndarray, np.ndarray]:
    values = np.asarray(labels, object if isinstance(labels, list | tuple) else None)
    if values.ndim != 1:
        raise InputError("group_by must be a column's name, one label per string, or a clustering.")
    codes, names = pd.factorize(values)
    if names.dtype.kind not in "iu":
        is_whole = all(isinstance(name, int) for name in names)
        if not is_whole:
            merged, names = pd.factorize(np.array([str(name) or None for name in names], object))
            codes = np.append(merged, -1)[codes]
        names = names.astype(np.int64 if is_whole else object)
    return codes.astype(np.int32), names


def _clustered_rows(pool: Pool, clustering: xr.Dataset) -> slice | np.ndarray:
    """Return the rows that a clustering lists: all, or those with weight."""
    if "assignment" not in clustering:
        raise InputError("To group by a result, it must come from cluster or assign.")
    listed, step = clustering.variables["id"].data, 2**18
    rows = slice(None) if len(listed) == len(pool) else np.flatnonzero(pool.weights)
    ids = pool.dataset.variables["id"].data[rows]
    pairs = ((ids[at : at + step], listed[at : at + step]) for at in range(0, len(ids), step))
    if len(listed) != len(ids) or not all(map_tasks(_are_equal, pairs)):
        raise InputError("The clustering was made from other strings, or in another order.")
    return rows


def _are_equal(first: np.ndarray, second: np.ndarray) -> bool:
    return np.array_equal(first, second)
