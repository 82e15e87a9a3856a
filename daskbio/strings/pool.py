"""The strings of a call, in memory or in a store, with their weights."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import xarray as xr

from daskbio import sequences
from daskbio.core.errors import InputError, LimitError
from daskbio.core.execution import RunOptions, operation
from daskbio.core.files import PathLike
from daskbio.core.table_layout import THOUSANDS, is_number
from daskbio.core.tasks import load, map_tasks
from daskbio.sequences.dataset import assemble, checked_offsets
from daskbio.sequences.ragged import Ragged
from daskbio.strings.members import Members, distinct, join, take
from daskbio.strings.strands import complements_for, flip

Strings = xr.Dataset | PathLike | Iterable[str]

BLOCK_LETTERS = 2**21
LONGEST = 50_000
"""Letters. One longer string is allowed, as far as its table with the next longest is no larger."""


@operation
def read(path: PathLike, *, columns: Sequence[str] = (), **run: Unpack[RunOptions]) -> xr.Dataset:
    """Read FASTA, FASTQ, a table with a ``sequence`` column, one string per line, or a store.

    Parameters
    ----------
    path
        A file, compressed or not, or the path or URL of a store.
    columns
        Further columns of a table, to name later in `group_by` or `weights`.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The sequences of `daskbio.sequences`.
    """
    return sequences.read(path, columns=columns)


@operation
def convert(
    path: PathLike, out: PathLike, *, overwrite: bool = False, **run: Unpack[RunOptions]
) -> xr.Dataset:
    """Stream a file of strings to a store, from which workers read their own parts.

    Parameters
    ----------
    path
        Anything that `read` takes.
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
    return sequences.convert(path, out, overwrite=overwrite)


@dataclass(frozen=True)
class Pool:
    """Strings whose letters may be a Dask array, which tasks then read for themselves."""

    dataset: xr.Dataset
    offsets: np.ndarray
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def letters(self) -> Any:
        """All letters, end to end."""
        return self.dataset.variables["letters"].data

    @property
    def mean_length(self) -> float:
        """The mean length of the strings, by weight."""
        return float(np.diff(self.offsets) @ self.weights / self.weights.sum())

    def bounds(self, letters: int = BLOCK_LETTERS) -> list[int]:
        """Return the rows at which to cut into blocks of about this many letters."""
        sizes = self.offsets + np.arange(len(self.offsets))
        cuts = np.searchsorted(sizes, np.arange(letters, sizes[-1], letters))
        return np.unique([0, *cuts, len(self)]).tolist()

    def part(self, first: int, end: int) -> tuple[Any, np.ndarray]:
        """Return the letters and offsets of a run of strings, as arguments of a task."""
        offsets = self.offsets[first : end + 1]
        return self.letters[offsets[0] : offsets[-1]], offsets - offsets[0]

    def parts(self, rows: np.ndarray, letters: int = BLOCK_LETTERS) -> Iterator[tuple]:
        """Yield, for ascending rows, each block's letters, offsets, rows within it, and rows."""
        for chosen in np.split(rows, np.searchsorted(rows, self.bounds(letters)[1:-1])):
            if len(chosen):
                yield *self.part(chosen[0], chosen[-1] + 1), chosen - chosen[0], chosen

    def take(self, rows: np.ndarray) -> Ragged:
        """Load these strings."""
        if isinstance(self.letters, np.ndarray):
            return take(Ragged(self.letters, self.offsets), rows)
        ascending, places = np.unique(rows, return_inverse=True)
        return take(join(list(map_tasks(take_part, self.parts(ascending)))), places)

    def complements(self) -> np.ndarray:
        """Return the table of complements, or refuse strings that are not DNA or RNA."""
        if self.letters.dtype != np.uint8:
            raise InputError(
                "Matching either strand needs DNA or RNA, but there are other letters."
            )
        return complements_for(load(self.letters[:100_000]))

    def sample(
        self,
        rows: np.ndarray,
        letters: int,
        is_reversed: np.ndarray | None = None,
        complements: np.ndarray | None = None,
    ) -> tuple[Members, bool]:
        """Return distinct strings of about this many letters, and whether they are all there are.

        They are those of lowest hash, so the order of the rows does not matter.
        """
        flips = np.zeros(len(self), bool) if is_reversed is None else is_reversed
        items = ((*part, self.weights[part[-1]], flips[part[-1]]) for part in self.parts(rows))
        kept, first_lost = None, None
        for members, lost in map_tasks(_sample_part, items, complements, letters):
            first_lost = min((h for h in (first_lost, lost) if h is not None), default=None)
            if kept is not None:
                weights = np.concatenate([kept.weights, members.weights])
                members, _ = distinct(join([kept.strings, members.strings]), weights)
            kept, first_lost = _lowest_hashes(members, letters, first_lost)
        assert kept is not None
        return kept, first_lost is None


