"""Dense products too thin for BLAS."""

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import reinterpret


@kernel(fast=True)
def dot_rows(few: np.ndarray, many: np.ndarray, out: np.ndarray) -> None:
    """Write ``few @ many.T``, where `many` holds the upper 16 bits of single-precision numbers."""
    for row in range(len(many)):
        for other in range(len(few)):
            total = np.float32(0)
            for column in range(many.shape[1]):
                value = reinterpret(np.uint32(np.uint32(many[row, column]) << 16), np.float32)
                total += few[other, column] * value
            out[other, row] = total
