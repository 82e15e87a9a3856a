"""The ranker's network, applied to every gene for a block of queries."""

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import (
    absolute,
    convert,
    lane,
    load,
    maximum,
    multiply_add,
    reinterpret,
    select,
    splat,
    store,
)

TILE = 32
"""Genes that are scored together."""
UNITS_PER_PASS = 4


@kernel(inline=True)
def _squash_at(values: np.ndarray, at: int, scale: float) -> None:
    """Replace a tile's x by sign(x) log2(1 + scale |x|), to within 0.002."""
    raw = load(values, at, TILE)
    bits = reinterpret(multiply_add(absolute(raw), scale, np.float32(1)), np.int32)
    exponent = convert((bits >> 23) - 127, np.float32)
    rest = reinterpret((bits & 0x7FFFFF) | 0x3F800000, np.float32) - np.float32(1)
    curve = multiply_add(rest, np.float32(0.15638611), np.float32(-0.57725065))
    result = multiply_add(multiply_add(curve, rest, np.float32(1.42086454)), rest, exponent)
    store(values, at, select(raw < np.float32(0), result * np.float32(-1), result))


@kernel
def squash(values: np.ndarray, scales: np.ndarray) -> None:
    """Compress each row by its own scale, in place. The width is a multiple of `TILE`."""
    width = values.shape[1]
    for row in range(len(scales)):
        for start in range(0, width, TILE):
            _squash_at(values, row * width + start, scales[row])


@kernel
def score_genes(
    pair_features: np.ndarray,
    scales: np.ndarray,
    gene_features: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
    outputs: np.ndarray,
    tile: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Write the sum of rectified units for each query and gene.

    `pair_features` is features x queries x genes, `weights` features x units, and `biases`
    queries x units. `tile` is scratch, and `scores` is padded to whole tiles.
    """
    paired, queries, genes = pair_features.shape
    for query in range(queries):
        for start in range(0, genes, TILE):
            count = min(TILE, genes - start)
            for feature in range(paired):
                at = (feature * queries + query) * genes + start
                _copy_tile(pair_features, at, count, tile, feature)
                _squash_at(tile, feature * TILE, scales[feature])
            for feature in range(len(gene_features)):
                _copy_tile(gene_features, feature * genes + start, count, tile, paired + feature)
            score = splat(np.float32(0), TILE)
            for unit in range(0, len(outputs), UNITS_PER_PASS):
                first = splat(biases[query, unit], TILE)
                second = splat(biases[query, unit + 1], TILE)
                third = splat(biases[query, unit + 2], TILE)
                fourth = splat(biases[query, unit + 3], TILE)
                for feature in range(len(tile)):
                    values = load(tile, feature * TILE, TILE)
                    first = multiply_add(values, weights[feature, unit], first)
                    second = multiply_add(values, weights[feature, unit + 1], second)
                    third = multiply_add(values, weights[feature, unit + 2], third)
                    fourth = multiply_add(values, weights[feature, unit + 3], fourth)
                score = multiply_add(maximum(first, np.float32(0)), outputs[unit], score)
                score = multiply_add(maximum(second, np.float32(0)), outputs[unit + 1], score)
                score = multiply_add(maximum(third, np.float32(0)), outputs[unit + 2], score)
                score = multiply_add(maximum(fourth, np.float32(0)), outputs[unit + 3], score)
            store(scores, query * scores.shape[1] + start, score)


@kernel(inline=True)
def _copy_tile(values: np.ndarray, start: int, count: int, tile: np.ndarray, row: int) -> None:
    if count == TILE:
        store(tile, row * TILE, load(values, start, TILE))
    else:
        for at in range(count):
            tile[row, at] = lane(load(values, start + at, 1), 0)
