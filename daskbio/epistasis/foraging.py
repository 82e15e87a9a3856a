"""The default search: ants that start from lower-order signal, within a budget of sets.

An ant holds all members of a set but one, and one sweep tries every SNP in the open position.
The first ants hold the best sets of the order below. Later ones open another position of the
best sets found so far, or draw their SNPs by pheromone. For triples, the strongest single SNPs
are tested with every pair of others.
"""

import dataclasses
import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from daskbio.core.seeds import generator
from daskbio.epistasis.clues import focal_snps, rank_clues
from daskbio.epistasis.correction import Correction
from daskbio.epistasis.exhaustive import (
    PARTNER_SNPS,
    TASK_SECONDS,
    Tally,
    fold_sweeps,
    seconds_per_set,
    sweep_all,
    sweep_around,
)
from daskbio.epistasis.shortlist import Cutoffs, Quota, Ranked, Shortlist
from daskbio.epistasis.study import Study, open_block
from daskbio.epistasis.sweeping import Partners, Sweep, listed_prefixes

_LATER_ROUNDS = 5
_MOST_ANTS = 2**20
_FIRST_SHARE = 0.9
"""The most of the sweeps that may go to the signal of lower order."""
_MOST_STARTS = 30_000
_CANDIDATES_PER_START = 4
_INTERACTIONS_PER_ASSOCIATION = 4
_FOLLOWED = 200
"""How many of the best sets of each kind guide the next round."""
_EVAPORATION = 0.2
_COVERAGE_DRAWS = 20_000
_TASK_CALLS = 2**26


