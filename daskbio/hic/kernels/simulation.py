"""Grow a chain, and draw its contacts."""

# Inside numba this interface is private to the thread, and seeded by each call.
# ruff: noqa: NPY002

import numpy as np

from daskbio.core.compiler import kernel

CELL = 0.5
"""Beads keep out of each other's grid cells, and so stay about this far apart or more."""
SEGMENT = 64
_TRIES = 40
_PERSISTENCE = 0.8


@kernel
def grow_chain(seed: int, radius: float, taken: np.ndarray, chain: np.ndarray) -> None:
    """Walk in unit steps from the centre of a sphere, avoiding its wall and earlier beads."""
    np.random.seed(seed)
    middle, step_x, step_y, step_z = len(taken) // 2, 0.0, 0.0, 0.0
    for bead in range(1, len(chain)):
        x, y, z = chain[bead - 1]
        least = np.inf
        for _ in range(_TRIES):
            dx = _PERSISTENCE * step_x + np.random.normal()
            dy = _PERSISTENCE * step_y + np.random.normal()
            dz = _PERSISTENCE * step_z + np.random.normal()
            length = np.sqrt(dx * dx + dy * dy + dz * dz)
            new_x, new_y, new_z = x + dx / length, y + dy / length, z + dz / length
            if new_x * new_x + new_y * new_y + new_z * new_z > radius * radius:
                continue
            i, j, k = (
                int(new_x / CELL + middle),
                int(new_y / CELL + middle),
                int(new_z / CELL + middle),
            )
            crowd = 0
            for near in range(27):
                crowd += taken[i + near % 3 - 1, j + near // 3 % 3 - 1, k + near // 9 - 1]
            if crowd < least:
                least = crowd
                chain[bead, 0], chain[bead, 1], chain[bead, 2] = new_x, new_y, new_z
            if crowd == 0:
                break
        step_x, step_y, step_z = chain[bead, 0] - x, chain[bead, 1] - y, chain[bead, 2] - z
        taken[int(x / CELL + middle), int(y / CELL + middle), int(z / CELL + middle)] = 1


@kernel
def draw_contacts(
    seed: int,
    first_row: int,
    last_row: int,
    chain: np.ndarray,
    bias: np.ndarray,
    segments: np.ndarray,
    exponent: float,
    pixels: np.ndarray,
) -> int:
    """Draw Poisson counts with mean ``bias_i bias_j d^-exponent``; return how many are not zero.

    `segments` has the centre, radius and greatest bias of each run of SEGMENT beads. In a distant
    one, reads are drawn at an upper bound of the rate and thinned, which skips the empty pairs.
    Pixels beyond the room in `pixels` are counted but not written.
    """
    np.random.seed(seed)
    count, wait = 0, np.random.exponential()
    for row in range(first_row, last_row):
        for segment in range((row + 1) // SEGMENT, len(segments)):
            nearest = _distance(chain, row, segments, segment) - segments[segment, 3]
            bound = bias[row] * segments[segment, 4] * _decay(nearest, exponent)
            column, stop = max(segment * SEGMENT, row + 1), min((segment + 1) * SEGMENT, len(chain))
            while column < stop:
                if bound < 1:
                    skipped = int(min(wait / bound, stop - column))
                    column, wait = column + skipped, wait - skipped * bound
                    if column == stop:
                        break
                rate = (
                    bias[row]
                    * bias[column]
                    * _decay(_distance(chain, row, chain, column), exponent)
                )
                reads = 0
                if bound >= 1:
                    reads = np.random.poisson(rate)
                else:
                    while wait < bound:
                        reads += np.random.random() * bound < rate
                        wait += np.random.exponential()
                    wait -= bound
                if reads and count < len(pixels):
                    pixels[count, 0], pixels[count, 1], pixels[count, 2] = row, column, reads
                count, column = count + (reads > 0), column + 1
    return count


@kernel(inline=True)
def _distance(first: np.ndarray, i: int, second: np.ndarray, j: int) -> float:
    squared = 0.0
    for axis in range(3):
        squared += (first[i, axis] - second[j, axis]) ** 2
    return np.sqrt(squared)


@kernel(inline=True)
def _decay(distance: float, exponent: float) -> float:
    distance = max(distance, CELL)
    return 1 / (distance * distance * distance) if exponent == 3 else distance**-exponent
