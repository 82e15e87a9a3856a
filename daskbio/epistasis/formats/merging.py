"""Join studies of the same samples and different SNPs, such as one file per chromosome."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, listing
from daskbio.epistasis.calls import Genotypes, Source, Stacked
from daskbio.epistasis.dataset import ALLELES, from_arrays, texts, with_losses
from daskbio.epistasis.formats.spill import on_disk, source_of

_MOST_CALLS_HELD = 2**25


def merge(parts: Iterable[tuple[object, xr.Dataset]]) -> xr.Dataset:
    """Stack named studies. The first gives the order of the samples and their columns."""
    sources: list[Source] = []
    studies: dict[object, xr.Dataset] = {}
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
        sources.append(Genotypes.of(source).take(samples=[place[sample] for sample in ids]))
    snps = {
        column: np.concatenate([study[column].to_numpy() for study in studies.values()])
        for column in ("variant_id", "chrom", "position", *ALLELES)
    }
    merged = from_arrays(Stacked(sources).to_dask(), first["phenotype"], sample_id=ids, **snps)
    notes = [note for study in (*studies.values(), merged) for note in study.attrs["notes"]]
    dropped = sum((Counter(study.attrs["dropped"]) for study in studies.values()), Counter())
    along_snps = {name: merged[name].variable for name in (*snps, "genotype")}
    merged = first.drop_dims("variant").assign(along_snps).set_coords("variant_id")
    return with_losses(merged.assign_attrs(dropped={}, notes=[]), dropped, notes)
