"""Motif discovery beside STREME, PEnG and MEME."""

import math
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from benchmarks.harness import Row, Skip, case, daskbio, data, peer, run, warm
from daskbio import motifs, sequences
from daskbio.core.stores import create_store
from daskbio.motifs.likeness import containment
from daskbio.motifs.results import matrices_of
from daskbio.motifs.source import Source
from daskbio.motifs.text import encode
from daskbio.sequences.dataset import SEQUENCES, to_ragged
from daskbio.sequences.formats.fasta import write_fasta

EIGHT = {
    "Klf1": ["MA0493.3"],
    "MYC": ["MA0147.4"],
    "GABPA": ["MA0062.1", "MA0062.4"],
    "REST": ["MA0138.3"],
    "Oct4": ["MA0142.1"],
    "TCF12": ["MA1648.2"],
    "MafK": ["MA0496.4"],
    "CTCFL": ["MA1102.3", "MA0139.2"],
}
TWELVE = EIGHT | {
    "SP1": ["MA0079.5"],
    "USF1": ["MA0093.4"],
    "FOXA1": ["MA0148.5"],
    "ZBTB7A": ["MA0750.3"],
}
FOUND = 0.85
"""The correlation from which a known motif counts as found."""
STATED_SECONDS = {"streme": 309.0, "peng": 8.4, "peng FOXA1": 1.0, "adh": 11.6, "pkinase": 28.0}
STATED_SITES = {"ecoli_crp0": 18, "prot_adh": 29, "prot_pkinase": 54}
PATTERNS = {
    "ecoli_crp0": "CRP",
    "prot_adh": "PS00061",
    "prot_pkinase": "PS00108",
    "prot_gpcr": "PS00237",
    "prot_lipocalin": "PS00213",
}
_STATED = " (stated, another machine)"


def fasta(name: str) -> Path:
    return data(f"motifs/{name}.fa.gz")


def plain(name: str, scratch: Path) -> Path:
    """Write an input as plain FASTA with distinct names, which every peer takes."""
    records = sequences.read(fasta(name))
    ids = records["id"].to_numpy()
    names = ids if len(set(ids)) == len(ids) else range(len(ids))
    write_fasta(zip(names, sequences.to_strings(records), strict=True), scratch / f"{name}.fa")
    return scratch / f"{name}.fa"


def correlation(found: xr.Dataset | Path, ids: list[str]) -> float:
    """Return the best correlation of a whole known matrix with one of the first three motifs."""
    known = motifs.read_motifs(data("motifs/known_motifs.jaspar")).sel(motif=ids)
    first = matrices_of(motifs.read_motifs(found))[:3]
    return max(containment(matrix, mine, 2) for matrix in matrices_of(known) for mine in first)


def known_sites_hit(sites: pd.DataFrame, name: str) -> tuple[int, int]:
    """Count the known sites that one motif's sites overlap by half the shorter, and all."""
    known = pd.read_csv(data("motifs/known_sites.tsv"), sep="\t")
    known = known[(known["set"] == name) & (known["motif"] == PATTERNS[name])]
    pairs = sites.merge(known.reset_index(), on="sequence", suffixes=("", "_known"))
    overlap = np.minimum(pairs.end, pairs.end_known) - np.maximum(pairs.start, pairs.start0)
    shorter = np.minimum(pairs.end - pairs.start, pairs.end_known - pairs.start0)
    hits = pairs[2 * overlap >= shorter].groupby("motif")["index"].nunique()
    return int(hits.to_numpy().max(initial=0)), len(known)


def ratio_row(measure: str, ours: float, theirs: float, name: str, times: float) -> Row:
    ratio = theirs / ours
    ours_text, target = f"{ours:.2f} s, {ratio:.1f} times faster", f"{times:g} times"
    return Row(measure, ours_text, f"{name} {theirs:.2f} s", target, ratio >= times)


def timed(name: str, **options: object) -> tuple[float, xr.Dataset]:
    return warm(lambda: motifs.discover(fasta(name), threads=1, **options), repeats=2)


@case()
def streme_smallest(scratch: Path) -> Iterator[Row]:
    if not peer("streme"):
        raise Skip("STREME is not on PATH")
    return beside_streme(scratch, "Klf1 and MYC", ["Klf1", "MYC"])


