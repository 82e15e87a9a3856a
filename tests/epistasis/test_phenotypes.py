"""Phenotypes, covariates and strata, joined by sample id."""

import numpy as np
import pytest

from daskbio import epistasis
from daskbio.core.errors import InputError
from daskbio.epistasis.filters import apply_filters

CALLS = np.array([[0, 1, 2, 0], [1, 1, 0, 2]])
STUDY = epistasis.from_arrays(CALLS, sample_id=["a", "b", "007", "d"])


@pytest.fixture
def file(tmp_path):
    def write(text, name="table.txt"):
        (tmp_path / name).write_text(text.replace("|", "\n") + "\n", "utf-8")
        return tmp_path / name

    return write


def plink(file, fam):
    epistasis.write_bed(STUDY, file("").with_name("x"))
    return file(fam, "x.fam")


@pytest.mark.parametrize(
    "text",
    [
        "s\tisCase|d\tFalse|007\tTRUE|b\tFalse|a\tTrue",
        "a 1|b 0|007 1|d 0",
        "a,case|b,control|007,Case|d,CONTROL",
        "who,what|a,asthma|b,control|007,asthma|d,control",
        "FID IID T2D|f a 2|f b 1|g 007 2|g d 1",
        "ID_1 ID_2 T2D|a a 1|b b 0|007 007 1|d d 0",
        "f a 1|f b 0|g 007 1|g d 0",
        "My study||Age;Sample ID;Status|3,5;a;1,0|4;b;0,0|5;007;1,0|6;d;0,0",
        "ID,Y|A,yes|B,no|007,yes|D,no|A,yes",
        "#IID\tPHENO1|a\t2|b\t1|007\t2|d\t1",
    ],
)
def test_phenotype_tables_as_people_write_them(file, text):
    assert epistasis.read(STUDY, phenotype=file(text))["phenotype"].values.tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"case": "UC"}, [0, 1, 0, -1]),
        ({"control": "none"}, [1, 1, 0, -1]),
        ({"case": "cd", "control": "None"}, [1, -1, 0, -1]),
    ],
)
def test_one_class_against_the_rest(file, options, expected):
    path = file("id,disease|a,CD|b,UC|007,None|d,NA")
    assert epistasis.read(STUDY, phenotype=path, **options)["phenotype"].values.tolist() == expected


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("id,y|a,0.5|b,1.7|007,3|d,2", {}, "quantitative"),
        ("id,is_control|a,1|b,0", {}, "seems to mark the controls"),
        ("id,y|a,1|b,1|007,1|d,NA", {}, "only one class"),
        ("id,y|a,0|b,1|007,2|d,2", {}, r"2 \(2\).*--case"),
        ("id,y|a,0|b,1|007,2|d,2", {"case": 3}, "no class '3'"),
        ("id,y|w,0|x,1|7,0", {}, "No sample of .* Its ids are w, x, 7"),
        ("id,y|a,0|b,1|a,1", {}, "line 4: sample a is also on line 2"),
        ("id,class,status|a,0,1|b,1,0", {}, "class, status of .* all fit"),
        ("id,u,v|a,0,1|b,1,0", {}, "--phenotype-column; it has: u, v"),
        ("id,u,v|a,0,1|b,1,0", {"phenotype_column": "w"}, "no column named 'w'"),
    ],
)
def test_unusable_phenotypes_name_their_cause(file, text, options, cause):
    with pytest.raises(InputError, match=cause):
        epistasis.read(STUDY, phenotype=file(text), **options)


def test_samples_on_one_side_only_are_counted(file):
    study = epistasis.read(STUDY, phenotype=file("id,y|a,0|b,1|d,1|x,1|z,0"))
    assert apply_filters(study).dropped == {
        "samples of table.txt without genotypes": 2,
        "samples without a phenotype": 1,
    }


def test_ids_that_repeat_across_families_are_joined_by_both(file):
    fam = plink(file, "f 1 0 0 1 -9|f 2 0 0 1 -9|g 1 0 0 1 -9|g 2 0 0 1 -9")
    study = epistasis.read(fam, phenotype=file("g 2 2|g 1 1|f 2 0|f 1 2|h 1 1"))
    assert study["sample_id"].values.tolist() == ["f_1", "f_2", "g_1", "g_2"]
    assert study["phenotype"].values.tolist() == [1, -1, 0, 1]


def test_a_fam_of_zeros_and_ones_is_ambiguous_until_settled(file):
    fam = plink(file, "f 1 0 0 1 0|f 2 0 0 1 1|f 3 0 0 1 0|f 4 0 0 1 1")
    with pytest.raises(InputError, match="pass --case 1"):
        apply_filters(epistasis.read(fam))
    assert epistasis.read(fam, case=1)["phenotype"].values.tolist() == [0, 1, 0, 1]


def test_rows_without_ids_are_never_joined_by_order(file):
    with pytest.raises(InputError, match="no sample ids"):
        epistasis.read(file("a,b|0,1|1,2", "g.csv"), phenotype=file("id,y|1,0|2,1"))


def test_covariates_become_numbers(file):
    path = file("id;y;age;centre|d;0;41,5;Lyon|a;1;30;Graz|b;0;-9;|007;1;25;lyon")
    study = epistasis.read(STUDY, phenotype=path, covariates=path)
    assert study["covariate"].values.tolist() == ["age", "centre=Graz"]
    expected = [[30, 1], [np.nan, np.nan], [25, 0], [41.5, 0]]
    np.testing.assert_array_equal(study["covariates"], expected)
    assert study.attrs["notes"] == ["The covariates of the refit: age, centre=Graz."]
    other = epistasis.read(study, covariates=file("id,bmi|a,20|b,31|d,22", "more.csv"))
    assert "bmi. They replace the study's own: age, centre=Graz." in other.attrs["notes"][0]


