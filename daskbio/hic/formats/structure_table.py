"""A structure as a table."""

import pandas as pd

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike
from daskbio.core.tables import open_table
from daskbio.hic.formats.cells import whole_numbers

_BARE_COLUMNS = {
    3: ("x", "y", "z"),
    6: ("chrom", "start", "end", "x", "y", "z"),
}


def read_structure_table(path: PathLike) -> pd.DataFrame:
    """Return x, y and z, and those of chrom, start and end that the file has."""
    table = open_table(path, expect=("x", "y", "z"))
    if table.names is not None:
        found = {name: table.find(name) for name in ("start", "end")}
        found["chrom"] = table.find("chrom", "chr", "chromosome")
        columns = {name: column for name, column in found.items() if column is not None}
        columns |= {axis: table.column(axis) for axis in "xyz"}
    elif table.width in _BARE_COLUMNS:
        columns = {name: column for column, name in enumerate(_BARE_COLUMNS[table.width])}
    else:
        raise InputError(f"{path} needs a header that names the columns x, y and z.")
    text = [columns["chrom"]] if "chrom" in columns else []
    frame = table.read(text, [column for column in columns.values() if column not in text])
    frame = frame.rename(columns={column: name for name, column in columns.items()})
    if frame.empty:
        raise InputError(f"{path} has no bins.")
    for name in {"start", "end"} & set(columns):
        frame[name] = whole_numbers(table, frame[name])
    keys = [name for name in ("chrom", "start") if name in columns]
    if "start" in keys and (is_repeat := frame.duplicated(keys)).any():
        raise table.error(is_repeat.idxmax(), "this bin is listed twice.")
    if text:
        # The guard that keeps a spreadsheet from running a name is not part of the name.
        frame["chrom"] = frame["chrom"].str.replace(r"^'(?=[=@+-])", "", regex=True)
    return frame
