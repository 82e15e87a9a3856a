"""Reading each format, beside PLINK's conversion of the same file."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, case, daskbio, peer, run, warm
from daskbio import epistasis

SAMPLES, SNPS = 4000, 10_000


def cells(calls: np.ndarray, words: list[str]) -> Iterator[str]:
    """Yield each row of calls as tab-separated words of one length; the last word is for -1."""
    spellings = np.array([f"\t{word}".encode() for word in words])
    return (spellings[row].tobytes().decode() for row in calls)


def write_text_files(folder: Path, calls: np.ndarray, classes: np.ndarray) -> None:
    snps, samples = (range(size) for size in calls.shape)
    ids, names = [f"rs{at}" for at in snps], [f"s{at}" for at in samples]
    people = [f"{name} {name} 0 0 0 {1 + c}" for name, c in zip(names, classes, strict=True)]
    sites = [f"1 {name} 0 {at + 1}" for at, name in enumerate(ids)]
    records = [f"1\t{at + 1}\t{name}\tA\tG\t.\t.\t.\tGT" for at, name in enumerate(ids)]
    vcf_header = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"
    alleles = ["A A", "A G", "G G", "0 0"]
    for name, header, starts, rows in (
        ("x.vcf", [vcf_header, *names], records, cells(calls, ["0/0", "0/1", "1/1", "./."])),
        ("x.ped", [], people, cells(calls.T, alleles)),
        ("x.tped", [], sites, cells(calls, alleles)),
        ("counts.tsv", ["class", *ids], classes, cells(calls.T, ["0", "1", "2", "."])),
        ("letters.tsv", ["class", *ids], classes, cells(calls.T, ["AA", "AG", "GG", "NA"])),
    ):
        with (folder / name).open("w") as handle:
            handle.write("\t".join(header) + "\n" * bool(header))
            handle.writelines(f"{a}{b}\n" for a, b in zip(starts, rows, strict=True))
    (folder / "x.map").write_text("\n".join(sites) + "\n")
    (folder / "x.tfam").write_text("\n".join(people) + "\n")


@case()
def formats(scratch: Path) -> Iterator[Row]:
    size = {"cases": SAMPLES // 2, "controls": SAMPLES // 2, "snps": SNPS, "missing": 0.01}
    seconds, study = warm(partial(epistasis.simulate, **size, threads=1), 1)
    yield Row(f"Simulate {SAMPLES:,} samples x {SNPS:,} SNPs, warm", f"{seconds:.2f} s")
    write_text_files(scratch, study["genotype"].values, study["phenotype"].values)
    epistasis.write_bed(study, scratch / "x")
    epistasis.convert(study, scratch / "x.zarr")
    for name in ("x.bed", "x.zarr"):
        seconds, _ = warm(partial(epistasis.filter_snps, scratch / name, threads=1), 1)
        yield Row(f"Read and filter `{name}`, warm", f"{seconds:.2f} s")
    plink = peer("plink1.9")
    for name, option in (
        ("x.vcf", ["--vcf", "x.vcf"]),
        ("x.ped", ["--file", "x"]),
        ("x.tped", ["--tfile", "x"]),
        ("counts.tsv", None),
        ("letters.tsv", None),
    ):
        seconds, _ = warm(partial(epistasis.read, scratch / name, threads=1), 1)
        other = ""
        if plink and option:
            cost = run([plink, *option, "--make-bed", "--threads", 1, "--out", "y"], scratch)
            other = f"PLINK 1.9 `--make-bed`, whole command: {cost.cpu:.2f} s"
        yield Row(f"Read `{name}`, warm", f"{seconds:.2f} s", other)
    cost = daskbio("epistasis", "convert", scratch / "x.vcf", "--out", scratch / "y.zarr")
    yield Row("`convert x.vcf`, whole command", f"{cost.cpu:.2f} s, {cost.megabytes:.0f} MB")
