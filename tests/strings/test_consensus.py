import numpy as np
import pandas as pd
import pytest

from daskbio import LimitError, sequences, strings


def is_exact(result, reads):
    return result.sequence.values == reads.truth.values[result.cluster.values - 1]


def test_likelihood_and_a_known_length_beat_the_median():
    reads = strings.simulate(strands=300, reads=4)
    median = strings.median(reads, group_by="cluster")
    known = strings.consensus(reads, group_by="cluster", length=110)
    exact = is_exact(known, reads)
    assert exact.mean() > is_exact(median, reads).mean() + 0.1
    assert known.confidence.mean() == pytest.approx(exact.mean(), abs=0.1)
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


@pytest.mark.parametrize(("depth", "least"), [(5, 0.83), (10, 0.965)])
def test_nanopore_strands(shared, depth, least):
    reads = pd.read_table(shared / "strings/cnr_reads.tsv.gz").groupby("cluster").head(depth)
    truth = pd.read_table(shared / "strings/cnr_centres.tsv.gz", index_col=0)["sequence"]
    result = strings.consensus(reads["sequence"], group_by=reads["cluster"], length=110)
    assert np.mean(result.sequence.values == truth[result.cluster.values].to_numpy()) >= least
