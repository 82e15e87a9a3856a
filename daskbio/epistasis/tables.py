"""The two tables of a result."""

import pandas as pd
import xarray as xr

from daskbio.core.errors import check_choice

KINDS = ("interaction", "association")

_FIRST_COLUMNS = ("n", "statistic", "df", "p", "p_adjusted", "significant")


def to_table(result: xr.Dataset, kind: str = "interaction") -> pd.DataFrame:
    """Return the rows of interactions.tsv or associations.tsv.

    Parameters
    ----------
    result
        From `scan` or `search`.
    kind
        ``"interaction"`` or ``"association"``.

    Returns
    -------
    pandas.DataFrame
        One row for each set of SNPs, best first.
    """
    check_choice("kind", kind, KINDS)
    members = result[f"{kind}_snp"].to_numpy().T
    columns = {
        str(name).removeprefix(f"{kind}_"): variable.to_numpy()
        for name, variable in result.data_vars.items()
        if variable.dims == (kind,)
    }
    snps = {f"snp{number}": ids for number, ids in enumerate(members, 1)}
    return pd.DataFrame(snps | {name: columns[name] for name in _FIRST_COLUMNS} | columns)
