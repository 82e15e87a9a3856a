import math

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from daskbio import epistasis
from daskbio.core.errors import InputError, LimitError
from daskbio.epistasis import correction, shortlist
from tests.epistasis import reference
from tests.epistasis.reference import random_calls, significant

PAIR = {"snp1", "snp2"}


def drawn(rng, log_odds):
    return rng.random(len(log_odds)) < expit(log_odds)


def interacting(seed=0, snps=30, samples=2000):
    rng = np.random.default_rng(seed)
    calls = random_calls(rng, snps, samples)
    calls[:2] = rng.binomial(2, 0.35, (2, samples))
    return rng, calls, drawn(rng, 1.2 * (calls[0] - 0.7) * (calls[1] - 0.7))


def test_rows_are_ordered_and_corrected_by_tier():
    result = epistasis.scan(epistasis.simulate(2, snps=300, effect=0.6), top=40)
    rows = epistasis.tables(result)["interactions"]
    assert len(rows) == 40 + rows.significant.sum()
    assert rows.equals(rows.sort_values(["p_adjusted", "p"]))
    assert rows.p.to_numpy() == pytest.approx(stats.chi2.sf(rows.statistic, rows.df))
    best = rows.iloc[0]
    assert (best.tier, best.significant) == (20, True)
    expected = max(best.p_trend, best.p_refit) * 2 * 3 * math.comb(20, 2)
    assert best.p_adjusted == pytest.approx(expected, rel=1e-6, abs=0)


def test_top_changes_no_verdict():
    study = epistasis.simulate(3, snps=300, effect=0.6)
    none, many = (epistasis.scan(study, top=top) for top in (0, 500))
    assert significant(none) == significant(many) != []
    assert none.interaction_significant.all()
    assert none.association_significant.all()


def test_main_effects_are_an_association_and_no_interaction():
    study = epistasis.simulate(1, snps=300, effect=0.8)
    result = epistasis.scan(study)
    assert significant(result) == []
    assert significant(result, "association")[0] == set(study.attrs["causal"])
    assert result.association_test[0] == "additive"
    assert result.association_gain[0] > 50 > result.association_gain[1:].max()
    assert len(significant(result, "association")) <= 2 * shortlist.MOST_PARTNERS


def test_the_counted_allele_changes_nothing():
    _, calls, is_case = interacting()
    first, second = (epistasis.scan(epistasis.from_arrays(c, is_case)) for c in (calls, 2 - calls))
    for kind in ("interaction", "association"):
        assert epistasis.tables(first)[f"{kind}s"].equals(epistasis.tables(second)[f"{kind}s"])


def test_refit_matches_a_logistic_regression():
    rng, calls, is_case = interacting()
    age = rng.normal(50, 10, 2000) + 5 * is_case
    age[:30], calls[0, 30:50] = np.nan, -1
    covariates = np.column_stack([age, 2 * age + 1, np.ones(2000)])
    names = ["age", "twice", "constant"]
    study = epistasis.from_arrays(calls, is_case, covariates=covariates, covariate_names=names)
    result = epistasis.scan(study)
    pair, cases = calls[:2, 50:], is_case[50:] * 1.0
    null = np.column_stack([reference.lower_order_design(pair), age[50:]])
    without, within = (
        reference.fit(design, cases, np.ones(1950))[0]
        for design in (null, np.c_[null, pair.prod(0)])
    )
    assert math.log(result.interaction_p_refit[0]) == pytest.approx(
        stats.chi2.logsf(without - within, 1)
    )
    assert result.interaction_n[0] == 1980
    assert result.attrs["dropped"]["samples without every covariate (in refits only)"] == 30
    assert any("twice, constant" in note for note in result.attrs["notes"])


def test_a_covariate_explains_an_interaction_away():
    rng, calls, _ = interacting()
    exposure = (calls[0] - 0.7) * (calls[1] - 0.7) + rng.normal(0, 0.5, 2000)
    is_case = drawn(rng, 1.5 * exposure)
    assert significant(epistasis.scan(epistasis.from_arrays(calls, is_case))) == [PAIR]
    result = epistasis.scan(epistasis.from_arrays(calls, is_case, covariates=exposure))
    assert significant(result) == significant(result, "association") == []
    assert any("did not hold up" in note for note in result.attrs["notes"])


