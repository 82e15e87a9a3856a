import contextlib
import gzip

import numpy as np
import pandas as pd
import pytest
from Bio import motifs as biopython
from hypothesis import given
from hypothesis import strategies as st

from daskbio import motifs, sequences
from daskbio.core.errors import InputError
from daskbio.motifs.formats.bed import in_genome
from tests.motifs.helpers import discover, reverse_complement, simulated

JASPAR = ">MA1.1 Größe\nA [ 8 0 1 ]\nC [ 0 9 1 ]\nG [ 1 0 7 ]\nT [ 1 1 1 ]\n"
MEME = """MEME version 4

ALPHABET= ACGT

MOTIF MA1.1 Größe
letter-probability matrix: alength= 4 w= 3 nsites= 10 E= 0
0.8 0.0 0.1 0.1
0.0 0.9 0.0 0.1
0.1 0.1 0.7 0.1
URL https://example.org
"""
MATRIX = [[0.8, 0, 0.1, 0.1], [0, 0.9, 0, 0.1], [0.1, 0.1, 0.7, 0.1]]


def read_motifs(folder, text):
    (folder / "motifs.txt").write_bytes(text.encode())
    return motifs.read_motifs(folder / "motifs.txt")


@pytest.mark.parametrize("text", [JASPAR, MEME])
@pytest.mark.parametrize(
    "change",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "My motifs\n\n" + text.replace("\n", "  \n\n"),
        lambda text: text.replace(" ", "\t").replace("y\tm", "y m"),
        lambda text: text.lower().replace("ma1.1 g", "MA1.1 G"),
        lambda text: text.replace("[", "").replace("]", "").rstrip(),
    ],
)
def test_motif_files_as_people_save_them(tmp_path, text, change):
    read = read_motifs(tmp_path, change(text))
    np.testing.assert_allclose(read["probability"][0], MATRIX)
    assert (read["motif"].item(), read["name"].item(), read["sites"].item()) == (
        "MA1.1",
        "Größe",
        10,
    )


def test_bare_rows_other_row_orders_and_repeated_ids(tmp_path):
    bare = read_motifs(tmp_path, "8 0 1\n0 9 1\n1 0 7\n1 1 1\n")
    np.testing.assert_allclose(bare["probability"][0], MATRIX)
    head, *rows = JASPAR.splitlines()
    twice = read_motifs(tmp_path, JASPAR + "\n".join([head, *rows[::-1]]))
    np.testing.assert_allclose(twice["probability"], [MATRIX, MATRIX])
    assert twice["motif"].to_numpy().tolist() == ["MA1.1", "MA1.1#2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (JASPAR.replace("8 0 1", "8 0"), "line 1: .* unequal length"),
        (JASPAR.replace("9", "-9"), "line 3: '-9' is neither"),
        (JASPAR.replace("9", "9,5"), "decimal point"),
        (JASPAR.replace("9", "0").replace("1 1 1", "1 0 1"), "column of zeros"),
        (MEME.replace("w= 3", "w= 4"), "3 rows, but w is 4"),
        (MEME.replace("0.9", "0.4"), "line 8: .* add up to 0.5"),
        (MEME.replace("ACGT", "ABCD"), "alphabet"),
        (">seq\nACGT\n", "MEME or JASPAR format"),
        ("", "is empty"),
    ],
)
def test_broken_motif_files_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_motifs(tmp_path, text)


@given(st.sampled_from([JASPAR, MEME]), st.data())
def test_mangled_motif_files_give_motifs_or_a_message(tmp_path, text, data):
    for _ in range(3):
        at, cut = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 9))
        junk = data.draw(st.sampled_from(["", "\n", ">", "nan", " 1e999", "MOTIF ", "=", "-", "["]))
        text = text[:at] + junk + text[at + cut :]
    with contextlib.suppress(InputError):
        columns = read_motifs(tmp_path, text)["probability"].sum("symbol", skipna=False).to_numpy()
        np.testing.assert_allclose(columns[~np.isnan(columns)], 1)


@pytest.mark.parametrize("alphabet", ["dna", "rna", "protein"])
def test_meme_output_loads_again(tmp_path, alphabet):
    result = discover(
        motifs.simulate(30, motifs=2, occupancy=1, alphabet=alphabet), significance=False
    )
    folder = motifs.save(result, tmp_path / "out", report=False)
    for source in (folder / "motifs.meme", folder, folder / "result.zarr"):
        again = motifs.read_motifs(source)
        np.testing.assert_allclose(again["probability"], result["probability"], atol=1e-5)
        assert again.attrs["alphabet"] == result.attrs["alphabet"]
    if alphabet != "protein":
        with (folder / "motifs.meme").open() as handle:
            parsed = biopython.parse(handle, "minimal")
        assert [motif.length for motif in parsed] == result["width"].to_numpy().tolist()


