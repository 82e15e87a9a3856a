"""Figures of rankings and evaluations."""

from typing import Any

import numpy as np
import xarray as xr
from plotly.graph_objs import Figure

from daskbio.core.errors import check_choice
from daskbio.core.figures import COLOURS, figure

TITLES = {
    "all": "All hidden links",
    "new_gene": "New genes",
    "new_disease": "New diseases",
    "cold_gene": "Cold genes",
}

_METHOD_COLOURS = dict(zip(("ranker", "kimc", "kimc1", "imc", "katz", "mc"), COLOURS, strict=False))
_EVIDENCE_KINDS = {
    "known link": "Known gene",
    "similar disease": "Gene of a similar disease",
    "linked to": "Gene of an overlapping disease",
    "": "Neighbours, terms or profile",
}


def recall(evaluation: xr.Dataset, case: str = "all") -> Figure:
    """Draw each method's recall against the rank.

    Parameters
    ----------
    evaluation
        From `evaluate`.
    case
        ``all``, ``new_gene``, ``new_disease`` or ``cold_gene``.

    Returns
    -------
    plotly.graph_objs.Figure
    """
    check_choice("case", case, TITLES)
    part = evaluation.sel(case=case)
    return figure(
        _curves(100 * part["recall"], part["r"]),
        title={"text": f"{TITLES[case]} ({int(part['links']):,})", "x": 0.1},
        xaxis={"title": {"text": "Rank r"}},
        yaxis={"title": {"text": "Recall at r, %"}, "rangemode": "tozero"},
    )


def precision_recall(evaluation: xr.Dataset) -> Figure:
    """Draw each method's precision against its recall.

    Parameters
    ----------
    evaluation
        From `evaluate`.

    Returns
    -------
    plotly.graph_objs.Figure
    """
    part = evaluation.sel(case="all")
    return figure(
        _curves(100 * part["precision"], 100 * part["recall"]),
        title={"text": "Precision and recall", "x": 0.1},
        xaxis={"title": {"text": "Recall, %"}},
        yaxis={"title": {"text": "Precision, %"}, "rangemode": "tozero"},
    )


def candidates(ranking: xr.Dataset, disease: str | None = None, top: int = 20) -> Figure:
    """Draw the scores of one query's best genes, coloured by their kind of evidence.

    Parameters
    ----------
    ranking
        From `rank`.
    disease
        The query's name in the ranking; the first by default.
    top
        Number of genes.

    Returns
    -------
    plotly.graph_objs.Figure
    """
    queries = ranking["disease"].to_numpy()
    disease = queries[0] if disease is None else disease
    check_choice("disease", disease, dict.fromkeys(queries))
    rows = ranking.isel(candidate=np.flatnonzero(queries == disease)[:top]).to_dataframe()
    rows["label"] = rows["symbol"].where(rows["symbol"] != "", rows["gene"])
    rows["kind"] = [next(filter(line.startswith, _EVIDENCE_KINDS)) for line in rows["evidence"]]
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": part["score"],
            "y": part["rank"],
            "text": [line.replace("; ", "\n") for line in part["evidence"]],
            "marker": {"size": 11, "color": colour},
        }
        for (kind, name), colour in zip(_EVIDENCE_KINDS.items(), COLOURS, strict=False)
        if len(part := rows[rows["kind"] == kind])
    ]
    return figure(
        traces,
        title={"text": disease},
        showlegend=True,
        legend={"x": 1, "y": 0, "xanchor": "right", "yanchor": "bottom"},
        xaxis={"title": {"text": "Score"}},
        yaxis={"autorange": "reversed", "tickvals": rows["rank"], "ticktext": rows["label"]},
        height=480,
    )


def _curves(heights: xr.DataArray, places: xr.DataArray) -> list[dict[str, Any]]:
    places = places.broadcast_like(heights)
    return [
        {
            "type": "scatter",
            "mode": "lines",
            "name": method,
            "x": places.sel(predictor=method),
            "y": heights.sel(predictor=method),
            "line": {
                "color": _METHOD_COLOURS.get(method, COLOURS[-1]),
                "dash": "dash" if method == "popularity" else "solid",
            },
        }
        for method in heights["predictor"].to_numpy()
    ]
