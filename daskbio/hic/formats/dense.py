"""A square matrix as text, bare or with labels: one column of names, or three of a BED file."""

import re

import numpy as np
import pandas as pd

from daskbio.core.errors import InputError
from daskbio.core.table_layout import is_number
from daskbio.core.tables import Table
from daskbio.hic.formats.source import Pixels, Request, Source, even_bins, usual_size
from daskbio.hic.regions import UNNAMED
from daskbio.hic.spill import Spool

_LABEL_COLUMNS = 3
_INTERVAL = re.compile(r"(?:.*\|)?([^|]+?)[:_-](\d{1,12})(?:[-_:](\d{1,12}))?")


def read_dense(table: Table, request: Request) -> Source:
    """Open a matrix. How many columns are labels follows from the number of rows."""
    entries, head, is_filled = _parse(table)
    rows = np.arange(len(head))
    if len(head) == is_filled.sum():
        # A masked bin's row of empty cells was skipped as blank.
        rows, labels = np.flatnonzero(is_filled), 0
    elif not 0 <= (labels := table.width - len(head)) <= head.shape[1]:
        raise InputError(
            f"{table.path} has {table.width:,} columns and {len(head):,} rows or more, so it is "
            "not a square matrix. If it has another layout, name it with --format."
        )
    for column in range(labels, head.shape[1]):
        entries.append(
            np.arange(len(head)), np.full(len(head), column), table.numbers(head[column])
        )
    pixels = (Pixels(rows[row], column - labels, values) for row, column, values in entries)
    bins = _labelled_bins(head.iloc[:, :labels], table)
    if bins is not None:
        return Source(
            bins, pixels, request.resolution_among([usual_size(bins)], table.path), "listed"
        )
    step = request.resolution or 1
    bins = even_bins({UNNAMED: (0, (table.width - labels) * step)}, step)
    return Source(bins, pixels, request.resolution, "listed")


def _parse(table: Table) -> tuple[Spool, pd.DataFrame, np.ndarray]:
    """Return the entries, the columns that may be labels as text, and which columns are used."""
    leading = min(_LABEL_COLUMNS, table.width)
    entries, heads, is_filled, rows = Spool(), [], np.zeros(table.width, bool), 0
    for number, frame in enumerate(table.chunks(range(leading), range(leading, table.width))):
        frame = frame.iloc[int(number == 0 and _has_numbers_as_header(table)) :]
        values = frame.iloc[:, leading:].to_numpy(float)
        row, column = np.nonzero(values)
        entries.append(row + rows, column + leading, values[row, column])
        heads.append(frame.iloc[:, :leading])
        is_filled |= np.append((heads[-1] != "").any(), ~np.isnan(values).all(axis=0))
        if (rows := rows + len(frame)) > table.width:
            break
    return entries, pd.concat(heads), is_filled


def _has_numbers_as_header(table: Table) -> bool:
    """Tell whether the first row holds rising labels, as pandas writes for a bare matrix."""
    first = table.layout.sample[0]
    labels = first[1:] if first[0] == "" else first
    if table.names is not None or len(labels) < 3 or not all(map(str.isdecimal, labels)):
        return False
    steps = np.diff([float(label) for label in labels])
    has_room = first[0] == "" or len(table.layout.sample) != len(labels)
    return bool(has_room and steps[0] > 0 and (steps == steps[0]).all())


def _labelled_bins(labels: pd.DataFrame, table: Table) -> pd.DataFrame | None:
    """Return the bins if the labels are intervals, such as ``chr1:0-1000000``."""
    if labels.shape[1] == 0:
        return None
    text = labels.agg(":".join, axis=1) if labels.shape[1] == 3 else labels.iloc[:, 0]
    found = [_INTERVAL.fullmatch(label) for label in text]
    parts = [match.groups() for match in found if match]
    if len(parts) < len(found):
        is_named = not text.map(is_number).any()
        is_numbered = text.str.isdecimal().all() and text.map(int).is_monotonic_increasing
        if labels.shape[1] == 1 and text.is_unique and (is_named or is_numbered):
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
