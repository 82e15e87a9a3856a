"""Noisy reads of known strands."""

from typing import Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, LimitError, check_number
from daskbio.core.execution import RunOptions, memory_budget, operation
from daskbio.core.seeds import generator
from daskbio.core.tasks import collect_tasks
from daskbio.sequences.dataset import assemble, text_array
from daskbio.sequences.ragged import Ragged, offsets_of
from daskbio.strings.members import join
from daskbio.strings.strands import complements_for, flip

_BLOCK_LETTERS = 2**20


@operation
def simulate(
    *,
    strands: int = 100,
    reads: int = 10,
    length: int = 110,
    error_rate: float = 0.06,
    alphabet: str = "ACGT",
    either_strand: bool = False,
    shuffle: bool = True,
    seed: int = 0,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Make noisy reads of random strands.

    Parameters
    ----------
    strands, length
        The number of true strands, and their length.
    reads
        Reads of each strand.
    error_rate
        The chance of an error at each letter: replacements, insertions and deletions alike.
    alphabet
        The letters.
    either_strand
        Give about half of the reads as reverse complements.
    shuffle
        Mix the reads of all strands.
    seed
        Fixes the random choices.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        Sequences, each with its true ``cluster`` from 1, and the ``truth`` of each ``strand``.
    """
    for name, value in (("strands", strands), ("reads", reads), ("length", length)):
        check_number(name, value, 1, whole=True)
    check_number("error_rate", error_rate, 0, 1)
    if len(set(alphabet)) != len(alphabet) or len(alphabet) < 2:
        raise InputError("The alphabet needs at least two letters, each once.")
    symbols = Ragged.from_strings([alphabet]).letters
    if (size := strands * reads * (2 * length * symbols.itemsize + 100)) > memory_budget():
        raise LimitError(f"These reads need {size / 1e9:.1f} GB, beyond the memory limit.")
    random = generator(seed, "strands")
    codes = random.integers(len(symbols), size=(strands, length), dtype=symbols.dtype)
    sources = np.repeat(np.arange(strands), reads)
    sources = random.permutation(sources) if shuffle else sources
    step = _BLOCK_LETTERS // length + 1
    items = ((codes[sources[at : at + step]], at) for at in range(0, len(sources), step))
    made = join(collect_tasks(_misread, items, symbols, error_rate, either_strand, seed))
    ids = text_array([f"read{number}" for number in range(1, len(sources) + 1)])
    dataset = assemble(made.letters, made.lengths, {"id": ids, "cluster": sources + 1})
    truth = Ragged(symbols[codes.ravel()], np.arange(strands + 1) * length).to_strings()
    dataset["truth"] = xr.Variable(("strand",), text_array(truth), fastpath=True)
    return dataset


def _misread(
    codes: np.ndarray, first: int, symbols: np.ndarray, rate: float, either_strand: bool, seed: int
) -> Ragged:
    random, count, letters = generator(seed, "reads", first), len(symbols), codes.flatten()
    errors = np.flatnonzero(random.random(len(letters), np.float32) < rate)
    kinds = random.integers(3, size=len(errors))
    replaced, inserted, deleted = (errors[kinds == kind] for kind in range(3))
    letters[replaced] = (letters[replaced] + random.integers(1, count, len(replaced))) % count
    lengths = np.full(len(codes), codes.shape[1])
    np.add.at(lengths, inserted // codes.shape[1], 1)
    np.subtract.at(lengths, deleted // codes.shape[1], 1)
    places = inserted - np.searchsorted(deleted, inserted)
    letters = np.insert(
        np.delete(letters, deleted), places, random.integers(count, size=len(places))
    )
    made = Ragged(symbols[letters], offsets_of(lengths))
    if either_strand:
        return flip(made, random.random(len(codes)) < 0.5, complements_for(symbols))
    return made
