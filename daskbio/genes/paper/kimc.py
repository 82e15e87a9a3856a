"""IMC and KIMC: a low-rank map between gene and disease features, fitted to what Katz leaves."""

import operator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from daskbio.core.checkpoint import Checkpoint
from daskbio.core.tasks import reduce_tasks
from daskbio.genes import features, matrices
from daskbio.genes.knowledge import Knowledge, Queries
from daskbio.genes.paper import splitting
from daskbio.genes.paper.katz import Katz
from daskbio.genes.paper.side_features import SHARPNESS, DiseaseMap
from daskbio.genes.products import times

_DISEASES_PER_TASK = 1024


class Settings(NamedTuple):
    """The options of the paper's methods; `daskbio.genes.fit` explains them."""

    beta: float = 0.1
    nuclear: float = 0.1
    ridge: float = 1.0
    unlabelled: float = 1.0
    solver: str = "auto"
    iterations: int = 1000
    tolerance: float = 1e-4
    mc_rank: int = 200


@dataclass
class Kimc:
    """S + X Z Y'. IMC is the case in which Katz's beta is 0."""

    katz: Katz
    genes: np.ndarray
    core: np.ndarray
    diseases: DiseaseMap
    converged: bool

    def scores(self, knowledge: Knowledge, queries: Queries) -> np.ndarray:
        """Return queries x genes."""
        space, networks = knowledge.space, self.katz.networks
        edges = networks.edges_of(space, queries)
        profiles = self.diseases.apply(space.rows(queries, SHARPNESS), edges) @ self.core.T
        completed = profiles.astype(np.float32) @ self.genes.T
        if not self.katz.beta:
            return completed
        return self.katz.paths(knowledge, queries, edges).finished(networks.genes) + completed


def fit_kimc(
    knowledge: Knowledge,
    katz: Katz,
    genes: np.ndarray,
    disease_map: DiseaseMap,
    settings: Settings,
    step: str,
) -> Kimc:
    """Find Z. X'RY is summed over blocks of diseases, so R itself never exists."""
    space, links, networks = knowledge.space, knowledge.links, katz.networks
    diseases = disease_map.apply(space.rows(space, SHARPNESS), networks.diseases)
    one_step = times(networks.genes, genes)
    walked = [genes, one_step, times(networks.genes, one_step)]
    starts = range(0, len(diseases), _DISEASES_PER_TASK)
    target = reduce_tasks(
        _target_of_block,
        [(start, diseases[start : start + _DISEASES_PER_TASK]) for start in starts],
        *(knowledge, katz, walked, settings.unlabelled),
        combine=operator.add,
        initial=np.zeros((genes.shape[1], diseases.shape[1])),
        step=(step, "target"),
        label="Katz residual",
    )
    del one_step, walked
    nuclear = settings.nuclear * float(np.linalg.norm(target, 2))
    if settings.unlabelled == 1 and settings.solver == "auto":
        core = splitting.solve_closed(target, nuclear, settings.ridge)
        return Kimc(katz, genes, core, disease_map, True)
    weighted = slice(0 if settings.unlabelled == 1 else None)
    problem = splitting.Problem(
        features.cross_product(genes, genes),
        features.cross_product(diseases, diseases),
        genes[links.indices[weighted]].astype(np.float64),
        diseases[matrices.entry_rows(links)[weighted]].astype(np.float64),
        target,
        settings.unlabelled,
    )
    norm = problem.curvature_norm()
    core, converged = splitting.solve_iteratively(
        problem,
        nuclear,
        settings.ridge * norm,
        norm,
        iterations=settings.iterations,
        tolerance=settings.tolerance,
        checkpoint=Checkpoint(step, "splitting"),
    )
    return Kimc(katz, genes, core, disease_map, converged)


def _target_of_block(
    start: int,
    diseases: np.ndarray,
    knowledge: Knowledge,
    katz: Katz,
    walked: list[np.ndarray],
    unlabelled: float,
) -> np.ndarray:
    """Return these diseases' share of X' (w * R) Y; `walked` holds X, GX and GGX."""
    queries = knowledge.queries(np.arange(start, start + len(diseases)))
    paths = katz.paths(knowledge, queries, katz.networks.diseases[queries.diseases])
    explained = sum(times(part, genes) for part, genes in zip(paths, walked, strict=True))
    residual = unlabelled * (times(queries.known, walked[0]) - explained)
    if unlabelled < 1:
        at_links = queries.known - queries.known * paths.finished(katz.networks.genes)
        residual += (1 - unlabelled) * times(at_links.tocsr(), walked[0])
    return features.cross_product(residual, diseases)
