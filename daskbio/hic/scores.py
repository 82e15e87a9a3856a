"""The paper's three metrics for any structure, beside those of a straight line."""

import numpy as np

from daskbio.hic.balance import Balanced
from daskbio.hic.correlation import pearson
from daskbio.hic.pairs import observed_pairs
from daskbio.hic.targets import FACTORS, Targets, floored_frequencies, target_scales


def straight_line(placed: np.ndarray) -> np.ndarray:
    """Return the baseline structure, which knows only the order of the bins."""
    return placed[:, None].astype(float)


def paper_scores(
    balanced: Balanced, coordinates: np.ndarray, placed: np.ndarray, factor: float | None
) -> tuple[dict[str, float], dict[str, float]]:
    """Return DSCC, DPCC, DRMSE and the factor, for a structure and for the line.

    `placed` holds the map's number for each bin of the structure. Without a factor, the one that
    gives the structure its best DPCC is used.
    """
    plain, floored = floored_frequencies(balanced.matrix, balanced.beads)
    pairs, row = observed_pairs(floored), balanced.rows_among(placed)
    pairs = pairs.renumbered(row)
    distances, targets = pairs.distances(coordinates), Targets(pairs)
    if factor is None:
        factor = max(FACTORS, key=lambda a: pearson(distances, pairs.value.astype(float) ** -a))
    scale = target_scales(plain, (factor,))[0]
    line = targets.scores(pairs.distances(straight_line(placed)), factor, scale)
    return {**targets.scores(distances, factor, scale), "factor": factor}, line
