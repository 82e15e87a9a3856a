"""Why a gene ranks high: the strongest path of each kind from the query to it, in words."""

import numpy as np
from scipy.sparse import csr_array

from daskbio.genes import matrices
from daskbio.genes.kernels.selection import strongest_entries
from daskbio.genes.knowledge import Queries
from daskbio.genes.model import Model
from daskbio.genes.products import dense_product

NO_PATH = "no single path: its overall profile"

_LEAST_COSINE = 0.05
_LEAST_PATH = 2e-5
"""A weaker path adds next to nothing to a score."""


class Explainer:
    """Explains the candidates of one block of queries."""

    def __init__(self, model: Model, queries: Queries) -> None:
        self.model, self.queries, knowledge = model, queries, model.knowledge
        seeds = knowledge.seeds(queries)
        self.cosines, self.shared = seeds.cosines, seeds.sharing.toarray()
        both = seeds.own + seeds.similar
        self.seeds = both.toarray()
        self.terms = {
            name: dense_product(both, terms) * knowledge.term_rarity[name]
            for name, terms in knowledge.rare_terms.items()
        }

    def explain(self, row: int, genes: np.ndarray) -> list[str]:
        """Return a line for each candidate gene of one query."""
        knowledge, diseases = self.model.knowledge, self.model.diseases
        known = set(matrices.row_of(self.queries.known, row)[0].tolist())
        reasons = [["known link"] if gene in known else [] for gene in genes.tolist()]
        for at, disease, cosine in _best(
            knowledge.by_gene, genes, self.cosines[row], _LEAST_COSINE
        ):
            reasons[at].append(f"similar disease {diseases.describe(disease)} ({cosine:.2f})")
        for at, disease, _ in _best(knowledge.by_gene, genes, self.shared[row], 0):
            reasons[at].append(f"linked to {diseases.describe(disease)}, which shares a gene")
        origins: dict[int, str] = {}
        for name, edges in knowledge.linked_neighbours.items():
            for at, neighbour, _ in _best(edges, genes, self.seeds[row], _LEAST_PATH):
                if neighbour not in origins:
                    origins[neighbour] = self._describe_seed(row, neighbour, neighbour in known)
                reasons[at].append(f"neighbour {origins[neighbour]} in {name}")
        for name in knowledge.rare_terms:
            for at, reason in self._shared_terms(row, genes, name):
                reasons[at].append(reason)
        return ["; ".join(found) or NO_PATH for found in reasons]

    def _shared_terms(self, row: int, genes: np.ndarray, source: str) -> list[tuple[int, str]]:
        knowledge, terms = self.model.knowledge, self.model.ontology.terms
        found = _best(knowledge.rare_terms[source], genes, self.terms[source][row], _LEAST_PATH)
        best_terms = np.array([term for _, term, _ in found], np.int64)
        shared = []
        for number, partner, _ in _best(knowledge.by_term[source], best_terms, self.seeds[row], 0):
            at, term, _ = found[number]
            # A seed gene lends weight to its own terms, which it then shares with no one.
            if partner != genes[at]:
                shared.append(
                    (at, f"shared term {terms.describe(term)} with {self._name(partner)}")
                )
        return shared

    def _name(self, gene: int) -> str:
        return self.model.genes.labels[gene] or self.model.genes.ids[gene]

    def _describe_seed(self, row: int, gene: int, is_known: bool) -> str:
        name = self._name(gene)
        if is_known:
            return f"{name} (known gene)"
        diseases = matrices.row_of(self.model.knowledge.by_gene, gene)[0]
        closest = diseases[self.cosines[row][diseases].argmax()]
        return f"{name} (gene of {self.model.diseases.ids[closest]})"


def _best(
    matrix: csr_array, genes: np.ndarray, weights: np.ndarray, least: float
) -> list[tuple[int, int, float]]:
    """Return the place in `genes`, the column and the weight of each strong enough best entry."""
    columns, values = np.empty(len(genes), np.int32), np.empty(len(genes), np.float32)
    strongest_entries(matrices.parts(matrix), genes.astype(np.int64), weights, columns, values)
    places = np.flatnonzero(values > least)
    return list(
        zip(places.tolist(), columns[places].tolist(), values[places].tolist(), strict=True)
    )
