"""Maps that are already arrays or Datasets."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from daskbio.core.errors import InputError
from daskbio.core.tasks import map_tasks
from daskbio.hic.formats.source import BATCH_PIXELS, Pixels, Request, Source, even_bins


def read_array(matrix: Any, request: Request, chrom: str) -> Source:
    """Open a square NumPy array or SciPy sparse matrix."""
    if not hasattr(matrix, "tocoo"):
        matrix = np.asarray(matrix, float)
    if matrix.ndim != 2 or not 0 < matrix.shape[0] == matrix.shape[1]:
        raise InputError(f"A contact matrix must be square, and this has the shape {matrix.shape}.")
    if isinstance(matrix, np.ndarray):
        rows, columns = np.nonzero(matrix)
        pixels = Pixels(rows, columns, matrix[rows, columns])
    else:
        entries = matrix.tocsr().tocoo()
        pixels = Pixels(entries.row, entries.col, entries.data)
    size = request.resolution or 1
    bins = even_bins({chrom: (0, matrix.shape[0] * size)}, size)
    return Source(bins, [pixels], request.resolution, "listed")


def read_dataset(contacts: xr.Dataset, request: Request) -> Source:
    """Open a Dataset of contacts, to cut it down or copy it."""
    resolution = request.resolution_among([contacts.attrs.get("resolution")], "The map")
    names = [name for name, each in contacts.variables.items() if each.dims == ("bin",)]
    columns = [contacts[name].data for name in ("bin1", "bin2", "count")]
    batches = (
        tuple(column[at : at + BATCH_PIXELS] for column in columns)
        for at in range(0, contacts.sizes["pixel"], BATCH_PIXELS)
    )
    return Source(
        pd.DataFrame({name: contacts[name].to_numpy() for name in names}),
        map_tasks(Pixels, batches),
        resolution,
        "sorted",
        dict(contacts.attrs.get("dropped", {})),
        list(contacts.attrs.get("notes", [])),
    )
