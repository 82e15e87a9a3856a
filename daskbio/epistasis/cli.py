"""``daskbio epistasis``."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from daskbio.core.command import describe_losses, result_command, store_command

if TYPE_CHECKING:
    import xarray as xr

    from daskbio.core.results import Output

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _together(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _names_option(flag: str, summary: str) -> Decorator:
    def split(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[str]:
        return [name.strip() for names in given for name in names.split(",") if name.strip()]

    return click.option(flag, metavar="A,B", multiple=True, callback=split, help=summary)


_study_options = _together(
    click.argument("genotypes", nargs=-1, required=True),
    click.option("--phenotype", metavar="FILE", help="Table of sample ids and classes."),
    click.option("--phenotype-column", metavar="NAME", help="Column of the classes."),
    click.option("--case", metavar="LABEL", help="Class of the cases; the rest are controls."),
    click.option("--control", metavar="LABEL", help="Class of the controls."),
    click.option("--covariates", metavar="FILE", help="Table of sample ids and covariates."),
    _names_option("--covariate-columns", "Covariates to use, from any of the input tables."),
    click.option("--strata", metavar="FILE", help="Table of sample ids and populations."),
    click.option("--strata-column", metavar="NAME", help="Column of the strata."),
    _names_option("--ignore-columns", "Columns that are neither SNPs nor covariates."),
)
_READING = (
    "genotypes", "phenotype", "phenotype_column", "case", "control", "covariates",
    "covariate_columns", "strata", "strata_column", "ignore_columns",
)  # fmt: skip

_NOT_WRITTEN = (".vcf", ".bcf", ".vcz", ".pgen", ".ped", ".tped", ".raw", ".tsv", ".csv", ".txt")

_test_options = _together(
    click.option("--alpha", default=0.05, help="Family-wise error rate."),
    click.option("--top", default=1000, help="Sets to list beyond the significant ones."),
    click.option(
        "--components",
        type=int,
        help="Genotype components in the refit.  [default: those that show structure]",
    ),
    click.option("--permutations", default=0, help="Label permutations for the associations."),
    click.option("--min-maf", default=0.05, help="Drop SNPs with a rarer minor allele."),
    click.option("--min-call-rate", default=0.8, help="Drop SNPs with fewer calls."),
    click.option("--all-chromosomes", is_flag=True, help="Keep SNPs on X, Y and mitochondria."),
)

_TUNING = {
    "ants": (int, "ants in each region.  [default: 100]"),
    "iterations": (int, "iterations of the colony.  [default: 200]"),
    "swaps": (int, "outsiders tried in each position; 0 is the basic colony.  [default: 100]"),
    "evaporation": (float, "share of pheromone lost in an iteration.  [default: 0.05]"),
    "block_size": (int, "SNPs in a block of the block filter.  [default: 50]"),
    "regions": (int, "MACS regions to sample.  [default: 1000]"),
    "similarity": (float, "Jaccard similarity at which regions are alike.  [default: 0.35]"),
}
_tuning_options = _together(
    *(
        click.option(f"--{name.replace('_', '-')}", type=kind, help=f"PACOIFS: {summary}")
        for name, (kind, summary) in _TUNING.items()
    )
)


@click.group("epistasis")
def command() -> None:
    """Find SNPs that interact in a case-control study.

    GENOTYPES are PLINK files (bed, pgen, ped, tped, raw), VCF or BCF, a VCF Zarr or daskbio
    store, or a table. Several files may hold different SNPs of the same samples.
    """


@command.command()
@_study_options
@click.option("--order", default=2, help="SNPs in a set, from 2 to 5.")
@_test_options
@result_command("epistasis-scan")
def scan(seed: int, **options: Any) -> "Output":
    """Test every set of SNPs."""
    from daskbio import epistasis
    from daskbio.epistasis.output import to_output

    study = _read(options)
    return to_output(epistasis.scan(study, seed=seed, **options))


@command.command()
@_study_options
@click.option("--order", type=int, required=True, help="SNPs in a set, from 2 to 5.")
@click.option("--method", type=click.Choice(["auto", "pacoifs"]), default="auto")
@click.option(
    "--budget", type=float, metavar="N", default=2_000_000_000, help="Most SNP sets to test."
)
@_test_options
@_tuning_options
@result_command("epistasis-search")
def search(budget: float, seed: int, **options: Any) -> "Output":
    """Test the most promising sets of SNPs within a budget."""
    from daskbio import epistasis
    from daskbio.core.errors import InputError
    from daskbio.epistasis.output import to_output

    tuning = {name: value for name in _TUNING if (value := options.pop(name)) is not None}
    if tuning and options["method"] != "pacoifs":
        raise InputError(f"--{min(tuning).replace('_', '-')} is an option of --method pacoifs.")
    if tuning:
        options["pacoifs"] = epistasis.pacoifs.Tuning(**tuning)
    sets: Any = int(budget) if budget.is_integer() else budget
    study = _read(options)
    return to_output(epistasis.search(study, budget=sets, seed=seed, **options))


@command.command()
@_study_options
@store_command
def convert(out: str, overwrite: bool, **options: Any) -> list[str]:
    """Stream genotypes to a chunked store, or to PLINK files if --out ends in .bed."""
    return _write(_read(options), out, overwrite)


@command.command()
@click.option(
    "--model",
    type=str,
    default=2,
    help="Marchini model 1, 2 or 3; 0 for no effect; or a GAMETES file.",
)
@click.option("--cases", default=2000, help="Number of cases.")
@click.option("--controls", default=2000, help="Number of controls.")
@click.option("--snps", default=2000, help="Number of SNPs.")
@click.option("--maf", type=float, help="Of the causal loci.  [default: the file's, or 0.2]")
@click.option("--prevalence", default=0.1, help="Risk in the population.")
@click.option(
    "--effect", type=float, help="Marginal odds ratio less 1.  [default: 0.2; model 1: 0.3]"
)
@click.option("--r2", default=1.0, help="Linkage between each causal locus and its marker.")
@click.option("--missing", default=0.0, help="Share of missing calls.")
@store_command
def simulate(model: str, seed: int, out: str, overwrite: bool, **options: Any) -> list[str]:
    """Simulate a study, as a store, or as PLINK files if --out ends in .bed."""
    from daskbio import epistasis

    study = epistasis.simulate(int(model) if model.isdecimal() else model, seed=seed, **options)
    causal = ", ".join(study.attrs["causal"]) or "none"
    return [*_write(study, out, overwrite), f"Causal SNPs: {causal}"]


def _read(options: dict[str, Any]) -> "xr.Dataset":
    """Read the study, and take the options that describe it out of `options`."""
    from daskbio import epistasis

    return epistasis.read(**{name: options.pop(name) for name in _READING})


def _write(study: "xr.Dataset", out: str, overwrite: bool) -> list[str]:
    from daskbio import epistasis
    from daskbio.core.errors import InputError
    from daskbio.core.files import format_suffix

    if format_suffix(out) in _NOT_WRITTEN:
        raise InputError(f"{out} would be a store. Only stores and .bed files can be written.")
    if out.endswith(".bed"):
        epistasis.write_bed(study, out)
    else:
        epistasis.convert(study, out, overwrite=overwrite)
    cases, controls = (int((study["phenotype"].to_numpy() == status).sum()) for status in (1, 0))
    size = f"{study.sizes['variant']:,} SNPs and {study.sizes['sample']:,} samples"
    notes = [*study.attrs["notes"], *filter(None, [study.attrs.get("phenotype_problem")])]
    if out.endswith(".bed") and ("covariates" in study or "stratum" in study):
        notes.append("PLINK files hold no covariates or strata; a store does.")
    return [
        f"{size} ({cases:,} cases, {controls:,} controls).",
        *describe_losses(study.attrs["dropped"], notes),
    ]
