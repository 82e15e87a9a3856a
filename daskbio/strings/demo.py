"""Pooled noisy reads, clustered and turned back into their strands."""

from daskbio.core.results import Output
from daskbio.strings.cluster import cluster
from daskbio.strings.consensus import consensus
from daskbio.strings.output import to_output
from daskbio.strings.simulate import simulate

_STRANDS, _READS, _LENGTH = 200, 12, 110


def run_demo(seed: int) -> tuple[Output, str]:
    """Return the result, and how well it recovered the truth."""
    reads = simulate(strands=_STRANDS, reads=_READS, length=_LENGTH, seed=seed)
    result = consensus(reads, group_by=cluster(reads, seed=seed), length=_LENGTH, seed=seed)
    exact = len(set(result["sequence"].to_numpy()) & set(reads["truth"].to_numpy()))
    return to_output(result), (
        f"{_STRANDS * _READS:,} pooled reads with 6% errors gave {result.sizes['cluster']} "
        f"clusters, and {exact} of the {_STRANDS} true strands exactly."
    )
