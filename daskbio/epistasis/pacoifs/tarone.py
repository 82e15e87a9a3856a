"""Tarone's threshold: Bonferroni over only the patterns that could be significant."""

import math
from collections.abc import Iterator
from typing import Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import LimitError, check_choice, check_number
from daskbio.core.execution import RunOptions, operation
from daskbio.core.tasks import run_task
from daskbio.epistasis.calls import Genotypes
from daskbio.epistasis.pacoifs.common import testable
from daskbio.epistasis.pacoifs.patterns import CODINGS, minimum_p_value
from daskbio.epistasis.reading import StudyLike

MOST_PATTERNS = 2_000_000


@operation
def tarone_threshold(
    genotypes: StudyLike,
    *,
    order: int = 2,
    alpha: float = 0.01,
    coding: str = "genotype",
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Find a threshold for patterns from their minimum attainable p-values, as LAMP does.

    It needs no permutations, and suits small studies, where most patterns are too rare to
    matter. Patterns that the same samples show count once.

    Parameters
    ----------
    genotypes
        A study, or anything that `read` takes.
    order
        The most SNPs in a pattern.
    alpha
        Family-wise error rate.
    coding
        As for `pattern_tests`.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        ``least_support``; the number of ``patterns`` that have it, by which their p-values are
        multiplied; and ``threshold``, which is `alpha` over that number.
    """
    check_choice("coding", coding, CODINGS)
    check_number("alpha", alpha, 0, 1, exclusive=True)
    _, panel = testable(genotypes, order)
    snps, samples = panel.genotypes.shape
    states = 1 if coding == "dominant" else panel.ploidy + 1
    total = sum(math.comb(snps, size) * states**size for size in range(1, order + 1))
    if total > MOST_PATTERNS:
        raise LimitError(
            f"The study has {total:.2g} patterns, and the limit is {MOST_PATTERNS:,}. "
            "Use fastwy_threshold."
        )
    supports = run_task(_supports, panel.genotypes, coding, order)
    at_least = np.cumsum(np.bincount(supports, minlength=samples + 2)[::-1])[::-1]
    cases = int(panel.is_case.sum())
    attainable = minimum_p_value(np.arange(samples + 2), cases, samples - cases)
    least = int(np.argmax(at_least * attainable <= alpha))
    patterns = int(at_least[least])
    return xr.Dataset(
        {"threshold": alpha / max(patterns, 1), "least_support": least, "patterns": patterns},
        attrs={"options": {"order": order, "alpha": alpha, "coding": coding}},
    )


def _supports(genotypes: Genotypes, coding: str, order: int) -> np.ndarray:
    """Return the size of each different set of samples that some pattern picks out."""
    items = []
    for calls in genotypes.read(slice(None)):
        states = [calls > 0] if coding == "dominant" else [calls == g for g in range(3)]
        items.append([int.from_bytes(np.packbits(state).tobytes()) for state in states])

    def extend(samples: int, start: int, room: int) -> Iterator[int]:
        for snp in range(start, len(items)):
            for shared in filter(None, (samples & state for state in items[snp])):
                yield shared
                if room > 1:
                    yield from extend(shared, snp + 1, room - 1)

    # Python's hash of an integer is a remainder, under which sets of samples often collide.
    sizes = {hash(f"{shown:x}"): shown.bit_count() for shown in extend(-1, 0, order)}
    return np.fromiter(sizes.values(), np.int64)
