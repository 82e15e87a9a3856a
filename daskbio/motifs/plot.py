"""Figures of a result: logos, and where in their sequences the sites lie."""

from typing import Any

import numpy as np
import xarray as xr
from markupsafe import Markup

from daskbio.core.errors import InputError, listing
from daskbio.core.figures import figure
from daskbio.motifs.logo import draw_logo
from daskbio.motifs.results import alphabet_of, matrices_of

_MOST_MOTIFS = 8
_FEWEST_BINS, _MOST_BINS = 10, 25


def logo(motifs: xr.Dataset, motif: int | str = 0) -> Markup:
    """Draw a sequence logo, in which a column's height is its information in bits.

    Parameters
    ----------
    motifs
        From `discover` or `read_motifs`.
    motif
        The motif's id, or its position counted from 0.

    Returns
    -------
    markupsafe.Markup
        SVG text, which a notebook displays and ``Path.write_text`` saves.
    """
    ids = motifs["motif"].to_numpy().tolist()
    if motif not in (*ids, *range(len(ids))):
        raise InputError(f"There is no motif {motif!r}; the ids are {listing(ids) or 'none'}.")
    row = ids.index(motif) if isinstance(motif, str) else motif
    return draw_logo(matrices_of(motifs)[row], alphabet_of(motifs))


def positions(result: xr.Dataset) -> Any:
    """Plot the positions of sites along their sequences, for the first eight motifs with any.

    In peaks, the motif of the factor itself gathers in the middle.

    Parameters
    ----------
    result
        From `discover` or `scan`.

    Returns
    -------
    plotly.graph_objs.Figure
    """
    starts, ends, lengths, owners = (
        result[f"site_{name}"].to_numpy() for name in ("start", "end", "sequence_length", "motif")
    )
    # The share of the possible starts, so that evenly spread sites give a flat line.
    places = 100 * (starts + 0.5) / (lengths - (ends - starts) + 1)
    bins = int(np.clip(np.sqrt(len(places)), _FEWEST_BINS, _MOST_BINS))
    present, traces = set(owners.tolist()), []
    names = zip(result["motif"].to_numpy(), result["name"].to_numpy(), strict=True)
    for motif, name in [pair for pair in names if pair[0] in present][:_MOST_MOTIFS]:
        counts, edges = np.histogram(places[owners == motif], bins, (0, 100))
        traces.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "name": f"{motif} {name}",
                "x": (edges[:-1] + edges[1:]) / 2,
                "y": 100 * counts / counts.sum(),
            }
        )
    return figure(
        traces,
        xaxis={"title": {"text": "Position in the sequence (%)"}, "range": [0, 100]},
        yaxis={"title": {"text": "Share of the motif's sites (%)"}, "rangemode": "tozero"},
        showlegend=True,
        height=340,
    )
