"""What is believed of the strands' length: given by the user, or learned from the pool."""

from typing import NamedTuple

import numpy as np

_KNOWN_PENALTY = 20.0
"""In nats, for each letter by which a strand misses a given length."""
_KNOWN_REACH, _LEARNED_REACH = 0.15, 4
"""A strand further off, as a share and in letters, is of another kind and is left alone."""
_FEWEST_STRANDS = 20
_SHARED_ERRORS = 0.1
"""The correlation of reads' errors: the likelihood overstates the evidence of deep groups."""


class LengthPrior(NamedTuple):
    """A length, and the penalty per letter for strands by how far they are from it."""

    length: int
    penalties: dict[int, float]
    is_known: bool = False

    @classmethod
    def known(cls, length: int) -> "LengthPrior":
        """Return the prior for a length that the user gave."""
        reach = int(_KNOWN_REACH * length) + _LEARNED_REACH
        return cls(length, dict.fromkeys(range(-reach, reach + 1), _KNOWN_PENALTY), True)

    @classmethod
    def learned(cls, lengths: list[int]) -> "LengthPrior":
        """If most strands share a length, charge each other length for how rare it is."""
        counts = np.bincount(lengths, minlength=1)
        usual = int(counts.argmax())
        if len(lengths) < _FEWEST_STRANDS or 2 * counts[usual] <= len(lengths):
            return NO_PRIOR
        penalties = {}
        for excess in {*range(-_LEARNED_REACH, _LEARNED_REACH + 1)} - {0}:
            rarity = np.log(counts[usual] / (lengths.count(usual + excess) + 1))
            penalties[excess] = float(rarity) / abs(excess)
        return cls(usual, penalties | {0: min(penalties[-1], penalties[1])})

    def penalty(self, length: int, reads: float) -> float:
        """Return the penalty per letter when polishing from a strand of this length."""
        penalty = self.penalties.get(length - self.length, 0.0)
        return min(penalty * (1 + _SHARED_ERRORS * max(reads - 1, 0)), _KNOWN_PENALTY)


NO_PRIOR = LengthPrior(0, {})
