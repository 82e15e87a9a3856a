"""``daskbio demo``: every analysis on simulated data with known truth."""

import importlib
import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from daskbio.core.command import result_command
from daskbio.core.progress import announce

if TYPE_CHECKING:
    from daskbio.core.results import Output

AREAS = ("epistasis", "hic", "genes", "motifs", "strings")


@click.command("demo")
@click.option("--only", type=click.Choice(AREAS), multiple=True, help="Run just this analysis.")
@result_command("daskbio-demo")
def command(only: tuple[str, ...], seed: int) -> "Output":
    """Run every analysis on simulated data, and say how well each recovered the truth."""
    from daskbio.core.report import Section
    from daskbio.core.results import Output, save_output

    report = not click.get_current_context().params["no_report"]
    files, sections, recoveries = {}, [], {}
    for area in only or AREAS:
        announce(f"Running {area}...")
        started = time.monotonic()
        output, recovery = importlib.import_module(f"daskbio.{area}.demo").run_demo(seed)
        recoveries[area] = recovery
        files[area] = partial(save_output, output, overwrite=False, report=report)
        text = f"{recovery} Simulated and analysed in {time.monotonic() - started:.1f} seconds."
        link = ("Open the report", str(Path(area, "report.html").as_posix()))
        sections.append(Section(output.title, text, links=[link]))
    return Output(
        title="daskbio demo",
        verdict="\n".join(f"{area}: {recovery}" for area, recovery in recoveries.items()),
        files=files,
        sections=lambda: sections,
    )
