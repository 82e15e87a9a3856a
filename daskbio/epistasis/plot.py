"""Plotly figures of a result of `scan` or `search`."""

from itertools import combinations, product
from typing import Any

import numpy as np
import xarray as xr
from plotly.graph_objs import Figure

from daskbio.core.errors import InputError, check_choice, check_number
from daskbio.core.figures import COLOURS, figure
from daskbio.epistasis.tables import KINDS

_MOST_POINTS = 5000
_MOST_TICKS = 30
_RISK_COLOURS = [[0, COLOURS[0]], [0.5, "#f7f7f7"], [1, COLOURS[1]]]
_PRIOR_SAMPLES = 4


def genome_map(result: xr.Dataset, kind: str = "interaction") -> Figure:
    """Plot the listed sets, genome by genome. A larger set is drawn as all of its pairs.

    Parameters
    ----------
    result
        From `scan` or `search`.
    kind
        ``"interaction"`` or ``"association"``.

    Returns
    -------
    plotly.graph_objs.Figure
    """
    check_choice("kind", kind, KINDS)
    place, axis = _genome_axis(result)
    pairs = np.array(list(combinations(range(result.sizes["member"]), 2)))
    shown = result.isel({kind: slice(_MOST_POINTS // len(pairs))})
    ends = np.sort(place[shown[f"{kind}_variant"].to_numpy()[:, pairs]], axis=2)
    strength = -shown[f"{kind}_log10_p"].to_numpy()
    names = [" x ".join(map(str, ids)) for ids in shown[f"{kind}_snp"].to_numpy()]
    labels = np.array([f"{n}\n-log10 p = {s:.1f}" for n, s in zip(names, strength, strict=True)])
    is_hit = shown[f"{kind}_significant"].to_numpy()
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": ends[rows, :, 0].ravel(),
            "y": ends[rows, :, 1].ravel(),
            "text": np.repeat(labels[rows], len(pairs)),
            "hovertemplate": "%{text}<extra></extra>",
            "marker": marker,
        }
        for name, rows, marker in (
            ("best of the rest", ~is_hit, {"color": "#9aa5b1", "size": 4, "opacity": 0.6}),
            ("significant", is_hit, {"color": COLOURS[1], "size": 11, "line": {"width": 1}}),
        )
    ]
    legend = {"x": 0.98, "y": 0.02, "xanchor": "right"}
    return figure(traces, xaxis=axis, yaxis=axis, legend=legend, showlegend=True, height=520)


def risk_table(result: xr.Dataset, row: int = 0, kind: str = "interaction") -> Figure:
    """Plot the cases and controls of each combination of genotypes of one set.

    Parameters
    ----------
    result
        From `scan` or `search`.
    row
        The set's row in its table, from 0.
    kind
        ``"interaction"`` or ``"association"``.

    Returns
    -------
    plotly.graph_objs.Figure
    """
    check_choice("kind", kind, KINDS)
    if not result.sizes[kind]:
        raise InputError(f"The result lists no {kind}.")
    check_number("row", row, 0, result.sizes[kind] - 1, whole=True)
    ids = list(map(str, result[f"{kind}_snp"].to_numpy()[row]))
    genotypes = [_genotypes(result, snp) for snp in result[f"{kind}_variant"].to_numpy()[row]]
    down = (len(ids) + 1) // 2
    controls, cases = result[f"{kind}_table"].to_numpy()[row].reshape(2, 3**down, -1)
    totals, share = cases + controls, cases.sum() / (cases + controls).sum()
    # Shrunk towards the study's share, so that a cell of two samples does not stand out.
    odds = (cases + _PRIOR_SAMPLES * share) / (controls + _PRIOR_SAMPLES * (1 - share))
    colour = np.where(totals > 0, np.log2(odds * (1 - share) / share), np.nan)
    text = [
        [f"{a} : {b}" if a + b else "" for a, b in zip(*counts, strict=True)]
        for counts in zip(cases, controls, strict=True)
    ]
    limit = max(1.0, float(np.nanmax(np.abs(colour))))
    heatmap = {
        "type": "heatmap",
        "z": colour,
        "x": _combined(genotypes[down:]),
        "y": _combined(genotypes[:down]),
        "text": text,
        "texttemplate": "%{text}",
        "hovertemplate": "%{text} cases : controls<extra></extra>",
        "hoverongaps": False,
        "colorscale": _RISK_COLOURS,
        "zmin": -limit,
        "zmax": limit,
        "xgap": 2,
        "ygap": 2,
        "colorbar": {"title": {"text": "log2 odds ratio", "side": "right"}, "thickness": 12},
    }
    axis = {"type": "category", "showgrid": False}
    return figure(
        [heatmap],
        xaxis={**axis, "title": {"text": ", ".join(ids[down:])}},
        yaxis={**axis, "title": {"text": ", ".join(ids[:down])}, "autorange": "reversed"},
        height=260 + 20 * 3**down,
    )


def calibration(result: xr.Dataset) -> Figure:
    """Plot the interaction p-values of random sets against those that chance would give.

    Parameters
    ----------
    result
        From `scan` or `search`.

    Returns
    -------
    plotly.graph_objs.Figure
    """
    from scipy.special import betaincinv

    count = result.sizes["draw"]
    ranks = np.arange(1, count + 1)
    expected = -np.log10(betaincinv(ranks, count + 1 - ranks, 0.5))
    low, high = (-np.log10(betaincinv(ranks, count + 1 - ranks, q)) for q in (0.975, 0.025))
    band = {"type": "scatter", "mode": "lines", "x": expected, "hoverinfo": "skip"}
    traces = [
        {**band, "y": low, "line": {"width": 0}, "showlegend": False},
        {**band, "y": high, "line": {"width": 0}, "fill": "tonexty", "fillcolor": "#e6e9ec"}
        | {"name": "95% band"},
        {**band, "y": expected, "line": {"color": COLOURS[7], "width": 1}, "showlegend": False},
    ]
    curves = (("plain", "calibration_p", 4), ("as judged", "calibration_p_calibrated", 0))
    for name, variable, colour in curves:
        observed = -np.log10(np.maximum(np.sort(result[variable].to_numpy()), 1e-300))
        marker = {"color": COLOURS[colour], "size": 5}
        points = {"type": "scatter", "mode": "markers", "x": expected, "y": observed}
        traces.append({**points, "name": name, "marker": marker})
    return figure(
        traces,
        xaxis={"title": {"text": "expected -log10 p"}},
        yaxis={"title": {"text": "observed -log10 p"}},
        legend={"x": 0.02, "y": 0.98},
    )


def _genome_axis(result: xr.Dataset) -> tuple[np.ndarray, dict[str, Any]]:
    """Return each SNP's place along an axis, with the chromosomes end to end, and that axis."""
    chrom, megabases = result["chrom"].to_numpy().astype(str), result["position"].to_numpy() / 1e6
    names = sorted(set(chrom.tolist()), key=lambda n: (not n.isdecimal(), len(n), n))
    axis: dict[str, Any]
    if (megabases < 0).any() or np.ptp(megabases) < 0.01 or len(names) > _MOST_TICKS:
        place, axis = np.arange(1.0, len(chrom) + 1), {"title": {"text": "SNP, in file order"}}
    elif len(names) == 1:
        place, axis = megabases, {"title": {"text": f"chromosome {names[0]} (Mb)"}}
    else:
        place, starts = np.empty(len(chrom)), [0.0]
        for name in names:
            own = chrom == name
            place[own] = starts[-1] + megabases[own]
            starts.append(place[own].max())
        # The short chromosomes have room for only every other name.
        has_room = (np.diff(starts) > starts[-1] / 28) | (np.arange(len(names)) % 2 == 1)
        axis = {
            "title": {"text": "chromosome"},
            "tickvals": np.convolve(starts, [0.5, 0.5], "valid")[has_room],
            "ticktext": np.array(names)[has_room],
            "tickangle": 0,
            "tickfont": {"size": 10},
            "showgrid": False,
            "minor": {"tickvals": starts, "showgrid": True, "gridcolor": "#e6e9ec"},
        }
    margin = 0.02 * np.ptp(place)
    return place, {**axis, "range": [place.min() - margin, place.max() + margin]}


def _genotypes(result: xr.Dataset, snp: int) -> list[str]:
    """Name a SNP's genotypes by their letters if it has them, and else by minor alleles."""
    major, minor = (str(result[name].to_numpy()[snp]) for name in ("major_allele", "minor_allele"))
    if major != minor and all(len(allele) == 1 and allele.isalpha() for allele in (major, minor)):
        return [major + major, major + minor, minor + minor]
    return ["0", "1", "2"]


def _combined(genotypes: list[list[str]]) -> list[str]:
    return [", ".join(calls) for calls in product(*genotypes)]
