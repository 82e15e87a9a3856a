import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from sklearn.metrics import adjusted_rand_score

from daskbio import InputError, sequences, strings


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 20},
        {"k": 20, "normalize": True},
        {"k": 20, "method": "medoid"},
        {"normalize": True},
    ],
)
@pytest.mark.parametrize("either_strand", [False, True])
def test_strands_are_recovered(options, either_strand):
    reads = strings.simulate(strands=20, either_strand=either_strand)
    result = strings.cluster(reads, either_strand=either_strand, **options)
    assert adjusted_rand_score(reads.cluster, result.assignment) == 1
    assert strings.consensus(reads, group_by=result, length=110).confidence.median() > 0.95
    assert strings.assign(reads, result).distance.equals(result.distance)


def test_soft_centres():
    reads = strings.simulate(strands=3, length=20)
    assert set(strings.cluster(reads, 3, method="soft").sequence.values) == set(reads.truth.values)


def test_many_clusters_are_seeded_from_the_index():
    reads = strings.simulate(strands=400, reads=9)
    assert adjusted_rand_score(reads.cluster, strings.cluster(reads, 400).assignment) > 0.999


@given(
    st.lists(st.text("aé字", max_size=8), min_size=1, max_size=12), st.sampled_from([None, 1, 3])
)
def test_distances_are_true_and_repeats_stay_together(texts, k):
    k = k and min(k, len(set(texts)))
    result = strings.cluster(texts * 2, k)
    labels = result.assignment.values
    assert (labels[: len(texts)] == labels[len(texts) :]).all()
    own = result.sequence.sel(cluster=labels).values
    assert result.distance.values.tolist() == list(map(Levenshtein.distance, texts * 2, own))
    if k:
        nearest = [min(Levenshtein.distance(t, c) for c in result.sequence.values) for t in texts]
        assert result.distance.values.tolist() == nearest * 2
    weighted = strings.cluster(texts, k, weights=[2] * len(texts))
    assert weighted.sequence.equals(result.sequence)


def test_an_outlier_gets_its_own_cluster():
    texts = sequences.to_strings(strings.simulate(strands=2))
    assert strings.cluster([*texts, "ACGT" * 5000]).members.values.tolist() == [10, 10, 1]


def test_bad_requests_are_named():
    with pytest.raises(InputError, match="only 2 distinct"):
        strings.cluster(["a", "b", "a"], 3)
    with pytest.raises(InputError, match="not both"):
        strings.cluster(["a"], 1, radius=0.1)
    with pytest.raises(InputError, match="other strings"):
        strings.median(["a", "b"], group_by=strings.cluster(["a"]))


def test_assign_to_plain_strings():
    result = strings.assign(["kitten", "mutton", "sitting"], ["mitten", "sitting", "unused"])
    assert result.assignment.values.tolist() == ["1", "1", "2"]
    assert result.members.values.tolist() == [2, 1, 0]


def test_assign_keeps_the_labels_of_a_filtered_table(tmp_path):
    (tmp_path / "centers.tsv").write_text("cluster\tsequence\n7\tmitten\n2\tsitting\n")
    result = strings.assign(["kitten", "sitting", "mxxxxx"], tmp_path / "centers.tsv")
    assert result.assignment.values.tolist() == ["7", "2", "7"]
    assert result.attrs["notes"] == ["Strings over 40% of their length from their centre: 1."]


def test_either_strand_carries_from_cluster_through_consensus_to_assign():
    reads = strings.simulate(strands=5, either_strand=True)
    clusters = strings.cluster(reads, either_strand=True)
    strands = strings.consensus(reads, group_by=clusters)
    assert strings.assign(reads, strands).assignment.equals(clusters.assignment)


def test_a_clustering_without_the_strings_of_weight_0_groups_its_input():
    texts, weights = ["ACGT", "ACGA", "TTTT"], [2, 0, 1]
    result = strings.median(
        texts, group_by=strings.cluster(texts, weights=weights), weights=weights
    )
    assert result.sequence.values.tolist() == ["ACGT", "TTTT"]
    assert result.attrs["dropped"] == {"strings without a group": 0, "strings of weight 0": 1}


def test_pooled_nanopore_reads(shared):
    reads = pd.read_table(shared / "strings/cnr_reads.tsv.gz").sample(frac=1, random_state=0)
    result = strings.cluster(reads["sequence"])
    assert adjusted_rand_score(reads["cluster"], result.assignment) >= 0.999


def test_bacterial_genera(shared):
    genes = pd.read_table(shared / "strings/16s_genera.tsv.gz")
    result = strings.cluster(genes["sequence"], 30)
    assert adjusted_rand_score(genes["genus"], result.assignment) >= 0.975
    assert result.total_distance.sum() < 20578


def test_the_picture_keeps_clusters_apart():
    points = strings.embed(strings.cluster(strings.simulate(strands=8)))
    for places in (points.plane.values, points.space.values):
        gaps = np.linalg.norm(places[:, None] - places[points.is_center.values], axis=2)
        nearest = points.cluster.values[points.is_center.values][gaps.argmin(axis=1)]
        assert (nearest == points.cluster.values).all()


def test_accurate_reads_of_relatives_get_a_tighter_radius(shared):
    reads = pd.read_table(shared / "strings/zymo_pacbio_16s.tsv.gz")
    result = strings.cluster(reads["sequence"])
    assert adjusted_rand_score(reads["genus"], result.assignment) == 1


@pytest.mark.parametrize("error_rate", [0.002, 0.02, 0.08])
def test_noise_and_trimming_leave_the_radius_wide(error_rate):
    reads = strings.simulate(strands=3, reads=80, length=200, error_rate=error_rate)
    texts = [text[: 200 - row % 25] for row, text in enumerate(sequences.to_strings(reads))]
    assert strings.cluster(texts).attrs["options"]["radius"] == 0.2


@pytest.mark.parametrize(("length", "error_rate"), [(110, 0.15), (110, 0.2), (600, 0.14)])
def test_very_noisy_reads_get_a_wider_radius(length, error_rate):
    reads = strings.simulate(strands=30, length=length, error_rate=error_rate)
    result = strings.cluster(reads)
    assert adjusted_rand_score(reads.cluster, result.assignment) > 0.99
    assert "many errors" in result.attrs["notes"][0]


@pytest.mark.parametrize("count", [4, 30, 200])
def test_shared_primers_do_not_widen_the_radius(count):
    front, back = strings.simulate(strands=2, length=35, seed=1).truth.values
    inserts = strings.simulate(strands=count, reads=1).truth.values
    assert strings.cluster([front + insert + back for insert in inserts]).sizes["cluster"] == count


def test_joined_relatives_are_named(shared):
    genes = pd.read_table(shared / "strings/16s_genera.tsv.gz")
    assert "smaller --radius" in strings.cluster(genes["sequence"]).attrs["notes"][0]


@pytest.mark.parametrize("is_mixed", [False, True])
def test_reads_of_both_strands_are_pointed_out(is_mixed):
    notes = strings.cluster(strings.simulate(strands=20, either_strand=is_mixed)).attrs["notes"]
    assert any("--either-strand" in note for note in notes) == is_mixed
