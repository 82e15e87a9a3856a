"""Every format gives back the calls that were written."""

import gzip
import shutil
import subprocess

import numpy as np
import pytest
import xarray as xr
from dask.tokenize import tokenize
from hypothesis import given
from hypothesis import strategies as st

from daskbio import epistasis
from daskbio.core.errors import InputError
from daskbio.epistasis import calls as calls_module
from daskbio.epistasis.formats import spill
from daskbio.epistasis.formats.spill import source_of

SNPS, SAMPLES = 13, 70
RANDOM = np.random.default_rng(0)
CALLS = RANDOM.choice([0, 1, 2, -1], (SNPS, SAMPLES), p=[0.6, 0.25, 0.1, 0.05]).astype(np.int8)
CLASSES = RANDOM.integers(2, size=SAMPLES)
IDS = [f"rs{at}" for at in range(SNPS)]
NAMES = [f"Zoé{at}" for at in range(SAMPLES)]
PEDIGREE = [["F", name, 0, 0, 1, 1 + c] for name, c in zip(NAMES, CLASSES, strict=True)]
MAP = [[1, name, 0, 100 * at + 100] for at, name in enumerate(IDS)]
VCF_TOP = (
    "##fileformat=VCFv4.2\n##contig=<ID=chr1>\n"
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    '##FORMAT=<ID=DP,Number=1,Type=Integer,Description="">\n'
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t"
)


def spelt(*words):
    return np.array(words, object)[CALLS]


def write(path, rows, separator="\t", top=""):
    path.write_text(top + "".join(separator.join(map(str, row)) + "\n" for row in rows), "utf-8")
    return path


def table(folder, *words, separator="\t"):
    rows = [[n, *row, c] for n, row, c in zip(NAMES, spelt(*words).T, CLASSES, strict=True)]
    return write(folder / "study.txt", [["sample", *IDS, "Class"], *rows], separator)


def vcf(folder, words=("0/0", "0|1", "1/1", "./."), keys="GT", snps=slice(None), order=slice(None)):
    rows = [
        ["chr1", 100 * at + 100, IDS[at], "A", "G", ".", "PASS", ".", keys, *row[order]]
        for at, row in enumerate(spelt(*words))
    ]
    top = VCF_TOP + "\t".join(np.array(NAMES)[order]) + "\n"
    return write(folder / f"study{snps.start}.vcf", rows[snps], top=top)


def bcf(folder, source=None):
    import cyvcf2

    reader = cyvcf2.VCF(str(source or vcf(folder)))
    writer = cyvcf2.Writer(str(folder / "study.bcf"), reader, mode="wb")
    for record in reader:
        writer.write_record(record)
    writer.close()
    return folder / "study.bcf"


def ped(folder, words=("A A", "A  GT", "GT\tGT", "0 0")):
    write(folder / "study.map", MAP)
    rows = [[*who, *row] for who, row in zip(PEDIGREE, spelt(*words).T, strict=True)]
    return write(folder / "study.ped", rows)


def tped(folder):
    write(folder / "study.tfam", PEDIGREE, " ")
    rows = [[*at, *row] for at, row in zip(MAP, spelt("1 1", "2 1", "2 2", "0 0"), strict=True)]
    return write(folder / "study.tped", rows, " ")


def raw(folder):
    header = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
    header += [f"{name}_G {name}_HET" for name in IDS]
    cells = spelt("0 0", "1 1", "2 0", "NA NA").T
    rows = [[*who, *row] for who, row in zip(PEDIGREE, cells, strict=True)]
    return write(folder / "study.raw", [header, *rows], " ")


def beam(folder):
    rows = [[name, "chr1", 5, *row] for name, row in zip(IDS, CALLS, strict=True)]
    return write(folder / "beam.txt", [["ID", "Chr", "Pos", *CLASSES], *rows], " ")


def snp_rows(folder, header):
    rows = [[name, *row] for name, row in zip(IDS, CALLS, strict=True)]
    return write(folder / "rows.txt", [header, *rows])


def bed(folder):
    from bed_reader import to_bed

    properties = {"sid": IDS, "iid": NAMES, "pheno": list(map(str, CLASSES + 1))}
    to_bed(folder / "study.bed", np.where(CALLS < 0, -127, CALLS).astype(np.int8).T, properties)
    return folder / "study.bed"


