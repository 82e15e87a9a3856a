from functools import partial

import pytest

from daskbio import sequences, strings
from daskbio.core import store_writer
from daskbio.core.tasks import load
from daskbio.strings import centers, indexed

ANALYSES = {
    "median": partial(strings.median, group_by="cluster"),
    "consensus": partial(strings.consensus, group_by="cluster", length=110),
    "indexed": strings.cluster,
    "k-means": partial(strings.cluster, k=40),
}


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.setattr(centers, "_TASK_SECONDS", 2e-3)
    monkeypatch.setattr(indexed, "_BLOCK_LETTERS", 5000)
    return strings.save(strings.simulate(strands=40, reads=6), tmp_path / "made") / "reads.tsv"


def contents(result):
    return {name: load(variable.data).tolist() for name, variable in result.variables.items()}


@pytest.mark.parametrize("name", ANALYSES)
def test_results_do_not_depend_on_how_they_are_run(name, table, cluster, tmp_path, monkeypatch):
    analyse = ANALYSES[name]
    expected = contents(analyse(table, threads=1))
    assert contents(analyse(table, threads=2)) == expected
    for size, run in ((8000, {"memory_limit": "600MB"}), (20_000, {"scheduler": cluster})):
        monkeypatch.setattr(store_writer, "_CHUNK_BYTES", size)
        stored = strings.convert(table, tmp_path / f"{size}.zarr")
        assert sequences.to_strings(stored) == sequences.to_strings(strings.read(table))
        assert contents(analyse(stored, **run)) == expected


@pytest.mark.parametrize("saves", [2, 4])
@pytest.mark.parametrize("name", ANALYSES)
def test_an_interrupted_run_resumes(name, saves, table, resumed):
    analyse = partial(ANALYSES[name], table, threads=1)
    assert contents(resumed(analyse, saves)) == contents(analyse())
