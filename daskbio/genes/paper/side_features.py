"""The orthonormal gene and disease features X and Y of IMC and KIMC."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from daskbio.core.seeds import generator
from daskbio.core.tasks import collect_tasks, run_task
from daskbio.genes import features
from daskbio.genes.knowledge import DiseaseSpace
from daskbio.genes.paper.katz import Networks
from daskbio.genes.products import times
from daskbio.genes.study import Study

_RICH_RANK, _SPARSE_RANK, _LABEL_RANK, _VALUE_RANK = 200, 100, 30, 20
SHARPNESS = 0.5
"""Of the disease descriptions in Y; see `DiseaseSpace.rows`."""


@dataclass
class DiseaseMap:
    """Gives the row of Y of any disease, seen or not."""

    from_descriptions: np.ndarray
    from_edges: np.ndarray
    constant: np.ndarray

    @classmethod
    def of(cls, space: DiseaseSpace, networks: Networks, seed: int) -> Self:
        """Find the singular vectors of the descriptions and of D, and orthonormalise them."""
        sources = space.rows(space, SHARPNESS), networks.diseases
        random = generator(seed, "disease features")
        rank = features.supported_rank(_SPARSE_RANK, networks.diseases.shape[0])
        maps = [features.loadings(source, rank, random) for source in sources]
        columns = [times(source, axes) for source, axes in zip(sources, maps, strict=True)]
        ones = np.ones((len(columns[0]), 1), np.float32)
        transform = features.orthonormaliser(np.hstack([*columns, ones]))
        split = maps[0].shape[1]
        return cls(maps[0] @ transform[:split], maps[1] @ transform[split:-1], transform[-1])

    def apply(self, descriptions: csr_array, edges: csr_array) -> np.ndarray:
        """Return the features of diseases with these descriptions and rows of D."""
        return descriptions @ self.from_descriptions + edges @ self.from_edges + self.constant


def gene_features(study: Study, networks: Networks, seed: int) -> np.ndarray:
    """Return X."""
    sources = [study.ontology.with_ancestors(terms) for terms in study.genes.terms.values()]
    items = [
        *(
            (features.tfidf(terms), _RICH_RANK if features.is_rich(terms) else _LABEL_RANK)
            for terms in sources
        ),
        (networks.genes, _SPARSE_RANK),
        *((features.standardised(v.numbers), _VALUE_RANK) for v in study.genes.values.values()),
    ]
    blocks = collect_tasks(_embed, items, seed, step="gene features", label="Gene features")
    return run_task(_orthonormal, blocks)


def _embed(source: csr_array | np.ndarray, rank: int, seed: int) -> np.ndarray:
    columns = features.embedding(source, rank, generator(seed, "gene features"))
    return columns / np.linalg.norm(columns, axis=0)


def _orthonormal(blocks: list[np.ndarray]) -> np.ndarray:
    count = len(blocks[0])
    columns = np.hstack([*blocks, np.full((count, 1), count**-0.5, np.float32)])
    return columns @ features.orthonormaliser(columns)
