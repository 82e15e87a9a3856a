import pytest

from daskbio import motifs, sequences
from daskbio.core.stores import create_store
from daskbio.sequences.dataset import SEQUENCES
from tests.motifs.helpers import assert_same_tables

SMALL = motifs.simulate(20, occupancy=1)
MANY = motifs.simulate(1, 1000, motifs=40)


@pytest.fixture(scope="module")
def large():
    return motifs.simulate(9000, 500, motifs=2, width=12)


def stored(data, path, chunk):
    with create_store(path, SEQUENCES) as store:
        store.coordinates.append("id")
        store.append("letters", ["letter"], data["letters"].to_numpy(), chunks=[chunk])
        for name in ("length", "id"):
            store.append(name, ["sequence"], data[name].to_numpy(), chunks=[chunk // 300])
    return path


def analyses(large):
    medium = sequences.from_strings(
        sequences.to_strings(motifs.simulate(1400, conservation=1, occupancy=1))
    )
    pkge = {"method": "pkge", "motifs": 1, "iterations": 2, "shuffles": 19}
    return {
        "held out": lambda **run: motifs.discover(large, search_letters=300_000, **run),
        "shuffles": lambda **run: motifs.discover(SMALL, motifs=2, shuffles=19, **run),
        "pkge": lambda **run: motifs.discover(SMALL, method="pkge", motifs=1, shuffles=19, **run),
        "pkge in blocks": lambda **run: motifs.discover(medium, **pkge, **run),
        "scan": lambda **run: motifs.scan(SMALL, large, **run),
        "compare": lambda **run: motifs.compare(MANY, MANY, **run),
    }


NAMES = list(analyses(None))


@pytest.mark.parametrize("name", NAMES)
def test_threads_workers_and_memory_limits_change_nothing(large, cluster, name):
    call = analyses(large)[name]
    expected = call(threads=1)
    for run in ({"threads": 2}, {"threads": 2, "memory_limit": "600MB"}, {"scheduler": cluster}):
        assert_same_tables(call(**run), expected)


def test_stored_chunks_change_nothing(large, cluster, tmp_path):
    expected = analyses(large)["held out"](threads=1)
    for chunk, run in ((300_007, {"threads": 1}), (3_000_000, {"scheduler": cluster})):
        store = stored(large, tmp_path / f"{chunk}.zarr", chunk)
        assert_same_tables(analyses(store)["held out"](**run), expected)


@pytest.mark.parametrize(
    ("name", "saves"),
    [
        ("held out", 6),
        ("held out", 12),
        ("held out", 16),
        ("shuffles", 9),
        ("pkge in blocks", 40),
        ("scan", 6),
        ("compare", 1),
    ],
)
def test_an_interrupted_run_resumes_with_the_same_result(large, resumed, name, saves):
    call = analyses(large)[name]
    assert_same_tables(resumed(lambda **run: call(threads=1, **run), saves), call(threads=1))
