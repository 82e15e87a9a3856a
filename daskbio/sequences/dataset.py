"""The Dataset of sequences, and its division into blocks for tasks."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import dask
import numpy as np
import xarray as xr

from daskbio.core.errors import InputError
from daskbio.core.stores import StoreKind
from daskbio.core.tasks import load
from daskbio.sequences.ragged import Ragged, offsets_of

SEQUENCES = StoreKind("sequences")


def from_strings(strings: Iterable[str], ids: Sequence[str] | None = None) -> xr.Dataset:
    """Make a Dataset of sequences from strings, taken exactly as written.

    Parameters
    ----------
    strings
        The sequences, in any alphabet.
    ids
        Their names; by default their positions, counted from 1.

    Returns
    -------
    xarray.Dataset
        ``letters``, ``length`` and ``id``.
    """
    if isinstance(strings, str | bytes):
        raise InputError("Give a list of sequences, not a single string.")
    strings = list(strings)
    try:
        ragged = Ragged.from_strings(strings)
    except TypeError:
        position = next(i for i, item in enumerate(strings) if not isinstance(item, str))
        raise InputError(f"Sequence {position + 1} is {strings[position]!r}, not text.") from None
    if ids is not None and len(ids) != len(strings):
        raise InputError(f"There are {len(ids):,} ids for {len(strings):,} sequences.")
    names = range(1, len(strings) + 1) if ids is None else ids
    return assemble(ragged.letters, ragged.lengths, {"id": text_array(list(map(str, names)))})


def to_strings(sequences: xr.Dataset) -> list[str]:
    """Return the sequences of a Dataset as strings.

    Parameters
    ----------
    sequences
        From `read` or `from_strings`.

    Returns
    -------
    list of str
    """
    return to_ragged(sequences).to_strings()


def text_array(texts: Sequence[str]) -> np.ndarray:
    """Return strings as an object array, the form that stores take."""
    array = np.empty(len(texts), object)
    array[:] = texts
    return array


def assemble(letters: Any, lengths: np.ndarray, columns: Mapping[str, Any]) -> xr.Dataset:
    """Label the arrays of a set of sequences; `columns` holds ``id`` and any others."""
    # fastpath keeps xarray from inspecting each string, and from importing dask.array to do so.
    variables = {
        name: xr.Variable(("sequence",), values, fastpath=True)
        for name, values in {"length": lengths, **columns}.items()
    }
    ids = variables.pop("id")
    letter_variable = xr.Variable(("letter",), letters, fastpath=True)
    return xr.Dataset({"letters": letter_variable, **variables}, {"id": ids})


def checked_offsets(sequences: xr.Dataset) -> np.ndarray:
    """Return the offsets of a Dataset's sequences, after checking that it is one."""
    if not {"letters", "length", "id"} <= set(sequences.variables):
        raise InputError("This Dataset holds no sequences; make one with daskbio.sequences.read.")
    offsets = offsets_of(load(sequences.variables["length"].data))
    if offsets[-1] != sequences.sizes["letter"]:
        raise InputError(
            "The lengths do not add up to the letters, as after isel(sequence=...). Choose "
            "sequences with to_strings and from_strings instead."
        )
    return offsets


def to_ragged(sequences: xr.Dataset) -> Ragged:
    """Load all sequences."""
    offsets = checked_offsets(sequences)
    return Ragged(load(sequences.variables["letters"].data), offsets)


def blocks(sequences: xr.Dataset, letters: int) -> list[tuple[int, Any]]:
    """Divide into runs of whole sequences with about this many letters, as items for tasks.

    An item is the number of its first sequence and a `Ragged`, which a task reads for itself
    if the letters are in a store. The division depends only on the lengths.
    """
    offsets = checked_offsets(sequences)
    cuts = np.searchsorted(offsets, np.arange(letters, offsets[-1], letters))
    bounds = np.unique([0, *cuts, len(offsets) - 1]).tolist()
    data = sequences.variables["letters"].data
    pack = Ragged if isinstance(data, np.ndarray) else dask.delayed(Ragged, pure=True)
    return [
        (
            first,
            pack(data[offsets[first] : offsets[end]], offsets[first : end + 1] - offsets[first]),
        )
        for first, end in pairwise(bounds)
    ]
