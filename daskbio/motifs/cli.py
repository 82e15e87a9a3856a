"""``daskbio motifs``."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from daskbio.core.command import result_command, store_command

if TYPE_CHECKING:
    from daskbio.core.results import Output

_ALPHABETS = ["dna", "rna", "protein"]


def _choice(name: str, choices: list[str], help: str) -> Callable[..., Any]:
    kind = click.Choice(choices, case_sensitive=False)
    return click.option(name, type=kind, default=choices[0], help=help)


_genome = click.option("--genome", metavar="FASTA", help="Genome of BED or narrowPeak input.")
_around_summit = click.option(
    "--around-summit", type=int, metavar="N", help="Take N letters centred on each region's summit."
)
_alphabet = _choice("--alphabet", ["auto", *_ALPHABETS], "Recognised from the letters if auto.")
_strands = _choice("--strands", ["auto", "both", "given"], "Auto is both for DNA.")


@click.group("motifs")
def command() -> None:
    """Discover, scan and compare sequence motifs."""


@command.command()
@click.argument("sequences")
@click.option("--motifs", default=3, help="The most motifs to report.")
@_choice("--method", ["auto", "pkge"], "pkge is the paper's mixture over all windows.")
@click.option("--width", type=int, help="Fixed width.  [default: chosen; 10 for pkge]")
@click.option("--min-width", type=int, help="Least chosen width.  [default: 6]")
@click.option("--max-width", default=30, help="Greatest chosen width.")
@click.option("--control", metavar="FILE", help="Control sequences or regions.")
@_genome
@_around_summit
@click.option("--database", metavar="FILE", help="MEME or JASPAR motifs to compare with.")
@_choice("--model", ["auto", "zoops", "oops", "anr"], "Zero or one, one, or any number of sites.")
@_strands
@_alphabet
@click.option("--order", type=int, help="Markov order of the background.  [default: by size]")
@click.option("--keep-repeats", is_flag=True, help="Let repeats be motifs like any other.")
@click.option("--significance/--no-significance", default=True, help="Test the motifs.")
@click.option("--alpha", default=0.05, help="Accepted chance of any false motif.")
@click.option("--shuffles", default=59, help="The most randomised searches for a small set.")
@click.option("--search-letters", default=2_000_000, help="Letters searched of a larger input.")
@click.option("--leaf-size", type=int, help="PKGE's T.  [default: half the sequences]")
@click.option("--match-probability", default=0.7, help="PKGE's lambda.")
@click.option("--neighbourhood", type=int, help="PKGE's K.  [default: width - 1]")
@click.option("--pseudocount", default=0.1, help="PKGE's beta.")
@_choice("--candidate-score", ["taylor", "direct"], "How PKGE ranks candidates.")
@click.option("--tolerance", default=1e-6, help="Relative gain at which PKGE's EM stops.")
@click.option("--absolute-tolerance", type=float, help="Stop at this absolute gain instead.")
@click.option("--iterations", default=200, help="The most steps of PKGE's EM.")
@result_command("motifs-discover")
def discover(sequences: str, seed: int, **options: Any) -> "Output":
    """Find motifs in SEQUENCES: FASTA, a store, or BED or narrowPeak with --genome."""
    return _output("discover", sequences, seed=seed, **options)


@command.command()
@click.argument("motifs")
@click.argument("sequences")
@click.option("--threshold", default=1e-4, help="The largest p-value to list.")
@_strands
@_choice("--background", ["input", "uniform"], "Letter frequencies of the null model.")
@click.option("--pseudocount", default=0.1, help="Added to each column's counts.")
@_alphabet
@_genome
@_around_summit
@result_command("motifs-scan")
def scan(motifs: str, sequences: str, **options: Any) -> "Output":
    """List the sites of MOTIFS (MEME, JASPAR or a result folder) in SEQUENCES."""
    return _output("scan", motifs, sequences, **options)


@command.command()
@click.argument("motifs")
@click.argument("database")
@click.option("--top", default=5, help="Matches listed for each motif even if not significant.")
@click.option("--alpha", default=0.05, help="False discovery rate of a motif's matches.")
@_strands
@result_command("motifs-compare")
def compare(motifs: str, database: str, **options: Any) -> "Output":
    """Match MOTIFS to those of a DATABASE; each is MEME, JASPAR or a result folder."""
    return _output("compare", motifs, database, **options)


@command.command()
@click.option("--sequences", default=500, help="Number of sequences.")
@click.option("--length", default=100, help="Letters in each.")
@click.option("--motifs", default="1", help="Number of random motifs, or consensuses with commas.")
@click.option("--width", default=10, help="Columns of a random motif.")
@click.option("--occupancy", default=0.5, help="Chance that a sequence has a motif.")
@click.option("--copies", default=1, help="Sites in such a sequence.")
@click.option("--conservation", default=0.9, help="Chance of the consensus letter in a column.")
@_choice("--alphabet", _ALPHABETS, "Kind of sequence.")
@click.option("--gc", default=0.5, help="Share of G and C in the background.")
@result_command("motifs-simulate")
def simulate(motifs: str, seed: int, **options: Any) -> "Output":
    """Plant motifs in random sequences, and write sequences.fasta with the true sites."""
    planted = int(motifs) if motifs.isdecimal() else [word.strip() for word in motifs.split(",")]
    return _output("simulate", motifs=planted, seed=seed, **options)


@command.command()
@click.argument("sequences")
@_genome
@_around_summit
@store_command
def convert(sequences: str, out: str, overwrite: bool, **options: Any) -> list[str]:
    """Write SEQUENCES, or regions of a genome, to a store."""
    from daskbio import motifs

    store = motifs.convert(sequences, out, overwrite=overwrite, **options)
    summary = f"{store.sizes['sequence']:,} sequences with {store.sizes['letter']:,} letters."
    return [summary, *(f"Note: {note}" for note in store.attrs.get("notes", ()))]


def _output(analysis: str, *arguments: Any, **options: Any) -> "Output":
    from daskbio import motifs
    from daskbio.motifs.output import to_output

    return to_output(getattr(motifs, analysis)(*arguments, **options))
