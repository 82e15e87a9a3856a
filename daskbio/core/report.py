"""The report page: one HTML file that works offline."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment
from markupsafe import Markup

_ROWS_SHOWN = 50


@dataclass
class Section:
    """A heading, then text, figures side by side, a table and links. All text is escaped."""

    heading: str
    text: str = ""
    figures: Sequence[Any] = ()
    """Plotly figures from `daskbio.core.figures.figure`, or SVG as ``markupsafe.Markup``."""
    table: pd.DataFrame | None = None
    """Only the first rows are shown. A ``Markup`` cell is kept as it is."""
    links: Sequence[tuple[str, str]] = ()
    """Text and relative address."""


def render_page(title: str, summary: Mapping[str, Any], sections: Sequence[Section]) -> str:
    """Return the page for the content of summary.json and these sections."""
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(cell=_cell, plot_json=_plot_json)
    template = environment.from_string(files("daskbio.core").joinpath("report.html").read_text())
    has_plots = any(not isinstance(f, Markup) for section in sections for f in section.figures)
    script = files("plotly").joinpath("package_data/plotly.min.js") if has_plots else None
    return template.render(
        title=title,
        summary=summary,
        sections=sections,
        rows_shown=_ROWS_SHOWN,
        plotly=script and Markup(script.read_text(encoding="utf-8")),
    )


def _plot_json(figure: Any) -> str:
    from plotly.io.json import to_json_plotly

    return to_json_plotly(figure.to_dict(), engine="json")


def _cell(value: Any) -> Any:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        number = float(value)
        if math.isnan(number):
            return ""
        return f"{number:,.0f}" if 1e4 <= abs(number) < 1e15 else f"{number:.4g}"
    if isinstance(value, list | tuple):
        return ", ".join(str(_cell(item)) for item in value)
    return "" if value is None or value is pd.NA else value
