"""A bedGraph track, averaged over bins."""

import numpy as np
import pandas as pd

from daskbio.core.errors import InputError, listing
from daskbio.core.files import PathLike
from daskbio.core.tables import open_table
from daskbio.hic.formats.cells import interval_columns, whole_numbers
from daskbio.hic.regions import UNNAMED, chromosome_key


def read_track(path: PathLike, bins: pd.DataFrame) -> np.ndarray:
    """Return the mean value over the covered bases of each bin, or NaN where there are none."""
    table = open_table(path, expect=("chrom", "start"))
    if table.width < 4:
        raise InputError(f"{path} needs the columns chromosome, start, end and value.")
    rows = {chromosome_key(n): part for n, part in bins.reset_index(drop=True).groupby("chrom")}
    sums, named = np.zeros((2, len(bins))), dict[str, None]()
    columns = interval_columns(table, "value", "score", "E1")
    for chunk in table.chunks(columns[:1], columns[1:]):
        frame = chunk.set_axis(range(4), axis=1)
        for name, part in frame[np.isfinite(frame[3])].groupby(0, sort=False):
            named[name] = None
            if (own := rows.get(chromosome_key(name))) is not None:
                start, end = whole_numbers(table, part[1]), whole_numbers(table, part[2])
                for total, height in zip(
                    sums, (part[3].to_numpy(), np.ones(len(part))), strict=True
                ):
                    below = (
                        _area(start, end, height, own[edge].to_numpy()) for edge in ("end", "start")
                    )
                    total[own.index] += np.subtract(*below)
    if not (sums[1] > 0).any():
        hint = " Name the map's chromosome with --region." if UNNAMED in rows else ""
        has = listing(map(repr, named)) or "no values"
        raise InputError(f"{path} covers no bin of the structure; it has {has}.{hint}")
    return sums[0] / np.where(sums[1] > 0, sums[1], np.nan)


def _area(start: np.ndarray, end: np.ndarray, height: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Return the area under the intervals up to each limit."""
    edges = np.concatenate([start, end])
    order = np.argsort(edges, kind="stable")
    level = np.cumsum(np.concatenate([height, -height])[order])
    area = np.concatenate([[0], np.cumsum(level[:-1] * np.diff(edges[order]))])
    return np.interp(limits, edges[order], area)