@pytest.mark.parametrize("header", ["id,status|", ""])
def test_a_covariate_may_share_the_name_of_the_phenotype(file, header):
    classes, smoking = file(f"{header}a,1|b,0|007,1|d,0"), file(f"{header}a,1|b,1|007,0|d,0", "c")
    study = epistasis.read(STUDY, phenotype=classes, covariates=smoking)
    assert study["covariates"].values.ravel().tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("0.1 -0.3 -9 0.2", [0.1, -0.3, np.nan, 0.2]),
        ("20 -999 25 -9", [20, np.nan, 25, np.nan]),
        ("-7 -9 3 -99", [-7, -9, 3, np.nan]),
        ("M F M -9", [0, 1, 0, np.nan]),
    ],
)
def test_codes_for_missing_covariates_are_not_values(file, cells, expected):
    rows = map(",".join, zip(STUDY["sample_id"].values, cells.split(), strict=True))
    study = epistasis.read(STUDY, covariates=file("|".join(["id,x", *rows])))
    np.testing.assert_array_equal(study["covariates"].values.ravel(), expected)


def test_a_misspelt_column_is_not_ignored(file):
    with pytest.raises(InputError, match="No input has a column named 'diabetis'"):
        epistasis.read(file("rs1,diabetes,class|0,1,1|2,0,0"), ignore_columns="diabetis")
    study = epistasis.read(file("PID,rs1,class|p1,1,1|p2,0,0"), ignore_columns="PID")
    assert study["sample_id"].values.tolist() == ["p1", "p2"]


@pytest.mark.parametrize(
    ("text", "options", "note"),
    [
        ("id,y|a,2|b,1|007,2|d,1", {}, "cases: 2 (2); as controls: 1 (2)"),
        ("id,y|a,1|b,0|007,1|d,99", {"case": 1}, "cases: 1 (2); as controls: 0 (1), 99 (1)"),
    ],
)
def test_guessed_and_pooled_classes_are_stated(file, text, options, note):
    study = epistasis.read(STUDY, phenotype=file(text), **options)
    assert note in study.attrs["notes"][0]
    assert epistasis.read(study, phenotype=file("id,y|a,1|b,0")).attrs["notes"] == []


@pytest.mark.parametrize("header", [",PID,y", "sample,subject,y"])
def test_row_numbers_are_not_taken_for_numeric_ids(file, header):
    study = epistasis.from_arrays(CALLS)
    with pytest.raises(InputError, match=r"Columns 1 and 2 .* Name the right one IID"):
        epistasis.read(study, phenotype=file(f"{header}|1,4,1|2,3,1|3,9,0|4,1,0"))
    path = file("sample,IID,y|1,4,1|2,3,1|3,9,0|4,1,0")
    assert epistasis.read(study, phenotype=path)["phenotype"].values.tolist() == [0, -1, 1, 1]


def test_of_two_id_columns_the_one_that_matches_is_used(file):
    path = file("sample,subject,y|L1,d,0|L2,a,1|L3,b,0")
    assert epistasis.read(STUDY, phenotype=path)["phenotype"].values.tolist() == [1, 0, -1, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,age|a,30|b,41|007,>90|d,7", "also '>90'"),
        ("id,age|a,NA|b,NA", "missing for every sample"),
        ("id,copy|a,2|b,1|007,2|d,1", "the phenotype itself"),
        ("id;pay|a;1,200|b;2,500", "thousands separator"),
    ],
)
def test_unusable_covariates_name_their_cause(file, text, cause):
    study = STUDY.assign(phenotype=("sample", [1, 0, 1, 0]))
    with pytest.raises(InputError, match=cause):
        epistasis.read(study, covariates=file(text))


def test_a_tables_own_columns_can_be_chosen_from_its_store(file, tmp_path):
    table = file("sex,site,rs1,rs2,status|0,x,0,1,1|1,y,1,1,0|1,x,2,0,1|0,,0,2,0")
    stored = epistasis.convert(table, tmp_path / "store")
    assert stored["variant_id"].values.tolist() == ["rs1", "rs2"]
    assert "sex, site" in stored.attrs["notes"][0]
    study = epistasis.read(tmp_path / "store", covariate_columns="Sex", strata_column="site")
    panel = apply_filters(study)
    assert (panel.covariates.ravel().tolist(), panel.stratum.tolist()) == ([0, 1, 1], [0, 1, 0])
    assert panel.dropped == {"samples without a stratum": 1}
    assert panel.notes == ["The covariates of the refit: sex."]


def test_real_strata_and_phenotypes(shared):
    folder = shared / "epistasis"
    study = epistasis.read(folder / "hapmap_chr10_a", strata=folder / "hapmap_chr10_a.strata.tsv")
    assert set(study["stratum"].values) == {"CEU", "JPT+CHB"}
    study = epistasis.read(
        folder / "1000g_hipster.vcf.bgz", phenotype=folder / "1000g_hipster.pheno.tsv"
    )
    assert (study["genotype"].shape, study["phenotype"].sum()) == ((506, 2504), 1252)
