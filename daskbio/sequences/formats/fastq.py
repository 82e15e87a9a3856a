"""FASTQ, with four lines to a record. Qualities are checked for length and not kept."""

from collections.abc import Iterator

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike, text_blocks


def read_fastq(path: PathLike) -> Iterator[tuple[list[str], list[str]]]:
    """Yield batches of ids and sequences. An id is a header's first word."""
    lines: list[str] = []
    has_records = False
    for first, block in text_blocks(path):
        first -= len(lines)
        lines += map(str.strip, block.split("\n")[:-1])
        ids, sequences = [], []
        at = 0
        while at + 4 <= len(lines):
            header, sequence, plus, quality = lines[at : at + 4]
            if not header or (not has_records and header[0] != "@"):
                at += 1
                continue
            if header[0] != "@" or plus[:1] != "+" or len(quality) != len(sequence):
                raise InputError(
                    f"{path}, line {first + at}: a FASTQ record is four lines: '@name', the "
                    "sequence, '+', and as many quality letters as the sequence has letters."
                )
            ids.append((header[1:].split(None, 1) or [""])[0])
            sequences.append(sequence)
            has_records = True
            at += 4
        lines = lines[at:]
        if ids:
            yield ids, sequences
    if any(lines) or not has_records:
        raise InputError(f"{path} ends in the middle of a FASTQ record; it may be cut short.")
