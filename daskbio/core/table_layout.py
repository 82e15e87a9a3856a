"""Find the separator, header and first row of a table from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike, text_blocks

SPACES = " "
"""As a separator: any run of spaces and tabs."""
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", ".", "-", "?"})
"""Spellings of a missing number, in lower case."""
DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")

_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")
_SAMPLED_LINES = 100
_SAMPLED_CHARACTERS = 2**18
_MOST_TITLE_LINES = 10
_SAMPLED_COLUMNS = 200


@dataclass(frozen=True)
class Layout:
    """How a table is written."""

    separator: str
    width: int
    names: list[str] | None
    first_line: int
    """Number of the first line that can be a row of data."""
    decimal_comma: bool
    preamble: list[str]
    """Comment and title lines above the table."""
    sample: list[list[str]]
    """The cells of the first rows, for telling one format from another."""


def name_key(name: str) -> str:
    """Reduce a column name to what counts: ``"Sample ID"`` and ``"#sample_id"`` are one name."""
    return re.sub(r"[\s_.#-]+", "", name).casefold()


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number, with a decimal point or comma."""
    return _NUMBER.fullmatch(cell) is not None


def split_line(line: str, separator: str) -> list[str]:
    """Split one line into stripped cells, honouring quotation marks."""
    if '"' not in line:
        cells = line.split(None if separator == SPACES else separator)
    else:
        if separator == SPACES:
            line = line.replace("\t", " ").strip()
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            cells = line.split(separator)
    return [cell.strip() for cell in cells]


def could_be_row(comment: str, separator: str, width: int) -> bool:
    """Tell whether a line that starts with '#' could as well be a row whose first name does."""
    cells = split_line(comment, separator)
    is_full = separator != SPACES and len(cells) == width > 1 and all(cells)
    return is_full and not comment.startswith(("# ", "##")) and any(map(is_number, cells))


def find_layout(
    path: PathLike, header: bool | None, expect: Collection[str], separator: str | None
) -> Layout:
    """Work out a file's layout; the arguments are those of `open_table`."""
    lines, comments = _first_lines(path)
    keys = {name_key(name) for name in expect}
    separator = separator or _choose_separator(list(lines.values()), keys)
    rows = {number: split_line(line, separator) for number, line in lines.items()}
    rows = {number: cells for number, cells in rows.items() if any(cells)}
    if not rows:
        raise InputError(f"{path} has no rows.")
    numbers, cells = list(rows), list(rows.values())
    width = _usual_width(cells)
    top = _skip_title(cells, width, keys)
    comments = {number: line for number, line in comments.items() if number < numbers[top]}
    preamble = {**comments, **{number: lines[number] for number in numbers[:top]}}

    names = None
    first_line = numbers[top]
    if header is not False:
        commented = split_line(comments[max(comments)].lstrip("#"), separator) if comments else []
        is_evident = _has_name(cells[top], keys) or _tops_numbers(cells[top], cells[top + 1 :])
        if (
            not is_evident
            and len(commented) == width
            and _is_commented_header(comments[max(comments)], commented, separator, keys)
        ):
            names = commented
        elif is_evident or header:
            names, first_line, top = cells[top], first_line + 1, top + 1
    body = cells[top:]
    if names is not None:
        # R writes no name above the row names.
        if len(names) == width - 1 and any(row[-1] for row in body if len(row) == width):
            names = ["", *names]
        width = len(names)
    elif comments and could_be_row(comments[max(comments)], separator, width):
        first_line = max(comments)
    while width > 1 and not any(any(row[width - 1 :]) for row in [names or [], *body]):
        width -= 1
    return Layout(
        separator,
        width,
        names and names[:width],
        first_line,
        _has_decimal_comma(body),
        [preamble[number] for number in sorted(preamble)],
        [row[:width] for row in body],
    )


def _first_lines(path: PathLike) -> tuple[dict[int, str], dict[int, str]]:
    lines: dict[int, str] = {}
    comments: dict[int, str] = {}
    characters = 0
    blocks: Any = text_blocks(path, 2**16)
    with closing(blocks):
        for first, block in blocks:
            for number, line in enumerate(block.split("\n")[:-1], first):
                if line.startswith("#"):
                    comments[number] = line
                elif line.strip():
                    lines[number] = line
                    characters += len(line)
                is_plenty = characters > _SAMPLED_CHARACTERS and len(lines) > 2 * _MOST_TITLE_LINES
                if is_plenty or len(lines) >= _SAMPLED_LINES:
                    return lines, comments
    return lines, comments


def _usual_width(rows: list[list[str]]) -> int:
    # Counted from the end, so that a tie goes to the rows and not to a title.
    return Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]


