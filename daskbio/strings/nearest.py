"""The nearest centre of each string, exactly, by trying them all."""

from collections.abc import Hashable

import numpy as np

from daskbio.core.errors import LimitError
from daskbio.core.progress import duration
from daskbio.core.tasks import collect_tasks
from daskbio.sequences.ragged import Ragged
from daskbio.strings.distances import Metric, pair_seconds
from daskbio.strings.members import take
from daskbio.strings.partition import Partition
from daskbio.strings.pool import Pool, take_part
from daskbio.strings.word_index import WordSearch

_TASK_SECONDS = 0.2
_MOST_SECONDS = 30 * 86_400
_CENTERS_WORTH_INDEXING = 50
_GUESS_RADIUS = 0.25


def place_nearest(pool: Pool, partition: Partition, metric: Metric, step: Hashable) -> None:
    """Put each string with its nearest centre, the first one in a tie."""
    rows, length = np.arange(len(pool)), pool.mean_length
    # Dividing by the length breaks the triangle inequality.
    if not metric.normalize and 2 * partition.count < len(pool):
        if partition.groups[0] < 0 and partition.count > _CENTERS_WORTH_INDEXING:
            search = WordSearch(_GUESS_RADIUS, length, metric.complements)
            partition.place(rows, search.match(pool, rows, partition.centers, (step, "guess")))
        if (partition.groups >= 0).any():
            gaps = distance_matrix(partition.centers, metric, (step, "gaps"))
            np.fill_diagonal(gaps, np.inf)
            clearance = np.append(gaps.min(axis=1), -1)
            rows = np.flatnonzero(2 * partition.edits >= clearance[partition.groups])
    seconds = partition.count * pair_seconds(length)
    if seconds * len(rows) > _MOST_SECONDS:
        raise LimitError(
            f"Comparing {len(rows):,} strings with {partition.count:,} centres would take about "
            f"{duration(seconds * len(rows))}. Cluster without k, which uses an index."
        )
    if len(rows):
        letters = int(min(_TASK_SECONDS / seconds, 2**21 / partition.count) * (length + 1)) + 1
        items = (part[:3] for part in pool.parts(rows, min(letters, 2**21)))
        found = collect_tasks(
            _nearest_part, items, partition.centers, metric, step=step, label="Assigning"
        )
        partition.place(rows, np.concatenate(found))


def distance_matrix(strings: Ragged, metric: Metric, step: Hashable) -> np.ndarray:
    """Return the distances of all pairs, from tiles of the upper half."""
    count = len(strings.offsets) - 1
    side = int(np.sqrt(_TASK_SECONDS / pair_seconds(strings.lengths.mean()))) + 1
    cuts = np.array_split(np.arange(count), count // min(side, 1000) + 1)
    tiles = [(rows, columns) for i, rows in enumerate(cuts) for columns in cuts[i:] if len(columns)]
    items = [(take(strings, r), None if r is c else take(strings, c)) for r, c in tiles]
    matrix = np.empty((count, count), np.float32)
    parts = collect_tasks(_tile, items, metric, step=step, label="Comparing")
    for (rows, columns), part in zip(tiles, parts, strict=True):
        matrix[np.ix_(rows, columns)], matrix[np.ix_(columns, rows)] = part, part.T
    return matrix


def _tile(rows: Ragged, columns: Ragged | None, metric: Metric) -> np.ndarray:
    return metric.matrix(rows, rows if columns is None else columns)[0].astype(np.float32)


def _nearest_part(
    letters: np.ndarray, offsets: np.ndarray, within: np.ndarray, centers: Ragged, metric: Metric
) -> np.ndarray:
    strings = take_part(letters, offsets, within)
    distances, is_reversed = metric.matrix(strings, centers)
    nearest = np.arange(len(distances)), distances.argmin(axis=1)
    per_edit = metric.scaled(np.ones(1), strings.lengths, centers.lengths[nearest[1]])
    edits = np.rint(distances[nearest] / per_edit)
    return np.column_stack([nearest[1], edits, is_reversed[nearest]]).astype(np.int32)
