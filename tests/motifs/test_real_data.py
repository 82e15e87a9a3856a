import re

import numpy as np
import pytest

from benchmarks.motifs import EIGHT, FOUND, TWELVE, correlation, known_sites_hit
from daskbio import motifs
from daskbio.motifs.likeness import containment
from daskbio.motifs.results import matrices_of
from tests.motifs.helpers import discover


@pytest.fixture(scope="module")
def peaks(shared):
    return {factor: discover(shared / f"motifs/chip_{factor}.fa.gz") for factor in TWELVE}


def test_known_motifs_of_chip_seq_peaks(peaks):
    r = {factor: correlation(peaks[factor], ids) for factor, ids in TWELVE.items()}
    assert np.mean([r[factor] for factor in EIGHT]) >= 0.94
    assert sum(value >= FOUND for value in r.values()) >= 11
    assert all(result["significant"][0] for result in peaks.values())


def test_half_sites_of_rest_are_not_reported(peaks):
    first, *others = matrices_of(peaks["REST"])
    assert len(first) >= 19 and all(containment(other, first, 2) < 0.7 for other in others)


def test_the_database_names_the_factor(shared, peaks):
    matches = motifs.compare(peaks["Oct4"], shared / "motifs/known_motifs.jaspar")
    assert matches["match_target"][0] == "MA0142.1" and matches["match_significant"][0]


@pytest.mark.parametrize(
    ("name", "by_meme"),
    [
        ("ecoli_crp0", 18),
        ("prot_adh", 29),
        ("prot_pkinase", 54),
        ("prot_gpcr", 14),
        ("prot_lipocalin", 5),
    ],
)
def test_known_sites(shared, name, by_meme):
    result = discover(shared / f"motifs/{name}.fa.gz")
    assert result["significant"][0]
    assert known_sites_hit(motifs.tables(result)["sites"], name)[0] >= by_meme - 1


@pytest.mark.parametrize(
    ("name", "pattern", "sites"),
    [
        ("prot_farntrans5", "GGF.G", 15),
        ("ecoli_lex0", "CTG.{10}CAG", 16),
        ("yeast_INO", "TTCACATG|CATGTGAA", 6),
        ("yeast_MET", "CACGTG", 15),
        ("rna_Puf3p", "UGUA.AUA", 300),
    ],
)
def test_known_patterns(shared, name, pattern, sites):
    result = discover(shared / f"motifs/{name}.fa.gz", motifs=1)
    assert re.search(pattern, result["consensus"].item())
    assert result["significant"].item() and result["sites"].item() >= sites


def test_pkge_finds_the_active_sites_of_kinases(shared):
    result = discover(shared / "motifs/prot_pkinase.fa.gz", method="pkge")
    assert known_sites_hit(motifs.tables(result)["sites"], "prot_pkinase") == (54, 54)
    assert result["log_likelihood"].diff("step").min() >= 0
