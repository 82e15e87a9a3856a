import pytest

from daskbio import hic
from daskbio.hic import folding, matrix


@pytest.fixture(scope="session")
def chain():
    return hic.simulate(bins=260, reads=60_000, chromosomes=2, seed=3)


@pytest.fixture(scope="session")
def fitted(chain):
    return hic.reconstruct(chain, threads=1)


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a small map take the paths of a large one: several blocks and the far field."""
    monkeypatch.setattr(matrix, "BLOCK_PIXELS", 8000)
    monkeypatch.setattr(matrix, "MOST_EXACT_BINS", 200)
    monkeypatch.setattr(folding, "BUCKET_PIXELS", 3000)
