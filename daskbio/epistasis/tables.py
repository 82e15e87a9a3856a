"""The two tables of a result."""

import pandas as pd
import xarray as xr

KINDS = ("interaction", "association")

_FIRST_COLUMNS = ("n", "statistic", "df", "p", "p_adjusted", "significant")


def tables(result: xr.Dataset) -> dict[str, pd.DataFrame]:
    """Return the tables of a result, as its folder holds them.

    Parameters
    ----------
    result
        From `scan` or `search`.

    Returns
    -------
    dict of pandas.DataFrame
        ``"interactions"`` and ``"associations"``: a row for each set of SNPs, best first.
    """
    return {f"{kind}s": to_table(result, kind) for kind in KINDS}


def to_table(result: xr.Dataset, kind: str = "interaction") -> pd.DataFrame:
    """Return the rows of a result for one kind of test."""
    members = result[f"{kind}_snp"].to_numpy().T
    columns = {
        str(name).removeprefix(f"{kind}_"): variable.to_numpy()
        for name, variable in result.data_vars.items()
        if variable.dims == (kind,)
    }
    snps = {f"snp{number}": ids for number, ids in enumerate(members, 1)}
    return pd.DataFrame(snps | {name: columns[name] for name in _FIRST_COLUMNS} | columns)
