from pathlib import Path

import pandas as pd
import pytest

from daskbio.strings.demo import run_demo


def test_from_pooled_reads_to_strands(cli):
    cli("strings", "simulate", "--strands", 12, "--reads", 15, "--out", "made")
    cli("strings", "convert", "made/reads.tsv", "--out", "reads.zarr")
    assert "180 strings in 12 clusters" in cli("strings", "cluster", "reads.zarr", "--out", "found")
    cli("strings", "consensus", "made/reads.tsv", "--clusters", "found", "--out", "strands")
    cli("strings", "assign", "made/reads.tsv", "found", "--out", "again")
    strands, truth = pd.read_table("strands/centers.tsv"), pd.read_table("made/truth.tsv")
    assert list(strands) == ["cluster", "sequence", "members", "total_distance", "confidence"]
    assert set(strands["sequence"]) == set(truth["sequence"])
    assignments = pd.read_table("found/assignments.tsv")
    assert list(assignments) == ["id", "cluster", "distance"]
    assert assignments["id"].equals(pd.read_table("made/reads.tsv")["id"])
    assert assignments.equals(pd.read_table("again/assignments.tsv"))


@pytest.mark.parametrize(
    "text",
    [
        "group\tsequence\tcount\n<b>é\tCat\t3\n<b>é\tcot\t1\n",
        "\ufeffMy reads\r\n\r\nGroup;Sequence;Count\r\n<b>é;Cat;3\r\n\r\n<b>é;cot;1,0\r\n",
    ],
)
def test_tables_as_people_save_them(cli, text):
    Path("in.csv").write_bytes(text.encode())
    cli("strings", "median", "in.csv", "--group-by", "group", "--weights", "count", "--out", "out")
    assert pd.read_table("out/centers.tsv").values.tolist() == [["<b>é", "Cat", 4, 2]]
    assert "<b>é" not in Path("out/report.html").read_text()


def test_one_string_and_a_missing_column(cli):
    Path("in.txt").write_text("alone\n")
    assert "'alone'" in cli("strings", "cluster", "in.txt")
    assert "no column" in cli("strings", "median", "in.txt", "--group-by", "x", status=2)


def test_demo():
    assert "gave 200 clusters" in run_demo(0)[1]
