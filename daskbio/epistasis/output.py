"""The result folder of `scan` and `search`."""

from functools import partial
from pathlib import Path

import xarray as xr

from daskbio.core.files import PathLike
from daskbio.core.results import Output, save_output
from daskbio.core.stores import StoreKind
from daskbio.epistasis.tables import KINDS, to_table

RESULT = StoreKind("epistasis result")
SET_NAMES = {2: "pairs", 3: "triples", 4: "sets of four", 5: "sets of five"}


def save(
    result: xr.Dataset, out: PathLike, *, overwrite: bool = False, report: bool = True
) -> Path:
    """Write the result folder that the commands write.

    Parameters
    ----------
    result
        From `scan` or `search`.
    out
        The folder.
    overwrite
        Replace an earlier daskbio result there.
    report
        Write report.html.

    Returns
    -------
    pathlib.Path
        The folder.
    """
    return save_output(to_output(result), out, overwrite=overwrite, report=report)


def to_output(result: xr.Dataset) -> Output:
    """Describe the folder of a result."""
    attrs = result.attrs
    headline = {
        "snps": result.sizes["variant"],
        **{name: attrs[name] for name in ("cases", "controls", "order", "method")},
        **{name: attrs[name] for name in ("sets_total", "sets_tested", "coverage", "components")},
        **{
            f"significant_{kind}s": int(result[f"{kind}_significant"].to_numpy().sum())
            for kind in KINDS
        },
        "interaction_clumps": int(result["interaction_clump"].to_numpy().max(initial=0)),
    }
    return Output(
        title=f"Epistasis: {SET_NAMES[attrs['order']]}",
        verdict=_verdict(result, headline),
        store=(result, RESULT),
        tables={f"{kind}s.tsv": to_table(result, kind) for kind in KINDS},
        headline=headline,
        dropped=attrs["dropped"],
        notes=attrs["notes"],
        options=attrs["options"],
        sections=partial(_sections, result),
    )


def _verdict(result: xr.Dataset, figures: dict) -> str:
    sets = f"{figures['sets_total']:,.0f} {SET_NAMES[figures['order']]} of {figures['snps']:,} SNPs"
    share = "all" if figures["coverage"] >= 1 else f"{100 * figures['coverage']:.3g}% of the"
    tested = f"Tested {share} {sets}, in {figures['cases']:,} cases and {figures['controls']:,} "
    level = f"family-wise alpha {result.attrs['options']['alpha']:g}"
    if hits := figures["significant_interactions"]:
        best = " x ".join(map(str, result["interaction_snp"].to_numpy()[0]))
        p = float(result["interaction_p_adjusted"].to_numpy()[0])
        shown = f"= {p:.2g}" if p > 1e-300 else "< 1e-300"
        clumps = figures["interaction_clumps"]
        found = (
            f"{_counted(hits, 'significant interaction')} at {level}"
            + (f", in {_counted(clumps, 'clump')}" if clumps < hits else "")
            + f". The strongest is {best} (adjusted p {shown})."
        )
    else:
        found = f"No significant interaction at {level}."
    joint = _counted(figures["significant_associations"], "significant joint association")
    return f"{found} {joint.capitalize()}. {tested}controls."


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count > 1)}" if count else f"no {thing}"


def _sections(result: xr.Dataset) -> list:
    from daskbio.epistasis.report import sections

    return sections(result, {kind: to_table(result, kind) for kind in KINDS})
