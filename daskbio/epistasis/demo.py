"""The epistasis part of ``daskbio demo``."""

from daskbio.core.results import Output
from daskbio.epistasis.output import to_output
from daskbio.epistasis.scan import scan
from daskbio.epistasis.simulate import simulate
from daskbio.epistasis.tables import to_table


def run_demo(seed: int) -> tuple[Output, str]:
    """Plant one interacting pair among noise SNPs, and scan for it."""
    study = simulate(3, snps=3000, maf=0.3, effect=0.6, missing=0.01, seed=seed)
    result = scan(study, seed=seed)
    table, causal = to_table(result), study.attrs["causal"]
    is_planted = table["snp1"].isin(causal) & table["snp2"].isin(causal)
    pair, others = " x ".join(causal), int((table["significant"] & ~is_planted).sum())
    if (is_planted & table["significant"]).any():
        row = int(is_planted.to_numpy().argmax())
        outcome = f"ranks {row + 1} (adjusted p = {table['p_adjusted'][row]:.1g})"
    else:
        outcome = "was not found"
    recovery = (
        f"The planted pair {pair} {outcome} among {result.attrs['sets_total']:,.0f} pairs, with "
        f"{others} false interaction{'s' * (others != 1)}."
    )
    return to_output(result), recovery
