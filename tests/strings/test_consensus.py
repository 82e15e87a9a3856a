import numpy as np
import pandas as pd
import pytest

from daskbio import LimitError, sequences, strings
from daskbio.strings import training


def is_exact(result, reads):
    return result.sequence.values == reads.truth.values[result.cluster.values - 1]


def test_likelihood_and_a_known_length_beat_the_median():
    reads = strings.simulate(strands=300, reads=4)
    median = strings.median(reads, group_by="cluster")
    known = strings.consensus(reads, group_by="cluster", length=110)
    exact = is_exact(known, reads)
    assert exact.mean() > is_exact(median, reads).mean() + 0.1
    assert exact.mean() - 0.25 < known.confidence.mean() < exact.mean()
    assert exact[known.confidence > 0.9].mean() > 0.9


@pytest.mark.parametrize(("alphabet", "length"), [("ACDEFGHIKLMNPQRSTVWY", 60), ("ACGT", 2500)])
def test_proteins_and_long_reads(alphabet, length):
    reads = strings.simulate(strands=3, reads=16, length=length, alphabet=alphabet)
    assert is_exact(strings.consensus(reads, group_by="cluster"), reads).all()


def test_adapters_and_truncated_reads_do_no_harm():
    reads = strings.simulate(strands=1, reads=12)
    texts = sequences.to_strings(reads)
    texts[:4] = "GATTACA" * 5 + texts[0], texts[1][:80], texts[2] + "CATTAG" * 5, texts[3][25:]
    assert strings.consensus(texts).sequence.item() == reads.truth.item()


def test_weights_are_repeats():
    texts = sequences.to_strings(strings.simulate(strands=1, reads=4, error_rate=0.15))
    weighted = strings.consensus(texts, weights=[2, 1, 2, 1])
    repeated = strings.consensus(np.repeat(texts, [2, 1, 2, 1]).tolist())
    assert weighted.sequence.equals(repeated.sequence)
    assert weighted.confidence.equals(repeated.confidence)


def test_huge_alphabets_are_sent_to_median():
    with pytest.raises(LimitError, match="Use median"):
        strings.consensus(["".join(map(chr, range(1000, 1200)))])


def test_ungrouped_reads_get_no_confidence():
    result = strings.consensus(strings.simulate(strands=5, reads=20))
    assert result.confidence.item() == 0
    assert any("Run cluster first" in note for note in result.attrs["notes"])


def test_weights_may_be_shares():
    reads = strings.simulate(strands=1, reads=10)
    shares = strings.consensus(reads, weights=[0.0625] * 10)
    assert shares.sequence.item() == reads.truth.item()
    assert shares.confidence.equals(strings.consensus(reads).confidence)


@pytest.mark.parametrize("length", [50, 5000])
def test_a_wrong_length_invents_nothing(length):
    reads = strings.simulate(strands=5, reads=15)
    result = strings.consensus(reads, group_by="cluster", length=length)
    assert is_exact(result, reads).all()
    assert not result.confidence.any()
    assert any("commonest length is 110" in note for note in result.attrs["notes"])


@pytest.mark.parametrize("strands", [{80: 120, 79: 40, 81: 40}, {80: 160, 77: 30, 40: 10}])
@pytest.mark.parametrize("depth", [4, 12])
def test_a_learned_length_does_no_harm_to_mixed_lengths(strands, depth, monkeypatch):
    pools = [
        strings.simulate(strands=count, reads=depth, length=length, shuffle=False, seed=length)
        for length, count in strands.items()
    ]
    texts = [text for pool in pools for text in sequences.to_strings(pool)]
    truth = np.concatenate([pool.truth.values for pool in pools])

    def exact():
        result = strings.consensus(texts, group_by=np.arange(len(texts)) // depth)
        return np.sum(result.sequence.values == truth)

    learned = exact()
    monkeypatch.setattr(training, "_LENGTH_ROUNDS", 0)
    assert learned >= exact()


@pytest.mark.parametrize(
    ("depth", "length", "least"), [(5, 110, 0.83), (10, 110, 0.965), (1000, None, 0.95)]
)
def test_nanopore_strands(shared, depth, length, least):
    reads = pd.read_table(shared / "strings/cnr_reads.tsv.gz").groupby("cluster").head(depth)
    truth = pd.read_table(shared / "strings/cnr_centres.tsv.gz", index_col=0)["sequence"]
    result = strings.consensus(reads["sequence"], group_by=reads["cluster"], length=length)
    exact = np.mean(result.sequence.values == truth[result.cluster.values].to_numpy())
    assert exact >= least
    assert result.confidence.mean() == pytest.approx(exact, abs=0.04)
