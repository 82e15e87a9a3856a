import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from daskbio import hic
from daskbio.hic import correlation, matrix, pairs
from daskbio.hic.count_loss import CountLoss, Law
from daskbio.hic.distance_model import negative_log_likelihood
from daskbio.hic.kernels import counts
from daskbio.hic.optimizers import AdaGrad, Nadam, lbfgs
from daskbio.hic.structures import positions
from daskbio.hic.targets import floored_frequencies, target_scales
from tests.hic.maps import balanced, dense, random_map

LAW = Law(level=1.0, slope=-1.3, bend=-0.02, centre=1.5, shape=7.0, softening=0.01)


def plain_count_loss(observed, bias, x):
    """Return the negative binomial loss, its gradient and the dispersion, the slow way."""
    offsets = x[:, None] - x
    squared = (offsets**2).sum(axis=2)
    mean, r = np.outer(bias, bias) * np.exp(LAW.log_rate(squared)), LAW.shape
    upper, damping = np.triu_indices(len(x), 1), 1 / (1 + mean / r)
    loss = ((observed + r) * np.log1p(mean / r) - observed * np.log(mean / r))[upper].sum()
    tangent = LAW.slope + 2 * LAW.bend * (np.log(squared + 0.01) - LAW.centre)
    pull = (mean - observed) * damping * 2 * tangent / (squared + 0.01)
    excess = (((observed - mean) ** 2 - observed) * damping**2)[upper].sum()
    dispersion = excess / ((mean * damping) ** 2)[upper].sum()
    return loss, (pull[..., None] * offsets).sum(axis=1), dispersion


@given(st.integers(5, 70), st.integers(0, 99))
def test_count_loss_matches_the_formula(size, seed):
    random, observed = np.random.default_rng(seed), random_map(size, seed)
    x, bias = random.normal(0, 3, (size, 3)), random.lognormal(0, 0.3, size)
    loss = CountLoss(matrix.load_matrix(hic.from_matrix(observed)), bias, x, LAW)
    sums, forces = loss.sums(x, LAW, counts.STIFFNESS)
    expected, gradient, dispersion = plain_count_loss(observed, bias, x)
    assert sums[counts.LOSS] == pytest.approx(expected, rel=1e-5)
    np.testing.assert_allclose(forces[:, :3], gradient, atol=1e-4 * np.abs(gradient).max())
    found = sums[counts.EXCESS_VARIANCE] / sums[counts.SQUARED_MEAN]
    assert found == pytest.approx(dispersion, rel=1e-3, abs=1e-4)


def test_far_field_is_close_to_the_exact_sum_and_has_a_true_gradient(monkeypatch):
    contacts = hic.simulate(bins=3000, reads=100_000)
    sparse, x, bias = matrix.load_matrix(contacts), positions(contacts), np.ones(3000)
    exact, exact_forces = CountLoss(sparse, bias, x, LAW).sums(x, LAW)
    monkeypatch.setattr(matrix, "MOST_EXACT_BINS", 100)
    loss = CountLoss(sparse, bias, x, LAW)
    sums, forces = loss.sums(x, LAW)
    assert sums[counts.LOSS] != exact[counts.LOSS]
    assert sums[counts.LOSS] == pytest.approx(exact[counts.LOSS], rel=2e-3)
    assert np.linalg.norm(forces - exact_forces) < 0.04 * np.linalg.norm(exact_forces)
    step = 1e-3 * forces[:, :3] / np.abs(forces).mean()
    rise = loss.sums(x + step, LAW)[0][0] - loss.sums(x - step, LAW)[0][0]
    assert rise == pytest.approx(2 * (step * forces[:, :3]).sum(), rel=5e-3)


@pytest.mark.parametrize("reads", [1500, 60_000])
def test_3dmax_likelihood_matches_the_formula(reads):
    contacts = hic.simulate(bins=200, reads=reads, chromosomes=2)
    found, factor = balanced(contacts, "none"), 0.7
    f, size = found.matrix.dense(), found.matrix.size
    f /= f[f > 0].mean()
    k, linked = np.mean(f[f > 0] ** -factor), np.flatnonzero(found.beads.linked)
    near = f[linked, linked + 1]
    f[linked, linked + 1] = f[linked + 1, linked] = np.maximum(near, near[near > 0].mean())
    x = np.random.default_rng(0).normal(0, 4, (size, 3))
    d = squareform(pdist(x)) + np.eye(size)
    residual = np.where(f > 0, d - 10 * np.maximum(f, 1e-9) ** -factor / k, 0)
    stress = (residual**2).sum() / 2
    gradient = size / stress * ((residual / d)[..., None] * (x[:, None] - x)).sum(axis=1)

    plain, floored = floored_frequencies(found.matrix, found.beads)
    scale = float(target_scales(plain, (factor,))[0])
    loss, ours = negative_log_likelihood(floored, factor, scale)(x.ravel())
    assert loss == pytest.approx(size / 2 + size / 2 * np.log(stress / size), rel=1e-6)
    np.testing.assert_allclose(ours, gradient.ravel(), atol=1e-4 * np.abs(gradient).max())


