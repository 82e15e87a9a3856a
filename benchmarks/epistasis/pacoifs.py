"""PACOIFS beside AntEpiSeeker, and the cost of permutations."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, case, daskbio, peer, run, warm
from daskbio import epistasis
from daskbio.epistasis.tables import KINDS

BASELINE_SECONDS = 102.7
"""AntEpiSeeker with these parameters, on the machine of docs/benchmarks/epistasis.md."""
PARAMETERS = {
    "iAntCount": 1000,
    "iItCountLarge": 100,
    "iItCountSmall": 200,
    "alpha": 1,
    "iTopModel": 1000,
    "iTopLoci": 200,
    "rou": 0.05,
    "phe": 100,
    "largehapsize": 6,
    "smallhapsize": 3,
    "iEpiModel": 2,
    "pvalue": 0.01,
    "INPFILE": "data0.txt",
    "OUTFILE": "result.txt",
}
"""As its README suggests for pairs among 2,000 SNPs."""
PURE_PAIR = 0.1 + 0.04 * np.outer([1, -1, 1], [1, -1, 1])
"""At allele frequency 0.5, neither locus has an effect alone."""
PERMUTATIONS = 1000
NULL_STUDIES = 200
NULL_SNPS = {2: 100, 3: 30, 4: 14, 5: 10}


@case(large=True)
def pacoifs_speed(scratch: Path) -> Iterator[Row]:
    study = epistasis.simulate(PURE_PAIR, maf=0.5, seed=1)
    table = np.vstack([study["genotype"], study["phenotype"]]).T
    header = ",".join([*study["variant_id"].values, "class"])
    np.savetxt(scratch / "data0.txt", table, "%d", ",", header=header, comments="")
    if program := peer("AntEpiSeeker"):
        lines = (f"{name}\t{value}\t//\n" for name, value in PARAMETERS.items())
        (scratch / "parameters.txt").write_text("".join(lines))
        # It exits with status 1 on success, so its result file is the sign.
        seconds = run(["sh", "-c", '"$0"; test -s result.txt', program], scratch).cpu
        other = f"AntEpiSeeker: {seconds:.1f} s"
    else:
        seconds = BASELINE_SECONDS
        other = f"AntEpiSeeker: {seconds:.1f} s (the stated baseline; it is not on PATH)"

    search = partial(epistasis.search, order=2, method="pacoifs", alpha=0.01, threads=1)
    ours, result = warm(partial(search, scratch / "data0.txt"))
    assert result["interaction_snp"].values[0].tolist() == study.attrs["causal"]
    command = ["epistasis", "search", scratch / "data0.txt", "--order", 2, "--method", "pacoifs"]
    whole = min(daskbio(*command, "--alpha", 0.01, "--out", scratch / "out").cpu for _ in range(3))
    for measure, cpu in (("warm, with reading", ours), ("whole command, with report", whole)):
        figure, ratio = f"{cpu:.2f} s, {seconds / cpu:.0f} times", seconds / cpu
        yield Row(f"PACOIFS on 4,000 x 2,000, {measure}", figure, other, "50 times", ratio >= 50)

    for measure, call in (
        ("FastWY threshold", epistasis.pacoifs.fastwy_threshold),
        ("`scan` with Westfall-Young", epistasis.scan),
    ):
        call(study.isel(variant=slice(20)), permutations=100, threads=1)
        started = time.process_time()
        call(study, permutations=PERMUTATIONS, threads=1)
        cpu = time.process_time() - started
        yield Row(f"{measure}, {PERMUTATIONS:,} permutations, warm", f"{cpu:.1f} s")


@case(large=True)
def pacoifs_alarms(scratch: Path) -> Iterator[Row]:
    tuning = epistasis.pacoifs.Tuning(iterations=5, regions=10)
    search = partial(epistasis.search, method="pacoifs", pacoifs=tuning)
    for name, snps, analyse in (
        *((f"PACOIFS, order {k}", n, partial(search, order=k)) for k, n in NULL_SNPS.items()),
        ("`scan`, 99 permutations", 30, partial(epistasis.scan, permutations=99)),
    ):
        alarms = np.zeros(2, int)
        for seed in range(NULL_STUDIES):
            study = epistasis.simulate(0, snps=snps, cases=1000, controls=1000, seed=seed)
            result = analyse(study, top=0, seed=seed, threads=1)
            alarms += [result[f"{kind}_significant"].values.any() for kind in KINDS]
        figure = f"interactions {alarms[0]}, associations {alarms[1]} of {NULL_STUDIES}"
        yield Row(f"{name}, {snps} SNPs", figure, "", "8%", alarms.max() <= 0.08 * NULL_STUDIES)
