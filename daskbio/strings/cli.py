"""The ``daskbio strings`` commands."""

from typing import TYPE_CHECKING, Any

import click

from daskbio.core.command import result_command, store_command

if TYPE_CHECKING:
    from daskbio.core.results import Output

_input = click.argument("strings", metavar="INPUT")
_group_by = click.option("--group-by", metavar="COLUMN", help="Column that names each group.")
_clusters = click.option("--clusters", metavar="DIR", help="Group as this result of cluster did.")
_weights = click.option("--weights", metavar="COLUMN", help="Column of counts or weights.")
_either_strand = click.option(
    "--either-strand", is_flag=True, help="Reads may be reverse complements."
)
_method = click.option(
    "--method",
    type=click.Choice(["auto", "soft", "greedy", "medoid"]),
    default="auto",
    help="Local search, the paper's soft descent, or a baseline.",
)


@click.group("strings")
def command() -> None:
    """Find median strings, consensuses and clusters under edit distance.

    INPUT is FASTA, FASTQ, one string per line, a table with a 'sequence' column, or a store.
    """


@command.command()
@_input
@_group_by
@_clusters
@_weights
@_method
@_either_strand
@click.option("--tau", default=-4.0, help="Soft method: nearer 0 is softer.")
@click.option("--step-size", default=0.5, help="Soft method: size of a descent step.")
@click.option("--steps", default=100, help="Soft method: descent steps at each length.")
@click.option("--batch-size", default=32, help="Soft method: strings in a minibatch.")
@click.option("--lengths", type=int, help="Soft method: lengths to try.  [default: all]")
@result_command("strings-median")
def median(seed: int, **options: Any) -> "Output":
    """Find the string with the least total distance to each group."""
    return _analyse("median", seed=seed, **options)


@command.command()
@_input
@_group_by
@_clusters
@_weights
@click.option("--length", type=int, help="Length of the true strands, if known.")
@_either_strand
@result_command("strings-consensus")
def consensus(seed: int, **options: Any) -> "Output":
    """Recover the true strand of each group of noisy reads."""
    return _analyse("consensus", seed=seed, **options)


@command.command()
@_input
@click.option("-k", type=int, help="Number of clusters.  [default: found by the radius]")
@click.option("--radius", type=float, help="Reach of a centre, per letter.  [default: about 0.2]")
@_weights
@_method
@click.option("--normalize", is_flag=True, help="Divide distances by the longer length.")
@_either_strand
@result_command("strings-cluster")
def cluster(seed: int, **options: Any) -> "Output":
    """Group strings around median centres."""
    return _analyse("cluster", seed=seed, **options)


@command.command()
@_input
@click.argument("centers")
@click.option("--normalize/--no-normalize", default=None, help="[default: as for the centres]")
@click.option("--either-strand/--one-strand", default=None, help="[default: as for the centres]")
@result_command("strings-assign")
def assign(**options: Any) -> "Output":
    """Put strings with the nearest of the CENTERS: a result folder, or a file of strings."""
    return _analyse("assign", **options)


@command.command()
@click.argument("path", metavar="INPUT")
@store_command
def convert(path: str, out: str, overwrite: bool) -> list[str]:
    """Stream strings to a store, from which workers read their own parts."""
    from daskbio import strings

    return [f"{strings.convert(path, out, overwrite=overwrite).sizes['sequence']:,} strings."]


@command.command()
@click.option("--strands", default=100, help="True strands.")
@click.option("--reads", default=10, help="Reads of each strand.")
@click.option("--length", default=110, help="Letters of a strand.")
@click.option("--error-rate", default=0.06, help="Chance of an error at each letter.")
@click.option("--alphabet", default="ACGT", help="The letters.")
@_either_strand
@click.option("--shuffle/--no-shuffle", default=True, help="Mix the reads of all strands.")
@result_command("strings-simulate")
def simulate(seed: int, **options: Any) -> "Output":
    """Write noisy reads of known strands: reads.tsv and truth.tsv."""
    from daskbio import strings
    from daskbio.strings.output import simulation_output

    return simulation_output(strings.simulate(seed=seed, **options))


def _analyse(name: str, clusters: str | None = None, **options: Any) -> "Output":
    from daskbio import strings
    from daskbio.strings.output import to_output
    from daskbio.strings.result import open_result

    if clusters is not None:
        if options["group_by"] is not None:
            raise click.UsageError("Give --group-by or --clusters, not both.")
        options["group_by"] = open_result(clusters)
    return to_output(getattr(strings, name)(**options))
