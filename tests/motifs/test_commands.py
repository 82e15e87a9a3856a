import json
from pathlib import Path

import pandas as pd

from daskbio import motifs, sequences
from daskbio.motifs.demo import run_demo


def table(path):
    return pd.read_csv(path, sep="\t")


def test_simulate_discover_scan_compare_and_convert(cli):
    cli("motifs", "simulate", "--sequences", 1200, "--motifs", "TGACGTCATTGC", "--out", "truth")
    cli("motifs", "convert", "truth/sequences.fasta", "--out", "store")
    said = cli("motifs", "discover", "store", "--database", "truth/motifs.meme", "--out", "found")
    assert "1 significant motif in 1,200 DNA sequences" in said and "like planted_1" in said
    assert list(table("found/motifs.tsv"))[:6] == [
        "motif",
        "consensus",
        "width",
        "sites",
        "p",
        "significant",
    ]
    sites = table("found/sites.tsv")
    assert list(sites)[:6] == ["motif", "sequence", "start", "end", "strand", "score"]
    assert len(sites) == table("found/motifs.tsv").sites.sum()
    page = Path("found/report.html").read_text()
    assert all(part in page for part in ("<svg xmlns", "Site positions", "Database matches"))
    assert json.loads(Path("found/summary.json").read_text())["headline"]["significant_motifs"] == 1

    cli("motifs", "scan", "found/motifs.meme", "truth/sequences.fasta", "--out", "scanned")
    assert (table("scanned/sites.tsv").q < 0.05).sum() > 400
    cli("motifs", "compare", "found", "truth/motifs.meme", "--out", "compared")
    best = table("compared/matches.tsv").iloc[0]
    assert (best.motif, best.target, best.significant) == ("motif_1", "planted_1", True)


def test_no_signal_and_bad_input_are_said_in_words(cli):
    cli("motifs", "simulate", "--sequences", 1200, "--motifs", 0, "--out", "noise")
    assert cli("motifs", "discover", "noise/sequences.fasta").startswith("No ")
    assert "width must be" in cli(
        "motifs", "discover", "noise/sequences.fasta", "--width", 1, "--out", "x", status=2
    )


def test_names_stay_text(tmp_path):
    truth = motifs.simulate(20, occupancy=1)
    hostile = sequences.from_strings(sequences.to_strings(truth), ["=1+<script>x</script>"] * 20)
    known = truth.assign(name=("motif", ["<img src=x>"]))
    folder = motifs.save(motifs.scan(known, hostile), tmp_path / "out")
    page = (folder / "report.html").read_text()
    assert "<script>x" not in page and "<img src=x>" not in page
    assert table(folder / "sites.tsv").sequence.str.startswith("'=").all()


def test_demo_recovers_its_truth():
    _, recovery = run_demo(0)
    assert recovery.startswith("Found 2 of 2") and recovery.endswith("0 false motifs.")


def test_peaks_of_a_genome_with_controls(cli):
    peaks = motifs.simulate(1200, motifs="GGATTACCGAAC", conservation=1)
    genome = "".join(sequences.to_strings(peaks))
    Path("genome.fa").write_text(f">chr1\n{genome}\n")
    rows = (f"+,{start + 100},{start},1\n" for start in range(0, len(genome), 100))
    Path("peaks.csv").write_text("Strand,End,Start,Chrom\n" + "".join(rows))
    cli("motifs", "simulate", "--sequences", 1200, "--motifs", 0, "--seed", 1, "--out", "noise")
    options = "--genome", "genome.fa", "--around-summit", 90, "--control", "noise/sequences.fasta"
    said = cli("motifs", "discover", "peaks.csv", *options, "--motifs", 1, "--out", "found")
    bed = pd.read_csv("found/sites.bed", sep="\t", header=None)
    assert "1 significant motif" in said and len(bed) > 400
    letters = {genome[start:end] for start, end in zip(bed[1], bed[2], strict=True)}
    assert letters == {"GGATTACCGAAC", "GTTCGGTAATCC"}
