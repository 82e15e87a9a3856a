"""Filter the bins of a map and find their biases, one block at a time."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from daskbio.core.checkpoint import Checkpoint
from daskbio.core.errors import InputError, listing
from daskbio.hic.kernels.sparse import join_parts
from daskbio.hic.matrix import Block, Matrix

BALANCES = ("auto", "ice", "stored", "none")
LEAST_BINS = 5
MIN_COVERAGE = 0.2

_MOST_ICE_ROUNDS = 200
_ICE_TOLERANCE = 1e-4
_ICE_STEP = 2 / 3
"""A full step makes the smooth errors of a map with a strong diagonal oscillate."""
_MOST_ISLAND_SHARE = 0.05


class Bins(NamedTuple):
    """What a fit needs to know of the bins."""

    chromosome: np.ndarray
    """Numbered in order of appearance."""
    names: np.ndarray
    start: np.ndarray
    weight: np.ndarray | None

    @classmethod
    def of(cls, contacts: xr.Dataset) -> "Bins":
        """Take the bins of a contacts Dataset."""
        codes, names = pd.factorize(contacts["chrom"].to_numpy())
        weight = contacts["weight"].to_numpy() if "weight" in contacts else None
        return cls(codes, np.asarray(names), contacts["start"].to_numpy(), weight)


class Beads(NamedTuple):
    """The bins of a fit, at one level of detail."""

    bias: np.ndarray
    chromosome: np.ndarray
    place: np.ndarray
    """Position along the map, in bins of the finest level."""

    @property
    def linked(self) -> np.ndarray:
        """Whether each bead but the last is followed by one of the same chromosome."""
        return self.chromosome[1:] == self.chromosome[:-1]


@dataclass(frozen=True)
class Balanced:
    """The usable bins of a map. A balanced value is a pixel over the biases of its two bins."""

    matrix: Matrix
    bias: np.ndarray
    kept: np.ndarray
    """The number of each bin in the whole map."""
    chromosome: np.ndarray
    is_raw: bool
    """Whether the pixels are whole numbers of reads."""
    balance: str
    dropped: dict[str, int]
    notes: list[str]

    @property
    def fill(self) -> float:
        """The share of pairs with a contact."""
        return self.matrix.pixels / (self.matrix.size * (self.matrix.size - 1) / 2)

    @property
    def beads(self) -> Beads:
        """The usable bins as a fit sees them."""
        return Beads(self.bias, self.chromosome, self.kept.astype(float))

    def rows_among(self, placed: np.ndarray) -> np.ndarray:
        """Return where each usable bin stands among some bin numbers, or -1."""
        rows = pd.Index(placed).get_indexer(pd.Index(self.kept))
        if (rows >= 0).sum() < LEAST_BINS:
            raise InputError(f"The map and the structure share under {LEAST_BINS} usable bins.")
        return rows


def balance_map(matrix: Matrix, bins: Bins, balance: str, min_coverage: float) -> Balanced:
    """Drop the bins that cannot be placed, and find the biases of the others."""
    is_raw = all(matrix.map(_is_whole))
    if balance == "stored" and bins.weight is None:
        raise InputError("The map has no stored weights. Use --balance ice, or name --weights.")
    if balance == "auto":
        balance = "stored" if bins.weight is not None else "ice" if is_raw else "none"
    notes = []
    if balance == "none" and not is_raw:
        notes.append("The values are not whole numbers, so the map is taken as already normalised.")

    everything = np.arange(matrix.size)
    found = Balanced(
        matrix, np.ones(matrix.size), everything, bins.chromosome, is_raw, balance, {}, notes
    )
    coverage = matrix.times(found.bias)
    unusable = {"bins without contacts off the diagonal": coverage == 0}
    if balance == "stored" and bins.weight is not None:
        unusable["bins without a stored weight"] = ~(bins.weight > 0)
    if coverage.any():
        reason = f"bins with under {min_coverage:.0%} of the median coverage"
        unusable[reason] = coverage < min_coverage * np.median(coverage[coverage > 0])
    found = _without(found, unusable)
    found = _without(found, {"bins not connected to the rest": _islands(found, bins)})

    if balance == "stored" and bins.weight is not None:
        found = replace(found, bias=1 / bins.weight[found.kept])
    elif balance == "ice":
        bias, has_converged = found.matrix.run(iterative_correction)
        found = replace(found, bias=bias)
        if not has_converged:
            found.notes.append(
                "Balancing did not converge, as on very sparse maps, so the biases are the bins' "
                "coverages. Larger bins would help."
            )
    return replace(found, bias=found.bias / np.median(found.bias))


def iterative_correction(matrix: Matrix) -> tuple[np.ndarray, bool]:
    """Return the biases that make all row sums equal (ICE), and whether such biases were found."""
    coverage = matrix.times(np.ones(matrix.size))
    checkpoint = Checkpoint("balance")
    done, bias = checkpoint.load() or (0, coverage / coverage.mean())
    for turn in range(done, _MOST_ICE_ROUNDS):
        checkpoint.save((turn, bias))
        sums = matrix.times(1 / bias) / bias
        sums /= sums.mean()
        bias = bias * sums**_ICE_STEP
        if sums.std() < _ICE_TOLERANCE:
            return bias, True
    return coverage, False


def _without(found: Balanced, unusable: dict[str, np.ndarray]) -> Balanced:
    keep, dropped = np.ones(found.matrix.size, bool), dict(found.dropped)
    for reason, mask in unusable.items():
        if count := int((mask & keep).sum()):
            dropped[reason] = count
        keep &= ~mask
    if keep.sum() < LEAST_BINS:
        losses = "".join(f"; {count:,} {reason} were dropped" for reason, count in dropped.items())
        raise InputError(
            f"Too few bins: {keep.sum()} are usable, and a structure needs {LEAST_BINS}{losses}. "
            "Choose a larger region or another resolution."
        )
    if keep.all():
        return found
    return replace(
        found,
        matrix=found.matrix.merged(np.where(keep, np.cumsum(keep) - 1, -1)),
        bias=found.bias[keep],
        kept=found.kept[keep],
        chromosome=found.chromosome[keep],
        dropped=dropped,
    )


def _islands(found: Balanced, bins: Bins) -> np.ndarray:
    """Mark the bins outside the largest connected part, or refuse a map that has many."""
    size = found.matrix.size
    part = np.arange(size, dtype=np.int32)
    for lowest in found.matrix.map(_parts, size):
        join_parts(0, np.arange(size + 1), np.require(lowest, requirements="W"), part)
    sizes = np.bincount(part)
    outside = part != sizes.argmax()
    if outside.mean() > _MOST_ISLAND_SHARE:
        roots = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        parts = (
            f"{sizes[root]:,} bins from {bins.names[found.chromosome[root]]}:"
            f"{bins.start[found.kept[root]]}"
            for root in roots
        )
        raise InputError(
            f"The map falls into {len(roots):,} disconnected parts ({listing(parts, 4)}). With no "
            "contacts between them, they cannot be placed in one structure. Choose one with "
            "--region, or use larger bins."
        )
    return outside


def _parts(block: Block, size: int) -> np.ndarray:
    lowest = np.arange(size, dtype=np.int32)
    join_parts(block.first_row, block.offsets, block.columns, lowest)
    return lowest


def _is_whole(block: Block) -> bool:
    return bool((block.values == np.rint(block.values)).all())
