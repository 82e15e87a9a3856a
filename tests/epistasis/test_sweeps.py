"""The counting kernel against direct counts, and its screens against brute force."""

import itertools
import math

import numpy as np
import pytest

from daskbio import epistasis
from daskbio.epistasis import exhaustive
from daskbio.epistasis import shortlist as shortlists
from daskbio.epistasis import study as studies
from daskbio.epistasis.correction import Correction, Settings, balanced_snps
from daskbio.epistasis.exhaustive import least_association_log_p, sweep_all
from daskbio.epistasis.filters import apply_filters
from daskbio.epistasis.kernels.sweep import ASSOCIATES, INTERACTS
from daskbio.epistasis.shortlist import Quota
from daskbio.epistasis.statistics import (
    association_tests,
    count_tables,
    interaction_tests,
    joint_log_p,
)
from daskbio.epistasis.study import pack, prepare
from daskbio.epistasis.sweeping import (
    Partners,
    Sweep,
    all_prefixes,
    listed_prefixes,
    replacement_scores,
)
from tests.epistasis import reference


def all_sets(snps, order):
    return np.array(list(itertools.combinations(range(snps), order)))


def awkward_study(seed, snps, samples, case_fraction=0.4):
    """Rare alleles, missing calls, linkage, a duplicate, main effects and an interaction."""
    rng = np.random.default_rng(seed)
    calls = reference.random_calls(rng, snps, samples, least_maf=0.03)
    calls[1::4] = np.where(rng.random(samples) < 0.8, calls[:-1:4], calls[1::4])
    calls[-1] = calls[0]
    risk = case_fraction * (0.5 + 0.4 * calls[0] + 0.7 * (calls[2] * calls[3] == 1))
    calls[rng.random(calls.shape) < 0.04 * rng.integers(2, size=(snps, 1))] = -1
    return calls, (rng.random(samples) < risk).astype(np.uint8)


@pytest.mark.parametrize(
    ("order", "samples", "missing"),
    [(2, 7, 0), (2, 4096, 0), (2, 9000, 0.05), (3, 4100, 0.02), (4, 500, 0), (5, 700, 0.1)],
)
def test_sweep_counts_every_table(order, samples, missing):
    rng = np.random.default_rng(samples)
    calls = reference.random_calls(rng, 300, samples, missing)
    is_case = np.arange(samples) > 0 if samples == 4096 else np.arange(samples) % 3 == 0
    calls[0] = 1
    prefixes = np.sort(rng.integers(3, 300, size=(24, order - 1)), axis=0)
    prefixes[:20, :-1], prefixes[0, -1] = 5, 0
    bits, seen = pack(calls), set()
    sweep = Sweep(Partners(bits, samples), is_case, listed_prefixes(bits, prefixes))
    sweep.keep_associations(0.0)
    for found in sweep.batches():
        sets = np.column_stack(found[:3])
        assert (found.tables == count_tables(bits, is_case, sets)).all()
        seen |= set(map(tuple, sets))
    assert seen == {(*prefix, partner) for prefix in prefixes for partner in range(300)}


def test_replacement_scores_are_pearson_statistics():
    calls, is_case = awkward_study(0, 40, 900)
    bits = pack(calls)
    x2, df = replacement_scores(Partners(bits, 900), is_case, bits, np.array([[2, 3]]))
    tests = association_tests(count_tables(bits, is_case, np.c_[np.tile([2, 3], (40, 1)), :40]))
    assert x2[0] == pytest.approx(tests.x2, rel=1e-4)
    assert (df[0] == tests.df).all()


