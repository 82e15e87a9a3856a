import gzip

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

from daskbio import hic
from daskbio.core.errors import InputError, LimitError
from daskbio.hic import contacts as contacts_module
from daskbio.hic import spill
from tests.hic.maps import balanced, dense, random_map

MAP = random_map()
BINS = pd.DataFrame({"chrom": ["chr1"] * 7 + ["HLA:01_alt"] * 5, "start": [*range(7), *range(5)]})
BINS = BINS.assign(start=BINS["start"] * 1000, end=BINS["start"] * 1000 + 1000)


def entries(matrix, scale=1, shift=0):
    return [
        (i * scale + shift, j * scale + shift, f"{matrix[i, j]:g}")
        for i, j in zip(*np.nonzero(matrix), strict=True)
    ]


def write(path, rows, separator="\t", top=""):
    path.write_text(top + "".join(separator.join(map(str, row)) + "\n" for row in rows))
    return path


def write_cool(uri, bins=BINS, matrix=MAP, **options):
    import cooler

    first, second = np.nonzero(np.triu(matrix))
    pixels = {"bin1_id": first, "bin2_id": second, "count": matrix[first, second].astype(int)}
    cooler.create_cooler(str(uri), bins, pixels, **options)


@pytest.mark.parametrize("part", [np.triu, np.tril, np.array])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1, 1), (25_000, 9_700_000)])
def test_triplets_in_any_triangle_and_numbering(tmp_path, part, scale, shift):
    found = hic.read(write(tmp_path / "map.txt", entries(part(MAP), scale, shift)[::-1], " "))
    np.testing.assert_array_equal(dense(found), MAP)
    np.testing.assert_array_equal(found["start"], np.arange(12) * scale + shift)
    assert not found.notes


def test_unequal_triangles_are_added_and_said_so(tmp_path):
    upper = np.floor(np.triu(MAP, 1) / 3)
    found = hic.read(write(tmp_path / "map.txt", entries(upper + np.tril(MAP) - upper.T)))
    np.testing.assert_array_equal(dense(found), MAP)
    assert "added" in found.notes[0]


def test_one_odd_cell_does_not_double_a_symmetric_map():
    matrix = MAP.copy()
    matrix[1, 0] += 2
    expected = (matrix + matrix.T) / 2
    found = hic.from_matrix(matrix)
    np.testing.assert_array_equal(dense(found), expected)
    assert "averaged" in found.notes[0]


def test_a_line_for_each_read_adds_up_and_a_copied_line_does_not(tmp_path):
    reads = [(i, j, 1) for i, j, count in entries(np.triu(MAP)) for _ in range(int(count))]
    np.testing.assert_array_equal(dense(hic.read(write(tmp_path / "reads.txt", reads))), MAP)
    rows = entries(MAP)
    np.testing.assert_array_equal(dense(hic.read(write(tmp_path / "a.txt", rows + rows[:3]))), MAP)


def test_single_reads_that_meet_by_chance_are_no_mirror():
    matrix = np.eye(12, k=1)
    matrix[1, 0] = 1
    assert dense(hic.from_matrix(matrix))[0, 1] == 2


def test_a_raw_and_a_normalised_triangle_are_refused():
    with pytest.raises(InputError, match="Keep one triangle"):
        hic.from_matrix(np.triu(MAP) + np.tril(MAP, -1) / 77)


@pytest.mark.parametrize("part", [np.triu, np.array])
def test_named_positions_with_counts_are_not_doubled(tmp_path, part):
    rows = [(*BINS.iloc[i, :2], *BINS.iloc[j, :2], count) for i, j, count in entries(part(MAP))]
    found = hic.read(write(tmp_path / "map.txt", rows), resolution=1000)
    np.testing.assert_array_equal(dense(found), MAP)


def test_coarsened_bins_lie_on_one_grid_wherever_a_map_begins(tmp_path):
    found = hic.read(write(tmp_path / "map.txt", entries(MAP, 100, 300)), coarsen=2)
    assert found["start"][:3].to_numpy().tolist() == [300, 400, 600]
    assert dense(found)[1, 2] == MAP[1:3, 3:5].sum()


