"""FASTA."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike, text_blocks

_BLANKS = str.maketrans("", "", " \t\n\xa0\ufeff0123456789")
"""Digits are the position numbers of sequences pasted from GenBank."""
_COMMENT = re.compile(r"\n[;#][^\n]*")
_INDENTED_HEADER = re.compile(r"\n[ \t\ufeff]+>")
_LOOKS_LIKE_SEQUENCE = re.compile(r"^[A-Z]{20,}$|^[a-z]{30,}$", re.MULTILINE)


def read_fasta(path: PathLike) -> Iterator[tuple[list[str], list[str]]]:
    """Yield batches of ids and sequences. An id is a header's first word."""
    header: str | None = None
    parts: list[str] = []
    for line, block in text_blocks(path):
        text = "\n" + block
        if "\n;" in text or "\n#" in text:
            text = _COMMENT.sub("\n", text)
        if text.count(">") != text.count("\n>"):
            text = _INDENTED_HEADER.sub("\n>", text)
        rest, *records = text.split("\n>")
        if header is None and _LOOKS_LIKE_SEQUENCE.search(rest):
            raise InputError(f"{path} has a sequence above its first '>' header.")
        parts.append(rest)
        ids, bodies = [], []
        for record in records:
            if header is not None:
                ids.append((header.split(None, 1) or [""])[0])
                bodies.append("".join(parts))
            header, _, body = record.partition("\n")
            parts = [body]
        if any(">" in body for body in (*bodies, parts[-1] if header is not None else "")):
            stray = next((i for i, row in enumerate(block.split("\n")) if _is_glued(row)), 0)
            raise InputError(f"{path}, line {line + stray}: a '>' header must start its own line.")
        if ids:
            yield ids, _without_blanks(bodies)
    if header is None:
        raise InputError(f"{path} has no FASTA record: no line starts with '>'.")
    yield [(header.split(None, 1) or [""])[0]], _without_blanks(["".join(parts)])


def _is_glued(row: str) -> bool:
    return ">" in row and not row.lstrip().startswith((">", ";", "#"))


def _without_blanks(bodies: list[str]) -> list[str]:
    # One call for the whole batch is several times quicker than one per record.
    return ">".join(bodies).translate(_BLANKS).split(">")


def write_fasta(records: Iterable[tuple[object, str]], path: Path) -> None:
    """Write pairs of id and sequence. Blanks in an id become underscores, so it stays whole."""
    with path.open("w", encoding="utf-8", newline="\n") as handle:
        for name, sequence in records:
            handle.write(f">{'_'.join(str(name).split())}\n{sequence}\n")
