"""Penetrance tables as GAMETES writes them, or as bare rows of three numbers."""

import re

import numpy as np

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike, open_text
from daskbio.core.table_layout import is_number

_MOST_CHARACTERS = 2**20


def read_gametes(path: PathLike) -> tuple[np.ndarray, list[float] | None]:
    """Return the first table of a file, and its minor allele frequencies if it gives them."""
    with open_text(path) as handle:
        # GAMETES starts a further model on the last line of the table before it.
        lines = handle.read(_MOST_CHARACTERS).replace("Selected", "\nSelected").splitlines()
    risks: list[float] = []
    mafs = None
    for line in lines:
        label, _, rest = line.rpartition(":")
        cells = re.split(r"\s*[;\t]\s*|,\s+|\s+", rest.strip(" \t;,"))
        cells = cells[0].split(",") if len(cells) == 1 else cells
        is_numeric = all(map(is_number, cells))
        numbers = [float(cell.replace(",", ".")) for cell in cells] if is_numeric else []
        if numbers and not label:
            risks += numbers
        elif risks and line.strip():
            break
        elif "allele frequencies" in label.lower():
            mafs = numbers or None
    loci = round(np.log(max(len(risks), 1)) / np.log(3))
    if not loci or len(risks) != 3**loci:
        raise InputError(
            f"{path} is not a penetrance table: it has {len(risks)} risks, not 3, 9, 27, ..."
        )
    return np.reshape(risks, (3,) * loci), mafs