@case(large=True)
def streme(scratch: Path) -> Iterator[Row]:
    return beside_streme(scratch, "Eight sets", list(EIGHT))


def beside_streme(scratch: Path, sets: str, factors: list[str]) -> Iterator[Row]:
    program, api, commands, theirs, ours_r, their_r = peer("streme"), 0.0, 0.0, 0.0, [], []
    for factor, ids in ((factor, EIGHT[factor]) for factor in factors):
        seconds, result = timed(f"chip_{factor}")
        api += seconds
        commands += daskbio(
            "motifs", "discover", fasta(f"chip_{factor}"), "--out", scratch / "out"
        ).cpu
        ours_r.append(correlation(result, ids))
        if program:
            options = "--dna", "--nmotifs", 3, "--text", "--verbosity", 1
            cost = run([program, "--p", plain(f"chip_{factor}", scratch), *options])
            (scratch / "streme.txt").write_text(cost.output)
            theirs += cost.cpu
            their_r.append(correlation(scratch / "streme.txt", ids))
    name, theirs = "STREME" + ("" if program else _STATED), theirs or STATED_SECONDS["streme"]
    yield ratio_row(f"{sets} with significance, warm", api, theirs, name, 20)
    yield ratio_row("The same as whole commands, with reports", commands, theirs, name, 8)
    mean, their_mean = np.mean(ours_r), np.mean(their_r or [0.93])
    yield Row("Mean correlation", f"{mean:.3f}", f"{name} {their_mean:.3f}", "0.94", mean >= 0.94)
    for factor, ours, other in zip(factors, ours_r, their_r, strict=False):
        yield Row(f"Correlation, {factor}", f"{ours:.3f}", f"{name} {other:.3f}")


@case()
def peng(scratch: Path) -> Iterator[Row]:
    program, ours, theirs, ours_r, their_r = peer("peng_motif"), {}, {}, [], []
    for factor in (*EIGHT, "FOXA1"):
        ours[factor], result = timed(f"chip_{factor}", significance=False)
        ours_r.append(correlation(result, TWELVE[factor]))
        if program:
            out, source = scratch / "peng.meme", plain(f"chip_{factor}", scratch)
            command = [program, source, "-w", 8, "--threads", 1, "-o", out]
            theirs[factor] = min(run(command).cpu for _ in range(2))
            their_r.append(correlation(out, TWELVE[factor]))
    name = "PEnG" + ("" if program else _STATED)
    eight = sum(theirs[factor] for factor in EIGHT) if program else STATED_SECONDS["peng"]
    yield ratio_row(
        "Eight sets without significance, warm", sum(map(ours.get, EIGHT)), eight, name, 2
    )
    foxa1 = theirs.get("FOXA1", STATED_SECONDS["peng FOXA1"])
    yield ratio_row("FOXA1 without significance, warm", ours["FOXA1"], foxa1, name, 1)
    means = np.mean(ours_r[:8]), np.mean(their_r[:8] or [0.90])
    yield Row("Mean correlation on the eight", f"{means[0]:.3f}", f"{name} {means[1]:.3f}")


def meme_sites(text: str) -> pd.DataFrame:
    """Read the lists of sites in MEME's text output."""
    rows = []
    for motif, block in enumerate(re.findall(r"sorted by position p-value(.*?)\n\n", text, re.S)):
        for name, start, letters in re.findall(
            r"^(\S+) +(?:[+-] +)?(\d+) +\S+e-\d+ +(?:\S+ +)?([A-Z]{8,})(?: +\S{1,10})? *$",
            block,
            re.M,
        ):
            rows.append((motif, name, int(start) - 1, int(start) - 1 + len(letters)))
    return pd.DataFrame(rows, columns=["motif", "sequence", "start", "end"])