def test_triplets_as_a_spreadsheet_saves_them(tmp_path):
    rows = [f"{i};{j};{value},5" for i, j, value in entries(np.triu(MAP))]
    text = "\ufeffKontakte é\r\n\r\nBin 1;Bin 2;Count\r\n" + "\r\n".join(rows) + "\r\n;;\r\n"
    (tmp_path / "map.csv.gz").write_bytes(gzip.compress(text.encode()))
    np.testing.assert_array_equal(dense(hic.read(tmp_path / "map.csv.gz")), MAP + 0.5 * (MAP > 0))


@pytest.mark.parametrize("style", ["bare", "numbers", "header", "names", "intervals", "bed"])
def test_dense_matrices(tmp_path, style):
    table, path = pd.DataFrame(MAP), tmp_path / "map.csv"
    if style == "names":
        table.index = table.columns = [f"b{number}" for number in range(12)]
    elif style == "intervals":
        table.index = table.columns = [f"x|hg19|{c}:{a + 1}-{b}" for c, a, b in BINS.to_numpy()]
    elif style == "bed":
        table = pd.concat([BINS, table], axis=1)
    has_header = style not in ("bare", "bed")
    table.to_csv(path, header=has_header, index=has_header and style != "header")
    found = hic.read(path)
    np.testing.assert_array_equal(dense(found), MAP)
    if style in ("intervals", "bed"):
        assert found[["chrom", "start", "end"]].to_dataframe().to_dict() == BINS.to_dict()


def test_nan_and_empty_bins_are_dropped(tmp_path):
    matrix = MAP.copy()
    matrix[3], matrix[:, 3], matrix[7], matrix[:, 7] = np.nan, np.nan, 0, 0
    np.savetxt(tmp_path / "map.txt", matrix)
    structure = hic.reconstruct(tmp_path / "map.txt")
    assert np.flatnonzero(structure["x"].isnull()).tolist() == [3, 7]
    assert structure.dropped["bins without contacts off the diagonal"] == 2


@pytest.mark.parametrize(("ids", "listed"), [(0, 0), (1, 1), (0, 1), (1, None)])
def test_hicpro_joins_by_id(tmp_path, ids, listed):
    bed = BINS if listed is None else BINS.assign(id=np.arange(12) + listed)
    write(tmp_path / "s_1000_abs.bed", bed.to_numpy())
    found = hic.read(write(tmp_path / "s_1000_iced.matrix", entries(np.triu(MAP), 1, ids)))
    np.testing.assert_array_equal(dense(found), MAP)
    assert found["chrom"].to_numpy().tolist() == BINS["chrom"].tolist()


def test_hicpro_bins_with_named_columns_in_any_order(tmp_path):
    BINS.assign(id=np.arange(1, 13)).iloc[:, ::-1].to_csv(tmp_path / "bins.csv", index=False)
    found = hic.read(write(tmp_path / "a.txt", entries(MAP, 1, 1)), bins=tmp_path / "bins.csv")
    np.testing.assert_array_equal(dense(found), MAP)
    assert found["start"].to_numpy().tolist() == BINS["start"].tolist()


def test_misuse_is_named(tmp_path):
    with pytest.raises(InputError, match="from_matrix"):
        hic.reconstruct(MAP)
    with pytest.raises(InputError, match="names no chromosomes"):
        hic.read(write(tmp_path / "a.txt", entries(MAP)), region="chr1,chr2")


