"""Turn columns of text into numeric covariates and strata."""

from collections import Counter

import numpy as np

from daskbio.core.errors import InputError
from daskbio.core.table_layout import MISSING, THOUSANDS, is_number, name_key
from daskbio.epistasis.dataset import folded

MOST_LEVELS = 200

_MISSING_CODES = (-9, -99, -999, -9999)


def encode(
    name: str, cells: np.ndarray, origin: str, *, plink_codes: bool
) -> dict[str, np.ndarray]:
    """Return a column as one numeric covariate, or as an indicator for each level but one."""
    labels = levels(cells)
    sizes = Counter(labels[labels != ""])
    where = f"The covariate {name!r} of {origin}"
    if not sizes:
        raise InputError(f"{where} is missing for every sample.")
    words = [label for label in sizes if not is_number(label)]
    if 2 * sum(sizes[word] for word in words) < sizes.total():
        # Among numbers, "None" is a missing value; among words it may be a level.
        if stray := [word for word in words if word.lower() not in MISSING]:
            raise InputError(f"{where} holds numbers, but also {stray[0][:40]!r}.")
        values = _numbers(np.where([label in words for label in labels], "", labels), where)
        if plink_codes:
            values[values == _MISSING_CODES[0]] = np.nan
        lowest = np.nanmin(values[~np.isin(values, _MISSING_CODES)], initial=0)
        # A code that lies far below all measurements is none of them.
        values[np.isin(values, _MISSING_CODES) & (values < 2 * lowest)] = np.nan
        if plink_codes and name_key(name) == "sex" and {1, 2} <= set(values):
            values[values == 0] = np.nan
        return {name: values}
    labels = categories(cells)
    sizes = Counter(labels[labels != ""])
    if len(sizes) > MOST_LEVELS:
        raise InputError(
            f"{where} has {len(sizes):,} different labels; at most {MOST_LEVELS} are allowed. "
            "Choose the covariates with --covariate-columns."
        )
    # The commonest level is the baseline. A lone level stays, for the refit to report.
    ordered = sorted(sizes, key=lambda level: (-sizes[level], level))
    return {
        f"{name}={level}": np.where(labels == "", np.nan, labels == level)
        for level in ordered[1:] or ordered
    }


def levels(cells: np.ndarray) -> np.ndarray:
    """Give labels that differ only in case one spelling, and make missing ones empty."""
    first: dict[str, str] = dict.fromkeys(MISSING - {"none"}, "")
    return np.array([first.setdefault(folded(cell), cell) for cell in cells], object)


def categories(cells: np.ndarray) -> np.ndarray:
    """Return the `levels` of a column of labels, among which -9 is missing."""
    labels = levels(cells)
    return np.where(labels == "-9", "", labels)


def _numbers(cells: np.ndarray, where: str) -> np.ndarray:
    commas = [cell for cell in cells if "," in cell]
    if commas and (all(map(THOUSANDS.fullmatch, commas)) or any("." in cell for cell in cells)):
        raise InputError(
            f"{where} holds {commas[0]!r}, which could have a decimal comma or a thousands "
            "separator. Write numbers with a decimal point and no thousands separator."
        )
    return np.array([float(cell.replace(",", ".") or "nan") for cell in cells])
