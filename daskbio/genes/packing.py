"""Write records of arrays as a flat Dataset and a JSON outline, and read them back."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from scipy.sparse import csr_array

from daskbio.genes import matrices

_SPARSE_PARTS = ("indptr", "indices", "data")


def pack(value: Any, name: str, variables: dict[str, Any]) -> Any:
    """Return the outline of a value, and add its arrays to `variables` under its name."""
    if isinstance(value, np.ndarray):
        variables[name] = [f"{name}_axis{axis}" for axis in range(value.ndim)], value
        return {"array": name}
    if isinstance(value, csr_array):
        for part, array in zip(_SPARSE_PARTS, matrices.parts(value), strict=True):
            pack(array, f"{name}_{part}", variables)
        return {"sparse": name, "shape": list(value.shape)}
    if isinstance(value, list):
        return [pack(item, f"{name}_{number}", variables) for number, item in enumerate(value)]
    if isinstance(value, dict):
        return {"keys": list(value), "values": pack(list(value.values()), name, variables)}
    if dataclasses.is_dataclass(value):
        fields = [field.name for field in dataclasses.fields(value)]
    elif isinstance(value, tuple):
        fields = list(value._fields)  # type: ignore[attr-defined]
    else:
        return value
    packed = {field: pack(getattr(value, field), f"{name}_{field}", variables) for field in fields}
    return {"record": type(value).__name__, "fields": packed}


def unpack(outline: Any, dataset: xr.Dataset, records: Mapping[str, Any]) -> Any:
    """Undo `pack`; `records` holds the only classes that may be built."""
    match outline:
        case list():
            return [unpack(item, dataset, records) for item in outline]
        case {"array": name}:
            return np.require(dataset.variables[name].data, requirements=["C", "W"])
        case {"sparse": name, "shape": shape}:
            arrays = tuple(dataset.variables[f"{name}_{part}"].data for part in _SPARSE_PARTS)
            return matrices.from_parts(arrays, tuple(shape))
        case {"keys": keys, "values": values}:
            return dict(zip(keys, unpack(values, dataset, records), strict=True))
        case {"record": record, "fields": fields}:
            return records[record](**{k: unpack(v, dataset, records) for k, v in fields.items()})
    return outline