@pytest.mark.parametrize("has_positions", [True, False])
def test_two_tags_of_one_causal_snp_do_not_interact(has_positions):
    rng = np.random.default_rng(0)
    tags = rng.random((2, 2, 4000)) < 0.5
    calls = np.vstack([tags.sum(axis=1), tags.all(axis=0).sum(axis=0), random_calls(rng, 30, 4000)])
    places = {"chrom": ["1"] * 33, "position": 1 + 1000 * np.arange(33)} if has_positions else {}
    study = epistasis.from_arrays(calls, drawn(rng, 1.5 * (calls[2] - 0.5)), **places)
    result = epistasis.scan(study)
    row = result.isel(interaction=int(result.interaction_log10_p.argmin("interaction")))
    assert (set(row.interaction_snp.values), row.interaction_leads) == (PAIR, "snp3")
    assert row.interaction_p < 1e-10
    assert row.interaction_linked == has_positions
    assert significant(result) == []


@pytest.mark.parametrize("snps", [30, 80])
def test_populations_are_found_and_adjusted_for(snps):
    rng, population = np.random.default_rng(0), np.arange(1000) % 2
    frequencies = rng.uniform(0.05, 0.95, (snps, 2))[:, population]
    calls = rng.binomial(2, frequencies)
    is_case = rng.random(1000) < 0.2 + 0.6 * population
    study = epistasis.from_arrays(calls, is_case)
    found = epistasis.scan(study, top=5)
    named = epistasis.scan(epistasis.from_arrays(calls, is_case, stratum=population), components=0)
    assert (found.attrs["components"], named.attrs["components"]) == (1, 0)
    for result in (found, named):
        assert result.association_p.min() < 1e-30
        assert significant(result) == significant(result, "association") == []


def test_a_true_pair_survives_the_adjustment_for_three_populations():
    rng, population = np.random.default_rng(0), np.arange(3000) % 3
    calls = rng.binomial(2, rng.uniform(0.1, 0.9, (60, 3))[:, population])
    is_case = drawn(rng, np.array([-1.5, 1.5, 0])[population] + (calls[0] - 1) * (calls[1] - 1))
    result = epistasis.scan(epistasis.from_arrays(calls, is_case), top=0)
    assert (result.attrs["components"], significant(result)) == (2, [PAIR])
    assert all(snps & PAIR for snps in significant(result, "association"))


@pytest.mark.parametrize("is_named", [True, False])
def test_an_effect_in_one_population_is_no_interaction_with_its_markers(is_named):
    rng, population = np.random.default_rng(0), np.arange(3000) % 2
    calls = rng.binomial(2, rng.uniform(0.1, 0.9, (60, 2))[:, population])
    calls[0] = rng.binomial(2, 0.4, 3000)
    is_case = drawn(rng, 1.2 * population * (calls[0] - 0.8))
    study = epistasis.from_arrays(calls, is_case, stratum=population if is_named else None)
    result = epistasis.scan(study, components=0 if is_named else None)
    assert result.interaction_p.min() < 1e-8
    assert significant(result) == []


def test_components_are_used_only_if_needed_or_asked_for():
    study = epistasis.from_arrays(*interacting(snps=200)[1:])
    assert epistasis.scan(study).attrs["components"] == 0
    result = epistasis.scan(study, components=3)
    assert (result.attrs["components"], significant(result)) == (3, [PAIR])


def test_proxies_share_a_clump_and_output_stays_bounded(monkeypatch):
    rng, calls, is_case = interacting(snps=4)
    is_case = drawn(rng, 1.2 * ((calls[:4:2] - 0.7) * (calls[1:4:2] - 0.7)).sum(axis=0))
    copies = np.repeat(calls, 8, axis=0)
    noisy = np.where(rng.random(copies.shape) < 0.02, rng.permuted(copies, axis=1), copies)
    study = epistasis.from_arrays(
        noisy, is_case, chrom=np.arange(32) // 8 + 1, position=1 + np.arange(32)
    )
    result = epistasis.scan(study, top=5)
    is_hit = result.interaction_significant.values
    assert np.bincount(result.interaction_clump).tolist() == [5, 64, 64]
    loci = result.interaction_variant.values[is_hit, 0] // 16
    assert len(set(zip(loci, result.interaction_clump.values[is_hit], strict=True))) == 2

    monkeypatch.setattr(shortlist, "MOST_HITS", 10)
    cut = epistasis.scan(study, top=5)
    assert 10 <= cut.interaction_significant.sum() <= 25
    assert any("128 sets passed" in note for note in cut.attrs["notes"])


