"""Public maps: warm calls on one thread, balancing included."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.spatial.distance import pdist, squareform

from benchmarks.harness import Row, case, data, warm
from benchmarks.hic import peers
from daskbio import hic
from daskbio.hic.structures import positions


def fitted(contacts: xr.Dataset, **options: object) -> tuple[float, xr.Dataset]:
    return warm(lambda: hic.reconstruct(contacts, threads=1, **options))


def score(contacts: xr.Dataset, structure: xr.Dataset, name: str) -> float:
    held_out = contacts if name.startswith("held_out") else None
    found = hic.evaluate(contacts, structure, held_out=held_out, replicates=0, threads=1)
    return float(found["value"].sel(metric=name))


def halves(contacts: xr.Dataset) -> list[xr.Dataset]:
    reads = contacts["count"].to_numpy()
    dealt = np.random.default_rng(0).binomial(reads.astype(int), 0.5)
    return [contacts.assign(count=("pixel", half)) for half in (dealt, reads - dealt)]


def fish_correlation(structure: xr.Dataset) -> float:
    """Correlate the distances between the centres of TADs with those measured by FISH."""
    tads = pd.read_csv(data("hic/imr90_chr21_fish_tads.tsv.gz"), sep="\t")
    measured = np.loadtxt(data("hic/imr90_chr21_fish_distances.csv.gz"), delimiter=",")
    start, places = structure["start"].to_numpy(), positions(structure)
    centres = [
        np.nanmean(places[(start >= first) & (start < last)], axis=0)
        for first, last in zip(tads["start_hg18"], tads["end_hg18"], strict=True)
    ]
    return np.corrcoef(pdist(centres), squareform(measured, checks=False))[0, 1]


def figures(fits: dict[str, peers.PeerFit | None], measure: object) -> str:
    return "; ".join(
        f"{name} {measure(fit.structure):.3f}" if fit else f"{name} not run"
        for name, fit in fits.items()
    )


def speed(seconds: float, name: str, fit: peers.PeerFit | None, stated: float, least: int) -> Row:
    theirs = fit.cpu if fit else stated
    return Row(
        "CPU seconds",
        f"{seconds:.3f} ({theirs / seconds:.0f}x)",
        f"{name} {theirs:.1f}" + ("" if fit else " (stated baseline)"),
        f"{least}x",
        theirs / seconds >= least,
    )


@case()
def dense(scratch: Path) -> Iterator[Row]:
    contacts = hic.read(data("hic/gm12878_chr1_1mb_kr.tsv.gz"))
    seconds, structure = fitted(contacts)
    fit = peers.three_d_max(contacts, scratch, None)
    theirs = figures({"3DMax": fit}, lambda found: score(contacts, found, "dscc"))
    yield Row("DSCC", f"{structure.dscc:.4f}", theirs, "0.955", structure.dscc >= 0.955)
    yield speed(seconds, "3DMax", fit, 20.1, 40)
    checked = hic.reconstruct(contacts, factor=0.5)
    found = f"{checked.dscc:.4f}, {checked.dpcc:.4f}, {checked.drmse:.3f}"
    expected = "0.9482, 0.9331, 1.814"
    yield Row("DSCC, DPCC, DRMSE at factor 0.5", found, "", expected, found == expected)
    seconds, structure = warm(lambda: hic.reconstruct(contacts, optimizer="adagrad", threads=1), 1)
    yield Row("With 3DMax's own AdaGrad search", f"{seconds:.2f} s, DSCC {structure.dscc:.4f}")


@case(large=True)
def sparse(scratch: Path) -> Iterator[Row]:
    half, other = halves(hic.read(data("hic/imr90_chr21_25kb.tsv.gz")))
    seconds, structure = fitted(half)
    fits = {
        "PASTIS": peers.pastis(half),
        "miniMDS": peers.mini_mds(half, scratch),
        "3DMax": peers.three_d_max(half, scratch, 0.5),
    }
    measures = {
        "Held-out correlation": (lambda found: score(other, found, "held_out_scc"), 0.415),
        "Stratified": (lambda found: score(other, found, "held_out_stratified_scc"), None),
        "Correlation with FISH": (fish_correlation, 0.82),
    }
    for name, (measure, least) in measures.items():
        ours = measure(structure)
        yield Row(
            name, f"{ours:.3f}", figures(fits, measure), str(least or ""), least and ours >= least
        )
    yield speed(seconds, "PASTIS", fits["PASTIS"], 120, 80)
    yield speed(seconds, "miniMDS", fits["miniMDS"], 26.8, 2)
    yield speed(seconds, "3DMax", fits["3DMax"], 5.6, 2)


@case()
def libraries(scratch: Path) -> Iterator[Row]:
    paths = [data(f"hic/gm12878_chr21_50kb_hic00{number}.tsv.gz") for number in (1, 2)]
    first, second = map(hic.read, paths)
    seconds, structure = fitted(first)
    fits = {
        "miniMDS": peers.mini_mds(first, scratch),
        "3DMax": peers.three_d_max(first, scratch, 0.5),
    }
    ours = score(second, structure, "held_out_scc")
    theirs = figures(fits, lambda found: score(second, found, "held_out_scc"))
    yield Row("Held-out correlation", f"{ours:.3f}", theirs, "0.62", ours >= 0.62)
    times = "; ".join(f"{name} {fit.cpu:.1f}" for name, fit in fits.items() if fit)
    yield Row("CPU seconds", f"{seconds:.3f}", times)
    for path in paths:
        table = pd.read_csv(path, sep="\t", header=None)
        table[table[0] <= table[1]].to_csv(scratch / path.stem, sep="\t", header=False, index=False)
    first, second = (hic.read(scratch / path.stem) for path in paths)
    ours = score(second, hic.reconstruct(first), "held_out_scc")
    yield Row("The same, from upper triangles alone", f"{ours:.3f}", "", "0.62", ours >= 0.62)


@case(large=True)
def simulated(scratch: Path) -> Iterator[Row]:
    contacts = hic.read(data("hic/sim_poisson_1000_counts.tsv.gz"))
    truth = hic.read_structure(data("hic/sim_poisson_1000_truth.tsv.gz"))

    def error(structure: xr.Dataset) -> float:
        return float(hic.compare(structure, truth)["value"].sel(metric="error"))

    (seconds, structure), fit = fitted(contacts), peers.pastis(contacts)
    ours = error(structure)
    yield Row("Error", f"{ours:.4f}", figures({"PASTIS": fit}, error), "0.075", ours <= 0.075)
    yield speed(seconds, "PASTIS", fit, 56, 2)
