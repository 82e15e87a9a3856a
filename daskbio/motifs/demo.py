"""The demonstration: two planted motifs, one of them a spaced dyad."""

from daskbio.core.results import Output
from daskbio.motifs.discover import discover
from daskbio.motifs.output import to_output
from daskbio.motifs.simulate import simulate
from daskbio.motifs.tables import tables

_PLANTED = ("TGACTCAGCA", "CGGANNNNNNNNNTCCG")


def run_demo(seed: int) -> tuple[Output, str]:
    """Return the result folder's content, and how well the truth was recovered."""
    truth = simulate(2000, 100, motifs=_PLANTED, occupancy=0.5, conservation=0.95, seed=seed)
    result = discover(truth, database=truth, seed=seed)
    found = tables(result)
    significant = found["motifs"]["motif"][found["motifs"]["significant"]]
    best = found["matches"].drop_duplicates("motif")
    best = best[best["motif"].isin(significant) & best["significant"]]
    sites = found["sites"].merge(best[["motif", "target"]]).drop(columns="motif")
    planted = tables(truth)["sites"].rename(columns={"motif": "target"})
    pairs = planted.merge(sites, on=["target", "sequence"])
    located = ((pairs["start_x"] < pairs["end_y"]) & (pairs["start_y"] < pairs["end_x"])).sum()
    return to_output(result), (
        f"Found {best['target'].nunique()} of {len(_PLANTED)} planted motifs and "
        f"{located / len(planted):.0%} of their {len(planted):,} sites, with "
        f"{len(significant) - len(best)} false motifs."
    )
