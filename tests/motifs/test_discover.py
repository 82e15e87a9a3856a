import numpy as np
import pytest

from daskbio import motifs, sequences
from daskbio.core.errors import InputError, LimitError
from tests.motifs.helpers import (
    assert_same_tables,
    discover,
    likeness,
    mutated,
    reverse_complement,
    simulated,
)

WORD, OTHER, DYAD = "TGACGTCATTGC", "GGATTACCGA", "CGGNNNNNNNNNNNCCG"


@pytest.mark.parametrize("count", [40, 2000])
def test_planted_motifs_and_their_sites_are_found(count):
    truth = motifs.simulate(count, motifs=[WORD, OTHER], occupancy=0.8, conservation=0.95)
    result = discover(truth)
    assert result["significant"].to_numpy()[:2].all()
    assert result["significant"].sum() == 2
    for word in (WORD, OTHER):
        assert max(likeness(result, word, row) for row in range(2)) > 0.97
    found, planted = (motifs.tables(each)["sites"] for each in (result, truth))
    pairs = planted.merge(found, on="sequence")
    assert ((pairs.start_x - pairs.start_y).abs() <= 2).sum() > 0.85 * len(planted)
    strings = sequences.to_strings(truth)
    for site in found.itertuples():
        letters = strings[site.sequence_index][site.start : site.end]
        assert site.letters == (letters if site.strand == "+" else reverse_complement(letters))


def test_protein_and_rna_are_recognised_and_read_on_one_strand():
    protein = discover(motifs.simulate(15, 150, motifs="HRDLKPEN", alphabet="protein", occupancy=1))
    assert "HRDLKPEN" in protein["consensus"].item(0)
    rna = discover(motifs.simulate(1500, 80, motifs="UGUAAAUA", alphabet="rna"))
    assert "UGUAAAUA" in rna["consensus"].item(0)
    for result, name in ((protein, "protein"), (rna, "RNA")):
        assert result.attrs["alphabet"] == name
        assert result["significant"][0]
        assert set(result["site_strand"].to_numpy()) == {"+"}


@pytest.mark.parametrize(
    ("count", "length", "word", "options"),
    [
        (2000, 200, DYAD, {"occupancy": 0.3}),
        (8, 800, DYAD, {"occupancy": 1, "copies": 3}),
        (20, 500, "ACGCGT", {"occupancy": 0.9}),
        (10_000, 100, "GATTACGC", {"occupancy": 0.01}),
    ],
)
def test_spaced_short_and_rare_motifs(count, length, word, options):
    truth = motifs.simulate(count, length, motifs=word, conservation=1, gc=0.4, **options)
    result = discover(truth, motifs=1)
    assert result["significant"][0]
    assert likeness(result, word) > 0.85


@pytest.mark.parametrize(
    ("model", "most", "least"), [("zoops", 40, 30), ("oops", 40, 40), ("anr", 130, 90)]
)
def test_site_models(model, most, least):
    truth = motifs.simulate(40, motifs=WORD, occupancy=0.9, copies=3, conservation=0.97)
    result = discover(truth, model=model, motifs=1, significance=False)
    assert least <= result["sites"][0] <= most
    assert np.isnan(result["p"][0]) and not result["significant"][0]


def test_widths_can_be_fixed_or_bounded():
    truth = motifs.simulate(1500, motifs=WORD)
    assert set(discover(truth, width=20)["width"].to_numpy()) == {20}
    assert discover(truth, max_width=8)["width"].max() == 8
    assert discover(truth)["width"][0] == 12


def test_repeats_do_not_displace_the_motif():
    random, (transposon,) = np.random.default_rng(0), simulated(1, 280, motifs=0, seed=9)
    peaks = simulated(3000, 150, motifs=WORD, occupancy=0.1)
    for row in range(1000):
        start = random.integers(150)
        peaks[row] += mutated(transposon[start : start + 130], 0.2, random)
        peaks[-row - 1] += mutated("CA" * 30, 0.05, random)[: random.integers(12, 60)]
    result = discover(peaks, motifs=1)
    assert likeness(result, WORD) > 0.95
    assert any("Set aside (long repeat)" in note for note in result.attrs["notes"])
    assert likeness(discover(peaks, motifs=1, keep_repeats=True), WORD) < 0.8


