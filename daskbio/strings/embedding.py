"""t-SNE of a result's sampled members and their centres."""

import numpy as np
import pandas as pd
import xarray as xr

from daskbio.core.errors import InputError
from daskbio.core.seeds import generator
from daskbio.sequences.dataset import text_array
from daskbio.strings.distances import Metric, pair_seconds
from daskbio.strings.kernels.tsne import lay_out
from daskbio.strings.members import pack

COMPARED_LETTERS = 2000
"""Longer strings are compared by their beginnings."""

_MATRIX_SECONDS = 0.25
_PERPLEXITY = 30


def embed(result: xr.Dataset, *, seed: int = 0) -> xr.Dataset:
    """Lay out members of the largest clusters, and their centres, in 2D and 3D by t-SNE.

    Parameters
    ----------
    result
        From `median`, `consensus`, `cluster` or `assign`.
    seed
        Fixes the layout.

    Returns
    -------
    xarray.Dataset
        For each ``point``: its ``sequence``, ``cluster`` and ``is_center``, and its coordinates
        ``plane`` and ``space``.
    """
    if "sample_sequence" not in result:
        raise InputError("This is not a result of median, consensus, cluster or assign.")
    texts, labels = result["sample_sequence"].to_numpy(), result["sample_cluster"].to_numpy()
    groups, shown = pd.factorize(labels)
    length = np.mean([min(len(text), COMPARED_LETTERS) for text in texts])
    room = np.sqrt(2 * _MATRIX_SECONDS / pair_seconds(float(length)))
    is_kept = np.arange(len(groups)) - np.searchsorted(groups, groups) < max(room / len(shown), 4)
    centers = result["sequence"].to_numpy()[
        pd.Index(result["cluster"].to_numpy()).get_indexer(shown)
    ]
    points = [*texts[is_kept], *centers]
    strings = pack([text[:COMPARED_LETTERS] for text in points])
    metric = Metric(result.attrs["options"].get("normalize", False))
    distances = metric.matrix(strings, strings)[0].astype(np.float64)
    # With as many neighbours as members, a tight cluster would shrink to a point.
    affinities = _affinities(distances, min(_PERPLEXITY, is_kept.sum() / len(shown) / 4))
    return xr.Dataset(
        {
            "sequence": xr.Variable(("point",), text_array(points), fastpath=True),
            "cluster": xr.Variable(("point",), np.append(labels[is_kept], shown), fastpath=True),
            "is_center": ("point", np.arange(len(points)) >= is_kept.sum()),
            "plane": (("point", "xy"), _layout(affinities, 2, seed)),
            "space": (("point", "xyz"), _layout(affinities, 3, seed)),
        }
    )


def _affinities(distances: np.ndarray, perplexity: float) -> np.ndarray:
    """Give each point the Gaussian width at which it has the wanted number of neighbours."""
    count = len(distances)
    squares = (distances / max(distances.max(), 1e-9)) ** 2 + 1e6 * np.eye(count)
    squares = (squares - squares.min(axis=1, keepdims=True)).astype(np.float32)
    entropy = np.log(max(perplexity, min(3, count / 2)))
    log_precision, move = np.full((count, 1), 4.0, np.float32), 6.0
    for _ in range(12):
        exponents = np.minimum(squares * np.exp(log_precision), 30)
        odds = np.exp(-exponents)
        sums = odds.sum(axis=1, keepdims=True)
        is_wide = np.log(sums) + (odds * exponents).sum(axis=1, keepdims=True) / sums > entropy
        log_precision += np.where(is_wide, move, -move)
        move /= 2
    shares = odds / sums
    return np.ascontiguousarray(shares + shares.T) / np.float32(2 * count)


def _layout(affinities: np.ndarray, axes: int, seed: int) -> np.ndarray:
    points = np.zeros((3, len(affinities)), np.float32)
    points[:axes] = generator(seed, "t-SNE").normal(0, 1e-2, (axes, len(affinities)))
    lay_out(affinities, points)
    return points[:axes].T
