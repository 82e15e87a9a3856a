"""Quality filters, and the panel of SNPs and samples that passes them."""

import dataclasses
from dataclasses import dataclass
from typing import Self, Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, check_number
from daskbio.core.execution import RunOptions, operation
from daskbio.core.tasks import collect_tasks, load
from daskbio.epistasis.calls import BLOCK_CALLS, Genotypes, Selection, Source, snp_blocks
from daskbio.epistasis.dataset import ALLELES, checked_classes, texts
from daskbio.epistasis.formats.spill import source_of
from daskbio.epistasis.kernels.calls import count_genotypes
from daskbio.epistasis.reading import StudyLike, as_dataset

_NOT_AUTOSOMES = ("X", "Y", "M", "MT")
_PLINK_NOT_AUTOSOMES = ("23", "24", "26")
_PLINK_LAST_CODE = 26


@dataclass(frozen=True, eq=False)
class Panel:
    """The SNPs that passed the filters and the samples of known class, both in file order."""

    genotypes: Genotypes
    """Counts of the minor allele."""
    is_case: np.ndarray
    counts: np.ndarray
    """By SNP, class (control, case) and genotype (0, 1, 2, missing)."""
    variant_id: np.ndarray
    chrom: np.ndarray
    position: np.ndarray
    minor_allele: np.ndarray
    major_allele: np.ndarray
    covariates: np.ndarray
    """Samples by covariates, NaN where missing; it may have no columns."""
    covariate_names: list[str]
    stratum: np.ndarray | None
    """A code from 0 for each sample."""
    dropped: dict[str, int]
    notes: list[str]

    @property
    def ploidy(self) -> int:
        """The highest genotype: 2, or 1 for haplotypes."""
        return self.genotypes.ploidy

    @property
    def strata(self) -> np.ndarray:
        """An indicator column for each stratum but the first."""
        codes = np.zeros(len(self.is_case), int) if self.stratum is None else self.stratum
        return (codes[:, None] == np.arange(1, codes.max() + 1)).astype(np.float64)

    def take(self, snps: Selection) -> Self:
        """Return the panel of some of these SNPs."""
        return dataclasses.replace(
            self,
            genotypes=self.genotypes.take(snps),
            counts=self.counts[snps],
            variant_id=self.variant_id[snps],
            chrom=self.chrom[snps],
            position=self.position[snps],
            minor_allele=self.minor_allele[snps],
            major_allele=self.major_allele[snps],
        )


