"""Dense products too thin for BLAS."""

import numpy as np

from daskbio.core.compiler import kernel


@kernel(fast=True)
def dot_rows(few: np.ndarray, many: np.ndarray, out: np.ndarray) -> None:
    """Write ``few @ many.T``, reading `many` once."""
    for row in range(len(many)):
        for other in range(len(few)):
            total = np.float32(0)
            for column in range(many.shape[1]):
                total += few[other, column] * many[row, column]
            out[other, row] = total