@pytest.mark.parametrize("layout", ["4dn", "bare", "valid", "strands", "four"])
def test_read_pairs(tmp_path, layout):
    rows = []
    for i, j, count in entries(np.triu(MAP)):
        for read in range(int(count)):
            # The last base of one bin and the first of the other.
            a, b = (BINS["chrom"][i], BINS["end"][i]), (BINS["chrom"][j], BINS["start"][j] + 1)
            a, b = (a, b) if read % 2 else (b, a)
            styles = {"valid": ("r", *a, "+", *b, "-", 300), "strands": (*a, "+", *b, "-")}
            rows.append({**styles, "four": (*a, *b)}.get(layout, ("r", *a, *b, "+", "-", "UU")))
    top = ""
    if layout == "4dn":
        top = "## pairs format v1.0\n#chromsize: chr1 7000\n#chromsize: HLA:01_alt 5000\n"
        top += "#columns: readID chr1 pos1 chr2 pos2 strand1 strand2 pair_type\n"
        rows += [("r", "!", 0, "chr1", 5, "+", "-", "NU"), (*rows[0][:-1], "DD")]
    path = write(tmp_path / ("a.pairs" if layout == "4dn" else "a.txt"), rows, top=top)
    np.testing.assert_array_equal(dense(hic.read(path, resolution=1000)), MAP)
    with pytest.raises(InputError, match="--resolution"):
        hic.read(path)


def test_bedpe(tmp_path):
    rows = [(*BINS.iloc[i], *BINS.iloc[j], count) for i, j, count in entries(np.triu(MAP))]
    np.testing.assert_array_equal(dense(hic.read(write(tmp_path / "map.bedpe", rows))), MAP)


def test_cool_regions_and_weights(tmp_path):
    weight = np.linspace(1, 2, 12)
    weight[2] = np.nan
    path = tmp_path / "a.cool"
    write_cool(path, BINS.assign(weight=weight, KR=1 / weight))
    np.testing.assert_array_equal(dense(hic.read(path)), MAP)
    np.testing.assert_array_equal(dense(hic.read(path, region="HLA:01_alt")), MAP[7:, 7:])
    np.testing.assert_array_equal(dense(hic.read(path, region="1:1k-4,500")), MAP[1:5, 1:5])
    for name in (None, "kr"):
        found = balanced(hic.read(path, weights=name))
        assert found.dropped == {"bins without a stored weight": 1}
        product = found.bias * weight[found.kept]
        np.testing.assert_allclose(product, product[0])
    merged = hic.read(path, region="chr1", coarsen=2)
    assert merged["end"].to_numpy().tolist() == [2000, 4000, 6000, 7000]
    assert dense(merged)[0, 1] == MAP[:2, 2:4].sum()


def test_unknown_chromosome_or_resolution_lists_those_present(tmp_path):
    path = tmp_path / "a.mcool"
    write_cool(f"{path}::resolutions/1000")
    coarse = BINS.assign(start=BINS["start"] * 5, end=BINS["end"] * 5)
    write_cool(f"{path}::resolutions/5000", coarse, mode="a")
    assert hic.read(path, resolution=5000).resolution == 5000
    assert hic.read(f"{path}::resolutions/1000").resolution == 1000
    for resolution in (None, 2000):
        with pytest.raises(InputError, match="1000, 5000"):
            hic.read(path, resolution=resolution)
    with pytest.raises(InputError, match=r"'chr9'.*chr1, HLA:01_alt"):
        hic.read(path, resolution=1000, region="chr9")


def test_juicer_matches_its_library(shared, monkeypatch):
    import hictkpy

    monkeypatch.setattr("daskbio.hic.formats.juicer._CELLS_PER_QUERY", 3000)
    path = shared / "hic" / "human_2500kb.hic"
    file = hictkpy.File(path, 2_500_000)
    np.testing.assert_array_equal(dense(hic.read(path)), file.fetch().to_numpy())
    found = hic.read(path, region="chr2:20M-200M", weights="KR")
    expected = file.fetch("2:20000000-200000000", normalization="KR").to_numpy()
    ours = dense(found) * np.outer(found["weight"], found["weight"])
    np.testing.assert_allclose(np.nan_to_num(ours), np.nan_to_num(expected), rtol=1e-5)


