"""Figures of a result."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from daskbio.core.errors import check_number
from daskbio.core.figures import COLOURS, figure
from daskbio.strings.embedding import embed

_HOVERED_LETTERS = 60
_MOST_DOTS = 2000


def tsne(result: xr.Dataset, *, dimensions: int = 2) -> Any:
    """Draw members of the largest clusters by t-SNE, with the centres as outlined diamonds.

    Parameters
    ----------
    result
        A result, or what `embed` made of one.
    dimensions
        2 or 3.

    Returns
    -------
    plotly.graph_objs.Figure
    """
    check_number("dimensions", dimensions, 2, 3, whole=True)
    points = result if "plane" in result else embed(result)
    places = points["plane" if dimensions == 2 else "space"].to_numpy()
    groups, labels = pd.factorize(points["cluster"].to_numpy())
    is_center, texts = points["is_center"].to_numpy(), points["sequence"].to_numpy()
    colours = np.array([colour for colour, _ in zip(cycle(COLOURS), labels)])
    size = 6 if dimensions == 2 else 3
    outlined = {"symbol": "diamond", "size": 1.5 * size, "line": {"color": "black", "width": 1.5}}
    kinds = ("member", ~is_center, {"size": size, "opacity": 0.65}), ("centre", is_center, outlined)
    traces = [
        {
            "type": "scatter" if dimensions == 2 else "scatter3d",
            "mode": "markers",
            "name": name,
            **dict(zip("xyz", places[rows].T, strict=False)),
            "marker": {"color": colours[groups[rows]], **marker},
            "text": [
                f"{name} of {label}\n{text[:_HOVERED_LETTERS]}"
                for label, text in zip(labels[groups[rows]], texts[rows], strict=True)
            ],
            "hoverinfo": "text",
        }
        for name, rows, marker in kinds
    ]
    bare = {"showticklabels": False, "ticks": "", "title": {"text": ""}}
    axes = {"xaxis": bare, "yaxis": bare}
    layout = axes if dimensions == 2 else {"scene": {**axes, "zaxis": bare}}
    title = {"text": f"t-SNE in {dimensions}D", "x": 0.1}
    return figure(traces, title=title, height=480, legend={"orientation": "h"}, **layout)


def sizes(result: xr.Dataset) -> Any:
    """Draw the clusters' sizes, largest first.

    Parameters
    ----------
    result
        From `median`, `consensus`, `cluster` or `assign`.

    Returns
    -------
    plotly.graph_objs.Figure
    """
    ranks, rows = _by_size(result)
    style = {"type": "bar"} if len(rows) <= 100 else {"type": "scatter", "fill": "tozeroy"}
    trace = {"x": ranks, "y": result["members"].to_numpy()[rows], **style}
    trace["hovertext"] = list(map(str, result["cluster"].to_numpy()[rows]))
    return figure([trace], **_axes("Clusters, largest first", "Members"))


def spread(result: xr.Dataset) -> Any:
    """Draw each cluster's mean distance to its centre against its size.

    Parameters
    ----------
    result
        From `median`, `consensus`, `cluster` or `assign`.

    Returns
    -------
    plotly.graph_objs.Figure
    """
    _, rows = _by_size(result)
    members = result["members"].to_numpy()[rows]
    trace = {
        "type": "scatter",
        "mode": "markers",
        "marker": {"opacity": 0.6},
        "x": members,
        "y": result["total_distance"].to_numpy()[rows] / members,
        "hovertext": list(map(str, result["cluster"].to_numpy()[rows])),
    }
    return figure([trace], **_axes("Members", "Mean distance to the centre"))


def _by_size(result: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Return evenly spaced ranks of the clusters with members, and their rows."""
    members = result["members"].to_numpy()
    count = int(np.count_nonzero(members))
    ranks = np.unique(np.linspace(0, count - 1, min(count, _MOST_DOTS)).round().astype(int))
    return ranks + 1, np.argsort(-members, kind="stable")[ranks]


def _axes(x: str, y: str) -> dict[str, Any]:
    return {
        "xaxis": {"title": {"text": x}},
        "yaxis": {"title": {"text": y}, "rangemode": "tozero"},
        "height": 340,
    }
