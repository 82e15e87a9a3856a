"""The arrays and the mark of a new store. `stores.create_store` puts it in its place."""

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from daskbio import __version__
from daskbio.core.outputs import to_json
from daskbio.core.tasks import map_tasks

_CHUNK_BYTES = 2**22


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

    def finish(self, kind: str, version: int) -> None:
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
            "kind": kind,
            "version": version,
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