def pgen(folder):
    import pgenlib

    with pgenlib.PgenWriter(bytes(folder / "study.pgen"), SAMPLES, SNPS, False) as writer:
        writer.append_biallelic_batch(np.where(CALLS < 0, -9, CALLS).astype(np.int8))
    sites = [[1, at + 1, name, "A", "G"] for at, name in enumerate(IDS)]
    write(folder / "study.pvar", sites, top="##source=test\n#CHROM\tPOS\tID\tREF\tALT\n")
    people = [[name, "NA", 1 + c] for name, c in zip(NAMES, CLASSES, strict=True)]
    write(folder / "study.psam", people, top="#IID\tSEX\tPHENO1\n")
    return folder / "study.pgen"


def vcz(folder, alleles=None, alternates=("G", ""), zarr_format=2):
    pairs = np.array([[0, 0], [0, 1], [1, 1], [-1, -1]], np.int8)[CALLS]
    genotype = pairs if alleles is None else np.array(alleles, np.int8)
    snps, samples, _ = genotype.shape
    xr.Dataset(
        {
            "call_genotype": (("variants", "samples", "ploidy"), genotype),
            "variant_id": ("variants", np.array(IDS[:snps], object)),
            "variant_contig": ("variants", np.zeros(snps, np.int8)),
            "variant_position": ("variants", np.arange(1, snps + 1)),
            "variant_allele": (("variants", "alleles"), np.array([["A", *alternates]] * snps, "O")),
            "contig_id": ("contigs", np.array(["chr1"], object)),
            "sample_id": ("samples", np.array(NAMES[:samples], object)),
        }
    ).to_zarr(
        folder / "study.vcz",
        zarr_format=zarr_format,
        consolidated=False,
        encoding={"call_genotype": {"chunks": (4, 16, 2)}},
    )
    return folder / "study.vcz"


def store(folder):
    epistasis.convert(bed(folder), folder / "study.zarr")
    return folder / "study.zarr"


WITH_CLASSES = {
    "counts": lambda folder: table(folder, 0, 1, 2, "NA"),
    "decimal commas": lambda folder: table(folder, "0,0", "1,0", "2,0", "", separator=";"),
    "exponents": lambda folder: table(folder, "0.0e+00", "1.0e+00", "2.0e+00", "-9.0e+00"),
    "quoted": lambda folder: table(folder, '"AA"', ' "A/G"', '"gg" ', "NA"),
    "letters": lambda folder: table(folder, "CC", "TC", "TT", "--", separator=","),
    "digits": lambda folder: table(folder, "11", "12", "22", "00", separator="  "),
    "vcf cells": lambda folder: table(folder, "0/0", "0/1", "1|1", "./."),
    "mendel": lambda folder: table(folder, "AA", "Aa", "aa", "?"),
    "ped": ped,
    "compound ped": lambda folder: ped(folder, ("AA", "AG", "GG", "00")),
    "tped": tped,
    "raw": raw,
    "beam": beam,
    "antepiseeker2": lambda folder: snp_rows(folder, ["class", *CLASSES]),
    "bed": bed,
    "prefix": lambda folder: bed(folder).with_suffix(""),
    "pgen": pgen,
    "store": store,
}
WITHOUT_CLASSES = {
    "vcf": vcf,
    "vcf with depth": lambda folder: vcf(folder, ("0/0:9", "1/0:.", "1|1", ".:0"), "GT:DP"),
    "bcf": bcf,
    "vcz": vcz,
    "vcz 3": lambda folder: vcz(folder, zarr_format=3),
    "snp rows": lambda folder: snp_rows(folder, ["SNP", *NAMES]),
    "many": lambda folder: [
        vcf(folder, snps=slice(0, 5)),
        vcf(folder, snps=slice(5, None), order=slice(None, None, -1)),
    ],
}
WRITERS = WITH_CLASSES | WITHOUT_CLASSES


