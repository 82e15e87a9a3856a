import contextlib
import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from daskbio import InputError
from daskbio.core.tables import open_table

CLEAN = "id\tage\tdose\nZoë\t31\t0.5\nNA\t47\tNA\n007\t52\t12.25\n"
SAVED_AS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "commas": CLEAN.replace("\t", ","),
    "comma and space": CLEAN.replace("\t", ", "),
    "decimal commas": CLEAN.replace("\t", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(".", ","),
    "aligned": CLEAN.replace("\t", "   ").replace("\nNA", "\n  NA"),
    "mixed blanks": CLEAN.replace("\t47", " 47").replace("52\t", "52  "),
    "quoted": "".join('"' + '","'.join(row.split("\t")) + '"\n' for row in CLEAN.splitlines()),
    "stray spaces": CLEAN.replace("\t", " \t ").replace("\n", " \n"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\t\t\n\n"),
    "comments": "# made by hand\n" + CLEAN.replace("\n007", "\n# late entry\n007"),
    "title": "Dose study 2020, ward 3\n\n" + CLEAN,
    "padded title": "Dose study,,\nExported:,today,\n,,\n" + CLEAN.replace("\t", ","),
    "title of table width": "Dose study results\n" + CLEAN.replace("\t", " "),
    "separator hint": "sep=;\n" + CLEAN.replace("\t", ";"),
    "hash header": "#" + CLEAN,
    "header case": CLEAN.replace("id\tage", "ID\tAge"),
    "empty last column": CLEAN.replace("\n", "\t\n"),
    "no last newline": CLEAN.rstrip(),
}


@pytest.fixture
def table(tmp_path):
    def write(content, **options):
        path = tmp_path / "table.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return open_table(path, **options)

    return write


@pytest.mark.parametrize("expect", [(), ("id",)])
@pytest.mark.parametrize("way", [*SAVED_AS, "gzip"])
def test_every_way_of_saving_reads_the_same(table, way, expect):
    opened = table(SAVED_AS.get(way) or gzip.compress(CLEAN.encode()), expect=expect)
    assert [opened.column(name) for name in ("id", "age", "dose")] == [0, 1, 2]
    frame = opened.read(numbers=[1, 2])
    assert frame[0].tolist() == ["Zoë", "NA", "007"]
    np.testing.assert_array_equal(frame[[1, 2]], [[31, 0.5], [47, np.nan], [52, 12.25]])


@pytest.mark.parametrize("top", ["", "My contacts\n", "# chr1\n", "#chr1 raw counts\n"])
def test_a_table_without_a_header_keeps_its_first_row(table, top):
    opened = table(top + "0 1 5\n0 2 3\n1 2 4\n")
    assert opened.names is None
    assert opened.read(numbers=[0, 1, 2])[2].tolist() == [5, 3, 4]


def test_row_names_as_r_writes_them(table):
    opened = table('"age" "dose"\n"a" 1 2\n"b" 3 4\n"c" 5 6\n')
    assert opened.names == ["", "age", "dose"]
    assert opened.read()[0].tolist() == ["a", "b", "c"]


def test_one_column_is_not_split_on_its_letters(table):
    assert table("gene\nBRCA1\nTP53\n", expect=["gene"]).read()[0].tolist() == ["BRCA1", "TP53"]


def test_a_row_that_starts_with_a_hash_is_not_dropped_silently(table):
    with pytest.raises(InputError, match="line 1: this could be a comment"):
        table("#1,5\nc,7\nd,8\n").read()
    assert table('"#1",5\n# 2,6\nc,7\n').read()[0].tolist() == ["#1", "c"]


def test_rows_keep_their_line_numbers_across_blocks(table):
    frame = table("n\tx\n\n" + "".join(f"{n}\t{'x' * 99}\n" for n in range(3, 60_000))).read(
        [], [0]
    )
    np.testing.assert_array_equal(frame.index, frame[0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no rows"),
        (CLEAN + "x\t1\n", "line 5: found 2 cells, but the table has 3"),
        (CLEAN + "x\t1\t2\t3\n", "line 5: found 4 cells"),
        (CLEAN.replace("52", "old"), "line 4: 'old' in column age is not a number"),
        (CLEAN.replace("0.5", "1,500").replace("12.25", "2"), "line 2: '1,500' could have"),
        (CLEAN.replace("0.5", "0,5"), "line 4: '12.25' has a point"),
        (CLEAN.replace("Zoë", '"Zoë'), "line 2: "),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        (gzip.compress(CLEAN.encode())[:12] + b"\xff" * 40, "not a valid compressed"),
    ],
)
def test_bad_tables_name_their_cause(table, content, message):
    with pytest.raises(InputError, match=message):
        table(content).read(numbers=[1, 2])


def test_missing_and_repeated_columns(table):
    with pytest.raises(InputError, match=r"no column named 'sex'\. Its columns are id, age, dose"):
        table(CLEAN).column("sex")
    with pytest.raises(InputError, match="2 columns named 'age'"):
        table(CLEAN.replace("dose", "age")).column("age")


@settings(max_examples=400)
@given(st.text('ab1.,;\t "#\n\n-\x0b', max_size=40), st.sampled_from([None, True, False]))
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, text, header):
    path = tmp_path_factory.getbasetemp() / "fuzzed.txt"
    path.write_text(text)
    with contextlib.suppress(InputError):
        opened = open_table(path, header=header, expect=["a"])
        assert opened.read().shape[1] == opened.width
        assert opened.read(numbers=[0])[0].dtype == np.float64


@pytest.mark.parametrize("separator", ["\t", "  "])
@pytest.mark.parametrize("gap", ["nan", "NA"])
def test_a_wide_table_of_numbers(table, separator, gap):
    values = np.arange(900.0).reshape(3, 300) / 8
    values[1, 7] = np.nan
    rows = [separator.join([f"00{n}", *map(str, row)]) for n, row in enumerate(values.tolist())]
    frame = table("\n".join(rows).replace("nan", gap)).read(numbers=range(1, 301))
    assert frame[0].tolist() == ["000", "001", "002"]
    np.testing.assert_array_equal(frame.iloc[:, 1:], values)
