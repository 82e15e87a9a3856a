"""Results as data frames."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from daskbio.motifs.results import alphabet_of

_MOTIF_COLUMNS = (
    "motif", "consensus", "width", "sites", "p", "significant",
    "evidence", "model", "kind", "gain", "weight",
)  # fmt: skip
_SITE_COLUMNS = ("motif", "sequence", "start", "end", "strand", "score", "p", "q")
_SEQUENCE_COLUMNS = ("sequence_index", "sequence_length")
_ROWS_PER_PART = 100_000


def tables(result: xr.Dataset) -> dict[str, pd.DataFrame]:
    """Return the tables of a result, as its folder holds them.

    Parameters
    ----------
    result
        From `discover`, `scan`, `compare`, `simulate` or `read_motifs`.

    Returns
    -------
    dict of pandas.DataFrame
        ``"motifs"``, and ``"sites"`` and ``"matches"`` where the result has them.
    """
    frames = {"motifs": motif_table(result)}
    if "site" in result.dims:
        frames["sites"] = pd.concat(site_tables(result), ignore_index=True)
    if "match" in result.dims:
        frames["matches"] = match_table(result)
    return frames


def motif_table(result: xr.Dataset) -> pd.DataFrame:
    """Return one row for each motif."""
    known = "motif", "name", "consensus", "width", "hits" if "hits" in result else "sites"
    names = _MOTIF_COLUMNS if "p" in result else known
    return pd.DataFrame({name: result[name].to_numpy() for name in names if name in result})


def match_table(result: xr.Dataset) -> pd.DataFrame:
    """Return one row for each match to the database."""
    names = [str(name) for name in result.data_vars if str(name).startswith("match_")]
    return pd.DataFrame({name.removeprefix("match_"): result[name].to_numpy() for name in names})


def site_tables(result: xr.Dataset) -> Iterator[pd.DataFrame]:
    """Yield the table of sites in parts, at least one."""
    arrays = {
        name: result.variables[f"site_{name}"].to_numpy()
        for name in (*_SITE_COLUMNS, "letters", *_SEQUENCE_COLUMNS)
        if f"site_{name}" in result
    }
    symbols = np.frombuffer(alphabet_of(result).letters.encode(), np.uint8)
    for first in range(0, max(result.sizes["site"], 1), _ROWS_PER_PART):
        part = {name: values[first : first + _ROWS_PER_PART] for name, values in arrays.items()}
        part["score"] = part["score"].astype(float).round(3)
        part["letters"] = _spelled(symbols[part["letters"]], part["end"] - part["start"])
        yield pd.DataFrame(part)


def _spelled(letters: np.ndarray, widths: np.ndarray) -> np.ndarray:
    columns = max(letters.shape[1], 1)
    padded = np.zeros((len(letters), columns), np.uint32)
    padded[:, : letters.shape[1]] = letters * (np.arange(letters.shape[1]) < widths[:, None])
    return padded.view(f"U{columns}")[:, 0].astype(object)
