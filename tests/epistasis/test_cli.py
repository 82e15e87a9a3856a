import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from daskbio import epistasis
from daskbio.epistasis.demo import run_demo

SIZE = ["--model", 3, "--maf", 0.3, "--effect", 1, "--snps", 40, "--cases", 900, "--controls", 900]
COLUMNS = ["n", "statistic", "df", "p", "p_adjusted", "significant"]


def hits(folder):
    table = pd.read_csv(Path(folder, "interactions.tsv"), sep="\t")
    return table[table["significant"]].filter(like="snp").values.tolist()


@pytest.mark.parametrize("out", ["study.zarr", "study.bed"])
def test_simulate_then_scan(cli, out):
    causal = cli("epistasis", "simulate", *SIZE, "--out", out).split("Causal SNPs: ")[1]
    said = cli("epistasis", "scan", out, "--top", 5, "--out", "result")
    assert hits("result") == [causal.splitlines()[0].split(", ")]
    assert "1 significant interaction at" in said and "Tested all 780 pairs" in said
    for name in ("interactions.tsv", "associations.tsv"):
        assert list(pd.read_csv(Path("result", name), sep="\t"))[:8] == ["snp1", "snp2", *COLUMNS]
    summary = json.loads(Path("result/summary.json").read_text())
    assert (summary["options"]["top"], summary["headline"]["significant_interactions"]) == (5, 1)
    assert xr.open_zarr("result/result.zarr", consolidated=False).sizes["interaction"] == 6

    epistasis.save(epistasis.scan(out, top=5), "same", report=False)
    assert Path("same/interactions.tsv").read_text() == Path("result/interactions.tsv").read_text()
    assert "exists" in cli("epistasis", "simulate", *SIZE, "--out", out, status=2)


def test_search_takes_its_methods_options(cli):
    cli("epistasis", "simulate", *SIZE, "--out", "study")
    search = ["epistasis", "search", "study", "--no-report", "--order"]
    cli(*search, 2, "--method", "pacoifs", "--iterations", 3, "--out", "ants")
    assert hits("ants") == [epistasis.read("study").attrs["causal"]]
    assert "% of the 9,880 triples" in cli(*search, 3, "--budget", "5e3", "--out", "some")
    assert "option of --method pacoifs" in cli(*search, 2, "--ants", 5, status=2)
    assert "budget" in cli(*search, 2, "--budget", 0, status=2)
    assert "limit of 5" in cli(*search, 6, status=2)


def test_the_known_pairs_of_real_calls_on_threads_and_workers(cli, shared, cluster):
    vcf, classes = (shared / f"epistasis/1000g_hipster.{end}" for end in ("vcf.bgz", "pheno.tsv"))
    cli("epistasis", "scan", vcf, "--phenotype", classes, "--out", "threads")
    cli("epistasis", "convert", vcf, "--phenotype", classes, "--out", "store")
    cli("epistasis", "scan", "store", "--scheduler", cluster, "--out", "workers")
    known = [["rs1363387", "rs4410790"], ["rs2218065", "rs4864809"]]
    assert list(map(sorted, hits("threads"))) == known
    for name in ("interactions.tsv", "associations.tsv"):
        assert Path("threads", name).read_text() == Path("workers", name).read_text()


def test_a_real_table_with_covariates_and_strata(cli, shared):
    options = ["--covariate-columns", "age,gender", "--strata-column", "country"]
    said = cli("epistasis", "scan", shared / "epistasis/asthma.tsv.gz", *options)
    assert "No significant interaction" in said and "adds them: bmi, smoke." in said


def test_a_study_without_classes_converts_but_does_not_scan(cli, shared):
    assert "0 cases" in cli("epistasis", "convert", shared / "epistasis/1000g_lct", "--out", "lct")
    assert "--phenotype" in cli("epistasis", "scan", "lct", status=2)


def test_a_store_is_not_given_the_name_of_another_format(cli):
    assert "Only stores and .bed" in cli(
        "epistasis", "simulate", *SIZE, "--out", "x.vcf.gz", status=2
    )


def test_names_stay_text(tmp_path):
    study = epistasis.simulate(3, effect=1.5, snps=2, cases=900, controls=900)
    names = np.array(["=1+1", "<img src=x onerror=alert(1)>"], object)
    folder = epistasis.save(
        epistasis.scan(study.assign_coords(variant_id=("variant", names))), tmp_path
    )
    assert hits(folder)[0][0] == "'=1+1"
    assert "<img src=x" not in (folder / "report.html").read_text()


def test_a_result_without_rows_has_a_report(tmp_path):
    result = epistasis.scan(epistasis.simulate(0, snps=5, cases=99, controls=99), top=0)
    assert "No significant" in (epistasis.save(result, tmp_path) / "report.html").read_text()


@pytest.mark.parametrize("order", [2, 3])
def test_a_risk_table_shows_the_counts_of_its_cells(order):
    study = epistasis.filter_snps(epistasis.simulate(0, snps=order, cases=900, controls=900))
    text = epistasis.plot.risk_table(epistasis.scan(study, order=order)).to_dict()["data"][0][
        "text"
    ]
    calls = study["genotype"].values
    classes = study["phenotype"].values[(calls[:-1] == 0).all(axis=0) & (calls[-1] == 1)]
    assert text[0][1] == f"{classes.sum()} : {(classes == 0).sum()}"


def test_the_demo_recovers_its_pair():
    assert "ranks 1 " in run_demo(0)[1]
