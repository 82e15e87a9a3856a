import pytest
import xarray as xr

from daskbio import genes
from daskbio.core.errors import LimitError
from daskbio.core.stores import write_store
from daskbio.genes import evaluation, products, ranking
from daskbio.genes.model import MODEL, Model
from daskbio.genes.study import STUDY


@pytest.fixture(autouse=True)
def many_tasks(monkeypatch):
    monkeypatch.setattr(products, "_SCORES_PER_TASK", 100_000)
    monkeypatch.setattr(evaluation, "_BLOCKS_PER_TASK", 1)
    monkeypatch.setattr(ranking, "_BLOCKS_PER_TASK", 1)


def tables(study, **run):
    diseases = [f"D:{number}" for number in range(1, 200)]
    ranked = genes.rank(genes.fit(study, **run), disease=diseases, top=5, **run)
    return ranked, genes.evaluate(study, method=["ranker", "kimc"], folds=2, **run)


def test_results_do_not_depend_on_how_they_run(study, cluster, tmp_path):
    expected = tables(study, threads=1)
    chunked = study.chunk({"gene_network_0": 1000, "link": 50})
    write_store(chunked, tmp_path / "chunked.zarr", STUDY)
    for source, run in (
        (tmp_path / "chunked.zarr", {"threads": 2, "memory_limit": "700MB"}),
        (study, {"scheduler": cluster}),
    ):
        for found, wanted in zip(tables(source, **run), expected, strict=True):
            xr.testing.assert_equal(found, wanted)


def test_workers_read_a_stored_model_themselves(model, cluster, tmp_path, monkeypatch):
    write_store(model, tmp_path / "model.zarr", MODEL)
    diseases = [f"D:{number}" for number in range(1, 200)]
    expected = genes.rank(model, disease=diseases, top=5, threads=1)
    monkeypatch.setattr(Model, "__reduce_ex__", lambda *_: pytest.fail("The model was sent."))
    found = genes.rank(tmp_path / "model.zarr", disease=diseases, top=5, scheduler=cluster)
    xr.testing.assert_equal(found, expected)


@pytest.mark.parametrize("saves", [2, 22])
def test_an_interrupted_evaluation_resumes(study, resumed, saves):
    def call(**run):
        return genes.evaluate(study, method="ranker", folds=2, threads=1, **run)

    xr.testing.assert_equal(resumed(call, saves), call())


def test_an_interrupted_solver_and_ranking_resume(study, resumed):
    def call(**run):
        # The solver must still be running at the save that interrupts it.
        return genes.fit(study, method="kimc", unlabelled=0.2, tolerance=1e-10, threads=1, **run)

    model = call()
    xr.testing.assert_equal(resumed(call, 14), model)

    def answer(**run):
        return genes.rank(model, disease=study["disease"].values, top=3, threads=1, **run)

    xr.testing.assert_equal(resumed(answer), answer())


def test_a_fit_beyond_the_memory_limit_is_refused():
    with pytest.raises(LimitError, match="40,000 genes"):
        genes.fit(genes.simulate(genes=40_000, diseases=100), memory_limit="600MB")
