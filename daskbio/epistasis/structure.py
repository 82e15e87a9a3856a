"""Leading genotype components, where they reveal populations."""

from typing import NamedTuple

import numpy as np

from daskbio.core.seeds import generator
from daskbio.core.tasks import collect_tasks, keep_tasks, run_task
from daskbio.epistasis.calls import snps_per_block
from daskbio.epistasis.correction import MOST_ORDER
from daskbio.epistasis.linkage import LINKED_R2
from daskbio.epistasis.study import Study, unpack

_MOST_SNPS = 4096
_MOST_AUTOMATIC = 10
_SPARE_VECTORS = 6
_POWER_STEPS = 4
_PRUNING_SNPS, _PRUNING_SAMPLES = 128, 1024
_TASK_SNPS = 8 * _PRUNING_SNPS
_ABOVE_NOISE = 1.1
"""How far an eigenvalue must exceed the Marchenko-Pastur edge of unrelated samples."""
_LEAST_SPREAD_SHARE = 0.1
"""A component that rests on fewer of the SNPs is a block of linkage, and not ancestry."""
_FEW_SNPS = 1024
_MOST_POPULATIONS = 4
_MIXTURE_STEPS = 25


class Ancestry(NamedTuple):
    """By sample."""

    components: np.ndarray
    memberships: np.ndarray
    """The chance of belonging to each population but the first."""


class _Pruned(NamedTuple):
    is_kept: np.ndarray
    calls: np.ndarray
    """Standardised, of the SNPs that are kept."""


def find_ancestry(study: Study, count: int | None, seed: int) -> Ancestry:
    """Return `count` components; if it is None, those that show structure."""
    nothing = np.empty((study.n_samples, 0))
    if count == 0:
        return Ancestry(nothing, nothing)
    used = min(_MOST_SNPS, study.n_variants)
    snps = np.arange(used) * study.n_variants // used
    sizes = study.singles[snps].sum(axis=1)
    shares = sizes / sizes.sum(axis=1, keepdims=True)
    means = shares @ np.arange(3)
    moments = np.column_stack([means, np.sqrt(shares @ np.arange(3) ** 2 - means**2)])
    moments = moments.astype(np.float32)
    thinned = study.take_thinned(snps)
    rows, loadings = _loadings(*thinned, moments, count, seed)

    scores = _project(study, snps[rows], moments[rows], loadings)
    scores = (scores - scores.mean(axis=0)) / np.maximum(scores.std(axis=0), 1e-12)
    if not loadings.size or used > _FEW_SNPS:
        return Ancestry(scores, nothing)
    leading = loadings[:, : _MOST_POPULATIONS - 1]
    rows, weights, offsets = run_task(
        _mixture, *thinned, moments, rows, leading, study.panel.ploidy
    )
    memberships = _chances(_project(study, snps[rows], moments[rows], weights) + offsets)
    return Ancestry(scores, memberships[:, 1:])


