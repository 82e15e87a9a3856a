"""Medians, consensus and clustering beside Levenshtein, abPOA, BBS, cd-hit and FasterPAM."""

import importlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Row, Skip, case, daskbio, data, peer, run, warm
from daskbio import sequences, strings
from daskbio.sequences.formats.fasta import write_fasta

BBS_EXACT, BBS_SECONDS = {5: 74.2, 10: 93.9, None: 97.4}, 5.9
"""Stated baselines, from another machine: exact strands by depth, and the time for all reads."""


def peer_module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise Skip(f"the Python package {name} is not installed") from None


def once(call: Callable[[], Any]) -> tuple[float, Any]:
    started = process_time()
    result = call()
    return process_time() - started, result


def table(name: str) -> pd.DataFrame:
    return pd.read_table(data(f"strings/{name}.tsv.gz"))


def nanopore(depth: int | None = None) -> pd.DataFrame:
    reads = table("cnr_reads")
    return reads.groupby("cluster").head(depth) if depth else reads


def random_sets() -> pd.DataFrame:
    random = np.random.default_rng(1)
    texts = ["".join(random.choice(list("ACGT"), n)) for n in random.integers(5, 21, 1000)]
    return pd.DataFrame({"cluster": np.arange(1000) // 10, "sequence": texts})


def groups_of(reads: pd.DataFrame) -> list[list[str]]:
    return [list(group) for _, group in reads.groupby("cluster", sort=False)["sequence"]]


def call_on(analysis: Callable[..., Any], reads: pd.DataFrame, **options: Any) -> Callable[[], Any]:
    texts, labels = list(reads["sequence"]), reads["cluster"].to_numpy()
    return partial(analysis, texts, group_by=labels, threads=1, **options)


def total(centers: list[str], groups: list[list[str]]) -> int:
    pairs = zip(centers, groups, strict=True)
    return sum(Levenshtein.distance(center, text) for center, group in pairs for text in group)


def percent_exact(centers: Any) -> float:
    truth = table("cnr_centres")["sequence"]
    return 100 * truth.isin(set(centers)).mean()


def abpoa(groups: list[list[str]]) -> list[str]:
    aligner = peer_module("pyabpoa").msa_aligner()
    return [aligner.msa(group, out_cons=True, out_msa=False).cons_seq[0] for group in groups]


def faster(measure: str, ours: float, name: str, theirs: float, least: float) -> Row:
    figure = f"{ours:.3g} s, {theirs / ours:.1f} times as fast"
    return Row(measure, figure, f"{name} {theirs:.3g} s", f"{least} times", theirs >= least * ours)


@case()
def paper(scratch: Path) -> Iterator[Row]:
    sets = random_sets()
    greedy = call_on(strings.median, sets, method="greedy")().total_distance
    strings.median(["ab", "b"], method="soft")
    for method in ("soft", "auto"):
        seconds, found = once(call_on(strings.median, sets, method=method))
        gain = float((greedy - found.total_distance).mean())
        yield Row(
            f"Gain over greedy, {method}",
            f"{gain:.2f} in {seconds:.2g} s",
            "",
            "0.23",
            gain >= 0.23,
        )


@case()
def median(scratch: Path) -> Iterator[Row]:
    library = peer_module("Levenshtein")
    families = table("pfam_families").rename(columns={"family": "cluster"})
    inputs = {
        "100 groups of 10 reads": nanopore(10)
        .groupby("cluster")
        .filter(lambda g: len(g) == 10)[:1000],
        "10 protein families of 20": families.groupby("cluster").head(20)[:200],
        "100 random sets": random_sets(),
    }
    for name, reads in inputs.items():
        groups = groups_of(reads)
        ours, found = warm(call_on(strings.median, reads))
        theirs, centers = once(
            lambda groups=groups: [library.median_improve(library.median(g), g) for g in groups]
        )
        cost, peer_cost = int(found.total_distance.sum()), total(centers, groups)
        yield Row(
            f"Total distance, {name}",
            f"{cost:,}",
            f"Levenshtein {peer_cost:,}",
            "no higher",
            cost <= peer_cost,
        )
        yield faster(f"Time, {name}", ours, "Levenshtein", theirs, 100 if "reads" in name else 2)
    long_reads = strings.simulate(strands=1, reads=20, length=5000, error_rate=0.1, seed=1)
    long_table = pd.DataFrame({"cluster": 1, "sequence": sequences.to_strings(long_reads)})
    for name, reads, least in (
        ("all 37,042 reads", nanopore(), 3),
        ("20 reads of 5 kb", long_table, 5),
    ):
        groups = groups_of(reads)
        ours, found = warm(call_on(strings.median, reads))
        theirs, centers = warm(partial(abpoa, groups), 1)
        yield faster(f"Time, {name}", ours, "abPOA", theirs, least)
        yield Row(
            f"Total distance, {name}",
            f"{int(found.total_distance.sum()):,}",
            f"abPOA {total(centers, groups):,}",
        )
    seconds, _ = warm(partial(strings.median, groups_of(random_sets())[0], threads=1), 10)
    yield Row(
        "One call on ten short strings", f"{1000 * seconds:.1f} ms", "", "5 ms", seconds < 5e-3
    )


def bbs(groups: list[list[str]], scratch: Path) -> tuple[float, float]:
    path = scratch / "clusters.txt"
    path.write_text("".join("=" * 31 + "\n" + "\n".join(group) + "\n" for group in groups))
    cost = run([peer("bbs"), path, "-l", 110, "-t", 1])
    return cost.cpu, percent_exact(cost.output.split())


@case()
def consensus(scratch: Path) -> Iterator[Row]:
    for depth, least in ((5, 83.0), (10, 96.5), (None, BBS_EXACT[None])):
        reads, name = nanopore(depth), f"{depth or 'all'} reads"
        ours, found = warm(call_on(strings.consensus, reads, length=110), 1)
        exact = percent_exact(found.sequence.values)
        who, theirs, peer_exact = "BBS (stated)", None if depth else BBS_SECONDS, BBS_EXACT[depth]
        if peer("bbs"):
            who, (theirs, peer_exact) = "BBS", bbs(groups_of(reads), scratch)
        yield Row(
            f"Exact strands, {name}",
            f"{exact:.1f}%",
            f"{who} {peer_exact:.1f}%",
            f"{least}%",
            exact >= least,
        )
        yield Row(f"Mean confidence, {name}", f"{100 * float(found.confidence.mean()):.1f}%")
        measure = f"Time with training, {name}"
        yield faster(measure, ours, who, theirs, 2) if theirs else Row(measure, f"{ours:.3g} s")
    ours = 100 - percent_exact(call_on(strings.consensus, nanopore())().sequence.values)
    theirs = 100 - percent_exact(abpoa(groups_of(nanopore())))
    yield Row(
        "Failures without the length, all reads",
        f"{ours:.1f}%",
        f"abPOA {theirs:.1f}%",
        "half",
        2 * ours <= theirs,
    )


def cd_hit(texts: list[str], scratch: Path) -> tuple[float, np.ndarray]:
    write_fasta(enumerate(texts), scratch / "pool.fa")
    options = ["-c", 0.83, "-n", 8, "-g", 1, "-d", 0]
    cost = run([peer("cd-hit-est"), "-i", "pool.fa", "-o", "found", *options], scratch)
    labels, label = np.zeros(len(texts), int), 0
    for line in (scratch / "found.clstr").read_text().splitlines():
        if line.startswith(">"):
            label += 1
        else:
            labels[int(line.split(">")[1].split(".")[0])] = label
    return cost.cpu, labels


@case()
def cluster(scratch: Path) -> Iterator[Row]:
    reads = nanopore().sample(frac=1, random_state=1)
    texts = list(reads["sequence"])
    ours, found = warm(partial(strings.cluster, texts, threads=1), 1)
    who, theirs, peer_index = "cd-hit (stated)", 6.5, 0.993
    if peer("cd-hit-est"):
        theirs, labels = cd_hit(texts, scratch)
        who, peer_index = "cd-hit", adjusted_rand_score(reads["cluster"], labels)
    index = adjusted_rand_score(reads["cluster"], found.assignment)
    yield Row(
        "ARI, pooled reads", f"{index:.4f}", f"{who} {peer_index:.4f}", "0.999", index >= 0.999
    )
    yield faster("Time, pooled reads", ours, who, theirs, 2)
    for length in (110, None):
        exact = percent_exact(
            strings.consensus(texts, group_by=found, length=length).sequence.values
        )
        measure = f"Exact strands after consensus, length {'given' if length else 'not given'}"
        yield Row(measure, f"{exact:.1f}%", "", "95%", exact >= 95)

    genes = table("16s_genera")
    texts, library = list(genes["sequence"]), peer_module("kmedoids")
    strings.cluster(["a", "b"], 2)
    ours, found = once(partial(strings.cluster, texts, 30, threads=1))
    theirs, medoids = once(
        lambda: library.fasterpam(
            cdist(texts, texts, scorer=Levenshtein.distance, dtype=np.int32),
            30,
            random_state=0,
            n_cpu=1,
        )
    )
    index, peer_index = (
        adjusted_rand_score(genes["genus"], x) for x in (found.assignment, medoids.labels)
    )
    cost = int(found.total_distance.sum())
    yield Row(
        "ARI, 16S genera", f"{index:.4f}", f"FasterPAM {peer_index:.4f}", "0.975", index >= 0.975
    )
    yield Row(
        "Cost, 16S genera",
        f"{cost:,}",
        f"FasterPAM {medoids.loss:,.0f}",
        "lower",
        cost < medoids.loss,
    )
    yield Row("Time with distances, 16S genera", f"{ours:.2f} s", f"FasterPAM {theirs:.2f} s")


@case()
def commands(scratch: Path) -> Iterator[Row]:
    small = strings.save(strings.simulate(), scratch / "small") / "reads.tsv"
    grouped = ["--group-by", "cluster"]
    for name, options in (("median", grouped), ("consensus", grouped), ("cluster", [])):
        for size, path in (("1,000", small), ("37,042", data("strings/cnr_reads.tsv.gz"))):
            cost = daskbio("strings", name, path, *options, "--out", scratch / "out")
            target = ("3 s", cost.cpu < 3) if path == small else ("", None)
            yield Row(f"`{name}`, {size} reads", f"{cost.cpu:.1f} s", "", *target)


def simulated_store(scratch: Path, **options: Any) -> tuple[Path, np.ndarray]:
    reads = strings.simulate(seed=1, threads=1, **options)
    path = strings.save(reads, scratch / "made") / "reads.tsv"
    strings.convert(path, scratch / "reads.zarr")
    return scratch / "reads.zarr", reads["cluster"].to_numpy()


@case(large=True)
def million(scratch: Path) -> Iterator[Row]:
    store, truth = simulated_store(scratch, strands=40_000, reads=25)
    cost = daskbio("strings", "cluster", store, "--out", scratch / "out")
    index = adjusted_rand_score(truth, pd.read_table(scratch / "out/assignments.tsv")["cluster"])
    yield Row("Time, a million reads", f"{cost.cpu:.0f} s", "", "120 s", cost.cpu <= 120)
    yield Row("Peak memory", f"{cost.megabytes:,.0f} MB", "", "2 GB", cost.megabytes <= 2000)
    yield Row("ARI", f"{index:.4f}")


def scaling_job(scratch: Path) -> list:
    store, _ = simulated_store(scratch, strands=20_000, reads=10, length=600)
    return ["strings", "consensus", store, "--group-by", "cluster", "--length", 600]
