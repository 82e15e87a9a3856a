"""The options of a discovery, as every stage needs them."""

from dataclasses import dataclass

MOST_MOTIFS = 100
MOST_COLUMNS = 50
SHORTEST = 3
ZOOPS, OOPS, ANR = "zoops", "oops", "anr"
"""Zero or one, exactly one, and any number of sites in a sequence."""


@dataclass(frozen=True)
class Settings:
    """Checked options, with those left to the input filled in."""

    motifs: int = 3
    min_width: int = 6
    max_width: int = 30
    model: str = "auto"
    strands: int = 2
    order: int | None = None
    keep_repeats: bool = False
    significance: bool = True
    alpha: float = 0.05
    shuffles: int = 59
    search_letters: int = 2_000_000
    seed: int = 0
