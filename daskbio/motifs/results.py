"""The Datasets of motifs and of their sites."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from daskbio.core.stores import StoreKind
from daskbio.motifs.sites import Sites
from daskbio.motifs.source import ALPHABETS
from daskbio.sequences.alphabets import Alphabet
from daskbio.sequences.dataset import text_array

MOTIFS = StoreKind("motifs")
_AMBIGUOUS = {"AG": "R", "CT": "Y", "CG": "S", "AT": "W", "GT": "K", "AC": "M"}
_STRANDS = text_array(["+", "-"])


class Discovery(NamedTuple):
    """What either method finds, best motif first."""

    matrices: list[np.ndarray]
    log_ps: list[float]
    columns: Mapping[str, np.ndarray]
    """The method's own figures for each motif."""
    sites: Sites
    frequencies: np.ndarray
    test: str
    dropped: Mapping[str, int]
    notes: list[str]
    trace: Sequence[float] = ()


def consensus(matrix: np.ndarray, alphabet: Alphabet) -> str:
    """Return a letter for each column: IUPAC codes for bases, and x for a variable residue."""
    symbols = []
    for column in matrix:
        first, second = np.argsort(-column, kind="stable")[:2]
        if not alphabet.is_nucleic:
            symbols.append(alphabet.letters[first] if column[first] >= 0.3 else "x")
        elif column[first] > 0.5 and column[first] > 2 * column[second]:
            symbols.append(alphabet.letters[first])
        elif column[first] + column[second] > 0.75:
            symbols.append(_AMBIGUOUS["ACGT"[min(first, second)] + "ACGT"[max(first, second)]])
        else:
            symbols.append(alphabet.letters[first] if column[first] > 0.5 else "N")
    return "".join(symbols)


def along(dimension: str, values: Any) -> xr.Variable:
    """Label a one-dimensional array, without the look at each string that xarray would take."""
    return xr.Variable((dimension,), np.asarray(values), fastpath=True)


def motif_dataset(
    ids: Sequence[str],
    names: Sequence[str],
    matrices: Sequence[np.ndarray],
    sites: Sequence[float],
    alphabet: Alphabet,
) -> xr.Dataset:
    """Label matrices of probabilities, padding the narrower ones with NaN."""
    widths = np.array([len(matrix) for matrix in matrices], np.int64)
    padded = np.full((len(matrices), widths.max(initial=0), alphabet.unknown), np.nan)
    for row, matrix in zip(padded, matrices, strict=True):
        row[: len(matrix)] = matrix
    variables = {
        "probability": xr.Variable(("motif", "column", "symbol"), padded, fastpath=True),
        "name": along("motif", text_array(names)),
        "consensus": along("motif", text_array([consensus(m, alphabet) for m in matrices])),
        "width": along("motif", widths),
        "sites": along("motif", np.rint(sites).astype(np.int64)),
    }
    labels = {
        "motif": along("motif", text_array(ids)),
        "symbol": along("symbol", text_array(list(alphabet.letters))),
    }
    return xr.Dataset(variables, labels, {"alphabet": alphabet.name})


def alphabet_of(motifs: xr.Dataset) -> Alphabet:
    """Return the alphabet of a Dataset of motifs."""
    return ALPHABETS[motifs.attrs["alphabet"].lower()]


def matrices_of(motifs: xr.Dataset) -> list[np.ndarray]:
    """Return the matrices of a Dataset of motifs, without their padding."""
    widths, padded = motifs["width"].to_numpy(), motifs["probability"].to_numpy()
    return [matrix[:width] for matrix, width in zip(padded, widths, strict=True)]


def bare(motifs: xr.Dataset) -> xr.Dataset:
    """Return the motifs of a result alone."""
    labels = (motifs[name].to_numpy().tolist() for name in ("motif", "name", "sites"))
    ids, names, sites = labels
    return motif_dataset(ids, names, matrices_of(motifs), sites, alphabet_of(motifs))


def is_uniform(matrix: np.ndarray) -> bool:
    """Tell whether a matrix prefers no letter anywhere."""
    return bool(np.ptp(matrix) < 1e-5)


def site_variables(
    sites: Sites, motifs: xr.Dataset, names: np.ndarray, lengths: np.ndarray
) -> dict[str, xr.Variable]:
    """Label sites, given the name of each one's sequence and the lengths of all sequences."""
    columns = {
        "site_motif": motifs["motif"].to_numpy().astype(object)[sites.motifs],
        "site_sequence": names,
        "site_start": sites.starts,
        "site_end": sites.starts + motifs["width"].to_numpy()[sites.motifs],
        "site_strand": _STRANDS[sites.strands],
        "site_score": sites.scores,
        "site_sequence_index": sites.sequences,
        "site_sequence_length": lengths[sites.sequences],
    }
    letters = xr.Variable(("site", "column"), sites.letters, fastpath=True)
    return {name: along("site", values) for name, values in columns.items()} | {
        "site_letters": letters
    }


def notes_on_names(result: xr.Dataset) -> list[str]:
    """Say so if sites lie in different sequences of the same name."""
    _, rows = np.unique(result["site_sequence_index"].to_numpy(), return_index=True)
    if len(set(result["site_sequence"].to_numpy()[rows].tolist())) == len(rows):
        return []
    return ["Some sequences share a name; the column sequence_index tells them apart."]
