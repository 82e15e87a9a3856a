"""Cutting regions out of a genome: through its FASTA index, or by reading all of it."""

from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from daskbio import sequences
from daskbio.core.errors import InputError, LimitError, listing
from daskbio.core.execution import memory_budget
from daskbio.core.files import COMPRESSION_SUFFIXES, PathLike, input_path
from daskbio.core.tables import open_table
from daskbio.core.tasks import load
from daskbio.motifs.formats.bed import Regions
from daskbio.sequences.dataset import assemble, checked_offsets, text_array

_COMPLEMENT = bytes.maketrans(b"ACGTURYKMBVDH", b"TGCAAYRMKVBHD")
_NOT_LETTERS = b"\r\n"
_LETTERS_LOADED = 2**24


class _IndexedFasta:
    """A plain FASTA file with its samtools index."""

    def __init__(self, path: Path, index: Path) -> None:
        self.path, self.index = input_path(path), index
        rows = open_table(index, header=False, separator="\t").read([0], [1, 2, 3, 4]).fillna(0)
        self.names = rows[0].tolist()
        self.lengths, *self._layout = rows[[1, 2, 3, 4]].to_numpy(np.int64).T.tolist()

    def fetch(self, chrom: int, starts: list[int], ends: list[int]) -> Iterator[bytes]:
        origin, line_letters, line_bytes = (column[chrom] for column in self._layout)

        def byte_of(position: int) -> int:
            lines, rest = divmod(position, max(line_letters, 1))
            return max(origin + lines * line_bytes + rest, 0)

        with self.path.open("rb") as handle:
            handle.seek(max(origin - 4096, 0))
            header = handle.read(min(origin, 4096))
            if b">" + self.names[chrom].encode() not in header or not header.endswith(b"\n"):
                raise self._outdated()
            for start, end in zip(starts, ends, strict=True):
                handle.seek(byte_of(start))
                letters = handle.read(byte_of(end) - byte_of(start)).translate(None, _NOT_LETTERS)
                if len(letters) != end - start or b">" in letters:
                    raise self._outdated()
                yield letters

    def _outdated(self) -> InputError:
        return InputError(f"{self.index} does not match {self.path}. Delete it, or index again.")


class _WholeGenome:
    """Any file or store of sequences."""

    def __init__(self, path: PathLike) -> None:
        genome = sequences.read(path)
        self._letters, self._offsets = genome.variables["letters"].data, checked_offsets(genome)
        self.names = load(genome.variables["id"].data).tolist()
        self.lengths = np.diff(self._offsets).tolist()

    def fetch(self, chrom: int, starts: list[int], ends: list[int]) -> Iterator[bytes]:
        letters = self._letters[self._offsets[chrom] : self._offsets[chrom + 1]]
        first, held = 0, b""
        for start, end in zip(starts, ends, strict=True):
            if end > first + len(held):
                part = load(letters[start : max(end, start + _LETTERS_LOADED)])
                first, held = start, np.minimum(part, 255).astype(np.uint8, copy=False).tobytes()
            yield held[start - first : end - first]


def cut_out(regions: Regions, path: PathLike) -> xr.Dataset:
    """Return the regions' letters in upper case, reverse-complemented on the minus strand."""
    total = int((regions.ends - regions.starts).sum())
    if 3 * total > memory_budget():
        raise LimitError(
            f"The regions of {regions.path} span {total:,} letters, too many for the memory "
            "limit. Raise it, or shorten the regions with --around-summit."
        )
    fasta, index = Path(path).expanduser(), Path(f"{path}.fai").expanduser()
    is_indexed = index.is_file() and fasta.suffix not in COMPRESSION_SUFFIXES
    genome = _IndexedFasta(fasta, index) if is_indexed else _WholeGenome(path)
    chroms = _match_chromosomes(regions, genome.names, path)
    lengths = np.array(genome.lengths)[chroms]
    if (beyond := np.flatnonzero(regions.centres > lengths)).size:
        row = beyond[0]
        raise InputError(
            f"{regions.path}, line {regions.lines[row]}: the region lies beyond the "
            f"{lengths[row]:,} letters of {regions.chroms[row]}. Is {path} the right assembly?"
        )
    ends, pieces = np.minimum(regions.ends, lengths), [b""] * len(chroms)
    order = np.lexsort((regions.starts, chroms))
    for rows in np.split(order, np.flatnonzero(np.diff(chroms[order])) + 1):
        found = genome.fetch(chroms[rows[0]], regions.starts[rows].tolist(), ends[rows].tolist())
        for row, letters in zip(rows.tolist(), map(bytes.upper, found), strict=True):
            pieces[row] = (
                letters.translate(_COMPLEMENT)[::-1] if regions.is_reverse[row] else letters
            )
    places = zip(regions.chroms, regions.starts, ends, regions.is_reverse, strict=True)
    ids = [f"{chrom}:{start}-{end}{'(-)' if back else ''}" for chrom, start, end, back in places]
    joined = np.frombuffer(bytearray().join(pieces), np.uint8)
    result = assemble(joined, ends - regions.starts, {"id": text_array(ids)})
    if shortened := np.count_nonzero(ends < regions.ends):
        result.attrs["notes"] = [f"{shortened:,} regions were cut at the end of their chromosome."]
    return result


def _match_chromosomes(regions: Regions, names: Collection[str], path: PathLike) -> np.ndarray:
    """Return each region's chromosome by number, by its exact name or else a unique alias."""
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for number, name in enumerate(names):
        exact.setdefault(name, []).append(number)
        loose.setdefault(_alias(name), []).append(number)
    inverse, wanted = pd.factorize(regions.chroms)
    found = [exact.get(name) or loose.get(_alias(name), []) for name in wanted]
    if lacking := [name for name, numbers in zip(wanted, found, strict=True) if len(numbers) != 1]:
        raise InputError(
            f"{regions.path} names chromosomes that {path} lacks or repeats: {listing(lacking)}. "
            f"The genome has {listing(names)}."
        )
    return np.array(found)[inverse, 0]


def _alias(name: str) -> str:
    bare = name.lower().removeprefix("chr")
    return "m" if bare == "mt" else bare
