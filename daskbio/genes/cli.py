"""``daskbio genes``."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from daskbio.core.command import describe_losses, result_command, store_command

if TYPE_CHECKING:
    import xarray as xr

    from daskbio.core.results import Output

_METHOD = click.Choice(
    ["ranker", "kimc", "kimc1", "kimc2", "imc", "katz", "mc", "popularity"], case_sensitive=False
)
_PAPER_OPTIONS = [
    click.option("--beta", default=0.1, help="Katz: weight of each step of a path."),
    click.option("--nuclear", default=0.1, help="IMC, KIMC: relative weight of the nuclear norm."),
    click.option("--ridge", default=1.0, help="KIMC2: relative weight of the squared norm."),
    click.option("--unlabelled", default=1.0, help="IMC, KIMC: weight of a pair without a link."),
    click.option(
        "--solver",
        type=click.Choice(["auto", "iterative"]),
        default="auto",
        help="IMC, KIMC: auto takes the closed form where there is one.",
    ),
    click.option("--iterations", default=1000, help="Most steps of the iterative solver."),
    click.option("--tolerance", default=1e-4, help="Relative change at which it stops."),
    click.option("--mc-rank", default=200, help="MC: rank of the approximation."),
]


def _paper_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_PAPER_OPTIONS):
        function = option(function)
    return function


def _files(name: str, text: str) -> Any:
    return click.option(name, metavar="FILE", multiple=True, help=f"{text} May repeat.")


@click.group("genes")
def command() -> None:
    """Rank candidate genes for a disease or a patient's terms."""


@command.command()
@click.option(
    "--associations",
    metavar="FILE",
    required=True,
    help="Known links: gene and disease columns, genes_to_disease.txt, or a labelled matrix.",
)
@click.option("--genes", metavar="FILE", help="The genes to consider, with their symbols.")
@click.option("--diseases", metavar="FILE", help="The diseases to consider, with their names.")
@_files("--gene-network", "Edges, weighted or not; STRING links; a square matrix.")
@_files("--disease-network", "Edges, weighted or not; a square matrix.")
@_files("--gene-terms", "Gene and term columns, or GAF.")
@_files("--disease-terms", "Disease and term columns, or phenotype.hpoa.")
@_files("--gene-values", "A row of numbers for each gene.")
@_files("--disease-values", "A row of numbers for each disease.")
@_files("--ontology", "OBO, or a table of term and parent, or of term and name.")
@_files("--aliases", "Two names of a gene in each row, such as STRING's protein.info.")
@store_command
def convert(**options: Any) -> list[str]:
    """Join links, networks, annotations and measurements into one store."""
    from daskbio import genes

    return _describe_study(genes.convert(**options))


@command.command()
@click.option("--genes", default=2000, help="Number of genes.")
@click.option("--diseases", default=800, help="Number of diseases.")
@click.option("--signal", default=0.3, help="Share of annotations that are not random.")
@store_command
def simulate(out: str, overwrite: bool, seed: int, **options: Any) -> list[str]:
    """Write a simulated study as a store, with some true links withheld."""
    from daskbio import genes

    study = genes.simulate(seed=seed, **options)
    return _describe_study(genes.convert(study, out, overwrite=overwrite))


@command.command()
@click.argument("store")
@click.option("--method", type=_METHOD, default="ranker", help="kimc is the paper's KIMC2.")
@click.option("--hide", metavar="ID", multiple=True, help="Leave out this disease's links.")
@_paper_options
@store_command
def fit(store: str, seed: int, **options: Any) -> list[str]:
    """Learn from the links in STORE, and save the model."""
    from daskbio import genes

    attrs = genes.fit(store, seed=seed, **options).attrs
    fitted = f"Fitted {attrs['options']['method']} to {attrs['links']:,} links."
    return [fitted, *describe_losses(attrs["dropped"], attrs["notes"])]


@command.command()
@click.argument("model")
@click.option("--disease", metavar="ID", multiple=True, help="A disease of the study. May repeat.")
@click.option("--terms", metavar="HP:1,HP:2", multiple=True, help="The terms of one new query.")
@click.option("--queries", metavar="FILE", help="A table of disease and term, for new diseases.")
@click.option("--candidates", metavar="FILE", help="Rank only these genes, by id or symbol.")
@click.option("--top", default=100, help="Genes for each query.")
@click.option("--include-known", is_flag=True, help="Also rank a disease's known genes.")
@result_command("genes-rank")
def rank(terms: tuple[str, ...], **options: Any) -> "Output":
    """Rank genes for diseases or lists of terms, with the evidence for each."""
    from daskbio import genes
    from daskbio.genes.output import ranking_output

    return ranking_output(genes.rank(terms=",".join(terms), **options))


@command.command()
@click.argument("store")
@click.option("--method", type=_METHOD, multiple=True, help="May repeat.  [default: all]")
@click.option("--folds", default=3, help="Parts into which the links are split.")
@click.option("--top", default=100, help="Greatest rank of the curves.")
@click.option("--shuffle", is_flag=True, help="Shuffle the links first, as a test for leaks.")
@_paper_options
@result_command("genes-evaluate")
def evaluate(store: str, seed: int, **options: Any) -> "Output":
    """Cross-validate methods on the links in STORE, beside the popularity baseline."""
    from daskbio import genes
    from daskbio.genes.output import evaluation_output

    return evaluation_output(genes.evaluate(store, seed=seed, **options))


def _describe_study(study: "xr.Dataset") -> list[str]:
    sizes, attrs = study.sizes, study.attrs
    return [
        f"{sizes['link']:,} links among {sizes['gene']:,} genes and {sizes['disease']:,} diseases.",
        f"Other sources: {', '.join(attrs['sources'].values()) or 'none'}.",
        *describe_losses(attrs["dropped"], attrs["notes"]),
    ]
