"""What every reader of contacts takes and gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from daskbio.core.errors import InputError, LimitError, check_number, listing
from daskbio.core.files import PathLike

BATCH_PIXELS = 2**20
_MOST_BINS_IN_A_FILE = 10_000_000


class Pixels(NamedTuple):
    """A batch of entries of a map."""

    first: np.ndarray
    second: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class Request:
    """The options of `daskbio.hic.read` that a reader may need."""

    region: str | None = None
    resolution: int | None = None
    bins: PathLike | None = None
    weights: str | None = None

    def __post_init__(self) -> None:
        if self.resolution is not None:
            check_number("resolution", self.resolution, 1, 10**10, whole=True)

    def resolution_among(self, present: Sequence[int | None], name: object) -> int | None:
        """Return the resolution asked for, or the only one, or say which there are."""
        if self.resolution in present or (self.resolution is None and len(present) == 1):
            return self.resolution or present[0]
        problem = "Choose one with --resolution."
        if self.resolution is not None:
            problem = f"{self.resolution} is not there; --coarsen merges neighbouring bins."
        sizes = listing((size or "uneven bins" for size in present), 30)
        raise InputError(f"{name} has the resolutions: {sizes}. {problem}")


@dataclass
class Source:
    """An opened map. A reader may leave out pixels that lie outside the region."""

    bins: pd.DataFrame
    pixels: Iterable[Pixels]
    resolution: int | None
    order: Literal["sorted", "listed", "reads"]
    """The upper triangle in row order; entries in any order or triangle; or reads to add up."""
    dropped: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def drop(self, reason: str, count: int) -> None:
        """Count things that were left out."""
        if count:
            self.dropped[reason] = self.dropped.get(reason, 0) + int(count)


def even_bins(spans: dict[str, tuple[int, int]], size: int) -> pd.DataFrame:
    """Cut the span of each chromosome into bins of one size; the last may be shorter."""
    counts = [-((start - end) // size) for start, end in spans.values()]
    if sum(counts) > _MOST_BINS_IN_A_FILE:
        raise LimitError(
            f"Bins of {size:,} would number {sum(counts):,}, and a file may have "
            f"{_MOST_BINS_IN_A_FILE:,}. Use a coarser resolution, or positions on a regular grid."
        )
    starts = np.concatenate([np.arange(start, end, size) for start, end in spans.values()])
    ends = np.minimum(starts + size, np.repeat([end for _, end in spans.values()], counts))
    names = pd.Series(np.array(list(spans), object).repeat(counts), dtype=object)
    return pd.DataFrame({"chrom": names, "start": starts, "end": ends})


def usual_size(bins: pd.DataFrame) -> int | None:
    """Return the size of the bins, or None if they differ by more than chromosome ends do."""
    sizes = (bins["end"] - bins["start"]).to_numpy()
    is_inner = bins["chrom"].duplicated(keep="last").to_numpy()
    return int(sizes.max()) if (sizes[is_inner] == sizes.max()).all() else None


def choose_weights(
    present: Sequence[str], usual: Sequence[str], request: Request, path: PathLike
) -> str | None:
    """Return the name of the weights asked for, or of the first usual ones that are stored."""
    if request.weights is None:
        return next((name for name in usual if name in present), None)
    for name in present:
        if name.casefold() == request.weights.casefold():
            return name
    stored = listing(present, 20) or "none"
    raise InputError(f"{path} has no weights named {request.weights!r}. It has {stored}.")


def with_weights(
    bins: pd.DataFrame, weights: np.ndarray, chosen: np.ndarray, *, divisive: bool
) -> pd.DataFrame:
    """Add multiplicative weights, NaN for masked bins, unless the region has none."""
    usable = np.where(np.isfinite(weights) & (weights > 0), weights, np.nan)
    if np.isnan(usable[chosen]).all():
        return bins
    return bins.assign(weight=1 / usable if divisive else usable)
