import itertools

import numpy as np
import pytest
from scipy import stats

from daskbio import motifs, sequences
from daskbio.core.errors import InputError, LimitError
from daskbio.motifs.results import motif_dataset
from daskbio.motifs.scan import make_scorer
from daskbio.sequences import DNA
from tests.motifs.helpers import reverse_complement, simulated


def collection(*matrices):
    ids = [f"m{number}" for number in range(len(matrices))]
    return motif_dataset(ids, ids, matrices, [20] * len(ids), DNA)


def random_matrices(count, seed=0):
    random = np.random.default_rng(seed)
    return [random.dirichlet(np.full(4, 0.4), random.integers(6, 15)) for _ in range(count)]


def test_p_values_are_those_of_enumerating_all_words():
    matrix, frequencies = random_matrices(1)[0][:6], np.array([0.3, 0.2, 0.2, 0.3])
    scorer = make_scorer(matrix, 20, frequencies, 0.1, 0.02)
    words = np.array(list(itertools.product(range(4), repeat=6)))
    scores, chances = (
        scorer.scores[np.arange(6), words].sum(axis=1),
        frequencies[words].prod(axis=1),
    )
    assert chances[scores >= scorer.threshold - 1].sum() > 0.02 >= scorer.p_values[0]
    for score in np.unique(scores[scores >= scorer.threshold]):
        expected = chances[scores >= score].sum()
        assert scorer.p_values[score - scorer.threshold] == pytest.approx(expected)


def test_scan_lists_sites_at_the_stated_rate_with_bh_q_values():
    strings = [s[:70] + "N" + s[70:] for s in simulated(2000, motifs=0)]
    known = collection(*random_matrices(11))
    result = motifs.scan(known, sequences.from_strings(strings), threshold=1e-3)
    sites = motifs.tables(result)["sites"]
    assert sites.p.is_monotonic_increasing and sites.p.max() <= 1e-3
    for motif, own in sites.groupby("motif"):
        width = known["width"].sel(motif=motif).item()
        windows = 2 * 2000 * (100 - 2 * (width - 1))
        assert len(own) == pytest.approx(windows * own.p.max(), rel=0.3)
        everything = np.append(own.p, np.ones(windows - len(own)))
        np.testing.assert_allclose(own.q, stats.false_discovery_control(everything)[: len(own)])
    for site in sites.itertuples():
        letters = strings[site.sequence_index][site.start : site.end]
        assert site.letters == (letters if site.strand == "+" else reverse_complement(letters))


@pytest.mark.parametrize("alphabet", ["dna", "rna", "protein"])
def test_scan_finds_every_planted_site(alphabet):
    truth = motifs.simulate(200, width=14, conservation=1, alphabet=alphabet)
    found = motifs.tables(motifs.scan(truth, truth, threshold=1e-8))["sites"]
    planted = motifs.tables(truth)["sites"]
    assert len(planted.merge(found, on=["sequence", "start", "strand"])) == len(planted) > 50


def test_scan_counts_a_site_across_a_block_border_once(monkeypatch):
    word = "TGACGTCATTGCA"
    known = motifs.simulate(1, motifs=word)
    chromosome = "".join(simulated(3000, motifs=0))
    for start in (99_990, 149_999, 200_000):
        chromosome = chromosome[:start] + word + chromosome[start + len(word) :]
    whole = motifs.tables(motifs.scan(known, sequences.from_strings([chromosome])))["sites"]
    monkeypatch.setattr("daskbio.motifs.source.BLOCK_LETTERS", 50_000)
    parts = motifs.tables(motifs.scan(known, sequences.from_strings([chromosome])))["sites"]
    assert parts.equals(whole) and set(whole.start[:3]) == {99_990, 149_999, 200_000}


def test_uniform_and_weak_matrices_are_named():
    uniform, short, data = np.full((8, 4), 0.25), np.eye(4), motifs.simulate(20)
    result = motifs.scan(collection(uniform, short), data)
    assert result.sizes["site"] == 0
    assert "Uniform" in result.attrs["notes"][0] and "--threshold" in result.attrs["notes"][1]
    for analysis in (motifs.scan, motifs.compare):
        with pytest.raises(InputError, match="uniform"):
            analysis(collection(uniform), data)
    assert "left out: m0" in motifs.compare(data, collection(uniform, short)).attrs["notes"][0]
    assert "<svg" in motifs.plot.logo(collection(uniform))


def test_scan_refuses_other_alphabets_and_floods():
    with pytest.raises(InputError, match="alphabets differ"):
        motifs.scan(motifs.simulate(5), motifs.simulate(5, alphabet="protein"))
    with pytest.raises(LimitError, match="--threshold"):
        motifs.scan(
            motifs.simulate(5), motifs.simulate(20_000), threshold=0.5, memory_limit="600MB"
        )


def test_compare_finds_target_strand_and_offset():
    matrices = random_matrices(60)
    target = next(row for row, matrix in enumerate(matrices) if len(matrix) >= 13)
    queries = collection(matrices[target][2:11], matrices[target][::-1, ::-1][3:])
    matches = motifs.tables(motifs.compare(queries, collection(*matrices), top=3))["matches"]
    best = matches.drop_duplicates("motif")
    assert len(matches) >= 6 and best.significant.all() and set(best.target) == {f"m{target}"}
    assert list(zip(best.strand, best.offset, strict=True)) == [("+", 2), ("-", 3)]
    np.testing.assert_allclose(best.correlation, 1, rtol=1e-5)


def test_compare_p_values_of_unrelated_motifs_are_about_uniform():
    result = motifs.compare(
        collection(*random_matrices(30, 1)), collection(*random_matrices(200)), top=200
    )
    for level in (0.01, 0.1):
        assert (result["match_p"] < level).mean() == pytest.approx(level, rel=0.4)
