"""Juicer's .hic files."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd

from daskbio.core.errors import InputError, import_extra
from daskbio.core.files import PathLike, input_path
from daskbio.hic.formats.source import (
    Pixels,
    Request,
    Source,
    choose_weights,
    even_bins,
    with_weights,
)
from daskbio.hic.regions import select_bins

_CELLS_PER_QUERY = 2**23


def read_juicer(path: PathLike, request: Request) -> Source:
    """Open the observed counts at one resolution."""
    hictkpy = import_extra("hictkpy", "hic", "Reading .hic files")
    file = input_path(path)
    try:
        present = [int(size) for size in hictkpy.MultiResFile(file).resolutions()]
        resolution = request.resolution_among(present, path) or 1
        handle = hictkpy.File(file, resolution)
        bins = even_bins(
            {name: (0, size) for name, size in handle.chromosomes().items()}, resolution
        )
        chosen = select_bins(bins, request.region)
        # Plain KR and SCALE balance each chromosome alone.
        prefix = "GW_" if bins["chrom"][chosen].nunique() > 1 else ""
        usual = (f"{prefix}SCALE", f"{prefix}KR")
        if name := choose_weights(handle.avail_normalizations(), usual, request, path):
            bins = with_weights(bins, handle.weights(name, divisive=True), chosen, divisive=True)
    except RuntimeError as error:
        raise InputError(f"{path} is not a readable .hic file: {error}") from error
    return Source(bins, _pixels(handle, bins[chosen], path), resolution, "reads")


def _pixels(handle: Any, bins: pd.DataFrame, path: PathLike) -> Iterator[Pixels]:
    try:
        for ranges, first_row, first_column in _queries(bins, handle.nbins()):
            found = handle.fetch(*ranges, count_type=float, query_type="BED").to_coo()
            yield Pixels(found.row + first_row, found.col + first_column, np.asarray(found.data))
    except RuntimeError as error:
        raise InputError(f"The pixels of {path} cannot be read: {error}") from error


def _queries(bins: pd.DataFrame, bins_in_file: int) -> Iterator[tuple[list[str], int, int]]:
    """Cover the upper triangle with rectangles that fit in memory; also give their corners."""
    if len(bins) == bins_in_file and len(bins) ** 2 <= 2 * _CELLS_PER_QUERY:
        yield [], 0, 0
        return
    chromosomes = [part.to_records() for _, part in bins.groupby("chrom", sort=False)]
    for rows, columns in combinations_with_replacement(chromosomes, 2):
        height = max(1, _CELLS_PER_QUERY // len(columns))
        for at in range(0, len(rows), height):
            band, right = rows[at : at + height], columns[at:] if rows is columns else columns
            yield [_bed(band), _bed(right)], int(band["index"][0]), int(right["index"][0])


def _bed(bins: np.ndarray) -> str:
    return f"{bins['chrom'][0]}\t{bins['start'][0]}\t{bins['end'][-1]}"
