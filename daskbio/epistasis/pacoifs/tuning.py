"""The settings of PACOIFS."""

from dataclasses import dataclass

from daskbio.core.errors import check_number

MOST_REGIONS = 5000


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """Settings for ``search(method="pacoifs", pacoifs=...)`` and `ant_colony`.

    Parameters
    ----------
    ants, iterations
        Ants in each region, and rounds of search and pheromone update.
    swaps
        Outsiders that an ant tries in each position (the paper's maxQ). With 0 the colony is
        the basic one, without RouteSearching.
    evaporation, pheromone
        Share of the pheromone that is lost in an iteration, and its level at the start.
    block_size
        SNPs in a block of `block_filter`.
    regions
        Regions that `macs_regions` samples.
    similarity
        Jaccard similarity above which `select_regions` takes two regions for alike.
    """

    ants: int = 100
    iterations: int = 200
    swaps: int = 100
    evaporation: float = 0.05
    pheromone: float = 1.0
    block_size: int = 50
    regions: int = 1000
    similarity: float = 0.35

    def __post_init__(self) -> None:
        check_number("ants", self.ants, 1, 10_000, whole=True)
        check_number("iterations", self.iterations, 1, 1_000_000, whole=True)
        check_number("swaps", self.swaps, 0, 2000, whole=True)
        check_number("evaporation", self.evaporation, 0, 1)
        check_number("pheromone", self.pheromone, 0, 1e9, exclusive=True)
        check_number("block_size", self.block_size, 1, whole=True)
        check_number("regions", self.regions, 1, MOST_REGIONS, whole=True)
        check_number("similarity", self.similarity, 0, 1)
