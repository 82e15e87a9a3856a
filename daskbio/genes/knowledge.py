"""What every model holds beside its parameters, and the queries that it answers."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack

from daskbio.core.seeds import generator
from daskbio.genes import features, matrices
from daskbio.genes.products import best_of_rows, dense_product, sparse_product
from daskbio.genes.study import Study

NEW = -1

_SIMILAR_DISEASES, _CLOSEST_DISEASES = 100, 10
_NETWORK_NEIGHBOURS = 50
_VALUE_DIRECTIONS = 30
_SCORES_PER_BLOCK, _BYTES_PER_SCORE = 330_000, 800
_RARE_SHARE, _ALWAYS_RARE = 0.05, 100


class Seeds(NamedTuple):
    """Where the paths of some queries start."""

    cosines: np.ndarray
    """With every other disease that has a gene."""
    own: csr_array
    """The known genes, summing to 1."""
    similar: csr_array
    """The genes of similar diseases, summing to 1."""
    closest: csr_array
    """The genes of the very closest, by how close those really are."""
    sharing: csr_array
    """The number of genes in common with every other disease."""


class Queries(NamedTuple):
    """Diseases to rank genes for."""

    diseases: np.ndarray
    """The position of each in the study, or `NEW`."""
    terms: csr_array
    """With all ancestors."""
    traits: csr_array
    """From disease networks and numeric tables."""
    known: csr_array
    """The genes already linked."""
    seeds: Seeds | None = None
    """Set by a caller that needs them too, so that they are found once."""

    def part(self, rows: slice | np.ndarray) -> "Queries":
        """Return some of the queries."""
        if isinstance(rows, slice) and rows.start == 0 and rows.stop >= len(self.diseases):
            return self
        return Queries(self.diseases[rows], self.terms[rows], self.traits[rows], self.known[rows])


@dataclass
class DiseaseSpace:
    """Describes diseases so that their cosine is their similarity."""

    terms: csr_array
    term_weights: np.ndarray
    traits: csr_array

    @classmethod
    def of(cls, study: Study) -> Self:
        """Gather all that a study says about its diseases."""
        side, count = study.diseases, len(study.diseases.names)
        direct = sum(side.terms.values(), matrices.empty((count, len(study.ontology.terms))))
        terms = study.ontology.with_ancestors(direct)
        traits = [matrices.empty((count, 0))]
        for edges in side.networks.values():
            strongest = _strongest_edges(features.two_way(edges))
            itself = matrices.scaled(
                eye_array(count, format="csr"), strongest.max(axis=1).toarray()
            )
            traits.append(matrices.rows_to_length_one(matrices.compact(strongest + itself)))
        for values in side.values.values():
            numbers = features.standardised(values.numbers)
            numbers = features.embedding(numbers, _VALUE_DIRECTIONS, generator(0))
            traits.append(csr_array(features.unit_rows(numbers)))
        weights = features.inverse_frequency(terms, least=1)
        return cls(terms, weights, matrices.compact(hstack(traits)))

    def rows(self, queries: "Queries | DiseaseSpace", sharpness: float = 1) -> csr_array:
        """Return unit rows; a lower `sharpness` gives common terms more say."""
        rows = features.weighted_rows(queries.terms, self.term_weights, sharpness)
        if not self.traits.shape[1]:
            return rows
        return matrices.rows_to_length_one(matrices.compact(hstack([rows, queries.traits])))

    @cached_property
    def by_column(self) -> csr_array:
        """The transpose of all diseases' rows."""
        return matrices.transposed(self.rows(self))

    def similarities(self, queries: Queries) -> np.ndarray:
        """Return each query's cosine with every other disease."""
        cosines = dense_product(self.rows(queries), self.by_column)
        known = np.flatnonzero(queries.diseases != NEW)
        cosines[known, queries.diseases[known]] = 0
        return np.maximum(cosines, 0, out=cosines)


