"""Numeric tables: a row of measurements for each gene or disease."""

from typing import NamedTuple

import numpy as np

from daskbio.core.errors import InputError, LimitError
from daskbio.core.execution import memory_budget
from daskbio.core.files import PathLike
from daskbio.core.tables import open_table
from daskbio.genes.formats import columns
from daskbio.genes.formats.entries import Axis

_COPIES_WHILE_JOINING = 4


class NumericRows(NamedTuple):
    """The numbers of a file, NaN where missing, and the name that each row has."""

    axis: Axis
    owners: np.ndarray
    columns: list[str]
    values: np.ndarray
    text_columns: list[str]


def read_values(path: PathLike, side: str) -> NumericRows:
    """Read every numeric column that is not an identifier."""
    table = open_table(path, expect=(*columns.IDENTIFIER[side], "id"))
    owner = table.find(*columns.IDENTIFIER[side], "id") or 0
    label = table.find(*columns.LABEL[side])
    names = table.names or [f"column {number + 1}" for number in range(table.width)]
    identifiers = {owner, *(table.find(name) for name in columns.IDENTIFIER[side])}
    others = [column for column in columns.named(table) if column not in identifiers]
    numeric = [column for column in others if columns.holds_numbers(table, column)]
    if not numeric:
        raise InputError(f"{path} has no column of numbers beside its identifiers.")
    label = None if label in numeric else label
    axis, owners, parts = Axis(), [], []
    for frame in table.chunks(columns.present(owner, label), numeric):
        frame = frame[~frame[owner].isin(columns.NO_NAME)]
        owners.append(axis.encode(frame[owner], frame.get(label)))
        with np.errstate(over="ignore"):
            parts.append(frame[numeric].to_numpy(np.float32))
        if _COPIES_WHILE_JOINING * sum(part.nbytes for part in parts) > memory_budget():
            raise LimitError(
                f"The {len(numeric):,} columns of {path} do not fit in the memory limit. "
                "Raise --memory-limit, or give fewer columns."
            )
    values = np.concatenate(parts)
    values[np.isinf(values)] = np.nan
    text = [names[column] for column in sorted(set(others) - {*numeric, label})]
    return NumericRows(axis, np.concatenate(owners), [names[c] for c in numeric], values, text)
