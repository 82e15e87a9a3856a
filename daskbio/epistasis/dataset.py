"""The Dataset of a study."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from daskbio.core.errors import InputError, listing
from daskbio.core.table_layout import MISSING

MISSING_CALL = -1
UNKNOWN = -1
"""An unknown phenotype or position."""
ALLELES = ("counted_allele", "other_allele")

_REFSEQ = {"NC_000023": "X", "NC_000024": "Y", "NC_012920": "MT"}


def from_arrays(
    genotype: Any,
    phenotype: ArrayLike | None = None,
    *,
    variant_id: Iterable[object] | None = None,
    sample_id: Iterable[object] | None = None,
    chrom: Iterable[object] | None = None,
    position: ArrayLike | None = None,
    counted_allele: Iterable[object] | None = None,
    other_allele: Iterable[object] | None = None,
    covariates: ArrayLike | None = None,
    covariate_names: Iterable[object] | None = None,
    stratum: Iterable[object] | None = None,
) -> xr.Dataset:
    """Make a study from arrays.

    Parameters
    ----------
    genotype
        A numpy or Dask array, SNPs by samples: 0, 1 or 2 copies of either allele, or 0 and 1
        for haplotypes. A missing call is -1 or NaN.
    phenotype
        For each sample 1 (case), 0 (control), or -1 or NaN (unknown).
    variant_id, sample_id
        Names; by default ``snp1``, ``snp2``, ... and ``1``, ``2``, ...
    chrom, position
        Where each SNP lies, if known.
    counted_allele, other_allele
        The alleles of each SNP, if known.
    covariates
        Numbers, samples by covariates, with NaN where missing.
    covariate_names
        A name for each covariate.
    stratum
        A label for each sample, such as its population or study centre.

    Returns
    -------
    xarray.Dataset
        The study.
    """
    if not hasattr(genotype, "dask"):
        genotype = checked_calls(np.asarray(genotype))
    if genotype.ndim != 2:
        raise InputError(f"genotype must be a matrix of SNPs by samples; got {genotype.shape}.")
    snps, samples = genotype.shape
    classes = np.full(samples, UNKNOWN) if phenotype is None else np.asarray(phenotype)
    variables: dict[str, Any] = {
        "genotype": (("variant", "sample"), genotype),
        "phenotype": ("sample", checked_classes(classes)),
        "chrom": ("variant", _chromosomes([""] * snps if chrom is None else chrom)),
        "position": (
            "variant",
            np.full(snps, UNKNOWN) if position is None else np.asarray(position, np.int64),
        ),
    }
    for name, alleles in zip(ALLELES, (counted_allele, other_allele), strict=True):
        variables[name] = "variant", texts([""] * snps if alleles is None else alleles)
    names, notes = _distinct(_numbered("snp", snps) if variant_id is None else texts(variant_id))
    ids = _numbered("", samples) if sample_id is None else texts(sample_id)
    coordinates: dict[str, Any] = {"variant_id": ("variant", names), "sample_id": ("sample", ids)}
    if covariates is not None:
        values = np.asarray(covariates, np.float64)
        values = values.reshape(len(values), -1)
        variables["covariates"] = ("sample", "covariate"), values
        labels = _numbered("covariate", values.shape[1])
        coordinates["covariate"] = (
            "covariate",
            labels if covariate_names is None else texts(covariate_names),
        )
    if stratum is not None:
        variables["stratum"] = "sample", texts(stratum)
    try:
        study = xr.Dataset(_unconverted(variables), _unconverted(coordinates))
    except ValueError as error:
        raise InputError(
            f"The arrays do not fit a genotype matrix of {snps:,} SNPs (rows) by {samples:,} "
            f"samples (columns): {error}"
        ) from error
    if twice := repeated(ids):
        raise InputError(
            f"Sample ids must differ, but these occur twice: {listing(map(repr, twice))}."
        )
    return study.assign_attrs(dropped={}, notes=notes)


def checked_calls(calls: np.ndarray) -> np.ndarray:
    """Return calls as int8, or say which value is not a call."""
    return _small_codes(calls, 2, "A genotype must be 0, 1, 2, or -1 if missing")


def checked_classes(classes: np.ndarray) -> np.ndarray:
    """Return a phenotype as int8, or say which value is not a class."""
    return _small_codes(classes, 1, "A phenotype must be 1 (case), 0 (control) or -1 (unknown)")


def with_losses(
    study: xr.Dataset, dropped: Mapping[str, int] | None = None, notes: Sequence[str] = ()
) -> xr.Dataset:
    """Add to the study's counts of what was dropped, and to its notes."""
    counts = Counter(study.attrs.get("dropped", {})) + Counter(dropped)
    return study.assign_attrs(
        dropped={reason: int(count) for reason, count in counts.items()},
        notes=list(dict.fromkeys([*study.attrs.get("notes", []), *notes])),
    )


