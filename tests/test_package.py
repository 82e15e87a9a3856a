"""Conventions that hold across the analyses."""

import importlib
import inspect
import json
import subprocess
import sys

import click
import pytest

from daskbio import MissingExtraError
from daskbio.cli import program
from daskbio.core.errors import import_extra
from daskbio.core.outputs import write_table
from daskbio.core.stores import StoreKind, open_store, store_kind
from daskbio.demo import AREAS


def commands(area):
    return program.get_command(click.Context(program), area).commands


@pytest.mark.parametrize("area", ["", "demo", *AREAS])
def test_help_loads_no_heavy_library(area):
    code = (
        "import sys; from daskbio.cli import program\n"
        f"program('{area} --help'.split(), standalone_mode=False)\n"
        "print({'numpy', 'dask', 'pandas', 'numba'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed.startswith("Usage") and printed.endswith("set()\n")


@pytest.mark.parametrize("area", AREAS)
def test_each_command_is_a_function_with_the_same_defaults(area):
    package = importlib.import_module(f"daskbio.{area}")
    assert {"convert", "simulate"} <= commands(area).keys()
    assert {"read", "save", "tables", "plot"} <= set(package.__all__)
    for name, command in commands(area).items():
        parameters = inspect.signature(getattr(package, name)).parameters
        for option in command.params:
            default = getattr(parameters.get(option.name), "default", None)
            if isinstance(default, int | float | str) and type(option.default) is type(default):
                assert option.default == default, f"{name} --{option.name}"


@pytest.mark.parametrize("area", [*AREAS, "sequences"])
def test_public_functions_are_documented_and_take_options_by_name(area):
    package = importlib.import_module(f"daskbio.{area}")
    for name in package.__all__:
        function = getattr(package, name)
        if inspect.isfunction(function):
            parameters = inspect.signature(function).parameters.values()
            assert sum(item.kind == item.POSITIONAL_OR_KEYWORD for item in parameters) <= 3, name
            assert all(item.name in function.__doc__ for item in parameters), name


def test_the_demo_runs_every_analysis_and_links_its_report(cli, tmp_path):
    printed = cli("demo", "--out", "demo")
    page = (tmp_path / "demo" / "report.html").read_text()
    for area in AREAS:
        assert f"\n{area}: " in printed and f'href="{area}/report.html"' in page
        summary = json.loads((tmp_path / "demo" / area / "summary.json").read_text())
        assert {"report.html", "result.zarr"} <= set(summary["files"])


@pytest.mark.parametrize("area", AREAS)
def test_tables_of_a_stored_result_are_those_of_its_folder(area, cli, tmp_path):
    cli("demo", "--only", area, "--no-report", "--out", "demo")
    folder = tmp_path / "demo" / area
    result = open_store(folder / "result.zarr", StoreKind(store_kind(folder / "result.zarr")))
    tables = importlib.import_module(f"daskbio.{area}").tables(result)
    assert tables.keys() == {path.stem for path in folder.glob("*.tsv")}
    for name, table in tables.items():
        write_table(table, tmp_path / "again.tsv")
        assert (tmp_path / "again.tsv").read_text() == (folder / f"{name}.tsv").read_text()


def test_bad_input_is_one_line_and_leaves_nothing(cli, tmp_path):
    printed = cli("strings", "median", "absent\x1b[2J.fa", "--out", "result", status=2)
    assert printed == "Error: absent\\x1b[2J.fa does not exist.\n"
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_names_its_install_command():
    with pytest.raises(MissingExtraError, match=r'pip install "\.\[hic\]"'):
        import_extra("not_installed", "hic", "Reading .hic files")
