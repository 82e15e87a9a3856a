"""Interactions between SNPs in case-control studies.

A study is a Dataset with ``genotype`` (dimensions ``variant`` and ``sample``: 0, 1 or 2 copies
of an allele, -1 if missing), ``phenotype`` (1 case, 0 control, -1 unknown), ``chrom``,
``position``, ``counted_allele`` and ``other_allele``, the coordinates ``variant_id`` and
``sample_id``, and optionally ``covariates`` and ``stratum``.
"""

from typing import TYPE_CHECKING

from daskbio.core.lazy import export_on_demand

if TYPE_CHECKING:
    from . import pacoifs as pacoifs
    from . import plot as plot
    from .dataset import from_arrays as from_arrays
    from .evaluate import evaluate as evaluate
    from .filters import filter_snps as filter_snps
    from .formats.bed import write_bed as write_bed
    from .output import save as save
    from .penetrance import marchini as marchini
    from .reading import convert as convert
    from .reading import read as read
    from .scan import scan as scan
    from .search import search as search
    from .simulate import simulate as simulate
    from .tables import tables as tables

export_on_demand(__name__)
