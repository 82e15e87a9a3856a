import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, fisher_exact, hypergeom

from daskbio import epistasis
from daskbio.core.errors import InputError, LimitError
from daskbio.epistasis import pacoifs
from daskbio.epistasis.pacoifs import colony, common
from daskbio.epistasis.pacoifs.ants import draw_sets
from daskbio.epistasis.pacoifs.blocks import densest_blocks
from daskbio.epistasis.pacoifs.fastwy import _least_x2
from daskbio.epistasis.pacoifs.patterns import best_patterns
from daskbio.epistasis.permutations import permuted

SIGNS = np.array([1, -1, 1])
PURE_PAIR = 0.3 + 0.12 * np.outer(SIGNS, SIGNS)
PURE_TRIPLE = 0.3 + 0.15 * np.multiply.outer(np.outer(SIGNS, SIGNS), SIGNS)
SMALL = pacoifs.Tuning(ants=30, iterations=12, swaps=30, regions=100, similarity=0.45)


def study_of(model, snps, **options):
    return epistasis.simulate(model, maf=0.5, cases=600, controls=600, snps=snps, **options)


def ids(study):
    return study["variant_id"].values.tolist()


def pearson(study, *snps):
    cells = np.ravel_multi_index(study["genotype"].values[list(snps)], (3,) * len(snps))
    table = np.array([np.bincount(cells[study["phenotype"] == c], minlength=9) for c in (0, 1)])
    return chi2_contingency(table[:, table.any(axis=0)], correction=False).statistic


@given(st.integers(0, 1000))
def test_peeling_reaches_half_the_best_density(seed):
    random = np.random.default_rng(seed)
    weights = np.triu(random.poisson(2, (7, 7)) * (random.random((7, 7)) < 0.3))

    def density(blocks):
        return weights[np.ix_(blocks, blocks)].sum() / len(blocks)

    best = max(density(c) for size in range(1, 8) for c in combinations(range(7), size))
    found = density(np.flatnonzero(densest_blocks(weights)))
    assert found >= max(best / 2, density(range(7)))


