"""Plain versions of the tables and tests, on a logistic model with a full design matrix."""

import functools
import itertools

import numpy as np
from scipy.special import expit, xlogy


def random_calls(rng, snps, samples, missing=0.0, least_maf=0.1):
    calls = rng.binomial(2, rng.uniform(least_maf, 0.5, (snps, 1)), (snps, samples)).astype(np.int8)
    calls[rng.random(calls.shape) < missing] = -1
    return calls


def table_of(calls, is_case):
    called = (calls >= 0).all(axis=0)
    digits = np.vstack([is_case, calls])[:, called]
    shape = (2, *[3] * len(calls))
    return np.bincount(np.ravel_multi_index(digits, shape), minlength=np.prod(shape)).reshape(2, -1)


def lower_order_design(calls):
    indicators = [[np.ones(len(row)), row == 1, row == 2] for row in calls]
    kinds = [kind for kind in itertools.product(range(3), repeat=len(calls)) if 0 in kind]
    terms = ([own[level] for own, level in zip(indicators, kind, strict=True)] for kind in kinds)
    return np.column_stack([functools.reduce(np.multiply, term) for term in terms])


def fit(design, cases, sizes):
    """Return the deviance against the saturated model, and the fitted risks."""

    def deviance(logits):
        controls = sizes - cases
        saturated = xlogy(cases, cases / sizes) + xlogy(controls, controls / sizes)
        return 2 * (saturated + sizes * np.logaddexp(0, logits) - cases * logits).sum()

    logits = np.zeros(len(cases))
    for _ in range(60):
        risks = expit(logits)
        roots = np.sqrt(np.maximum(sizes * risks * (1 - risks), 1e-12))
        step = design @ np.linalg.lstsq(design * roots[:, None], (cases - sizes * risks) / roots)[0]
        step /= max(1, np.abs(step).max() / 2)
        while deviance(logits + step) > deviance(logits) + 1e-9:
            step /= 2
        logits += step
    return deviance(logits), expit(logits)


def interaction(table):
    """Return the likelihood ratio, its df and the product's score."""
    order = round(np.log(table.shape[1]) / np.log(3))
    occupied = table.any(axis=0)
    genotypes = np.array(list(itertools.product(range(3), repeat=order)))[occupied].T
    design, cases, sizes = lower_order_design(genotypes), table[1, occupied], table.sum(0)[occupied]
    deviance, risks = fit(design, cases, sizes)
    roots = np.sqrt(np.maximum(sizes * risks * (1 - risks), 1e-12))
    residuals, product = (cases - sizes * risks) / roots, genotypes.prod(axis=0) * roots
    product -= (design * roots[:, None]) @ np.linalg.lstsq(design * roots[:, None], product)[0]
    score = (product @ residuals) ** 2 / max(product @ product, 1e-6)
    return deviance, len(cases) - np.linalg.matrix_rank(design), score


def significant(result, kind="interaction"):
    snps = result[f"{kind}_snp"].values[result[f"{kind}_significant"].values]
    return [set(row) for row in snps]
