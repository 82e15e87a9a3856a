"""The ants of one region: draw sets, improve them by swaps, and test them."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from daskbio.core.seeds import generator
from daskbio.epistasis.calls import Genotypes, snp_blocks
from daskbio.epistasis.kernels.tails import least_statistics
from daskbio.epistasis.pacoifs.common import Candidates
from daskbio.epistasis.pacoifs.patterns import best_patterns
from daskbio.epistasis.pacoifs.tuning import Tuning
from daskbio.epistasis.statistics import association_tests, count_tables, log_chi2_tail
from daskbio.epistasis.study import pack
from daskbio.epistasis.sweeping import Partners, replacement_scores

LEAST_PHEROMONE = 1e-200

_MOST_DEPOSIT = 100.0


class Rules(NamedTuple):
    """What all ants follow."""

    order: int
    ants: int
    swaps: int
    persistence: float
    """The share of the pheromone that outlasts an iteration."""
    log_threshold: float
    tests_patterns: bool
    """Whether the threshold is for a set's best pattern, and not for its whole table."""
    seed: int

    @classmethod
    def of(
        cls, tuning: Tuning, order: int, log_threshold: float, tests_patterns: bool, seed: int
    ) -> Self:
        """Take the size of the colony from its settings."""
        persistence = 1 - tuning.evaporation
        return cls(
            order, tuning.ants, tuning.swaps, persistence, log_threshold, tests_patterns, seed
        )


@dataclass
class Region:
    """The columns of one region, in the order in which they take their turn as outsiders."""

    snps: np.ndarray
    bits: np.ndarray
    is_case: np.ndarray
    main_x2: np.ndarray
    """X2 of each SNP that is significant alone, and 0 for the others."""
    main_df: np.ndarray
    pair_scores: np.ndarray | None = None

    def scores(self, prefixes: np.ndarray, turn: slice) -> np.ndarray:
        """Score each prefix with each outsider of a turn, in one sweep per prefix."""
        if self.pair_scores is not None:
            return self.pair_scores[prefixes[:, 0], turn]
        partners = Partners(self.bits[turn], len(self.is_case))
        x2, df = replacement_scores(partners, self.is_case, self.bits, prefixes)
        if self.main_x2.any():
            lead, outsiders = self.leads(prefixes)[:, None], np.arange(turn.start, turn.stop)
            is_stronger = self.main_x2[turn] > self.main_x2[lead]
            x2, df = self.beyond(x2, df, np.where(is_stronger, outsiders, lead))
        scores = _normal_score(x2, np.maximum(df, 1))
        rows, members = np.nonzero((turn.start <= prefixes) & (prefixes < turn.stop))
        scores[rows, prefixes[rows, members] - turn.start] = -np.inf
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
    """What the ants of a region leave after some iterations."""

    found: Candidates
    deposits: np.ndarray
    """By SNP of the region, less what has evaporated since."""


def load_region(
    snps: np.ndarray,
    remembers_pairs: bool,
    genotypes: Genotypes,
    is_case: np.ndarray,
    main_effects: np.ndarray,
) -> Region:
    """Read a region. Ants meet the same pairs many times over, so it may score them all now."""
    ascending = np.argsort(snps)
    blocks = snp_blocks((len(snps), len(is_case)))
    bits = np.concatenate([pack(genotypes.read(snps[ascending[block]])) for block in blocks])
    region = Region(snps, bits[np.argsort(ascending)], is_case, *main_effects[:, snps])
    if remembers_pairs:
        parts = np.array_split(np.arange(len(snps))[:, None], -(-len(snps) // 512))
        region.pair_scores = np.vstack([region.scores(p, slice(0, len(snps))) for p in parts])
    return region


def walk(region: Region, number: int, tau: np.ndarray, iterations: range, rules: Rules) -> Trail:
    """Send out a region's ants for some iterations, starting from the pheromone `tau`."""
    random = generator(rules.seed, "ants", number, iterations.start)
    least_score = -np.inf if rules.tests_patterns else _least_score(rules)
    deposits, found = np.zeros(len(tau)), []
    turns = _turns(len(tau), number, iterations.start * rules.order, rules)
    for _ in iterations:
        sets = draw_sets(tau + deposits, random.random((rules.ants, rules.order)))
        scores = region.own_scores(sets)
        if rules.swaps and rules.order > 1:
            _route_search(region, sets, scores, turns)
        sets.sort(axis=1)
        found.append(Candidates(sets, scores))
        tau, deposits = rules.persistence * tau + LEAST_PHEROMONE, rules.persistence * deposits
        if len(contenders := sets[scores >= least_score]):
            _deposit(
                region, np.array(sorted(set(map(tuple, contenders.tolist())))), rules, deposits
            )
    sets, scores = map(np.concatenate, zip(*found, strict=True))
    return Trail(Candidates(np.sort(region.snps[sets], axis=1), scores), deposits)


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


def _turns(size: int, number: int, first: int, rules: Rules) -> Iterator[slice]:
    """Yield runs of outsiders from turn `first` on. None comes again before all others have."""
    runs = -(-size // rules.swaps)
    for cycle in itertools.count(first // runs):
        # In a new order each time, or a position would keep meeting the same few runs.
        order = generator(rules.seed, "turns", number, cycle).permutation(runs) if runs > 1 else [0]
        for run in order[max(0, first - cycle * runs) :]:
            stop = min(size, (int(run) + 1) * rules.swaps)
            yield slice(max(0, stop - rules.swaps), stop)


def _route_search(
    region: Region, sets: np.ndarray, scores: np.ndarray, turns: Iterator[slice]
) -> None:
    """Replace each member in turn by the best of the least-tried outsiders, if that is better."""
    ants, order = sets.shape
    for position, turn in zip(range(order), turns, strict=False):
        trials = region.scores(sets.take([at for at in range(order) if at != position], 1), turn)
        best = trials.argmax(axis=1)
        best_scores = trials[np.arange(ants), best]
        np.copyto(sets[:, position], turn.start + best, where=best_scores > scores)
        np.maximum(scores, best_scores, out=scores)


def _deposit(region: Region, sets: np.ndarray, rules: Rules, deposits: np.ndarray) -> None:
    """Test sets exactly, and add -ln p of the significant ones to their members."""
    tables = count_tables(region.bits, region.is_case, sets)
    tests, leads = association_tests(tables), region.leads(sets)
    log_p = log_chi2_tail(*region.beyond(np.minimum(tests.x2, tests.g), tests.df, leads))
    if rules.tests_patterns:
        # A main effect passes in the patterns of any set, so those sets keep the table test.
        log_p = np.where(region.main_x2[leads] > 0, log_p, best_patterns(tables).log_p)
    passes = log_p <= rules.log_threshold
    np.add.at(deposits, sets[passes], np.minimum(-log_p[passes, None], _MOST_DEPOSIT))


def _least_score(rules: Rules) -> float:
    """Return a score that every significant set has, with room for float32."""
    statistics = np.empty(3**rules.order - 1)
    least_statistics(rules.log_threshold, statistics)
    return float(_normal_score(statistics, np.arange(1, 3**rules.order)).min()) - 0.01


def _normal_score(x2: np.ndarray, df: np.ndarray) -> np.ndarray:
    """Put statistics of different degrees of freedom on one scale (Wilson and Hilferty)."""
    spread = 2 / (9 * df)
    return (np.cbrt(x2 / df) - 1 + spread) / np.sqrt(spread)