@pytest.mark.parametrize("fits", [True, False], ids=["in memory", "spilled"])
@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_calls_written(name, fits, tmp_path, monkeypatch):
    path = WRITERS[name](tmp_path)
    if not fits:
        monkeypatch.setattr(spill, "_room", lambda: 100)
        monkeypatch.setattr(calls_module, "BLOCK_CALLS", 200)
    study = epistasis.read(path)
    np.testing.assert_array_equal(study["genotype"], CALLS)
    assert study["variant_id"].values.tolist() == IDS
    assert study.attrs.get("no_ids") or study["sample_id"].values.tolist() == NAMES
    np.testing.assert_array_equal(study["phenotype"], CLASSES if name in WITH_CLASSES else -1)
    assert (study.attrs["dropped"], study.attrs["notes"]) == ({}, [])
    snps, samples = [12, 3, 3, 0, 7], RANDOM.permutation(SAMPLES)[:9]
    source = source_of(study)
    np.testing.assert_array_equal(source.read(snps, samples), CALLS[snps][:, samples])
    np.testing.assert_array_equal(source.read(snps, slice(5, 42)), CALLS[snps, 5:42])


@pytest.mark.parametrize("name", ["counts", "letters", "ped", "tped", "raw", "beam", "vcf"])
def test_windows_files_with_gzip_read_as_clean_ones(name, tmp_path):
    clean = WRITERS[name](tmp_path)
    text = "\ufeff" + clean.read_text("utf-8").replace("\n", "\r\n\r\n").rstrip()
    clean.unlink()
    saved = clean.with_name(clean.name + ".gz")
    saved.write_bytes(gzip.compress(text.encode()))
    np.testing.assert_array_equal(epistasis.read(saved)["genotype"], CALLS)


def test_workers_read_every_source_themselves(tmp_path, cluster, monkeypatch):
    monkeypatch.setattr(calls_module, "BLOCK_CALLS", 200)
    expected = epistasis.filter_snps(epistasis.from_arrays(CALLS, CLASSES))["genotype_counts"]
    for name in ("bed", "pgen", "store", "vcz", "many"):
        study = epistasis.read(WRITERS[name](tmp_path)).assign(phenotype=("sample", CLASSES))
        counts = epistasis.filter_snps(study, scheduler=cluster)["genotype_counts"]
        np.testing.assert_array_equal(counts, expected)


@pytest.mark.parametrize(
    ("name", "counted", "other"),
    [("letters", "T", "C"), ("ped", "GT", "A"), ("raw", "G", ""), ("counts", "", "")]
    + [(name, "G", "A") for name in ("vcf", "bcf", "vcz", "pgen", "many")],
)
def test_alleles_are_kept_through_plink_files(name, counted, other, tmp_path):
    study = epistasis.read(WRITERS[name](tmp_path))
    again = epistasis.read(epistasis.write_bed(study, tmp_path / "again"))
    for role, allele, unknown in (("counted_allele", counted, "A"), ("other_allele", other, "B")):
        assert set(study[role].values) == {allele}
        assert set(again[role].values) == {allele or unknown}


@pytest.mark.parametrize("name", ["vcf", "many", "counts", "vcz", "store"])
def test_a_second_reading_has_the_identity_that_checkpoints_need(name, tmp_path, monkeypatch):
    path = WRITERS[name](tmp_path)
    monkeypatch.setattr(spill, "_room", lambda: 400)
    assert tokenize(epistasis.read(path)) == tokenize(epistasis.read(path))


def odd_vcf(folder, *records):
    rows = [["chr1", at + 1, *record.split()] for at, record in enumerate(records)]
    return write(folder / "odd.vcf", rows, top=VCF_TOP + "a\tb\tc\td\n")


@pytest.mark.parametrize("binary", [False, True])
def test_odd_vcf_records(tmp_path, binary):
    path = odd_vcf(
        tmp_path,
        "m A G,T . . . GT 0/1 1/2 2/2 ./2",
        "h A G . . . GT 0 1 0/1 .",
        "h A G . . . GT 1 1 0 0",
        ". A . . . . GT 0/0 0/0 0/0 0/.",
        "d A G . . . DP 1 2 3 4",
    )
    study = epistasis.read(bcf(tmp_path, path) if binary else path)
    assert study["variant_id"].values.tolist() == ["m:G", "m:T", "h", "h#2", "chr1:4"]
    expected = [[1, 1, 0, -1], [0, 1, 2, -1], [0, 2, 1, -1], [2, 2, 0, 0], [0, 0, 0, -1]]
    np.testing.assert_array_equal(study["genotype"], expected)
    assert study.attrs["dropped"] == {
        "calls with one allele missing (counted as missing)": 2,
        "records without a GT field": 1,
    }
    notes = " ".join(study.attrs["notes"])
    assert all(words in notes for words in ("1 multi-allelic", "6 haploid", "Repeated SNP ids"))
    assert set(study["chrom"].values) == {"1"}


