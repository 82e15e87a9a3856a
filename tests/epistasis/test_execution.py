"""Where and how a scan runs changes nothing in its result."""

from functools import partial

import numpy as np
import pytest

from daskbio import epistasis
from daskbio.epistasis import study as studies

CALLS = {
    "pairs": partial(epistasis.scan, top=50),
    "triples": partial(epistasis.scan, order=3, top=50, min_maf=0.35),
    "ants": partial(epistasis.search, order=3, budget=600_000, top=50),
}


@pytest.fixture(scope="module")
def study():
    study = epistasis.simulate(
        2, cases=400, controls=500, snps=600, maf=0.4, effect=1, missing=0.01
    )
    age = np.random.default_rng(0).normal(size=(900, 1))
    return study.assign(covariates=(("sample", "covariate"), age)).assign_coords(covariate=["age"])


@pytest.fixture(scope="module", params=CALLS)
def call(request):
    return CALLS[request.param]


@pytest.fixture(scope="module")
def expected(call, study):
    return call(study, threads=1)


@pytest.fixture(autouse=True)
def small_blocks(expected, monkeypatch):
    monkeypatch.setattr(studies, "TILE_SNPS", 16)
    monkeypatch.setattr(studies, "_BLOCK_BYTES", 128 * 240)


def test_two_threads(call, study, expected):
    assert call(study, threads=2).identical(expected)


def test_two_workers(call, study, expected, cluster, tmp_path):
    epistasis.convert(study, tmp_path / "study.zarr")
    assert call(tmp_path / "study.zarr", scheduler=cluster).equals(expected)


def test_other_chunks(call, study, expected):
    assert call(study.chunk(variant=77, sample=250)).identical(expected)


def test_blocks_in_scratch_files(call, study, expected, tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(studies, "memory_budget", lambda: 0)
    monkeypatch.setattr(studies, "scratch_folder", lambda: folder)
    assert call(study, memory_limit="600MB").identical(expected)
    assert not folder.exists()


@pytest.mark.parametrize("saves", [7, 11])
def test_resuming(call, study, expected, resumed, saves):
    assert resumed(partial(call, study), saves).identical(expected)
