"""Saved progress, so that an interrupted call resumes with the same result."""

import dataclasses
import hashlib
import json
import os
import sys
import time
from collections.abc import Hashable
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from daskbio import __version__
from daskbio.core.context import current
from daskbio.core.progress import announce

SECONDS_BETWEEN_SAVES = 15.0
"""Also the time that a step runs before its first save; a finished step needs a fifth of it."""


class Checkpoint:
    """The saved state of one step of the current job, such as ``Checkpoint("fit", fold)``.

    The job's arguments and input files are part of the identity, so `step` need only tell this
    step from the job's others. A state is any nest of arrays, numbers, text, None, lists,
    tuples, dicts, and daskbio's own named tuples and dataclasses. Without a checkpoint folder,
    and inside a task, nothing is saved.
    """

    def __init__(self, *step: Hashable) -> None:
        context = current()
        self._job = context.job
        self._folder = None if context.in_task or context.job is None else context.checkpoint
        self._saved_at = time.monotonic()
        self._has_file = False
        if self._job is not None:
            if step in self._job.steps:
                raise RuntimeError(f"Two checkpoints of one job are both called {step}.")
            self._job.steps.add(step)
            self._identity = repr((__version__, step, sorted(self._job.files.items())))

    def load(self) -> Any:
        """Return the state that an earlier run saved, or None."""
        # Hashing the arguments takes time, so first see whether anything was ever saved.
        if self._folder is None or not any(self._folder.glob("*.npz")):
            return None
        path = self._path()
        if not path.exists():
            return None
        try:
            with path.open("rb") as handle, np.load(handle, allow_pickle=False) as arrays:
                state = _decode(json.loads(arrays["outline"].tobytes()), arrays)
        except (BadZipFile, EOFError, ValueError):
            announce("A checkpoint is damaged, so its work is done again.")
            return None
        self._has_file = True
        announce("Resuming from a checkpoint.")
        return state

    def save(self, state: Any, *, final: bool = False) -> None:
        """Save the state if enough work has been done since the last save.

        Call it after every round, and with ``final=True`` for the step's finished state.
        """
        if self._folder is None:
            return
        wait = SECONDS_BETWEEN_SAVES
        if final:
            wait = 0 if self._has_file else wait / 5
        if time.monotonic() - self._saved_at >= wait:
            self._write(state)
            self._saved_at, self._has_file = time.monotonic(), True

    def _path(self) -> Path:
        assert self._job is not None and self._folder is not None
        name = hashlib.sha256((self._identity + self._job.token).encode()).hexdigest()[:32]
        path = self._folder / f"{name}.npz"
        self._job.saved.add(path)
        return path

    def _write(self, state: Any) -> None:
        arrays: dict[str, Any] = {}
        outline = json.dumps(_encode(state, arrays))
        path = self._path()
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}.partial")
        try:
            with partial.open("wb") as handle:
                np.savez(handle, outline=np.frombuffer(outline.encode(), np.uint8), **arrays)
                handle.flush()
                os.fsync(handle.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind in "OT":
        return {"texts": value.tolist()}
    if isinstance(value, np.ndarray | np.generic):
        arrays[name := f"array{len(arrays)}"] = value
        return {"array" if isinstance(value, np.ndarray) else "scalar": name}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, dict):
        return {"dict": [_encode(list(pair), arrays) for pair in value.items()]}
    if type(value) is list:
        return [_encode(item, arrays) for item in value]
    if type(value) is tuple:
        return {"tuple": _encode(list(value), arrays)}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        fields = value._asdict()
    elif dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    else:
        raise TypeError(f"A checkpoint cannot hold a {type(value).__name__}.")
    return {"record": [type(value).__module__, type(value).__name__, _encode(fields, arrays)]}


def _decode(outline: Any, arrays: Any) -> Any:
    match outline:
        case list():
            return [_decode(item, arrays) for item in outline]
        case {"texts": texts}:
            return np.array(texts, dtype=object)
        case {"array": name}:
            return arrays[name]
        case {"scalar": name}:
            return arrays[name][()]
        case {"dict": pairs}:
            return dict(_decode(pairs, arrays))
        case {"tuple": items}:
            return tuple(_decode(items, arrays))
        case {"record": [module, name, fields]}:
            record = getattr(sys.modules[module], name)
            is_record = dataclasses.is_dataclass(record) or hasattr(record, "_asdict")
            if not (is_record and record.__module__.startswith("daskbio.")):
                raise TypeError(f"A checkpoint cannot hold a {module}.{name}.")
            return record(**_decode(fields, arrays))
    return outline
