import itertools
import math

import numpy as np
import pytest
from scipy.special import expit

from daskbio import epistasis
from daskbio.core.errors import InputError
from daskbio.epistasis import foraging
from daskbio.epistasis.statistics import cell_genotypes
from tests.epistasis.reference import significant


def all_carriers(order, snps):
    is_exposed = cell_genotypes(order).all(axis=1).reshape((3,) * order)
    return epistasis.simulate(
        expit(4.0 * is_exposed - 2), maf=0.3, snps=snps, controls=8000, cases=4000
    )


def test_a_sufficient_budget_is_a_scan():
    study = all_carriers(3, 30)
    found, scanned = epistasis.search(study, order=3), epistasis.scan(study, order=3)
    assert found.equals(scanned)
    assert (found.attrs["method"], found.attrs["coverage"]) == ("exhaustive", 1)


@pytest.mark.parametrize(("order", "snps", "budget"), [(3, 400, 50_000), (4, 200, 60_000)])
def test_ants_follow_lower_order_signal(order, snps, budget):
    study = all_carriers(order, snps)
    result = epistasis.search(study, order=order, budget=budget, top=5)
    assert significant(result) == [set(study.attrs["causal"])]
    assert result.attrs["sets_tested"] <= budget
    assert result.attrs["sets_total"] == math.comb(result.sizes["variant"], order)
    least = result.interaction_p[0] * result.attrs["sets_total"]
    assert result.interaction_p_adjusted[0] >= 0.999 * least
    assert any("corrects for all" in note for note in result.attrs["notes"])


def test_strong_snps_get_the_associations_that_a_scan_gives_them():
    study = all_carriers(3, 100)
    found = epistasis.search(study, order=3, budget=40_000, top=0)
    scanned = epistasis.scan(study, order=3, top=0)
    assert found.sizes["association"] == 15
    assert found.association_variant.equals(scanned.association_variant)


@pytest.mark.parametrize("frequencies", [(0.2, 0.3, 0.4), (0.3, 0.2, 0.4), (0.4, 0.3, 0.2)])
def test_one_weak_snp_leads_to_its_triple_whatever_its_rank(frequencies):
    rng = np.random.default_rng(0)
    calls = rng.binomial(2, np.r_[frequencies, rng.uniform(0.1, 0.5, 297)][:, None], (300, 4000))
    centred = (calls[:3] > 0) - (calls[:3] > 0).mean(axis=1, keepdims=True)
    is_case = rng.random(4000) < expit(4 * centred.prod(axis=0) + 0.35 * centred[0])
    result = epistasis.search(epistasis.from_arrays(calls, is_case), order=3, budget=150_000)
    assert significant(result) == [{"snp1", "snp2", "snp3"}]
    for kind in ("interaction", "association"):
        assert (np.diff(result[f"{kind}_variant"], axis=1) > 0).all()


@pytest.mark.parametrize(("order", "budget"), [(2, 300), (3, 4000), (4, 20_000), (5, 40)])
def test_coverage_is_the_share_of_distinct_sets(order, budget, monkeypatch):
    held, focal, sweep_ants, sweep_around = [], [], foraging._sweep_ants, foraging.sweep_around

    def note_ants(study, quota, ants, *rest):
        held.extend(map(frozenset, ants) if quota.order == order else ())
        return sweep_ants(study, quota, ants, *rest)

    def note_focal(study, quota, snps):
        focal.extend(snps if quota.order == order else ())
        return sweep_around(study, quota, snps)

    monkeypatch.setattr(foraging, "_sweep_ants", note_ants)
    monkeypatch.setattr(foraging, "sweep_around", note_focal)
    result = epistasis.search(epistasis.simulate(0, snps=32), order=order, budget=budget, min_maf=0)
    sets = {ant | {snp} for ant, snp in itertools.product(held, range(32)) if snp not in ant}
    sets |= {frozenset(s) for s in itertools.combinations(range(32), 3) if set(s) & set(focal)}
    assert len(set(held)) == len(held)
    assert len(held) * (33 - order) + len(focal) * math.comb(31, 2) <= budget
    assert result.attrs["sets_tested"] == pytest.approx(len(sets), rel=0.03)
    assert (np.diff(result.association_variant, axis=1) > 0).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"budget": 0}, "budget must be"),
        ({"budget": 10}, "too small"),
        ({"method": "bees"}, "method must be"),
        ({"pacoifs": object()}, "only with --method pacoifs"),
    ],
)
def test_bad_options_name_their_cause(options, words):
    with pytest.raises(InputError, match=words):
        epistasis.search(all_carriers(3, 30), order=3, **options)