@pytest.mark.parametrize("scheduled", [False, True])
def test_nadam_and_xnadam_follow_the_paper(scheduled):
    beta1, beta2 = (0.6, 0.9999) if scheduled else (0.9, 0.999)
    t = np.arange(1, 14)
    s = (1 + np.sin(t * np.pi / (t * (t + 3) / 2))) / 2 if scheduled else np.ones(13)
    b, products, rule, m, v = beta1 * s, np.cumprod(beta1 * s), Nadam(0.1, scheduled), 0, 0
    for i, g in enumerate(np.random.default_rng(0).normal(size=(12, 4))):
        m, v = b[i] * m + (1 - b[i]) * g, beta2 * v + (1 - beta2) * g**2
        ahead = b[i + 1] * m / (1 - products[i + 1]) + (1 - b[i]) * g / (1 - products[i])
        step = 0.1 * (0.9999 * s[i] + 1e-4) * ahead / (np.sqrt(v / (1 - beta2 ** t[i])) + 1e-6)
        np.testing.assert_allclose(rule.step(g), step)
    assert rule.schedule(9) == pytest.approx(0.75 if scheduled else 1)


def test_adagrad_divides_by_the_summed_squares():
    rule = AdaGrad(2.0)
    steps = [rule.step(np.array([g]))[0] for g in (3.0, 4.0)]
    assert steps == pytest.approx([2, 1.6])


def test_lbfgs_finds_the_minimum_of_rosenbrock():
    from scipy.optimize import rosen, rosen_der

    found = lbfgs(
        lambda x: (rosen(x), rosen_der(x)),
        np.zeros(6),
        steps=500,
        tolerance=1e-14,
        precondition=lambda gradient: gradient,
    )
    assert found.converged
    np.testing.assert_allclose(found.position, 1, atol=1e-4)


@given(st.lists(st.integers(0, 9), min_size=1, max_size=50))
def test_ranks_average_ties(values):
    np.testing.assert_array_equal(correlation.ranks(np.array(values)) + 1, stats.rankdata(values))


def test_merging_bins_sums_their_pixels(chain, small_blocks):
    sparse = matrix.load_matrix(chain)
    keep = np.random.default_rng(0).random(sparse.size) < 0.8
    new_bin = np.where(keep, (np.cumsum(keep) - 1) // 3, -1)
    member = (new_bin[:, None] == np.arange(new_bin.max() + 1)).astype(float)
    expected = member.T @ dense(chain) @ member
    np.fill_diagonal(expected, 0)
    assert len(sparse.blocks) > 1
    np.testing.assert_array_equal(sparse.merged(new_bin).dense(), expected)


def test_a_sample_of_pairs_is_even_and_carries_its_values(chain):
    sample = pairs.all_pairs(matrix.load_matrix(chain), 6)
    np.testing.assert_array_equal(sample.value, dense(chain)[sample.first, sample.second])
    assert 4000 < len(sample.value) < 6500
    separation = sample.second - sample.first
    assert separation.min() == 1
    assert separation.mean() == pytest.approx(261 / 3, rel=0.02)


def test_ice_makes_the_rows_equal(chain):
    found = balanced(chain)
    sums = (found.matrix.dense() / np.outer(found.bias, found.bias)).sum(axis=1)
    np.testing.assert_allclose(sums, sums.mean(), rtol=1e-3)


def test_simulated_counts_are_poisson_with_the_stated_decay():
    contacts = hic.simulate(bins=900, reads=400_000, exponent=2.5)
    distance, observed = pdist(positions(contacts)), squareform(dense(contacts))
    shell = np.digitize(distance, [2, 4, 8, 12, 16])
    ratio = np.bincount(shell, observed) / np.bincount(shell, np.maximum(distance, 0.5) ** -2.5)
    np.testing.assert_allclose(ratio, ratio.mean(), rtol=0.05)
    assert observed.sum() == pytest.approx(400_000, rel=0.05)
    np.testing.assert_allclose(np.linalg.norm(np.diff(positions(contacts), axis=0), axis=1), 1)
