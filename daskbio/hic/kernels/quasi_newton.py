"""The two loops of L-BFGS. History is a ring in which pair ``k`` has the row ``k % memory``."""

import numpy as np

from daskbio.core.compiler import kernel


@kernel(fast=True)
def apply_history(
    steps: np.ndarray,
    changes: np.ndarray,
    curvatures: np.ndarray,
    pairs: int,
    backward: bool,
    shares: np.ndarray,
    direction: np.ndarray,
) -> None:
    """Run the backward loop, which fills `shares`, or the forward loop, on `direction`."""
    memory = len(steps)
    held = min(pairs, memory)
    probes, moves = (steps, changes) if backward else (changes, steps)
    for turn in range(held):
        row = (pairs - 1 - turn if backward else pairs - held + turn) % memory
        product = 0.0
        for item in range(len(direction)):
            product += probes[row, item] * direction[item]
        amount = -product / curvatures[row]
        if backward:
            shares[row] = -amount
        else:
            amount += shares[row]
        for item in range(len(direction)):
            direction[item] += amount * moves[row, item]
