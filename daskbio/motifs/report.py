"""The sections of the report page."""

import numpy as np
import pandas as pd
import xarray as xr
from markupsafe import Markup

from daskbio.core.report import Section
from daskbio.motifs.logo import draw_logo
from daskbio.motifs.results import alphabet_of, matrices_of
from daskbio.motifs.tables import match_table, motif_table, site_tables

_MOST_ROWS = 50
_SITES_SHOWN = 15
_MATCHES_PER_MOTIF = 3


def sections(result: xr.Dataset) -> list[Section]:
    """Return logos first, then whatever else the result holds."""
    if "hits" in result:
        result = result.isel(motif=np.argsort(-result["hits"].to_numpy(), kind="stable"))
    parts = [] if result.attrs["analysis"] == "compare" else [_logos(result)]
    if "match" in result.dims:
        parts.append(_matches(result))
    if result.sizes.get("site"):
        from daskbio.motifs.plot import positions

        advice = "In peaks, the motif of the factor itself gathers in the middle."
        parts.append(Section("Site positions", advice, [positions(result)]))
        first = next(site_tables(result.isel(site=slice(_SITES_SHOWN))))
        text = f"The first of {result.sizes['site']:,} rows of sites.tsv. Scores are in bits."
        shown = first.drop(columns=["sequence_index", "sequence_length"])
        parts.append(Section("Sites", text, table=shown))
    return parts


def _logos(result: xr.Dataset) -> Section:
    table = motif_table(result).drop(columns=["consensus", "evidence"], errors="ignore")
    drawn = [draw_logo(matrix, alphabet_of(result)) for matrix in matrices_of(result)[:_MOST_ROWS]]
    table.insert(1, "logo", pd.Series(drawn, dtype=object))
    text = ""
    if test := result.attrs.get("test"):
        text = f"The p-values come from {test}, and allow for the search itself."
    return Section("Motifs", text, table=table)


def _matches(result: xr.Dataset) -> Section:
    alphabet = alphabet_of(result)
    table = match_table(result).groupby("motif", sort=False).head(_MATCHES_PER_MOTIF)
    queries = dict(zip(result["motif"].to_numpy(), matrices_of(result), strict=True))
    known = result["target_id"].to_numpy(), result["target_probability"].to_numpy()
    targets, drawn = dict(zip(*known, strict=True)), []
    for match in table.head(_MOST_ROWS).itertuples():
        target = targets[match.target][~np.isnan(targets[match.target][:, 0])]
        upper = draw_logo(queries[match.motif], alphabet, max(match.offset, 0))
        oriented = target[::-1, ::-1] if match.strand == "-" else target
        drawn.append(upper + Markup("<br>") + draw_logo(oriented, alphabet, max(-match.offset, 0)))
    table = table[["motif", "target", "name", "p", "q", "significant", "correlation"]]
    table = table.reset_index(drop=True).assign(alignment=pd.Series(drawn, dtype=object))
    return Section("Database matches", "Each motif is drawn above its match.", table=table)
