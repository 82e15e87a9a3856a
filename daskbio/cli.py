"""The ``daskbio`` command. Each analysis is imported only when it is called."""

import errno
import gc
import importlib
import io
import os
import sys
from typing import Any

import click

from daskbio import __version__
from daskbio.core.command import printable
from daskbio.core.errors import DaskbioError

_COMMANDS = {
    "demo": ("daskbio.demo", "Run every analysis on simulated data with known truth."),
    "epistasis": ("daskbio.epistasis.cli", "Find SNPs that interact in a case-control study."),
    "hic": ("daskbio.hic.cli", "Build 3D chromosome structures from Hi-C contacts."),
    "genes": ("daskbio.genes.cli", "Rank candidate genes for diseases."),
    "motifs": ("daskbio.motifs.cli", "Discover, scan and compare sequence motifs."),
    "strings": ("daskbio.strings.cli", "Find median strings, consensuses and clusters."),
}
_USER_ERROR, _INTERRUPTED = 2, 130


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return importlib.import_module(_COMMANDS[cmd_name][0]).command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Interrupted. The same command resumes a long run.", err=True)
            sys.exit(_INTERRUPTED)
        except DaskbioError as error:
            message = str(error)
        except MemoryError:
            message = "Out of memory. Set --memory-limit to what this machine can give."
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            message = str(error)
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                message = "The disk is full. Free some space; the same command resumes a long run."
        click.echo(f"Error: {printable(message)}", err=True)
        sys.exit(_USER_ERROR)


@click.group(
    "daskbio",
    cls=_Program,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__, prog_name="daskbio")
def program() -> None:
    """Five bioinformatics analyses that run alike on a laptop and on a Dask cluster."""


def main() -> None:
    """Run the command line in a process of its own."""
    # Tasks are the parallelism; library thread pools would only spin at start-up.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    # Imports make many lasting objects, and collecting among them is a fifth of start-up.
    gc.set_threshold(200_000, 20, 100)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        program(prog_name="daskbio")
    finally:
        gc.freeze()
