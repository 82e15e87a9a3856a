"""Find genes and diseases by any of their names."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

import numpy as np

UNKNOWN = -1

_PREFIXES = {"NCBIGENE": "", "GENEID": "", "ENTREZ": "", "MIM": "OMIM:", "ORPHANET": "ORPHA:"}
_PREFIX = re.compile(r"(NCBIGENE|GENEID|ENTREZ|O?MIM|ORPHANET|ORPHA|HP|GO|MP|MONDO|DOID)[:_]\s*")
_VERSIONED = re.compile(r"(ENS[A-Z]+\d+)\.\d+")
_WITH_DECIMALS = re.compile(r"(\d+)(?:\.0+|,00?)")
_WITH_EXPONENT = re.compile(r"\d(?:\.\d+)?[eE]\+\d\d")


def tidy(name: str) -> str:
    """Undo what editors do to an id: other forms of a letter, and ``672.0`` for ``672``."""
    name = (name if name.isascii() else unicodedata.normalize("NFKC", name)).strip()
    if name.endswith("0") and (whole := _WITH_DECIMALS.fullmatch(name)):
        return whole[1]
    return f"{float(name):.15g}" if "+" in name and _WITH_EXPONENT.fullmatch(name) else name


def key(name: object) -> str:
    """Reduce an identifier to what counts: ``NCBIGene:672`` is ``672``, ``hp_1`` is ``HP:1``."""
    text = tidy(str(name)).upper()
    if prefix := _PREFIX.match(text):
        return _PREFIXES.get(prefix[1], prefix[1] + ":") + text[prefix.end() :]
    if "." in text and (bare := _VERSIONED.fullmatch(text)):
        return bare[1]
    return text


class Identifiers:
    """The genes, or the diseases, of a study: an id each, a label, and any further names.

    An id outranks a label, and a label an alias. A name that fits two equally fits neither.
    """

    def __init__(self, ids: Iterable[str] = (), labels: Iterable[str] = ()) -> None:
        self.ids, self.labels = list(ids), list(labels)
        self.aliases: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.ids)

    def find(self, name: object) -> int:
        """Return the position of a name, or `UNKNOWN`."""
        wanted = key(name)
        if wanted in self._by_id:
            return self._by_id[wanted]
        return self._by_label.get(wanted, self.aliases.get(wanted, UNKNOWN))

    def position_of_id(self, name: object) -> int:
        """Return the position of an id, or `UNKNOWN`, whatever labels and aliases say."""
        return self._by_id.get(key(name), UNKNOWN)

    def find_all(self, names: Iterable[object]) -> np.ndarray:
        """Return the position of each name, or `UNKNOWN`."""
        return np.array(list(map(cache(self.find), names)), np.int32)

    def is_ambiguous(self, name: object) -> bool:
        """Tell whether a name belongs to several."""
        wanted = key(name)
        return self.find(name) == UNKNOWN and (wanted in self._by_label or wanted in self.aliases)

    def describe(self, position: int) -> str:
        """Return an id, and its label if it has one."""
        return f"{self.ids[position]} {self.labels[position]}".rstrip()

    def count(self, names: Sequence[str]) -> int:
        """Count the names that are known."""
        return int((self.find_all(names) != UNKNOWN).sum())

    def add(self, name: str, label: str = "") -> int:
        """Return the position of an id, which is added if it is new."""
        position = self._by_id.setdefault(key(name), len(self.ids))
        if position == len(self.ids):
            self.ids.append(tidy(name))
            self.labels.append("")
        self.set_label(position, label)
        return position

    def set_label(self, position: int, label: str) -> None:
        """Give a symbol or name to one that has none."""
        if label and not self.labels[position]:
            self.labels[position] = tidy(label)
            _index_label(self._by_label, position, label)

    def add_aliases(self, pairs: Iterable[Sequence[str]]) -> None:
        """Learn from pairs of names, of which one is known. The majority settles a conflict."""
        votes: defaultdict[str, Counter[int]] = defaultdict(Counter)
        for first, second in pairs:
            positions = self.find(first), self.find(second)
            if min(positions) == UNKNOWN < max(positions):
                votes[key(first if positions[0] == UNKNOWN else second)][max(positions)] += 1
        for alias, counts in votes.items():
            (position, most), *runner_up = counts.most_common(2)
            is_tied = any(count == most for _, count in runner_up)
            self.aliases.setdefault(alias, UNKNOWN if is_tied else position)

    # Built on demand: a query seldom needs more than one of a model's six indexes.
    @cached_property
    def _by_id(self) -> dict[str, int]:
        return {key(name): position for position, name in enumerate(self.ids)}

    @cached_property
    def _by_label(self) -> dict[str, int]:
        index: dict[str, int] = {}
        for position, label in enumerate(self.labels):
            _index_label(index, position, label)
        return index


def _index_label(index: dict[str, int], position: int, label: str) -> None:
    if label and index.setdefault(key(label), position) != position:
        index[key(label)] = UNKNOWN
