import numpy as np
import pytest

from daskbio import sequences, strings
from daskbio.sequences.ragged import offsets_of
from daskbio.strings.error_model import ErrorModel
from daskbio.strings.kernels.edit_gains import Group, score_edits
from daskbio.strings.kernels.polish import Reads, find_contexts, weigh
from tests.strings.helpers import codes_of, random_strings, single_edits, total_distance

NO_COUNTS = np.zeros((0, 0), np.float32)


def noisy(length, seed, error_rate=0.1, reads=4):
    made = strings.simulate(strands=1, reads=reads, length=length, error_rate=error_rate, seed=seed)
    return sequences.to_strings(made)


def cases():
    random = np.random.default_rng(0)
    for longest in (0, 1, 3, 12, 12, 70, 140):
        yield random_strings(random, 4, 0, longest)
    yield random_strings(random, 4, 62, 66, "AC")
    yield ["A" * 130, "A" * 20, "A" * 200, "AC" * 70]
    yield noisy(330, 1)
    center, other, *_ = noisy(400, 2)
    yield [center, other[150:], other[:100] + other[200:], other[90:] + other[:90]]


@pytest.mark.parametrize("texts", list(cases()))
def test_gains_of_all_edits_equal_recomputed_distances(texts):
    center, *members = texts
    offsets = offsets_of(np.array([len(member) for member in members]))
    group = Group(codes_of("".join(members)), offsets[:-1], offsets[1:], np.ones(3), 4)
    cost, gains = score_edits(codes_of(center), group, np.zeros(3, np.int64))
    assert cost == total_distance(center, members)
    edits = list(single_edits(center, "ACGT"))
    offered = [(text, gains[at, column]) for at, column, text in edits if gains[at, column] > -1e9]
    assert sorted(text for text, _ in offered) == sorted({text for *_, text in edits} - {center})
    assert all(gain == cost - total_distance(text, members) for text, gain in offered)


def plain_log_probability(center, read, steps):
    """Sum over all paths, with `steps[position, state, step]`."""
    cells = np.zeros((len(center) + 2, len(read) + 2, 4))
    cells[0, 0, 0] = 1
    for i in range(len(center) + 1):
        for j in range(len(read) + 1):
            leaving = cells[i, j] @ steps[j]
            cells[i, j + 1, 3] += leaving[8]
            if i < len(center):
                cells[i + 1, j, 2] += leaving[4 + center[i]]
                if j < len(read):
                    cells[i + 1, j + 1, int(center[i] != read[j])] += leaving[center[i]]
    return np.log(cells[len(center), len(read) + 1, 3])


@pytest.mark.parametrize("seed", range(4))
def test_likelihood_gains_and_counts_equal_plain_sums(seed):
    center, read = noisy(8 + 8 * seed, seed, reads=2)
    model = ErrorModel.untrained(np.arange(4, dtype=np.uint32), np.ones(4))
    model = model.trained(
        model.table * np.random.default_rng(seed).gamma(1, 900, model.table.shape)
    )
    codes, offsets = codes_of(read), np.array([0, len(read)])
    contexts = find_contexts(codes, offsets, model.classes, model.neighbours)
    reads = Reads(codes, offsets, contexts, np.ones(1), np.zeros(1, np.int64))
    steps = model.table[contexts].reshape(-1, 4, 9).astype(float)
    arguments = codes_of(center), reads, 0, 1, model.table, np.log(model.shares)
    score, gains = weigh(*arguments, NO_COUNTS)
    assert score == pytest.approx(plain_log_probability(codes_of(center), codes, steps), abs=1e-2)
    for at, column, text in single_edits(center, "ACGT"):
        if gains[at, column] > -np.inf:
            expected = plain_log_probability(codes_of(text), codes, steps) - score
            assert gains[at, column] == pytest.approx(expected, abs=2e-2)
    counts = np.zeros_like(model.table)
    weigh(*arguments, counts)
    by_step = counts.reshape(-1, 9).sum(axis=0)
    assert by_step[:8].sum() == pytest.approx(len(center), abs=1e-2)
    assert by_step[:4].sum() + by_step[8] == pytest.approx(len(read) + 1, abs=1e-2)
