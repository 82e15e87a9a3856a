"""Predict where a disease's gene lies in each embedding, by ridge regression on its description."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from daskbio.genes import features, matrices
from daskbio.genes.kernels.dense import dot_rows
from daskbio.genes.knowledge import NEW, Knowledge, Queries
from daskbio.genes.products import times
from daskbio.genes.ranker.sources import DISEASE_SHARPNESS, FEW_COLUMNS, Embedding, Sources

_PENALTY = 3.0
_LEADING_AXES = 6
_MANY_DIRECTIONS = 100


@dataclass
class Profiles:
    """One regression for all embeddings, which can leave any one disease out exactly."""

    disease_axes: np.ndarray
    embeddings: list[Embedding]
    inverse_gram: np.ndarray
    coefficients: np.ndarray
    centre: np.ndarray
    emphasis: list[np.ndarray]
    """For each embedding, features x directions: the weights of the directions in a match."""

    @classmethod
    def fit(cls, sources: Sources, knowledge: Knowledge) -> Self:
        """Regress the mean embedding of each linked disease's genes on its coordinates."""
        linked, space = np.flatnonzero(knowledge.is_linked), knowledge.space
        inputs = times(space.rows(space, DISEASE_SHARPNESS)[linked], sources.disease_axes)
        targets = _mean_embedding(sources.embeddings, knowledge, linked)
        centre = targets.mean(axis=0, dtype=np.float64).astype(np.float32)
        targets -= centre
        gram = features.cross_product(inputs, inputs)
        inverse = np.linalg.inv(gram + _PENALTY * np.eye(len(gram)))
        coefficients = inverse @ features.cross_product(inputs, targets)
        squares = np.einsum("ij,ij->j", coefficients, gram @ coefficients) / len(linked)
        parts = _by_embedding(squares, sources.embeddings)
        emphasis = list(map(_emphasis, sources.embeddings, parts))
        single = inverse.astype(np.float32), coefficients.astype(np.float32)
        return cls(sources.disease_axes, sources.embeddings, *single, centre, emphasis)

    def predict(
        self, knowledge: Knowledge, queries: Queries
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Return features x queries x directions by embedding, and features of the queries."""
        space = knowledge.space
        inputs = space.rows(queries, DISEASE_SHARPNESS) @ self.disease_axes
        profiles = inputs @ self.coefficients
        seen = np.flatnonzero((queries.diseases != NEW) & knowledge.is_linked[queries.diseases])
        if len(seen):
            trained, own = knowledge.queries(queries.diseases[seen]), inputs[seen]
            if not _has_same_terms(trained, queries):
                own = space.rows(trained, DISEASE_SHARPNESS) @ self.disease_axes
            targets = _mean_embedding(self.embeddings, knowledge, trained.diseases) - self.centre
            influence = own @ self.inverse_gram
            pull = (inputs[seen] * influence).sum(axis=1) / (1 - (own * influence).sum(axis=1))
            profiles[seen] -= pull[:, None] * (targets - own @ self.coefficients)
        parts = _by_embedding(profiles, self.embeddings)
        narrow = [part for part in parts if part.shape[1] <= FEW_COLUMNS]
        weighted = [e[:, None] * part for e, part in zip(self.emphasis, parts, strict=True)]
        return weighted, np.hstack([inputs[:, :_LEADING_AXES], *narrow])

    @property
    def feature_count(self) -> int:
        """The number of features that `match_all` and `match_some` give."""
        return sum(map(len, self.emphasis))

    @cached_property
    def _upper_bits(self) -> list[np.ndarray]:
        return [(e.coordinates.view(np.uint32) >> 16).astype(np.uint16) for e in self.embeddings]

    def match_all(self, profiles: list[np.ndarray], out: np.ndarray) -> None:
        """Write features x queries x genes."""
        first = 0
        for number, (profile, embedding) in enumerate(zip(profiles, self.embeddings, strict=True)):
            rows = profile.reshape(-1, profile.shape[2])
            matches = out[first : first + len(profile)].reshape(len(rows), -1)
            if profile.shape[1] == 1:
                # BLAS would spend longer packing the embedding than multiplying by it.
                dot_rows(rows, self._upper_bits[number], matches)
            else:
                np.matmul(rows, embedding.coordinates.T, out=matches)
            first += len(profile)

    def match_some(self, profiles: list[np.ndarray], genes: np.ndarray) -> list[np.ndarray]:
        """Return features x queries x genes for each embedding, where each query has its genes."""
        return [
            (embedding.coordinates[genes] @ profile.transpose(1, 2, 0)).transpose(2, 0, 1)
            for profile, embedding in zip(profiles, self.embeddings, strict=True)
        ]


def _has_same_terms(first: Queries, second: Queries) -> bool:
    return all(map(np.array_equal, matrices.parts(first.terms), matrices.parts(second.terms)))


def _mean_embedding(
    embeddings: list[Embedding], knowledge: Knowledge, diseases: np.ndarray
) -> np.ndarray:
    shares = matrices.rows_of(knowledge.shares, diseases)
    nothing = np.zeros((len(diseases), 0), np.float32)
    return np.hstack([nothing, *(shares @ embedding.coordinates for embedding in embeddings)])


def _by_embedding(values: np.ndarray, embeddings: list[Embedding]) -> list[np.ndarray]:
    ends = np.cumsum([len(embedding.variances) for embedding in embeddings], dtype=int)
    return np.split(values, ends, axis=-1)[:-1]


def _emphasis(embedding: Embedding, profile_squares: np.ndarray) -> np.ndarray:
    """Weigh directions equally and, where there are many, also by variance; scale to spread 1."""
    variances = embedding.variances
    weights = np.array(
        [np.ones_like(variances), variances][: 1 + (len(variances) > _MANY_DIRECTIONS)]
    )
    spread = np.sqrt((weights**2 * profile_squares).mean(axis=1, keepdims=True))
    return (weights / np.maximum(spread, 1e-12)).astype(np.float32)
