"""Whole commands, and large maps."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Cost, Row, case, daskbio, data, warm
from daskbio import hic
from daskbio.hic.contacts import write_contacts
from daskbio.hic.formats.source import Pixels, even_bins


def within(measure: str, cost: Cost, seconds: int, megabytes: int) -> Row:
    is_met = cost.cpu <= seconds and cost.megabytes <= megabytes
    found = f"{cost.cpu:.1f} s, {cost.megabytes:.0f} MB"
    return Row(measure, found, "", f"{seconds} s, {megabytes:,} MB", is_met)


@case()
def genome(scratch: Path) -> Iterator[Row]:
    out = ("--out", scratch / "result")
    small = data("hic/gm12878_chr1_1mb_kr.tsv.gz")
    daskbio("hic", "reconstruct", small, *out)
    yield within("229 bins, with the report", daskbio("hic", "reconstruct", small, *out), 3, 800)
    pairs = data("hic/human_hg19_sample.pairs.gz")
    cost = daskbio("hic", "reconstruct", pairs, "--resolution", "500kb", *out)
    yield within("Human genome at 500 kb from 60,643 read pairs", cost, 20, 800)
    hic.simulate(bins=6000, chromosomes=23, reads=30_000_000, out=scratch / "deep.zarr")
    cost = daskbio("hic", "reconstruct", scratch / "deep.zarr", *out)
    yield within("6,000 simulated bins, 23 chromosomes, 30 million reads", cost, 20, 800)


@case(large=True)
def fine(scratch: Path) -> Iterator[Row]:
    truth = hic.simulate(bins=50_000, resolution=5000, out=scratch / "fine.zarr", threads=1)
    cost = daskbio("hic", "reconstruct", scratch / "fine.zarr", "--out", scratch / "result")
    yield within(f"50,000 bins, {truth.sizes['pixel']:,} pixels", cost, 300, 2000)
    error = float(hic.compare(scratch / "result", truth)["value"].sel(metric="error"))
    yield Row("Error", f"{error:.3f}", "", "0.15", error <= 0.15)


@case(large=True)
def memory(scratch: Path) -> Iterator[Row]:
    bins, band, height = 40_000, 4500, 200
    decay, random = 1 + 3000 // np.arange(1, band + 1), np.random.default_rng(0)

    def rows(first: int) -> Pixels:
        row = np.arange(first, first + height).repeat(band)
        column = row + np.tile(np.arange(1, band + 1), height)
        count = np.tile(decay, height) + random.integers(2, size=len(row))
        return Pixels(row[column < bins], column[column < bins], count[column < bins])

    store, batches = scratch / "band.zarr", map(rows, range(0, bins, height))
    write_contacts(even_bins({"chr1": (0, bins)}, 1), batches, {}, store, overwrite=False)
    options = ("--memory-limit", "1GB", "--out", scratch / "result")
    cost, pixels = daskbio("hic", "reconstruct", store, *options), hic.read(store).sizes["pixel"]
    yield Row(
        f"{pixels:,} pixels ({12e-9 * pixels:.2f} GB) under --memory-limit 1GB",
        f"{cost.cpu:.0f} s, {cost.megabytes:.0f} MB",
        target="1,000 MB",
        met=cost.megabytes < 1000,
    )


@case(large=True)
def commands(scratch: Path) -> Iterator[Row]:
    timings = [_time_each_function(bins, scratch) for bins in (200, 2000, 20_000)]
    for name in timings[0]:
        yield Row(name, " / ".join(f"{each[name]:.2f}" for each in timings))


def _time_each_function(bins: int, scratch: Path) -> dict[str, float]:
    contacts, text = hic.simulate(bins=bins), scratch / "contacts.tsv"
    table = contacts[["bin1", "bin2", "count"]].to_dataframe().astype(int)
    table.to_csv(text, sep="\t", index=False)
    structure = hic.reconstruct(contacts, threads=1)
    calls = {
        "simulate": lambda: hic.simulate(bins=bins, threads=1),
        "read, from text": lambda: hic.read(text, threads=1),
        "convert, from text": lambda: hic.convert(text, scratch / "c.zarr", overwrite=True),
        "reconstruct": lambda: hic.reconstruct(contacts, threads=1),
        "evaluate, without replicates": lambda: hic.evaluate(
            contacts, structure, replicates=0, threads=1
        ),
        "compare": lambda: hic.compare(structure, contacts),
        "save, with the report": lambda: hic.save(structure, scratch / "result", overwrite=True),
    }
    return {name: warm(call, 1)[0] for name, call in calls.items()}


def scaling_job(scratch: Path) -> list:
    hic.simulate(bins=3000, reads=3_000_000, out=scratch / "chain.zarr")
    return ["hic", "reconstruct", scratch / "chain.zarr", "--replicates", 140]
