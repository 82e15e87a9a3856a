"""Run the peers on the bins and biases that daskbio uses. Each gives None where it is absent."""

import importlib.util
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr

from benchmarks.harness import peer, run
from daskbio.hic.balance import MIN_COVERAGE, Balanced, Bins, balance_map
from daskbio.hic.matrix import load_matrix
from daskbio.hic.structures import new_structure


class PeerFit(NamedTuple):
    cpu: float
    structure: xr.Dataset


def three_d_max(contacts: xr.Dataset, scratch: Path, factor: float | None) -> PeerFit | None:
    """Run ``3dmax PARAMETERS``, a wrapper of the Java class StructureGenerator3DMax."""
    if not (program := peer("3dmax")):
        return None
    balanced, rows, columns, values = _balanced(contacts)
    np.savetxt(scratch / "map.txt", np.column_stack([rows, columns, values]), "%d\t%d\t%.6g")
    settings = "NUM = 1\nOUTPUT_FOLDER = 3dmax\nINPUT_FILE = map.txt\nVERBOSE = false\n"
    settings += "LEARNING_RATE = 1\nMAX_ITERATION = 2000\n"
    (scratch / "3dmax").mkdir()
    (scratch / "settings.txt").write_text(settings + f"CONVERT_FACTOR = {factor}\n" * bool(factor))
    cost = run([program, "settings.txt"], cwd=scratch)
    lines = max((scratch / "3dmax").glob("*.pdb")).read_text().splitlines()
    atoms = [[line[at : at + 8] for at in (30, 38, 46)] for line in lines if line[:4] == "ATOM"]
    return PeerFit(cost.cpu, new_structure(contacts, balanced.kept, np.array(atoms, float), {}, {}))


def mini_mds(contacts: xr.Dataset, scratch: Path) -> PeerFit | None:
    """Run ``minimds``, a wrapper of minimds.py."""
    if not (program := peer("minimds")):
        return None
    balanced, rows, columns, values = _balanced(contacts)
    first, second = 1000 * balanced.kept[rows], 1000 * balanced.kept[columns]
    table = np.column_stack([first, first + 1000, second, second + 1000, values])
    np.savetxt(scratch / "map.bed", table, "chr1\t%d\t%d\tchr1\t%d\t%d\t%.6g")
    cost = run([program, "-n", 1, "map.bed", "-o", "mds.tsv"], cwd=scratch)
    found = np.loadtxt(scratch / "mds.tsv", skiprows=3)[balanced.kept - balanced.kept[0], 1:]
    return PeerFit(cost.cpu, new_structure(contacts, balanced.kept, found, {}, {}))


def pastis(contacts: xr.Dataset) -> PeerFit | None:
    """Run PASTIS's Poisson model with the exponent 3, the quicker of its two."""
    if importlib.util.find_spec("pastis") is None:
        return None
    from pastis.optimization import PM1
    from scipy.sparse import coo_matrix

    balanced, *_ = _balanced(contacts)
    counts = coo_matrix(np.triu(balanced.matrix.dense()))
    started = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        found = PM1(bias=balanced.bias[:, None], random_state=0).fit(counts)
    cpu = time.process_time() - started
    return PeerFit(cpu, new_structure(contacts, balanced.kept, found, {}, {}))


def _balanced(contacts: xr.Dataset) -> tuple[Balanced, np.ndarray, np.ndarray, np.ndarray]:
    balanced = balance_map(load_matrix(contacts), Bins.of(contacts), "auto", MIN_COVERAGE)
    values = np.triu(balanced.matrix.dense()) / np.outer(balanced.bias, balanced.bias)
    return balanced, *np.nonzero(values), values[values > 0]