def test_vcf_zarr_splits_alleles_as_vcf_does(tmp_path):
    alleles = [[[0, 1], [1, 2], [2, -2], [-1, 2]]]
    study = epistasis.read(vcz(tmp_path, alleles, ("G", "T")))
    assert study["variant_id"].values.tolist() == ["rs0:G", "rs0:T"]
    np.testing.assert_array_equal(study["genotype"], [[1, 1, 0, -1], [0, 1, 2, -1]])


def test_pgen_splits_alleles_as_vcf_does(tmp_path):
    import pgenlib

    with pgenlib.PgenWriter(bytes(tmp_path / "a.pgen"), 4, 1, False, allele_ct_limit=3) as writer:
        writer.append_alleles(np.array([0, 1, 1, 2, 2, 2, -9, -9], np.int32), False, 3)
    write(tmp_path / "a.pvar", [["#CHROM", "POS", "ID", "REF", "ALT"], [1, 5, "m", "A", "G,T"]])
    write(tmp_path / "a.psam", [["#IID"], *"abcd"])
    study = epistasis.read(tmp_path / "a.pgen")
    np.testing.assert_array_equal(study["genotype"], [[1, 1, 0, -1], [0, 1, 2, -1]])


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ("a A G . . . GT 0/0 0/1 1/1", "line 6: .* one call for each sample"),
        ("a A G . . . GT 0/0 0/1 1/1 0/0 0/0", "one call for each sample"),
        ("a A G . . . GT 0/0 0/1/1 1/1 0/0", "sample b has more than two alleles"),
        ("a A G . . . GT 0/0 0/1 A/G 0/0", "sample c is not a genotype"),
        ("a A G . . . GT 0/0 0/1 0/2 0/0", "ALT does not list"),
        ("a A G . . . DP:GT 1:0/0 1:0/0 1:0/0 1:0/0", "GT must be the first"),
        ("a A G . . . DP 1 1 1 1", "no record with genotypes"),
    ],
)
def test_bad_vcf_records_name_their_cause(tmp_path, record, cause):
    with pytest.raises(InputError, match=cause):
        epistasis.read(odd_vcf(tmp_path, record))


@pytest.mark.parametrize(
    ("make", "suffix", "change", "cause"),
    [
        (bed, ".bed", lambda data: data[:-1], "truncated"),
        (bed, ".bed", lambda data: b"PK" + data[2:], "does not start as"),
        (bed, ".bed", lambda data: data[:2] + b"\0" + data[3:], "sample-major"),
        (bed, ".bim", lambda data: data.split(b"\n", 1)[1], "do not match"),
        (bed, ".fam", lambda data: data.split(b"\n", 1)[1], "more samples than the 69"),
        (bed, ".fam", lambda data: data.replace(b"\xa911", b"\xa912"), "more than once: 0_Zoé12"),
        (ped, ".map", lambda data: data.split(b"\n", 1)[1], "do not match"),
        (tped, ".tfam", lambda data: data.split(b"\n", 1)[1], "do not match"),
        (pgen, ".psam", lambda data: data + b"x\t1\t1\n", "does not match"),
        (pgen, ".pgen", lambda data: data[:-9], "damaged"),
        (bcf, ".bcf", lambda data: data[:-60], "cut short"),
        (bcf, ".bcf", lambda data: b"words", "not a valid BCF"),
        (vcf, ".vcf", lambda data: data[:-29], "cut short"),
        (vcf, ".vcf", lambda data: data.replace(b"\xa911", b"\xa912"), "twice: 'Zoé12'"),
    ],
)
def test_damaged_files_name_their_cause(tmp_path, make, suffix, change, cause):
    path = make(tmp_path)
    part = path.with_suffix(suffix)
    part.write_bytes(change(part.read_bytes()))
    with pytest.raises(InputError, match=cause):
        epistasis.read(path)


def test_a_fam_with_one_sample_too_many_is_refused(tmp_path):
    path = epistasis.write_bed(epistasis.simulate(cases=50, controls=51, snps=300), tmp_path / "x")
    with path.with_suffix(".fam").open("a") as fam:
        fam.write("f extra 0 0 0 1\n")
    with pytest.raises(InputError, match="only padding"):
        epistasis.read(path)


