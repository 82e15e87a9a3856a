from itertools import combinations

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from daskbio import InputError, LimitError, strings
from tests.strings.helpers import random_strings, total_distance


def enumerated(x, y, tau):
    costs = np.array([
        0.5 * abs(x[list(rows)] - y[list(others)]).sum() + len(x) + len(y) - 2 * pairs
        for pairs in range(min(len(x), len(y)) + 1)
        for rows in combinations(range(len(x)), pairs)
        for others in combinations(range(len(y)), pairs)
    ])  # fmt: skip
    return np.average(costs, weights=np.exp(tau * (costs - costs.min())))


def test_values_of_the_definition():
    assert strings.soft_distance("ACGT", "AGT", tau=-2) == pytest.approx(1.3637930257, abs=1e-9)
    unbiased = strings.unbiased_soft_distance("ACGT", "AGT", tau=-2)
    assert unbiased == pytest.approx(1.1987133277, abs=1e-9)
    assert strings.soft_distance("", "äß") == 2


@pytest.mark.parametrize("tau", [-0.5, -4, -100])
@pytest.mark.parametrize("sizes", [(0, 3), (1, 1), (4, 6), (6, 5)])
def test_distance_equals_enumeration(tau, sizes):
    x, y = (np.random.default_rng(size).dirichlet(np.ones(3), size) for size in sizes)
    assert strings.soft_distance(x, y, tau=tau) == pytest.approx(enumerated(x, y, tau), abs=1e-12)


@pytest.mark.parametrize("unbiased", [False, True])
@pytest.mark.parametrize("length", [5, 300])
def test_gradient_equals_finite_differences(unbiased, length):
    random = np.random.default_rng(length)
    x, (y,) = random.dirichlet(np.ones(4), length), random_strings(random, 1, length - 1, length)
    distance = strings.unbiased_soft_distance if unbiased else strings.soft_distance
    gradient = strings.soft_gradient(x, y, alphabet="ACGT", unbiased=unbiased)
    for place in zip(random.integers(length, size=8), [0, 1, 2, 3] * 2, strict=True):
        step = np.zeros_like(x)
        step[place] = 1e-6
        up, down = (distance(x + sign * step, y, alphabet="ACGT") for sign in (1, -1))
        assert gradient[place] == pytest.approx((up - down) / 2e-6, abs=1e-5)


def test_thousands_of_letters_are_stable():
    random = np.random.default_rng(0)
    (x,), (y,) = random_strings(random, 1, 2500, 2500), random_strings(random, 1, 1200, 1200)
    assert strings.soft_distance(x, y, tau=-60) == pytest.approx(Levenshtein.distance(x, y))
    assert np.isfinite(strings.soft_gradient(x, y)).all()


def test_descent_beats_greedy_on_random_sets():
    texts = random_strings(np.random.default_rng(0), 100, 5, 20)
    soft, greedy = (
        strings.median(texts, group_by=np.arange(100) // 10, method=method).total_distance
        for method in ("soft", "greedy")
    )
    assert (soft - greedy).mean() <= -0.23


def test_minibatches_find_a_strand():
    reads = strings.simulate(strands=1, reads=200, length=15, error_rate=0.15)
    found = strings.median(reads, method="soft", batch_size=16)
    assert found.sequence.item() == reads.truth.item()


def test_greedy_and_medoid_follow_their_definitions():
    texts = random_strings(np.random.default_rng(1), 9, 5, 20)
    medoid, greedy = (strings.median(texts, method=method) for method in ("medoid", "greedy"))
    assert medoid.total_distance == min(total_distance(text, texts) for text in texts)
    center = ""
    while True:
        longer = min((center + a for a in "ACGT"), key=lambda text: total_distance(text, texts))
        if total_distance(longer, texts) >= total_distance(center, texts):
            break
        center = longer
    assert greedy.sequence.item() == center


def test_bad_operands_are_named():
    with pytest.raises(InputError, match="alphabet"):
        strings.soft_distance(np.eye(4), "ACGT")
    with pytest.raises(InputError, match="probabilities"):
        strings.soft_distance(2 * np.eye(4), np.eye(4))
    with pytest.raises(InputError, match="tau"):
        strings.soft_distance("A", "C", tau=1)
    with pytest.raises(LimitError, match="would take"):
        strings.median(["A" * 4000, "C" * 4000], method="soft")
