"""The methods that use nothing but the links."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from daskbio.core.seeds import generator
from daskbio.genes import features, matrices
from daskbio.genes.knowledge import Knowledge, Queries


@dataclass
class Completion:
    """MC: the best approximation of the links at a given rank."""

    linked_genes: np.ndarray
    factors: np.ndarray

    def scores(self, knowledge: Knowledge, queries: Queries) -> np.ndarray:
        """Return queries x genes."""
        scores = np.zeros(queries.known.shape, np.float32)
        profiles = queries.known[:, self.linked_genes] @ self.factors
        # Rounding noise would order genes that are really tied at 0.
        scores[:, self.linked_genes] = np.round(profiles @ self.factors.T, 6)
        return scores


def fit_completion(links: csr_array, rank: int, seed: int) -> Completion:
    """Factor the links."""
    genes = np.flatnonzero(matrices.column_sizes(links))
    linked = matrices.compact(links[:, genes])
    return Completion(genes, features.loadings(linked, rank, generator(seed, "completion")))


@dataclass
class Popularity:
    """The baseline: a gene scores its number of diseases, whatever the query."""

    def scores(self, knowledge: Knowledge, queries: Queries) -> np.ndarray:
        """Return queries x genes."""
        return np.tile(knowledge.degrees, (len(queries.diseases), 1))
