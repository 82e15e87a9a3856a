import dask.array as da
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daskbio import epistasis
from daskbio.core.errors import InputError
from daskbio.epistasis import calls
from daskbio.epistasis.filters import apply_filters


@given(st.integers(2, 200), st.integers(0, 100))
def test_counts_and_calls_are_of_the_minor_allele(samples, seed):
    random = np.random.default_rng(seed)
    genotype, classes = random.integers(-1, 3, (9, samples)), random.integers(-1, 2, samples)
    genotype[:, :2], classes[:2] = [0, 2], [0, 1]
    kept = epistasis.filter_snps(
        epistasis.from_arrays(genotype, classes), min_maf=0, min_call_rate=0
    )
    known = genotype[:, classes >= 0]
    is_major = np.array([row[row >= 0].mean() > 1 for row in known])[:, None]
    minor = np.where(is_major & (known >= 0), 2 - known, known)
    np.testing.assert_array_equal(kept["genotype"], minor)
    for status in (0, 1):
        own = minor[:, classes[classes >= 0] == status]
        expected = np.array([(own == call).sum(axis=1) for call in (0, 1, 2, -1)]).T
        np.testing.assert_array_equal(kept["genotype_counts"][:, status], expected)


def test_each_loss_is_counted_once_under_its_reason():
    good = np.arange(40) % 3
    gappy = np.where(np.arange(40) < 9, -1, good)
    genotype = [good, [-1] * 40, [2] * 40, gappy, [1] * 3 + [0] * 37, good, [1] * 4 + [2] * 36]
    chrom = ["1"] * 5 + ["chrX", "1"]
    study = epistasis.from_arrays(genotype, np.arange(40) % 2, chrom=chrom)
    kept = epistasis.filter_snps(study)
    assert kept["variant_id"].values.tolist() == ["snp1", "snp7"]
    assert list(kept.attrs["dropped"].values()) == [1] * 5
    assert epistasis.filter_snps(study, all_chromosomes=True).sizes["variant"] == 3
    with pytest.raises(InputError, match=r"No SNP passes.*1 monomorphic"):
        epistasis.filter_snps(study.isel(variant=[2]))


def test_sex_chromosomes_are_known_in_any_spelling():
    chrom = ["chr01", "23.0", "chrx", "NC_000024.10", "nan", "2.0", "GL000192.1"]
    study = epistasis.from_arrays([[0, 1, 2, 0]] * len(chrom), [0, 1, 0, 1], chrom=chrom)
    assert epistasis.filter_snps(study)["chrom"].values.tolist() == ["1", "", "2", "GL000192.1"]


def test_many_missing_covariates_are_named():
    covariates = {"covariates": [[1, 2], [2, np.nan], [3, np.nan], [4, 1]], "covariate_names": "ab"}
    notes = apply_filters(epistasis.from_arrays([[0, 1, 2, 0]], [0, 1, 0, 1], **covariates)).notes
    assert "Only 2 of 4 samples have every covariate; b is" in notes[0]


def test_the_minor_allele_is_named():
    alleles = {"counted_allele": "GT", "other_allele": "AC"}
    study = epistasis.from_arrays([[0, 0, 1, 2], [2, 2, 1, 0]], [0, 1, 0, 1], **alleles)
    assert epistasis.filter_snps(study)["counted_allele"].values.tolist() == ["G", "C"]


def test_haplotypes_have_their_own_frequencies():
    genotype = [[1] * 39 + [0], [1] * 30 + [0] * 10]
    panel = apply_filters(epistasis.from_arrays(genotype, np.arange(40) % 2))
    assert panel.dropped == {"SNPs with MAF below 0.05": 1}
    assert panel.genotypes.read([0]).tolist() == [[0] * 30 + [1] * 10]


@pytest.mark.parametrize("chunks", [(7, 11), (50, 200), (1, 200)])
def test_any_dask_array_gives_the_same_panel(chunks, monkeypatch):
    study = epistasis.simulate(snps=50, cases=100, controls=100, missing=0.05)
    expected = epistasis.filter_snps(study)
    monkeypatch.setattr(calls, "BLOCK_CALLS", 1000)
    lazy = da.from_array(study["genotype"].values, chunks=chunks)
    changed = study.assign(genotype=(("variant", "sample"), da.where(lazy < 0, np.nan, lazy)))
    assert epistasis.filter_snps(changed).equals(expected)


@pytest.mark.parametrize(
    ("genotype", "phenotype", "cause"),
    [
        ([[0, 3]], [0, 1], "got 3"),
        ([[0, 0.5]], [0, 1], "got 0.5"),
        ([[0, 1]], [1, 2], "phenotype must be"),
        ([[0, 1]], [0, 1, 1], "do not fit"),
        ([[0, 1]], [1, 1], "only one class"),
        ([[0, 1]], None, "No sample has a phenotype"),
    ],
)
def test_bad_arrays_name_their_cause(genotype, phenotype, cause):
    with pytest.raises(InputError, match=cause):
        epistasis.filter_snps(epistasis.from_arrays(genotype, phenotype))


def test_dirty_real_data(shared):
    dropped = epistasis.filter_snps(shared / "epistasis/snpstats_testdata.bed").attrs["dropped"]
    assert (dropped["SNPs never called"], dropped["monomorphic SNPs"]) == (43, 1212)
