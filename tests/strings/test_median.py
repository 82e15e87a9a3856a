import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daskbio import InputError, LimitError, sequences, strings
from daskbio.strings import centers, large_group
from tests.strings.helpers import single_edits, total_distance

sets = st.lists(st.text("abé字", max_size=9), min_size=1, max_size=7)


@given(sets, st.randoms())
def test_median_is_a_local_minimum_whatever_the_order(texts, random):
    result = strings.median(texts)
    center, cost = result.sequence.item(), result.total_distance.item()
    assert cost == total_distance(center, texts) == result.distance.sum()
    assert all(total_distance(text, texts) >= cost for *_, text in single_edits(center, "abé字"))
    assert strings.median(random.sample(texts, len(texts))).sequence.item() == center


@pytest.mark.parametrize("method", ["auto", "soft", "greedy", "medoid"])
@given(texts=sets, counts=st.lists(st.integers(0, 3), min_size=7, max_size=7))
def test_weights_are_repeats(method, texts, counts):
    counts = [1 + counts[0], *counts[1 : len(texts)]]
    weighted = strings.median(texts, weights=counts, method=method, steps=10)
    repeated = strings.median(np.repeat(texts, counts).tolist(), method=method, steps=10)
    assert weighted.drop_dims(["string", "sample"]).equals(repeated.drop_dims(["string", "sample"]))


@pytest.mark.parametrize("analysis", [strings.median, strings.consensus])
@pytest.mark.parametrize(
    ("texts", "center"),
    [
        ([""], ""),
        (["", "", "A"], ""),
        (["one"], "one"),
        (["same"] * 5, "same"),
        (["Grüße😀", "Grüse😀", "Gruße😀", "Grüße"], "Grüße😀"),
        (["ACGTACGT", "ACGAACGT", "ACGTACG", "ACGTACGT", "T" * 60_000], "ACGTACGT"),
    ],
)
def test_odd_sets(analysis, texts, center):
    assert analysis(texts).sequence.item() == center


def test_long_reads_are_solved_in_windows():
    reads = strings.simulate(strands=1, reads=15, length=3000, error_rate=0.1)
    result, texts = strings.median(reads), sequences.to_strings(reads)
    assert result.total_distance == total_distance(result.sequence.item(), texts)
    assert result.total_distance <= total_distance(reads.truth.item(), texts)


def test_a_group_beyond_one_task_is_improved_on_all_its_members(monkeypatch):
    reads = strings.simulate(strands=2, reads=200, length=40, error_rate=0.3)
    texts, labels = [*sequences.to_strings(reads), "xyz"], [*reads.cluster.values.tolist(), 0]
    whole = strings.median(texts, group_by=labels)
    monkeypatch.setattr(centers, "LARGEST_BATCHED", 200)
    monkeypatch.setattr(large_group, "LARGEST_BATCHED", 200)
    assert strings.median(texts, group_by=labels).equals(whole)


@pytest.mark.parametrize("largest", [500, 2**21])
def test_either_strand(largest, monkeypatch):
    monkeypatch.setattr(centers, "LARGEST_BATCHED", largest)
    reads = strings.simulate(strands=1, reads=20, either_strand=True)
    truth = reads.truth.item()
    reverse = truth[::-1].translate(str.maketrans("ACGT", "TGCA"))
    assert strings.median(reads, either_strand=True).sequence.item() in (truth, reverse)


def test_strings_without_a_group_are_counted():
    result = strings.median(["a", "b", "c"], group_by=["x", "", None])
    assert result.cluster.values.tolist() == ["x"]
    assert result.attrs["dropped"]["strings without a group"] == 2


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([], {}, "no strings"),
        (["a", 1], {}, "not text"),
        (["a"], {"weights": [-1]}, "weight -1"),
        (["a"], {"weights": ["1,5"]}, "1,5"),
        (["a", "b"], {"weights": ["1", ""]}, "String 2"),
        (["a"], {"weights": [1, 2]}, "2 weights"),
        (["a"], {"group_by": [1, 2]}, "2 group labels"),
        (["a"], {"method": "best"}, "method"),
        (["hello"], {"either_strand": True}, "DNA"),
    ],
)
def test_bad_input_is_named(texts, options, message):
    with pytest.raises(InputError, match=message):
        strings.median(texts, **options)


def test_overlong_strings_are_refused():
    with pytest.raises(LimitError, match="60,000"):
        strings.median(["A" * 60_000, "C" * 60_000])
