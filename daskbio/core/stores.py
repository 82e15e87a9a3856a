"""Versioned zarr stores that appear whole or not at all, and that xarray can open."""

import json
import os
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from daskbio.core.context import changed
from daskbio.core.errors import InputError, OutputError, import_extra
from daskbio.core.files import PathLike, WorkerFile, record_input, scratch_folder
from daskbio.core.outputs import exclusive
from daskbio.core.store_writer import StoreWriter

_ROOT_FILE = "zarr.json"


@dataclass(frozen=True)
class StoreKind:
    """What a store holds, and the version of its layout."""

    name: str
    version: int = 1


def is_url(path: PathLike) -> bool:
    """Tell whether a path names remote storage, such as ``s3://bucket/study.zarr``."""
    return "://" in os.fspath(path)


def store_kind(path: PathLike) -> str | None:
    """Return the kind of the daskbio store at a path, or None if there is none."""
    return _root_attributes(path).get("daskbio", {}).get("kind")


def write_store(
    dataset: xr.Dataset, path: PathLike, kind: StoreKind, *, overwrite: bool = False
) -> None:
    """Write a Dataset as a store; Dask variables are computed block by block."""
    with create_store(path, kind, overwrite=overwrite) as store:
        store.write(dataset)


@contextmanager
def create_store(
    path: PathLike, kind: StoreKind, *, overwrite: bool = False
) -> Iterator[StoreWriter]:
    """Build a store piece by piece. It takes its place only if the block ends without error."""
    check_store_target(path, overwrite=overwrite)
    if is_url(path):
        writer = StoreWriter(scratch_folder() / "store")
        yield writer
        writer.finish(kind.name, kind.version)
        _upload(writer.folder, os.fspath(path))
        return
    target = Path(path).expanduser().resolve()
    work = target.with_name(f".{target.name}.daskbio")
    with exclusive(work, target):
        shutil.rmtree(work / "new", ignore_errors=True)
        try:
            writer = StoreWriter(work / "new")
            yield writer
            writer.finish(kind.name, kind.version)
            check_store_target(path, overwrite=overwrite)
            shutil.rmtree(work / "old", ignore_errors=True)
            if target.exists():
                target.rename(work / "old")
            writer.folder.rename(target)
            shutil.rmtree(work / "old", ignore_errors=True)
        finally:
            shutil.rmtree(work / "new", ignore_errors=True)


def check_store_target(path: PathLike, *, overwrite: bool) -> None:
    """Refuse a path that holds anything but a daskbio store which may be overwritten."""
    filesystem, name = _filesystem(path)
    if not filesystem.exists(name) or (filesystem.isdir(name) and not filesystem.ls(name)):
        return
    attributes = _root_attributes(path)
    if "daskbio" not in attributes:
        raise OutputError(f"{path} exists and is not a daskbio store. Choose another output.")
    if not overwrite:
        raise OutputError(f"{path} exists. Choose another output, or replace it with --overwrite.")
    own = {_ROOT_FILE, *attributes["daskbio"]["variables"]}
    if foreign := {Path(entry).name for entry in filesystem.ls(name, detail=False)} - own:
        raise OutputError(
            f"{path} holds {min(foreign)}, which daskbio did not write. Move it first."
        )


def open_store(
    path: PathLike, kind: StoreKind, *, lazy: Collection[str] | Callable[[str], bool] = ()
) -> xr.Dataset:
    """Open a store. Variables that `lazy` names or accepts are Dask arrays; others are loaded."""
    location, mark, attributes = _locate(path, kind)
    variables = {}
    for name in mark["variables"]:
        stored = StoredArray(location, name, mark["digest"])
        is_lazy = lazy(name) if callable(lazy) else name in lazy
        values = stored.to_dask() if is_lazy else stored[...]
        variables[name] = xr.Variable(stored.dims, values, stored.attrs, fastpath=True)
    coordinates = {name: variables.pop(name) for name in mark["coordinates"]}
    return xr.Dataset(variables, coordinates, attributes)


def stored_array(path: PathLike, kind: StoreKind, name: str) -> "StoredArray":
    """Open one array of a store, for tasks that choose their own slices."""
    location, mark, _ = _locate(path, kind)
    return StoredArray(location, name, mark["digest"])


