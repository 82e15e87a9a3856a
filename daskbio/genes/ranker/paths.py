"""Features of a disease and a gene: the weight of each kind of path between them."""

import numpy as np
from scipy.sparse import csr_array

from daskbio.genes import matrices
from daskbio.genes.knowledge import Knowledge, Queries, Seeds
from daskbio.genes.products import dense_product, paired_product, quickest_product, sparse_product

_DIRECT_SCALES = (1e3, 1e3, 1e2, 1.0, 5.0, 1e2, 1.0, 1.0)
"""A feature enters as log(1 + scale x), so that a weak path counts in proportion."""
_STEP_SCALE, _TWO_STEP_SCALE, _TERM_SCALE = 1 / 3e-4, 1e4, 1e4


def path_scales(knowledge: Knowledge, networks: dict[str, csr_array]) -> list[float]:
    """Return the scale of each feature of `write_paths`."""
    return [
        *_DIRECT_SCALES,
        *[_STEP_SCALE] * (3 * len(knowledge.neighbours)),
        *[_TWO_STEP_SCALE] * (2 * len(networks)),
        *[1.0, _TERM_SCALE] * (2 * len(knowledge.rare_terms)),
    ]


def write_paths(
    knowledge: Knowledge,
    networks: dict[str, csr_array],
    queries: Queries,
    out: np.ndarray,
    hidden: np.ndarray | None = None,
) -> np.ndarray:
    """Write features x queries x genes, and return features of the queries themselves.

    No path uses a link of the query's disease but its `known` ones, so a training example
    cannot see its own answer, the gene in `hidden`.
    """
    seeds = knowledge.seeds(queries)
    _write_direct(knowledge, queries, seeds, hidden, out)
    count, free = out.shape[1], out[len(_DIRECT_SCALES) :].reshape(-1, out.shape[2])

    def take(features: int) -> np.ndarray:
        nonlocal free
        taken, free = free[: features * count], free[features * count :]
        return taken

    stacked = matrices.stacked([seeds.own, seeds.similar, seeds.closest])
    for edges in knowledge.neighbours.values():
        dense_product(stacked, edges, take(3))
    for network in networks.values():
        for seed in (seeds.own, seeds.similar):
            quickest_product(sparse_product(seed, network), network, network, take(1))
    for name, terms in knowledge.rare_terms.items():
        for seed in (seeds.own, seeds.similar):
            weights = matrices.scaled(
                sparse_product(seed, terms), columns=knowledge.term_rarity[name]
            )
            # The logarithm makes several weak terms count for more than one strong one.
            damped = matrices.with_values(weights, np.log1p(weights.data * (2 * _TERM_SCALE)))
            paired_product(damped, weights.data, knowledge.by_term[name], terms, take(2))
    known, described = matrices.row_sizes(queries.known), matrices.row_sizes(queries.terms)
    summary = np.log1p(known), known == 0, np.log1p(described), seeds.cosines.max(axis=1)
    return np.column_stack(summary).astype(np.float32)


def plausibility(knowledge: Knowledge, paths: np.ndarray) -> np.ndarray:
    """Guess from the raw features which genes a ranker would confuse: queries x genes."""
    first = len(_DIRECT_SCALES)
    steps = paths[first : first + 3 * len(knowledge.neighbours)]
    near_own, near_similar = steps[0::3].sum(axis=0), steps[1::3].sum(axis=0)
    return (1 + 500 * paths[0]) * (1 + 1500 * near_similar) * (1 + 1000 * near_own)


def _write_direct(
    knowledge: Knowledge,
    queries: Queries,
    seeds: Seeds,
    hidden: np.ndarray | None,
    out: np.ndarray,
) -> None:
    similar, closest, closest_again, shared, mean_cosine, cubed_cosines, degree, is_linked = out[:8]
    seeds.similar.toarray(out=similar)
    closest_again[:] = seeds.closest.toarray(out=closest)
    degree[:] = knowledge.degrees
    if hidden is not None:
        degree[np.arange(len(hidden)), hidden] -= 1
    np.minimum(degree, 1, out=is_linked)
    mean_cosine[:] = cubed_cosines[:] = 0
    by_gene, linked = knowledge.by_gene, np.flatnonzero(knowledge.degrees)
    of_links, starts = seeds.cosines[:, by_gene.indices], by_gene.indptr[linked]
    total = np.add.reduceat(of_links, starts, axis=1)
    mean_cosine[:, linked] = total / np.maximum(degree[:, linked], 1)
    cubed_cosines[:, linked] = np.add.reduceat(of_links * of_links * of_links, starts, axis=1)
    dense_product(seeds.sharing, knowledge.links, shared)
