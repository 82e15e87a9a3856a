"""Writing for people and programs: JSON, tables that are safe in a spreadsheet, and locks."""

import json
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from daskbio.core.errors import OutputError

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = r"^(?=[=@\t\r]|[+-](?![+-]*$|\d*\.?\d+$))"
"""Text that a spreadsheet would run. A lone sign, as for a strand, or a number is harmless."""


def to_json(value: Any, indent: int | None = None) -> str:
    """Write strict JSON: numpy values become plain ones, and NaN and infinities null."""
    return json.dumps(_plain(value), indent=indent, allow_nan=False)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def write_table(table: "pd.DataFrame | Iterable[pd.DataFrame]", path: Path) -> None:
    """Write a table, or its parts one after another, as tab-separated text with a header.

    Flags are ``true`` or ``false``, missing values are empty, and text that a spreadsheet
    would take for a formula gets a leading apostrophe.
    """
    import pandas as pd

    with path.open("w", encoding="utf-8", newline="") as handle:
        for number, part in enumerate([table] if isinstance(table, pd.DataFrame) else table):
            names = _as_cells(pd.Series(part.columns, dtype=object))
            cells = pd.DataFrame({i: _as_cells(part.iloc[:, i]) for i in range(part.shape[1])})
            cells.to_csv(
                handle,
                sep="\t",
                index=False,
                header=names.tolist() if number == 0 else False,
                float_format="%.10g",
                lineterminator="\n",
            )


def _as_cells(column: "pd.Series") -> "pd.Series":
    if column.dtype.kind == "b":
        return column.map({True: "true", False: "false"})
    if column.dtype.kind in "iuf":
        return column
    text = column.astype(object).fillna("").astype(str)
    # Looking at first letters is far quicker than running the pattern on every cell.
    if {cell[:1] for cell in text.tolist()}.isdisjoint("=@+-\t\r"):
        return text
    return text.astype(object).str.replace(_FORMULA, "'", regex=True)


@contextmanager
def exclusive(work: Path, target: Path) -> Iterator[None]:
    """Hold a work folder for one run alone. The system frees the lock if the process dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(work / "lock")
    try:
        work.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise OutputError(f"Another daskbio run is writing to {target}.") from None
    except OSError as error:
        raise OutputError(f"Cannot write to {target}: {error.strerror}.") from error
    try:
        yield
    finally:
        # Removed while still held, so that no other run can be holding the file that goes.
        with suppress(OSError):
            (work / "lock").unlink()
        lock.release()
        with suppress(OSError):
            work.rmdir()