def test_real_hicpro_with_ids_from_zero(shared):
    found = hic.read(shared / "hic" / "yeast_duan2009_10kb.matrix.gz", region="chr1")
    assert found["start"][:2].to_numpy().tolist() == [0, 10_000]
    assert dense(found)[0, 1:4].tolist() == [371, 436, 330]


def test_reading_through_the_disk_changes_nothing(tmp_path, chain, small_blocks, monkeypatch):
    path = write(tmp_path / "map.txt", entries(dense(chain)))
    monkeypatch.setattr(spill, "room", lambda: 0)
    monkeypatch.setattr(contacts_module, "room", lambda: 0)
    for found in (hic.read(path), hic.convert(path, tmp_path / "map.zarr")):
        assert found["count"].chunks
        np.testing.assert_array_equal(dense(found), dense(chain))


def test_sparse_arrays():
    found = hic.from_matrix(scipy.sparse.csr_array(np.triu(MAP)), chrom="chrX", resolution=10)
    np.testing.assert_array_equal(dense(found), MAP)
    assert found["end"][-1] == 120


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "0 1 5\n0 2 -3\n", "line 2: the count -3 is negative"),
        ("a.txt", "1 2 3 4\n2 1 -1 3\n3 -1 1 2\n4 3 2 1\n", "cannot be negative"),
        ("a.txt", "0 1 5\n0 2 inf\n1 2 1\n", "infinite"),
        ("a.txt", "0 1.5 5\n", "not a position"),
        ("a.txt", "0 1\n1 2\n", "has 2 columns"),
        ("a.txt", "1.5 2 3 4 5 6\n" * 30, "not a square matrix"),
        ("a.txt", "", "no rows"),
        ("a.cool", "text", "not a readable cooler"),
        ("a.hic", "text", "not a readable .hic"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        hic.read(tmp_path / name)


def test_too_many_bins_are_refused(tmp_path):
    with pytest.raises(LimitError, match="240,000,002"):
        hic.read(write(tmp_path / "a.txt", [(0, 1, 1), (5, 240_000_001, 2)]))


CELLS = st.sampled_from(
    ["0", "1", "2", "7", "1000", "2.5", "-1", "nan", "", "+", "c1", "c:0-9", "²"]
)
TABLES = st.integers(1, 8).flatmap(
    lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width), max_size=8)
)


@settings(max_examples=250)
@given(TABLES, st.sampled_from(["auto", "pairs", "bedpe", "dense"]), st.sampled_from([None, 5]))
def test_any_text_is_read_or_refused(tmp_path, rows, format, resolution):
    try:
        found = hic.read(write(tmp_path / "a.txt", rows), format=format, resolution=resolution)
    except InputError as error:
        assert str(error)
    else:
        assert (found["bin1"] <= found["bin2"]).all() and (found["count"] > 0).all()


@pytest.mark.parametrize("masked", [[0], [5], [0, 4, 5]])
def test_masked_bins_saved_as_empty_cells(tmp_path, masked):
    matrix = MAP * 1.37
    matrix[masked], matrix[:, masked] = np.nan, np.nan
    pd.DataFrame(matrix).to_csv(tmp_path / "map.csv", header=False, index=False)
    np.testing.assert_allclose(dense(hic.read(tmp_path / "map.csv")), np.nan_to_num(matrix), 1e-6)


def test_named_columns_in_any_order_among_others(tmp_path):
    table = pd.DataFrame(entries(np.triu(MAP)), columns=["bin1_id", "bin2_id", "count"])
    table.assign(remark="ok").iloc[:, ::-1].to_csv(tmp_path / "map.csv")
    np.testing.assert_array_equal(dense(hic.read(tmp_path / "map.csv")), MAP)
    sides = [BINS.iloc[table[f"bin{n}_id"]].reset_index(drop=True).add_suffix(n) for n in "12"]
    pd.concat([table["count"], *sides], axis=1).to_csv(tmp_path / "joined.csv")
    np.testing.assert_array_equal(dense(hic.read(tmp_path / "joined.csv")), MAP)
