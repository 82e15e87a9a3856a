"""The sets worth a verdict, kept in bounded room while any number of others stream past.

Merging shortlists in any order gives the same one. So a task may skip whatever the shortlist so
far rules out, and how far that was when the task started changes only its speed.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from daskbio.epistasis.correction import Correction, evidence
from daskbio.epistasis.kernels.sweep import ASSOCIATES, INTERACTS
from daskbio.epistasis.statistics import interaction_tests, joint_log_p
from daskbio.epistasis.sweeping import Sweep

MOST_HITS = 20_000
_HITS_PER_COVERED_SNP = 4
"""Beyond the best hits, a quarter as many SNPs keep their own best one."""
MOST_PARTNERS = 5
"""Associations kept for each SNP that is significant alone."""
_SLACK = 1e-6


def most_hits(top: int) -> int:
    """Return the room for significant sets of each kind."""
    return max(MOST_HITS, top)


class Ranked(NamedTuple):
    """Sets of ascending SNPs, best first."""

    sets: np.ndarray
    log_p: np.ndarray

    def select(self, rows: np.ndarray | slice) -> "Ranked":
        """Return some of the sets."""
        return Ranked(self.sets[rows], self.log_p[rows])

    def joined(self, other: "Ranked") -> "Ranked":
        """Return the sets of both, each once and in order."""
        if not len(other.sets):
            return self
        both = Ranked(*map(np.concatenate, zip(self, other, strict=True)))
        both = both.select(np.lexsort((both.log_p, *both.sets.T[::-1])))
        both = both.select(np.r_[True, (both.sets[1:] != both.sets[:-1]).any(axis=1)])
        return both.select(np.argsort(both.log_p, kind="stable"))

    def cutoff(self, room: int) -> float:
        """Return the log p that a set must reach to be among the best `room`."""
        if room == 0:
            return -math.inf
        return float(self.log_p[room - 1]) + _SLACK if len(self.log_p) >= room else 0.0

    def best_by_snp(self, snps: int) -> np.ndarray:
        """Return the row of each SNP's best set, for so many SNPs as they first appear."""
        firsts = np.unique(self.sets, return_index=True)[1]
        return np.sort(firsts)[:snps] // self.sets.shape[1]


class Shortlist(NamedTuple):
    """Sets that pass their threshold as plain tables, and the best of those that do not."""

    hits: Ranked
    others: Ranked
    joint_hits: Ranked
    joint_others: Ranked
    passing: int
    """Interactions that passed, those for which there was no room included."""

    @classmethod
    def empty(cls, order: int) -> Self:
        """Return a shortlist without sets."""
        nothing = Ranked(np.empty((0, order), np.int64), np.empty(0))
        return cls(nothing, nothing, nothing, nothing, 0)


class Cutoffs(NamedTuple):
    """The log p-values that a set must reach to change a shortlist."""

    hits: float
    others: float
    joint: np.ndarray
    """By the set's anchor, which is its strongest member that is significant alone."""