def _locate(path: PathLike, kind: StoreKind) -> tuple[str | WorkerFile, Any, dict[str, Any]]:
    """Check a store, and return where tasks find it, its mark and its other attributes."""
    attributes = _root_attributes(path)
    mark = attributes.pop("daskbio", None)
    if mark is None:
        filesystem, name = _filesystem(path)
        problem = "is not a complete daskbio store" if filesystem.exists(name) else "does not exist"
        raise InputError(f"{path} {problem}.")
    if mark["kind"] != kind.name:
        raise InputError(f"{path} holds {mark['kind']}, but {kind.name} is needed here.")
    if not mark["complete"]:
        raise InputError(f"{path} was not written to the end. Write it again, with --overwrite.")
    if mark["version"] != kind.version:
        raise InputError(
            f"{path} has format version {mark['version']}, and this daskbio reads version "
            f"{kind.version}. It was written by daskbio {mark['written_by']}; upgrade to that."
        )
    location: str | WorkerFile = os.fspath(path)
    if not is_url(path):
        location = WorkerFile.of(Path(path).expanduser(), mark["digest"])
    record_input(getattr(location, "origin", os.fspath(path)), mark["digest"])
    return location, mark, attributes


class StoredArray:
    """One array of a zarr group, which a task can read in slices wherever it runs.

    With a `digest` the store is daskbio's own: every chunk was written, so a missing one is an
    error where zarr would give zeros.
    """

    def __init__(self, location: str | WorkerFile, name: str, digest: str | None = None) -> None:
        self.location, self.name, self.digest = location, name, digest
        array = self._open()
        self.shape, self.chunks, self.ndim = array.shape, array.chunks, array.ndim
        self.dtype = np.dtype(object) if array.dtype.kind == "T" else array.dtype
        self.attrs = dict(array.attrs)
        self.dims = getattr(array.metadata, "dimension_names", None) or ()

    def __getitem__(self, selection: Any) -> np.ndarray:
        array = self._open()
        try:
            return np.asarray(array[selection], dtype=self.dtype)
        except (RuntimeError, ValueError) as error:
            raise self._damaged(error) from error

    def __dask_tokenize__(self) -> Any:
        from dask.tokenize import tokenize

        return tokenize(self.digest or self.location, self.name)

    def to_dask(self) -> Any:
        """Return a Dask array with the stored chunks, whose tasks read only what they need."""
        import dask.array as da

        meta = np.empty((0,) * self.ndim, self.dtype)
        return da.from_array(self, chunks=self.chunks, meta=meta, fancy=False, inline_array=True)

    def _open(self) -> Any:
        import zarr

        where = self.location if isinstance(self.location, str) else self.location.path()
        try:
            if self.digest is None:
                return zarr.open_array(where, path=self.name, mode="r")
            from daskbio.core.whole_store import whole_store

            return zarr.open_array(whole_store(where), path=self.name, mode="r", zarr_format=3)
        except (FileNotFoundError, RuntimeError, ValueError) as error:
            raise self._damaged(error) from error

    def _damaged(self, error: Exception) -> InputError:
        where = getattr(self.location, "origin", self.location)
        return InputError(f"The array {self.name} of {where} is damaged: {error}")


def _filesystem(path: PathLike) -> tuple[Any, str]:
    import fsspec

    if os.fspath(path).startswith("s3://"):
        import_extra("s3fs", "s3", "Object storage")
    try:
        return fsspec.url_to_fs(os.fspath(path) if is_url(path) else Path(path).expanduser())
    except (ImportError, ValueError) as error:
        raise InputError(f"Cannot open {path}: {error}") from error


def _root_attributes(path: PathLike) -> dict[str, Any]:
    filesystem, name = _filesystem(path)
    try:
        attributes = json.loads(filesystem.cat_file(f"{name}/{_ROOT_FILE}"))["attributes"]
    except (FileNotFoundError, NotADirectoryError, KeyError, TypeError, ValueError):
        return {}
    attributes.pop("coordinates", None)
    return attributes


def _upload(folder: Path, url: str) -> None:
    """Copy a finished store to storage that cannot rename, marking it complete last."""
    filesystem, name = _filesystem(url)
    root = (folder / _ROOT_FILE).read_bytes()
    unfinished = json.loads(root)
    unfinished["attributes"]["daskbio"]["complete"] = False
    (folder / _ROOT_FILE).unlink()
    old = filesystem.ls(name, detail=False) if filesystem.exists(name) else []
    filesystem.makedirs(name, exist_ok=True)
    filesystem.pipe_file(f"{name}/{_ROOT_FILE}", json.dumps(unfinished).encode())
    if old := [entry for entry in old if Path(entry).name != _ROOT_FILE]:
        filesystem.rm(old, recursive=True)
    filesystem.put(f"{folder}/", name, recursive=True)
    filesystem.pipe_file(f"{name}/{_ROOT_FILE}", root)
    shutil.rmtree(folder)


@contextmanager
def store_checkpoints(path: PathLike) -> Iterator[None]:
    """Keep checkpoints beside a local store that is still to be written."""
    if is_url(path):
        yield
        return
    target = Path(path).expanduser().resolve()
    folder = target.with_name(f".{target.name}.checkpoints")
    with changed(checkpoint=folder):
        yield
    shutil.rmtree(folder, ignore_errors=True)
