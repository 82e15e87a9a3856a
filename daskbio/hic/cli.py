"""``daskbio hic``."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from daskbio.core.command import describe_losses, result_command, store_command

if TYPE_CHECKING:
    import xarray as xr

    from daskbio.core.results import Output

_METHOD = click.Choice(["auto", "counts", "3dmax"], case_sensitive=False)
_BALANCE = click.Choice(["auto", "ice", "stored", "none"], case_sensitive=False)
_OPTIMIZER = click.Choice(["lbfgs", "adagrad", "nadam", "xnadam"], case_sensitive=False)
_FORMAT = click.Choice(["auto", "cool", "hic", "hicpro", "pairs", "bedpe", "triplets", "dense"])
_READING = ("region", "resolution", "coarsen", "bins", "weights", "format")

_track_option = click.option("--track", metavar="BEDGRAPH", help="Values to colour the view by.")


def _bases(context: click.Context, parameter: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    from daskbio.hic.regions import parse_size

    return parse_size(text)


def _reading_options(function: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.argument("contacts"),
        click.option("--region", help="chr21, chr21:20M-30M or chr1,chr2.  [default: everything]"),
        click.option("--resolution", metavar="BP", callback=_bases, help="Bin size, such as 25kb."),
        click.option("--coarsen", default=1, help="Merge this many neighbouring bins."),
        click.option("--bins", metavar="BED", help="The bins of a HiC-Pro matrix."),
        click.option("--weights", metavar="NAME", help="Stored weights to take, such as KR."),
        click.option("--format", type=_FORMAT, default="auto", help="Format of CONTACTS."),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def _take_reading(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options.pop(name) for name in _READING}


def _finish(analyse: Callable[[], "xr.Dataset"], bins: "xr.Dataset", track: str | None) -> "Output":
    """Check the track before the long work, and lay out the result."""
    from daskbio.hic.formats.bedgraph import read_track
    from daskbio.hic.output import to_output

    if track is not None:
        read_track(track, bins[["chrom", "start", "end"]].to_dataframe())
    return to_output(analyse(), track)


def _describe(contacts: "xr.Dataset") -> list[str]:
    size = f"{contacts.sizes['bin']:,} bins and {contacts.sizes['pixel']:,} non-zero pixels."
    return [size, *describe_losses(contacts.attrs["dropped"], contacts.attrs["notes"])]


@click.group("hic")
def command() -> None:
    """Build 3D chromosome structures from Hi-C contacts."""


@command.command()
@_reading_options
@click.option("--method", type=_METHOD, default="auto", help="The model; auto chooses by the data.")
@click.option("--optimizer", type=_OPTIMIZER, help="For 3dmax.  [default: lbfgs]")
@click.option("--factor", type=float, help="For 3dmax.  [default: the best of 0.1 to 2]")
@click.option("--learning-rate", type=float, help="[default: 1 for adagrad, else 0.1]")
@click.option("--max-steps", default=2000, help="Steps of one 3dmax fit, at most.")
@click.option("--balance", type=_BALANCE, default="auto", help="Where bin biases come from.")
@click.option("--min-coverage", default=0.2, help="Drop bins under this share of the median.")
@click.option("--validate/--no-validate", default=True, help="Score a fit to half the reads too.")
@click.option("--replicates", default=0, help="Resamples for each bin's uncertainty.")
@_track_option
@result_command("hic-reconstruct")
def reconstruct(contacts: str, track: str | None, seed: int, **options: Any) -> "Output":
    """Fit a 3D structure to a contact map.

    CONTACTS is a .cool, .mcool or .hic file, a HiC-Pro matrix, read pairs, three-column text,
    BEDPE, a dense matrix or a store.
    """
    from daskbio import hic

    found = hic.read(contacts, **_take_reading(options))
    return _finish(lambda: hic.reconstruct(found, seed=seed, **options), found, track)


@command.command()
@_reading_options
@click.argument("structure", required=False)
@click.option("--held-out", metavar="CONTACTS", help="A second map.  [default: half the reads]")
@click.option("--method", type=_METHOD, help="The model to fit when no STRUCTURE is given.")
@click.option("--factor", type=float, help="For DPCC and DRMSE.  [default: the structure's]")
@click.option("--balance", type=_BALANCE, help="[default: the structure's]")
@click.option("--replicates", type=int, help="Resamples for uncertainty.  [default: 8 if raw]")
@_track_option
@result_command("hic-evaluate")
def evaluate(
    contacts: str, held_out: str | None, track: str | None, seed: int, **options: Any
) -> "Output":
    """Score a structure on fitted and held-out contacts, beside a straight line.

    STRUCTURE is a result folder or a table of coordinates. Without it, one is fitted.
    """
    from daskbio import hic

    reading = _take_reading(options)
    found = hic.read(contacts, **reading)
    options["held_out"] = hic.read(held_out, **reading) if held_out else None
    return _finish(lambda: hic.evaluate(found, seed=seed, **options), found, track)


@command.command()
@click.argument("structure")
@click.argument("reference")
@click.option("--mirror/--no-mirror", default=True, help="Allow the mirror image.")
@result_command("hic-compare")
def compare(structure: str, reference: str, mirror: bool) -> "Output":
    """Superpose two structures: result folders, tables, PDB or mmCIF files, or a simulation."""
    from daskbio import hic
    from daskbio.hic.output import to_output

    return to_output(hic.compare(structure, reference, mirror=mirror))


@command.command()
@_reading_options
@store_command
def convert(contacts: str, **options: Any) -> list[str]:
    """Write a contact map as a chunked store, which workers read for themselves."""
    from daskbio import hic

    return _describe(hic.convert(contacts, **options))


@command.command()
@click.option("--bins", default=1000, help="Beads of the chain.")
@click.option("--reads", type=int, help="Read pairs.  [default: 500 for each bin]")
@click.option("--chromosomes", default=1, help="Pieces into which the chain is cut.")
@click.option("--exponent", default=3.0, help="Counts follow distance^-exponent.")
@click.option("--resolution", metavar="BP", default="10kb", callback=_bases, help="Bin size.")
@store_command
def simulate(seed: int, **options: Any) -> list[str]:
    """Write the contacts of a chain with known coordinates, which compare can read back."""
    from daskbio import hic

    return _describe(hic.simulate(seed=seed, **options))
