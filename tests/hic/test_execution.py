import pytest
import xarray as xr

from daskbio import hic
from daskbio.core import checkpoint
from daskbio.core.stores import write_store
from daskbio.hic import distance_model, matrix, spill
from daskbio.hic.contacts import CONTACTS

OPTIONS = [{"replicates": 2}, {"method": "3dmax", "max_steps": 8}]


@pytest.mark.parametrize("options", OPTIONS)
def test_threads_workers_and_chunks_change_nothing(chain, cluster, tmp_path, options):
    expected = hic.evaluate(chain, hic.reconstruct(chain, threads=1, **options), replicates=0)
    for chunk, run in [(999, {"threads": 2}), (5000, {"scheduler": cluster})]:
        store = tmp_path / f"{chunk}.zarr"
        write_store(chain.chunk(pixel=chunk), store, CONTACTS)
        structure = hic.reconstruct(store, **options, **run)
        xr.testing.assert_equal(hic.evaluate(store, structure, replicates=0, **run), expected)


def test_blocks_give_one_result_in_memory_on_disk_and_on_workers(
    chain, cluster, small_blocks, monkeypatch, tmp_path
):
    expected = hic.reconstruct(chain, threads=1)
    write_store(chain.chunk(pixel=3000), tmp_path / "map.zarr", CONTACTS)
    xr.testing.assert_equal(hic.reconstruct(tmp_path / "map.zarr", scheduler=cluster), expected)
    monkeypatch.setattr(matrix, "room", lambda: 0)
    monkeypatch.setattr(spill, "room", lambda: 0)
    xr.testing.assert_equal(hic.reconstruct(chain, threads=2, memory_limit="600MB"), expected)


def test_simulation_is_the_same_on_workers(chain, cluster):
    found = hic.simulate(bins=260, reads=60_000, chromosomes=2, seed=3, scheduler=cluster)
    xr.testing.assert_equal(found, chain)


@pytest.mark.parametrize("saves", [3, 16, 30])
def test_a_large_fit_resumes(chain, small_blocks, resumed, saves):
    def call(**run):
        return hic.reconstruct(chain, replicates=2, threads=1, **run)

    xr.testing.assert_equal(resumed(call, saves), call())


@pytest.mark.parametrize("optimizer", ["lbfgs", "adagrad", "xnadam"])
def test_the_last_descent_of_a_large_fit_resumes(
    chain, small_blocks, monkeypatch, tmp_path, optimizer
):
    options = {"optimizer": optimizer, "factor": 0.5, "max_steps": 8, "threads": 1}
    expected = hic.reconstruct(chain, **options)
    likelihood, calls = distance_model.negative_log_likelihood, []

    def interrupted(*arguments):
        def objective(position):
            calls.append(position)
            if len(calls) == 7:
                raise KeyboardInterrupt
            return likelihood(*arguments)(position)

        return objective

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(distance_model, "negative_log_likelihood", interrupted)
    with pytest.raises(KeyboardInterrupt):
        hic.reconstruct(chain, checkpoint=tmp_path, **options)
    xr.testing.assert_equal(hic.reconstruct(chain, checkpoint=tmp_path, **options), expected)
    assert (calls[7] != calls[0]).any()


def test_the_factor_search_resumes(chain, resumed):
    def call(**run):
        return hic.reconstruct(chain, optimizer="nadam", max_steps=10, **run)

    xr.testing.assert_equal(resumed(call, 5), call())