def forage(
    study: Study, correction: Correction, quota: Quota, budget: int, seed: int
) -> tuple[Shortlist, float]:
    """Return the shortlist of a search, and an estimate of the distinct sets that it tested."""
    order, snps = quota.order, study.n_variants
    quota = dataclasses.replace(
        quota, others=max(quota.others, _FOLLOWED), joint_others=max(quota.joint_others, _FOLLOWED)
    )
    clues, associations, spent = _lower_order_signal(study, correction, quota, budget, seed)
    per_sweep = snps - order + 1
    left = sweeps = (budget - spent) // per_sweep
    guided_sweeps = math.ceil(_FIRST_SHARE * sweeps)
    shortlist, focal = Shortlist.empty(order), np.empty(0, np.int64)
    if order == 3 and len(focal := focal_snps(study.singles, clues, guided_sweeps)):
        shortlist = sweep_around(study, quota, focal)
        left -= math.ceil(len(focal) * math.comb(snps - 1, 2) / per_sweep)
    colony = _Colony(correction, order, focal, generator(seed, "ants", order))
    guided = _in_turns(clues.sets, associations, _INTERACTIONS_PER_ASSOCIATION)
    count = max(1, min(max(len(guided), left // 2), guided_sweeps - (sweeps - left)))
    later_count = -(-(left - count) // _LATER_ROUNDS) or 1
    for round_ in itertools.count():
        ants = colony.release(guided, min(count, left, _MOST_ANTS))
        shortlist = _sweep_ants(study, quota, ants, shortlist, round_)
        left -= len(ants)
        if not left:
            break
        colony.deposit(shortlist, (sweeps - left) * per_sweep)
        count = later_count
        guided = _subsets(_best_sets(shortlist))[: -(-count // 2)]
    around_focal = math.comb(snps, order) - math.comb(snps - len(focal), order)
    return shortlist, around_focal + per_sweep * colony.distinct_sweeps()


def _lower_order_signal(
    study: Study, correction: Correction, quota: Quota, budget: int, seed: int
) -> tuple[Ranked, np.ndarray, int]:
    """Return the best interactions and associations of the order below, and the sets spent."""
    order, snps = quota.order - 1, study.n_variants
    if order == 1:
        singles = np.arange(snps)[:, None]
        return rank_clues(singles, study.singles), singles[:0], 0
    below = dataclasses.replace(
        quota,
        order=order,
        threshold=-math.inf,
        joint_threshold=-math.inf,
        others=min(_MOST_STARTS, _CANDIDATES_PER_START * budget // snps),
        joint_others=min(_MOST_STARTS, budget // snps) // _INTERACTIONS_PER_ASSOCIATION,
    )
    if (spent := math.comb(snps, order)) <= budget // 2:
        shortlist = sweep_all(study, below, ("below", order), f"Testing sets of {order}")
    elif (spent := budget // 2) >= snps:
        shortlist = forage(study, correction, below, spent, seed)[0]
    else:
        shortlist, spent = Shortlist.empty(order), 0
    sets = shortlist.others.sets
    return rank_clues(sets, study.tables(sets)), shortlist.joint_others.sets, spent


def _best_sets(shortlist: Shortlist) -> np.ndarray:
    """Take the best interactions and the best associations in turns."""
    kinds = [(shortlist.hits, shortlist.others), (shortlist.joint_hits, shortlist.joint_others)]
    first, second = (np.concatenate([hits.sets, rest.sets])[:_FOLLOWED] for hits, rest in kinds)
    return _in_turns(first, second, 1)


def _in_turns(first: np.ndarray, second: np.ndarray, ratio: int) -> np.ndarray:
    """Take `ratio` sets of the first list for each one of the second."""
    places = np.r_[np.arange(len(first)), ratio * np.arange(len(second))]
    return np.concatenate([first, second])[np.argsort(places, kind="stable")]


def _subsets(sets: np.ndarray) -> np.ndarray:
    """Return each set without each of its members in turn."""
    order = sets.shape[1]
    return sets[:, list(itertools.combinations(range(order), order - 1))].reshape(-1, order - 1)


class _Colony:
    """The pheromone on each SNP, and the prefixes that ants have held.

    No ant holds a focal SNP, as all its sets have been tested.
    """

    def __init__(
        self, correction: Correction, order: int, focal: np.ndarray, rng: np.random.Generator
    ) -> None:
        self._snps, self._members, self._rng = len(correction.standing), order - 1, rng
        self._is_open = ~np.isin(np.arange(self._snps), focal)
        # Roughly the odds that a SNP with this p-value matters, against the usual 1.
        self._trail = np.exp(np.minimum(-3 - correction.marginal_log_p, math.log(self._snps)))
        self._codes = rng.integers(2**64, size=self._snps, dtype=np.uint64)
        self._visited = np.empty(0, np.uint64)
        self._samples: list[tuple[int, np.ndarray]] = []

    def deposit(self, shortlist: Shortlist, tested: int) -> None:
        """Mark the members of each good set by how far it stands out among so many tests."""
        self._trail *= 1 - _EVAPORATION
        for ranked in shortlist[:4]:
            sets, log_p = ranked.select(slice(_FOLLOWED))
            surprise = np.minimum(-log_p - math.log(tested), math.log(self._snps / _FOLLOWED))
            np.add.at(self._trail, sets, np.exp(surprise)[:, None])
        np.minimum(self._trail, self._snps, out=self._trail)

    def release(self, guided: np.ndarray, count: int) -> np.ndarray:
        """Return `count` new prefixes: the guided ones first, then draws by pheromone."""
        ants = self._unvisited(guided[self._is_open[guided].all(axis=1)], count)
        weights = (1 + self._trail) * self._is_open
        while lacking := count - len(ants):
            shape = 2 * lacking + 100, self._members
            drawn = np.sort(self._rng.choice(self._snps, shape, p=weights / weights.sum()), axis=1)
            drawn = drawn[(np.diff(drawn, axis=1) > 0).all(axis=1)]
            ants = np.concatenate([ants, self._unvisited(drawn, lacking)])
            # The strong trails may be used up, so draw more evenly.
            weights = weights**0.8
        sample = self._rng.integers(count, size=_COVERAGE_DRAWS // _LATER_ROUNDS)
        self._samples.append((count, ants[sample]))
        return ants

    def distinct_sweeps(self) -> float:
        """Estimate how many sweeps' worth of sets were new: several ants may complete one set."""
        shares = []
        for _, prefixes in self._samples:
            partners = self._rng.integers(self._snps - self._members, size=len(prefixes))
            for member in np.sort(prefixes, axis=1).T:
                partners += partners >= member
            keys = self._keys(_subsets(np.column_stack([prefixes, partners])))
            visits = self._is_visited(keys).reshape(len(prefixes), -1).sum(axis=1)
            shares.append(np.mean(self._is_open[partners] / visits))
        return float(np.dot(shares, [count for count, _ in self._samples]))

    def _keys(self, prefixes: np.ndarray) -> np.ndarray:
        return self._codes[prefixes].sum(axis=1)

    def _is_visited(self, keys: np.ndarray) -> np.ndarray:
        after = np.searchsorted(self._visited, keys, side="right")
        return after > np.searchsorted(self._visited, keys)

    def _unvisited(self, prefixes: np.ndarray, most: int) -> np.ndarray:
        keys = self._keys(prefixes)
        distinct, firsts = np.unique(keys, return_index=True)
        rows = np.sort(firsts[~self._is_visited(distinct)])[:most]
        self._visited = np.sort(np.concatenate([self._visited, keys[rows]]))
        return prefixes[rows]


def _sweep_ants(
    study: Study, quota: Quota, ants: np.ndarray, start: Shortlist, round_: int
) -> Shortlist:
    # The rarest member is the cheapest pivot, and sorted neighbours share their stem.
    ants = np.take_along_axis(ants, np.argsort(-study.rank[ants], axis=1), axis=1)
    ants = ants[np.lexsort(ants.T[::-1])]
    parts = study.parts(PARTNER_SNPS)
    sweep_seconds = 2 * len(parts[0].snps) * seconds_per_set(quota.order, study.n_samples)
    size = max(1, min(int(TASK_SECONDS / sweep_seconds), _TASK_CALLS // study.n_samples))

    def tasks() -> Iterator[tuple[Any, ...]]:
        for first in range(0, len(ants), size):
            snps, rows = np.unique(ants[first : first + size], return_inverse=True)
            bits = study.take(snps)
            for part in parts:
                yield bits, snps, rows.reshape(-1, ants.shape[1]), *part

    return fold_sweeps(
        _sweep_prefixes,
        tasks(),
        study,
        quota,
        step=("ants", quota.order, round_),
        label=f"Ants for sets of {quota.order}, round {round_ + 1}",
        total=len(ants) * study.n_variants,
        start=start,
    )


def _sweep_prefixes(
    bits: np.ndarray,
    snps: np.ndarray,
    prefixes: np.ndarray,
    block: Any,
    rows: slice,
    members: np.ndarray,
    cutoffs: Cutoffs,
    is_case: np.ndarray,
    quota: Quota,
) -> Tally:
    partners = Partners(open_block(block)[rows], len(is_case))
    sweep = Sweep(partners, is_case, listed_prefixes(bits, prefixes))
    return quota.run(sweep, (snps, snps, members), cutoffs), len(prefixes) * len(members)
