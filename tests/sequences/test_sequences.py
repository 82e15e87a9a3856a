import contextlib
import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from daskbio import InputError, sequences
from daskbio.core.tasks import collect_tasks
from daskbio.sequences import reading
from daskbio.sequences.dataset import blocks, to_ragged
from daskbio.sequences.ragged import Ragged

IDS, STRINGS = ["é1", "b", "b"], ["ACGTAC", "", "NNGT"]
FASTA = ">é1 first > one\nACG\nTAC\n>b\n>b\nNNGT\n"
FASTQ = "@é1 first\nACGTAC\n+\n@IIII+\n@b\n\n+\n\n@b\nNNGT\n+b\nIIII\n"
SAVED_AS = {
    "a.fa": FASTA,
    "crlf.txt": "\ufeff" + FASTA.replace("\n", "\r\n"),
    "spaced.fa": "\n" + FASTA.replace("\n", " \n\n").replace(">b", "  >b").rstrip(),
    "lower.fa": FASTA.replace("ACG", "acg"),
    "title.fa": "My promoters\n;old comment\n" + FASTA,
    "title.txt": "My promoters\n" + FASTA,
    "numbered.fa": FASTA.replace("ACG\nTAC", "1 ACG\n4 TAC"),
    "joined.fa": FASTA.replace("\n>b\n>b", "\n\ufeff>b\n>b"),
    "a.fq": FASTQ,
    "fastq.txt": FASTQ.replace("\n", "\r\n") + "\r\n",
    "a.csv": "Reads\nID;Sequence\né1;ACGTAC\nb;\nb; NNGT\n",
}


@pytest.fixture
def saved(tmp_path):
    def write(name, text):
        content = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("suffix", ["", ".gz"])
@pytest.mark.parametrize("name", SAVED_AS)
def test_every_way_of_saving_reads_the_same(saved, name, suffix):
    read = sequences.read(saved(name + suffix, SAVED_AS[name]))
    assert (read.id.values.tolist(), sequences.to_strings(read)) == (IDS, STRINGS)


def test_plain_lines_are_taken_as_written(saved):
    lines = ["kitten", "Sitting cat ", "#hash", "кот"]
    read = sequences.read(saved("words.txt", "\n\n".join(lines)))
    assert sequences.to_strings(read) == lines and read.id.values.tolist() == list("1234")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.fa", "\n", "holds no sequences"),
        ("a.fa", "ACGT\n", "no FASTA record"),
        ("a.fa", "ACGT" * 9 + "\n" + FASTA, "above its first"),
        ("a.fa", ">a\nAC\nGT>b\nAC\n", "line 3: a '>' header must start"),
        ("a.fq", FASTQ[:-8], "cut short"),
        ("a.fq", FASTQ.replace("@IIII+", "II"), "line 1: a FASTQ record"),
        ("a.tsv", "id\tread\n1\tAC\n", "no column named 'sequence'"),
    ],
)
def test_bad_files_name_their_cause(saved, name, text, message):
    with pytest.raises(InputError, match=message):
        sequences.read(saved(name, text))


def test_records_may_span_blocks(saved):
    strings = ["ACGT" * 2_500_000, "GG", "T" * 70]
    text = "".join(
        f">{i}\n" + s.replace("ACGT" * 15, "ACGT" * 15 + "\n") + "\n" for i, s in enumerate(strings)
    )
    assert sequences.to_strings(sequences.read(saved("long.fa", text))) == strings


def test_a_store_keeps_all_columns(saved, tmp_path):
    path = saved("a.tsv", "Group/kind\tsequence\nx\tAC\ny\tжук\n")
    sequences.convert(path, tmp_path / "a.zarr")
    for read in (sequences.read(tmp_path / "a.zarr"), sequences.read(path, columns=["group/kind"])):
        assert sequences.to_strings(read) == ["AC", "жук"]
        assert sequences.column(read, "group/kind").values.tolist() == ["x", "y"]
    with pytest.raises(InputError, match="Its columns are Group/kind"):
        sequences.column(read, "size")


def test_a_file_beyond_memory_goes_through_a_store(saved, monkeypatch):
    monkeypatch.setattr(reading, "_MOST_BYTES_IN_MEMORY", 1)
    read = sequences.read(saved("a.fa", FASTA))
    assert read.letters.chunks and sequences.to_strings(read) == STRINGS


def unpack(first, ragged):
    return first, ragged.to_strings()


@given(st.lists(st.text(max_size=6), min_size=1), st.integers(1, 20), st.integers(1, 9))
def test_blocks_hold_every_string_whatever_the_chunks(strings, size, chunk):
    dataset = sequences.from_strings(strings)
    parts = collect_tasks(unpack, blocks(dataset, size))
    assert [string for _, part in parts for string in part] == strings
    assert all(strings[first : first + len(part)] == part for first, part in parts)
    assert collect_tasks(unpack, blocks(dataset.chunk(letter=chunk), size)) == parts
    rows = np.arange(len(strings))[::-2]
    assert to_ragged(dataset).take(rows).to_strings() == strings[::-2]


@settings(max_examples=300)
@given(st.text(">@+;#AC \t\n\n,", max_size=30), st.sampled_from(["a.fa", "a.fq", "a.txt", "a.csv"]))
def test_any_text_gives_sequences_or_a_message(tmp_path_factory, text, name):
    path = tmp_path_factory.getbasetemp() / name
    path.write_text(text)
    with contextlib.suppress(InputError):
        read = sequences.read(path)
        assert len(sequences.to_strings(read)) == read.sizes["sequence"] > 0


@pytest.mark.parametrize(
    ("text", "name", "decoded"),
    [
        ("ACGTacgtNR-", "DNA", "ACGTACGTNNN"),
        ("ACGUUT", "RNA", "ACGUUU"),
        ("MKVLAAGIX*", "protein", "MKVLAAGIXX"),
        ("ab ж", "other", "ab ж"),
    ],
)
def test_alphabets(text, name, decoded):
    letters = Ragged.from_strings([text]).letters
    alphabet = sequences.recognise(letters)
    assert (alphabet.name, alphabet.decode(alphabet.encode(letters))) == (name, decoded)
