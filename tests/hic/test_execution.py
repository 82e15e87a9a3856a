import pytest
import xarray as xr

from daskbio import hic
from daskbio.core.stores import write_store
from daskbio.hic import matrix, spill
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


def test_the_factor_search_resumes(chain, resumed):
    def call(**run):
        return hic.reconstruct(chain, optimizer="nadam", max_steps=10, **run)

    xr.testing.assert_equal(resumed(call, 5), call())
