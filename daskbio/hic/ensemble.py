"""Each bin's uncertainty, from structures fitted afresh to resampled reads."""

from dataclasses import replace

import numpy as np

from daskbio.core.errors import InputError
from daskbio.core.seeds import generator
from daskbio.hic.balance import Balanced, Beads
from daskbio.hic.fitting import Recipe, fit_map
from daskbio.hic.matrix import Block, Matrix
from daskbio.hic.superpose import superpose

MOST_REPLICATES = 1000


def check_resampling(balanced: Balanced) -> None:
    """Refuse a map that has no reads to resample."""
    if not balanced.is_raw:
        raise InputError(
            "Replicates resample reads, so they need raw counts, not a normalised map."
        )


def uncertainty(
    balanced: Balanced,
    coordinates: np.ndarray,
    shared: np.ndarray | slice,
    recipe: Recipe,
    replicates: int,
) -> np.ndarray:
    """Return each bin's root mean square deviation, over the radius of gyration.

    `shared` picks the usable bins of the map that `coordinates` are of.
    """
    common = (balanced.beads, coordinates, shared, recipe)
    deviations = balanced.matrix.run_each(_replicate, range(replicates), *common, step="resampling")
    return np.sqrt(np.mean(np.square(deviations), axis=0))


def _replicate(
    matrix: Matrix,
    number: int,
    beads: Beads,
    reference: np.ndarray,
    shared: np.ndarray | slice,
    recipe: Recipe,
) -> np.ndarray:
    seed = int(generator(recipe.seed, "replicate", number).integers(2**31))
    fit = fit_map(matrix.transform(_resampled, seed), beads, True, replace(recipe, seed=seed))
    return superpose(fit.coordinates[shared], reference).deviation


def _resampled(block: Block, seed: int) -> Block:
    return block.with_values(generator(seed, "reads", block.first_row).poisson(block.values))
