"""Fisher's exact test of single cells of genotype tables."""

import math

import numpy as np

from daskbio.core.compiler import kernel

_NEGLIGIBLE = 1e-17


@kernel
def find_best_cells(
    tables: np.ndarray, ceiling: float, log_factorials: np.ndarray, out: np.ndarray
) -> None:
    """Set ``out[0]`` to each table's least one-sided log p, and ``out[1]`` to its cell.

    A cell counts only if it is richer in cases than the table and its log p is below `ceiling`;
    where none does, the cell is -1.
    """
    for at in range(len(tables)):
        controls = cases = 0
        for cell in range(tables.shape[2]):
            controls += tables[at, 0, cell]
            cases += tables[at, 1, cell]
        total = cases + controls
        least, best = ceiling, -1
        for cell in range(tables.shape[2]):
            hits = int(tables[at, 1, cell])
            support = hits + tables[at, 0, cell]
            if hits * total <= support * cases:
                continue
            # The tail is at least its first term, and that at least the minimum attainable p.
            log_p = (
                _log_choose(log_factorials, cases, hits)
                + _log_choose(log_factorials, controls, support - hits)
                - _log_choose(log_factorials, total, support)
            )
            if log_p >= least:
                continue
            term = tail = 1.0
            for more in range(hits, min(support, cases)):
                term *= (cases - more) * (support - more)
                term /= (more + 1) * (controls - support + more + 1)
                tail += term
                if term < _NEGLIGIBLE * tail:
                    break
            if log_p + math.log(tail) < least:
                least, best = log_p + math.log(tail), cell
        out[0, at], out[1, at] = least, best


@kernel(inline=True)
def _log_choose(log_factorials: np.ndarray, count: int, chosen: int) -> float:
    return log_factorials[count] - log_factorials[chosen] - log_factorials[count - chosen]
