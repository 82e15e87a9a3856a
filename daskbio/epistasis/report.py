"""The sections of report.html."""

import numpy as np
import pandas as pd
import xarray as xr

from daskbio.core.report import Section
from daskbio.epistasis import plot

_MOST_RISK_TABLES = 24
_LEAST_ROWS = 10
_SHOWN = {
    "interaction": ("n", "statistic", "df", "p", "p_adjusted", "significant", "clump", "linked"),
    "association": ("n", "statistic", "df", "gain", "test", "p_adjusted", "significant", "clump"),
}


def sections(result: xr.Dataset, tables: dict[str, pd.DataFrame]) -> list[Section]:
    """Build the report from a result and its two tables."""
    hits = _hits_by_clump(tables["interaction"])
    drawn = hits[:_MOST_RISK_TABLES] if len(hits) else np.arange(result.sizes["interaction"])[:1]
    risks = [plot.risk_table(result, int(row)) for row in drawn]
    reading = (
        "A risk table gives cases : controls for each genotype (or count of minor alleles), "
        "coloured by the odds against those of the whole study."
    )
    found = [
        Section(
            "Where the interactions lie",
            "Each point joins two SNPs of a listed set. Beside the map is the best set"
            f"{'' if len(hits) else ', which is not significant'}. {reading}",
            [plot.genome_map(result), *risks[:1]],
        ),
        Section(
            "Interactions",
            "Sets whose joint effect departs from a logistic model of all their subsets. p is the "
            "plain test of the table; p_adjusted is family-wise, after any refit. Sets of one "
            "clump are proxies for one signal. Linked SNPs are close or correlated, and may "
            "tag one variant between them.",
            table=_excerpt(tables, "interaction"),
        ),
    ]
    if len(risks) > 1:
        text = f"The best {len(risks)} of {len(hits):,} hits; result.zarr holds all their tables."
        found.append(Section("Risk tables", text if len(risks) < len(hits) else "", risks[1:]))
    found.append(
        Section(
            "Joint associations",
            "Sets that are associated with the phenotype, with or without interaction. Gain is "
            "what a set's G statistic adds to that of its best single SNP.",
            table=_excerpt(tables, "association"),
        )
    )
    if result.sizes["draw"]:
        text = (
            f"Interaction p-values of {result.sizes['draw']:,} random sets. Points that rise "
            "above the band all along suggest population structure or batch effects."
        )
        found.append(Section("Calibration", text, [plot.calibration(result)]))
    return found


def _hits_by_clump(table: pd.DataFrame) -> np.ndarray:
    """Return the significant rows, with the best of every clump before any proxy."""
    hits = table[table["significant"]]
    return hits.index.to_numpy()[np.argsort(hits["clump"].duplicated().to_numpy(), kind="stable")]


def _excerpt(tables: dict[str, pd.DataFrame], kind: str) -> pd.DataFrame:
    table = tables[kind]
    snps = [name for name in table.columns if name.startswith("snp")]
    return table[[*snps, *_SHOWN[kind]]].head(max(_LEAST_ROWS, table["significant"].sum()))
