"""The paper's greedy mixture: kd-tree candidates, their score, partial and full EM."""

import math
from dataclasses import dataclass
from operator import add
from typing import Any, NamedTuple

import numpy as np

from daskbio.core.checkpoint import Checkpoint
from daskbio.core.errors import LimitError
from daskbio.core.tasks import collect_tasks, reduce_tasks, share
from daskbio.motifs.kernels.hits import PADDING, are_known
from daskbio.motifs.kernels.layout import count_letters
from daskbio.motifs.kernels.pkge import (
    ROW,
    count_components,
    find_consensuses,
    grow_tree,
    score_candidates,
    weigh_components,
)
from daskbio.motifs.text import Text

BLOCK_WINDOWS = 2**17
MOST_COMPARISONS = 10**11
"""Of candidates with windows, for each component."""
_CERTAIN = 0.9


@dataclass(frozen=True)
class PkgeSettings:
    """The paper's parameters. None stands for a default that depends on the input."""

    width: int = 10
    leaf_size: int | None = None
    match_probability: float = 0.7
    neighbourhood: int | None = None
    pseudocount: float = 0.1
    candidate_score: str = "taylor"
    tolerance: float = 1e-6
    absolute_tolerance: float | None = None
    iterations: int = 200


class Mixture(NamedTuple):
    """Component 0 is the background. Densities are ratios to the fixed letter `frequencies`."""

    weights: np.ndarray
    matrices: np.ndarray
    frequencies: np.ndarray

    def joint(self, codes: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Return weight times density, by window and component."""
        return weigh_components(codes, starts, self.matrices / self.frequencies) * self.weights


class Fit(NamedTuple):
    """The mixture, what each motif added to the log likelihood, and that after every step."""

    mixture: Mixture
    gains: list[float]
    trace: list[float]
    converged: bool = True


def whole_windows(text: Text, width: int) -> np.ndarray:
    """Return the starts of all windows without an unknown letter."""
    starts = np.arange(len(text.codes) - PADDING)
    return starts[are_known(text.codes, starts, width, text.alphabet.unknown)]


def fit_mixture(text: Text, motifs: int, settings: PkgeSettings, name: str = "input") -> Fit:
    """Add components one by one, while they raise the likelihood and candidates are left.

    `name` tells the fit's checkpoints from those of others in the same call.
    """
    return _Learner(text, settings, name).fit(motifs)


class _Learner:
    def __init__(self, text: Text, settings: PkgeSettings, name: str) -> None:
        self.name = name
        self.text, self.settings, self.letters = text, settings, text.alphabet.unknown
        self.starts = whole_windows(text, settings.width)
        cuts = range(BLOCK_WINDOWS, len(self.starts), BLOCK_WINDOWS)
        self.blocks = [share(block) for block in np.split(self.starts, cuts)]
        self.codes = share(text.codes)
        counts = np.maximum(count_letters(text.codes)[: self.letters], settings.pseudocount)
        self.frequencies = counts / counts.sum()
        self.usual_weight = min(len(text.starts) / len(self.starts), 0.5)
        self._plant_tree()

    def fit(self, motifs: int) -> Fit:
        background = np.tile(self.frequencies, (1, self.settings.width, 1))
        fit = Fit(Mixture(np.ones(1), background, self.frequencies), [], [])
        fit.trace.append(self._expect(fit.mixture)[1])
        alive = np.ones(len(self.consensuses), bool)
        while len(fit.gains) < motifs and alive.any():
            leaf, mixture = self._best_candidate(fit.mixture, alive)
            mixture, partial, settled = self._climb(mixture, is_partial=True)
            if partial[-1] <= fit.trace[-1]:
                break
            mixture, full, also_settled = self._climb(mixture, is_partial=False)
            gains, converged = [*fit.gains, full[-1] - fit.trace[-1]], settled and also_settled
            fit = Fit(mixture, gains, fit.trace + full, fit.converged and converged)
            alive[leaf] = alive[self._leaves_near_new_sites(mixture)] = False
        return fit

    def _plant_tree(self) -> None:
        width, codes = self.settings.width, self.text.codes
        leaf_size = self.settings.leaf_size or max(2, len(self.text.starts) // 2)
        ordered = self.starts.copy()
        ends = np.flatnonzero(grow_tree(codes, ordered, width, self.letters, leaf_size)) + 1
        if len(ends) * len(ordered) > MOST_COMPARISONS:
            raise LimitError(
                f"PKGE would compare {len(ends):,} candidates with {len(ordered):,} windows, "
                f"above the limit of {MOST_COMPARISONS:.0e} comparisons. Raise --leaf-size, or "
                "use the default method."
            )
        bounds = np.append(0, ends)
        self.consensuses = np.full((len(ends), ROW), 255, np.uint8)
        room = np.empty((width, self.letters), np.int64)
        find_consensuses(codes, ordered, bounds, room, self.consensuses)
        self.leaf_at = np.full(len(codes), -1, np.int32)
        self.leaf_at[ordered] = np.repeat(np.arange(len(ends)), np.diff(bounds))

    def _best_candidate(self, mixture: Mixture, alive: np.ndarray) -> tuple[int, Mixture]:
        settings, leaves = self.settings, np.flatnonzero(alive)
        hit, miss = (
            settings.match_probability,
            (1 - settings.match_probability) / (self.letters - 1),
        )
        matches = np.arange(settings.width + 1)
        by_matches = hit**matches * miss ** matches[::-1]
        is_taylor = settings.candidate_score == "taylor"
        at = 0.5 if is_taylor else self.usual_weight
        sums: np.ndarray = reduce_tasks(
            _score_block,
            self.blocks,
            *(self.codes, mixture, self.consensuses[leaves], by_matches, at),
            combine=add,
            initial=np.zeros((len(leaves), 3)),
            step=(self.name, "candidates", len(mixture.weights)),
            label="Scoring candidates",
        )
        scores, slopes, squares = sums.T
        steps = slopes / (2 * np.maximum(squares, 1e-300))
        best = int(np.argmax(scores + slopes * steps if is_taylor else scores))
        weight = 0.5 - steps[best] if is_taylor and abs(steps[best]) < 0.5 else self.usual_weight
        consensus = self.consensuses[leaves[best], : settings.width]
        matrix = np.where(consensus[:, None] == np.arange(self.letters), hit, miss)
        return int(leaves[best]), mixture._replace(
            weights=np.append(mixture.weights * (1 - weight), weight),
            matrices=np.concatenate([mixture.matrices, matrix[None]]),
        )

    def _climb(self, mixture: Mixture, *, is_partial: bool) -> tuple[Mixture, list[float], bool]:
        """Run EM, and return the mixture, its likelihood after each step, and if it converged."""
        checkpoint = Checkpoint(self.name, "em", len(mixture.weights), is_partial)
        state, settings = checkpoint.load(), self.settings
        if state is None:
            counts, likelihood = self._expect(mixture)
            state = mixture, counts, [likelihood], False
        mixture, counts, trace, converged = state
        while not converged and len(trace) <= settings.iterations:
            updated = self._maximise(mixture, counts, is_partial)
            new_counts, likelihood = self._expect(updated)
            least = settings.absolute_tolerance or settings.tolerance * abs(likelihood)
            converged = bool(likelihood - trace[-1] <= least)
            # Pseudocounts can cost the last step a little likelihood; it is then not taken.
            if likelihood >= trace[-1]:
                mixture, counts, trace = updated, new_counts, [*trace, likelihood]
            checkpoint.save((mixture, counts, trace, converged))
        checkpoint.save((mixture, counts, trace, converged), final=True)
        return mixture, trace, converged

    def _expect(self, mixture: Mixture) -> tuple[np.ndarray, float]:
        counts, likelihoods = zip(
            *collect_tasks(_expect_block, self.blocks, self.codes, mixture), strict=True
        )
        return np.sum(counts, axis=0), math.fsum(likelihoods)

    def _maximise(self, mixture: Mixture, counts: np.ndarray, is_partial: bool) -> Mixture:
        sizes = np.maximum(counts[:, 0].sum(axis=1), 1e-12)
        beta, weights = self.settings.pseudocount, sizes / sizes.sum()
        matrices = (counts + beta * mixture.matrices[0]) / (sizes[:, None, None] + beta)
        if is_partial:
            matrices[:-1] = mixture.matrices[:-1]
            weights[:-1] = mixture.weights[:-1] * weights[:-1].sum() / mixture.weights[:-1].sum()
        else:
            matrices[0] = matrices[0].mean(axis=0)
        return mixture._replace(weights=weights, matrices=np.maximum(matrices, 1e-100))

    def _leaves_near_new_sites(self, mixture: Mixture) -> np.ndarray:
        found = collect_tasks(_certain_in_block, self.blocks, self.codes, mixture)
        sites, text, reach = np.concatenate(found), self.text, self.settings.neighbourhood
        reach = self.settings.width - 1 if reach is None else reach
        pieces = np.searchsorted(text.starts, sites, side="right") - 1
        edges = np.zeros(len(text.codes) + 1, np.int32)
        np.add.at(edges, np.maximum(sites - reach, text.starts[pieces]), 1)
        np.add.at(edges, np.minimum(sites + reach + 1, text.ends[pieces]), -1)
        leaves = self.leaf_at[np.cumsum(edges[:-1]) > 0]
        return leaves[leaves >= 0]


def _expect_block(starts: np.ndarray, codes: np.ndarray, mixture: Mixture) -> tuple[Any, float]:
    joint, counts = mixture.joint(codes, starts), np.zeros(mixture.matrices.shape)
    densities = joint @ np.ones(len(counts))
    count_components(codes, starts, joint / densities[:, None], counts)
    # The densities are ratios; the summed counts give back what they were divided by.
    letters = counts.sum(axis=(0, 1)) @ np.log(mixture.frequencies)
    return counts, float(np.log(densities).sum() + letters)


def _score_block(
    starts: np.ndarray,
    codes: np.ndarray,
    mixture: Mixture,
    consensuses: np.ndarray,
    by_matches: np.ndarray,
    weight: float,
) -> np.ndarray:
    densities = weigh_components(codes, starts, mixture.matrices) @ mixture.weights
    return score_candidates(codes, starts, densities, consensuses, by_matches, weight)


def _certain_in_block(starts: np.ndarray, codes: np.ndarray, mixture: Mixture) -> np.ndarray:
    joint = mixture.joint(codes, starts)
    return starts[joint[:, -1] > _CERTAIN * joint.sum(axis=1)]
