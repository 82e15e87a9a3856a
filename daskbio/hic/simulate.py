"""Chains with known coordinates, and their contact maps."""

from typing import Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import LimitError, check_number
from daskbio.core.execution import RunOptions, operation
from daskbio.core.files import PathLike
from daskbio.core.seeds import generator
from daskbio.core.tasks import map_tasks
from daskbio.hic.balance import LEAST_BINS
from daskbio.hic.contacts import MOST_BINS, assemble, open_contacts, write_contacts
from daskbio.hic.formats.source import Pixels, even_bins
from daskbio.hic.kernels.simulation import CELL, SEGMENT, draw_contacts, grow_chain

_VOLUME_PER_BEAD = 8.0
_LOG_BIAS_SPREAD = 0.25
_READS_PER_BIN = 500
_MOST_PIXELS = 10**10
_PIXELS_PER_TASK = 2**20
_SAMPLED_ROWS = 200


@operation
def simulate(
    *,
    bins: int = 1000,
    reads: int | None = None,
    chromosomes: int = 1,
    exponent: float = 3.0,
    resolution: int = 10_000,
    out: PathLike | None = None,
    overwrite: bool = False,
    seed: int = 0,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Simulate a confined, self-avoiding chain and Poisson counts that fall with distance.

    Parameters
    ----------
    bins
        Beads of the chain.
    reads
        About this many read pairs; by default 500 for each bin.
    chromosomes
        Pieces into which the chain is cut.
    exponent
        Counts follow ``distance^-exponent``, times a log-normal bias of each bin.
    resolution
        Bases in a bin.
    out
        Also write the result as a store, at this path or URL.
    overwrite
        Replace a daskbio store at `out`.
    seed
        Seed of the chain and the reads.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        Contacts as from `read`, with the true ``x``, ``y`` and ``z``, which `compare` accepts.
    """
    check_number("bins", bins, LEAST_BINS, MOST_BINS, whole=True)
    reads = _READS_PER_BIN * bins if reads is None else reads
    check_number("reads", reads, 1, 10**6 * bins)
    check_number("chromosomes", chromosomes, 1, bins, whole=True)
    check_number("exponent", exponent, 0.5, 6)
    check_number("resolution", resolution, 1, 10**8, whole=True)
    if (pixels := min(reads, bins**2 // 2)) > _MOST_PIXELS:
        raise LimitError(f"That is up to {pixels:,} pixels, and the limit is {_MOST_PIXELS:,}.")
    chain, random = _chain(bins, seed), generator(seed, "bias")
    bias = random.lognormal(0, _LOG_BIAS_SPREAD, bins)
    bias *= np.sqrt(reads / _expected_reads(chain, bias, exponent))
    height = max(1, int(_PIXELS_PER_TASK / min(2 * reads / bins, bins)))
    rows = [(first, min(first + height, bins)) for first in range(0, bins, height)]
    common = (chain, bias, _segments(chain, bias), float(exponent), seed)
    batches = map_tasks(_draw, rows, *common, label="Simulating", task_bytes=100 * _PIXELS_PER_TASK)
    sizes = np.diff(np.arange(chromosomes + 1) * bins // chromosomes).tolist()
    spans = {f"chr{number}": (0, size * resolution) for number, size in enumerate(sizes, 1)}
    table = even_bins(spans, resolution).assign(x=chain[:, 0], y=chain[:, 1], z=chain[:, 2])
    options = {"reads": reads, "exponent": exponent, "seed": seed}
    attributes = {"resolution": resolution, "options": options, "dropped": {}, "notes": []}
    if out is None:
        return assemble(table, batches, attributes)
    write_contacts(table, batches, attributes, out, overwrite=overwrite)
    return open_contacts(out)


def _chain(bins: int, seed: int) -> np.ndarray:
    radius = (3 * _VOLUME_PER_BEAD * bins / (4 * np.pi)) ** (1 / 3)
    chain, taken = np.zeros((bins, 3)), np.zeros((2 * int(radius / CELL) + 8,) * 3, np.uint8)
    grow_chain(int(generator(seed, "chain").integers(2**31)), radius, taken, chain)
    return chain


def _expected_reads(chain: np.ndarray, bias: np.ndarray, exponent: float) -> float:
    rows, total = np.unique(np.linspace(0, len(chain) - 1, _SAMPLED_ROWS).astype(int)), 0.0
    axes = np.ascontiguousarray(chain.T, np.float32)
    for row in rows:
        squared = ((axes - axes[:, row, None]) ** 2).sum(axis=0)
        squared[row] = np.inf
        total += bias[row] * (bias @ np.maximum(squared, CELL**2) ** (-exponent / 2))
    return total * len(chain) / len(rows) / 2


def _segments(chain: np.ndarray, bias: np.ndarray) -> np.ndarray:
    starts = np.arange(0, len(chain), SEGMENT)
    centres = (np.minimum.reduceat(chain, starts) + np.maximum.reduceat(chain, starts)) / 2
    offsets = np.linalg.norm(chain - centres[np.arange(len(chain)) // SEGMENT], axis=1)
    return np.column_stack([centres, *(np.maximum.reduceat(v, starts) for v in (offsets, bias))])


def _draw(
    first_row: int,
    last_row: int,
    chain: np.ndarray,
    bias: np.ndarray,
    segments: np.ndarray,
    exponent: float,
    seed: int,
) -> Pixels:
    own_seed, count = int(generator(seed, "reads", first_row).integers(2**31)), 2 * _PIXELS_PER_TASK
    pixels = np.empty((0, 3), np.int32)
    while count > len(pixels):
        pixels = np.empty((count, 3), np.int32)
        count = draw_contacts(
            own_seed, first_row, last_row, chain, bias, segments, exponent, pixels
        )
    return Pixels(*pixels[:count].T.copy())
