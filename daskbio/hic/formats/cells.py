"""Columns of positions in text files."""

import numpy as np
import pandas as pd

from daskbio.core.tables import Table

_LARGEST_POSITION = 2**40 - 1


def whole_numbers(table: Table, cells: pd.Series) -> np.ndarray:
    """Return a column of positions or bin numbers, or name the line that holds something else."""
    values = cells.to_numpy()
    is_good = (values >= 0) & (values <= _LARGEST_POSITION) & (values == np.floor(values))
    if not is_good.all():
        bad = int(is_good.argmin())
        raise table.error(cells.index[bad], f"{values[bad]:g} is not a position or bin number.")
    return values.astype(np.int64)
