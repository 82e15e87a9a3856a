"""Published answers on public data, and agreement with PLINK."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from daskbio import epistasis
from tests.epistasis.reference import random_calls, significant


@pytest.fixture
def data(shared):
    return shared / "epistasis"


@pytest.mark.parametrize(
    ("name", "snps", "expected"),
    [
        ("2way_20", "P1 P2", {"x2": 700.723, "association_df": 7, "statistic": 850.546, "df": 3}),
        ("2way_1000", "P1 P2", {"x2": 678.219, "association_df": 8, "statistic": 824.332, "df": 4}),
        ("two_pairs", "M0P0 M0P1", {"x2": 223.964, "statistic": 231.619}),
        ("two_pairs", "M1P0 M1P1", {"x2": 224.150, "statistic": 232.770}),
        ("2way_missing", "M0P0 M0P1", {"n": 1293, "x2": 628.337, "statistic": 800.753, "df": 4}),
        ("3way_20", "P1 P2 P3", {"x2": 378.5, "association_df": 23, "df": 5}),
    ],
)
def test_gametes_sets(data, name, snps, expected):
    study, snps = epistasis.read(data / f"gametes_{name}.tsv.gz"), snps.split()
    values = epistasis.evaluate(study, [snps]).isel(set=0)
    assert {key: values[key].item() for key in expected} == pytest.approx(expected, abs=1e-3)
    result = epistasis.scan(study, order=len(snps))
    assert set(snps) in significant(result)
    assert len(significant(result)) == (2 if name == "two_pairs" else 1)
    row = significant(result).index(set(snps))
    assert result.interaction_statistic[row] == pytest.approx(
        expected.get("statistic", 436.2), abs=0.1
    )


def test_a_pure_triple_has_no_pair(data):
    assert significant(epistasis.scan(data / "gametes_3way_20.tsv.gz")) == []


@pytest.mark.parametrize("order", [2, 3])
def test_a_perfect_main_effect_is_no_interaction(data, order):
    result = epistasis.scan(data / "gametes_main_effect.tsv.gz", order=order)
    assert significant(result) == []
    assert all("P2" in snps for snps in significant(result, "association"))
    assert result.association_gain[result.association_significant].max() < 1e-6


def test_the_true_triple_and_not_the_decoy(data):
    study = epistasis.read(data / "gametes_mixed123.bed")
    pairs, triples = epistasis.scan(study), epistasis.scan(study, order=3)
    assert significant(pairs) == [{"M1P2", "M1P3"}]
    assert significant(triples)[0] == {"M2P4", "M2P5", "M2P6"}
    # One well-filled triple of noise SNPs has an adjusted p of 0.012, as one study in 80 may.
    assert (triples.interaction_p_adjusted[1:] > 0.01).all()
    assert pairs.interaction_statistic[0] == pytest.approx(56.770, abs=1e-3)
    assert triples.interaction_statistic[0] == pytest.approx(78.58, abs=1e-2)
    assert (pairs.interaction_df[0], triples.interaction_df[0]) == (3, 7)
    decoy = epistasis.evaluate(study, [["M0P1", "M1P2", "M1P3"]])
    assert (decoy.x2[0], decoy.statistic[0]) == pytest.approx((126.674, 2.864), abs=1e-3)
    assert epistasis.evaluate(study, [["M0P1"]]).x2[0] == pytest.approx(63.85, abs=1e-2)


@pytest.mark.parametrize(
    ("order", "noise", "statistic"), [(3, 200, 387.455), (4, 50, 947.478), (5, 20, 404.933)]
)
def test_evolved_sets_among_noise(data, order, noise, statistic):
    causal = epistasis.read(data / f"evolved_{order}way.tsv.gz")
    calls = np.vstack([random_calls(np.random.default_rng(0), noise, 3000), causal.genotype])
    result = epistasis.search(epistasis.from_arrays(calls, causal.phenotype), order=order, top=10)
    assert significant(result) == [{f"snp{noise + member + 1}" for member in range(order)}]
    assert result.interaction_statistic[0] == pytest.approx(statistic, abs=1e-3)
    assert result.interaction_df[0] == 2**order


def test_the_two_pairs_in_1000_genomes(data):
    result = epistasis.scan(
        data / "1000g_hipster.vcf.bgz", phenotype=data / "1000g_hipster.pheno.tsv"
    )
    assert significant(result) == [{"rs1363387", "rs4410790"}, {"rs2218065", "rs4864809"}]
    assert result.interaction_statistic[:2].values == pytest.approx([369.069, 214.601], abs=1e-3)


def test_hapmap_has_main_effects_only_and_agrees_with_plink(data, tmp_path):
    study = epistasis.read(data / "hapmap_chr10_a.bed")
    result = epistasis.scan(study)
    assert significant(result) == []
    assert result.variant_id[result.marginal_p.argmin("variant")] == "rs870041"
    assert epistasis.evaluate(study, [["rs870041"]]).x2[0] == pytest.approx(37.80, abs=1e-2)

    if not (plink := shutil.which("plink1.9")):
        pytest.skip("plink1.9 is not installed")
    (tmp_path / "snps").write_text("\n".join(result.variant_id.values[:1500]))
    options = "--fast-epistasis boost --epi1 1e-3 --allow-no-sex --threads 1 --extract snps"
    command = [plink, "--bfile", data / "hapmap_chr10_a", *options.split()]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    theirs = pd.read_csv(tmp_path / "plink.epi.cc", sep=r"\s+")
    ours = epistasis.evaluate(study, theirs[["SNP1", "SNP2"]].to_numpy().tolist())
    assert len(theirs) > 300
    assert ours.statistic.values == pytest.approx(theirs.STAT.to_numpy(), abs=0.1)


def test_dirty_data_gives_no_alarm(data):
    result = epistasis.scan(data / "snpstats_testdata.bed", top=10)
    assert significant(result) == significant(result, "association") == []
    assert result.sizes["variant"] + sum(result.attrs["dropped"].values()) == 9445
