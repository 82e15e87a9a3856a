"""Learning the error model and the usual length from a subsample of the user's own groups."""

from itertools import pairwise

import numpy as np

from daskbio.core.checkpoint import Checkpoint
from daskbio.core.seeds import generator
from daskbio.core.tasks import map_tasks, run_task
from daskbio.strings.error_model import ErrorModel
from daskbio.strings.grouping import Grouping
from daskbio.strings.length_prior import NO_PRIOR, LengthPrior
from daskbio.strings.likelihood import Batch
from daskbio.strings.members import NO_STRINGS, Members, distinct
from daskbio.strings.pool import Pool
from daskbio.strings.solvers import Solver
from daskbio.strings.strands import flip

FEWEST_READS = 3
"""With fewer reads, a group's consensus is too often one of them to show their errors."""

_TRAINING_LETTERS = 800_000
_LETTERS_PER_GROUP = 100_000
_LENGTH_ROUNDS = 2


def learn_model(
    pool: Pool, grouping: Grouping, length: int | None, seed: int
) -> tuple[ErrorModel, LengthPrior, int]:
    """Return the trained model, the prior of the length, and the letters that they rest on."""
    checkpoint = Checkpoint("error model")
    if saved := checkpoint.load():
        return saved
    model = _untrained(pool, grouping)
    prior = NO_PRIOR if length is None else LengthPrior.known(int(length))
    members = _training_members(pool, grouping, seed)
    letters = 0 if members is None else len(members.strings.letters)
    if letters:
        model, prior = run_task(_train, members, model, prior, seed)
    checkpoint.save((model, prior, letters), final=True)
    return model, prior, letters


def _untrained(pool: Pool, grouping: Grouping) -> ErrorModel:
    bounds = pool.bounds()
    items = ((*pool.part(first, end), pool.weights[first:end]) for first, end in pairwise(bounds))
    counts = np.zeros(256)
    for part in map_tasks(_count_letters, items):
        counts = np.pad(counts, (0, max(len(part) - len(counts), 0)))
        counts[: len(part)] += part
    if len(grouping.complements):
        counts = counts + counts[grouping.complements]
    counts[ord("A")] += not counts.any()
    symbols = np.flatnonzero(counts)
    return ErrorModel.untrained(symbols.astype(np.uint32), counts[symbols])


def _count_letters(letters: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Count so that a long outlier has no more say than any other string."""
    lengths = np.diff(offsets)
    return np.bincount(letters, np.repeat(weights / np.maximum(lengths, 1), lengths))


def _training_members(pool: Pool, grouping: Grouping, seed: int) -> Members | None:
    is_deep = grouping.sums(pool.weights) >= FEWEST_READS
    lengths = np.diff(pool.offsets)
    letters = grouping.sums(lengths)
    order = generator(seed, "training").permutation(np.flatnonzero(is_deep))
    taken = np.minimum(letters[order], _LETTERS_PER_GROUP)
    is_chosen = np.zeros(grouping.size, bool)
    is_chosen[order[np.cumsum(taken) - taken < _TRAINING_LETTERS]] = True
    groups = grouping.only(is_chosen).groups
    rows = np.flatnonzero(groups >= 0)
    if not len(rows):
        return None
    # Thin out huge groups, but leave them enough reads to know their strand.
    keep_share = np.maximum(_LETTERS_PER_GROUP / (letters + 1), 20 / grouping.sums())
    rows = rows[generator(seed, "thinning").random(len(rows)) < keep_share[grouping.groups[rows]]]
    strings = flip(pool.take(rows), grouping.is_reversed[rows], grouping.complements)
    return distinct(strings, pool.weights[rows], np.unique(groups[rows], return_inverse=True)[1])[0]


def _train(
    members: Members, model: ErrorModel, prior: LengthPrior, seed: int
) -> tuple[ErrorModel, LengthPrior]:
    """Alternate counting the reads' steps against their strands, and polishing the strands."""
    batch = Batch.of(
        members, Solver(seed=seed, is_thorough=False).solve(members, NO_STRINGS), model
    )
    model = model.trained(batch.step_counts(batch.medians, model))
    strands, _ = batch.polished(batch.medians, model, prior)
    for _ in range(0 if prior.is_known else _LENGTH_ROUNDS):
        prior = LengthPrior.learned(list(map(len, strands)))
        odd = [
            g
            for g, s in enumerate(strands)
            if len(s) - prior.length in prior.penalties.keys() - {0}
        ]
        pulled, _ = batch.only(odd).polished([strands[group] for group in odd], model, prior)
        for group, strand in zip(odd, pulled, strict=True):
            strands[group] = strand
    return model.trained(batch.step_counts(strands, model)), prior
