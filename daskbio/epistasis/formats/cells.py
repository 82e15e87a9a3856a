"""Read the genotype cells of a wide table, with SNPs in its rows or in its columns."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from daskbio.core.errors import InputError
from daskbio.core.table_layout import SPACES
from daskbio.core.tables import Table
from daskbio.epistasis.formats.spellings import Spelling
from daskbio.epistasis.formats.spill import gather_snps, transposed
from daskbio.epistasis.kernels.text import MOST_WORDS, SLOTS, split_cells


class Cells(NamedTuple):
    """The content of a table."""

    genotype: Any
    is_kept: np.ndarray
    """For each SNP of the file, whether it is in `genotype`."""
    text: dict[int, list[str]]
    """The other columns, by position."""
    alleles: dict[str, list[str]]

    def kept(self, snps: Mapping[str, Any]) -> dict[str, Any]:
        """Reduce columns about all SNPs of the file to those in `genotype`, and add the alleles."""
        kept = {name: np.asarray(cells, object)[self.is_kept] for name, cells in snps.items()}
        return kept | self.alleles


def read_snp_rows(table: Table, is_call: np.ndarray, spelling: Spelling) -> Cells:
    """Read a table with a row for each SNP."""
    splitter, kept = _Splitter(table, is_call, spelling), []

    def blocks() -> Iterator[np.ndarray]:
        for codes in splitter.blocks():
            calls, is_kept = spelling.decode(codes, splitter.words)
            kept.append(is_kept)
            # A million SNPs may have more alleles than a vocabulary holds.
            splitter.forget_words()
            yield calls

    return splitter.cells(gather_snps(blocks()), kept)


def read_sample_rows(
    table: Table, is_call: np.ndarray, spelling: Spelling, cells_per_call: int = 1
) -> Cells:
    """Read a table with a row for each sample."""
    splitter, kept = _Splitter(table, is_call, spelling), []
    # The cells of one call travel through the transposition as one number.
    grouped = (codes.view(f"u{2 * cells_per_call}") for codes in splitter.blocks())

    def blocks() -> Iterator[np.ndarray]:
        for codes in transposed(grouped):
            calls, is_kept = spelling.decode(codes.view(np.uint16), splitter.words)
            kept.append(is_kept)
            yield calls

    return splitter.cells(gather_snps(blocks()), kept)


class _Splitter:
    """Codes the genotype cells by a vocabulary that grows as it reads, and keeps the rest."""

    def __init__(self, table: Table, is_call: np.ndarray, spelling: Spelling) -> None:
        self._table, self._is_call, self._spelling = table, is_call, spelling
        separator = table.layout.separator
        self._is_end = np.zeros(256, bool)
        self._is_end[list(b"\n \t" if separator == SPACES else f"\n{separator}".encode())] = True
        self.text: dict[int, list[str]] = {int(at): [] for at in np.flatnonzero(~is_call)}
        self.forget_words()

    def forget_words(self) -> None:
        self.words = [""]
        first_spans = np.empty((MOST_WORDS + 1, 2), np.int64)
        self._vocabulary = np.empty(SLOTS, np.uint64), np.zeros(SLOTS, np.uint16), first_spans

    def blocks(self) -> Iterator[np.ndarray]:
        is_empty = True
        for lines, block in self._table.blocks():
            is_empty = False
            yield self._split(lines, block.encode())
        if is_empty:
            raise InputError(f"{self._table.path} has a header, but no genotypes.")

    def cells(self, genotype: Any, kept: list[np.ndarray]) -> Cells:
        if doubt := self._spelling.doubt():
            raise InputError(f"{self._table.path}: {doubt}")
        return Cells(genotype, np.concatenate(kept), self.text, self._spelling.alleles)

    def _split(self, lines: np.ndarray, raw: bytes) -> np.ndarray:
        codes = np.empty((len(lines), len(self._is_call) - len(self.text)), np.uint16)
        spans = np.empty((len(lines), len(self.text), 2), np.int64)
        text, known = np.frombuffer(raw, np.uint8), len(self.words) - 1
        size = split_cells(text, self._is_end, self._is_call, self._vocabulary, known, codes, spans)
        if size < 0:
            problem = f"over {MOST_WORDS:,} different cells follow; they cannot be genotypes."
            raise self._table.error(lines[0], problem)
        for word in _cut(raw, self._vocabulary[2][known + 1 : size + 1]):
            if self._spelling.meaning(word) is None:
                raise self._bad_cell(word, lines, codes == len(self.words))
            self.words.append(word)
        for at, cells in enumerate(self.text.values()):
            cells += _cut(raw, spans[:, at])
        return codes

    def _bad_cell(self, word: str, lines: np.ndarray, is_bad: np.ndarray) -> InputError:
        row, call = np.unravel_index(is_bad.argmax(), is_bad.shape)
        column, names = np.flatnonzero(self._is_call)[call], self._table.names
        where = f"column {column + 1}" + (f" ({names[column][:40]})" if names else "")
        return self._table.error(
            lines[row], f"{word[:40]!r} in {where} is not {self._spelling.rule}."
        )


def _cut(raw: bytes, spans: np.ndarray) -> list[str]:
    return [raw[start:stop].decode().strip().replace('""', '"') for start, stop in spans.tolist()]