def test_proxies_of_one_pair_do_not_crowd_out_another(monkeypatch):
    rng = np.random.default_rng(0)
    calls = rng.binomial(2, 0.35, (250, 3000))
    products = (calls[:4:2] - 0.7) * (calls[1:4:2] - 0.7)
    is_case = drawn(rng, 1.5 * products[0] + 0.8 * products[1])
    calls[4:34] = np.repeat(calls[:2], 15, axis=0)
    # The tiers of strong SNPs have lists of their own.
    monkeypatch.setattr(correction, "_TIER_SIZES", ())
    monkeypatch.setattr(shortlist, "MOST_HITS", 140)
    result = epistasis.scan(epistasis.from_arrays(calls, is_case), top=0, components=0)
    assert significant(result)[-1] == {"snp3", "snp4"}
    assert 140 < len(significant(result)) <= 175
    assert any("257 sets passed" in note for note in result.attrs["notes"])


def test_refit_with_a_lead_matches_a_logistic_regression():
    rng, calls, _ = interacting()
    calls[2] = np.where(rng.random(2000) < 0.5, calls[0], rng.binomial(2, 0.35, 2000))
    is_case = drawn(rng, (calls[0] - 0.7) * (calls[1] - 0.7) + calls[2] - 0.7)
    calls[2, :40] = -1
    result = epistasis.scan(epistasis.from_arrays(calls, is_case))
    pair, lead, cases = calls[:2, 40:], calls[2, 40:], is_case[40:] * 1.0
    null = np.column_stack([reference.lower_order_design(pair), lead, lead == 1])
    without, within = (
        reference.fit(design, cases, np.ones(1960))[0]
        for design in (null, np.c_[null, pair.prod(0)])
    )
    assert result.interaction_leads[0] == "snp3"
    assert math.log(result.interaction_p_refit[0]) == pytest.approx(
        stats.chi2.logsf(without - within, 1)
    )


def test_empty_cells_lower_the_degrees_of_freedom():
    rng, calls, is_case = interacting()
    calls[1, (calls[0] == 2) & (calls[1] == 2)] = -1
    study = epistasis.from_arrays(calls, is_case, covariates=rng.normal(size=2000))
    result = epistasis.scan(study)
    assert (significant(result), result.interaction_df[0]) == ([PAIR], 3)


def test_haplotypes_have_one_degree_of_freedom():
    rng = np.random.default_rng(0)
    calls = rng.integers(2, size=(20, 1000))
    result = epistasis.scan(epistasis.from_arrays(calls, drawn(rng, 2 * (calls[0] ^ calls[1]) - 1)))
    assert significant(result) == [PAIR]
    assert (result.interaction_df == 1).all()


@pytest.mark.parametrize(("order", "snps"), [(2, 60), (3, 20), (4, 10)])
def test_null_studies_rarely_raise_an_alarm(order, snps):
    studies = (epistasis.simulate(0, cases=100, controls=500, snps=snps, seed=s) for s in range(40))
    assert sum(bool(significant(epistasis.scan(s, order=order, top=0))) for s in studies) <= 3


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"order": 6}, LimitError, "above the limit of 5"),
        ({"order": 1}, InputError, "order must be"),
        ({"order": 5}, InputError, "at least 5 SNPs"),
        ({"order": 4}, InputError, "too sparse"),
        ({"alpha": 0}, InputError, "alpha must be"),
        ({"top": -1}, InputError, "top must be"),
        ({"permutations": 5}, InputError, "nothing can be significant"),
    ],
)
def test_bad_options_name_their_cause(options, error, words):
    study = epistasis.from_arrays(*interacting(snps=4, samples=60)[1:])
    with pytest.raises(error, match=words):
        epistasis.scan(study, **options)


def test_useless_covariates_are_refused():
    _, calls, is_case = interacting()
    for covariate, words in (
        (is_case, "determine"),
        (np.where(is_case, np.nan, 1), "both classes"),
    ):
        with pytest.raises(InputError, match=words):
            epistasis.scan(epistasis.from_arrays(calls, is_case, covariates=covariate))


def test_tables_without_a_testable_interaction_are_reported():
    _, calls, is_case = interacting()
    result = epistasis.scan(epistasis.from_arrays(calls[[0, 0]], is_case))
    assert result.sizes["interaction"] == 0
    assert any("too sparse" in note for note in result.attrs["notes"])


def test_a_long_scan_says_so_before_it_starts():
    study = epistasis.simulate(0, cases=200, controls=200, snps=3000)
    with pytest.raises(UserWarning, match=r"about \d+ days"):
        epistasis.scan(study, order=4)
    with pytest.raises(LimitError, match=r"years.*`search`"):
        epistasis.scan(study, order=5)


@pytest.mark.parametrize("sets", [[], ["snp1", "snp2"], [["snp1", "snp1"]], [["snp1", "absent"]]])
def test_evaluate_refuses_what_is_no_set(sets):
    with pytest.raises(InputError, match=r"sets must be|absent"):
        epistasis.evaluate(epistasis.from_arrays(*interacting()[1:]), sets)
