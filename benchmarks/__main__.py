"""Run the benchmarks, print their tables, and optionally write them into the docs."""

import compileall
import importlib
import os
import re
import tempfile
from pathlib import Path

import click

from benchmarks.harness import Row, Skip

AREAS = ("epistasis", "hic", "genes", "motifs", "strings", "platform")
PAGES = Path(__file__).resolve().parents[1] / "docs" / "benchmarks"


def markdown(rows: list[Row]) -> str:
    lines = ["| Measure | daskbio | Peer | Target |", "|---|---|---|---|"]
    for row in rows:
        verdict = {True: " (met)", False: " (**missed**)", None: ""}[
            None if row.met is None else bool(row.met)
        ]
        lines.append(f"| {row.measure} | {row.daskbio} | {row.peer} | {row.target}{verdict} |")
    return "\n".join(lines)


def write_into_page(area: str, name: str, table: str) -> None:
    """Replace the table that follows the line ``<!-- name -->`` in the area's page."""
    page = PAGES / f"{area}.md"
    slot = re.compile(rf"(<!-- {name} -->\n)(?:\|.*\n)*")
    text, count = slot.subn(lambda match: f"{match[1]}{table}\n", page.read_text())
    if not count:
        raise click.ClickException(f"{page} has no line <!-- {name} -->")
    page.write_text(text)


@click.command()
@click.argument("selection", nargs=-1)
@click.option("--large", is_flag=True, help="Also run the cases that take over a minute.")
@click.option("--write", is_flag=True, help="Put the tables into docs/benchmarks.")
def main(selection: tuple[str, ...], large: bool, write: bool) -> None:
    """Run all cases, or a SELECTION of areas (hic) and cases (hic.genome).

    Peers are found on PATH, and real inputs under DASKBIO_DATA.
    """
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    # An installed package has its bytecode, and an editable one may not.
    compileall.compile_dir(PAGES.parents[1] / "daskbio", quiet=1)
    for chosen in selection or AREAS:
        area, _, only = chosen.partition(".")
        module = importlib.import_module(f"benchmarks.{area}")
        cases = {name: value for name, value in vars(module).items() if hasattr(value, "large")}
        if only and only not in cases:
            raise click.ClickException(f"The cases of {area} are {', '.join(cases)}.")
        for name in [only] if only else cases:
            click.echo(f"\n## {area}.{name}\n")
            try:
                if cases[name].large and not (large or only):
                    raise Skip("it is large; name it, or use --large")
                with tempfile.TemporaryDirectory() as scratch:
                    table = markdown(list(cases[name](Path(scratch))))
            except Skip as reason:
                click.echo(f"Skipped: {reason}.")
                continue
            click.echo(table)
            if write:
                write_into_page(area, name, table)


if __name__ == "__main__":
    main()
