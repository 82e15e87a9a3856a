"""Columns of positions in text files, and telling what a column holds."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from daskbio.core.tables import Table

COUNT_NAMES = ("count", "counts", "value", "contacts", "frequency", "if")
_LARGEST_POSITION = 2**40 - 1


def whole_numbers(table: Table, cells: pd.Series) -> np.ndarray:
    """Return a column of positions or bin numbers, or name the line that holds something else."""
    values = cells.to_numpy()
    is_good = (values >= 0) & (values <= _LARGEST_POSITION) & (values == np.floor(values))
    if not is_good.all():
        bad = int(is_good.argmin())
        raise table.error(cells.index[bad], f"{values[bad]:g} is not a position or bin number.")
    return values.astype(np.int64)


def mostly(table: Table, columns: tuple[int, ...], fits: Callable[[str], bool]) -> bool:
    """Tell whether most of the first rows fit in these columns. Reading names any that do not."""
    rows = table.layout.sample
    return 2 * sum(all(c < len(row) and fits(row[c]) for c in columns) for row in rows) > len(rows)


def interval_columns(table: Table, *fourth: str) -> list[int]:
    """Return the columns of chromosome, start and end, then any fourth: by name, or as in BED."""
    names = ("chrom", "chr", "chromosome"), ("start", "chromStart"), ("end", "chromEnd")
    named = named_columns(table, *names) or [0, 1, 2]
    others = named_columns(table, fourth) or range(table.width)
    return named + [column for column in others if column not in named][:1]


def named_columns(table: Table, *aliases: tuple[str, ...]) -> list[int] | None:
    """Return the column of each group of aliases, if the header has them all."""
    found = [column for names in aliases if (column := table.find(*names)) is not None]
    return found if len(found) == len(aliases) else None