@case(large=True)
def meme(scratch: Path) -> Iterator[Row]:
    program = peer("meme")
    label = "MEME" + ("" if program else _STATED)
    for name in PATTERNS:
        seconds, result = timed(name)
        ours, known = known_sites_hit(motifs.tables(result)["sites"], name)
        theirs, their_seconds = STATED_SITES.get(name), STATED_SECONDS.get(name[5:])
        if program:
            kind = ["-protein"] if name.startswith("prot") else ["-dna", "-revcomp"]
            cost = run([program, plain(name, scratch), *kind, "-nmotifs", 3, "-text", "-nostatus"])
            theirs, their_seconds = known_sites_hit(meme_sites(cost.output), name)[0], cost.cpu
        figures = f"Known sites of `{name}`", f"{ours} of {known}"
        if theirs is None:
            yield Row(*figures, "MEME is absent")
        else:
            yield Row(*figures, f"{label} {theirs}", "at most one fewer", ours >= theirs - 1)
        if their_seconds:
            row = ratio_row(f"`{name}` with significance, warm", seconds, their_seconds, label, 10)
            yield row if name[5:] in STATED_SECONDS else row._replace(target="", met=None)


@case()
def recovery(scratch: Path) -> Iterator[Row]:
    results = {factor: motifs.discover(fasta(f"chip_{factor}"), threads=1) for factor in TWELVE}
    r = {factor: correlation(results[factor], ids) for factor, ids in TWELVE.items()}
    missed, mean = [factor for factor in r if r[factor] < FOUND], np.mean([r[f] for f in EIGHT])
    yield Row("Mean correlation on the eight", f"{mean:.3f}", "", "0.94", mean >= 0.94)
    found = f"{12 - len(missed)}; not {', '.join(missed)}" if missed else "12"
    yield Row(
        "ChIP-seq sets with the known motif in the first three", found, "", "11", len(missed) <= 1
    )
    expected = {
        "prot_farntrans5": "GGF.G",
        "ecoli_lex0": "CTG.{10}CAG",
        "yeast_INO": "TTCACATG|CATGTGAA",
        "yeast_MET": "CACGTG",
        "rna_Puf3p": "UGUA.AUA",
    }
    for name, pattern in expected.items():
        best = motifs.tables(motifs.discover(fasta(name), threads=1))["motifs"].iloc[0]
        ours = f"{best.consensus}, {best.sites} sites, p {best.p:.1g}"
        met = bool(re.search(pattern, best.consensus) and best.significant)
        yield Row(f"First motif of `{name}`", ours, "", pattern.replace("|", " or "), met)
    seconds, result = timed("prot_pkinase", method="pkge")
    hit, known = known_sites_hit(motifs.tables(result)["sites"], "prot_pkinase")
    yield Row(
        "PKGE, kinase active sites", f"{hit} of {known}, {seconds:.2f} s", "", "54", hit == 54
    )
    least = float(result["log_likelihood"].diff("step").min())
    yield Row("PKGE, least change of the likelihood", f"{least:+.2g}", "", "no fall", least >= 0)


def shuffled(original: xr.Dataset, seed: int, *, keep_triplets: bool) -> xr.Dataset:
    random, (letters, offsets) = np.random.default_rng(seed), to_ragged(original)
    if not keep_triplets:
        parts = np.split(letters, offsets[1:-1])
        return sequences.from_strings([random.permutation(p).tobytes().decode() for p in parts])
    text = encode(letters, offsets[:-1], offsets[1:], Source(original).alphabet).shuffled(random)
    spelled = np.frombuffer(b"ACGTN", np.uint8)[text.codes].tobytes().decode()
    return sequences.from_strings(
        [spelled[a:b] for a, b in zip(text.starts, text.ends, strict=True)]
    )


@case(large=True)
def calibration(scratch: Path) -> Iterator[Row]:
    kinds = [
        ("`ecoli_crp0`", sequences.read(fasta("ecoli_crp0")), False, 50),
        ("`ecoli_lex0`, triplets kept", sequences.read(fasta("ecoli_lex0")), True, 30),
        ("20 sequences of 75% GC", motifs.simulate(20, 100, motifs=0, gc=0.75), False, 50),
        ("`prot_lipocalin`", sequences.read(fasta("prot_lipocalin")), False, 50),
        ("`chip_GABPA`, GC-rich, triplets kept", sequences.read(fasta("chip_GABPA")), True, 50),
        ("`chip_Oct4`", sequences.read(fasta("chip_Oct4")), False, 30),
        ("400 proteins", motifs.simulate(400, 300, motifs=0, alphabet="protein"), False, 20),
    ]
    for name, original, keep_triplets, sets in kinds:
        inputs = (shuffled(original, seed, keep_triplets=keep_triplets) for seed in range(sets))
        false = sum(bool(motifs.discover(each, threads=1)["significant"].any()) for each in inputs)
        most = 0.05 * sets + 2 * math.sqrt(0.05 * 0.95 * sets)
        yield Row(f"Shuffles of {name}", f"{false} of {sets}", "", "5%", false <= most)


