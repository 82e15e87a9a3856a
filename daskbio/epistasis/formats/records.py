"""VCF's model of a variant, shared by VCF, BCF, VCF Zarr and pgen: each ALT becomes a SNP."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike
from daskbio.epistasis.dataset import from_arrays, texts, with_losses
from daskbio.epistasis.formats.pedigree import snp_keywords
from daskbio.epistasis.formats.spellings import PARTLY_MISSING
from daskbio.epistasis.formats.spill import gather_snps
from daskbio.epistasis.kernels.calls import count_copies, count_odd_calls

HAPLOID_PADDING = -2
NO_CALLS = "records without a GT field"


@dataclass
class Records:
    """The fixed columns of some records."""

    chroms: list[str] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)
    alternates: list[list[str]] = field(default_factory=list)

    def add(
        self, chrom: str, position: int, name: str, reference: str, alternates: list[str]
    ) -> None:
        """Add a record."""
        self.chroms.append(chrom)
        self.positions.append(position)
        self.ids.append(name)
        self.references.append(reference)
        self.alternates.append(alternates)

    def split(self, start: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Return each SNP's record, counted from `start`, and the allele that it counts."""
        sizes = np.array([max(1, len(listed)) for listed in self.alternates[start:]], np.int64)
        records = np.repeat(np.arange(len(sizes)), sizes)
        return records, np.arange(1, len(records) + 1) - (np.cumsum(sizes) - sizes)[records]

    def snp_keywords(self) -> dict[str, Any]:
        """Return the SNP keywords of `from_arrays`; a split record's ids end in their ALT."""
        whole = snp_keywords(self.chroms, self.ids, np.array(self.positions, np.float64))
        records, _ = self.split()
        whole["other_allele"] = self.references
        snps = {name: np.asarray(column, object)[records] for name, column in whole.items()}
        snps["counted_allele"] = texts(a for listed in self.alternates for a in listed or [""])
        is_split = np.bincount(records)[records] > 1
        snps["variant_id"][is_split] += ":" + snps["counted_allele"][is_split]
        snps["other_allele"][is_split] = "other"
        return snps

    def notes(self) -> list[str]:
        """Say how many records were split."""
        if count := sum(len(listed) > 1 for listed in self.alternates):
            return [f"Split {count:,} multi-allelic records into one SNP for each ALT allele."]
        return []


def copies(alleles: np.ndarray, records: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Return calls from records of two allele numbers per sample."""
    calls = np.empty((len(records), alleles.shape[1] // 2), np.int8)
    count_copies(alleles, records, counted.astype(np.int8), calls)
    return calls


def streamed_study(
    path: PathLike,
    samples: Sequence[str],
    records: Records,
    blocks: Iterable[np.ndarray],
    dropped: Counter[str],
) -> xr.Dataset:
    """Make a study from blocks of allele numbers, whose reader adds to `records` as it goes."""
    if not len(samples):
        raise InputError(f"{path} has no samples: it lists sites without genotypes.")
    haploid = 0

    def calls() -> Iterator[np.ndarray]:
        nonlocal haploid
        for alleles in blocks:
            first = len(records.ids) - len(alleles)
            _check_alleles(path, alleles, records, first)
            single, partial = count_odd_calls(alleles.ravel())
            haploid += single
            dropped[PARTLY_MISSING] += partial
            yield copies(alleles, *records.split(first))

    genotype = gather_snps(calls())
    if not records.ids:
        raise InputError(f"{path} has no record with genotypes (a GT field).")
    notes = records.notes()
    if haploid:
        notes.append(f"Counted {haploid:,} haploid calls as homozygous.")
    study = from_arrays(genotype, sample_id=samples, **records.snp_keywords())
    return with_losses(study, dropped, notes)


def _check_alleles(path: PathLike, alleles: np.ndarray, records: Records, first: int) -> None:
    listed = list(map(len, records.alternates[first:]))
    if len(beyond := np.flatnonzero(alleles.max(axis=1) > listed)):
        at = first + beyond[0]
        raise InputError(
            f"{path}: a call at {records.chroms[at]}:{records.positions[at]} has an allele that "
            "the record's ALT does not list."
        )
