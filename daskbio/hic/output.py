"""The result folder of a structure, an evaluation or a comparison."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from daskbio.core.files import PathLike
from daskbio.core.results import Output, save_output
from daskbio.hic.formats.bedgraph import read_track
from daskbio.hic.formats.molecules import write_mmcif, write_pdb
from daskbio.hic.held_out import HeldOut
from daskbio.hic.structures import STRUCTURE, as_structure, on_all_bins, placed_table

if TYPE_CHECKING:
    from daskbio.core.report import Section

_METHOD_NAMES = {"counts": "the count model", "3dmax": "3DMax"}
_HEADLINE = ("method", "balance", "fill", "factor", "exponent", "dispersion", "steps")
_FIT = (*HeldOut._fields, "dscc", "dscc_straight_line", "dpcc", "drmse")


def save(
    result: xr.Dataset,
    out: PathLike,
    *,
    track: PathLike | None = None,
    overwrite: bool = False,
    report: bool = True,
) -> Path:
    """Write the result folder that the command would.

    Parameters
    ----------
    result
        From `reconstruct`, `evaluate` or `compare`.
    out
        The folder.
    track
        A bedGraph file by which the report colours the structure.
    overwrite
        Replace an earlier result.
    report
        Write report.html.

    Returns
    -------
    pathlib.Path
        The folder.
    """
    return save_output(to_output(result, track), out, overwrite=overwrite, report=report)


def tables(result: xr.Dataset) -> dict[str, pd.DataFrame]:
    """Return the tables of a result, as its folder holds them.

    Parameters
    ----------
    result
        From `reconstruct`, `evaluate` or `compare`.

    Returns
    -------
    dict of pandas.DataFrame
        ``"structure"`` and ``"metrics"``, where the result has them.
    """
    return to_output(result).frames()


def to_output(result: xr.Dataset, track: PathLike | None = None) -> Output:
    """Lay out any result as tables, structure files and report sections."""
    result = as_structure(result)
    table = placed_table(result)
    if track is not None:
        values = on_all_bins(read_track(track, table), table.index.to_numpy(), result.sizes["bin"])
        result = result.assign(track=("bin", values))
    tables, kind = {"structure.tsv": table}, result.attrs.get("result", "structure")
    headline: dict[str, Any] = {"bins": len(table)}
    headline |= {name: result.attrs[name] for name in _HEADLINE if name in result.attrs}
    if kind == "structure":
        headline |= {name: result.attrs[name] for name in _FIT if name in result.attrs}
    else:
        tables["metrics.tsv"] = _metrics(result)
        headline |= dict(zip(result["metric"].to_numpy(), result["value"].to_numpy(), strict=True))
    if "uncertainty" in table:
        headline["median_uncertainty"] = table["uncertainty"].median()
    verdict = {"structure": _fit_verdict, "evaluation": _trust_verdict, "comparison": _likeness}[
        kind
    ]
    return Output(
        title=f"Hi-C {kind}",
        verdict=verdict(result, headline),
        store=(result, STRUCTURE),
        tables=tables,
        files={
            "structure.cif": partial(write_mmcif, table),
            "structure.pdb": partial(write_pdb, table),
        },
        headline=headline,
        dropped=result.attrs.get("dropped", {}),
        notes=result.attrs.get("notes", []),
        options=result.attrs.get("options", {}),
        sections=partial(_sections, result, kind),
    )


def _metrics(result: xr.Dataset) -> pd.DataFrame:
    names = [name for name in ("metric", "value", "straight_line") if name in result.variables]
    return pd.DataFrame({name: result[name].to_numpy() for name in names})


def _fit_verdict(result: xr.Dataset, found: dict[str, Any]) -> str:
    if "method" not in found:
        return f"A structure of {found['bins']:,} bins."
    evidence = _on_unseen_contacts(result) or (
        f"DSCC is {found['dscc']:.3f} against {found['dscc_straight_line']:.3f} for a straight "
        "line. No contacts were held out, so this may overstate the fit; see hic evaluate."
    )
    return (
        f"Placed {found['bins']:,} of {result.sizes['bin']:,} bins with "
        f"{_METHOD_NAMES[found['method']]}, as {result.attrs['reason']}. {evidence}{_spread(found)}"
    )


def _trust_verdict(result: xr.Dataset, found: dict[str, Any]) -> str:
    line = result["straight_line"].to_series()
    evidence = _on_unseen_contacts(result) or (
        f"DSCC is {found['dscc']:.3f} against {line['dscc']:.3f} for a straight line, and the "
        f"correlation over all pairs {found['all_pairs_scc']:.3f} against "
        f"{line['all_pairs_scc']:.3f}. No contacts were held out, so these may overstate the fit."
    )
    return evidence + _spread(found)


def _on_unseen_contacts(result: xr.Dataset) -> str | None:
    if "held_out_scc" not in result.attrs:
        return None
    overall, line, stratified, without_folding = (result.attrs[name] for name in HeldOut._fields)
    if stratified <= without_folding:
        finding = "shows no clear folding beyond the order of the bins"
    elif overall > line:
        finding = "predicts unseen contacts better than a straight line"
    else:
        finding = "holds some real folding, but predicts no better than a straight line overall"
    is_refit = result.attrs.get("held_out") != "second map"
    subject = "Fitted to half the reads, the structure" if is_refit else "The structure"
    return (
        f"{subject} {finding}: held-out correlation is {overall:.2f} against {line:.2f} for the "
        f"line, and {stratified:.2f} at equal genomic distance, where chance and chromosome ends "
        f"explain up to {without_folding:.2f}."
    )


def _likeness(result: xr.Dataset, found: dict[str, Any]) -> str:
    subject = "mirror image" if found["mirrored"] else "structure"
    return (
        f"Over {found['bins']:,.0f} shared bins, the {subject} lies {found['error']:.3f} radii of "
        "gyration from the reference (RMSD). Their distances have a rank correlation of "
        f"{found['distance_spearman']:.3f}."
    )


def _spread(found: dict[str, Any]) -> str:
    if "median_uncertainty" not in found:
        return ""
    return f" Resampling moves a typical bin by {found['median_uncertainty']:.1%} of the radius."


def _sections(result: xr.Dataset, kind: str) -> list["Section"]:
    from daskbio.core.report import Section
    from daskbio.hic import plot

    if kind == "comparison":
        return [
            Section("Superposition", figures=[plot.superposition(result)], table=_metrics(result))
        ]
    caption = (
        "Drag to turn, scroll to zoom. This is a consensus over many cells; its size and "
        "handedness are arbitrary."
    )
    sections = [Section("Structure", caption, [plot.structure(result)])]
    if kind == "evaluation":
        caption = (
            f"DSCC, DPCC and DRMSE (factor {result.attrs['factor']:.2f}) use only pairs with a "
            "contact, and reward fitting noise. The other scores use all pairs; stratified ones "
            "compare only pairs that are equally far apart along the chromosome."
        )
        sections.append(Section("Scores", caption, [plot.metrics(result)], _metrics(result)))
    if "observed" in result:
        sections.append(Section("Observed and modelled contacts", figures=[plot.maps(result)]))
        searched = [plot.factor_search(result)] if "tried_dscc" in result else []
        sections.append(Section("Convergence", figures=[plot.convergence(result), *searched]))
    return sections
