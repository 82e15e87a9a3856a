"""The graph that sweeps every set: one task for some stems, some pivots and some partners.

With the SNPs ranked by carriers, a set's first member is its pivot, its last the partner and the
rest its stem. So each set is counted once, from its shortest lists.
"""

import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

import numpy as np

from daskbio.core.progress import progress
from daskbio.core.tasks import reduce_tasks
from daskbio.epistasis.correction import balanced_snps
from daskbio.epistasis.kernels.tiles import TILE_SNPS
from daskbio.epistasis.shortlist import Cutoffs, Quota, Shortlist
from daskbio.epistasis.statistics import count_tables, joint_log_p
from daskbio.epistasis.study import Study, open_block
from daskbio.epistasis.sweeping import Partners, Sweep, ordered_prefixes

Tally = tuple[Shortlist, int]
"""A shortlist, and the number of sets tested for it."""

_SCREEN_SECONDS = {2: 2e-9, 3: 1e-8, 4: 1e-7, 5: 1.5e-6}
_SECONDS_PER_SAMPLE = 1.5e-12
TASK_SECONDS = 0.5
PARTNER_SNPS, _PIVOT_SNPS = 8192, 4096
_STEM_SAMPLES = 2**24
"""Bounds the genotypes of the stems that a task receives."""
_WORKING_BYTES = 40_000_000


def seconds_per_set(order: int, samples: int) -> float:
    """Return a rough cost of one set, on one core."""
    return _SCREEN_SECONDS[order] + _SECONDS_PER_SAMPLE * samples


def sweep_all(study: Study, quota: Quota, step: Hashable, label: str | None = None) -> Shortlist:
    """Return the shortlist of all sets of the quota's order."""
    tasks, total = block_tasks(study, quota.order), math.comb(study.n_variants, quota.order)
    return fold_sweeps(
        _sweep_blocks, tasks, study, quota, study.rank, step=step, label=label, total=total
    )


def sweep_around(study: Study, quota: Quota, snps: np.ndarray) -> Shortlist:
    """Return the shortlist of all triples that hold one of some SNPs."""
    stems = [(study.take(snp), snp, np.zeros((1, 1), np.int64)) for snp in snps[:, None]]
    return fold_sweeps(
        _sweep_blocks,
        ((*stem, *pair) for stem, pair in itertools.product(stems, _part_pairs(study))),
        study,
        quota,
        study.rank,
        True,
        step="around",
        label="Testing triples of the strongest SNPs",
        total=len(snps) * math.comb(study.n_variants, 2),
    )


def block_tasks(study: Study, order: int) -> Iterator[tuple[Any, ...]]:
    """Yield the stems, the pivots and the partners of each task, as they are needed."""
    by_rank, pairs = np.argsort(study.rank), _part_pairs(study)
    for ranks in _stem_batches(study.n_variants, study.n_samples, order, len(pairs)):
        snps, rows = np.unique(by_rank[ranks], return_inverse=True)
        stems = study.take(snps), snps, rows.reshape(ranks.shape)
        for pair in pairs:
            yield *stems, *pair


def fold_sweeps(
    function: Callable[..., Tally],
    tasks: Iterable[tuple[Any, ...]],
    study: Study,
    quota: Quota,
    *common: Any,
    step: Hashable,
    label: str | None,
    total: int,
    start: Shortlist | None = None,
) -> Shortlist:
    """Merge ``function(*task, cutoffs, is_case, quota, *common)`` over the tasks, resumably."""
    start = start or Shortlist.empty(quota.order)
    cutoffs, shown = quota.cutoffs(start), 0

    with progress(label, total) as advance:

        def combine(tally: Tally, part: Tally) -> Tally:
            nonlocal cutoffs, shown
            shortlist, tested = quota.merge(tally[0], part[0]), tally[1] + part[1]
            advance(tested - shown)
            cutoffs, shown = quota.cutoffs(shortlist), tested
            return shortlist, tested

        return reduce_tasks(
            function,
            ((*task, cutoffs) for task in tasks),
            study.is_case,
            quota,
            *common,
            combine=combine,
            initial=(start, 0),
            step=step,
            task_bytes=7 * study.block_bytes // 2 + _WORKING_BYTES,
        )[0]


