"""What the ranker takes from each source of gene data. None of it depends on the links."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from daskbio.core.seeds import generator
from daskbio.core.tasks import collect_tasks
from daskbio.genes import features, matrices
from daskbio.genes.knowledge import DiseaseSpace, rare_terms
from daskbio.genes.products import nearest_neighbours
from daskbio.genes.study import Study

FEW_COLUMNS = 10
"""A numeric table this narrow holds separate scores; a wider one holds a profile."""
DISEASE_SHARPNESS = 0.25

_BYTES_PER_GENE = 10_000
_FEW_TERMS = 64
_RICH_RANK, _NETWORK_RANK, _PLAIN_RANK, _DISEASE_RANK = 368, 96, 32, 368
_TERM_NEIGHBOURS, _VALUE_NEIGHBOURS = 100, 50
_COMMON_SHARE, _NEVER_COMMON = 0.1, 200


class Embedding(NamedTuple):
    """Whitened coordinates of the genes, and the variance that each direction had before."""

    coordinates: np.ndarray
    variances: np.ndarray


@dataclass
class Sources:
    """The ranker's inputs, prepared once for any number of fits."""

    networks: dict[str, csr_array]
    similarities: dict[str, csr_array]
    rare_terms: dict[str, csr_array]
    embeddings: list[Embedding]
    gene_features: np.ndarray
    """Features x genes."""
    disease_axes: np.ndarray

    @classmethod
    def of(cls, study: Study, space: DiseaseSpace, seed: int) -> Self:
        """Prepare whichever sources the study has."""
        networks, similarities, rare, to_embed, summaries = {}, {}, {}, [], []
        for name, edges in study.genes.networks.items():
            networks[name] = matrices.symmetrically_normalised(features.two_way(edges))
            to_embed.append((networks[name], _NETWORK_RANK))
            summaries.append(np.log1p(matrices.row_sizes(networks[name])))
        for name, direct in study.genes.terms.items():
            terms = study.ontology.with_ancestors(direct)
            rows, counts = features.tfidf(terms), matrices.row_sizes(terms)
            to_embed.append((rows, _RICH_RANK if features.is_rich(terms) else _PLAIN_RANK))
            summaries += [np.log1p(counts), counts > 0]
            if rows.shape[1] > _FEW_TERMS or rows.shape[0] <= _NEVER_COMMON:
                rare[name] = rare_terms(terms)
                nearest = nearest_neighbours(_without_common(rows), _TERM_NEIGHBOURS, name)
                similarities[f"similar {name}"] = _as_network(nearest, power=3)
        for name, values in study.genes.values.items():
            numbers = features.standardised(values.numbers)
            summaries.append(np.isfinite(values.numbers).any(axis=1))
            if numbers.shape[1] <= FEW_COLUMNS:
                summaries += list(numbers.T)
            else:
                summaries += [numbers.mean(axis=1), numbers.max(axis=1)]
                numbers = numbers - numbers.mean(axis=1, keepdims=True)
                name = f"{name} profile"
                nearest = nearest_neighbours(features.unit_rows(numbers), _VALUE_NEIGHBOURS, name)
                similarities[name] = _as_network(nearest, power=1)
            to_embed.append((numbers, _PLAIN_RANK))
        summaries += [np.log(0.02 + e.sum(axis=1)) for e in (networks | similarities).values()]
        tasks = [
            (features.loadings, space.rows(space, DISEASE_SHARPNESS), _DISEASE_RANK),
            *((_whitened, source, rank) for source, rank in to_embed),
        ]
        size = _BYTES_PER_GENE * len(study.genes.names)
        how = {"step": "embed", "label": "Embedding", "task_bytes": size}
        axes, *embeddings = collect_tasks(_apply, tasks, seed, **how)
        gene_features = np.array(summaries, np.float32).reshape(-1, len(study.genes.names))
        embeddings = [embedding for embedding in embeddings if len(embedding.variances)]
        return cls(networks, similarities, rare, embeddings, gene_features, axes)


def _apply(function: Callable[..., Any], source: Any, rank: int, seed: int) -> Any:
    return function(source, rank, generator(seed, "embedding"))


def _whitened(source: csr_array | np.ndarray, rank: int, random: np.random.Generator) -> Embedding:
    coordinates = features.embedding(source, rank, random)
    coordinates = coordinates - coordinates.mean(axis=0, dtype=np.float64).astype(np.float32)
    axes, spreads = features.principal_axes(coordinates)
    to_unit_rows = np.float32(np.sqrt(len(coordinates) / max(1, len(spreads))))
    coordinates = coordinates @ (axes / spreads * to_unit_rows)
    # Rounded to 16 bits, a single query has half as much memory to read.
    bits = coordinates.view(np.uint32)
    bits += 0x8000
    bits &= 0xFFFF0000
    return Embedding(coordinates, spreads**2)


def _without_common(rows: csr_array) -> csr_array:
    """Drop the terms that weigh least, and cost most, in a search for neighbours."""
    is_common = matrices.column_sizes(rows) > max(_NEVER_COMMON, _COMMON_SHARE * rows.shape[0])
    return matrices.rows_to_length_one(matrices.where(rows, ~is_common[rows.indices]))


def _as_network(nearest: csr_array, power: int) -> csr_array:
    weights = matrices.with_values(nearest, nearest.data**power)
    return matrices.symmetrically_normalised(matrices.compact(weights + weights.T))
