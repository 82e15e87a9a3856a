"""HiC-Pro: three columns of bin ids and counts, and a BED file that places the ids."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from daskbio.core.errors import InputError
from daskbio.core.files import COMPRESSION_SUFFIXES, PathLike
from daskbio.core.tables import Table, open_table
from daskbio.hic.formats.cells import interval_columns, whole_numbers
from daskbio.hic.formats.source import Pixels, Request, Source, usual_size
from daskbio.hic.formats.triplets import spool_triplets
from daskbio.hic.spill import Spool


def find_bed(matrix: PathLike) -> Path | None:
    """Return the BED file beside a ``.matrix`` file, if there is one."""
    path = Path(matrix).expanduser()
    if not (match := re.fullmatch(r"(.*?)(_iced)?\.matrix(\.\w+)?", path.name, re.IGNORECASE)):
        return None
    names = (
        f"{match[1]}{ending}{packing}"
        for ending in ("_abs.bed", ".bed", "_iced.bed")
        for packing in ("", *COMPRESSION_SUFFIXES)
    )
    return next(filter(Path.is_file, map(path.with_name, names)), None)


def read_hicpro(table: Table, request: Request) -> Source:
    """Open a matrix, and join its ids to those of the BED file."""
    bed = request.bins or find_bed(table.path)
    if bed is None:
        raise InputError(f"There is no BED file beside {table.path}. Name it with --bins.")
    bins, ids = _read_bed(bed)
    resolution = request.resolution_among([usual_size(bins)], bed)
    entries, lowest, highest = spool_triplets(table)
    notes = []
    if ids is None:
        if lowest > 0 and highest < len(bins):
            raise InputError(
                f"{bed} has no ids, and those of {table.path} could count from 0 or from 1. Add "
                "the ids as a fourth column."
            )
        ids = bins.index.to_numpy().argsort().argsort() + (lowest > 0)
    elif lowest == 0 and ids.min() == 1 and highest < ids.max():
        # Some releases of the iced package write such pairs of files.
        notes.append("The matrix counts bins from 0 and the BED file from 1; they are aligned.")
        ids = ids - 1
    pixels = _pixels(entries, pd.Index(ids), table.path, bed)
    return Source(bins.reset_index(drop=True), pixels, resolution, "listed", notes=notes)


def _read_bed(path: PathLike) -> tuple[pd.DataFrame, np.ndarray | None]:
    table = open_table(path, expect=("chrom", "start"))
    if table.width < 3 or not table.layout.sample:
        raise InputError(f"{path} needs the columns chromosome, start, end and bin id.")
    chrom, *numbers = interval_columns(table, "id", "bin", "bin_id")
    frame = table.read([chrom], numbers)
    if (is_blank := frame[chrom] == "").any():
        raise table.error(is_blank.idxmax(), "the chromosome is missing.")
    frame = frame.assign(order=pd.factorize(frame[chrom])[0]).sort_values(["order", numbers[0]])
    start, end, *ids = (whole_numbers(table, frame[column]) for column in numbers)
    if (start[1:] == end[:-1] + 1).any() and not (start[1:] == end[:-1]).any():
        start = np.maximum(start - 1, 0)
    bins = pd.DataFrame({"chrom": frame[chrom], "start": start, "end": end})
    if bins.duplicated(["chrom", "start"]).any() or (ids and not pd.Index(ids[0]).is_unique):
        raise InputError(f"{path} lists a bin or an id twice.")
    return bins, ids[0] if ids else None


def _pixels(entries: Spool, ids: pd.Index, path: PathLike, bed: PathLike) -> Iterator[Pixels]:
    for *sides, values in entries:
        first, second = rows = [ids.get_indexer(pd.Index(side)) for side in sides]
        for side, found in zip(sides, rows, strict=True):
            if found.min() < 0:
                raise InputError(
                    f"{path} has the bin id {side[found.argmin()]}, but {bed} has not."
                )
        yield Pixels(first, second, values)