def test_the_block_filter_keeps_the_blocks_of_a_pair_or_else_everything():
    study = study_of(PURE_PAIR, 1100, missing=0.02)
    blocks = {ids(study).index(name) // 50 for name in study.attrs["causal"]}
    kept = pacoifs.block_filter(study)
    assert ids(kept) == [name for at, name in enumerate(ids(study)) if at // 50 in blocks]
    assert kept.attrs["dropped"] == {"SNPs outside the densest blocks": 1000}
    assert pacoifs.block_filter(study_of(0, 200)).sizes["variant"] == 200


@pytest.mark.parametrize("seed", range(4))
def test_the_locus_filter_follows_its_definition(seed):
    study = study_of(0, 8, seed=seed)
    x2 = np.array([pearson(study, snp) for snp in range(8)])
    ranked = np.argsort(-x2)
    cut = np.argmax(x2[ranked][:-1] - x2[ranked][1:]) + 1
    pairs = [p for p in combinations(ranked[cut:], 2) if pearson(study, *p) > x2[ranked[cut]]]
    expected = sorted({*ranked[:cut], *np.ravel(pairs).astype(int)})
    assert ids(pacoifs.locus_filter(study)) == [ids(study)[at] for at in expected]


@given(st.integers(0, 1000))
def test_the_best_pattern_is_fishers_and_passes_the_screen(seed):
    random = np.random.default_rng(seed)
    table = random.poisson(random.exponential(random.choice([3, 40], (2, 1)), (2, 9))) + (seed % 2)
    cases, total = table[1].sum(), table.sum()
    tails = hypergeom.logsf(table[1] - 1, total, cases, table.sum(axis=0))
    enriched = table[1] * total > table.sum(axis=0) * cases
    best = best_patterns(table[None].astype(np.int32))
    assert best.log_p[0] == pytest.approx(tails[enriched].min(), rel=1e-9)
    x2 = chi2_contingency(table[:, table.any(axis=0)]).statistic
    assert x2 >= _least_x2(best.log_p[0], max(cases, total - cases) / total)


def test_minimum_p_values_are_those_of_the_most_extreme_table():
    expected = [fisher_exact([[x, 7 - x], [0, 8]], "greater").pvalue for x in range(8)]
    np.testing.assert_allclose(pacoifs.minimum_p_value(range(9), 7, 8), [*expected, expected[-1]])


@pytest.mark.parametrize(("order", "snps", "cases"), [(2, 150, 150), (2, 12, 280), (3, 10, 40)])
def test_fastwy_agrees_with_testing_every_pattern(order, snps, cases):
    study = epistasis.simulate(0, snps=snps, cases=cases, controls=300 - cases, missing=0.03)
    found = pacoifs.fastwy_threshold(study, order=order, alpha=0.25, permutations=8, seed=3)
    sets = list(combinations(ids(study), order))
    classes, least = study["phenotype"].values.astype(np.uint8), []
    for number in range(8):
        shuffled = study.assign(phenotype=("sample", permuted(classes, 0 * classes, 3, number)))
        least.append(float(pacoifs.pattern_tests(shuffled, sets)["p"].min()))
    np.testing.assert_allclose(found["least_p"], least, rtol=1e-9)
    assert (found["least_p"] <= found["threshold"]).sum() == 2
    support = int(found["least_support"])
    below, above = pacoifs.minimum_p_value([support, support - 1], cases, 300 - cases)
    assert below <= found["threshold"] < above


def test_the_pattern_of_the_lamplink_manual(shared):
    path = shared / "epistasis" / "lamplink_sample.ped"
    test = pacoifs.pattern_tests(path, [["rs7817762", "rs2631899", "rs1841195"]], coding="dominant")
    factor = pacoifs.tarone_threshold(path, order=4, alpha=0.05, coding="dominant")["patterns"]
    assert float(test["p"][0]) == pytest.approx(0.006993, abs=1e-6)
    assert float(test["p"][0] * factor) == pytest.approx(0.034965, abs=1e-6)


def test_the_papers_example_of_a_macs():
    sequences = np.array([[1, 0, 0, 1, 0, 1], [1, 0, 1, 0, 1, 1]])
    (holds,) = pacoifs.macs_regions(epistasis.from_arrays(sequences.T))["holds"].values
    assert sequences[0, holds].tolist() == [1, 0, 1]


def test_regions_are_where_their_samples_agree():
    study = study_of(0, 60, missing=0.1)
    regions = pacoifs.macs_regions(study, regions=20, samples=3)
    for holds, group in zip(regions["holds"].values, regions["group"].values, strict=True):
        calls = study["genotype"].values[:, np.isin(study["sample_id"], group)]
        assert calls.shape[1] == 3
        assert holds.tolist() == [len(set(row)) == 1 and row[0] >= 0 for row in calls]


@pytest.mark.parametrize("similarity", [0.25, 0.35, 0.45])
def test_chosen_regions_are_independent_and_dominate(similarity):
    regions = pacoifs.macs_regions(study_of(0, 80), regions=150)
    chosen = pacoifs.select_regions(regions, similarity=similarity)
    own, every = chosen["holds"].values, regions["holds"].values

    def alike(others):
        both, either = own[:, None] & others, own[:, None] | others
        return both.sum(axis=2) / either.sum(axis=2) > similarity

    assert alike(own).sum() == len(own)
    assert alike(every).any(axis=0).all()
    covered = np.triu(own.T @ own, 1).sum() / math.comb(80, 2)
    assert chosen.attrs["coverage"] == pytest.approx(covered, abs=0.015)


def test_ants_draw_different_snps_in_proportion_to_pheromone():
    pheromone = np.array([4.0, 1e-30, 3, 2, 1])
    sets = draw_sets(pheromone, np.random.default_rng(0).random((40_000, 5)))
    assert (np.sort(sets) == np.arange(5)).all()
    np.testing.assert_allclose(np.bincount(sets[:, 0]) / 40_000, pheromone / 10, atol=0.01)
    seconds = sets[sets[:, 0] == 2, 1]
    np.testing.assert_allclose(
        np.bincount(seconds) / len(seconds), [4 / 7, 0, 0, 2 / 7, 1 / 7], atol=0.02
    )


@pytest.mark.parametrize(
    ("model", "snps", "swaps"), [(PURE_PAIR, 15, 0), (PURE_PAIR, 100, 30), (PURE_TRIPLE, 30, 30)]
)
def test_the_colony_finds_a_pure_set_and_marks_it(model, snps, swaps):
    study, tuning = study_of(model, snps), pacoifs.Tuning(ants=40, iterations=15, swaps=swaps)
    found = pacoifs.ant_colony(study, order=model.ndim, tuning=tuning)
    assert found["snp"].values[found["significant"]].tolist() == [study.attrs["causal"]]
    assert found["is_needed"][0].all()
    is_causal = np.isin(ids(study), study.attrs["causal"])
    np.testing.assert_allclose(found["pheromone"][~is_causal], 0.95**15)
    assert (found["pheromone"][is_causal] > 10).all()


def test_remembered_pair_scores_change_nothing(monkeypatch):
    study = study_of(PURE_PAIR, 60)
    remembered = pacoifs.ant_colony(study, tuning=SMALL)
    monkeypatch.setattr(colony, "_MOST_REMEMBERED_PAIRS", 0)
    assert pacoifs.ant_colony(study, tuning=SMALL).identical(remembered)


def test_a_main_effect_does_not_draw_the_ants_away():
    effects = PURE_PAIR[None] * np.array([0.4, 1, 1.8])[:, None, None]
    study = study_of(effects, 100)
    found = pacoifs.ant_colony(study, tuning=SMALL)
    assert found["snp"].values[0].tolist() == study.attrs["causal"][1:]


def test_backward_elimination_drops_a_passenger():
    study = study_of(PURE_PAIR, 20)
    found = pacoifs.ant_colony(study, order=3, tuning=SMALL)
    hits = found.isel(set=found["significant"].values)
    cores = hits["snp"].values[hits["is_needed"]].reshape(-1, 2)
    assert len(cores) >= 3 and (cores == study.attrs["causal"]).all()
    result = epistasis.search(study, order=3, method="pacoifs", pacoifs=SMALL)
    assert not result["interaction_significant"].any()
    assert f"down to: {' x '.join(study.attrs['causal'])}." in " ".join(result.attrs["notes"])


def test_the_framework_works_on_haplotypes():
    random = np.random.default_rng(0)
    haplotypes = random.integers(2, size=(25, 800))
    risk = np.where(haplotypes[3] ^ haplotypes[11] ^ haplotypes[20], 0.75, 0.25)
    study = epistasis.from_arrays(haplotypes, random.random(800) < risk)
    result = epistasis.search(study, order=3, method="pacoifs", pacoifs=SMALL)
    hits = result["interaction_snp"].values[result["interaction_significant"]]
    assert hits.tolist() == [["snp4", "snp12", "snp21"]]


def test_the_framework_judges_as_a_scan_does_and_adds_patterns(shared):
    path = shared / "epistasis" / "gametes_two_pairs.tsv.gz"
    result = epistasis.search(path, order=2, method="pacoifs", pacoifs=SMALL, permutations=40)
    scanned = epistasis.tables(epistasis.scan(path))["interactions"]
    assert epistasis.tables(result)["interactions"].head(2).equals(scanned.head(2))
    assert result["association_pattern_p_adjusted"][0] == pytest.approx(1 / 41)


def test_the_framework_is_the_same_wherever_it_runs(cluster, resumed, monkeypatch):
    study = study_of(PURE_TRIPLE, 40, missing=0.02)

    def search(**run):
        return epistasis.search(study, order=3, method="pacoifs", pacoifs=SMALL, **run)

    expected = search(threads=1)
    for result in (search(threads=2), search(scheduler=cluster), resumed(search, saves=5)):
        assert result.identical(expected)


def test_keeping_the_best_sets_does_not_depend_on_when_they_are_cut(monkeypatch):
    monkeypatch.setattr(common, "MOST_CANDIDATES", 5)
    sets = np.random.default_rng(0).integers(12, size=(200, 2))
    everything = common.Candidates(sets, np.sin(sets @ [12, 1]))
    kept = common.Candidates.none(2)
    for part in np.split(np.arange(200), 25):
        kept = kept.joined(common.Candidates(sets[part], everything.scores[part]))
    np.testing.assert_array_equal(kept.best().sets, everything.best().sets)


def test_the_budget_cuts_the_iterations_or_is_refused():
    study = study_of(0, 300)
    result = epistasis.search(study, order=3, method="pacoifs", budget=1_000_000)
    assert 0 < result.attrs["sets_tested"] < 1_000_000
    assert "of 200 iterations" in " ".join(result.attrs["notes"])
    with pytest.raises(InputError, match="Raise --budget"):
        epistasis.search(study, order=3, method="pacoifs", budget=1000)


def test_work_beyond_the_limits_is_refused():
    study = study_of(0, 4100)
    with pytest.raises(LimitError, match="block size of at least 2"):
        pacoifs.block_filter(study, block_size=1)
    with pytest.raises(LimitError, match="Each permutation tests all"):
        pacoifs.fastwy_threshold(study, order=3)
    with pytest.raises(InputError, match="at least 100 permutations"):
        pacoifs.fastwy_threshold(study, permutations=50)