@pytest.mark.parametrize("case_fraction", [0.05, 0.4])
@pytest.mark.parametrize(
    ("order", "snps", "samples"),
    [(2, 280, 60), (2, 280, 1500), (2, 60, 70_000), (3, 40, 800), (4, 16, 1500), (5, 12, 2500)],
)
def test_screens_lose_nothing(order, snps, samples, case_fraction):
    calls, is_case = awkward_study(order, snps, samples, case_fraction)
    bits, sets = pack(calls), all_sets(snps, order)
    tables = count_tables(bits, is_case, sets)
    tests = interaction_tests(tables)
    joint = joint_log_p(tables, balanced_snps(count_tables(bits, is_case, all_sets(snps, 1)))[sets])
    for log_p, flag, keep in (
        (tests.log_p, INTERACTS, Sweep.keep_interactions),
        (tests.trend_log_p, INTERACTS, lambda own, cut: own.keep_interactions(-math.inf, cut)),
        (joint[0], ASSOCIATES, Sweep.keep_associations),
    ):
        for cutoff in np.quantile(log_p, [0.002, 0.05], method="lower"):
            sweep = Sweep(Partners(bits, samples), is_case, all_prefixes(bits, order))
            keep(sweep, cutoff)
            parts = [np.column_stack(f[:3])[f.flags & flag > 0] for f in sweep.batches()]
            survivors = set(map(tuple, np.sort(np.concatenate(parts), axis=1)))
            assert survivors >= set(map(tuple, sets[log_p <= cutoff]))


def test_screens_drop_nearly_all_null_pairs():
    rng = np.random.default_rng(0)
    bits, is_case = pack(reference.random_calls(rng, 600, 2000)), rng.integers(2, size=2000)
    sweep = Sweep(Partners(bits, 2000), is_case, all_prefixes(bits, 2))
    sweep.keep_interactions(math.log(1e-5))
    sweep.keep_associations(math.log(1e-5))
    assert sum(len(found.flags) for found in sweep.batches()) < 0.001 * math.comb(600, 2)


@pytest.mark.parametrize(("order", "snps"), [(2, 700), (3, 45), (4, 16), (5, 12)])
@pytest.mark.parametrize("blocks", [1, 3])
def test_shortlist_equals_brute_force(order, snps, blocks, monkeypatch):
    monkeypatch.setattr(studies, "TILE_SNPS", 1)
    monkeypatch.setattr(studies, "_BLOCK_BYTES", -(-snps // blocks) * 384)
    monkeypatch.setattr(exhaustive, "PARTNER_SNPS", snps // 2)
    monkeypatch.setattr(exhaustive, "_PIVOT_SNPS", snps // 4)
    monkeypatch.setattr(shortlists, "MOST_HITS", 60)
    panel = apply_filters(epistasis.from_arrays(*awkward_study(1, snps, 1500)), min_maf=0)
    quota = Quota.of(Correction.of(panel, Settings(order, 0.05, 50, 0, 0)), 50, 50)
    with prepare(panel) as study:
        sets = all_sets(study.n_variants, order)
        expected = quota.shortlist_of(sets, study.tables(sets))
        found = sweep_all(study, quota, None)
    assert len(study.blocks) == blocks
    assert found.passing == expected.passing
    assert len(found.others.sets) == 50
    for ours, brute in zip(found[:4], expected[:4], strict=True):
        assert ours.log_p == pytest.approx(brute.log_p, abs=1e-4)
        if len(brute.sets):
            clear = brute.log_p < brute.log_p[-1] - 1e-4
            ties = np.isin(brute.sets, [0, snps - 1]).any(axis=1)
            assert set(map(tuple, ours.sets)) >= set(map(tuple, brute.sets[clear & ~ties]))


@pytest.mark.parametrize("order", [2, 3])
def test_least_association_equals_brute_force(order):
    calls, is_case = awkward_study(3, 30, 400)
    bits, sets = pack(calls), all_sets(30, order)
    for labels in (is_case, np.roll(is_case, 1), np.roll(is_case, 2)):
        is_balanced = balanced_snps(count_tables(bits, labels, all_sets(30, 1)))
        expected = joint_log_p(count_tables(bits, labels, sets), is_balanced[sets])[0].min()
        assert least_association_log_p(bits, labels, order) == pytest.approx(expected)
