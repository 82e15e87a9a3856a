"""Association tests of genotype tables: X2, G and, for pairs, three 1-df scores."""

import math

import numpy as np

from daskbio.core.compiler import kernel


@kernel
def measure_associations(tables: np.ndarray, out: np.ndarray) -> None:
    """Fill the rows of `out` with X2, G and their degrees of freedom."""
    for row in range(len(tables)):
        controls = cases = 0.0
        for cell in range(tables.shape[2]):
            controls, cases = controls + tables[row, 0, cell], cases + tables[row, 1, cell]
        x2 = g = occupied = 0.0
        for cell in range(tables.shape[2]):
            size = tables[row, 0, cell] + tables[row, 1, cell]
            if size and cases and controls:
                occupied += 1
                x2 += (tables[row, 1, cell] * controls - tables[row, 0, cell] * cases) ** 2 / size
                for status in range(2):
                    count, members = tables[row, status, cell], (controls, cases)[status]
                    if count:
                        expected = size * members / (cases + controls)
                        g += 2 * count * math.log(count / expected)
        out[0, row] = x2 / max(cases * controls, 1.0)
        out[1, row], out[2, row] = max(g, 0.0), max(occupied - 1, 0.0)


@kernel
def measure_scores(
    tables: np.ndarray, scores: np.ndarray, is_tried: np.ndarray, out: np.ndarray
) -> None:
    """Fill ``out[table, score]`` with the trend statistic along each tried score of the cells."""
    for row in range(len(tables)):
        size = cases = 0.0
        for cell in range(tables.shape[2]):
            size += tables[row, 0, cell] + tables[row, 1, cell]
            cases += tables[row, 1, cell]
        for score in range(len(scores)):
            out[row, score] = 0.0
            if is_tried[row, score]:
                among_cases = total = squares = 0.0
                for cell in range(tables.shape[2]):
                    value, count = scores[score, cell], tables[row, 0, cell] + tables[row, 1, cell]
                    among_cases += value * tables[row, 1, cell]
                    total, squares = total + value * count, squares + value * value * count
                spread = cases * (size - cases) * (size * squares - total * total)
                if spread > 0:
                    out[row, score] = size * (size * among_cases - cases * total) ** 2 / spread