@operation
def filter_snps(
    genotypes: StudyLike,
    *,
    min_maf: float = 0.05,
    min_call_rate: float = 0.8,
    all_chromosomes: bool = False,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Apply the quality filters that `scan` and `search` start with.

    Parameters
    ----------
    genotypes
        A study, or anything that `read` takes.
    min_maf, min_call_rate
        The least minor allele frequency and share of calls, among samples of known class.
    all_chromosomes
        Keep SNPs on X, Y and the mitochondria.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The SNPs that pass and the samples of known class, with genotypes that count the minor
        allele, ``genotype_counts`` (by ``status``, control or case, and ``call``: 0, 1, 2 or
        missing), and the losses by reason in the attribute ``dropped``.
    """
    study = as_dataset(genotypes)
    panel = apply_filters(
        study, min_maf=min_maf, min_call_rate=min_call_rate, all_chromosomes=all_chromosomes
    )
    return panel_as_study(study, panel)


def panel_as_study(study: xr.Dataset, panel: Panel) -> xr.Dataset:
    """Reduce a study to the SNPs and samples of one of its panels."""
    calls = panel.genotypes
    kept = study.drop_vars("genotype").isel(variant=calls.snps, sample=calls.samples)
    return kept.assign(
        genotype=(("variant", "sample"), calls.load_if_small()),
        counted_allele=kept["counted_allele"].copy(data=panel.minor_allele),
        other_allele=kept["other_allele"].copy(data=panel.major_allele),
        genotype_counts=(("variant", "status", "call"), panel.counts),
    ).assign_attrs(dropped=panel.dropped, notes=panel.notes)


def apply_filters(
    study: xr.Dataset,
    *,
    min_maf: float = 0.05,
    min_call_rate: float = 0.8,
    all_chromosomes: bool = False,
) -> Panel:
    """Drop samples of unknown class and SNPs that cannot be tested well, counting each reason."""
    check_number("min_maf", min_maf, 0, 0.5)
    check_number("min_call_rate", min_call_rate, 0, 1)
    classes, dropped = _known_classes(study)
    samples = np.flatnonzero(classes >= 0)
    source = source_of(study)
    counts = genotype_counts(source, classes)
    totals = counts.sum(axis=1)
    ploidy = 2 if totals[:, 2].any() else 1
    called, copies = totals[:, :3].sum(axis=1), totals[:, 1] + 2 * totals[:, 2]
    minor = np.minimum(copies, ploidy * called - copies)
    chrom = texts(_values(study, "chrom"))
    failures = {
        "SNPs on X, Y or mitochondria (--all-chromosomes keeps them)": (
            _is_sex_linked(chrom) & (not all_chromosomes)
        ),
        "SNPs never called": called == 0,
        "monomorphic SNPs": totals[:, :3].max(axis=1) == called,
        f"SNPs with call rate below {min_call_rate:g}": called / len(samples) < min_call_rate,
        f"SNPs with MAF below {min_maf:g}": minor / np.maximum(ploidy * called, 1) < min_maf,
    }
    is_kept = np.ones(len(counts), bool)
    for reason, fails in failures.items():
        dropped[reason] = int((fails & is_kept).sum())
        is_kept &= ~fails
    dropped = {reason: count for reason, count in dropped.items() if count}
    if not is_kept.any():
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in dropped.items())
        raise InputError(f"No SNP passes the filters. Dropped: {reasons}.")

    is_flipped = minor < copies
    counts[is_flipped, :, : ploidy + 1] = counts[is_flipped, :, ploidy::-1]
    notes = list(study.attrs.get("notes", []))
    if ploidy == 1:
        notes.append("No genotype is 2, so the calls were taken as haplotypes.")
    covariates, covariate_names = _covariates(study)
    notes += _note_gaps(covariates[samples], covariate_names)
    stratum = None
    if "stratum" in study:
        stratum = np.unique(texts(_values(study, "stratum"))[samples], return_inverse=True)[1]
    counted, other = (texts(_values(study, name)) for name in ALLELES)
    whole = Panel(
        Genotypes(source, np.arange(len(counts)), samples, is_flipped, ploidy),
        classes[samples] == 1,
        counts,
        texts(_values(study, "variant_id")),
        chrom,
        _values(study, "position").astype(np.int64),
        np.where(is_flipped, other, counted),
        np.where(is_flipped, counted, other),
        covariates[samples],
        covariate_names,
        stratum,
        dropped,
        notes,
    )
    return whole.take(np.flatnonzero(is_kept))


def genotype_counts(source: Source, classes: np.ndarray) -> np.ndarray:
    """Count by SNP, class (control, case) and genotype (0, 1, 2, missing), as tasks."""
    blocks = snp_blocks(source.shape)
    label = "Counting genotypes" if len(blocks) > 8 else None
    counts = np.concatenate(
        collect_tasks(
            _count_block,
            blocks,
            source,
            classes,
            step="filters",
            label=label,
            task_bytes=3 * BLOCK_CALLS,
        )
    )
    if (counts.sum(axis=(1, 2)) != (classes >= 0).sum()).any():
        raise InputError("A genotype must be 0, 1, 2, or -1 if missing; the study has others.")
    return counts


def _count_block(snps: slice, source: Source, classes: np.ndarray) -> np.ndarray:
    calls = source.read(snps)
    counts = np.zeros((len(calls), 2, 4), np.int64)
    count_genotypes(calls, classes.copy(), counts)
    return counts


def _known_classes(study: xr.Dataset) -> tuple[np.ndarray, dict[str, int]]:
    classes = checked_classes(_values(study, "phenotype")).copy()
    if (classes < 0).all():
        raise InputError(
            study.attrs.get("phenotype_problem")
            or "No sample has a phenotype. Give a table of sample ids and classes with "
            "--phenotype, or name the genotype table's own column with --phenotype-column."
        )
    dropped = {**study.attrs.get("dropped", {}), "samples without a phenotype": (classes < 0).sum()}
    if "stratum" in study:
        is_unplaced = (texts(_values(study, "stratum")) == "") & (classes >= 0)
        dropped["samples without a stratum"] = is_unplaced.sum()
        classes[is_unplaced] = -1
    cases, controls = int((classes == 1).sum()), int((classes == 0).sum())
    if not (cases and controls):
        raise InputError(
            f"The phenotype has only one class: {cases:,} cases and {controls:,} controls. "
            "Both are needed."
        )
    return classes, {reason: int(count) for reason, count in dropped.items()}


def _covariates(study: xr.Dataset) -> tuple[np.ndarray, list[str]]:
    if "covariates" not in study:
        return np.empty((study.sizes["sample"], 0)), []
    values = np.asarray(load(study["covariates"].transpose("sample", ...).data), np.float64)
    if np.isinf(values).any():
        raise InputError("A covariate has an infinite value. Write a missing one as NA.")
    return values, list(texts(study["covariate"]))


def _note_gaps(covariates: np.ndarray, names: list[str]) -> list[str]:
    """Warn if the refits, which need every covariate, lose over a tenth of the samples."""
    gaps = np.isnan(covariates)
    complete = int((~gaps.any(axis=1)).sum())
    if complete >= 0.9 * len(gaps):
        return []
    return [
        f"Only {complete:,} of {len(gaps):,} samples have every covariate; "
        f"{names[gaps.sum(axis=0).argmax()]} is missing most often. The refits use only these, so "
        "true interactions may not be significant."
    ]


def _is_sex_linked(chrom: np.ndarray) -> np.ndarray:
    """Mark SNPs whose genotypes reveal sex, so that a risk by sex would look like epistasis."""
    names = set(chrom)
    # Higher numbers show a species in which 23 to 26 are ordinary chromosomes.
    is_human = not any(name.isdecimal() and int(name) > _PLINK_LAST_CODE for name in names)
    linked = names & {*_NOT_AUTOSOMES, *(_PLINK_NOT_AUTOSOMES if is_human else ())}
    return np.fromiter(map(linked.__contains__, chrom), bool, len(chrom))


def _values(study: xr.Dataset, name: str) -> np.ndarray:
    return np.asarray(load(study[name].data))
