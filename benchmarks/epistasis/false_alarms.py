"""How often a study without any interaction gets a significant one, with no options set."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import numpy as np
import xarray as xr
from scipy.special import expit

from benchmarks.harness import Row, case, data
from daskbio import epistasis
from daskbio.epistasis.statistics import count_tables, interaction_tests
from daskbio.epistasis.study import pack

STUDIES = 200
MOST_ALARMS = 0.08
LOW = np.log(1e-4)
SNPS_BY_ORDER = {2: 100, 3: 40, 4: 20, 5: 12}
WITHOUT_ASSOCIATIONS = mock.patch("daskbio.epistasis.verdict.refit_associations", return_value=0.0)
"""Spares the many refits of associations under a confounder. Interactions do not depend on them."""


def no_effect(seed: int, snps: int = 1000, cases: int = 1000) -> xr.Dataset:
    return epistasis.simulate(
        0, cases=cases, controls=2000 - cases, snps=snps, seed=seed, threads=1
    )


def few_cases(seed: int, snps: int = 1000) -> xr.Dataset:
    return no_effect(seed, snps, cases=100)


@functools.cache
def real_genotypes(name: str) -> xr.Dataset:
    return epistasis.read(data(f"epistasis/{name}.bed")).compute()


def main_effect(seed: int, snps: int = 1000, name: str = "hapmap_chr10_a") -> xr.Dataset:
    """Give one common SNP in a stretch of real genotypes an odds ratio of 2 per allele."""
    rng, whole = np.random.default_rng(seed), real_genotypes(name)
    rarity = np.empty(0)
    while (rarity < 0.88).sum() < snps // 2:  # Enough SNPs must pass the frequency filter.
        start = rng.integers(max(1, whole.sizes["variant"] - snps))
        study = whole.isel(variant=slice(start, start + snps))
        calls = np.ma.masked_less(study["genotype"].values, 0)
        rarity = np.abs(calls.mean(axis=1) - 1)
    causal = calls[rng.choice(np.flatnonzero((rarity < 0.6) | (rarity == rarity.min())))]
    risk = expit(np.log(2) * (causal - causal.mean()).filled(0))
    return study.assign(phenotype=("sample", (rng.random(len(risk)) < risk).astype(np.int8)))


def two_populations(seed: int, snps: int = 200, fst: float = 0.1) -> xr.Dataset:
    """Draw Balding-Nichols populations with risks of 0.25 and 0.75."""
    rng, population = np.random.default_rng(seed), np.arange(2000) % 2
    ancestral = rng.uniform(0.1, 0.5, (snps, 1)) * np.ones(2)
    frequencies = rng.beta(ancestral * (1 / fst - 1), (1 - ancestral) * (1 / fst - 1))
    alleles = rng.random((2, snps, 2000), np.float32) < frequencies[:, population]
    is_case = rng.random(2000) < 0.25 + 0.5 * population
    return epistasis.from_arrays(alleles.sum(axis=0, dtype=np.int8), is_case)


def real_populations(seed: int, snps: int = 200) -> xr.Dataset:
    """Give the two HapMap populations risks of 0.25 and 0.75, and do not name them."""
    rng, whole = np.random.default_rng(seed), real_genotypes("hapmap_chr10_a")
    lines = data("epistasis/hapmap_chr10_a.strata.tsv").read_text().splitlines()[1:]
    risk = np.array([0.25 if "CEU" in line.split("\t") else 0.75 for line in lines])
    study = whole.isel(variant=np.sort(rng.choice(whole.sizes["variant"], snps, replace=False)))
    return study.assign(phenotype=("sample", (rng.random(len(risk)) < risk).astype(np.int8)))


KINDS: dict[str, Callable[..., xr.Dataset]] = {
    "No effect": no_effect,
    "5% cases": few_cases,
    "One main effect in real LD (HapMap)": main_effect,
    "Two simulated populations": two_populations,
}
MORE_KINDS: dict[str, Callable[..., xr.Dataset]] = {
    "One main effect in real LD (lactase region)": functools.partial(
        main_effect, snps=100, name="1000g_lct"
    ),
    "Two close populations (Fst 0.01)": functools.partial(two_populations, fst=0.01),
    "Two real populations": functools.partial(real_populations, snps=60),
    "Two simulated populations, few SNPs": functools.partial(two_populations, snps=30),
}


def verdict_on(study: xr.Dataset, order: int, budget: float = 1e9) -> xr.Dataset:
    """Leave out the other sets and the calibration plot, which cost most and change no verdict."""
    with mock.patch("daskbio.epistasis.result._CALIBRATION_DRAWS", 1):
        return epistasis.search(study, order=order, budget=budget, top=0, threads=1)


def alarm_row(name: str, results: Iterator[xr.Dataset], with_associations: bool) -> Row:
    interactions, associations = np.mean(
        [(r.interaction_significant.any(), r.association_significant.any()) for r in results],
        axis=0,
    )
    text = f"{interactions:.1%}" + f" (associations {associations:.1%})" * with_associations
    return Row(name, text, "", "at most 8%", interactions <= MOST_ALARMS)


@case(large=True)
def false_alarms(scratch: Path) -> Iterator[Row]:
    for name, draw in KINDS.items():
        results = (epistasis.scan(draw(seed), threads=1) for seed in range(STUDIES))
        yield alarm_row(name, results, "main effect" not in name)


@case(large=True)
def harder_false_alarms(scratch: Path) -> Iterator[Row]:
    for name, draw in MORE_KINDS.items():
        results = (verdict_on(draw(seed), 2) for seed in range(STUDIES))
        yield alarm_row(name, results, "main effect" not in name)


@case(large=True)
def high_order_false_alarms(scratch: Path) -> Iterator[Row]:
    for order in (3, 4, 5):
        for name, draw in KINDS.items():
            snps, is_null = SNPS_BY_ORDER[order], draw in (no_effect, few_cases)
            with nullcontext() if is_null else WITHOUT_ASSOCIATIONS:
                results = (verdict_on(draw(seed, snps), order) for seed in range(STUDIES))
                yield alarm_row(f"Order {order}, {snps} SNPs: {name}", results, is_null)
    for order, snps in SNPS_BY_ORDER.items():
        draws = zip(range(STUDIES, 2 * STUDIES), itertools.cycle(KINDS.values()))
        budget = math.comb(snps, order) // 3
        with WITHOUT_ASSOCIATIONS:
            results = (verdict_on(draw(seed, snps), order, budget) for seed, draw in draws)
            yield alarm_row(f"Ants, order {order}, {snps} SNPs: the four kinds", results, False)


@case(large=True)
def tails(scratch: Path) -> Iterator[Row]:
    """Compare the number of null sets below p = 1e-4 with the number expected."""
    rng = np.random.default_rng(0)
    for order, draws in ((2, 1_000_000), (3, 1_000_000), (4, 400_000), (5, 100_000)):
        for cases in (1000, 100):
            study = no_effect(order, 4000, cases)
            bits, below = pack(study["genotype"].values), np.zeros(3)
            for _ in range(draws // 20_000):
                sets, status = rng.integers(4000, size=(20_000, order)), study["phenotype"].values
                tests = interaction_tests(count_tables(bits, rng.permutation(status), sets), LOW)
                is_low = np.array([tests.log_p, tests.calibrated_log_p]) < LOW
                below += *is_low.sum(axis=1), 1e-4 * np.count_nonzero(tests.df)
            plain, calibrated, expected = below
            text = f"{calibrated / expected:.2f}x (plain {plain / expected:.2f}x)"
            yield Row(f"Order {order}, {cases:,} cases of 2,000; {expected:.0f} expected", text)