def without_note(study: xr.Dataset, start: str) -> xr.Dataset:
    """Remove the notes that start with these words, which a new choice has outdated."""
    notes = study.attrs.get("notes", [])
    return study.assign_attrs(notes=[note for note in notes if not note.startswith(start)])


def with_fields(study: xr.Dataset, fields: Mapping[str, Iterable[str]]) -> xr.Dataset:
    """Keep what a genotype file says of its samples, as text, for phenotypes and covariates."""
    if not fields:
        return study
    cells = np.stack([texts(column) for column in fields.values()], axis=1)
    study = study.assign(_unconverted({"fields": (("sample", "field"), cells)}))
    return study.assign_attrs(field_names=list(fields))


def fields_of(study: xr.Dataset) -> dict[str, np.ndarray]:
    """Return what `with_fields` kept."""
    if "fields" not in study:
        return {}
    return dict(zip(study.attrs["field_names"], study["fields"].to_numpy().T, strict=True))


def texts(values: Iterable[object]) -> np.ndarray:
    """Return an object array of strings."""
    items = np.asarray(values).tolist() if hasattr(values, "__array__") else values
    return np.array(list(map(str, items)), dtype=object)


def folded(name: str) -> str:
    """Reduce a name to what a reader sees, whatever its case and its encoding of accents."""
    return unicodedata.normalize("NFKC", name).casefold()


def repeated(names: Iterable[str]) -> list[str]:
    """Return the names that occur more than once."""
    return [name for name, count in Counter(names).items() if count > 1]


def _small_codes(values: np.ndarray, most: int, rule: str) -> np.ndarray:
    if values.dtype.kind not in "biuf":
        raise InputError(f"{rule}; got values of type {values.dtype}.")
    if values.dtype.kind == "f":
        values = np.where(np.isnan(values), -1, values)
    is_whole = values.dtype.kind != "f" or (values == np.round(values)).all()
    if values.size and not (is_whole and -1 <= values.min() <= values.max() <= most):
        raise InputError(f"{rule}; got {values[~np.isin(values, range(-1, most + 1))][0]}.")
    return values.astype(np.int8, copy=False)


def _unconverted(variables: Mapping[str, Any]) -> dict[str, xr.Variable]:
    # xarray would pass arrays of strings through pandas, which is slow and changes their type.
    return {
        name: xr.Variable(dims, values, fastpath=True) for name, (dims, values) in variables.items()
    }


def _numbered(prefix: str, count: int) -> np.ndarray:
    return texts(f"{prefix}{number}" for number in range(1, count + 1))


def _chromosomes(names: Iterable[object]) -> np.ndarray:
    written = texts(names)
    plain = {name: _chromosome(name) for name in set(written)}
    return texts(map(plain.__getitem__, written))


def _chromosome(name: str) -> str:
    """Give a chromosome one spelling, on which the filter of sex-linked SNPs depends."""
    short = name[3:] if name.lower().startswith("chr") else name
    if number := re.fullmatch(r"0*(\d+)(?:\.0+)?", short):
        short = number[1]
    if short.upper() in ("X", "Y", "XY", "M", "MT"):
        return short.upper()
    return "" if short.lower() in {"0", *MISSING} else _REFSEQ.get(short.partition(".")[0], short)


def _distinct(names: np.ndarray) -> tuple[np.ndarray, list[str]]:
    taken = set(names)
    if len(taken) == len(names):
        return names, []
    twice = repeated(names)
    seen: Counter[str] = Counter()
    for at, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}#{seen[name]}" in taken:
                seen[name] += 1
            names[at] = f"{name}#{seen[name]}"
    return names, [f"Repeated SNP ids got #2, #3, ... from their second use: {listing(twice)}."]