def test_a_repeat_is_reported_when_there_is_nothing_else():
    result = discover([s[:40] + "GA" * 6 + s[40:] for s in simulated(1500, motifs=0)], motifs=1)
    assert result["significant"][0] and result["kind"][0] == "simple repeat"


def test_half_sites_are_not_reported_again():
    left, right = "TTCAGCACC", "GGACAGCGCC"
    peaks = simulated(2000, motifs=left + "NN" + right) + simulated(1000, motifs=right, seed=1)
    result = discover(peaks)
    assert result["significant"].sum() == 1 and result["width"][0] >= 20
    assert any("part of an earlier motif" in note for note in result.attrs["notes"])


@pytest.mark.parametrize("count", [40, 3000])
def test_a_motif_of_the_controls_is_not_significant(count):
    options = {"occupancy": 0.8, "conservation": 0.95}
    control = motifs.simulate(count, motifs=WORD, seed=1, **options)
    result = discover(motifs.simulate(count, motifs=[WORD, OTHER], **options), control=control)
    assert likeness(result, OTHER) > 0.95
    assert result["significant"][0] and result["significant"].sum() == 1


@pytest.mark.parametrize(
    ("count", "options"),
    [(10, {"gc": 0.75}), (6, {"alphabet": "protein"}), (1100, {"gc": 0.7})],
)
def test_sets_without_a_motif_are_seldom_significant(count, options):
    inputs = (motifs.simulate(count, motifs=0, seed=seed, **options) for seed in range(12))
    assert sum(bool(discover(each, shuffles=39)["significant"].any()) for each in inputs) <= 2


@pytest.mark.parametrize(
    ("own", "other", "options"),
    [
        ((4000, 50), (2000, 140), {}),
        ((8000, 20), (3000, 100), {}),
        ((3000, 40), (600, 500), {"alphabet": "protein"}),
        ((40, 30), (30, 140), {}),
    ],
)
def test_controls_of_another_length_do_not_fake_significance(own, other, options):
    for seed in range(3):
        data = motifs.simulate(*own, motifs=0, seed=seed, **options)
        control = motifs.simulate(*other, motifs=0, seed=seed + 10, **options)
        assert not discover(data, control=control, motifs=1)["significant"].any()


@pytest.mark.parametrize(("own", "other"), [(1000, 60), (30, 140)])
def test_a_motif_as_dense_in_controls_of_another_length_is_not_significant(own, other):
    def pieces(length, seed):
        whole = "".join(simulated(3000, motifs=OTHER, conservation=0.97, seed=seed))
        return [whole[start : start + length] for start in range(0, len(whole), length)]

    result = discover(pieces(own, 0), control=sequences.from_strings(pieces(other, 1)))
    assert not result["significant"].any()


def test_chance_patterns_do_not_drift_to_a_motif_that_was_set_aside():
    data = motifs.simulate(1500, motifs=OTHER, conservation=0.98, occupancy=0.6)
    result = discover(data, control=data)
    assert any("not clearly rarer" in note for note in result.attrs["notes"])
    assert all(likeness(result, OTHER, row) < 0.8 for row in range(result.sizes["motif"]))


def test_too_few_controls_are_named():
    result = discover(motifs.simulate(1500), control=motifs.simulate(2, 20, motifs=0), motifs=1)
    assert any("controls have only 40 letters" in note for note in result.attrs["notes"])


@pytest.mark.parametrize("count", [300, 3000])
def test_what_erasing_a_motif_leaves_is_no_second_motif(count):
    truth = motifs.simulate(count, 60, motifs="TTATTTATAATA", occupancy=0.9, copies=2)
    assert discover(truth, motifs=2)["significant"].sum() == 1


def test_sequences_that_are_all_site():
    random = np.random.default_rng(0)
    result = discover([mutated("TACTGTATATCGATACAGTA", 0.2, random) for _ in range(30)])
    assert result["significant"].item() and result["sites"].item() == 30


def test_duplicates_do_not_fake_significance():
    random, few = np.random.default_rng(0), simulated(10, 200, motifs=0)
    proteins = simulated(5, 250, motifs=0, alphabet="protein")
    for copies in (
        few * 20,
        few + [reverse_complement(string) for string in few],
        [mutated(string, 0.05, random) for string in few * 5],
        [string[shift : shift + 140] for string in few for shift in (0, 30, 60)],
        simulated(1200, motifs=0) * 3,
        simulated(30, 14, motifs=0) * 10,
        simulated(8, 120, motifs=0, alphabet="protein") * 5,
        [s[shift : shift + 30] for s in simulated(40, 45, motifs=0) for shift in (0, 5, 9, 14)],
        [*proteins, proteins[0][:120] + proteins[0][140:], proteins[0][:60] + proteins[0][90:]],
    ):
        assert not discover(copies)["significant"].any()


