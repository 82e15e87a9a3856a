"""Clustering strings, and assigning new ones to saved centres."""

import os
from contextlib import suppress
from typing import Any, Unpack

import numpy as np
import xarray as xr

from daskbio import sequences
from daskbio.core.errors import InputError, check_number
from daskbio.core.execution import RunOptions, operation
from daskbio.core.tasks import load
from daskbio.sequences.dataset import to_ragged
from daskbio.sequences.ragged import Ragged
from daskbio.strings.distances import Metric
from daskbio.strings.indexed import cluster_by_radius
from daskbio.strings.kmeans import MOST_CLUSTERS, k_means
from daskbio.strings.likelihood import OUTLIER
from daskbio.strings.members import pack, wide
from daskbio.strings.nearest import place_nearest
from daskbio.strings.partition import Partition
from daskbio.strings.pool import Pool, Strings, open_pool, without_zero_weights
from daskbio.strings.radius import USUAL_RADIUS, cluster_by_noise, has_both_strands
from daskbio.strings.result import label_result, open_result, result_store
from daskbio.strings.solvers import Solver
from daskbio.strings.strands import ONE_STRAND


@operation
def cluster(
    strings: Strings,
    k: int | None = None,
    *,
    radius: float | None = None,
    weights: Any = None,
    method: str = "auto",
    normalize: bool = False,
    either_strand: bool = False,
    seed: int = 0,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Group strings around median centres.

    Parameters
    ----------
    strings
        A list of strings, a Dataset from `read`, or the path of a file or store.
    k
        The number of clusters, for k-means. Without it, an indexed method finds the number.
    radius
        Without `k`: how far a string may lie from its centre, as a share of the longer one's
        length. By default 0.2; less for accurate reads of related kinds, more for very noisy ones.
    weights
        The name of a column, or one number for each string. They act like repeats.
    method
        How centres are found; see `median`.
    normalize
        Divide each distance by the longer length, which suits strings of mixed lengths.
    either_strand
        Match DNA or RNA also as its reverse complement.
    seed
        Fixes the random choices.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        ``sequence``, ``members`` and ``total_distance`` by ``cluster``, largest first, and each
        string's ``id``, ``assignment`` and ``distance``, in input order.
    """
    solver = Solver(method, seed)
    if k is None:
        check_number("radius", USUAL_RADIUS if radius is None else radius, 0, 0.5)
    elif radius is not None:
        raise InputError("Give k or a radius, not both: the radius decides the number of clusters.")
    else:
        check_number("k", k, 1, MOST_CLUSTERS, whole=True)
    everything = open_pool(strings, weights)
    pool = without_zero_weights(everything)
    metric = Metric(normalize, pool.complements() if either_strand else ONE_STRAND)
    notes: list[str] = []
    if k is not None:
        partition, is_settled = k_means(pool, int(k), metric, solver)
    elif radius is not None:
        partition, is_settled = cluster_by_radius(pool, radius := float(radius), metric, solver)
    else:
        partition, is_settled, radius, notes = cluster_by_noise(pool, metric, solver)
    sizes = partition.grouping(metric).sums(pool.weights)
    partition.keep(np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)])

    if not is_settled:
        notes.append("Some strings were still changing clusters in the last round.")
    if k is not None and partition.count < k:
        notes.append(f"{k - partition.count:,} of the {k:,} clusters ended without members.")
    if k is None and 2 * sizes[sizes <= 1].sum() > sizes.sum() > 1:
        notes.append("Most strings are alone in their cluster. Try a larger --radius, or give -k.")
    if radius is not None and has_both_strands(pool, partition, metric, radius):
        notes.append(
            "Many clusters are the reverse complements of others. --either-strand joins them."
        )
    options = {"k": k, "radius": radius, "method": method, "seed": seed}
    attrs = {
        "analysis": "cluster",
        "options": options | {"normalize": normalize, "either_strand": either_strand},
        "dropped": {"strings of weight 0": len(everything) - len(pool)},
        "notes": notes,
    }
    return _result(pool, partition, metric, np.arange(1, partition.count + 1), attrs)


@operation
def assign(
    strings: Strings,
    centers: Strings,
    *,
    normalize: bool | None = None,
    either_strand: bool | None = None,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Put each string with the nearest of some given centres, which stay as they are.

    Parameters
    ----------
    strings
        A list of strings, a Dataset from `read`, or the path of a file or store.
    centers
        A result of `cluster`, `median` or `consensus`, its folder, or any strings.
    normalize, either_strand
        As for `cluster`. By default as they were for the result, and otherwise off.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        What `cluster` returns, with the centres' own labels and order.
    """
    if isinstance(centers, str | os.PathLike) and (path := result_store(centers)):
        centers = open_result(path)
    if isinstance(centers, xr.Dataset) and "total_distance" in centers:
        given, labels = pack(centers["sequence"].to_numpy().tolist()), centers["cluster"].to_numpy()
        saved = centers.attrs.get("options", {})
    else:
        (given, labels), saved = _named_strings(centers), {}
    options = {
        name: saved.get(name, False) if value is None else value
        for name, value in (("normalize", normalize), ("either_strand", either_strand))
    }
    pool = open_pool(strings)
    metric = Metric(
        options["normalize"], pool.complements() if options["either_strand"] else ONE_STRAND
    )
    partition = Partition.empty(len(pool), given)
    place_nearest(pool, partition, metric, "assignment")
    notes = []
    if far := np.count_nonzero(partition.distances(pool, Metric(normalize=True)) > OUTLIER):
        notes.append(f"Strings over {OUTLIER:.0%} of their length from their centre: {far:,}.")
    attrs = {"analysis": "assign", "options": options, "dropped": {}, "notes": notes}
    return _result(pool, partition, metric, labels, attrs)


def _named_strings(centers: Strings) -> tuple[Ragged, np.ndarray]:
    """Return centres and their names: a ``cluster`` column as in centers.tsv, or else the ids."""
    if isinstance(centers, str | os.PathLike):
        with suppress(InputError):
            centers = sequences.read(centers, columns=["cluster"])
    dataset = open_pool(centers).dataset
    names = [dataset["id"]]
    with suppress(InputError):
        names.insert(0, sequences.column(dataset, "cluster"))
    for labels in (load(name.data) for name in names):
        if len(set(labels)) == len(labels):
            return wide(to_ragged(dataset)), labels
    raise InputError("Two centres have the same name. Give each its own.")


def _result(
    pool: Pool, partition: Partition, metric: Metric, labels: np.ndarray, attrs: dict[str, Any]
) -> xr.Dataset:
    distances = partition.distances(pool, metric)
    return label_result(
        pool, partition.grouping(metric), labels, partition.centers, distances, attrs
    )