def _choose_separator(lines: list[str], keys: set[str]) -> str:
    # csv.Sniffer is misled by a title, and takes decimal commas for separators.
    if any(name_key(line) in keys for line in lines[:_MOST_TITLE_LINES]):
        return "\t"
    agreeing = {}
    for separator in ("\t", ";", ","):
        rows = [split_line(line, separator) for line in lines]
        if rows and (width := _usual_width(rows)) > 1:
            agreeing[separator] = sum(len(row) == width for row in rows)
    spaced = [split_line(line, SPACES) for line in lines]
    lower_half = spaced[len(spaced) // 2 :]
    is_regular = len({len(row) for row in spaced[min(3, len(spaced) // 2) :]}) == 1
    if not agreeing:
        return SPACES if spaced and _usual_width(spaced) > 1 else "\t"
    best = max(agreeing, key=lambda separator: agreeing[separator])
    if best == "," and is_regular and len(spaced[-1]) > 1:
        cells = [cell for row in lower_half for cell in row if "," in cell]
        return SPACES if all(map(DECIMAL_COMMA.fullmatch, cells)) else best
    if best == "\t" and is_regular:
        start = next(i for i, line in enumerate(lines) if "\t" in line)
        full = [i for i in range(start, len(lines)) if len(spaced[i]) == len(spaced[-1])]
        tabbed = [split_line(lines[i].strip(), "\t") for i in full]
        is_mixed = len({len(row) for row in tabbed}) > 1 and all(map(all, tabbed))
        return SPACES if is_mixed else best
    return best


def _skip_title(rows: list[list[str]], width: int, keys: set[str]) -> int:
    """Return the index of the header, or of the first row of data if there is none."""
    leading = rows[: _MOST_TITLE_LINES + 1]
    named = [
        (sum(name_key(cell) in keys for cell in row[:_SAMPLED_COLUMNS]), -index)
        for index, row in enumerate(leading)
        if len(row) >= width - 1
        and (width == 1 or sum(map(bool, row)) > 1)
        and not any(_is_data(above, rows[index + 1 :], width) for above in rows[:index])
    ]
    if named and max(named)[0]:
        return -max(named)[1]
    for index, row in enumerate(leading[:-1]):
        below, filled = rows[index + 1 :], sum(map(bool, row))
        if _is_data(row, below, width):
            return index
        next_is_header = len(below[0]) == width and _tops_numbers(below[0], below[1:])
        is_lone_cell = width > 1 and filled == 1 and (bool(row[0]) or next_is_header)
        lacks_corner = len(row) == width - 1 and _has_row_names(below)
        fits = len(row) == width or ((len(row) > width or lacks_corner) and _is_plain(row))
        if fits and not (is_lone_cell or next_is_header):
            return index
    return len(leading) - 1 if len(rows) <= _MOST_TITLE_LINES else 0


def _has_row_names(rows: list[list[str]]) -> bool:
    names = [row[0] for row in rows]
    return not all(map(is_number, names)) or names == [str(n + 1) for n in range(len(rows))]


def _is_plain(row: list[str]) -> bool:
    return not any(" " in cell or cell.endswith((":", ",")) or is_number(cell) for cell in row)


def _is_data(row: list[str], below: list[list[str]], width: int) -> bool:
    """Tell whether a row has numbers where the rows below do, even if it is cut short."""
    numeric = [column for column in _numeric_columns(below) if column < len(row)]
    is_sized = len(row) == width or all(map(is_number, row))
    return is_sized and any(is_number(row[c]) for c in numeric) and not _tops_numbers(row, below)


def _numeric_columns(rows: list[list[str]]) -> list[int]:
    rows = rows[len(rows) // 2 :][:20]
    width = max(map(len, rows), default=0)
    half = _SAMPLED_COLUMNS // 2
    numeric = []
    for column in sorted({*range(min(width, half)), *range(max(0, width - half), width)}):
        cells = [row[column] for row in rows if column < len(row)]
        cells = [cell for cell in cells if cell.lower() not in MISSING]
        if cells and all(map(is_number, cells)):
            numeric.append(column)
    return numeric


def _tops_numbers(row: list[str], below: list[list[str]]) -> bool:
    """Tell whether a row has words above most of the columns of numbers."""
    cells = [row[column] for column in _numeric_columns(below) if column < len(row)]
    words = sum(not is_number(cell) and cell.lower() not in MISSING for cell in cells)
    return words > sum(map(is_number, cells))


def _has_name(row: list[str], keys: set[str]) -> bool:
    return bool(keys) and any(name_key(cell) in keys for cell in row)


def _is_commented_header(line: str, cells: list[str], separator: str, keys: set[str]) -> bool:
    is_tight = separator == "\t" or (separator != SPACES and not line.startswith(("# ", "##")))
    return _has_name(cells, keys) or (is_tight and len(cells) > 1 and _is_plain(cells))


def _has_decimal_comma(rows: list[list[str]]) -> bool:
    numeric = _numeric_columns(rows)
    cells = [row[column] for row in rows for column in numeric if column < len(row)]
    return any(DECIMAL_COMMA.fullmatch(cell) and not THOUSANDS.fullmatch(cell) for cell in cells)
