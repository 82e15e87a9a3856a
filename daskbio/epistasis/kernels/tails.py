"""Upper tails of chi-square distributions, as logarithms that never underflow."""

import math

import numpy as np

from daskbio.core.compiler import kernel

_HUGE = 1e200


@kernel(internal=True)
def log_tail(statistic: float, df: int) -> float:
    """Return the log p-value of a statistic, from the finite series for whole `df`."""
    if df < 1 or not statistic > 0:
        return 0.0
    half = statistic / 2
    total, term, power, log_scale = 0.0, 1.0, 0.0, -half
    if df % 2:
        if half < 500:
            total = math.erfc(math.sqrt(half)) * math.exp(half)
        else:
            total = (1 - (0.5 - 0.75 / half) / half) / math.sqrt(math.pi * half)
        term, power = 2 * math.sqrt(half / math.pi), 0.5
    for _ in range(df // 2):
        total += term
        power += 1
        term *= half / power
        if term > _HUGE:
            total, term, log_scale = total / _HUGE, term / _HUGE, log_scale + math.log(_HUGE)
    return min(0.0, math.log(total) + log_scale)


@kernel
def log_tails(statistics: np.ndarray, dfs: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` with the log p-value of each statistic."""
    for at in range(len(out)):
        out[at] = log_tail(statistics[at], dfs[at])


@kernel
def least_statistics(log_p: float, out: np.ndarray) -> None:
    """Fill ``out[df - 1]`` with a statistic just short of a finite `log_p`."""
    for at in range(len(out)):
        low, high = 0.0, 4.0 * (at + 1 - log_p)
        for _ in range(24):
            middle = (low + high) / 2
            if log_tail(middle, at + 1) > log_p:
                low = middle
            else:
                high = middle
        out[at] = low
