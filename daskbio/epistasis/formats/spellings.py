"""The ways in which text files write a genotype."""

import math
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from daskbio.core.table_layout import MISSING, is_number
from daskbio.epistasis.dataset import ALLELES, MISSING_CALL
from daskbio.epistasis.kernels.calls import look_up
from daskbio.epistasis.kernels.text import count_rarer_allele

MULTI_ALLELIC = "SNPs with more than two alleles"
PARTLY_MISSING = "calls with one allele missing (counted as missing)"

_CALL_OF_NUMBER = {"0": 0, "1": 1, "2": 2, "-1": MISSING_CALL, "-9": MISSING_CALL}
_ALLELE = r"([ACGT]+|[BDIN0-4.?-])"
_LETTER = r"([ABCDGINT0-4.?-])"
_PAIR = re.compile(rf"{_ALLELE}\s*[/|:_ ]\s*{_ALLELE}|{_LETTER}{_LETTER}|([ACGT])", re.IGNORECASE)
_NO_ALLELE = frozenset("N.?-")


class Spelling(ABC):
    """Turns the words of genotype cells into calls."""

    rule: str
    """What a cell must be, for messages."""

    def __init__(self) -> None:
        self.dropped: Counter[str] = Counter()
        self.alleles: dict[str, list[str]] = {}
        """The counted and the other allele of the SNPs decoded so far, if the words name them."""

    @abstractmethod
    def meaning(self, word: str) -> object:
        """Return what a word says, or None if it is no genotype."""

    @abstractmethod
    def decode(self, codes: np.ndarray, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Turn SNPs of indices into `words` into calls, and say which SNPs have two alleles."""

    def doubt(self) -> str | None:
        """Say what makes the words decoded so far ambiguous, if anything."""
        return None


class Counts(Spelling):
    """0, 1 or 2 copies of an allele."""

    rule = "a genotype: 0, 1, 2 or NA"

    def __init__(self) -> None:
        super().__init__()
        self._numbers: set[str] = set()

    def meaning(self, word: str) -> int | None:
        """Return the call."""
        if is_blank(word):
            return MISSING_CALL
        # 00, 01 and 02 are pairs of alleles.
        is_padded = word[:1] == "0" and word[1:2].isdecimal()
        return None if is_padded else _CALL_OF_NUMBER.get(plain_number(word))

    def decode(self, codes: np.ndarray, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Look the calls up."""
        self._numbers.update(map(plain_number, words))
        calls = np.empty(codes.shape, np.int8)
        look_up(codes.ravel(), np.array(list(map(self.meaning, words)), np.int8), calls.ravel())
        return calls, np.ones(len(calls), bool)

    def doubt(self) -> str | None:
        """Catch the centred coding, in which -1 is a homozygote."""
        if "-1" in self._numbers and "2" not in self._numbers:
            return (
                "the calls are -1, 0 and 1. If these are the three genotypes, add 1 to each; if "
                "-1 is a missing call, write it as NA."
            )
        return None


class Alleles(Spelling):
    """Each allele in a cell of its own, with 0 for missing, as PLINK writes them."""

    rule = "an allele"

    def meaning(self, word: str) -> tuple[str, ...] | None:
        """Return the word's alleles; a missing one is empty."""
        return ("" if word.upper() in ("", "0", "-9", "N", "NA", ".", "?") else word.upper(),)

    def decode(self, codes: np.ndarray, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Count each SNP's rarer allele."""
        meanings = [self.meaning(word) or () for word in words]
        names = sorted({"", *(allele for meaning in meanings for allele in meaning)})
        rank = {name: at for at, name in enumerate(names)}
        table = np.array([[rank[allele] for allele in meaning] for meaning in meanings], np.uint16)
        whole = table.view(f"u{2 * table.shape[1]}").ravel()
        looked_up = np.empty(codes.shape, whole.dtype)
        look_up(codes.ravel(), whole, looked_up.ravel())
        alleles = looked_up.view(np.uint16)
        calls = np.empty((len(codes), alleles.shape[1] // 2), np.int8)
        found = np.empty((len(codes), 3), np.int64)
        self.dropped[PARTLY_MISSING] += count_rarer_allele(alleles, calls, found)
        is_biallelic = found[:, 2] == 0
        for role, ranks in zip(ALLELES, found[is_biallelic].T, strict=False):
            self.alleles.setdefault(role, []).extend(names[at] for at in ranks)
        self.dropped[MULTI_ALLELIC] += int((~is_biallelic).sum())
        return calls[is_biallelic], is_biallelic


class AllelePairs(Alleles):
    """Both alleles in one cell: ``AG``, ``A/G``, ``12``, ``0|1`` or ``Aa``."""

    rule = "a pair of alleles, such as AG or A/G, or NA"

    def __init__(self, seen: Iterable[str] = ()) -> None:
        super().__init__()
        words = set(seen)
        # Beside 1 and 2, a zero is a missing allele, unless it is paired as in a VCF.
        is_inbred = bool(words & {"1/1", "1|1"}) and words.isdisjoint({"1/2", "2/2", "1|2", "2|2"})
        self._zero_is_allele = is_inbred or not words.isdisjoint({"0/1", "0|1", "1|0", "01"})
        self._keeps_case = {"AA", "Aa"} <= words or {"Aa", "aa"} <= words

    def meaning(self, word: str) -> tuple[str, ...] | None:
        """Return the word's two alleles. A haploid call counts twice."""
        if is_blank(word) or word in ("0", "-9"):
            return "", ""
        if not (match := _PAIR.fullmatch(word)):
            return None
        alleles = [self._allele(allele) for allele in match.groups() if allele]
        return alleles[0], alleles[-1]

    def _allele(self, name: str) -> str:
        if name.upper() in _NO_ALLELE or (name == "0" and not self._zero_is_allele):
            return ""
        return name if self._keeps_case else name.upper()


def choose_spelling(cells: Iterable[str]) -> Spelling:
    """Return the spelling that explains most of these cells of a table."""
    seen = Counter(cells)
    return max(
        (Counts(), AllelePairs(seen)),
        key=lambda way: sum(count for word, count in seen.items() if way.meaning(word) is not None),
    )


def plain_number(word: str) -> str:
    """Give a whole number one spelling, so that 1.0 and 1e+00 are 1. Other words stay."""
    number = float(word.replace(",", ".")) if is_number(word) else math.nan
    return str(int(number)) if number.is_integer() else word


def is_blank(word: str) -> bool:
    """Tell whether a cell says that its value is missing."""
    return word.lower() in MISSING
