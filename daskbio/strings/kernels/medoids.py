"""Swap-based k-medoids on a full matrix of distances (Schubert and Rousseeuw's FasterPAM)."""

import numpy as np

from daskbio.core.compiler import kernel


@kernel(internal=True)
def _rank(row: np.ndarray, medoids: np.ndarray) -> tuple[int, float, float]:
    """Return a point's nearest medoid, and its distances to the nearest two."""
    nearest, first, second = 0, np.inf, np.inf
    for slot in range(len(medoids)):
        distance = row[medoids[slot]]
        if distance < first:
            nearest, first, second = slot, distance, first
        elif distance < second:
            second = distance
    return nearest, first, second


@kernel
def swap_medoids(distances: np.ndarray, weights: np.ndarray, medoids: np.ndarray) -> float:
    """Swap medoids for other points for as long as that lowers the cost, and return the cost."""
    count = len(weights)
    nearest, first, second = np.empty(count, np.int64), np.empty(count), np.empty(count)
    cost = 0.0
    for point in range(count):
        nearest[point], first[point], second[point] = _rank(distances[point], medoids)
        cost += weights[point] * first[point]
    candidate = since_swap = 0
    while since_swap < count:
        candidate, since_swap = (candidate + 1) % count, since_swap + 1
        losses, gain = np.zeros(len(medoids)), 0.0
        for point in range(count):
            distance = distances[candidate, point]
            if distance < first[point]:
                gain += weights[point] * (first[point] - distance)
            else:
                loss = min(distance, second[point]) - first[point]
                losses[nearest[point]] += weights[point] * loss
        cheapest = 0
        for slot in range(len(medoids)):
            if losses[slot] < losses[cheapest]:
                cheapest = slot
        if gain - losses[cheapest] > 1e-9 * cost > 0:
            old, medoids[cheapest] = medoids[cheapest], candidate
            cost, since_swap = cost + losses[cheapest] - gain, 0
            for point in range(count):
                if min(distances[old, point], distances[candidate, point]) <= second[point]:
                    nearest[point], first[point], second[point] = _rank(distances[point], medoids)
    return cost
