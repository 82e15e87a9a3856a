"""JASPAR count matrices: a ``>`` header, then a row for each base, with or without labels."""

import re
from itertools import pairwise

import numpy as np
import xarray as xr

from daskbio.core.files import PathLike
from daskbio.motifs.formats.matrices import USUAL_SITES, Record, assemble, error, numbers
from daskbio.sequences.alphabets import DNA, RNA

_LABEL = re.compile(r"([ACGTU])(?:[\s\[|:]|$)", re.IGNORECASE)
_BRACKETS = str.maketrans("[]|:", "    ")
_Line = tuple[int, str]


def read_jaspar(lines: list[str], path: PathLike) -> xr.Dataset:
    """Read the matrices. A file of four bare rows is one motif without a name."""
    filled = [(row + 1, line.strip()) for row, line in enumerate(lines) if line.strip()]
    filled = [(row, line) for row, line in filled if not line.startswith("#")]
    if not any(line.startswith(">") for _, line in filled):
        filled.insert(0, (1, ">motif_1"))
    heads = [index for index, (_, line) in enumerate(filled) if line.startswith(">")]
    records = [_record(filled[head:end], path) for head, end in pairwise([*heads, len(filled)])]
    is_rna = any(_label(line) == "U" for _, line in filled[heads[0] :])
    return assemble(records, RNA if is_rna else DNA, path)


def _label(line: str) -> str:
    return found[1].upper() if (found := _LABEL.match(line)) else ""


def _record(lines: list[_Line], path: PathLike) -> Record:
    (head, header), *body = lines
    if len(body) != 4:
        problem = (
            f"a JASPAR motif has 4 rows of counts, and here are {len(body):,}. Motifs must be in "
            "MEME or JASPAR format."
        )
        raise error(path, head, problem)
    labels = [_label(line).replace("U", "T") for _, line in body]
    if any(labels) and sorted(labels) != list(DNA.letters):
        raise error(path, head, "the rows must be labelled A, C, G and T, or not at all.")
    rows = [
        numbers(line[len(label) :].translate(_BRACKETS).split(), path, row)
        for (row, line), label in zip(body, labels, strict=True)
    ]
    if len({len(row) for row in rows}) > 1 or not rows[0]:
        raise error(path, head, "the rows of this motif are empty or of unequal length.")
    counts = np.array(rows)[np.argsort(labels, kind="stable")].T
    label, *name = header[1:].split() or ["motif"]
    sites = counts.sum(axis=1).mean()
    return Record(head, label, " ".join(name), counts, sites if sites > 1.5 else USUAL_SITES)
