"""The fitted ranker: all features of a query and a gene, through one small network."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from daskbio.genes import matrices
from daskbio.genes.kernels.network import TILE, score_genes
from daskbio.genes.knowledge import Knowledge, Queries
from daskbio.genes.ranker.paths import path_scales, write_paths
from daskbio.genes.ranker.profiles import Profiles


@dataclass
class Describer:
    """Makes the features: those of the pair, then of the gene, then of the query."""

    networks: dict[str, csr_array]
    profiles: Profiles
    gene_features: np.ndarray

    def scales(self, knowledge: Knowledge) -> np.ndarray:
        """Return the scale at which each feature of a pair is compressed."""
        matches = [1.0] * self.profiles.feature_count
        return np.array([*path_scales(knowledge, self.networks), *matches], np.float32)


class Layer(NamedTuple):
    """Rectified units and their weights in the score."""

    weights: np.ndarray
    biases: np.ndarray
    outputs: np.ndarray


@dataclass
class Ranker:
    """Scores genes by the log of their share of a query's probability."""

    describer: Describer
    layer: Layer

    def scores(self, knowledge: Knowledge, queries: Queries) -> np.ndarray:
        """Return queries x genes."""
        describer, (weights, biases, outputs) = self.describer, self.layer
        scales, (count, genes) = describer.scales(knowledge), queries.known.shape
        pairs = np.empty((len(scales), count, genes), np.float32)
        of_paths = write_paths(knowledge, describer.networks, queries, pairs)
        profiles, of_profiles = describer.profiles.predict(knowledge, queries)
        first_match = len(scales) - describer.profiles.feature_count
        describer.profiles.match_all(profiles, pairs[first_match:])
        per_gene = len(scales) + len(describer.gene_features)
        biases = biases + np.hstack([of_paths, of_profiles]) @ weights[per_gene:]
        tile = np.zeros((per_gene, TILE), np.float32)
        scores = np.empty((count, genes + -genes % TILE), np.float32)
        score_genes(pairs, scales, describer.gene_features, weights, biases, outputs, tile, scores)
        scores = scores[:, :genes]
        return scores - _log_total(scores, queries.known, knowledge.unranked)


def _log_total(scores: np.ndarray, known: csr_array, unranked: np.ndarray) -> np.ndarray:
    peak = scores.max(axis=1, keepdims=True)
    odds = np.exp(scores - peak)
    odds[matrices.entry_rows(known), known.indices] = odds[:, unranked] = 0
    return peak + np.log(np.maximum(odds.sum(axis=1, keepdims=True), 1e-30))
