"""The one reader of delimited text. `table_layout` finds the layout; this reads the rows."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from daskbio.core.errors import InputError, listing
from daskbio.core.files import PathLike, text_blocks
from daskbio.core.table_layout import (
    DECIMAL_COMMA,
    MISSING,
    SPACES,
    THOUSANDS,
    Layout,
    could_be_row,
    find_layout,
    name_key,
    split_line,
)

_MANY_COLUMNS = 200
_MISSING_SPELLINGS = sorted({form for m in MISSING for form in (m, m.upper(), m.title())} | {"NaN"})


def open_table(
    path: PathLike,
    *,
    header: bool | None = None,
    expect: Collection[str] = (),
    separator: str | None = None,
    ragged: bool = False,
) -> "Table":
    """Find a table's separator, header and first row, past any title, comments and blank rows.

    Parameters
    ----------
    path
        A text file, compressed or not.
    header
        Whether a header row exists. By default it does if the row holds a name in `expect`, or
        words above a column of numbers.
    expect
        Column names that mark the header row, in any case and spelling of spaces.
    separator
        Tab, comma, semicolon, or `SPACES` for any run of blanks. Found by default.
    ragged
        Allow rows with fewer cells than the others; the rest are empty.
    """
    return Table(path, find_layout(path, header, expect, separator), ragged)


@dataclass(frozen=True)
class Table:
    """A delimited file, read on demand. Columns are addressed by position."""

    path: PathLike
    layout: Layout
    ragged: bool = False

    @property
    def names(self) -> list[str] | None:
        """The header's names as written, or None if there is no header."""
        return self.layout.names

    @property
    def width(self) -> int:
        """The number of columns."""
        return self.layout.width

    def find(self, *aliases: str) -> int | None:
        """Return the column named by the first alias present, ignoring case and punctuation."""
        for alias in aliases:
            found = self._columns_by_key.get(name_key(alias), [])
            found = [column for column in found if (self.names or [])[column] == alias] or found
            if len(found) > 1:
                raise InputError(f"{self.path} has {len(found)} columns named {alias!r}.")
            if found:
                return found[0]
        return None

    def column(self, *aliases: str) -> int:
        """Return what `find` does, or say which columns the file has."""
        found = self.find(*aliases)
        if found is None:
            present = f"Its columns are {listing(self.names)}" if self.names else "It has no header"
            raise InputError(f"{self.path} has no column named {aliases[0]!r}. {present}.")
        return found

    def read(
        self, text: Sequence[int] | None = None, numbers: Sequence[int] = (), *, strip: bool = True
    ) -> pd.DataFrame:
        """Return all of `chunks` as one frame."""
        return pd.concat(list(self.chunks(text, numbers, strip=strip)))

    def chunks(
        self, text: Sequence[int] | None = None, numbers: Sequence[int] = (), *, strip: bool = True
    ) -> Iterator[pd.DataFrame]:
        """Yield frames of a few megabytes, indexed by line number and labelled by position.

        `text` columns (by default all that are not `numbers`) are strings, with no NA
        conversion. `numbers` columns are float64, and NaN where missing.
        """
        if text is None:
            text = sorted(set(range(self.width)) - set(numbers))
        is_empty = True
        for lines, block in self.blocks():
            is_empty = False
            frame = self._parse(lines, block, text, numbers)
            if strip and re.search(r"[ \t\xa0]", block.replace(self.layout.separator, "")):
                for column in text:
                    frame[column] = pd.Series(list(map(str.strip, frame[column])), lines, object)
            yield frame[[*text, *numbers]]
        if is_empty:
            kinds = {**dict.fromkeys(text, object), **dict.fromkeys(numbers, float)}
            yield pd.DataFrame({column: pd.Series(dtype=kind) for column, kind in kinds.items()})

    def blocks(self) -> Iterator[tuple[np.ndarray, str]]:
        """Yield the rows as line numbers and raw text, each row checked to have the full width."""
        skipped = re.compile(rf'\n(?:#|[ \t"{self.layout.separator}]*\n)')
        for first, block in text_blocks(self.path):
            lines = np.arange(first, first + block.count("\n"))
            if first < self.layout.first_line:
                above = min(self.layout.first_line - first, len(lines))
                lines, block = lines[above:], block.split("\n", above)[-1]
            if skipped.search("\n" + block):
                rows = block.split("\n")[:-1]
                kept = [i for i, row in enumerate(rows) if not self._is_skipped(lines[i], row)]
                lines, block = lines[kept], "".join(rows[i] + "\n" for i in kept)
            if len(lines):
                self._check_widths(lines, block)
                yield lines, block

    def numbers(self, cells: pd.Series) -> np.ndarray:
        """Turn a text column of `chunks` into float64, or name the line that is not a number."""
        text = cells.astype(object).str.strip().str.replace("\u2212", "-")
        missing = text.str.lower().isin(MISSING)
        commas = text[text.str.fullmatch(DECIMAL_COMMA.pattern)]
        if len(commas) and not (self.layout.decimal_comma or _shows_decimal_comma(commas)):
            raise self.error(
                commas.index[0],
                f"{commas.iloc[0]!r} could have a decimal comma or a thousands separator. "
                "Write numbers with a decimal point and no thousands separator.",
            )
        if len(commas) or self.layout.decimal_comma:
            if len(points := text[text.str.contains(".", regex=False) & ~missing]):
                problem = f"{points.iloc[0]!r} has a point, but other numbers have a decimal comma."
                raise self.error(points.index[0], problem)
            text = text.str.replace(",", ".")
        values = pd.to_numeric(text.mask(missing), errors="coerce")
        if len(bad := cells[values.isna() & ~missing]):
            column = self.names[cells.name] if self.names else cells.name + 1
            raise self.error(
                bad.index[0], f"{bad.iloc[0][:40]!r} in column {column} is not a number."
            )
        return values.to_numpy(np.float64)

    def error(self, line: int, problem: str) -> InputError:
        """Return an error that names this file and a line."""
        return InputError(f"{self.path}, line {line}: {problem}")

    @cached_property
    def _columns_by_key(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self.names or []):
            columns.setdefault(name_key(name), []).append(column)
        return columns

    def _is_skipped(self, line: int, row: str) -> bool:
        if not row.startswith("#"):
            return not row.strip(f' \t"{self.layout.separator}')
        if could_be_row(row, self.layout.separator, self.width):
            raise self.error(
                line,
                "this could be a comment, or a row whose first name starts with '#'. For a "
                "comment, put a space after the '#'; for a name, put it in quotation marks.",
            )
        return True

    def _check_widths(self, lines: np.ndarray, block: str) -> None:
        separator = self.layout.separator
        raw = np.frombuffer(block.encode(), np.uint8)
        ends = np.flatnonzero(raw == ord("\n"))
        if separator == SPACES:
            marks = np.flatnonzero((raw[:-1] > ord(" ")) & (raw[1:] <= ord(" ")))
        else:
            marks = np.flatnonzero(raw == ord(separator))
        widths = np.diff(np.searchsorted(marks, ends), prepend=0) + (separator != SPACES)
        odd = np.flatnonzero(widths > self.width if self.ragged else widths != self.width)
        rows = block.split("\n") if len(odd) else []
        for row in odd:
            cells = split_line(rows[row], separator)
            if any(cells[self.width :]) or (len(cells) < self.width and not self.ragged):
                problem = f"found {len(cells)} cells, but the table has {self.width} columns."
                raise self.error(lines[row], problem)

    def _parse(
        self, lines: np.ndarray, block: str, text: Sequence[int], numbers: Sequence[int]
    ) -> pd.DataFrame:
        if len(numbers) >= _MANY_COLUMNS and not (self.layout.decimal_comma or '"' in block):
            with suppress(ValueError):
                return self._read_matrix(lines, block, text, numbers)
        if not (self.layout.decimal_comma and numbers):
            try:
                return self._read_csv(lines, block, text, numbers)
            except InputError:
                raise
            except ValueError:
                pass  # The slower way below reads more spellings, and names the bad cell.
        frame = self._read_csv(lines, block, [*text, *numbers], ())
        converted = {column: self.numbers(frame[column]) for column in numbers}
        return pd.concat([frame[list(text)], pd.DataFrame(converted, frame.index)], axis=1)

    def _read_matrix(
        self, lines: np.ndarray, block: str, text: Sequence[int], numbers: Sequence[int]
    ) -> pd.DataFrame:
        """Read plain numbers as one array; pandas would pay for each column of each block."""
        rows = block.split("\n")[:-1]
        separator = None if self.layout.separator == SPACES else self.layout.separator
        values = np.loadtxt(rows, delimiter=separator, usecols=numbers, comments=None, ndmin=2)
        cells = [row.split(separator, max(text, default=0) + 1) for row in rows]
        names = pd.DataFrame(cells, lines, dtype=object).reindex(columns=text, fill_value="")
        return pd.concat([names, pd.DataFrame(values, lines, numbers)], axis=1)

    def _read_csv(
        self, lines: np.ndarray, block: str, text: Sequence[int], numbers: Sequence[int]
    ) -> pd.DataFrame:
        separator = self.layout.separator
        # A full first row tells pandas the width, whatever the real rows hold.
        ruler = separator.join(["0"] * self.width) + "\n"
        try:
            frame = pd.read_csv(
                io.StringIO(ruler + block),
                sep=r"\s+" if separator == SPACES else separator,
                header=None,
                index_col=False,
                usecols=sorted({*text, *numbers}),
                dtype={**dict.fromkeys(text, object), **dict.fromkeys(numbers, np.float64)},
                keep_default_na=False,
                na_values=dict.fromkeys(numbers, _MISSING_SPELLINGS),
                skip_blank_lines=False,
                skipinitialspace=f'{separator} "' in block,
                quoting=csv.QUOTE_MINIMAL,
                low_memory=False,
            )
        except pd.errors.ParserError:
            frame = None
        if frame is None or len(frame) != len(lines) + 1:
            rows = block.split("\n")
            row = next((i for i, row in enumerate(rows) if row.count('"') % 2), 0)
            raise self.error(
                lines[row], "a quotation mark opens a cell that the line does not close."
            )
        return frame.iloc[1:].set_axis(lines)


def _shows_decimal_comma(cells: pd.Series) -> bool:
    return not cells.str.fullmatch(THOUSANDS.pattern).all()
