import itertools
import math
from collections import Counter

import numpy as np
import pytest
from Bio.Align import substitution_matrices
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from daskbio.motifs.background import fit_background
from daskbio.motifs.cleaning import without_duplicates, without_repeats
from daskbio.motifs.corpus import Corpus
from daskbio.motifs.enrichment import log_binomial_tail, log_p_of_enrichment
from daskbio.motifs.kernels import em, substrings, words
from daskbio.motifs.kernels.evidence import best_run
from daskbio.motifs.priors import BLOSUM62, Prior
from daskbio.motifs.settings import Settings
from daskbio.motifs.shuffle_test import log_p_value
from daskbio.sequences import PROTEIN
from tests.motifs.helpers import mutated, reverse_complement, simulated, strings_of, text_of

DNA_STRINGS = st.lists(st.text("ACGTACGTN", max_size=60), min_size=1, max_size=5)


def word_counts(string, size):
    return Counter(string[i : i + size] for i in range(len(string) - size + 1))


@given(DNA_STRINGS, st.integers(1, 14), st.integers(0, 99))
def test_scan_finds_what_a_plain_loop_does(strings, width, seed):
    scores = np.random.default_rng(seed).integers(-50, 50, (width, 4))
    text = text_of(strings)
    windows, found = next(Corpus(text, 2).matching([scores], [10]))
    expected = []
    for piece, string in enumerate(strings):
        for start in range(len(string) - width + 1):
            window = string[start : start + width]
            for strand, word in enumerate((window, reverse_complement(window))):
                if "N" not in word:
                    score = sum(scores[k, "ACGT".index(letter)] for k, letter in enumerate(word))
                    expected += [(piece, start, strand, score)] * int(score >= 10)
    starts = windows.starts - text.starts[windows.pieces]
    assert list(zip(windows.pieces, starts, windows.strands, found, strict=True)) == expected


def test_window_scores_are_log_ratios_to_the_markov_chain():
    strings, matrix = simulated(5, 50), np.random.default_rng(0).dirichlet(np.ones(4), 7)
    text = text_of(strings)
    background = fit_background(text, 2, order=2)
    corpus = Corpus(text, 2, background)
    windows = corpus.likely(matrix, -2)
    assert len(windows.starts) > 20
    for start, strand, score in zip(*windows[:2], corpus.score(matrix, windows), strict=True):
        letters = text.codes[start : start + 7]
        chain = [
            background.chains[0][tuple(text.codes[i - 2 : i + 1])] for i in range(start, start + 7)
        ]
        own = matrix[np.arange(7), 3 - letters[::-1] if strand else letters]
        assert score == pytest.approx(np.log(own / chain).sum(), abs=0.01)
    assert background.word_probabilities().sum() == pytest.approx(1, abs=1e-4)


def test_one_site_model_gives_the_exact_posterior_and_a_tight_bound():
    scores, pieces = np.array([2.0, 3.0, 5.0, 1.0]), np.array([0, 0, 2, 2])
    room, weights = np.array([10, 10, 20]), np.empty(4)
    freedom = em.share_within_pieces(scores, pieces, room, 0.4, weights)
    odds = 0.4 / room[pieces] * np.exp(scores)
    totals = 0.6 + np.bincount(pieces, odds)
    np.testing.assert_allclose(weights, odds / totals[pieces])
    sites = weights.sum()
    bound = weights @ scores + freedom + sites * math.log(0.4) + (3 - sites) * math.log(0.6)
    assert bound == pytest.approx(np.log(totals).sum())


def test_any_number_model_sums_over_all_choices_without_overlap():
    starts, width = np.array([0, 0, 2, 5, 6, 9, 20]), 4
    scores, weights = np.random.default_rng(0).uniform(1, 5, 7), np.empty(7)
    entropy = em.share_without_overlap(scores, starts, width, 0.05, weights)
    choices = np.array(list(itertools.product([False, True], repeat=7)))
    choices = choices[[(np.diff(starts[choice]) >= width).all() for choice in choices]]
    chances = np.exp(choices @ (scores + math.log(0.05)))
    chances /= chances.sum()
    np.testing.assert_allclose(weights, chances @ choices)
    assert entropy == pytest.approx(stats.entropy(chances))


def test_column_evidence_matches_scipy():
    prior, counts = Prior(np.full(4, 0.25)), np.array([[9.0, 0, 1, 2]])
    alphas = [*(0.2 + 3.8 * np.eye(4)), np.full(4, 0.7), np.full(4, 5.0)]
    orders = math.factorial(12) / (math.factorial(9) * 2)
    parts = [stats.dirichlet_multinomial.pmf([9, 0, 1, 2], alpha, 12) / orders for alpha in alphas]
    parts = np.array(parts) * [0.1, 0.1, 0.1, 0.1, 0.3, 0.3]
    marginals, pseudocounts = prior.weigh(counts)
    assert marginals[0] == pytest.approx(math.log(parts.sum()))
    mean = parts @ [(counts[0] + alpha) / (12 + alpha.sum()) for alpha in alphas] / parts.sum()
    np.testing.assert_allclose((counts + pseudocounts)[0] / (counts + pseudocounts).sum(), mean)


def test_blosum_is_the_published_matrix():
    published = substitution_matrices.load("BLOSUM62")
    assert BLOSUM62.tolist() == [
        [published[a][b] for b in PROTEIN.letters] for a in PROTEIN.letters
    ]


