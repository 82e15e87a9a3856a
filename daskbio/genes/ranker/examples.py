"""Training examples: each link, described as if it were unknown, against sampled other genes."""

from typing import NamedTuple

import numpy as np

from daskbio.core.seeds import generator
from daskbio.core.tasks import collect_tasks
from daskbio.genes import matrices
from daskbio.genes.kernels.network import squash
from daskbio.genes.knowledge import Knowledge, Queries
from daskbio.genes.ranker.paths import plausibility, write_paths
from daskbio.genes.ranker.scoring import Describer

_RIVALS = 95
"""With the linked gene, a whole number of tiles."""
_UNIFORM_SHARE = 0.4
MOST_LINKS = 12_000
_BLOCKS_PER_TASK = 16


class Examples(NamedTuple):
    """Links x candidates, the linked gene first."""

    features: np.ndarray
    corrections: np.ndarray
    """Added to a sampled gene's score, so that the sample stands for all genes."""


def make_examples(knowledge: Knowledge, describer: Describer, seed: int, step: str) -> Examples:
    """Describe every link, or a random sample of very many."""
    links = np.sort(generator(seed, "links").permutation(knowledge.links.nnz)[:MOST_LINKS])
    blocks = [links[block] for block in knowledge.blocks(len(links))]
    tasks = [blocks[at : at + _BLOCKS_PER_TASK] for at in range(0, len(blocks), _BLOCKS_PER_TASK)]
    options = {
        "step": (step, "examples"),
        "label": "Describing links",
        "task_bytes": knowledge.block_bytes,
    }
    parts = collect_tasks(_examples_of, tasks, knowledge, describer, seed, **options)
    corrections = np.concatenate([part.corrections for part in parts])
    features = np.empty((*corrections.shape, parts[0].features.shape[2]), np.float32)
    end = len(features)
    # Parts are let go as they are copied, so that the examples are never held twice.
    while parts:
        part = parts.pop().features
        features[end - len(part) : end] = part
        end -= len(part)
    return Examples(features, corrections)


def describe_hidden(
    knowledge: Knowledge, describer: Describer, links: np.ndarray, random: np.random.Generator
) -> Examples:
    """Describe one block of links, given by their positions among all links."""
    diseases = np.searchsorted(knowledge.links.indptr, links, side="right") - 1
    hidden, full = knowledge.links.indices[links], knowledge.queries(diseases)
    is_other = full.known.indices != hidden[matrices.entry_rows(full.known)]
    queries = full._replace(known=matrices.where(full.known, is_other))
    scales = describer.scales(knowledge)
    path_count = len(scales) - describer.profiles.feature_count
    paths = np.empty((path_count, *full.known.shape), np.float32)
    of_paths = write_paths(knowledge, describer.networks, queries, paths, hidden)
    rivals, corrections = _draw_rivals(plausibility(knowledge, paths), full, random)
    genes = np.column_stack([hidden, rivals])
    profiles, of_profiles = describer.profiles.predict(knowledge, queries)
    sampled = paths[:, np.arange(len(links))[:, None], genes]
    pairs = np.concatenate([sampled, *describer.profiles.match_some(profiles, genes)])
    pairs = np.ascontiguousarray(pairs)
    squash(pairs.reshape(len(pairs), -1), scales)
    of_queries = np.hstack([of_paths, of_profiles]).T[:, :, None].repeat(genes.shape[1], axis=2)
    features = np.concatenate([pairs, describer.gene_features[:, genes], of_queries])
    return Examples(features.transpose(1, 2, 0), np.pad(corrections, ((0, 0), (1, 0))))


def _examples_of(
    blocks: list[np.ndarray], knowledge: Knowledge, describer: Describer, seed: int
) -> Examples:
    random = generator(seed, "rivals", int(blocks[0][0]))
    parts = [describe_hidden(knowledge, describer, links, random) for links in blocks]
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _draw_rivals(
    weights: np.ndarray, queries: Queries, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw unlinked genes, partly by weight and partly uniformly, one from each stratum."""
    known = queries.known.nonzero()
    weights[known] = 0
    weights += weights.mean(axis=1, keepdims=True) * (_UNIFORM_SHARE / (1 - _UNIFORM_SHARE))
    weights[known] = 0
    # A disease linked to every gene has no rival; any draw is as good as another.
    weights[~weights.any(axis=1)] = 1
    running = np.cumsum(weights.astype(np.float64), axis=1)
    totals = running[:, -1:]
    marks = (np.arange(_RIVALS) + random.random((len(weights), 1))) / _RIVALS * totals
    rivals = np.array(
        [row.searchsorted(at, "right") for row, at in zip(running, marks, strict=True)]
    )
    chances = np.take_along_axis(weights, rivals, axis=1) / totals
    return rivals, -np.log(_RIVALS * chances).astype(np.float32)