@dataclass
class Knowledge:
    """The training links, and the ways in which evidence passes along them."""

    space: DiseaseSpace
    links: csr_array
    """Diseases x genes."""
    neighbours: dict[str, csr_array]
    """By source, genes x genes; only linked genes have rows."""
    rare_terms: dict[str, csr_array]
    """By source, genes x terms."""
    unranked: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    """Genes that are no candidates, as the study would lack them without its hidden links."""

    def queries(self, diseases: np.ndarray) -> Queries:
        """Return the queries for diseases of the study."""
        parts = self.space.terms, self.space.traits, self.links
        terms, traits, known = (matrices.rows_of(part, diseases) for part in parts)
        return Queries(diseases, terms, traits, known)

    @property
    def block_size(self) -> int:
        """How many queries are scored together, whatever the threads and memory limit."""
        return min(max(_SCORES_PER_BLOCK // self.links.shape[1] // 8 * 8, 4), 64)

    @property
    def block_bytes(self) -> int:
        """The memory to allow for a task that scores one block at a time."""
        return _BYTES_PER_SCORE * self.block_size * self.links.shape[1]

    def blocks(self, count: int) -> list[slice]:
        """Split queries into blocks."""
        return [slice(at, at + self.block_size) for at in range(0, count, self.block_size)]

    def seeds(self, queries: Queries) -> Seeds:
        """Weigh genes by how similar their diseases are to each query."""
        if queries.seeds is not None:
            return queries.seeds
        cosines = self.space.similarities(queries)
        cosines *= self.is_linked
        similar = best_of_rows(cosines, _SIMILAR_DISEASES)
        similar.data **= 4
        closest = best_of_rows(cosines, _CLOSEST_DISEASES)
        closest.data **= 2
        return Seeds(
            cosines,
            matrices.rows_to_sum_one(queries.known),
            sparse_product(matrices.rows_to_sum_one(similar), self.shares),
            sparse_product(closest, self.shares),
            self._sharing_genes(queries),
        )

    def _sharing_genes(self, queries: Queries) -> csr_array:
        shared = sparse_product(queries.known, self.by_gene)
        shared.data[shared.indices == queries.diseases[matrices.entry_rows(shared)]] = 0
        return shared

    @cached_property
    def by_term(self) -> dict[str, csr_array]:
        """By source, terms x genes."""
        return {name: matrices.transposed(terms) for name, terms in self.rare_terms.items()}

    @cached_property
    def is_linked(self) -> np.ndarray:
        """Which diseases have a gene."""
        return matrices.row_sizes(self.links) > 0

    @cached_property
    def degrees(self) -> np.ndarray:
        """The number of diseases of each gene."""
        return matrices.column_sizes(self.links).astype(np.float32)

    @cached_property
    def by_gene(self) -> csr_array:
        """Genes x diseases."""
        return matrices.transposed(self.links)

    @cached_property
    def shares(self) -> csr_array:
        """The links, with each disease's summing to 1."""
        return matrices.rows_to_sum_one(self.links)

    @cached_property
    def linked_neighbours(self) -> dict[str, csr_array]:
        """By source, each gene's neighbours that have a link."""
        return {name: matrices.transposed(edges) for name, edges in self.neighbours.items()}

    @cached_property
    def term_rarity(self) -> dict[str, np.ndarray]:
        """By source, one over the number of genes of each term."""
        sizes = {name: matrices.column_sizes(terms) for name, terms in self.rare_terms.items()}
        return {name: matrices.reciprocal(size.astype(np.float32)) for name, size in sizes.items()}


class Scorer(Protocol):
    """The learnt part of a model."""

    def scores(self, knowledge: Knowledge, queries: Queries) -> np.ndarray:
        """Return queries x genes, for one block of queries."""


def from_linked_genes(edges: csr_array, links: csr_array) -> csr_array:
    """Keep the rows of genes that have a link: evidence starts nowhere else."""
    is_linked = matrices.column_sizes(links) > 0
    return matrices.where(edges, np.repeat(is_linked, matrices.row_sizes(edges)))


def rare_terms(annotations: csr_array) -> csr_array:
    """Keep terms shared by few genes, weighed down for genes that have many."""
    sizes = matrices.column_sizes(annotations)
    is_rare = (sizes >= 2) & (sizes <= max(_ALWAYS_RARE, _RARE_SHARE * annotations.shape[0]))
    return matrices.rows_to_length_one(matrices.where(annotations, is_rare[annotations.indices]))


def _strongest_edges(network: csr_array) -> csr_array:
    size = max(1, _SCORES_PER_BLOCK // network.shape[0])
    blocks = (network[start : start + size] for start in range(0, network.shape[0], size))
    return matrices.stacked(
        [best_of_rows(block.toarray(), _NETWORK_NEIGHBOURS) for block in blocks]
    )