def test_a_space_in_a_pvar_id_shifts_no_column(tmp_path):
    study, pvar = pgen(tmp_path), tmp_path / "study.pvar"
    pvar.write_text(pvar.read_text().replace("rs0", "my snp"))
    first = epistasis.read(study).isel(variant=0)
    assert (first["variant_id"].item(), first["counted_allele"].item()) == ("my snp", "G")


def test_a_missing_companion_is_named(tmp_path):
    bed(tmp_path).with_suffix(".bim").unlink()
    with pytest.raises(InputError, match=r"needs .*study\.bim"):
        epistasis.read(tmp_path / "study.bed")


def test_several_files_need_the_same_samples(tmp_path):
    first, second = vcf(tmp_path, snps=slice(0, 5)), vcf(tmp_path, order=slice(1, None))
    with pytest.raises(InputError, match="only one of them: Zoé0"):
        epistasis.read([first, second])
    with pytest.raises(InputError, match="given twice"):
        epistasis.read([first, first])


def test_the_three_files_of_a_study_are_read_once(tmp_path):
    bed(tmp_path)
    study = epistasis.read(sorted(tmp_path.glob("study.*")))
    assert study["variant_id"].values.tolist() == IDS


def test_several_files_pool_their_columns_and_must_agree_on_classes(tmp_path):
    first = write(tmp_path / "a.tsv", [["id", "rs1", "class"], "a01", "b20", ["c", 1, "NA"]])
    rows = [["id", "rs2", "sex", "Class"], "c211", "b100", "a001"]
    second = write(tmp_path / "b.tsv", rows)
    study = epistasis.read([first, second], covariate_columns="sex")
    assert study["genotype"].values.tolist() == [[0, 2, 1], [0, 1, 2]]
    assert study["phenotype"].values.tolist() == [1, 0, 1]
    assert study["covariates"].values.ravel().tolist() == [0, 0, 1]
    write(second, [*rows[:3], "a000"])
    stores = [tmp_path / "a", tmp_path / "b"]
    for path, out in zip((first, second), stores, strict=True):
        epistasis.convert(epistasis.read(path).drop_vars("fields"), out)
    for paths in ([first, second], stores):
        with pytest.raises(InputError, match=r"disagree on the phenotype of a \(1 in all"):
            epistasis.read(paths)


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("ID,A1,A2,A3,class|a,0,1,2,1|b,2,0,1,0", [[0, 2], [1, 0], [2, 1]]),
        ("rs1,class|0/0,1|1/1,0|0/0,0", [[0, 2, 0]]),
        ("rs1,class|1/1,1|2/2,0|0/0,0|1/1,0", [[0, 2, -1, 0]]),
        ("rs1,rs2,diabetes,class|AA,CC,0,1|AG,CC,0,0|AA,CT,1,0", [[0, 1, 0], [0, 0, 1]]),
    ],
)
def test_tables_that_look_like_others(tmp_path, text, calls):
    (tmp_path / "t.csv").write_text(text.replace("|", "\n"))
    assert epistasis.read(tmp_path / "t.csv")["genotype"].values.tolist() == calls


def test_a_word_among_numbered_snps_is_pointed_out(tmp_path):
    path = write(tmp_path / "t.tsv", [["rs1", "rs2", "diabetes", "class"], "0111", "2000"])
    assert "unlike the rest: diabetes." in epistasis.read(path).attrs["notes"][0]
    assert epistasis.read(path, ignore_columns="diabetes").attrs["notes"] == []


def test_a_stray_value_in_a_snp_column_is_located(tmp_path):
    rows = [["a", "b", "class"], *[[0, 1, 1], [1, 2, 0]] * 80, [0, 3, 1]]
    path = write(tmp_path / "t.tsv", rows)
    with pytest.raises(InputError, match=r"line 162: '3' in column 2 \(b\)"):
        epistasis.read(path)
    assert epistasis.read(path, ignore_columns=["b"])["variant_id"].values.tolist() == ["a"]


@pytest.mark.parametrize("header", ["S X Y class", "S X Z y"])
def test_snps_named_by_letters_stay_snps(tmp_path, header):
    study = epistasis.read(write(tmp_path / "t.tsv", [header.split(), "0121", "0110"]))
    assert study["variant_id"].values.tolist() == header.split()[:3]
    assert study["phenotype"].values.tolist() == [1, 0]