def test_best_run_respects_its_limits_and_end_costs():
    gains, free = np.array([1.0, -3, 2, 2, -1, 2, -5]), np.zeros(7)
    assert best_run(gains, free, 1, 7) == (2, 6)
    assert best_run(gains, free, 1, 3) == (2, 4)
    assert best_run(gains, np.array([0.0, 0, 0, 0, 0, 9, 9]), 1, 7) == (2, 4)


def test_words_and_dyads_are_counted_as_written():
    (string,) = simulated(1, 3000)
    string = string[:999] + "N" + string[1000:] + "N" + "A" * 17
    codes, digits = text_of([string]).codes, str.maketrans("ACGT", "0123")
    counts, dyads = words.count_words(codes), words.count_dyads(codes)
    for word, count in word_counts(string[:3000], 8).most_common(50):
        if "N" not in word:
            assert counts[int(word.translate(digits), 4)] == string.count(word) <= count
    assert counts[0] == string.count("A" * 8)
    spaced = Counter((w[:3], w[-3:]) for w in word_counts(string, 11).elements())
    assert dyads[5, 0, 0] == spaced["AAA", "AAA"]
    assert dyads[5, 6, 27] == spaced["ACG", "CGT"]


def test_best_matches_agree_with_a_plain_search():
    random, width = np.random.default_rng(0), 5
    text, query = text_of(simulated(3, 20)), random.integers(4, size=32)
    similarity = random.integers(-9, 9, (5, 4))
    profile = np.zeros((6, width + 32), np.int16)
    profile[:-1, width:] = similarity[:, query]
    best = substrings.best_matches(text.codes, text.starts, text.ends, profile, width)
    for piece, start in enumerate(text.starts):
        for end in range(width, 33):
            seed = query[end - width : end]
            scores = [
                similarity[text.codes[i : i + width], seed].sum() for i in range(start, start + 16)
            ]
            assert best[piece, end - 1] == max(scores)


@given(st.lists(st.text("ACGTACGTACGTN", min_size=40, max_size=140), min_size=1, max_size=4))
def test_shuffles_keep_triplets_and_unknown_letters(strings):
    shuffled = strings_of(text_of(strings).shuffled(np.random.default_rng(0)))
    for before, after in zip(strings, shuffled, strict=True):
        assert [letter == "N" for letter in before] == [letter == "N" for letter in after]
        for old, new in zip(before.split("N"), after.split("N"), strict=True):
            assert word_counts(old, 3) == word_counts(new, 3)


def test_shuffles_are_uniform():
    word = "AACAGCAGA"
    arrangements = {"A" + "".join(rest) for rest in itertools.permutations(word[1:])}
    allowed = {other for other in arrangements if word_counts(other, 2) == word_counts(word, 2)}
    drawn = Counter(strings_of(text_of([word] * 6000).shuffled(np.random.default_rng(0))))
    assert drawn.keys() == allowed
    assert stats.chisquare(list(drawn.values())).pvalue > 0.001


def test_cleaning_erases_later_copies_and_tandem_repeats_only():
    first, second, third, fourth = simulated(4, 200, motifs=0)
    copy = reverse_complement(mutated(first[:150], 0.05, np.random.default_rng(0)))
    strings = [first, second + copy, third + "CA" * 15, fourth + first[50:80]]
    cleaned = strings_of(without_repeats(text_of(strings), Settings()))
    assert (cleaned[0], cleaned[3]) == (strings[0], strings[3])
    assert "N" not in cleaned[1][:190] + cleaned[2][:190]
    assert cleaned[1].count("N") >= 140
    assert cleaned[2].endswith("N" * 30)
    reads = strings_of(without_repeats(text_of([first[:30], first[12:42]]), Settings()))
    assert reads == [first[:30], "N" * 18 + first[30:42]]
    twice = text_of(["AACCGT", "ACGGTT", "AACCGT"])
    assert strings_of(without_duplicates(twice, 2)) == ["AACCGT", "NNNNNN", "NNNNNN"]
    assert strings_of(without_duplicates(twice, 1)) == ["AACCGT", "ACGGTT", "NNNNNN"]


@pytest.mark.parametrize(("length", "gap"), [(65, ""), (135, ""), (44, "N")])
def test_enrichment_allows_for_the_lengths_and_unknown_letters_of_controls(length, gap):
    matrix = np.where(np.eye(4)[[0, 1, 1, 3, 2, 0, 3, 1]], 0.55, 0.15)
    own = text_of(simulated(20_000, 45, motifs=0))
    other = text_of([s[:20] + gap + s[20:] for s in simulated(20_000, length, motifs=0, seed=1)])
    background = fit_background(own, 2).without_context()
    sides = (Corpus(text, 2, background) for text in (own, other))
    assert log_p_of_enrichment(matrix, *sides) > math.log(0.05)


def test_binomial_tail_matches_scipy():
    for successes, trials in [(0, 5), (7, 10), (400, 500)]:
        expected = stats.binom.logsf(successes - 1, trials, 0.3)
        assert log_binomial_tail(successes, trials, 0.3) == pytest.approx(expected, abs=1e-8)


def test_p_values_beyond_the_best_shuffle_are_calibrated():
    draws = np.random.default_rng(0).gumbel(scale=3, size=(20_000, 6))
    p = np.exp([log_p_value(row[0], row[1:]) for row in draws])
    for level in (0.05, 0.01, 0.001):
        assert (p <= level).mean() <= level + 3 * math.sqrt(level / len(p))
    assert (p <= 0.05).mean() > 0.02
