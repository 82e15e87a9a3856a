"""Read any supported file of sequences into a Dataset, or stream it to a store."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple, Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, listing
from daskbio.core.execution import RunOptions, memory_budget, operation
from daskbio.core.files import PathLike, format_suffix, open_text, scratch_folder, text_blocks
from daskbio.core.stores import create_store, is_url, open_store, write_store
from daskbio.core.table_layout import name_key
from daskbio.core.tables import open_table
from daskbio.sequences.dataset import SEQUENCES, assemble, text_array
from daskbio.sequences.formats.fasta import read_fasta
from daskbio.sequences.formats.fastq import read_fastq
from daskbio.sequences.ragged import Ragged

_FASTA_SUFFIXES = (".fa", ".fasta", ".fna", ".faa", ".fas", ".ffn", ".mfa", ".fsa")
_SEQUENCE_COLUMNS = ("sequence", "seq", "sequences")
_ID_COLUMNS = ("id", "name", "sequence_id", "read_id")
_RESIDUES = re.compile(r"[A-Za-z*.-]+")
_MOST_BYTES_IN_MEMORY = 2**29
_BYTES_PER_TEXT = 64


class _Batch(NamedTuple):
    ragged: Ragged
    columns: dict[str, np.ndarray]


@operation
def read(
    path: PathLike,
    *,
    columns: Sequence[str] = (),
    keep_case: bool = False,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Read FASTA, FASTQ, a table with a ``sequence`` column, one string per line, or a store.

    A file too large for memory goes to a temporary store, and its letters are a Dask array.

    Parameters
    ----------
    path
        A file, compressed or not, or the path or URL of a store.
    columns
        Further columns of a table to read as text. Each becomes the variable ``column_0``,
        ``column_1`` and so on, with its name in the attribute ``columns``; see `column`.
    keep_case
        Leave lower case in FASTA and FASTQ. Tables and plain lines always keep their case.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        ``letters``, ``length`` and ``id``. Without ids, sequences are numbered from 1.
    """
    if is_url(path) or os.path.isdir(path):  # noqa: PTH112
        return _open(path)
    names, batches = _batches(path, columns, keep_case)
    room = min(memory_budget() // 4, _MOST_BYTES_IN_MEMORY)
    held: list[_Batch] = []
    for batch in batches:
        held.append(batch)
        room -= batch.ragged.letters.nbytes + _BYTES_PER_TEXT * sum(
            map(len, batch.columns.values())
        )
        if room < 0:
            store = scratch_folder() / "sequences.zarr"
            _write(chain(_drain(held), batches), names, store, overwrite=False)
            return _open(store)
    sequences = assemble(
        np.concatenate([batch.ragged.letters for batch in held]),
        np.concatenate([batch.ragged.lengths for batch in held]),
        {name: np.concatenate([batch.columns[name] for batch in held]) for name in held[0].columns},
    )
    sequences.attrs["columns"] = names
    return sequences


@operation
def convert(
    path: PathLike,
    out: PathLike,
    *,
    keep_case: bool = False,
    overwrite: bool = False,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Stream a file of sequences to a chunked store, with all the columns of a table.

    Parameters
    ----------
    path
        Anything that `read` takes.
    out
        Path or URL of the new store.
    keep_case
        Leave lower case in FASTA and FASTQ.
    overwrite
        Replace a daskbio store at `out`.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The store, opened.
    """
    if is_url(path) or os.path.isdir(path):  # noqa: PTH112
        write_store(_open(path), out, SEQUENCES, overwrite=overwrite)
    else:
        names, batches = _batches(path, None, keep_case)
        _write(batches, names, out, overwrite=overwrite)
    return _open(out)


def column(sequences: xr.Dataset, name: str) -> xr.DataArray:
    """Return a further column of the table that sequences were read from.

    Parameters
    ----------
    sequences
        From `read` or `convert`.
    name
        The column's name in the file, or the name of a variable along ``sequence``.

    Returns
    -------
    xarray.DataArray
    """
    names = list(sequences.attrs.get("columns", []))
    for written in (names, list(map(name_key, names))):
        for wanted in (name, name_key(name)):
            if wanted in written:
                return sequences[f"column_{written.index(wanted)}"]
    if name in sequences.variables and sequences[name].dims == ("sequence",):
        return sequences[name]
    present = f"Its columns are {listing(names)}" if names else "It is not a table"
    raise InputError(f"The input has no column named {name!r}. {present}.")


def _open(path: PathLike) -> xr.Dataset:
    return open_store(path, SEQUENCES, lazy=lambda name: name != "length")


def _drain(held: list[_Batch]) -> Iterator[_Batch]:
    while held:
        yield held.pop(0)


def _write(batches: Iterable[_Batch], names: list[str], out: PathLike, *, overwrite: bool) -> None:
    with create_store(out, SEQUENCES, overwrite=overwrite) as store:
        store.attrs["columns"] = names
        store.coordinates.append("id")
        for batch in batches:
            store.append("letters", ["letter"], batch.ragged.letters)
            store.append("length", ["sequence"], batch.ragged.lengths)
            for name, values in batch.columns.items():
                store.append(name, ["sequence"], values)


def _batches(
    path: PathLike, columns: Sequence[str] | None, keep_case: bool
) -> tuple[list[str], Iterator[_Batch]]:
    """Return the names of the further columns (all, for None) and the file's batches."""
    kind = _file_format(path)
    if kind == "table":
        return _table_batches(path, columns)
    if further := [name for name in columns or () if name != "id"]:
        raise InputError(
            f"{path} has no column {further[0]!r}: it is not a table with a 'sequence' column."
        )
    if kind == "lines":
        return [], _line_batches(path)
    records = read_fasta(path) if kind == "fasta" else read_fastq(path)
    return [], (_record_batch(ids, strings, keep_case) for ids, strings in records)


def _file_format(path: PathLike) -> str:
    with open_text(path) as handle:
        lines = [line.strip() for line in handle.read(2**20).split("\n", 200)[:200]]
    lines = [line for line in lines if line and not line.startswith(("#", ";"))]
    if not lines:
        raise InputError(f"{path} holds no sequences.")
    suffix, top = format_suffix(path), lines[:10]
    if suffix in (".fq", ".fastq") or (top[0][0] == "@" and any(t[0] == "+" for t in top[1:3])):
        return "fastq"
    has_record = any(a[0] == ">" and _RESIDUES.fullmatch(b) for a, b in pairwise(top))
    if suffix in _FASTA_SUFFIXES or top[0][0] == ">" or has_record:
        return "fasta"
    cells = (name_key(cell.strip('" ')) for line in top for cell in re.split(r"[\t,;]", line))
    if any(cell in _SEQUENCE_COLUMNS for cell in cells) or suffix in (".csv", ".tsv"):
        return "table"
    words = [line.lower().split() for line in top]
    is_grid = len({len(row) for row in words}) == 1 and "sequence" in words[0]
    return "table" if is_grid else "lines"


def _record_batch(ids: list[str], strings: list[str], keep_case: bool) -> _Batch:
    ragged = Ragged.from_strings(strings)
    if not keep_case:
        is_lower = (ragged.letters >= ord("a")) & (ragged.letters <= ord("z"))
        np.subtract(ragged.letters, ord("a") - ord("A"), out=ragged.letters, where=is_lower)
    return _Batch(ragged, {"id": text_array(ids)})


def _numbered(start: int, count: int) -> np.ndarray:
    return text_array(list(map(str, range(start + 1, start + count + 1))))


def _line_batches(path: PathLike) -> Iterator[_Batch]:
    count = 0
    for _, block in text_blocks(path):
        strings = [line for line in block.split("\n") if line and not line.isspace()]
        yield _Batch(Ragged.from_strings(strings), {"id": _numbered(count, len(strings))})
        count += len(strings)


def _table_batches(
    path: PathLike, columns: Sequence[str] | None
) -> tuple[list[str], Iterator[_Batch]]:
    table = open_table(path, header=True, expect=_SEQUENCE_COLUMNS)
    letters, ids = table.column(*_SEQUENCE_COLUMNS), table.find(*_ID_COLUMNS)
    if columns is None:
        further = [position for position in range(table.width) if position != letters]
    else:
        further = [table.column(name) for name in columns]

    def batches() -> Iterator[_Batch]:
        count = 0
        for frame in table.chunks(sorted({letters, *further, letters if ids is None else ids})):
            texts = {f"column_{i}": frame[at].to_numpy(object) for i, at in enumerate(further)}
            texts["id"] = (
                _numbered(count, len(frame)) if ids is None else frame[ids].to_numpy(object)
            )
            count += len(frame)
            yield _Batch(Ragged.from_strings(frame[letters].tolist()), texts)
        if not count:
            raise InputError(f"{path} holds no sequences.")

    return [(table.names or [])[position] for position in further], batches()
