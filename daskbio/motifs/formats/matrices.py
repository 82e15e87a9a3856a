"""What the readers of motif files share: numbers, checks and the Dataset."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike
from daskbio.motifs.results import motif_dataset
from daskbio.sequences.alphabets import Alphabet

WIDEST = 100
USUAL_SITES = 20
"""What the MEME format assumes where a motif does not say."""
_LARGEST = 1e15


class Record(NamedTuple):
    """One motif of a file: its first line, and counts or probabilities by column and letter."""

    line: int
    id: str
    name: str
    matrix: np.ndarray
    sites: float


def error(path: PathLike, line: int, problem: str) -> InputError:
    """Return an error that names a file and a line."""
    return InputError(f"{path}, line {line}: {problem}")


def numbers(cells: Sequence[str], path: PathLike, line: int) -> list[float]:
    """Read counts or probabilities."""
    values = []
    for cell in cells:
        try:
            values.append(float(cell))
        except ValueError:
            hint = " Write numbers with a decimal point, apart by spaces." if "," in cell else ""
            raise error(path, line, f"{cell[:40]!r} is not a number.{hint}") from None
        if not 0 <= values[-1] < _LARGEST:
            raise error(path, line, f"{cell[:40]!r} is neither a count nor a probability.")
    return values


def assemble(records: Sequence[Record], alphabet: Alphabet, path: PathLike) -> xr.Dataset:
    """Check and normalise the matrices. A repeated id gets a number, as in ``MA0004.1#2``."""
    seen: Counter[str] = Counter()
    ids, matrices = [], []
    for record in records:
        if not 0 < len(record.matrix) <= WIDEST:
            problem = f"has {len(record.matrix):,} columns; 1 to {WIDEST} are allowed."
            raise error(path, record.line, f"the motif {record.id[:40]} {problem}")
        totals = record.matrix.sum(axis=1, keepdims=True)
        if not totals.all():
            raise error(path, record.line, f"the motif {record.id[:40]} has a column of zeros.")
        label = record.id
        while seen[label]:
            seen[record.id] += 1
            label = f"{record.id}#{seen[record.id]}"
        seen[label] += 1
        ids.append(label)
        matrices.append(record.matrix / totals)
    names, sites = [record.name for record in records], [record.sites for record in records]
    return motif_dataset(ids, names, matrices, sites, alphabet)