def test_sites_of_duplicates_and_repeated_names_are_all_listed():
    strings = simulated(20, motifs=WORD, occupancy=1, conservation=1) * 2
    result = discover(sequences.from_strings(strings, ["same"] * 40), motifs=1)
    assert sorted(result["site_sequence_index"].to_numpy()) == list(range(40))
    assert result.attrs["dropped"]["duplicated sequences, from the search only"] == 20
    assert any("share a name" in note for note in result.attrs["notes"])


def test_case_gaps_and_short_sequences_change_nothing():
    strings = simulated(20, motifs=WORD, occupancy=1)
    untidy = [s[:30].lower() + "--." + s[30:] for s in strings] + ["ACG", "", "-"]
    clean, result = (discover(each, significance=False) for each in (strings, untidy))
    assert_same_tables(clean, result)
    assert sum(result.attrs["dropped"].values()) == 61 + 3


def test_no_site_holds_an_ambiguity_code_or_stop_sign():
    dna = [s[:50] + "NRY" + s[50:] for s in simulated(30, motifs=WORD, occupancy=1)]
    protein = [s[:50] + "X*" + s[50:] for s in simulated(10, alphabet="protein", occupancy=1)]
    for strings, end in ((dna, 53), (protein, 52)):
        sites = motifs.tables(discover(strings, significance=False))["sites"]
        assert len(sites) and ((sites.end <= 50) | (sites.start >= end)).all()


def test_one_long_sequence_has_all_its_sites_listed():
    word = "GGATTACCGAAC"
    chromosome = "".join(simulated(25_000, motifs=word, occupancy=0.05, conservation=1))
    border = 2**21 - 5
    chromosome = chromosome[:border] + word + chromosome[border + 12 :]
    result = discover([chromosome], motifs=1)
    sites = motifs.tables(result)["sites"]
    exact = sites[sites.letters.isin([word, reverse_complement(word)])]
    assert len(exact) == chromosome.count(word) + chromosome.count(reverse_complement(word))
    assert border in exact.start.to_numpy() and result["model"][0] == "anr"
    with pytest.raises(InputError, match="--model anr"):
        discover([chromosome], model="zoops")


@pytest.mark.parametrize(
    "strings",
    [["ACGTACGTAA", "ACGTTTGACA"], ["ACG", "ACT"], ["A" * 100] * 5, ["ANANANANAN"], ["MKV", "MKW"]],
)
def test_tiny_inputs_give_no_significant_motif(strings, tmp_path):
    result = discover(strings, shuffles=19)
    assert not result["significant"].any()
    folder = motifs.save(result, tmp_path / "out")
    assert (
        (folder / "sites.tsv").read_text().startswith("motif\tsequence\tstart\tend\tstrand\tscore")
    )


@pytest.mark.parametrize(
    ("strings", "options", "message"),
    [
        (["ACGTACGT"] * 3, {"width": 12}, "shorter than the motif"),
        (["NNNNNNNN"], {}, "no known DNA letters"),
        (["", "--"], {}, "holds no letters"),
        (["hello, world!"], {}, "not DNA, RNA or protein"),
        (["MKVLWHEEF"], {"strands": "both"}, "one strand"),
        (["ACGTACGT"], {"control": sequences.from_strings(["MKVLWHEEF"])}, "alphabets differ"),
        (["ACGTACGT"], {"motifs": 0}, "motifs must be"),
        (["ACGTACGT"], {"width": 51}, "width must be"),
        (["ACGTACGT"], {"min_width": 9, "max_width": 8}, "min_width must be"),
        (["ACGTACGT"], {"leaf_size": 4}, "without --method pkge"),
        (["ACGTACGT"], {"method": "pkge", "model": "anr"}, "PKGE takes no"),
    ],
)
def test_bad_input_is_named(strings, options, message):
    with pytest.raises(InputError, match=message):
        discover(strings, **options)


def test_a_search_beyond_the_memory_limit_is_refused():
    with pytest.raises(LimitError, match="--search-letters"):
        discover(["ACGTACGT"], search_letters=20_000_000, memory_limit="700MB")