@pytest.fixture(params=["indexed", "plain", "compressed"])
def genome(request, tmp_path):
    chromosomes = dict(zip(["chr1", "chrM"], simulated(2, 1000, motifs=0), strict=True))
    text, index = "", ""
    for name, letters in chromosomes.items():
        text += f">{name} description\n"
        index += f"{name}\t1000\t{len(text)}\t60\t61\n"
        text += "".join(letters[i : i + 60].lower() + "\n" for i in range(0, 1000, 60))
    path = tmp_path / ("genome.fa.gz" if request.param == "compressed" else "genome.fa")
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    if request.param == "indexed":
        (tmp_path / "genome.fa.fai").write_text(index)
    return path, chromosomes


def read_bed(folder, text, genome, **options):
    (folder / "peaks.txt").write_text(text)
    return motifs.read(folder / "peaks.txt", genome=genome, **options)


def test_regions_are_cut_out_with_strands_and_aliases(tmp_path, genome):
    path, chromosomes = genome
    rows = 'track name="x y"\nMT\t900\t1010\ta\t0\t+\n1\t55\t130\tb\t0\t-\nchr1\t0\t60\tc\t0\t.\n'
    regions = read_bed(tmp_path, rows, path)
    first, mitochondrion = chromosomes.values()
    expected = [mitochondrion[900:], reverse_complement(first[55:130]), first[:60]]
    assert sequences.to_strings(regions) == expected
    assert regions["id"].to_numpy().tolist() == ["MT:900-1000", "1:55-130(-)", "chr1:0-60"]
    assert "cut at the end" in regions.attrs["notes"][0]


def test_peaks_are_centred_on_summits(tmp_path, genome):
    rows = "chr1\t100\t400\t.\t0\t.\t5.5\t-1\t2.1\t30\nchr1\t500\t600\t.\t0\t.\t5\t-1\t2\t-1\n"
    regions = read_bed(tmp_path, rows, genome[0], around_summit=20)
    assert regions["id"].to_numpy().tolist() == ["chr1:120-140", "chr1:540-560"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("chr9\t1\t50\n", "lacks or repeats: chr9"),
        ("chr1\t1\t50\nchr1\t5000\t5100\n", "line 2: .* right assembly"),
        ("chr1\t1\t50\nchr1\t60\t50\n", "line 2: .* beyond the end"),
        ("chr1\t1\t50\nchr1\t6.5\t50\n", "line 2: '6.5' is no position"),
    ],
)
def test_bad_regions_are_named(tmp_path, genome, rows, message):
    with pytest.raises(InputError, match=message):
        read_bed(tmp_path, rows, genome[0])
    with pytest.raises(InputError, match="--genome"):
        read_bed(tmp_path, rows, None)


def test_an_outdated_index_is_refused(tmp_path):
    (tmp_path / "g.fa").write_text(">chr1 with a longer header\n" + "ACGT" * 20 + "\n")
    (tmp_path / "g.fa.fai").write_text("chr1\t80\t6\t80\t81\n")
    with pytest.raises(InputError, match="does not match"):
        read_bed(tmp_path, "chr1\t0\t50\n", tmp_path / "g.fa")


def test_sites_map_back_to_the_genome(tmp_path, genome):
    path, chromosomes = genome
    regions = read_bed(tmp_path, "chr1\t100\t600\ta\t0\t-\nchrM\t50\t700\tb\t0\t+\n", path)
    result = motifs.scan(motifs.simulate(1, width=6), regions, threshold=0.01)
    folder = motifs.save(result, tmp_path / "out", report=False)
    bed = pd.read_csv(folder / "sites.bed", sep="\t", header=None)
    assert set(bed[0]) == {"chr1", "chrM"}
    for row, expected in zip(bed.to_numpy(), motifs.tables(result)["sites"].letters, strict=True):
        letters = chromosomes[row[0]][row[1] : row[2]]
        assert expected == (letters if row[5] == "+" else reverse_complement(letters))


def test_names_give_coordinates_only_if_their_length_agrees():
    names = ["chr2:100-150", "chr2:101-150", "peak::chr2:100-150(-)", "chr2:100-300", "gene"]
    sites = pd.DataFrame({"sequence": names, "sequence_index": range(5)}).assign(
        start=5, end=15, strand="+", sequence_length=50
    )
    chroms, starts, _, strands = in_genome(sites)
    assert chroms.tolist() == ["chr2", "chr2", "chr2", "chr2:100-300", "gene"]
    assert starts.tolist() == [105, 105, 135, 5, 5] and "".join(strands) == "++-++"


def test_the_summits_of_a_macs_table_are_used(tmp_path):
    (tmp_path / "genome.fa").write_text(">chr1\n" + "A" * 18 + "CGT" + "A" * 80)
    (tmp_path / "peaks.xls").write_text(
        "# MACS\n\nchr\tstart\tend\tlength\tabs_summit\tpileup\nchr1\t1\t100\t100\t20\t5\n"
    )
    peaks = motifs.read(tmp_path / "peaks.xls", genome=tmp_path / "genome.fa", around_summit=3)
    assert sequences.to_strings(peaks) == ["CGT"]
