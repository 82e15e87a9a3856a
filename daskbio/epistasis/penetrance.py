"""Disease models: the risk of each combination of genotypes."""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from daskbio.core.errors import InputError, check_number

_COPIES = np.arange(3)
EXPONENTS = {
    1: np.add.outer(_COPIES, _COPIES),
    2: np.multiply.outer(_COPIES, _COPIES),
    3: np.multiply.outer(_COPIES > 0, _COPIES > 0).astype(int),
}
"""By Marchini model, the power of the odds ratio for each pair of genotypes."""

_LOG_ODDS_RANGE = 30.0


def marchini(
    model: int, *, maf: float = 0.2, prevalence: float = 0.1, effect: float | None = None
) -> np.ndarray:
    """Return the penetrance table of one of the two-locus models of Marchini et al. (2005).

    The odds of disease are ``A * (1 + theta) ** e``. Model 1 has ``e = g1 + g2``, which is no
    interaction on the logit scale; model 2 has ``e = g1 * g2``; model 3 has ``e = 1`` where both
    loci carry the minor allele, and 0 elsewhere.

    Parameters
    ----------
    model
        1, 2 or 3.
    maf
        Minor allele frequency of both loci.
    prevalence
        Risk in the population.
    effect
        Odds ratio of a heterozygote at one locus alone, less 1. By default 0.3 for model 1 and
        0.2 for the others.

    Returns
    -------
    numpy.ndarray
        The risk for each pair of genotypes, 3 x 3.
    """
    from scipy.optimize import brentq

    if model not in EXPONENTS:
        raise InputError(f"There is no Marchini model {model!r}; they are 1, 2 and 3.")
    effect = (0.3 if model == 1 else 0.2) if effect is None else effect
    check_number("maf", maf, 0.001, 0.5)
    check_number("prevalence", prevalence, 1e-6, 1 - 1e-6)
    check_number("effect", effect, 0)
    weights = genotype_frequencies([maf])

    def risks(baseline: float, slope: float) -> np.ndarray:
        return 1 / (1 + np.exp(-baseline - slope * EXPONENTS[model]))

    def at_prevalence(slope: float) -> np.ndarray:
        baseline = brentq(
            lambda guess: weights @ risks(guess, slope) @ weights - prevalence,
            -5 * _LOG_ODDS_RANGE,
            _LOG_ODDS_RANGE,
        )
        return risks(baseline, slope)

    def excess_effect(slope: float) -> float:
        none, one, _ = at_prevalence(slope) @ weights
        return one * (1 - none) - (1 + effect) * none * (1 - one)

    if effect == 0:
        return at_prevalence(0)
    # The marginal effect need not rise for ever, so take the first slope that reaches it.
    enough = next((s for s in np.geomspace(0.1, _LOG_ODDS_RANGE, 20) if excess_effect(s) > 0), None)
    if enough is None:
        raise InputError(
            f"Model {model} cannot have an effect of {effect:g} at maf {maf:g} and prevalence "
            f"{prevalence:g}. Choose a smaller effect."
        )
    return at_prevalence(brentq(excess_effect, 0, enough))


def genotype_frequencies(mafs: ArrayLike) -> np.ndarray:
    """Return the Hardy-Weinberg frequency of each combination of genotypes at unlinked loci."""
    loci = [np.array([(1 - q) ** 2, 2 * q * (1 - q), q**2]) for q in np.asarray(mafs)]
    return reduce(np.multiply.outer, loci)


def checked_table(table: ArrayLike) -> np.ndarray:
    """Return a penetrance table as an array, or say why it is none."""
    risks = np.asarray(table, np.float64)
    if set(risks.shape) != {3}:
        raise InputError(f"A penetrance table has the shape 3 x 3 x ..., not {risks.shape}.")
    if not ((risks >= 0) & (risks <= 1)).all():
        raise InputError("A penetrance table holds risks from 0 to 1.")
    if risks.max() == 0 or risks.min() == 1:
        raise InputError("The penetrance table must allow both cases and controls.")
    return risks
