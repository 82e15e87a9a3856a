"""Whole scans beside PLINK 1.9 and Fiuncho, in sets tested per CPU second."""

import json
import math
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Cost, Row, Skip, case, daskbio, data, peer, run, warm
from daskbio import epistasis

PLINK_BASELINE = {0.0: 2.9e6, 0.01: 2.1e6}
FIUNCHO_BASELINE = 1.8e6
BOOST = ("--fast-epistasis", "boost")
BASELINE = "stated baseline from another machine"


def write_study(folder: Path, samples: int, snps: int, missing: float = 0.0) -> Path:
    half = samples // 2
    study = epistasis.simulate(0, cases=half, controls=half, snps=snps, missing=missing, threads=1)
    prefix = folder / f"{samples}x{snps}m{round(100 * missing)}"
    epistasis.write_bed(study, prefix)
    return prefix.with_suffix(".bed")


def scan_rate(bed: Path, out: Path, *options: object, threads: int = 1) -> tuple[float, Cost]:
    """Return the sets per CPU second of the whole command, report included, and its cost."""
    cost = daskbio("epistasis", "scan", bed, "--out", out, *options, threads=threads)
    return json.loads((out / "summary.json").read_text())["headline"][
        "sets_tested"
    ] / cost.cpu, cost


def compile_kernels(folder: Path) -> None:
    scan_rate(write_study(folder, 200, 50), folder / "out")


def plink(bed: Path, out: Path, *options: object) -> Cost:
    common = ["--threads", 1, "--allow-no-sex", "--out", out]
    return run([peer("plink1.9"), "--bfile", bed.with_suffix(""), *options, *common])


def plink_rate(folder: Path, samples: int, snps: int, missing: float = 0.0) -> tuple[float, str]:
    if not peer("plink1.9"):
        rate = PLINK_BASELINE[missing] * 4000 / samples
        return rate, f"PLINK {rate / 1e6:.2f} M/s ({BASELINE})"
    cost = plink(write_study(folder, samples, snps, missing), folder / "plink", *BOOST)
    rate = math.comb(snps, 2) / cost.cpu
    return rate, f"PLINK {rate / 1e6:.2f} M/s on {snps:,} SNPs"


def figure(rate: float, cost: Cost, theirs: float | None = None) -> str:
    ratio = f": **{rate / theirs:.1f}x**" if theirs else ""
    return f"{rate / 1e6:.3g} M/s ({cost.cpu:.1f} s, {cost.megabytes:.0f} MB){ratio}"


@case()
def pair_speed(scratch: Path) -> Iterator[Row]:
    compile_kernels(scratch)
    for missing in (0.0, 0.01):
        rate, cost = scan_rate(write_study(scratch, 4000, 40_000, missing), scratch / "out")
        theirs, text = plink_rate(scratch, 4000, 8000, missing)
        measure, is_met = f"4,000 x 40,000, {missing:.0%} missing", rate >= 15 * theirs
        target = "15x, under 1 GB"
        yield Row(
            measure, figure(rate, cost, theirs), text, target, is_met and cost.megabytes < 1e3
        )


@case(large=True)
def sample_sizes(scratch: Path) -> Iterator[Row]:
    compile_kernels(scratch)
    for samples, snps, plink_snps in ((1000, 40_000, 8000), (50_000, 16_000, 2500)):
        rate, cost = scan_rate(write_study(scratch, samples, snps), scratch / "out")
        theirs, text = plink_rate(scratch, samples, plink_snps)
        yield Row(f"{samples:,} x {snps:,}", figure(rate, cost, theirs), text)
    rate, cost = scan_rate(write_study(scratch, 4000, 127_000), scratch / "out")
    theirs, text = plink_rate(scratch, 4000, 8000)
    yield Row("4,000 x 127,000 (ten times the pairs)", figure(rate, cost, theirs), text)
    rate, cost = scan_rate(write_study(scratch, 1000, 500), scratch / "out")
    yield Row("1,000 x 500", f"{cost.cpu:.1f} s", "", "under 3 s", cost.cpu < 3)


@case()
def two_threads(scratch: Path) -> Iterator[Row]:
    bed = write_study(scratch, 4000, 40_000)
    compile_kernels(scratch)
    one, two = (scan_rate(bed, scratch / "out", threads=threads)[1].wall for threads in (1, 2))
    text = f"{one:.1f} s, {two:.1f} s: {one / two:.2f}x"
    yield Row("Wall time of the command, 1 and 2 threads", text, "", "1.7x", one / two >= 1.7)
    epistasis.scan(write_study(scratch, 200, 60))
    study, walls = epistasis.read(bed), []
    for threads in (1, 2):
        started = time.perf_counter()
        epistasis.scan(study, threads=threads)
        walls.append(time.perf_counter() - started)
    one, two = walls
    yield Row("The same for a warm `scan` call", f"{one:.1f} s, {two:.1f} s: {one / two:.2f}x")


