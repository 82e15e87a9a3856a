"""Exact t-SNE (van der Maaten and Hinton) for a few hundred points.

A library's import alone would take longer than most analyses.
"""

import numpy as np

from daskbio.core.compiler import kernel

_STEPS, _EARLY_STEPS, _EXAGGERATION = 500, 120, 8.0


@kernel(fast=True)
def lay_out(affinities: np.ndarray, points: np.ndarray) -> None:
    """Move ``points[axis, point]`` to match the affinities. An axis of zeros stays zero."""
    count = points.shape[1]
    pull, push = np.zeros(points.shape, np.float32), np.zeros(points.shape, np.float32)
    velocity, rate = np.zeros(points.shape, np.float32), count / _EXAGGERATION
    zero, one = np.float32(0), np.float32(1)
    for step in range(_STEPS):
        closeness = 1e-9 - count
        for i in range(count):
            pull_x = pull_y = pull_z = push_x = push_y = push_z = row_sum = zero
            for j in range(count):
                x, y = points[0, i] - points[0, j], points[1, i] - points[1, j]
                z = points[2, i] - points[2, j]
                near = one / (one + x * x + y * y + z * z)
                drawn, repelled = affinities[i, j] * near, near * near
                row_sum += near
                pull_x, pull_y, pull_z = pull_x + drawn * x, pull_y + drawn * y, pull_z + drawn * z
                push_x, push_y = push_x + repelled * x, push_y + repelled * y
                push_z += repelled * z
            pull[0, i], pull[1, i], pull[2, i] = pull_x, pull_y, pull_z
            push[0, i], push[1, i], push[2, i] = push_x, push_y, push_z
            closeness += row_sum
        exaggeration, momentum = (_EXAGGERATION, 0.5) if step < _EARLY_STEPS else (1.0, 0.8)
        for axis in range(3):
            for i in range(count):
                force = push[axis, i] / closeness - exaggeration * pull[axis, i]
                velocity[axis, i] = momentum * velocity[axis, i] + rate * force
                points[axis, i] += velocity[axis, i]
