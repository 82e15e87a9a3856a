"""Join studies of the same samples and different SNPs, such as one file per chromosome."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, listing
from daskbio.core.table_layout import name_key
from daskbio.epistasis.calls import Genotypes, Source, Stacked
from daskbio.epistasis.dataset import (
    ALLELES,
    fields_of,
    from_arrays,
    texts,
    with_fields,
    with_losses,
)
from daskbio.epistasis.formats.columns import PHENOTYPE_NAMES
from daskbio.epistasis.formats.spellings import is_blank
from daskbio.epistasis.formats.spill import on_disk, source_of

_MOST_CALLS_HELD = 2**25


def merge(parts: Iterable[tuple[object, xr.Dataset]]) -> xr.Dataset:
    """Stack named studies. The first gives the order of the samples."""
    sources: list[Source] = []
    studies: dict[object, xr.Dataset] = {}
    fields: dict[str, np.ndarray] = {}
    classes = None
    for name, study in parts:
        source = source_of(study)
        studies[name] = study.drop_vars("genotype")
        first_name, first = next(iter(studies.items()))
        if sum(part.__sizeof__() for part in [*sources, source]) > _MOST_CALLS_HELD:
            source = on_disk(source)
        place = {sample: at for at, sample in enumerate(texts(study["sample_id"]))}
        ids = texts(first["sample_id"])
        if odd := place.keys() ^ set(ids):
            raise InputError(
                f"{name} and {first_name} must hold the same samples, but {len(odd):,} are in "
                f"only one of them: {listing(sorted(odd))}."
            )
        if study.attrs.get("no_ids"):
            raise InputError(f"{name} has no sample ids, so it cannot be joined to other files.")
        order = np.array([place[sample] for sample in ids])
        sources.append(Genotypes.of(source).take(samples=order))
        _pool_fields(name, ids, fields, {n: c[order] for n, c in fields_of(study).items()})
        own = study["phenotype"].to_numpy()[order]
        classes = own if classes is None else np.where(classes < 0, own, classes)
        _check_classes(name, ids[(classes != own) & (own >= 0)])
    snps = {
        column: np.concatenate([study[column].to_numpy() for study in studies.values()])
        for column in ("variant_id", "chrom", "position", *ALLELES)
    }
    merged = from_arrays(Stacked(sources).to_dask(), classes, sample_id=ids, **snps)
    notes = [note for study in (*studies.values(), merged) for note in study.attrs["notes"]]
    dropped = sum((Counter(study.attrs["dropped"]) for study in studies.values()), Counter())
    joined = {name: merged[name].variable for name in (*snps, "genotype", "phenotype")}
    merged = first.drop_dims(["variant", "field"], errors="ignore").assign(joined)
    merged = with_fields(merged.set_coords("variant_id"), fields)
    has_plink_codes = any(study.attrs.get("plink_codes") for study in studies.values())
    merged = merged.assign_attrs(dropped={}, notes=[], plink_codes=has_plink_codes)
    return with_losses(merged, dropped, notes)


def _pool_fields(
    name: object, ids: np.ndarray, fields: dict[str, np.ndarray], own: dict[str, np.ndarray]
) -> None:
    """Add a file's columns about samples to `fields`, and fill the gaps in those it shares."""
    spelt = {name_key(column): column for column in fields}
    for written, cells in own.items():
        column = spelt.get(name_key(written), written)
        known = fields.setdefault(column, cells)
        odd = np.flatnonzero(known != cells)
        odd = odd[~_are_unset(cells[odd])]
        is_gap = _are_unset(known[odd])
        known[odd[is_gap]] = cells[odd[is_gap]]
        if name_key(column) in map(name_key, PHENOTYPE_NAMES):
            _check_classes(name, ids[odd[~is_gap]])


def _are_unset(cells: np.ndarray) -> np.ndarray:
    return np.array([is_blank(cell) or cell == "-9" for cell in cells], bool)


def _check_classes(name: object, disputed: np.ndarray) -> None:
    if len(disputed):
        raise InputError(
            f"{name} and the files before it disagree on the phenotype of {listing(disputed, 3)} "
            f"({len(disputed):,} in all). Make them agree."
        )
