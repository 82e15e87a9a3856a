"""Katz: paths of up to three steps through the network of genes and diseases."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from daskbio.genes import features, matrices
from daskbio.genes.knowledge import NEW, DiseaseSpace, Knowledge, Queries
from daskbio.genes.products import best_of_rows, nearest_neighbours
from daskbio.genes.study import Study

_DISEASE_NEIGHBOURS = 20


@dataclass
class Networks:
    """The normalised networks G and D."""

    genes: csr_array
    diseases: csr_array
    similarity_totals: np.ndarray
    """Each disease's degree among similar diseases, which normalises an edge to a new one."""

    @classmethod
    def of(cls, study: Study, space: DiseaseSpace) -> Self:
        """Average the given networks; similar annotations make one more network of diseases."""
        of_genes = list(map(features.two_way, study.genes.networks.values()))
        of_diseases = list(map(features.two_way, study.diseases.networks.values()))
        totals = np.zeros(len(study.diseases.names), np.float32)
        if study.diseases.terms or study.diseases.values:
            nearest = nearest_neighbours(
                space.rows(space), _DISEASE_NEIGHBOURS, "disease descriptions"
            )
            of_diseases.append(features.two_way(nearest))
            totals = of_diseases[-1].sum(axis=1)
        genes = _mean_normalised(of_genes, len(study.genes.names))
        return cls(genes, _mean_normalised(of_diseases, len(totals)), totals)

    def edges_of(self, space: DiseaseSpace, queries: Queries) -> csr_array:
        """Return the queries' rows of D. A new disease is joined to those most like it."""
        is_new = queries.diseases == NEW
        edges = matrices.scaled(self.diseases[queries.diseases], rows=~is_new)
        if not is_new.any():
            return edges
        nearest = best_of_rows(space.similarities(queries), _DISEASE_NEIGHBOURS)
        own_scale = is_new * matrices.reciprocal(np.sqrt(nearest.sum(axis=1)))
        totals = self.similarity_totals[nearest.indices] + nearest.data
        nearest.data /= np.sqrt(totals)
        return edges + matrices.scaled(nearest, own_scale)


class Paths(NamedTuple):
    """Katz scores before their last steps among genes: S = arrived + one_left G + two_left G G."""

    arrived: csr_array
    one_left: csr_array
    two_left: csr_array

    def finished(self, gene_network: csr_array) -> csr_array:
        """Take the remaining steps."""
        return self.arrived + (self.one_left + self.two_left @ gene_network) @ gene_network


@dataclass
class Katz:
    """The gene-disease block of bC + b^2 C^2 + b^3 C^3."""

    networks: Networks
    beta: float

    def paths(self, knowledge: Knowledge, queries: Queries, edges: csr_array) -> Paths:
        """Follow the paths from some diseases, whose rows of D are `edges`."""
        beta, links = self.beta, knowledge.links
        own, edges = queries.known.astype(np.float64), edges.astype(np.float64)
        of_neighbours = edges @ links
        two_away = own @ knowledge.by_gene + edges @ self.networks.diseases
        return Paths(
            beta * own + beta**2 * of_neighbours + beta**3 * (two_away @ links),
            beta**2 * own + beta**3 * of_neighbours,
            beta**3 * own,
        )

    def scores(self, knowledge: Knowledge, queries: Queries) -> np.ndarray:
        """Return queries x genes."""
        edges = self.networks.edges_of(knowledge.space, queries)
        return self.paths(knowledge, queries, edges).finished(self.networks.genes).toarray()


def _mean_normalised(networks: list[csr_array], size: int) -> csr_array:
    each = (matrices.symmetrically_normalised(network) / len(networks) for network in networks)
    return matrices.compact(sum(each, matrices.empty((size, size))))
