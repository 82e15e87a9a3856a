"""The MEME motif format. The reader also takes the text output of MEME and STREME."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import xarray as xr

from daskbio.core.files import PathLike
from daskbio.motifs.formats.matrices import USUAL_SITES, Record, assemble, error, numbers
from daskbio.motifs.results import alphabet_of, matrices_of
from daskbio.sequences.alphabets import DNA, PROTEIN, RNA, Alphabet

_MOTIF = re.compile(r"^[ \t]*MOTIF[ \t]+(\S+)(?:[ \t]+(?!width[ \t]*=)(\S+))?", re.I | re.M)
_SECTION_TITLE = re.compile(r"\sMotif\s")
_MATRIX = re.compile(r"^[ \t]*letter-probability matrix", re.I | re.M)
_ALPHABET = re.compile(r"\s*ALPHABET\s*=\s*(\S+)", re.I)
_NUMBER = re.compile(r"[-+.\d]")
_ROUNDING = 0.05


def is_meme(text: str) -> bool:
    """Tell MEME from JASPAR."""
    return bool(_MATRIX.search(text) or "meme version" in text[:10_000].lower())


def read_meme(lines: list[str], path: PathLike) -> xr.Dataset:
    """Read the letter-probability matrices."""
    # MEME's own output also has indented titles such as "Motif 1 Description".
    has_titles = any(_SECTION_TITLE.match(line) for line in lines)
    heads = [
        row
        for row, line in enumerate(lines)
        if _MOTIF.match(line) and (line.startswith("MOTIF") or not has_titles)
    ]
    if not heads:
        raise error(path, 1, "no line starts with MOTIF, so the file holds no motif.")
    records = [_record(lines, head, end, path) for head, end in pairwise([*heads, len(lines)])]
    alphabet = _alphabet(lines[: heads[0]], records[0].matrix.shape[1], path)
    for record in records:
        if record.matrix.shape[1] != alphabet.unknown:
            problem = f"{record.matrix.shape[1]} numbers in a row, but {alphabet.name} has"
            raise error(path, record.line, f"the motif has {problem} {alphabet.unknown} letters.")
    return assemble(records, alphabet, path)


def write_meme(motifs: xr.Dataset, path: Path) -> None:
    """Write the minimal format, with each motif's p-value in the place of the E-value."""
    alphabet = alphabet_of(motifs)
    lines = ["MEME version 4", "", f"ALPHABET= {alphabet.letters}", ""]
    if alphabet.is_nucleic:
        lines += ["strands: + -" if motifs.attrs["strands"] == 2 else "strands: +", ""]
    frequencies = zip(alphabet.letters, motifs["background"].to_numpy(), strict=True)
    lines += ["Background letter frequencies", " ".join(f"{a} {f:.6f}" for a, f in frequencies), ""]
    labels = (motifs[name].to_numpy() for name in ("motif", "name", "sites"))
    p_values = motifs["p"].fillna(1).to_numpy() if "p" in motifs else np.ones(motifs.sizes["motif"])
    for matrix, label, name, sites, p in zip(matrices_of(motifs), *labels, p_values, strict=True):
        lines += [
            f"MOTIF {label} {name}",
            f"letter-probability matrix: alength= {alphabet.unknown} w= {len(matrix)} "
            f"nsites= {max(sites, 1)} E= {p:.1e}",
            *(" ".join(f"{value:.6f}" for value in column) for column in matrix),
            "",
        ]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def _record(lines: list[str], head: int, end: int, path: PathLike) -> Record:
    label, name = _MOTIF.findall(lines[head])[0]
    tops = [row for row in range(head, end) if _MATRIX.match(lines[row])]
    if len(tops) != 1:
        problem = f"the motif {label[:40]} has {len(tops)} letter-probability matrices, not one."
        raise error(path, head + 1, problem)
    top = tops[0]
    stated = dict(re.findall(r"(\w+)\s*=\s*(\S+)", lines[top].lower()))
    rows = list(_rows(lines, top + 1, end, path))
    if not rows or len({len(row) for row in rows}) > 1:
        raise error(path, top + 1, "the rows of this matrix are missing or of unequal length.")
    width, sites = numbers(
        [stated.get("w", str(len(rows))), stated.get("nsites", "0")], path, top + 1
    )
    if width != len(rows):
        raise error(path, top + 1, f"the matrix has {len(rows)} rows, but w is {width:g}.")
    return Record(head + 1, label, name, np.array(rows), sites or USUAL_SITES)


def _rows(lines: list[str], first: int, end: int, path: PathLike) -> Iterator[list[float]]:
    for row in range(first, end):
        cells = lines[row].split()
        if not cells or cells[0].startswith("#"):
            continue
        if cells[0].startswith("--") or not _NUMBER.match(cells[0]):
            return
        values = numbers(cells, path, row + 1)
        if abs(sum(values) - 1) > _ROUNDING:
            raise error(path, row + 1, f"the probabilities add up to {sum(values):.3g}, not to 1.")
        yield values


def _alphabet(header: list[str], letters: int, path: PathLike) -> Alphabet:
    for row, line in enumerate(header):
        if stated := _ALPHABET.match(line):
            for alphabet in (DNA, RNA, PROTEIN):
                if "".join(sorted(stated[1].upper())) == alphabet.letters:
                    return alphabet
            raise error(path, row + 1, "the alphabet is not that of DNA, RNA or protein.")
    if any(line.startswith("ALPHABET") and "RNA" in line for line in header):
        return RNA
    return PROTEIN if letters == PROTEIN.unknown else DNA
