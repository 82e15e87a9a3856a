import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import random_array

from daskbio.genes import features, matrices, products
from daskbio.genes.kernels.network import TILE, score_genes, squash

sizes = st.integers(1, 70)


def sparse(rows, columns, seed):
    return matrices.compact(random_array((rows, columns), density=0.3, rng=seed))


@given(sizes, sizes, sizes)
def test_products_equal_dense_ones(rows, inner, columns):
    left, right = sparse(rows, inner, 0), sparse(inner, columns, 1)
    expected, out = left.toarray() @ right.toarray(), np.empty((rows, columns), np.float32)
    products.times_transposed(left, matrices.transposed(right), out)
    for found in (out, products.dense_product(left, right), products.times(left, right.toarray())):
        np.testing.assert_allclose(found, expected, rtol=1e-5)


@given(st.integers(1, 3), sizes, sizes)
def test_a_paired_product_equals_two_dense_ones(rows, inner, columns):
    left, right = sparse(rows, inner, 0), sparse(inner, columns, 1)
    out = np.empty((2 * rows, columns), np.float32)
    products.paired_product(left, left.data**2, right, matrices.transposed(right), out)
    expected = np.vstack([left.toarray(), left.toarray() ** 2]) @ right.toarray()
    np.testing.assert_allclose(out, expected, rtol=1e-5)
    np.testing.assert_allclose(
        products.sparse_product(left, right).toarray(), out[:rows], rtol=1e-5
    )


@given(sizes, st.integers(1, 20), st.booleans())
def test_neighbours_are_the_best_other_rows(count, wanted, is_sparse):
    rows = sparse(count, 9, count)
    cosines = (rows @ rows.T).toarray()
    np.fill_diagonal(cosines, 0)
    found = products.nearest_neighbours(
        rows if is_sparse else rows.toarray(), wanted, "t"
    ).toarray()
    np.testing.assert_allclose(found[found > 0], cosines[found > 0], rtol=1e-5)
    np.testing.assert_allclose(found.sum(1), np.sort(cosines)[:, -wanted:].sum(1), rtol=1e-5)


def test_a_repeated_entry_keeps_its_greatest_weight():
    weights = np.array([2.0, 5.0, 1.0])
    matrix = matrices.from_entries([1, 1, 0], [2, 2, 0], (2, 3), weights)
    assert matrix.toarray().tolist() == [[1, 0, 0], [0, 0, 5]]


def test_squash_is_a_signed_logarithm():
    values = np.sinh(np.linspace(-12, 12, 2 * TILE, dtype=np.float32)).reshape(2, TILE)
    scales = np.array([1, 300], np.float32)
    expected = np.sign(values) * np.log2(1 + scales[:, None] * np.abs(values))
    squash(values, scales)
    np.testing.assert_allclose(values, expected, atol=2e-3)


@given(sizes)
def test_scores_equal_a_plain_network(genes):
    random = np.random.default_rng(genes)
    shapes = (3, 2, genes), (4, genes), (7, 8), (2, 8), 8
    pairs, own, weights, biases, outputs = (random.standard_normal(s, np.float32) for s in shapes)
    scores, tile = np.empty((2, 96), np.float32), np.zeros((7, TILE), np.float32)
    score_genes(pairs, np.ones(3, np.float32), own, weights, biases, outputs, tile, scores)
    inputs = np.concatenate([np.sign(pairs) * np.log2(1 + abs(pairs)), np.stack([own, own], 1)])
    units = np.einsum("fqg,fu->qgu", inputs, weights) + biases[:, None]
    np.testing.assert_allclose(scores[:, :genes], np.maximum(units, 0) @ outputs, atol=0.02)


def test_loadings_find_the_leading_singular_values():
    matrix = matrices.scaled(sparse(200, 120, 0), columns=0.9 ** np.arange(120))
    found = features.embedding(matrix, 8, np.random.default_rng(0))
    exact = np.linalg.svd(matrix.toarray(), compute_uv=False)[:8]
    np.testing.assert_allclose(np.linalg.norm(found, axis=0), exact, rtol=1e-3)