def least_association_log_p(bits: np.ndarray, is_case: np.ndarray, order: int) -> float:
    """Return the least association log p of all sets, by the tests that a verdict uses."""
    ranks = np.arange(len(bits))
    singles = count_tables(bits, is_case, ranks[:, None])
    by_rank = np.argsort(-singles[:, :, 0].sum(axis=1), kind="stable")
    bits, is_balanced = bits[by_rank], balanced_snps(singles)[by_rank]
    partners, sets = Partners(bits, len(is_case)), math.comb(len(bits), order)
    # Almost always some set reaches the first cutoff, and few others pass its screen.
    for cutoff in (min(0.0, math.log(10 / sets)), 0.0):
        least = cutoff
        for stems in _stem_batches(len(bits), len(is_case), order, 1):
            sweep = Sweep(
                partners, is_case, ordered_prefixes(bits, stems, stems, bits, ranks, ranks)
            )
            sweep.keep_associations(least)
            for found in sweep.batches():
                log_p = joint_log_p(found.tables, is_balanced[np.column_stack(found[:3])])[0]
                least = log_p.min(initial=least)
                sweep.keep_associations(least)
        if least < cutoff:
            break
    return float(least)


def _part_pairs(study: Study) -> list[tuple[Any, ...]]:
    """Return each part of pivots with each part of partners in which some SNP ranks higher."""
    parts = itertools.product(study.parts(_PIVOT_SNPS), study.parts(PARTNER_SNPS))
    return [
        (*pivots, *partners)
        for pivots, partners in parts
        if study.rank[pivots.snps[0]] < study.rank[partners.snps[-1]]
    ]


def _stem_batches(snps: int, samples: int, order: int, tasks: int) -> Iterator[np.ndarray]:
    """Yield every stem, as ascending ranks, in batches of even cost, each for so many tasks."""
    if order == 2:
        yield np.empty((1, 0), np.int64)
        return
    stems = itertools.combinations(range(1, snps - 1), order - 2)
    task_sets = TASK_SECONDS * tasks / seconds_per_set(order, samples)
    while chunk := list(itertools.islice(stems, max(1, _STEM_SAMPLES // samples))):
        ranks = np.array(chunk)
        costs = np.cumsum(ranks[:, 0] * (snps - ranks[:, -1] + TILE_SNPS / 4))
        yield from np.split(ranks, np.flatnonzero(np.diff(costs // task_sets)) + 1)


def _sweep_blocks(
    stem_bits: np.ndarray,
    stem_snps: np.ndarray,
    stems: np.ndarray,
    pivot_block: Any,
    pivot_rows: slice,
    pivot_snps: np.ndarray,
    partner_block: Any,
    partner_rows: slice,
    partner_snps: np.ndarray,
    cutoffs: Cutoffs,
    is_case: np.ndarray,
    quota: Quota,
    rank: np.ndarray,
    is_around: bool = False,
) -> Tally:
    # Around a given SNP, the pivot and the partner need not rank on either side of it.
    stem_ranks = rank[stem_snps[stems[:, :0] if is_around else stems]]
    partners = Partners(open_block(partner_block)[partner_rows], len(is_case))
    prefixes = ordered_prefixes(
        stem_bits,
        stems,
        stem_ranks,
        open_block(pivot_block)[pivot_rows],
        rank[pivot_snps],
        rank[partner_snps],
    )
    if not stem_ranks.size:
        tested = (len(partners) - prefixes.pivot_starts).sum()
    else:
        tested = prefixes.spans[:, 1] @ (len(partners) - prefixes.run_starts)
    sweep = Sweep(partners, is_case, prefixes)
    shared = stem_snps[0] if is_around else None
    return quota.run(sweep, (stem_snps, pivot_snps, partner_snps), cutoffs, shared), int(tested)
