"""Plotly figures in one style, in which names from the input stay text."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from plotly.graph_objs import Figure

COLOURS = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#7f7f7f",
)  # fmt: skip
"""Distinct also to colour-blind readers."""

_AXIS = {"automargin": True, "gridcolor": "#e6e9ec", "zeroline": False, "ticks": "outside"}
_STYLE = {
    "colorway": list(COLOURS),
    "font": {"family": "system-ui, sans-serif", "size": 13, "color": "#1c2430"},
    "margin": {"l": 60, "r": 30, "t": 40, "b": 50},
    "hovermode": "closest",
    "xaxis": _AXIS,
    "yaxis": _AXIS,
}


def figure(traces: Sequence[Mapping[str, Any]], **layout: Any) -> Figure:
    """Build a figure from traces and layout written as plotly.js's nested dicts.

    Plotly reads tags in any text, so all text is escaped, except a ``hovertemplate`` or
    ``texttemplate``: put names there only by reference, as in ``%{text}``. A newline in text
    breaks the line. Nothing is validated, as that takes longer than most analyses.
    """
    styled = {"template": {"layout": _STYLE}, **_escaped(layout)}
    return Figure(data=_escaped(list(traces)), layout=styled, _validate=False)


def _escaped(value: Any) -> Any:
    if isinstance(value, str):
        return html.escape(value, quote=False).replace("\n", "<br>")
    if isinstance(value, Mapping):
        return {
            key: item if key in ("hovertemplate", "texttemplate") else _escaped(item)
            for key, item in value.items()
        }
    if hasattr(value, "__array__") and not np.isscalar(value):
        array = np.asarray(value)
        return array if array.dtype.kind in "iuf" else _escaped(array.tolist())
    if isinstance(value, list | tuple):
        return [_escaped(item) for item in value]
    return value
