"""The default radius: wide enough for noisy reads, and tighter for accurate reads of relatives."""

import numpy as np

from daskbio.strings.distances import Metric, pair_seconds
from daskbio.strings.members import join, take
from daskbio.strings.partition import Partition
from daskbio.strings.pool import Pool

WIDE_RADIUS = 0.2

_TIGHTEST, _FEWEST_EDITS = 0.02, 3
_EXAMINED_CLUSTERS, _SECONDS_PER_CLUSTER = 5, 0.05
_FEWEST_MEMBERS, _MOST_MEMBERS = 8, 100
_CONTRAST = 3


def tighter_radius(pool: Pool, partition: Partition, metric: Metric) -> float | None:
    """Return the radius that the noise calls for, if the largest clusters hold several kinds.

    Reads of one strand are no nearer to each other than to their median. Where they are far
    nearer, their distance to a neighbour shows the noise, and the rest is real difference.
    """
    sizes, length = partition.grouping(metric).sums(pool.weights), pool.mean_length + 1
    count = np.sqrt(2 * _SECONDS_PER_CLUSTER / pair_seconds(length))
    letters = int(np.clip(count, 2 * _FEWEST_MEMBERS, _MOST_MEMBERS) * length)
    to_neighbour, to_center = [], []
    for cluster in np.argsort(-sizes, kind="stable")[:_EXAMINED_CLUSTERS]:
        if sizes[cluster] < _FEWEST_MEMBERS:
            break
        rows = np.flatnonzero(partition.groups == cluster)
        members, _ = pool.sample(rows, letters, partition.is_reversed, metric.complements)
        if len(members.weights) >= _FEWEST_MEMBERS:
            strings = join([members.strings, take(partition.centers, np.array([cluster]))])
            edits, lengths = Metric().matrix(strings, strings)[0][:-1], strings.lengths
            others = np.where(np.eye(len(edits)), np.inf, edits[:, :-1])
            to_neighbour.extend(others.min(axis=1))
            # Reads that are merely trimmed to different lengths are of one kind.
            to_center.extend(edits[:, -1] - abs(lengths[:-1] - lengths[-1]))
    if not to_center or np.median(to_center) <= _CONTRAST * np.median(to_neighbour):
        return None
    reach = max(_CONTRAST * float(np.quantile(to_neighbour, 0.75)), _FEWEST_EDITS)
    radius = max(round(reach / length, 3), _TIGHTEST)
    return radius if radius < WIDE_RADIUS else None
