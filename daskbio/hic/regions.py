"""Chromosome names as people write them, and regions such as ``chr21:20M-30M``."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from daskbio.core.errors import InputError, listing

UNNAMED = "unnamed"
"""The chromosome of a map whose file gives none."""

_POSITION = r"\s*(\d[\d,_]*(?:\.\d+)?)\s*([kmg]?)(?:bp?)?\s*"
_RANGE = re.compile(rf"(.+):{_POSITION}-(?:{_POSITION})?", re.IGNORECASE)
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_NAMES_LISTED = 40


def chromosome_key(name: str) -> str:
    """Reduce a name to what counts: ``chr01``, ``Chr1`` and ``1`` are one chromosome."""
    key = re.sub(r"^chr_?|^0+(?=\d)", "", unicodedata.normalize("NFC", name).strip().casefold())
    return "m" if key in ("mt", "mito") else key.lstrip("0") or key


def natural_order(names: Iterable[str]) -> list[str]:
    """Sort names so that chr2 comes before chr10."""
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name.lower()))


def parse_size(text: str) -> int:
    """Read a number of bases such as ``25000``, ``25,000`` or ``25kb``."""
    if not (match := re.fullmatch(_POSITION, text, re.IGNORECASE)):
        raise InputError(f"{text!r} is not a number of bases, such as 25000 or 25kb.")
    return _bases(*match.groups())


def region_name(region: str) -> str:
    """Return the chromosome of a region of one chromosome."""
    match = _RANGE.fullmatch(region)
    name = (match[1] if match else region).strip()
    if "," in name:
        raise InputError(
            f"The map names no chromosomes, so the region can be only one, not {name}."
        )
    return name


def select_bins(bins: pd.DataFrame, region: str | None) -> np.ndarray:
    """Mark the bins that overlap a range, a chromosome, or several with commas between."""
    if region is None:
        return np.ones(len(bins), bool)
    names = list(bins["chrom"].unique())
    match = None if region in names else _RANGE.fullmatch(region)
    wanted = [match[1]] if match else [region] if region in names else region.split(",")
    chosen = bins["chrom"].isin([_find(name.strip(), names) for name in wanted]).to_numpy()
    if match is None:
        return chosen
    start, end = bins["start"].to_numpy(), bins["end"].to_numpy()
    first, last = _bases(match[2], match[3]), _bases(match[4], match[5]) if match[4] else np.inf
    inside = chosen & (end > first) & (start < last)
    if first >= last or not inside.any():
        span = f"{start[chosen].min():,} to {end[chosen].max():,}"
        raise InputError(f"The region {region} holds no bins. {match[1]} runs from {span}.")
    return inside


def _bases(number: str, unit: str) -> int:
    return round(float(re.sub("[,_]", "", number[:30])) * _UNITS[unit.lower()])


def _find(wanted: str, names: list[str]) -> str:
    if wanted in names:
        return wanted
    found = [name for name in names if chromosome_key(name) == chromosome_key(wanted)]
    if len(found) != 1:
        raise InputError(
            f"There is no chromosome {wanted!r}. The map has {listing(names, _NAMES_LISTED)}."
        )
    return found[0]
