import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from daskbio import OutputError
from daskbio.core.figures import figure
from daskbio.core.outputs import write_table
from daskbio.core.report import Section
from daskbio.core.results import Output, result_folder, save_output

HOSTILE = "</script><img src=x onerror=alert(1)>"


def output(table="a.tsv", **fields):
    return Output("Title", "Verdict", tables={table: pd.DataFrame({"x": [1]})}, **fields)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_overwriting_replaces_our_files_and_keeps_the_users(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    save_output(output(), tmp_path, overwrite=False, report=True)
    with pytest.raises(OutputError, match="--overwrite"):
        save_output(output(), tmp_path, overwrite=False, report=True)
    save_output(output("b.tsv"), tmp_path, overwrite=True, report=True)
    assert names(tmp_path) == ["b.tsv", "notes.txt", "summary.json"]


@pytest.mark.parametrize("name", ["a.tsv", "summary.json"])
def test_a_users_file_of_the_same_name_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(OutputError, match="is in the way"):
        save_output(output(), tmp_path, overwrite=True, report=True)
    assert names(tmp_path) == [name] and (tmp_path / name).read_text() == "mine"


def test_a_failure_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError):
        save_output(
            output(files={"f": lambda path: 1 / 0}), tmp_path / "out", overwrite=False, report=True
        )
    assert names(tmp_path) == []


def test_a_crash_while_moving_files_in_is_no_result_and_no_obstacle(tmp_path, monkeypatch):
    rename = Path.rename

    def crash_at_the_summary(self, target):
        if Path(target) == tmp_path / "summary.json":
            raise KeyboardInterrupt
        return rename(self, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", crash_at_the_summary)
        save_output(output(), tmp_path, overwrite=False, report=True)
    assert "summary.json" not in names(tmp_path)
    save_output(output(), tmp_path, overwrite=False, report=True)
    assert names(tmp_path) == ["a.tsv", "summary.json"]


def test_two_runs_cannot_share_a_folder(tmp_path):
    with result_folder(tmp_path, overwrite=True), pytest.raises(OutputError, match="Another"):
        save_output(output(), tmp_path, overwrite=True, report=True)


def test_the_summary_is_strict_json(tmp_path):
    fields = {"headline": {"r": np.float32("nan"), "n": np.int64(3)}, "dropped": {"a": 0, "b": 2}}
    save_output(output(**fields), tmp_path, overwrite=False, report=False)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["headline"] == {"r": None, "n": 3} and summary["dropped"] == {"b": 2}


def test_names_stay_text_in_the_page(tmp_path):
    plot = figure([{"type": "bar", "x": np.array([HOSTILE]), "y": [1], "name": HOSTILE}])
    section = Section(HOSTILE, HOSTILE, [plot], pd.DataFrame({HOSTILE: [HOSTILE]}))
    hostile = Output(HOSTILE, HOSTILE, options={HOSTILE: HOSTILE}, sections=lambda: [section])
    save_output(hostile, tmp_path, overwrite=False, report=True)
    assert "<img src=x" not in (tmp_path / "report.html").read_text()
    assert plot.to_dict()["data"][0]["x"][0].startswith("&lt;/script&gt;")


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    cells = ["=1+1", "@SUM(A1)", "+cmd", "-A1", "+", "-", "-1.5", "a=b", "tab\there", '"q"']
    table = pd.DataFrame({"=name": cells, "flag": True, "p": 1.5e-300})
    write_table([table[:4], table[4:]], tmp_path / "t.tsv")
    read = pd.read_csv(tmp_path / "t.tsv", sep="\t", dtype=str)
    assert read["'=name"].tolist() == ["'" + cell for cell in cells[:4]] + cells[4:]
    assert set(read.flag) == {"true"} and set(read.p) == {"1.5e-300"}
