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


@pytest.mark.parametrize(("order", "budget"), [(2, 300), (3, 4000), (4, 20_000), (5, 40)])
def test_coverage_is_the_share_of_distinct_sets(order, budget, monkeypatch):
    held, sweep_ants = [], foraging._sweep_ants

    def note_ants(study, quota, ants, *rest):
        held.extend(map(frozenset, ants) if quota.order == order else ())
        return sweep_ants(study, quota, ants, *rest)

    monkeypatch.setattr(foraging, "_sweep_ants", note_ants)
    result = epistasis.search(epistasis.simulate(0, snps=32), order=order, budget=budget, min_maf=0)
    sets = {ant | {snp} for ant, snp in itertools.product(held, range(32)) if snp not in ant}
    assert len(set(held)) == len(held)
    assert len(held) * (33 - order) <= budget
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
