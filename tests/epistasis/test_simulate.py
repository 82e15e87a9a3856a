import numpy as np
import pytest

from daskbio import epistasis
from daskbio.core.errors import InputError
from daskbio.epistasis import calls
from daskbio.epistasis.formats.gametes import read_gametes
from daskbio.epistasis.penetrance import EXPONENTS, genotype_frequencies


def causal_calls(study):
    return study["genotype"].values[np.isin(study["variant_id"], study.attrs["causal"])]


@pytest.mark.parametrize(
    ("model", "baseline", "theta"),
    [(1, 0.088412, 0.300780), (2, 0.102656, 0.496584), (3, 0.103731, 0.574762)],
)
def test_marchini_models_have_their_check_values(model, baseline, theta):
    risks = epistasis.marchini(model)
    expected = baseline * (1 + theta) ** EXPONENTS[model]
    np.testing.assert_allclose(risks / (1 - risks), expected, rtol=1e-5)


def test_cases_and_controls_follow_the_table():
    table, mafs = np.random.default_rng(0).random((3, 3, 3)), [0.2, 0.3, 0.5]
    study = epistasis.simulate(table, maf=mafs, cases=40_000, controls=30_000, snps=5)
    cells = np.ravel_multi_index(causal_calls(study), table.shape)
    for status, risks in ((1, table), (0, 1 - table)):
        expected = (genotype_frequencies(mafs) * risks).ravel()
        own = cells[study["phenotype"] == status]
        shares = np.bincount(own, minlength=27) / len(own)
        np.testing.assert_allclose(shares, expected / expected.sum(), atol=0.01)


def test_markers_have_the_linkage_asked_for():
    # The same seed draws the same causal genotypes.
    size = {"cases": 20_000, "controls": 20_000, "snps": 2, "effect": 0}
    causal, marker = (causal_calls(epistasis.simulate(r2=r2, **size))[0] for r2 in (1, 0.7))
    assert np.corrcoef(causal, marker)[0, 1] ** 2 == pytest.approx(0.7, abs=0.02)
    assert marker.mean() / 2 == pytest.approx(0.2, abs=0.01)


def test_noise_is_in_equilibrium_and_missing_at_the_rate_asked():
    study = epistasis.simulate(0, snps=300, missing=0.1)
    genotype = np.ma.masked_less(study["genotype"].values, 0)
    maf = genotype.mean(axis=1) / 2
    assert study.attrs["causal"] == []
    assert genotype.mask.mean() == pytest.approx(0.1, abs=0.005)
    assert 0.035 < maf.min() < 0.07 and 0.48 < maf.max() < 0.53
    np.testing.assert_allclose((genotype == 2).mean(axis=1), maf**2, atol=0.02)


def test_a_seed_fixes_the_study_wherever_it_is_drawn(cluster, monkeypatch):
    monkeypatch.setattr(calls, "BLOCK_CALLS", 1000)
    size = {"cases": 50, "controls": 50, "snps": 40}
    study = epistasis.simulate(**size, threads=1)
    assert study.identical(epistasis.simulate(**size, scheduler=cluster))
    assert not study.equals(epistasis.simulate(**size, seed=1))


@pytest.mark.parametrize(("name", "loci"), [("model_pure2.txt", 2), ("model_pure3.txt", 3)])
def test_gametes_models_have_no_marginal_effect(shared, name, loci):
    table, mafs = read_gametes(shared / "epistasis" / name)
    assert mafs == [0.25] * loci
    np.testing.assert_allclose(table @ genotype_frequencies([0.25]), 0.1, atol=1e-6)
    assert len(epistasis.simulate(shared / "epistasis" / name, snps=9).attrs["causal"]) == loci


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": 4}, "no Marchini model 4"),
        ({"model": [[0.1, 0.2]]}, "shape"),
        ({"model": [0.1, 0.2, 1.2]}, "from 0 to 1"),
        ({"model": 3, "maf": 0.05, "prevalence": 0.7, "effect": 5}, "smaller effect"),
        ({"model": [0.1, 0.2, 0.3], "effect": 1}, "fixes its own"),
        ({"snps": 1}, "2 loci"),
        ({"cases": 10**7, "snps": 10**7}, "at most"),
    ],
)
def test_impossible_studies_name_their_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        epistasis.simulate(**options)
