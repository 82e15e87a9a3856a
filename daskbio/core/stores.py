"""Versioned zarr stores that appear whole or not at all, and that xarray can open."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from daskbio import __version__
from daskbio.core.context import changed
from daskbio.core.errors import InputError, OutputError, import_extra
from daskbio.core.files import PathLike, WorkerFile, record_input, scratch_folder
from daskbio.core.outputs import exclusive, to_json
from daskbio.core.tasks import map_tasks

_CHUNK_BYTES = 2**22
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
) -> Iterator["StoreWriter"]:
    """Build a store piece by piece. It takes its place only if the block ends without error."""
    check_store_target(path, overwrite=overwrite)
    if is_url(path):
        writer = StoreWriter(scratch_folder() / "store")
        yield writer
        writer.finish(kind)
        _upload(writer.folder, os.fspath(path))
        return
    target = Path(path).expanduser().resolve()
    work = target.with_name(f".{target.name}.daskbio")
    with exclusive(work, target):
        shutil.rmtree(work / "new", ignore_errors=True)
        try:
            writer = StoreWriter(work / "new")
            yield writer
            writer.finish(kind)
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


class StoreWriter:
    """Adds arrays to a new store. Only the calling process writes, so no chunk is ever shared."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.attrs: dict[str, Any] = {}
        self.coordinates: list[str] = []
        self._arrays: dict[str, Any] = {}
        self._waiting: dict[str, list[np.ndarray]] = {}
        self._digests: dict[str, Any] = {}
        folder.mkdir(parents=True)

    def write(self, dataset: xr.Dataset) -> None:
        """Add all variables, coordinates and attributes of a Dataset."""
        self.attrs.update(dataset.attrs)
        self.coordinates.extend(map(str, dataset.coords))
        for key, variable in dataset.variables.items():
            name, dims = str(key), tuple(map(str, variable.dims))
            if variable.chunks is None or variable.size == 0 or not dims:
                self.append(name, dims, variable.to_numpy(), attrs=variable.attrs, whole=True)
                continue
            data = variable.data
            self._create(name, dims, data.shape, data.dtype, data.chunksize, variable.attrs)
            from dask.array.core import slices_from_chunks

            regions = slices_from_chunks(data.chunks)
            blocks = map_tasks(np.asarray, list(data.to_delayed().flat), label=f"Writing {name}")
            for region, block in zip(regions, blocks, strict=True):
                self._put(name, region, _storable(block))

    def append(
        self,
        name: str,
        dims: Sequence[str],
        values: np.ndarray,
        *,
        chunks: Sequence[int] | None = None,
        attrs: Mapping[Any, Any] | None = None,
        whole: bool = False,
    ) -> None:
        """Add rows to an array, creating it at first use. `whole` says that no more will come."""
        values = _storable(values)
        if name not in self._arrays:
            if chunks is None and dims:
                row_bytes = values.itemsize * int(np.prod(values.shape[1:]))
                row_bytes *= 8 if values.dtype.kind == "O" else 1
                rows = _CHUNK_BYTES // max(1, row_bytes)
                chunks = (min(rows, len(values)) if whole else rows, *values.shape[1:])
            shape = values.shape if whole else (0, *values.shape[1:])
            self._create(name, dims, shape, values.dtype, chunks or (), attrs or {})
        if not np.can_cast(values.dtype, self._arrays[name].dtype) and values.dtype.kind != "O":
            self._widen(name, values.dtype)
        if whole:
            self._put(name, ..., values)
            return
        waiting = self._waiting.setdefault(name, [])
        waiting.append(values)
        if sum(map(len, waiting)) >= self._arrays[name].chunks[0]:
            self._flush(name, everything=False)

    def finish(self, kind: StoreKind) -> None:
        """Write the attributes and the completion mark, last."""
        import zarr

        for name in self._waiting:
            self._flush(name, everything=True)
        attributes = json.loads(to_json(self.attrs))
        contents = [(name, digest.hexdigest()) for name, digest in self._digests.items()]
        if others := [
            n for n in self.coordinates if self._arrays[n].metadata.dimension_names != (n,)
        ]:
            attributes["coordinates"] = " ".join(others)
        attributes["daskbio"] = {
            "kind": kind.name,
            "version": kind.version,
            "complete": True,
            "written_by": __version__,
            "digest": hashlib.sha256(to_json([contents, attributes]).encode()).hexdigest()[:32],
            "variables": list(self._arrays),
            "coordinates": self.coordinates,
        }
        zarr.open_group(self.folder, mode="a").attrs.update(attributes)

    def _create(
        self,
        name: str,
        dims: Sequence[str],
        shape: Sequence[int],
        dtype: np.dtype,
        chunks: Sequence[int],
        attrs: Mapping[Any, Any],
    ) -> None:
        import zarr

        if not name.isidentifier():
            raise ValueError(f"{name!r} cannot name an array: names become folder names.")
        is_text = dtype.kind in "OUT"
        self._digests[name] = hashlib.sha256(f"{dtype} {shape}".encode())
        self._arrays[name] = zarr.create_array(
            self.folder,
            name=name,
            shape=tuple(shape),
            dtype=str if is_text else dtype,
            chunks=tuple(max(1, int(size)) for size in chunks),
            # Blosc alone reads a cut or altered chunk without complaint.
            compressors=[
                zarr.codecs.BloscCodec(cname="zstd", clevel=1, shuffle="shuffle"),
                zarr.codecs.Crc32cCodec(),
            ],
            dimension_names=tuple(dims),
            attributes=json.loads(to_json(dict(attrs))),
            config={"write_empty_chunks": True},
        )

    def _widen(self, name: str, dtype: np.dtype) -> None:
        import zarr

        old, aside = self._arrays[name], self.folder / f"{name}.narrow"
        (self.folder / name).rename(aside)
        wider = np.promote_types(old.dtype, dtype)
        self._create(name, old.metadata.dimension_names, old.shape, wider, old.chunks, old.attrs)
        narrow = zarr.open_array(aside, mode="r")
        for start in range(0, old.shape[0], old.chunks[0]):
            rows = slice(start, start + old.chunks[0])
            self._put(name, rows, narrow[rows].astype(wider))
        shutil.rmtree(aside)

    def _flush(self, name: str, *, everything: bool) -> None:
        array, rows = self._arrays[name], np.concatenate(self._waiting[name])
        count = len(rows) if everything else len(rows) - len(rows) % array.chunks[0]
        start = array.shape[0]
        array.resize((start + count, *array.shape[1:]))
        self._put(name, slice(start, None), rows[:count])
        self._waiting[name] = [rows[count:].copy()]

    def _put(self, name: str, region: Any, values: np.ndarray) -> None:
        if values.size:
            is_text = values.dtype.kind == "O"
            content = "\0".join(values.flat).encode() if is_text else np.ascontiguousarray(values)
            self._digests[name].update(content)
            self._arrays[name][region] = values


def _storable(values: np.ndarray) -> np.ndarray:
    return values.astype(object) if values.dtype.kind in "UT" else values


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