def test_letter_snps_with_three_alleles_are_counted(tmp_path):
    rows = [["a", "b", "class"], ["AA", "AC", 1], ["AG", "CG", 0], ["AN", "CC", 0]]
    study = epistasis.read(write(tmp_path / "t.tsv", rows))
    np.testing.assert_array_equal(study["genotype"], [[0, 1, -1]])
    assert sorted(study.attrs["dropped"].values()) == [1, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,1,1\n1,2,0\n", "needs a header"),
        ("a,b,class\n", "no genotypes"),
        ("SNP,pos,a,b\nrs1,12.5,0,2\n", "position of SNP rs1 is 12.5"),
        ("a,b,class\n-1,0,1\n1,-1,0\n", "the calls are -1, 0 and 1"),
        ("a,b,class\n0.2,0.4,1\n0.9,1.3,0\n", "no column of genotypes"),
        ("id,a,class\nx,0,1\nx,1,0\n", "twice: 'x'"),
    ],
)
def test_unusable_tables_name_their_cause(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        epistasis.read(tmp_path / "t.csv")


@pytest.mark.parametrize("name", ["counts", "quoted", "ped", "tped", "beam", "vcf with depth"])
@given(data=st.data())
def test_mangled_text_is_read_or_refused(name, data, tmp_path):
    path = WRITERS[name](tmp_path)
    text = path.read_text("utf-8")
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(text)))
        inserted = data.draw(st.text('\t\n ",;/|:.#019AG-é', max_size=3))
        text = text[:at] + inserted + text[at + data.draw(st.sampled_from([0, 1, 5, 10**6])) :]
    path.write_text(text, "utf-8")
    try:
        study = epistasis.read(path)
    except InputError:
        return
    assert set(np.unique(study["genotype"])) <= {-1, 0, 1, 2}


def test_write_bed_agrees_with_another_reader(tmp_path):
    from bed_reader import open_bed

    path = epistasis.write_bed(epistasis.from_arrays(CALLS, CLASSES), tmp_path / "out")
    np.testing.assert_array_equal(np.maximum(open_bed(path).read(dtype="int8").T, -1), CALLS)
    np.testing.assert_array_equal(epistasis.read(path)["phenotype"], CLASSES)


@pytest.mark.skipif(not shutil.which("plink1.9"), reason="PLINK is not installed")
@pytest.mark.parametrize(
    ("recode", "suffix"),
    [([], "ped"), (["transpose"], "tped"), (["A"], "raw"), (["A-transpose"], "traw")],
)
def test_files_that_plink_writes(tmp_path, recode, suffix):
    stem = bed(tmp_path).with_suffix("")
    command = ["plink1.9", "--bfile", stem, "--allow-no-sex", "--recode", *recode, "--out", stem]
    subprocess.run(command, check=True, capture_output=True)
    study = epistasis.read(stem.with_suffix(f".{suffix}"))
    np.testing.assert_array_equal(study["genotype"], CALLS)
    assert study["variant_id"].values.tolist() == IDS


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("1000g_lct.bed", "1000g_lct.vcf.gz"),
        ("snpstats_sample.bed", "snpstats_sample.ped.gz"),
        ("gametes_2way_20.tsv.gz", "format_beam.txt.gz"),
        ("gametes_2way_20.tsv.gz", "format_antepiseeker.txt.gz"),
    ],
)
def test_real_files_of_one_study_agree(shared, first, second):
    one, other = (epistasis.read(shared / "epistasis" / name) for name in (first, second))
    a, b = one["genotype"].values, other["genotype"].values
    assert ((a == b).all(axis=1) | (a == np.where(b < 0, b, 2 - b)).all(axis=1)).all()
    np.testing.assert_array_equal(one["variant_id"], other["variant_id"])
    np.testing.assert_array_equal(one["phenotype"], other["phenotype"])


@pytest.mark.parametrize(
    ("name", "shape", "cases"),
    [
        ("asthma.tsv.gz", (51, 1578), 340),
        ("antepiseeker2_head.txt.gz", (200, 912), 456),
        ("gametes_2way_100.tped.gz", (100, 2000), 1000),
        ("gametes_main_effect.tsv.gz", (20, 1600), 800),
        ("lamplink_sample.ped", (4, 15), 7),
    ],
)
def test_real_files_have_their_documented_size(shared, name, shape, cases):
    study = epistasis.read(shared / "epistasis" / name)
    assert (study["genotype"].shape, (study["phenotype"] == 1).sum()) == (shape, cases)
