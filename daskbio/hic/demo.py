"""The Hi-C part of ``daskbio demo``."""

from daskbio.core.results import Output
from daskbio.hic.compare import compare
from daskbio.hic.evaluate import evaluate
from daskbio.hic.output import to_output
from daskbio.hic.simulate import simulate


def run_demo(seed: int) -> tuple[Output, str]:
    """Rebuild a simulated chain from its contacts, and say how close it comes."""
    contacts = simulate(bins=600, seed=seed)
    result = evaluate(contacts, seed=seed)
    found = compare(result, contacts)["value"].to_series()
    return to_output(result), (
        f"{found['bins']:.0f} bins lie {found['error']:.1%} of the chain's radius from their true "
        f"places; distances correlate at {found['distance_spearman']:.3f}."
    )
