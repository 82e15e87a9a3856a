"""VCF text, plain or compressed."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike, text_blocks
from daskbio.epistasis.formats.records import NO_CALLS, Records, streamed_study
from daskbio.epistasis.kernels.text import (
    MOST_ALLELES,
    NOT_A_CALL,
    POLYPLOID,
    WRONG_WIDTH,
    parse_vcf_calls,
)

_FIXED_COLUMNS = 9
_FAULTS = {
    WRONG_WIDTH: "the record does not have one call for each sample. Is the file cut short?",
    NOT_A_CALL: "the call of sample {sample} is not a genotype such as 0/1.",
    POLYPLOID: "sample {sample} has more than two alleles; only haploid and diploid calls work.",
}


def read_vcf(path: PathLike) -> xr.Dataset:
    """Read the GT calls of a VCF, whatever its FILTER column says."""
    blocks = text_blocks(path)
    samples, rest = _read_header(path, blocks)
    records, dropped = Records(), Counter[str]()
    alleles = (
        _parse_block(path, line, text.encode(), samples, records, dropped)
        for line, text in chain([rest], blocks)
    )
    return streamed_study(path, samples, records, filter(len, alleles), dropped)


def _read_header(
    path: PathLike, blocks: Iterator[tuple[int, str]]
) -> tuple[list[str], tuple[int, str]]:
    """Return the samples, and the rest of the block that names them."""
    for first, text in blocks:
        lines = text.split("\n")
        for at, line in enumerate(lines):
            if line.lstrip()[:6].upper() == "#CHROM":
                names = [name.strip() for name in line.strip().split("\t")]
                if len(names) < _FIXED_COLUMNS - 1:
                    raise InputError(f"{path}, line {first + at}: VCF columns are parted by tabs.")
                return names[_FIXED_COLUMNS:], (first + at + 1, "\n".join(lines[at + 1 :]))
    raise InputError(f"{path} is not a VCF: it has no #CHROM line.")


def _parse_block(
    path: PathLike,
    line: int,
    raw: bytes,
    samples: list[str],
    records: Records,
    dropped: Counter[str],
) -> np.ndarray:
    starts, lines = [], []
    start = 0
    while start < len(raw):
        end = raw.index(b"\n", start)
        try:
            if (calls := _add_record(raw[start:end], records, dropped)) is not None:
                starts.append(start + calls)
                lines.append(line)
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
        start, line = end + 1, line + 1
    # A call takes two bytes at least; this stops a false header from claiming much memory.
    room = min(len(starts), len(raw) // (2 * len(samples)) + 1)
    alleles = np.empty((room, 2 * len(samples)), np.int8)
    text = np.frombuffer(raw, np.uint8)
    fault, record, sample = parse_vcf_calls(text, np.array(starts[:room], np.int64), alleles)
    if fault:
        problem = _FAULTS[fault].format(sample=samples[sample])
        raise InputError(f"{path}, line {lines[record]}: {problem}")
    return alleles


def _add_record(line: bytes, records: Records, dropped: Counter[str]) -> int | None:
    """Note a line's fixed columns, and return where its calls start, if it has any."""
    if not line or line.isspace() or line.startswith(b"#"):
        return None
    *fixed, calls = line.split(b"\t", _FIXED_COLUMNS)
    if len(fixed) < _FIXED_COLUMNS:
        raise ValueError(_FAULTS[WRONG_WIDTH])
    chrom, position, name, reference, listed = (cell.decode().strip() for cell in fixed[:5])
    keys = fixed[-1].strip().upper().split(b":")
    if keys[0] != b"GT":
        if b"GT" in keys:
            raise ValueError("GT must be the first key of FORMAT.")
        dropped[NO_CALLS] += 1
        return None
    if not (position.isdecimal() and len(position) < 19):
        raise ValueError(f"the position {position[:40]!r} is not a whole number.")
    alternates = [] if listed == "." else listed.split(",")
    if len(alternates) > MOST_ALLELES:
        raise ValueError(f"the record has over {MOST_ALLELES} ALT alleles.")
    records.add(chrom, int(position), name, reference, alternates)
    return len(line) - len(calls)
