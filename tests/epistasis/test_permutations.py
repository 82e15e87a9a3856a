import numpy as np
import pytest

from daskbio import epistasis
from daskbio.epistasis import permutations
from daskbio.epistasis.filters import apply_filters
from daskbio.epistasis.study import prepare

STUDY = epistasis.simulate(3, effect=1.0, snps=30, cases=200, controls=300, missing=0.02)


def minima(study, order, count):
    with prepare(apply_filters(study)) as prepared:
        return permutations.permutation_minima(prepared, order, count, 0)


def test_classes_move_only_within_strata():
    stratum = np.arange(300) % 3
    is_case = (np.arange(300) % 7 < 2 * stratum).astype(np.uint8)
    first, second = (permutations.permuted(is_case, stratum, 0, number) for number in (0, 1))
    assert np.bincount(stratum, first).tolist() == np.bincount(stratum, is_case).tolist()
    assert (first != is_case).any() and (first != second).any()


@pytest.mark.parametrize("order", [2, 3])
def test_each_minimum_is_that_of_a_scan_of_the_shuffled_study(order):
    classes = STUDY["phenotype"].values
    for number, least in enumerate(minima(STUDY, order, 3)):
        shuffled = permutations.permuted(classes, 0 * classes, 0, number)
        result = epistasis.scan(STUDY.assign(phenotype=("sample", shuffled)), order=order)
        assert np.exp(least) == pytest.approx(float(result["association_p_test"].min()))


def test_copies_of_snps_cost_less_than_under_bonferroni():
    copies = epistasis.from_arrays(np.tile(STUDY["genotype"], (8, 1)), STUDY["phenotype"])
    bonferroni = np.log(0.1 / (4 * 240 * 239 / 2))
    assert np.quantile(minima(copies, 2, 100), 0.1) > bonferroni + np.log(15)


def test_shuffling_within_strata_keeps_the_signal_of_structure():
    random = np.random.default_rng(0)
    stratum = np.arange(600) % 2
    calls = random.binomial(2, 0.15 + 0.3 * stratum, (12, 600))
    classes = random.random(600) < 0.25 + 0.5 * stratum
    within = minima(epistasis.from_arrays(calls, classes, stratum=stratum), 2, 20)
    assert within.max() < minima(epistasis.from_arrays(calls, classes), 2, 20).min()


def test_permutations_are_the_same_wherever_they_run(cluster, resumed, monkeypatch):
    monkeypatch.setattr(permutations, "_MOST_PER_TASK", 7)

    def scan(**run):
        return epistasis.scan(STUDY, permutations=39, **run)

    expected = scan(threads=1)
    assert expected["association_p_adjusted"][0] == pytest.approx(1 / 40)
    for result in (scan(threads=2), scan(scheduler=cluster), resumed(scan, saves=3)):
        assert result.identical(expected)
