"""Join files by identifier, count what is lost, and refuse files that do not belong together."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from daskbio.core.errors import InputError, listing
from daskbio.genes.formats.catalogues import Catalogue
from daskbio.genes.formats.entries import Axis
from daskbio.genes.identifiers import UNKNOWN, Identifiers, tidy

LEAST_OVERLAP = 0.1
"""Share of the smaller of two sets of ids that must be in the other."""
_LEAST_CHANCE_OVERLAP = 0.01
_FEWEST_TO_JUDGE = 1000
_DECIMAL_CODE = re.compile(r"\d+\.\d*[1-9]\d*")


@dataclass
class Losses:
    """What was dropped, and what the user should know."""

    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def unknown(self, names: Sequence[str], what: str) -> None:
        """Count names that could not be used, and show the first."""
        if len(names):
            self.dropped[what] += len(names)
            self.notes.append(f"{what[0].upper()}{what[1:]}: {listing(names, 5)}")


class Join:
    """Places the genes, or the diseases, of each file on one axis.

    With a catalogue the axis is that list. Otherwise it grows by every name that is new.
    """

    def __init__(
        self,
        side: str,
        catalogue: Catalogue | None,
        losses: Losses,
        aliases: Sequence[Sequence[str]] = (),
    ) -> None:
        self.side, self.losses, self.names = side, losses, Identifiers()
        self.is_closed = catalogue is not None
        self._found: dict[str, np.ndarray] = {}
        self._examples: dict[str, list[str]] = {}
        if catalogue is not None:
            for name, label in zip(catalogue.ids, catalogue.labels, strict=True):
                self.names.add(name, label)
            self.names.add_aliases(catalogue.aliases)
        self._pairs = aliases
        partners = Counter(pair[0] for pair in aliases)
        self._sole_partner = {first: second for first, second in aliases if partners[first] == 1}

    def place(self, axis: Axis, source: str) -> np.ndarray:
        """Return the position of each of a file's names, or `UNKNOWN`. Links must come first."""
        _check_codes_stay_apart(axis.names, source)
        if not (self.is_closed and self._found):
            self.names.add_aliases(self._pairs)
        # A disease's name does not identify it, and within the links no symbol overrules an id.
        by_label = self.side == "gene" and (self.is_closed or bool(self._found))
        positions = self.names.find_all(axis.names)
        for number, name in enumerate(axis.names):
            label = axis.labels.get(name, "")
            if positions[number] == UNKNOWN and by_label and label:
                positions[number] = self.names.find(label)
            if positions[number] != UNKNOWN:
                self.names.set_label(positions[number], label)
            elif not self.is_closed and not self.names.is_ambiguous(name):
                positions[number] = self._add(name, label)
        unknown = [name for name, at in zip(axis.names, positions, strict=True) if at == UNKNOWN]
        self._found[source] = np.unique(positions[positions != UNKNOWN])
        self._examples[source] = axis.names[:3]
        self._check(source, len(positions))
        self.losses.unknown(unknown, f"unknown {self.side}s in {source}")
        return positions

    def check_unlinked_overlap(self) -> None:
        """Refuse files that meet only in the linked genes, whose symbols the links gave."""
        (_, linked), *sources = self._found.items()
        unlinked = [(source, np.setdiff1d(found, linked)) for source, found in sources]
        for (first, ours), (second, theirs) in combinations(unlinked, 2):
            smaller, shared = min(len(ours), len(theirs)), len(np.intersect1d(ours, theirs))
            is_split = smaller >= _FEWEST_TO_JUDGE and shared < _LEAST_CHANCE_OVERLAP * smaller
            if is_split and not self.is_closed:
                raise self._mismatch(first, shared, second, self._examples[second])

    def _add(self, name: str, label: str) -> int:
        if name not in self._sole_partner:
            return self.names.add(name, label)
        position = self.names.find(self._sole_partner[name])
        return self.names.add(name, self._sole_partner[name]) if position == UNKNOWN else position

    def _check(self, source: str, given: int) -> None:
        found = self._found[source]
        if self.is_closed and len(found) < LEAST_OVERLAP * min(given, len(self.names)):
            raise self._mismatch(source, len(found), f"the list of {self.side}s", self.names.ids)
        links, linked = next(iter(self._found.items()))
        shared = len(np.intersect1d(found, linked))
        # A listed file may rightly describe genes that are mostly unlinked.
        if not self.is_closed and shared < LEAST_OVERLAP / 2 * min(len(found), len(linked)):
            raise self._mismatch(source, shared, links, self._examples[links])

    def _mismatch(self, source: str, shared: int, other: str, theirs: list[str]) -> InputError:
        advice = "Use one kind of identifier in all files"
        if self.side == "gene":
            advice += (
                ", or give --genes a table of ids and symbols, and --aliases a table of other "
                "names, such as STRING's protein.info"
            )
        return InputError(
            f"The {self.side} ids of {source} ({listing(self._examples[source])}) barely overlap "
            f"those of {other} ({listing(theirs[:3])}): only {shared:,} match. {advice}."
        )


def _check_codes_stay_apart(names: list[str], source: str) -> None:
    """Among codes such as ICD-9's, ``250.0`` is not ``250`` as a spreadsheet writes it."""
    if any(map(_DECIMAL_CODE.fullmatch, names)):
        spellings: dict[str, str] = {}
        for name in names:
            if (other := spellings.setdefault(tidy(name), name)) != name:
                raise InputError(
                    f"The ids {other!r} and {name!r} of {source} are the same number. If they are "
                    f"different codes, give all ids a prefix, as in ICD9:{name}."
                )
