import numpy as np
import pytest

from daskbio import motifs, sequences
from daskbio.core.errors import LimitError
from daskbio.motifs.kernels.pkge import ROW, grow_tree, score_candidates
from daskbio.motifs.pkge_fit import PkgeSettings, _Learner, fit_mixture, whole_windows
from daskbio.sequences import PROTEIN
from tests.motifs.helpers import discover, simulated, text_of

PLANTED = ["HRDLKPENIL", "WYCAGTFMQS"]


def plain_leaves(windows, leaf_size):
    counts = np.array([np.bincount(column, minlength=4) for column in windows.T])
    shares = counts / len(windows)
    entropies = -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=1)
    if len(windows) < leaf_size or not entropies.any():
        return [sorted(windows.tolist())]
    column = entropies.round(10).argmax()
    left = np.isin(windows[:, column], np.argsort(-counts[column], kind="stable")[::2])
    return plain_leaves(windows[left], leaf_size) + plain_leaves(windows[~left], leaf_size)


def test_tree_matches_a_recursive_one_and_stops_at_identical_windows():
    text = text_of([*simulated(4, 60), "A" * 40])
    starts = whole_windows(text, 6)
    windows = np.lib.stride_tricks.sliding_window_view(text.codes, 6)
    expected = plain_leaves(windows[starts], 7)
    ends = np.flatnonzero(grow_tree(text.codes, starts, 6, 4, 7)) + 1
    assert [sorted(windows[leaf].tolist()) for leaf in np.split(starts, ends[:-1])] == expected
    assert max(map(len, expected)) >= 35


def test_candidate_sums_follow_the_formulas():
    text, random = text_of(simulated(3, 40)), np.random.default_rng(0)
    starts = whole_windows(text, 5)
    f, consensuses = random.uniform(1e-4, 1e-2, len(starts)), np.full((3, ROW), 255, np.uint8)
    consensuses[:, :5] = random.integers(4, size=(3, 5))
    by_matches = 0.7 ** np.arange(6) * 0.1 ** np.arange(5, -1, -1)
    windows = np.lib.stride_tricks.sliding_window_view(text.codes, 5)[starts]
    xi = by_matches[(windows == consensuses[:, None, :5]).sum(axis=2)]
    d = (f - xi) / (f + xi)
    expected = np.stack([np.log((f + xi) / 2 / f), d, d**2], axis=2).sum(axis=1)
    sums = score_candidates(text.codes, starts, f, consensuses, by_matches, 0.5)
    np.testing.assert_allclose(sums, expected)


@pytest.mark.parametrize("score", ["taylor", "direct"])
def test_planted_protein_motifs_are_recovered(score):
    truth = motifs.simulate(20, 200, motifs=PLANTED, alphabet="protein", occupancy=1)
    result = discover(truth, method="pkge", motifs=2, candidate_score=score)
    assert result["significant"].all()
    for word in PLANTED:
        assert any(word[2:8] in consensus for consensus in result["consensus"].to_numpy())
    assert result["sites"].min() >= 19


@pytest.mark.parametrize("seed", range(4))
def test_likelihood_never_falls_and_is_the_mixtures(seed):
    text = text_of(simulated(8, 80, alphabet="protein", seed=seed), PROTEIN)
    mixture, gains, trace, _ = fit_mixture(text, 4, PkgeSettings())
    assert (np.diff(trace) >= 0).all() and sum(gains) == pytest.approx(trace[-1] - trace[0])
    windows = np.lib.stride_tricks.sliding_window_view(text.codes, 10)[whole_windows(text, 10)]
    densities = mixture.weights @ mixture.matrices[:, np.arange(10), windows].prod(axis=2)
    assert trace[-1] == pytest.approx(np.log(densities).sum())


def test_leaves_with_a_window_near_a_certain_site_are_retired():
    strings = simulated(12, motifs=PLANTED[0], alphabet="protein", occupancy=1, conservation=1)
    text = text_of(strings, PROTEIN)
    learner = _Learner(text, PkgeSettings(neighbourhood=3), "input")
    mixture = learner.fit(1).mixture
    joint = mixture.joint(text.codes, learner.starts)
    sites = learner.starts[joint[:, 1] > 0.9 * joint.sum(axis=1)]
    near = learner.starts[np.abs(learner.starts[:, None] - sites).min(axis=1) <= 3]
    assert len(sites) >= 12
    assert set(learner._leaves_near_new_sites(mixture)) == set(learner.leaf_at[near])


def test_components_of_noise_are_not_significant():
    result = discover(simulated(8, 100, motifs=0, alphabet="protein"), method="pkge")
    assert result.sizes["motif"] and not result["significant"].any()


def test_too_much_work_is_refused():
    with pytest.raises(LimitError, match="default method"):
        discover(sequences.from_strings(["ACGT" * 1_300_000]), method="pkge")
    with pytest.raises(LimitError, match="--leaf-size"):
        discover(motifs.simulate(5000), method="pkge", leaf_size=2)
