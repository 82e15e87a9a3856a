"""Studies larger than memory, and the graph for a million SNPs."""

import math
import time
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from benchmarks.epistasis.speed import compile_kernels, figure, scan_rate, write_study
from benchmarks.harness import Row, case
from daskbio.epistasis.exhaustive import block_tasks, fold_sweeps
from daskbio.epistasis.shortlist import Quota, Shortlist
from daskbio.epistasis.study import Study, divide


def scaling_job(scratch: Path) -> list:
    return ["epistasis", "scan", write_study(scratch, 4000, 100_000)]


@case(large=True)
def out_of_core(scratch: Path) -> Iterator[Row]:
    compile_kernels(scratch)
    bed = write_study(scratch, 200_000, 12_000)
    rate, cost = scan_rate(bed, scratch / "out", "--memory-limit", "1GB", threads=2)
    measure = "200,000 x 12,000 from a bed, `--memory-limit 1GB`, 2 threads"
    yield Row(measure, figure(rate, cost), "", "under 1 GB", cost.megabytes < 1000)


@case()
def million_snps(scratch: Path) -> Iterator[Row]:
    """Build and run the whole graph, with the sweep of each task left out."""
    snps, samples = 1_000_000, 4000
    rank = np.random.default_rng(0).permutation(snps)
    members = divide(rank, samples)
    study = Study(SimpleNamespace(is_case=np.zeros(samples, bool)), members, members, rank, members)
    nothing, built, finished, most_alive = Shortlist.empty(2), 0, 0, 0

    def counted_tasks() -> Iterator[tuple]:
        nonlocal built, most_alive
        for task in block_tasks(study, 2):
            built += 1
            most_alive = max(most_alive, built - finished)
            yield task

    def skip_sweep(*_: object) -> tuple[Shortlist, int]:
        nonlocal finished
        finished += 1
        return nothing, 0

    quota = Quota(2, -30.0, -math.inf, 1000, 1000, np.zeros(snps, int), 0, np.zeros(snps, bool))
    started = time.process_time()
    fold_sweeps(skip_sweep, counted_tasks(), study, quota, step=None, label=None, total=0)
    seconds = time.process_time() - started
    yield Row(f"Build and schedule all {built:,} tasks", f"{seconds:.1f} s", "", "5 s", seconds < 5)
    yield Row("Most tasks alive at once", str(most_alive), "", "100,000", most_alive < 100_000)