@dataclass(frozen=True, eq=False)
class Quota:
    """What a shortlist keeps."""

    order: int
    threshold: float
    joint_threshold: float
    others: int
    joint_others: int
    anchor: np.ndarray
    anchors: int
    is_balanced: np.ndarray

    @classmethod
    def of(cls, correction: Correction, others: int, joint_others: int) -> Self:
        """Keep what is significant in the tier of all SNPs, and so many other sets."""
        threshold = correction.log_alpha - float(correction.log_factor(-1))
        return cls(
            correction.order,
            threshold,
            correction.association_threshold,
            others,
            joint_others,
            correction.anchor,
            correction.anchors,
            correction.is_balanced,
        )

    @property
    def _room(self) -> int:
        return most_hits(self.joint_others)

    @property
    def _covered_snps(self) -> int:
        return self._room // _HITS_PER_COVERED_SNP

    def merge(self, first: Shortlist, second: Shortlist) -> Shortlist:
        """Return the shortlist of two shortlists."""
        joint_hits = first.joint_hits.joined(second.joint_hits)
        if len(second.joint_hits.sets):
            anchors, places = self._partner_places(joint_hits)
            joint_hits = joint_hits.select((places < MOST_PARTNERS) | (anchors == self.anchors))
        hits = first.hits.joined(second.hits)
        if len(second.hits.sets) and len(hits.sets) > self._room:
            # The proxies of one strong pair must not crowd out every other locus.
            is_kept = np.arange(len(hits.sets)) < self._room
            is_kept[hits.best_by_snp(self._covered_snps)] = True
            hits = hits.select(is_kept)
        return Shortlist(
            hits,
            first.others.joined(second.others).select(slice(self.others)),
            joint_hits.select(slice(self._room)),
            first.joint_others.joined(second.joint_others).select(slice(self.joint_others)),
            first.passing + second.passing,
        )

    def cutoffs(self, shortlist: Shortlist) -> Cutoffs:
        """Return what a set must reach to enter a shortlist."""
        threshold = min(self.joint_threshold, shortlist.joint_hits.cutoff(self._room))
        joint = np.full(self.anchors + 1, threshold)
        anchors, places = self._partner_places(shortlist.joint_hits)
        is_last = places == MOST_PARTNERS - 1
        joint[anchors[is_last]] = shortlist.joint_hits.log_p[is_last] + _SLACK
        joint[-1] = max(threshold, shortlist.joint_others.cutoff(self.joint_others))
        hits, worst = shortlist.hits, 0.0
        is_full = len(hits.sets) >= self._room
        if is_full and len(hits.best_by_snp(self._covered_snps)) == self._covered_snps:
            worst = hits.cutoff(len(hits.sets))
        return Cutoffs(worst, shortlist.others.cutoff(self.others), joint)

    def sift(
        self, sets: np.ndarray, tables: np.ndarray, flags: np.ndarray, cutoffs: Cutoffs
    ) -> Shortlist:
        """Test the flagged tables exactly. The result is unordered, and is to be merged."""
        rows = np.flatnonzero(flags & INTERACTS)
        tests = interaction_tests(tables[rows], calibrate_below=self.threshold + _SLACK)
        members = np.sort(sets[rows], axis=1)
        log_p = evidence(tests, self.order)
        passes = log_p <= self.threshold
        hits = Ranked(members, log_p).select(passes & (log_p <= cutoffs.hits))
        is_other = ~passes & (tests.df > 0) & (tests.log_p <= cutoffs.others)
        others = Ranked(members, tests.log_p).select(is_other)

        rows = np.flatnonzero(flags & ASSOCIATES)
        members = sets[rows]
        log_p = joint_log_p(tables[rows], self.is_balanced[members])[0]
        anchors = self.anchor[members].min(axis=1)
        is_kept = log_p <= cutoffs.joint[anchors]
        joint = Ranked(np.sort(members[is_kept], axis=1), log_p[is_kept])
        is_hit = joint.log_p <= self.joint_threshold
        joint_others = joint.select(~is_hit & (anchors[is_kept] == self.anchors))
        return Shortlist(hits, others, joint.select(is_hit), joint_others, int(passes.sum()))

    def shortlist_of(self, sets: np.ndarray, tables: np.ndarray) -> Shortlist:
        """Return the shortlist of some sets, without any screen."""
        empty, flags = Shortlist.empty(self.order), np.full(len(sets), INTERACTS | ASSOCIATES)
        return self.merge(empty, self.sift(sets, tables, flags, self.cutoffs(empty)))

    def run(
        self, sweep: Sweep, snps: tuple[np.ndarray, ...], known: Cutoffs, shared: int | None = None
    ) -> Shortlist:
        """Return the shortlist of a sweep; `snps` names its stems, pivots and partners.

        If every set holds one `shared` SNP, the looser cutoffs of weaker anchors do not apply.
        """
        shortlist, cutoffs = Shortlist.empty(self.order), known
        weakest = self.anchors if shared is None else self.anchor[shared]
        self._aim(sweep, cutoffs, weakest)
        for found in sweep.batches():
            sets = np.column_stack([names[rows] for names, rows in zip(snps, found, strict=False)])
            is_set = (sets[:, :-1] != sets[:, -1:]).all(axis=1) & (sets[:, 0] != sets[:, 1])
            news = self.sift(sets, found.tables, found.flags * is_set, cutoffs)
            shortlist = self.merge(shortlist, news)
            hits, others, joint = self.cutoffs(shortlist)
            cutoffs = Cutoffs(
                min(hits, known.hits), min(others, known.others), np.minimum(joint, known.joint)
            )
            self._aim(sweep, cutoffs, weakest)
        return shortlist

    def _aim(self, sweep: Sweep, cutoffs: Cutoffs, weakest: int) -> None:
        trend = self.threshold if self.order == 2 else -math.inf
        sweep.keep_interactions(max(self.threshold, cutoffs.others), trend)
        sweep.keep_associations(cutoffs.joint[: weakest + 1].max())

    def _partner_places(self, ranked: Ranked) -> tuple[np.ndarray, np.ndarray]:
        """Return each set's anchor, and its place among the sets of that anchor."""
        anchors = self.anchor[ranked.sets].min(axis=1)
        order = np.argsort(anchors, kind="stable")
        places = np.empty(len(order), np.int64)
        places[order] = np.arange(len(order)) - np.searchsorted(anchors[order], anchors[order])
        return anchors, places
