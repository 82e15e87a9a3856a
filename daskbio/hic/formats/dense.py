"""A square matrix as text, bare or with labels: one column of names, or three of a BED file."""

import re

import numpy as np
import pandas as pd

from daskbio.core.errors import InputError
from daskbio.core.tables import Table
from daskbio.hic.formats.source import Pixels, Request, Source, even_bins, usual_size
from daskbio.hic.regions import UNNAMED
from daskbio.hic.spill import Spool

_LABEL_COLUMNS = 3
_INTERVAL = re.compile(r"(?:.*\|)?([^|]+?)[:_-](\d{1,12})(?:[-_:](\d{1,12}))?")


def read_dense(table: Table, request: Request) -> Source:
    """Open a matrix. How many columns are labels follows from the number of rows."""
    leading = range(min(_LABEL_COLUMNS, table.width))
    entries, heads, rows = Spool(), [], 0
    for frame in table.chunks(leading, range(len(leading), table.width)):
        values = frame.iloc[:, len(leading) :].to_numpy(float)
        row, column = np.nonzero(values)
        entries.append(row + rows, column + len(leading), values[row, column])
        heads.append(frame[list(leading)])
        if (rows := rows + len(frame)) > table.width + 1:
            break
    head = pd.concat(heads)
    # A header of numbers, as pandas writes one, was taken for a row.
    skipped = int(table.names is None and (head.iloc[0, 0] == "" or rows == table.width + 1))
    head, size = head.iloc[skipped:], rows - skipped
    labels = table.width - size
    if not 0 <= labels <= len(leading):
        raise InputError(
            f"{table.path} has {table.width:,} columns and {size:,} rows or more, so it is not a "
            "square matrix. If it has another layout, name it with --format."
        )
    for own in leading[labels:]:
        entries.append(np.arange(size) + skipped, np.full(size, own), table.numbers(head[own]))
    pixels = (
        Pixels(
            row[row >= skipped] - skipped, column[row >= skipped] - labels, values[row >= skipped]
        )
        for row, column, values in entries
    )
    bins = _labelled_bins(head.iloc[:, :labels], table)
    if bins is not None:
        return Source(
            bins, pixels, request.resolution_among([usual_size(bins)], table.path), "listed"
        )
    step = request.resolution or 1
    return Source(
        even_bins({UNNAMED: (0, size * step)}, step), pixels, request.resolution, "listed"
    )


def _labelled_bins(labels: pd.DataFrame, table: Table) -> pd.DataFrame | None:
    """Return the bins if the labels are intervals, such as ``chr1:0-1000000``."""
    if labels.shape[1] == 0:
        return None
    text = labels.agg(":".join, axis=1) if labels.shape[1] == 3 else labels.iloc[:, 0]
    found = [_INTERVAL.fullmatch(label) for label in text]
    parts = [match.groups() for match in found if match]
    if len(parts) < len(found):
        if labels.shape[1] == 1 and text.is_unique:
            return None
        raise InputError(f"{table.path} has more columns than rows, and the first are not labels.")
    chrom = np.array([name for name, _, _ in parts], object)
    start = np.array([int(start) for _, start, _ in parts])
    is_same = chrom[1:] == chrom[:-1]
    if (np.diff(start)[is_same] <= 0).any() or (~is_same).sum() >= len(set(chrom)):
        raise InputError(f"The rows of {table.path} are not in order along the genome.")
    step = np.diff(start)[is_same].min(initial=2**40)
    end = np.array([int(end) if end else int(start) + step for _, start, end in parts])
    if is_same.any() and (start[1:] == end[:-1] + 1)[is_same].all():
        start, end = (start - 1, end) if start.min() > 0 and start[0] % step else (start, end + 1)
    return pd.DataFrame({"chrom": pd.Series(chrom, dtype=object), "start": start, "end": end})
