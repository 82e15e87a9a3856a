"""Random sequences with planted motifs."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, LimitError, check_choice, check_number
from daskbio.core.execution import RunOptions, memory_budget, operation
from daskbio.core.seeds import generator
from daskbio.motifs.results import along, motif_dataset, site_variables
from daskbio.motifs.settings import MOST_MOTIFS, SHORTEST
from daskbio.motifs.sites import Sites, concatenate
from daskbio.motifs.source import ALPHABETS
from daskbio.sequences.alphabets import DNA, Alphabet
from daskbio.sequences.dataset import assemble, text_array

_BYTES_PER_LETTER, _BYTES_PER_SEQUENCE = 4, 400
_LEVELS = 2**16
_LETTERS_AT_ONCE = 2**20


@operation
def simulate(
    sequences: int = 500,
    length: int = 100,
    *,
    motifs: int | str | Sequence[str] = 1,
    width: int = 10,
    occupancy: float = 0.5,
    copies: int = 1,
    conservation: float = 0.9,
    alphabet: str = "dna",
    gc: float = 0.5,
    seed: int = 0,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Plant motifs in sequences of independent letters; in DNA, on either strand.

    Parameters
    ----------
    sequences, length
        The number of sequences, and the letters in each.
    motifs
        How many random motifs to plant, which may be 0, or their consensuses. There N (X for
        protein) is a free column, as in ``"CGGNNNNNNNNNNNCCG"``.
    width
        Columns of a random motif.
    occupancy
        The chance that a sequence has sites of a motif.
    copies
        Sites in such a sequence. No two sites overlap.
    conservation
        The chance that a site has the consensus letter in a column.
    alphabet
        ``"dna"``, ``"rna"`` or ``"protein"``.
    gc
        Share of G and C in the background. Residues are equally frequent.
    seed
        Seed of all choices.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The sequences together with the true motifs and sites, named as `discover` names them.
        It serves as input to `discover` and as a database for `compare`.
    """
    check_choice("alphabet", alphabet, ALPHABETS)
    for name, count in (("sequences", sequences), ("length", length), ("copies", copies)):
        check_number(name, count, 1, whole=True)
    check_number("occupancy", occupancy, 0, 1)
    check_number("conservation", conservation, 0, 1)
    check_number("gc", gc, 0, 1, exclusive=True)
    needed = sequences * (length * _BYTES_PER_LETTER + copies * _BYTES_PER_SEQUENCE)
    if needed > memory_budget():
        raise LimitError(f"The simulation needs about {needed // 10**6:,} MB; simulate less.")
    kind, random = ALPHABETS[alphabet], generator(seed, "simulate")
    frequencies = np.array([1 - gc, gc, gc, 1 - gc]) / 2 if kind.is_nucleic else np.full(20, 0.05)
    patterns = _patterns(motifs, width, kind, random)
    if copies * sum(map(len, patterns)) > length:
        raise InputError(f"The sites of all motifs do not fit into {length:,} letters.")
    matrices = [_matrix(pattern, conservation, frequencies) for pattern in patterns]
    codes = _background(sequences * length, frequencies, random).reshape(sequences, length)
    sites = _plant(codes, matrices, frequencies, occupancy, copies, kind == DNA, random)
    letters = bytearray(codes).translate(kind.letters.encode().ljust(256))
    ids, lengths = text_array([f"seq{n + 1}" for n in range(sequences)]), np.full(sequences, length)
    result = motif_dataset(
        [f"planted_{number + 1}" for number in range(len(patterns))],
        [kind.decode(pattern) for pattern in patterns],
        matrices,
        np.bincount(sites.motifs, minlength=len(patterns)).tolist(),
        kind,
    )
    result.update(site_variables(sites, result, ids[sites.sequences], lengths))
    result.update(assemble(np.frombuffer(letters, np.uint8), lengths, {"id": ids}))
    result["background"] = along("symbol", frequencies)
    options = {"occupancy": occupancy, "copies": copies, "conservation": conservation, "gc": gc}
    result.attrs.update(
        analysis="simulate",
        strands=1 + (kind == DNA),
        dropped={},
        notes=[],
        options={**options, "seed": seed},
    )
    return result


def _patterns(
    motifs: int | str | Sequence[str], width: int, alphabet: Alphabet, random: np.random.Generator
) -> list[np.ndarray]:
    if not isinstance(motifs, Sequence):
        check_number("motifs", motifs, 0, MOST_MOTIFS, whole=True)
        check_number("width", width, SHORTEST, 100, whole=True)
        return list(random.integers(alphabet.unknown, size=(motifs, width)))
    patterns = []
    allowed = "ACGTUN" if alphabet.is_nucleic else alphabet.letters + "X"
    for word in [motifs] if isinstance(motifs, str) else motifs:
        if not word or set(word.upper()) - set(allowed):
            raise InputError(f"The motif {word!r} must consist of the letters {allowed}.")
        patterns.append(alphabet.encode(np.frombuffer(word.encode(), np.uint8)))
    return patterns


def _matrix(pattern: np.ndarray, conservation: float, frequencies: np.ndarray) -> np.ndarray:
    size = len(frequencies)
    fixed = np.where(np.eye(size, dtype=bool), conservation, (1 - conservation) / (size - 1))
    return np.vstack([fixed, frequencies])[pattern]


def _background(count: int, frequencies: np.ndarray, random: np.random.Generator) -> np.ndarray:
    quantiles = (np.arange(_LEVELS) + 0.5) / _LEVELS
    table = np.searchsorted(np.cumsum(frequencies), quantiles).astype(np.uint8)
    codes = np.empty(count, np.uint8)
    for part in np.split(codes, range(_LETTERS_AT_ONCE, count, _LETTERS_AT_ONCE)):
        table.take(random.integers(_LEVELS, size=len(part), dtype=np.uint16), out=part, mode="clip")
    return codes


def _plant(
    codes: np.ndarray,
    matrices: list[np.ndarray],
    frequencies: np.ndarray,
    occupancy: float,
    copies: int,
    is_two_stranded: bool,
    random: np.random.Generator,
) -> Sites:
    """Write sites into the rows of `codes`, in random order with random gaps between them."""
    widths = np.repeat([len(matrix) for matrix in matrices], copies).astype(np.int64)
    count, length = codes.shape
    gaps = random.integers(length - widths.sum() + 1, size=(count, len(widths)))
    order, starts = np.argsort(gaps, axis=1, kind="stable"), np.empty_like(gaps)
    np.put_along_axis(starts, order, np.cumsum(widths[order], axis=1) - widths[order], axis=1)
    starts, parts = (starts + gaps).reshape(count, len(matrices), copies), []
    for number, matrix in enumerate(matrices):
        rows = np.flatnonzero(random.random(count) < occupancy)
        places, rows, columns = (
            starts[rows, number].ravel(),
            rows.repeat(copies),
            np.arange(len(matrix)),
        )
        letters = np.zeros((len(rows), widths.max()), np.uint8)
        for column, chances in enumerate(matrix):
            letters[:, column] = random.choice(len(chances), len(rows), p=chances)
        site = letters[:, : len(matrix)]
        strands = random.integers(1 + is_two_stranded, size=len(rows), dtype=np.uint8)
        written = np.where(strands[:, None], 3 - site[:, ::-1], site)
        codes[rows[:, None], places[:, None] + columns] = written
        bits = np.log2(matrix[columns, site] / frequencies[site]).sum(axis=1).astype(np.float32)
        parts.append(Sites(np.full(len(rows), number), rows, places, strands, bits, letters))
    return concatenate(parts)