def _project(
    study: Study, snps: np.ndarray, moments: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return weighted sums of the standardised calls of all samples."""
    scores, step = np.zeros((study.n_samples, weights.shape[1])), snps_per_block(study.n_samples)
    for start in range(0, len(snps) if weights.size else 0, step):
        part = slice(start, start + step)
        calls = _standardised(study.take(snps[part]), study.n_samples, moments[part])
        scores += calls.T @ weights[part]
    return scores


def _mixture(
    bits: np.ndarray,
    samples: int,
    moments: np.ndarray,
    rows: np.ndarray,
    loadings: np.ndarray,
    ploidy: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit one population more than there are components, by expectation-maximisation.

    A component of few SNPs leaves some ancestry in each of them; the chances of membership leave
    none. Return the rows used, and weights and offsets that give each population's log chance.
    """
    calls = _standardised(bits, samples, moments)
    scores = np.linalg.qr(calls[rows].T @ loadings)[0]
    # Ancestry correlates the most telling SNPs, so prune only what is correlated without it.
    rows = _unlinked(calls - calls @ scores @ scores.T)
    calls, (means, spreads) = calls[rows], moments[rows].T[:, :, None]
    chances = _chances(np.sqrt(samples) * np.column_stack([scores, -scores.sum(axis=1)]))
    for _ in range(_MIXTURE_STEPS):
        sizes = chances.sum(axis=0) + 1
        frequencies = np.clip(
            (means + spreads * (calls @ chances) / sizes) / ploidy, 1e-3, 1 - 1e-3
        )
        log_odds = np.log(frequencies / (1 - frequencies))
        weights = spreads * log_odds
        offsets = np.log(sizes) + (means * log_odds + ploidy * np.log1p(-frequencies)).sum(axis=0)
        chances = _chances(calls.T @ weights + offsets).astype(np.float32)
    return rows, weights, offsets


def _chances(log_chances: np.ndarray) -> np.ndarray:
    chances = np.exp(np.maximum(log_chances - log_chances.max(axis=1, keepdims=True), -30))
    return chances / chances.sum(axis=1, keepdims=True)


def _loadings(
    bits: np.ndarray, samples: int, moments: np.ndarray, count: int | None, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that survive pruning, and their loading on each component."""
    parts = [slice(start, start + _TASK_SNPS) for start in range(0, len(bits), _TASK_SNPS)]
    pruned = keep_tasks(_pruned, [(bits[part], moments[part]) for part in parts], samples)
    blocks = [(block,) for block in pruned]

    wanted = _MOST_AUTOMATIC if count is None else count
    shape = samples, min(wanted + _SPARE_VECTORS, len(bits), samples)
    vectors = generator(seed, "components").standard_normal(shape, np.float32)
    for _ in range(_POWER_STEPS):
        vectors = np.linalg.qr(np.sum(collect_tasks(_power_step, blocks, vectors), axis=0))[0]
    is_kept, products = zip(*collect_tasks(_products, blocks, vectors), strict=True)
    rows = np.flatnonzero(np.concatenate(is_kept))
    loadings, values, _ = np.linalg.svd(np.concatenate(products), full_matrices=False)
    loadings, values = loadings[:, :wanted], values[:wanted]
    if count is None:
        stands_out = values**2 > _ABOVE_NOISE * (len(rows) ** 0.5 + samples**0.5) ** 2
        spread = 1 / (loadings**4).sum(axis=0)
        # A small panel needs twice the share, and more SNPs than one causal set has.
        share = _LEAST_SPREAD_SHARE * len(rows)
        is_spread = spread > max(share, min(2 * share, 10), MOST_ORDER)
        loadings = loadings[:, stands_out & is_spread]
    return rows, loadings


def _pruned(bits: np.ndarray, moments: np.ndarray, samples: int) -> _Pruned:
    is_kept, calls = np.zeros(len(bits), bool), np.empty((len(bits), samples), np.float32)
    for start in range(0, len(bits), _PRUNING_SNPS):
        part, filled = slice(start, start + _PRUNING_SNPS), is_kept.sum()
        block = _standardised(bits[part], samples, moments[part])
        unlinked = _unlinked(block[:, :: -(-samples // _PRUNING_SAMPLES)])
        calls[filled : filled + len(unlinked)] = block[unlinked]
        is_kept[start + unlinked] = True
    return _Pruned(is_kept, calls[: is_kept.sum()])


def _power_step(block: _Pruned, vectors: np.ndarray) -> np.ndarray:
    return ((block.calls @ vectors).T @ block.calls).T


def _products(block: _Pruned, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return block.is_kept, block.calls @ vectors


def _standardised(bits: np.ndarray, samples: int, moments: np.ndarray) -> np.ndarray:
    calls = unpack(bits, samples)
    values = calls - moments[:, :1]
    values *= 1 / moments[:, 1:]
    values *= calls >= 0
    return values


def _unlinked(block: np.ndarray) -> np.ndarray:
    """Return the rows that correlate with no earlier row that was kept."""
    block = np.ascontiguousarray(block)
    products = block @ block.T
    is_linked = np.triu(products**2 > LINKED_R2 * np.outer(*[np.diag(products)] * 2), 1)
    is_kept = np.ones(len(block), bool)
    for row in np.flatnonzero(is_linked.any(axis=1)):
        if is_kept[row]:
            is_kept &= ~is_linked[row]
    return np.flatnonzero(is_kept)
