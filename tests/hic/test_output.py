import json
from pathlib import Path

import gemmi
import numpy as np
import pandas as pd
import pytest

from daskbio import hic
from daskbio.core.errors import InputError
from daskbio.hic.demo import run_demo
from daskbio.hic.formats.bedgraph import read_track
from daskbio.hic.formats.molecules import write_pdb
from daskbio.hic.structures import placed_table


def test_commands_from_simulation_to_comparison(cli):
    cli("hic", "simulate", "--bins", 150, "--chromosomes", 2, "--out", "sim.zarr")
    cli("hic", "convert", "sim.zarr", "--region", "chr2", "--out", "part.zarr")
    assert hic.read("part.zarr").sizes["bin"] == 75
    Path("a.bedgraph").write_text("track type=bedGraph name=a\n1\t0\t400000\t2.5\n")
    said = cli("hic", "reconstruct", "sim.zarr", "--track", "a.bedgraph", "--out", "fit")
    assert "count model" in said
    table = pd.read_csv("fit/structure.tsv", sep="\t")
    assert table.columns.tolist() == ["chrom", "start", "end", "x", "y", "z"]
    assert "Track" in Path("fit/report.html").read_text()
    assert json.loads(Path("fit/summary.json").read_text())["headline"]["method"] == "counts"

    cli("hic", "evaluate", "sim.zarr", "fit", "--replicates", 2, "--out", "scores")
    scores = pd.read_csv("scores/metrics.tsv", sep="\t", index_col="metric")
    assert scores.loc["held_out_scc", "value"] > scores.loc["held_out_scc", "straight_line"]
    assert hic.read_structure("fit/structure.tsv").method == "counts"
    table.to_csv("copy.csv", index=False)
    said = cli("hic", "evaluate", "sim.zarr", "copy.csv", "--no-report")
    assert "not daskbio's fit" in said
    Path("fit/structure.cif").rename("copy.cif")
    cli("hic", "compare", "copy.cif", "sim.zarr", "--out", "both")
    assert pd.read_csv("both/metrics.tsv", sep="\t", index_col=0).loc["error", "value"] < 0.2
    assert "chr1, chr2" in cli("hic", "reconstruct", "sim.zarr", "--region", "chr9", status=2)


def test_structure_files_read_back_without_dropped_bins(fitted, tmp_path):
    hostile = "=<img src=x onerror=alert(1)> é"
    names = np.where(fitted["chrom"] == "chr1", "chr10", hostile).astype(object)
    structure = fitted.assign_coords(chrom=("bin", names)).copy(deep=True)
    for axis in "xyz":
        structure[axis][[0, 17]] = np.nan
    out, table = hic.save(structure, tmp_path / "out"), placed_table(structure)
    for name in ("structure.cif", "structure.pdb"):
        model = gemmi.read_structure(str(out / name))[0]
        assert [len(chain) for chain in model] == [128, 130]
        places = [site.atom.pos.tolist() for site in model.all()]
        np.testing.assert_allclose(places, table[["x", "y", "z"]], atol=1e-3)
    assert gemmi.read_structure(str(out / "structure.cif"))[0][0].name == "chr10"
    alone = (out / "structure.tsv").rename(tmp_path / "alone.tsv")
    assert hic.read_structure(alone)["chrom"][-1] == hostile
    assert "<img src=x" not in (out / "report.html").read_text()


def test_pdb_holds_long_chains_many_chains_and_large_coordinates(tmp_path):
    places = np.random.default_rng(0).normal(0, 4000, (12_100, 3))
    names = ["chr1"] * 12_000 + [f"scaffold{number}" for number in range(100)]
    write_pdb(pd.DataFrame(places, columns=list("xyz")).assign(chrom=names), tmp_path / "a.pdb")
    model = gemmi.read_structure(str(tmp_path / "a.pdb"))[0]
    assert len(model) == 101 and len(model[0]) == 12_000
    found = np.array([site.atom.pos.tolist() for site in model.all()])
    np.testing.assert_allclose(found, places * 999 / np.abs(places).max(), atol=1e-3)


def test_a_track_is_averaged_over_covered_bases(tmp_path):
    bins = pd.DataFrame({"chrom": "chr1", "start": [0, 100, 200], "end": [100, 200, 300]})
    (tmp_path / "a.bg").write_text("1\t75\t150\t5\n1\t0\t75\t1\n2\t0\t900\t9\n")
    np.testing.assert_allclose(read_track(tmp_path / "a.bg", bins), [2, 5, np.nan])
    (tmp_path / "b.csv").write_text("Value,gc,End,Start,Chrom\n5,0.4,150,75,1\n1,0.4,75,0,1\n")
    np.testing.assert_allclose(read_track(tmp_path / "b.csv", bins), [2, 5, np.nan])
    with pytest.raises(InputError, match="covers no bin"):
        read_track(tmp_path / "a.bg", bins.assign(chrom="chrX"))


def test_demo_recovers_its_chain():
    output, recovery = run_demo(0)
    assert output.headline["held_out_scc"] > 0.3
    assert float(recovery.split("%")[0].split()[-1]) < 12