def take_part(letters: np.ndarray, offsets: np.ndarray, within: np.ndarray, *_: Any) -> Ragged:
    """Return the strings of one of `Pool.parts`."""
    return take(Ragged(letters, offsets), within)


def open_pool(strings: Strings, weights: Any = None, column: Any = None) -> Pool:
    """Check the input of a public function. `column` is read from a table if it is a name."""
    if isinstance(strings, str | os.PathLike):
        names = [name for name in (weights, column) if isinstance(name, str)]
        strings = sequences.read(strings, columns=names)
    elif not isinstance(strings, xr.Dataset):
        strings = sequences.from_strings(strings)
    offsets = checked_offsets(strings)
    if len(offsets) == 1:
        raise InputError("There are no strings.")
    lengths = np.diff(offsets)
    if lengths.max() > LONGEST and len(lengths) > 1:
        second, longest = np.partition(lengths, -2)[-2:].tolist()
        if max(second, 64) * longest > LONGEST**2:
            raise LimitError(
                f"The two longest strings have {longest:,} and {second:,} letters, and the limit "
                f"is {LONGEST:,}. Cut them into matching parts first."
            )
    return Pool(strings, offsets, _checked_weights(strings, weights, len(lengths)))


def without_zero_weights(pool: Pool) -> Pool:
    """Return a pool as if the strings of weight 0 had never been in it."""
    if pool.weights.all():
        return pool
    rows = np.flatnonzero(pool.weights)
    kept, ids = pool.take(rows), load(pool.dataset.variables["id"].data)[rows]
    return Pool(assemble(kept.letters, kept.lengths, {"id": ids}), kept.offsets, pool.weights[rows])


def _checked_weights(dataset: xr.Dataset, weights: Any, count: int) -> np.ndarray:
    if weights is None:
        return np.broadcast_to(1.0, count)
    if isinstance(weights, str):
        weights = load(sequences.column(dataset, weights).data)
        commas = [w for w in weights if isinstance(w, str) and "," in w]
        if not all(map(THOUSANDS.fullmatch, commas)):
            weights = [weight.replace(",", ".") for weight in weights]
    try:
        values = np.array(weights, np.float64)
    except (TypeError, ValueError):
        unread = (
            (row, w) for row, w in enumerate(weights, 1) if not is_number(str(w)) or "," in str(w)
        )
        row, bad = next(unread, (1, weights))
        raise InputError(
            f"String {row} has weight {bad!r}, which is not a number with a decimal point and no "
            "thousands separator."
        ) from None
    if values.shape != (count,):
        raise InputError(f"There are {values.size:,} weights for {count:,} strings.")
    if len(bad_rows := np.flatnonzero(~((values >= 0) & (values < 1e15)))):
        row = int(bad_rows[0])
        raise InputError(f"String {row + 1} has weight {values[row]}; weights run from 0 to 1e15.")
    if not values.any():
        raise InputError("All weights are 0.")
    return values


def _sample_part(
    letters: np.ndarray,
    offsets: np.ndarray,
    within: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    is_reversed: np.ndarray,
    complements: np.ndarray,
    most_letters: int,
) -> tuple[Members, Any]:
    strings = flip(take_part(letters, offsets, within), is_reversed, complements)
    return _lowest_hashes(distinct(strings, weights)[0], most_letters, None)


def _lowest_hashes(members: Members, letters: int, first_lost: Any) -> tuple[Members, Any]:
    """Keep members up to a number of letters, and return the lowest hash that was ever lost."""
    order = np.argsort(members.hashes)
    count = np.searchsorted(np.cumsum(members.strings.lengths[order] + 1), letters) + 1
    if count < len(order) and (first_lost is None or members.hashes[order[count]] < first_lost):
        first_lost = members.hashes[order[count]]
    if first_lost is None:
        return members, None
    return members.only(np.flatnonzero(members.hashes < first_lost)), first_lost
