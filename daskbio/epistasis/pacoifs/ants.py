"""One iteration of the ants of one region: draw sets, improve them by swaps, and test them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from daskbio.core.seeds import generator
from daskbio.epistasis.calls import Genotypes, snp_blocks
from daskbio.epistasis.pacoifs.common import Candidates
from daskbio.epistasis.pacoifs.patterns import best_patterns
from daskbio.epistasis.statistics import association_tests, count_tables, log_chi2_tail
from daskbio.epistasis.study import pack
from daskbio.epistasis.sweeping import Partners, replacement_scores

_MOST_DEPOSIT = 100.0


class Rules(NamedTuple):
    """What all ants follow."""

    order: int
    ants: int
    swaps: int
    log_threshold: float
    tests_patterns: bool
    """Whether the threshold is for a set's best pattern, and not for its whole table."""
    seed: int


@dataclass
class Region:
    """The columns of one region."""

    snps: np.ndarray
    queue: np.ndarray
    """The order in which the SNPs take their turn as outsiders."""
    bits: np.ndarray
    is_case: np.ndarray
    main_x2: np.ndarray
    """X2 of each SNP that is significant alone, and 0 for the others."""
    main_df: np.ndarray
    pair_scores: np.ndarray | None = None

    def scores(self, prefixes: np.ndarray, outsiders: np.ndarray) -> np.ndarray:
        """Score each prefix with each outsider, in one sweep per prefix."""
        if self.pair_scores is not None:
            return self.pair_scores[prefixes[:, 0]].take(outsiders, axis=1)
        partners = Partners(self.bits[outsiders], len(self.is_case))
        x2, df = replacement_scores(partners, self.is_case, self.bits, prefixes)
        lead = self.leads(prefixes)[:, None]
        is_stronger = self.main_x2[outsiders] > self.main_x2[lead]
        scores = _normal_score(*self.beyond(x2, df, np.where(is_stronger, outsiders, lead)))
        scores[(prefixes[:, :, None] == outsiders).any(axis=1)] = -np.inf
        return scores

    def own_scores(self, sets: np.ndarray) -> np.ndarray:
        """Score whole sets."""
        if self.pair_scores is not None:
            return self.pair_scores[sets[:, 0], sets[:, 1]]
        tests = association_tests(count_tables(self.bits, self.is_case, sets))
        return _normal_score(*self.beyond(tests.x2, tests.df, self.leads(sets)))

    def leads(self, sets: np.ndarray) -> np.ndarray:
        """Return the member of each set with the strongest main effect."""
        return sets[np.arange(len(sets)), self.main_x2[sets].argmax(axis=1)]

    def beyond(
        self, x2: np.ndarray, df: np.ndarray, leads: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Take a significant SNP's share out of X2, or every set that held it would win."""
        return np.maximum(x2 - self.main_x2[leads], 0), np.maximum(df - self.main_df[leads], 1)


class Trail(NamedTuple):
    """What the ants of a region found in one iteration."""

    found: Candidates
    snps: np.ndarray
    """The members of the significant sets."""
    deposits: np.ndarray


def load_region(
    number: int,
    snps: np.ndarray,
    remembers_pairs: bool,
    genotypes: Genotypes,
    is_case: np.ndarray,
    main_effects: np.ndarray,
    seed: int,
) -> Region:
    """Read a region. Ants meet the same pairs many times over, so it may score them all now."""
    blocks = snp_blocks((len(snps), len(is_case)))
    bits = np.concatenate([pack(genotypes.read(snps[block])) for block in blocks])
    queue = generator(seed, "outsiders", number).permutation(len(snps))
    region = Region(snps, queue, bits, is_case, main_effects[0, snps], main_effects[1, snps])
    if remembers_pairs:
        everything = np.arange(len(snps))
        parts = np.array_split(everything[:, None], -(-len(snps) // 256))
        region.pair_scores = np.concatenate([region.scores(part, everything) for part in parts])
    return region


def walk(region: Region, number: int, pheromone: np.ndarray, iteration: int, rules: Rules) -> Trail:
    """Send out a region's ants once."""
    chances = generator(rules.seed, "ants", iteration, number).random((rules.ants, rules.order))
    sets = draw_sets(pheromone, chances)
    if rules.swaps and rules.order > 1:
        _route_search(region, sets, iteration, rules.swaps)
    tables = count_tables(region.bits, region.is_case, sets)
    tests, leads = association_tests(tables), region.leads(sets)
    log_p = tests.log_p
    if rules.order > 1 and region.main_x2[leads].any():
        log_p = log_chi2_tail(*region.beyond(np.minimum(tests.x2, tests.g), tests.df, leads))
    evidence = log_p
    if rules.tests_patterns:
        # A main effect passes in the patterns of any set, so those sets keep the table test.
        evidence = np.where(region.main_x2[leads] > 0, log_p, best_patterns(tables).log_p)
    found = Candidates(np.sort(region.snps[sets], axis=1), -log_p)
    is_significant = evidence <= rules.log_threshold
    deposits = {
        tuple(members): min(-value, _MOST_DEPOSIT)
        for members, value in zip(found.sets[is_significant], evidence[is_significant], strict=True)
    }
    members = np.array(list(deposits), np.int64).ravel()
    return Trail(found, members, np.repeat(list(deposits.values()), rules.order))


def draw_sets(pheromone: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Draw different SNPs in proportion to their pheromone, one for each uniform number."""
    # Whole numbers keep the sums exact, so that no SNP can come twice.
    weights = (pheromone * (2**40 / pheromone.max())).astype(np.int64) + 1
    ends = np.cumsum(weights)
    sets = np.empty(chances.shape, np.int64)
    for position in range(chances.shape[1]):
        taken = np.sort(sets[:, :position], axis=1)
        point = (chances[:, position] * (ends[-1] - weights[taken].sum(axis=1))).astype(np.int64)
        for snp in taken.T:
            point += weights[snp] * (point >= ends[snp] - weights[snp])
        sets[:, position] = np.searchsorted(ends, point, side="right")
    return sets


def _route_search(region: Region, sets: np.ndarray, iteration: int, swaps: int) -> None:
    """Replace each member in turn by the best of the least-tried outsiders, if that is better."""
    ants, order = sets.shape
    size, rows = len(region.snps), np.arange(ants)
    scores = region.own_scores(sets)
    for position in range(order):
        # Going round the queue, the next SNPs are always the least tried.
        turns = np.arange(min(swaps, size)) + (iteration * order + position) * swaps
        outsiders = region.queue[turns % size]
        others = sets[:, [at for at in range(order) if at != position]]
        trials = region.scores(np.ascontiguousarray(others), outsiders)
        best = trials.argmax(axis=1)
        improves = trials[rows, best] > scores
        sets[improves, position] = outsiders[best[improves]]
        scores = np.maximum(scores, trials[rows, best])


def _normal_score(x2: np.ndarray, df: np.ndarray) -> np.ndarray:
    """Put statistics of different degrees of freedom on one scale (Wilson and Hilferty)."""
    spread = 2 / (9 * df)
    return (np.cbrt(x2 / df) - 1 + spread) / np.sqrt(spread)
