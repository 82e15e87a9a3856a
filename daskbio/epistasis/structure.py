"""Leading genotype components, where they reveal populations that differ in risk."""

import numpy as np

from daskbio.core.seeds import generator
from daskbio.core.tasks import run_task
from daskbio.epistasis.calls import snps_per_block
from daskbio.epistasis.linkage import LINKED_R2
from daskbio.epistasis.study import Study, unpack

_MOST_SNPS = 4096
_MOST_AUTOMATIC = 10
_SPARE_VECTORS = 6
_POWER_STEPS = 4
_PRUNING_SNPS, _PRUNING_SAMPLES = 128, 1024
_ABOVE_NOISE = 1.1
"""How far an eigenvalue must exceed the Marchenko-Pastur edge of unrelated samples."""
_LEAST_SPREAD_SNPS, _LEAST_SPREAD_SHARE = 10, 0.1
"""A component that rests on fewer SNPs is a block of linkage, and not ancestry."""
_LEAST_RISK_STATISTIC = 2.0


def genotype_components(study: Study, count: int | None, seed: int) -> np.ndarray:
    """Return `count` components by sample; if it is None, those that could confound a test."""
    if count == 0:
        return np.empty((study.n_samples, 0))
    used = min(_MOST_SNPS, study.n_variants)
    snps = np.arange(used) * study.n_variants // used
    sizes = study.singles[snps].sum(axis=1)
    shares = sizes / sizes.sum(axis=1, keepdims=True)
    means = shares @ np.arange(3)
    moments = np.column_stack([means, np.sqrt(shares @ np.arange(3) ** 2 - means**2)])
    moments = moments.astype(np.float32)
    rows, loadings = run_task(_loadings, *study.take_thinned(snps), moments, count, seed)

    scores = np.zeros((study.n_samples, loadings.shape[1]))
    step = snps_per_block(study.n_samples)
    for start in range(0, len(rows) if loadings.size else 0, step):
        part = rows[start : start + step]
        calls = _standardised(study.take(snps[part]), study.n_samples, moments[part])
        scores += calls.T @ loadings[start : start + step]
    scores = (scores - scores.mean(axis=0)) / np.maximum(scores.std(axis=0), 1e-12)
    if count is not None:
        return scores
    status = (study.is_case - study.is_case.mean()) / study.is_case.std()
    return scores[:, (status @ scores) ** 2 / study.n_samples > _LEAST_RISK_STATISTIC]


def _loadings(
    bits: np.ndarray, samples: int, moments: np.ndarray, count: int | None, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that survive pruning, and their loading on each component."""
    calls = np.empty((len(bits), samples), np.float32)
    kept: list[int] = []
    for start in range(0, len(bits), _PRUNING_SNPS):
        part = slice(start, start + _PRUNING_SNPS)
        block = _standardised(bits[part], samples, moments[part])
        unlinked = _unlinked(block[:, :: -(-samples // _PRUNING_SAMPLES)])
        calls[len(kept) : len(kept) + len(unlinked)] = block[unlinked]
        kept += list(start + unlinked)
    calls = calls[: len(kept)]

    wanted = _MOST_AUTOMATIC if count is None else count
    shape = samples, min(wanted + _SPARE_VECTORS, *calls.shape)
    vectors = generator(seed, "components").standard_normal(shape, np.float32)
    for _ in range(_POWER_STEPS):
        vectors = np.linalg.qr(((calls @ vectors).T @ calls).T)[0]
    loadings, values, _ = np.linalg.svd(calls @ vectors, full_matrices=False)
    loadings, values = loadings[:, :wanted], values[:wanted]
    if count is None:
        stands_out = values**2 > _ABOVE_NOISE * np.sqrt(calls.shape).sum() ** 2
        spread = 1 / (loadings**4).sum(axis=0)
        is_spread = spread >= max(_LEAST_SPREAD_SNPS, _LEAST_SPREAD_SHARE * len(calls))
        loadings = loadings[:, stands_out & is_spread]
    return np.array(kept), loadings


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