@case()
def real_pairs(scratch: Path) -> Iterator[Row]:
    bed = data("epistasis/hapmap_chr10_a.bed")
    if not peer("plink1.9"):
        raise Skip("plink1.9 is not on PATH")
    compile_kernels(scratch)
    _, cost = scan_rate(bed, scratch / "out")
    theirs = plink(bed, scratch / "plink", *BOOST, "--maf", 0.05, "--epi1", 1e-5)
    ratio = f"{cost.cpu:.1f} s: **{theirs.cpu / cost.cpu:.1f}x**"
    yield Row("`hapmap_chr10_a`, whole command", ratio, f"PLINK {theirs.cpu:.1f} s")
    study = epistasis.read(bed)
    seconds, result = warm(lambda: epistasis.scan(study, threads=1), repeats=1)
    yield Row("The same, warm", f"{seconds:.2f} s: **{theirs.cpu / seconds:.1f}x**")
    listed = pd.read_csv(scratch / "plink.epi.cc", sep=r"\s+")
    ours = epistasis.evaluate(study, listed[["SNP1", "SNP2"]].to_numpy().tolist(), threads=1)
    gaps = np.abs(ours.statistic.values - listed.STAT.to_numpy())
    text = f"median {np.median(gaps):.1g}, largest {gaps.max():.2g}"
    yield Row(f"Difference from PLINK's statistic, its {len(listed):,} best pairs", text)
    yield Row(
        "Significant interactions (none is true)", str(int(result.interaction_significant.sum()))
    )


def fiuncho_rates(scratch: Path) -> Iterator[tuple[float, str, bool]]:
    """Yield each build's rate, and whether it is the AVX2 one that the target names."""
    if not (peer("fiuncho") and peer("plink1.9")):
        yield FIUNCHO_BASELINE, f"Fiuncho 1.8 M/s ({BASELINE})", True
        return
    bed = write_study(scratch, 4000, 500)
    bim = bed.with_suffix(".bim")
    rows = [line.split()[:4] for line in bim.read_text().splitlines()]
    bim.write_text("".join(" ".join([*row, "A", "C"]) + "\n" for row in rows))
    plink(bed, scratch / "text", "--recode", "transpose")
    for name, kernels in (("fiuncho", "AVX2"), ("fiuncho-avx512", "AVX-512")):
        if program := peer(name):
            files = (scratch / f"text.{kind}" for kind in ("tped", "tfam", "out"))
            rate = math.comb(500, 3) / run([program, "-t", 1, "-o", 3, *files]).cpu
            yield rate, f"Fiuncho, {kernels}: {rate / 1e6:.2f} M/s on 500 SNPs", name == "fiuncho"


@case()
def triple_speed(scratch: Path) -> Iterator[Row]:
    compile_kernels(scratch)
    rate, cost = scan_rate(write_study(scratch, 4000, 1200), scratch / "out", "--order", 3)
    for theirs, text, has_target in fiuncho_rates(scratch):
        is_met = rate >= 8 * theirs and cost.megabytes < 1000
        target = ("8x, under 1 GB", is_met) if has_target else ()
        yield Row("4,000 x 1,200", figure(rate, cost, theirs), text, *target)
    slower, cost = scan_rate(write_study(scratch, 4000, 1200, 0.01), scratch / "out", "--order", 3)
    text = f"{figure(slower, cost)}: {rate / slower:.2f}x the cost"
    yield Row("The same, 1% missing", text, "", "at most 2x", rate <= 2 * slower)


@case(large=True)
def high_orders(scratch: Path) -> Iterator[Row]:
    compile_kernels(scratch)
    for order, snps in ((4, 200), (5, 60)):
        rate, cost = scan_rate(write_study(scratch, 4000, snps), scratch / "out", "--order", order)
        yield Row(f"Order {order}, 4,000 x {snps}", figure(rate, cost))
    bed, out = write_study(scratch, 4000, 20_000), scratch / "out"
    cost = daskbio("epistasis", "search", bed, "--order", 3, "--out", out)
    yield Row("`search --order 3`, default budget, 4,000 x 20,000", figure(2e9 / cost.cpu, cost))
