"""Writing for people and programs: JSON, tables that are safe in a spreadsheet, and locks."""

import json
import math
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from daskbio.core.errors import OutputError

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![+-]*$|\d*\.?\d+$))|[\t\r]")
"""Text that a spreadsheet would run. A lone sign, as for a strand, or a number is harmless."""
_NEEDS_QUOTES = re.compile(r'[\t\r\n"]')
_NEEDS_CARE = re.compile(r'[\t\r\n"]|\0\s*[=@+-]')
_ROWS_AT_ONCE = 100_000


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
            if number == 0:
                handle.write("\t".join(_as_cells(pd.Series(part.columns, dtype=object))) + "\n")
            for start in range(0, len(part), _ROWS_AT_ONCE):
                rows = part.iloc[start : start + _ROWS_AT_ONCE]
                columns = [_as_cells(column) for _, column in rows.items()]
                handle.write("\n".join(map("\t".join, zip(*columns, strict=True))) + "\n")


def _as_cells(column: "pd.Series") -> list[str]:
    """Write each distinct value once, which is several times quicker than ``to_csv``."""
    import numpy as np

    codes, distinct = column.factorize()
    values = distinct.tolist()
    if column.dtype.kind in "iu":
        cells = list(map(str, values))
    elif column.dtype.kind == "f":
        digits = ".10g" if column.dtype.itemsize > 4 else ".7g"
        cells = [format(value, digits) for value in values]
    elif column.dtype.kind == "b":
        cells = ["true" if value else "false" for value in values]
    else:
        cells = list(map(str, values))
        if _NEEDS_CARE.search("\0" + "\0".join(cells)):
            cells = list(map(_as_text, cells))
    # A missing value has the code -1.
    return np.array([*cells, ""], object)[codes].tolist()


def _as_text(cell: str) -> str:
    if _FORMULA.match(cell):
        cell = "'" + cell
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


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
