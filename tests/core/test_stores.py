import json

import dask.array as da
import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from daskbio import InputError, OutputError
from daskbio.core.stores import StoreKind, create_store, open_store, store_kind, write_store

KIND = StoreKind("trial")


@pytest.fixture
def dataset():
    variables = {
        "calls": (
            ("row", "column"),
            da.arange(35, chunks=35).reshape(7, 5).rechunk(((3, 1, 3), 2)),
        ),
        "zeros": ("row", np.zeros(7, np.int8)),
        "scale": ((), 2.5),
        "nothing": ("none", np.zeros(0, bool)),
    }
    names = np.array(list("aé=cdef"), dtype=object)
    return xr.Dataset(variables, {"name": ("row", names)}, {"notes": ["a"], "dropped": {"x": 1}})


@pytest.mark.parametrize("where", ["folder", "url"])
def test_round_trip(dataset, tmp_path, where):
    path = tmp_path / "a.zarr" if where == "folder" else f"memory://{tmp_path.name}/a.zarr"
    write_store(dataset[["zeros"]], path, KIND)
    write_store(dataset, path, KIND, overwrite=True)
    opened = open_store(path, KIND, lazy=["calls"])
    assert opened.calls.chunks and opened.zeros.dtype == np.int8
    xr.testing.assert_identical(opened, dataset)
    assert store_kind(path) == "trial"


def test_xarray_opens_a_store(dataset, tmp_path):
    write_store(dataset, tmp_path / "a", KIND)
    opened = xr.open_zarr(tmp_path / "a", consolidated=False)
    np.testing.assert_array_equal(opened.calls, dataset.calls)
    assert opened.coords["name"].values.tolist() == dataset.name.values.tolist()


@settings(max_examples=10)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=5))
def test_appended_rows_arrive_whatever_their_batches(tmp_path_factory, sizes):
    path = tmp_path_factory.mktemp("store")
    batches = [np.arange(size, dtype=np.uint8) for size in sizes] + [np.array([999], np.uint32)]
    with create_store(path, KIND) as store:
        for batch in batches:
            store.append("values", ["row"], batch, chunks=[4])
    np.testing.assert_array_equal(open_store(path, KIND)["values"], np.concatenate(batches))


def test_a_failed_write_leaves_the_old_store_and_nothing_else(dataset, tmp_path):
    write_store(dataset, tmp_path / "a", KIND)
    with (
        pytest.raises(KeyboardInterrupt),
        create_store(tmp_path / "a", KIND, overwrite=True) as new,
    ):
        new.append("values", ["row"], np.ones(3))
        raise KeyboardInterrupt
    xr.testing.assert_identical(open_store(tmp_path / "a", KIND), dataset)
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_two_writers_cannot_share_a_store(dataset, tmp_path):
    with create_store(tmp_path / "a", KIND), pytest.raises(OutputError, match="Another daskbio"):
        write_store(dataset, tmp_path / "a", KIND)


def test_only_daskbio_stores_are_replaced_and_only_when_asked(dataset, tmp_path):
    write_store(dataset, tmp_path / "a", KIND)
    with pytest.raises(OutputError, match="--overwrite"):
        write_store(dataset, tmp_path / "a", KIND)
    (tmp_path / "a" / "thesis.txt").write_text("mine")
    for path, message in [("a", "holds thesis"), ("a/thesis.txt", "not a"), (".", "not a")]:
        with pytest.raises(OutputError, match=message):
            write_store(dataset, tmp_path / path, KIND, overwrite=True)
    assert (tmp_path / "a" / "thesis.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"complete": False}, "not written to the end"),
        ({"kind": "other"}, "holds other, but trial is needed"),
        ({"version": 2}, "format version 2"),
    ],
)
def test_the_mark_is_checked(dataset, tmp_path, change, message):
    write_store(dataset, tmp_path, KIND)
    root = json.loads((tmp_path / "zarr.json").read_text())
    root["attributes"]["daskbio"].update(change)
    (tmp_path / "zarr.json").write_text(json.dumps(root))
    with pytest.raises(InputError, match=message):
        open_store(tmp_path, KIND)


@pytest.mark.parametrize("damage", ["chunk removed", "chunk cut", "metadata removed"])
def test_a_partly_copied_store_does_not_read_as_zeros(dataset, tmp_path, damage):
    write_store(dataset, tmp_path, KIND)
    victim = tmp_path / "calls" / ("zarr.json" if damage == "metadata removed" else "c/1/1")
    if damage == "chunk cut":
        victim.write_bytes(victim.read_bytes()[:20])
    else:
        victim.unlink()
    with pytest.raises(InputError, match=r"calls of .* is damaged"):
        open_store(tmp_path, KIND)


def test_dask_names_follow_the_content(dataset, tmp_path):
    names = []
    for shift in (0, 0, 1):
        write_store(
            dataset.assign(calls=dataset.calls + shift), tmp_path / "a", KIND, overwrite=True
        )
        names.append(open_store(tmp_path / "a", KIND, lazy=["calls"]).calls.data.name)
    assert names[0] == names[1] != names[2]
