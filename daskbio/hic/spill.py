"""Arrays set aside on disk when they do not fit in memory."""

import shutil
import weakref
from collections.abc import Iterator, Sequence

import numpy as np

from daskbio.core.execution import memory_budget
from daskbio.core.files import scratch_folder

_SHARES_OF_MEMORY = 16
"""A fit holds a map at about this many levels and stages at once."""


def room() -> int:
    """Return the bytes that one copy of a map may take in memory."""
    return memory_budget() // _SHARES_OF_MEMORY


class SpilledArrays:
    """Arrays in temporary files, which last as long as this object."""

    def __init__(self, arrays: Sequence[np.ndarray]) -> None:
        folder = scratch_folder()
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self._paths = [folder / f"{number}.npy" for number in range(len(arrays))]
        for path, array in zip(self._paths, arrays, strict=True):
            np.save(path, array)

    def __iter__(self) -> Iterator[np.ndarray]:
        # Copy-on-write, as kernels would be compiled again for read-only arrays.
        return (np.asarray(np.load(path, mmap_mode="c")) for path in self._paths)


class Spool:
    """A list of tuples of arrays that goes to disk once it outgrows its room."""

    def __init__(self) -> None:
        self._room = room()
        self._batches: list[Sequence[np.ndarray] | SpilledArrays] = []

    def append(self, *arrays: np.ndarray) -> None:
        """Add a batch."""
        self._room -= sum(array.nbytes for array in arrays)
        self._batches.append(arrays if self._room > 0 else SpilledArrays(arrays))

    def __iter__(self) -> Iterator[tuple[np.ndarray, ...]]:
        return map(tuple, self._batches)
