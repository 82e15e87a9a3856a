"""The gene-disease part of ``daskbio demo``."""

from daskbio.core.results import Output
from daskbio.genes.fitting import fit
from daskbio.genes.output import ranking_output
from daskbio.genes.ranking import rank
from daskbio.genes.simulate import simulate

_TOP = 25


def run_demo(seed: int) -> tuple[Output, str]:
    """Rank genes for the diseases of a simulated study whose links were withheld."""
    study = simulate(seed=seed)
    hidden = list(zip(study["hidden_disease"].values, study["hidden_gene"].values, strict=True))
    ranking = rank(fit(study, seed=seed), disease=[disease for disease, _ in hidden], top=_TOP)
    ranked = set(zip(ranking["disease"].values, ranking["gene"].values, strict=True))
    found, genes = len(ranked.intersection(hidden)), study.sizes["gene"]
    return ranking_output(ranking), (
        f"{found} of {len(hidden)} withheld genes rank in the first {_TOP} of {genes:,}, "
        f"where chance would put {len(hidden) * _TOP / genes:.0f}."
    )
