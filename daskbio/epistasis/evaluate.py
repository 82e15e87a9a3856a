"""The statistics of SNP sets that the user names."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, listing
from daskbio.core.execution import RunOptions, operation
from daskbio.core.files import PathLike
from daskbio.epistasis.correction import MOST_ORDER
from daskbio.epistasis.filters import apply_filters
from daskbio.epistasis.reading import StudyLike, as_dataset
from daskbio.epistasis.statistics import association_tests, interaction_tests
from daskbio.epistasis.study import prepare


@operation
def evaluate(
    genotypes: StudyLike,
    sets: Sequence[Sequence[str]],
    *,
    phenotype: PathLike | None = None,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Test the genotype tables of named SNP sets, with no correction and no refit.

    Parameters
    ----------
    genotypes
        A study, or files that `read` takes.
    sets
        Sets of one size, from 1 to 5 SNP ids each.
    phenotype
        As for `read`.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        Along ``set``: the ``table`` and its sample count ``n``; the interaction test
        (``statistic``, ``df``, ``p``); and the association tests (``x2``, ``g``,
        ``association_df``, ``association_p``).
    """
    sizes = {0 if isinstance(ids, str) or len(set(ids)) < len(ids) else len(ids) for ids in sets}
    if len(sizes) != 1 or not 1 <= min(sizes) <= MOST_ORDER:
        raise InputError(
            f"sets must be lists of one size, each of 1 to {MOST_ORDER} different SNP ids, "
            "such as [['rs1', 'rs2']]."
        )
    dataset = as_dataset(genotypes, phenotype=phenotype)
    panel = apply_filters(dataset, min_maf=0, min_call_rate=0, all_chromosomes=True)
    places = {name: place for place, name in enumerate(panel.variant_id)}
    if unknown := [name for ids in sets for name in ids if name not in places]:
        raise InputError(f"These SNPs are not in the study, or do not vary: {listing(unknown)}.")
    members = np.array([[places[name] for name in ids] for ids in sets])
    snps, rows = np.unique(members, return_inverse=True)
    with prepare(panel.take(snps)) as study:
        tables = study.tables(rows.reshape(members.shape))
    interaction, association = interaction_tests(tables), association_tests(tables)
    columns = {
        "n": tables.sum(axis=(1, 2)),
        "statistic": interaction.statistic,
        "df": interaction.df,
        "p": np.exp(interaction.log_p),
        "x2": association.x2,
        "g": association.g,
        "association_df": association.df,
        "association_p": np.exp(association.log_p),
    }
    return xr.Dataset(
        {
            "snp": (("set", "member"), panel.variant_id[members]),
            **{name: ("set", column) for name, column in columns.items()},
            "table": (("set", "status", "cell"), tables),
        }
    )