def large_store(path: Path, megabases: int) -> Path:
    """Write promoter-sized sequences, a tenth of them with each of three motifs."""
    planted = ["TGACGTCATTGC", "GGATTACCGA", "CCATATATGG"]
    with create_store(path, SEQUENCES) as store:
        store.coordinates.append("id")
        for seed in range(megabases // 50):
            part = motifs.simulate(
                50_000, 1_000, motifs=planted, occupancy=0.1, conservation=0.97, seed=seed
            )
            store.append("letters", ["letter"], part["letters"].to_numpy())
            store.append("length", ["sequence"], part["length"].to_numpy())
            store.append("id", ["sequence"], f"{seed}_" + part["id"].to_numpy())
    return path


@case(large=True)
def scale(scratch: Path) -> Iterator[Row]:
    costs = []
    for megabases, most in ((10, 500), (100, 2000)):
        truth, path = motifs.simulate(megabases * 10_000, 100, motifs=2), scratch / "peaks.fa"
        write_fasta(zip(truth["id"].to_numpy(), sequences.to_strings(truth), strict=True), path)
        costs.append(cost := daskbio("motifs", "discover", path, "--out", scratch / "out"))
        ours = f"{cost.megabytes:.0f} MB, {cost.cpu:.1f} s"
        yield Row(
            f"{megabases} Mb of peaks, whole command",
            ours,
            "",
            f"{most} MB",
            cost.megabytes <= most,
        )
    growth = costs[1].cpu / costs[0].cpu
    yield Row("Time for 100 Mb over that for 10 Mb", f"{growth:.1f}", "", "about 10", growth <= 11)
    store = large_store(scratch / "large.zarr", 2100)
    cost = daskbio("motifs", "discover", store, "--memory-limit", "1GB", "--out", scratch / "out")
    ours = f"{cost.megabytes:.0f} MB, {cost.cpu:.0f} s"
    yield Row(
        "2.1 Gb from a store, `--memory-limit 1GB`", ours, "", "1000 MB", cost.megabytes < 1000
    )


@case()
def functions(scratch: Path) -> Iterator[Row]:
    known = motifs.read_motifs(data("motifs/known_motifs.jaspar"))
    seconds: dict[str, list[float]] = {}
    for count in (500, 10_000, 100_000):
        truth, path = motifs.simulate(count, motifs=2), scratch / "peaks.fa"
        write_fasta(zip(truth["id"].to_numpy(), sequences.to_strings(truth), strict=True), path)
        found = motifs.discover(truth, threads=1)
        database = motifs.simulate(1, 2000, motifs=min(count // 100, 100), width=12)
        database = database[list(known.data_vars)].isel(
            motif=np.arange(count // 50) % database.sizes["motif"]
        )
        calls = {
            "simulate": (motifs.simulate, (count,), {}),
            "read": (motifs.read, (path,), {}),
            "convert": (motifs.convert, (path, scratch / "store"), {"overwrite": True}),
            "discover": (motifs.discover, (truth,), {"threads": 1}),
            "scan, 18 motifs": (motifs.scan, (known, truth), {"threads": 1}),
            "compare, 18 motifs with 10, 200 and 2,000": (
                motifs.compare,
                (known, database),
                {"threads": 1},
            ),
            "save, with the report": (motifs.save, (found, scratch / "out"), {"overwrite": True}),
        }
        for name, (function, arguments, options) in calls.items():
            seconds.setdefault(name, []).append(
                warm(partial(function, *arguments, **options), 1)[0]
            )
    for name, times in seconds.items():
        yield Row(name, "; ".join(f"{time:.3f}" for time in times) + " s")


def scaling_job(scratch: Path) -> list[object]:
    return ["motifs", "discover", large_store(scratch / "large.zarr", 500)]
