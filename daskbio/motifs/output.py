"""The result folders of the motif commands."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, listing
from daskbio.core.files import PathLike
from daskbio.core.results import Output, save_output
from daskbio.motifs.formats.bed import write_bed
from daskbio.motifs.formats.meme import write_meme
from daskbio.motifs.results import MOTIFS
from daskbio.motifs.tables import match_table, motif_table, site_tables
from daskbio.sequences.dataset import SEQUENCES, to_strings
from daskbio.sequences.formats.fasta import write_fasta

_CONFIDENT_Q = 0.05
_NAMED = 5


def save(
    result: xr.Dataset, out: PathLike, *, overwrite: bool = False, report: bool = True
) -> Path:
    """Write the result folder that the command of the same analysis writes.

    Parameters
    ----------
    result
        From `discover`, `scan`, `compare` or `simulate`.
    out
        The folder.
    overwrite
        Replace an earlier result there.
    report
        Also write ``report.html``.

    Returns
    -------
    pathlib.Path
        The folder.
    """
    return save_output(to_output(result), out, overwrite=overwrite, report=report)


def to_output(result: xr.Dataset) -> Output:
    """Describe a result's folder."""
    analysis = result.attrs.get("analysis")
    if analysis not in _SUMMARIES:
        raise InputError("Only a result of discover, scan, compare or simulate can be saved.")
    title, verdict, headline = _SUMMARIES[analysis](result)
    tables: dict[str, Any] = {} if analysis == "compare" else {"motifs.tsv": motif_table(result)}
    files: dict[str, Callable[[Path], object]] = {}
    if "site" in result.dims:
        tables["sites.tsv"] = site_tables(result)
        files["sites.bed"] = partial(write_bed, site_tables(result))
    if "match" in result.dims:
        tables["matches.tsv"] = match_table(result)
    if analysis in ("discover", "simulate"):
        files["motifs.meme"] = partial(write_meme, result)
    if analysis == "simulate":
        records = zip(result["id"].to_numpy(), to_strings(result), strict=True)
        files["sequences.fasta"] = partial(write_fasta, records)
    return Output(
        title=title,
        verdict=verdict,
        store=(result, SEQUENCES if analysis == "simulate" else MOTIFS),
        tables=tables,
        files=files,
        headline=headline,
        dropped=result.attrs["dropped"],
        notes=result.attrs["notes"],
        options=result.attrs["options"],
        sections=partial(_sections, result),
    )


def _sections(result: xr.Dataset) -> Any:
    from daskbio.motifs.report import sections

    return sections(result)


def _discovery(result: xr.Dataset) -> tuple[str, str, dict[str, Any]]:
    table, attrs = motif_table(result), result.attrs
    where = f"in {_counted(attrs['sequences'], attrs['alphabet'] + ' sequence')}"
    significant = int(table["significant"].sum())
    if table.empty:
        opening = f"No motif found {where}."
    elif not attrs["options"]["significance"]:
        opening = f"{_counted(len(table), 'motif')} {where}, not tested for significance."
    elif significant:
        opening = f"{_counted(significant, 'significant motif')} {where}."
    else:
        opening = f"No significant motif {where}; chance alone gives patterns like these."
    best = _best_matches(result) if "match" in result.dims else {}
    lines = [
        f"{row.motif}: {row.consensus}, {_counted(row.sites, 'site')}"
        + (
            ""
            if np.isnan(row.p)
            else f", p = {row.p:.2g}" + " (not significant)" * (not row.significant)
        )
        + (f", like {best[row.motif]}" if row.motif in best else "")
        for row in table.head(_NAMED).itertuples()
    ]
    headline = {name: attrs[name] for name in ("alphabet", "sequences", "letters")}
    headline |= {"significant_motifs": significant, "sites": result.sizes["site"]}
    return "Motif discovery", "\n".join([opening, *lines]), headline


def _scan(result: xr.Dataset) -> tuple[str, str, dict[str, Any]]:
    attrs, confident = result.attrs, int((result["site_q"] < _CONFIDENT_Q).sum())
    verdict = (
        f"{_counted(result.sizes['site'], 'site')} of {_counted(result.sizes['motif'], 'motif')} "
        f"with p up to {attrs['options']['threshold']:g} in "
        f"{_counted(attrs['sequences'], 'sequence')}; {confident:,} with q below {_CONFIDENT_Q}."
    )
    headline = {name: attrs[name] for name in ("sequences", "letters")}
    return "Motif scan", verdict, headline | {"sites": result.sizes["site"]}


def _comparison(result: xr.Dataset) -> tuple[str, str, dict[str, Any]]:
    best, motifs, targets = _best_matches(result), result.sizes["motif"], result.attrs["targets"]
    lines = [f"{motif}: {target}" for motif, target in best.items()][:_NAMED]
    opening = f"{len(best):,} of {_counted(motifs, 'motif')} matched among {targets:,} known ones."
    headline = {"motifs": motifs, "database_motifs": targets, "matched_motifs": len(best)}
    return "Motif comparison", "\n".join([opening, *lines]), headline


def _simulation(result: xr.Dataset) -> tuple[str, str, dict[str, Any]]:
    planted = listing(result["consensus"].to_numpy()) or "no motif"
    verdict = f"Planted {planted} in {_counted(result.sizes['sequence'], 'sequence')}."
    return "Simulated motifs", verdict, {"sites": result.sizes["site"]}


def _best_matches(result: xr.Dataset) -> dict[str, str]:
    table = match_table(result)
    best = table[table["significant"]].drop_duplicates("motif")
    return {row.motif: f"{row.target} {row.name}".strip() for row in best.itertuples()}


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


_SUMMARIES = {
    "discover": _discovery,
    "scan": _scan,
    "compare": _comparison,
    "simulate": _simulation,
}
