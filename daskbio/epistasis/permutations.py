"""Westfall-Young permutations: the least p-value of a whole scan, under shuffled classes."""

import math
from collections.abc import Callable

import numpy as np

from daskbio.core.errors import LimitError, check_number
from daskbio.core.execution import memory_budget
from daskbio.core.seeds import generator
from daskbio.core.tasks import collect_tasks
from daskbio.epistasis.exhaustive import least_association_log_p
from daskbio.epistasis.filters import Panel
from daskbio.epistasis.study import Study

MOST_PERMUTATIONS = 1_000_000
MOST_SETS = 2_000_000_000
"""In one permutation, which is one task."""
MOST_TESTS = 10**13

Scan = Callable[[np.ndarray, np.ndarray, int], np.ndarray]
"""From bits, rows of classes and the order, to the least log p for each row."""

_WORK_PER_TASK = 10**11
"""Sets times samples: a fraction of a second."""
_MOST_PER_TASK = 50


def permutation_minima(study: Study, order: int, permutations: int, seed: int) -> np.ndarray:
    """Return the least association log p over all sets, for each permutation of the classes."""
    return scan_permutations(_least_associations, study, order, permutations, seed)


def scan_permutations(
    scan: Scan, study: Study, order: int, permutations: int, seed: int
) -> np.ndarray:
    """Run a scan for each permutation, as tasks. Classes move only within strata."""
    task_bytes = check_permutations(study.panel, order, permutations)
    work = math.comb(study.n_variants, order) * study.n_samples
    step = min(max(1, _WORK_PER_TASK // work), _MOST_PER_TASK)
    stratum = study.panel.stratum
    minima = collect_tasks(
        _scan_some,
        [range(start, min(start + step, permutations)) for start in range(0, permutations, step)],
        scan,
        study.take(np.argsort(study.rank)),
        study.is_case,
        np.zeros(study.n_samples, np.int64) if stratum is None else stratum,
        order,
        seed,
        step=("permutations", scan.__name__),
        label="Permutations",
        task_bytes=task_bytes,
    )
    return np.concatenate(minima)


def check_permutations(panel: Panel, order: int, permutations: int) -> int:
    """Refuse permutations beyond the limits, or else return the bytes that one task needs."""
    check_number("permutations", permutations, 1, MOST_PERMUTATIONS, whole=True)
    snps, samples = panel.genotypes.shape
    sets, task_bytes = math.comb(snps, order), snps * samples // 2
    if sets > MOST_SETS or sets * permutations > MOST_TESTS:
        raise LimitError(
            f"Each permutation tests all {sets:.2g} sets, {sets * permutations:.2g} in all; the "
            f"limits are {MOST_SETS:.0e} and {MOST_TESTS:.0e}. Leave out --permutations to use "
            "the Bonferroni bound, or test fewer SNPs."
        )
    if 2 * task_bytes > memory_budget():
        raise LimitError(
            f"Permutations hold all genotypes at once, {2 * task_bytes / 1e9:.1f} GB here. Raise "
            "--memory-limit, or leave out --permutations."
        )
    return task_bytes


def permuted(is_case: np.ndarray, stratum: np.ndarray, seed: int, number: int) -> np.ndarray:
    """Return the classes of one permutation."""
    keys = generator(seed, "permutation", number).random(len(is_case))
    classes = np.empty_like(is_case)
    classes[np.argsort(stratum, kind="stable")] = is_case[np.lexsort([keys, stratum])]
    return classes


def _scan_some(
    numbers: range,
    scan: Scan,
    bits: np.ndarray,
    is_case: np.ndarray,
    stratum: np.ndarray,
    order: int,
    seed: int,
) -> np.ndarray:
    return scan(bits, np.array([permuted(is_case, stratum, seed, n) for n in numbers]), order)


def _least_associations(bits: np.ndarray, classes: np.ndarray, order: int) -> np.ndarray:
    return np.array([least_association_log_p(bits, is_case, order) for is_case in classes])
