"""Cooler's .cool and .mcool files."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike, input_path
from daskbio.hic.formats.source import (
    BATCH_PIXELS,
    Pixels,
    Request,
    Source,
    choose_weights,
    with_weights,
)
from daskbio.hic.regions import select_bins

_DIVISIVE = ("KR", "SCALE", "VC", "VC_SQRT")
"""Juicer's weights, which keep their convention in a converted file."""


def read_cool(path: PathLike, request: Request) -> Source:
    """Open a file, or one map in it named as ``file.mcool::resolutions/25000``."""
    import cooler

    name, _, group = os.fspath(path).partition("::")
    file = input_path(name)
    try:
        # Early files lack the mark by which maps are listed.
        groups = [group] if group else cooler.fileops.list_coolers(str(file)) or ["/"]
        found = [cooler.Cooler(f"{file}::{each}") for each in groups]
        maps = {each.binsize and int(each.binsize): each for each in found}
        if len(maps) < len(found):
            raise InputError(f"{name} holds {len(found)} maps. Name one, as in {name}::GROUP.")
        resolution = request.resolution_among(list(maps), name)
        return _source(maps[resolution], resolution, request, name)
    except (OSError, KeyError) as error:
        raise InputError(f"{path} is not a readable cooler file: {error}") from error


def _source(cool: Any, resolution: int | None, request: Request, name: str) -> Source:
    table = cool.bins()[:]
    bins = table[["chrom", "start", "end"]].astype({"chrom": object})
    chosen = select_bins(bins, request.region)
    column = choose_weights(list(table.columns[3:]), ("weight", *_DIVISIVE[:2]), request, name)
    with cool.open("r") as group:
        if column is not None:
            facts = group["bins"][column].attrs
            is_juicer = column.upper().removeprefix("GW_").removeprefix("INTER_") in _DIVISIVE
            # Weights found for each chromosome alone do not balance contacts between them.
            is_cis_only = facts.get("cis_only", column in _DIVISIVE)
            if request.weights or not (is_cis_only and bins["chrom"][chosen].nunique() > 1):
                divisive = bool(facts.get("divisive_weights", is_juicer))
                bins = with_weights(bins, table[column].to_numpy(float), chosen, divisive=divisive)
        offsets = group["indexes/bin1_offset"][:]
    spans = offsets[np.flatnonzero(np.diff(chosen, prepend=False, append=False))].reshape(-1, 2)
    is_square = cool.storage_mode == "square"
    return Source(bins, _pixels(cool, spans), resolution, "listed" if is_square else "sorted")


def _pixels(cool: Any, spans: np.ndarray) -> Iterator[Pixels]:
    try:
        with cool.open("r") as group:
            for start, stop in spans.tolist():
                for at in range(start, stop, BATCH_PIXELS):
                    span = slice(at, min(at + BATCH_PIXELS, stop))
                    yield Pixels(
                        *(group["pixels"][n][span] for n in ("bin1_id", "bin2_id", "count"))
                    )
    except (OSError, KeyError) as error:
        raise InputError(f"The pixels of {cool.filename} cannot be read: {error}") from error
