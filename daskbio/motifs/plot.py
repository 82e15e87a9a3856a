"""Where in their sequences the sites lie."""

from typing import Any

import numpy as np
import xarray as xr

from daskbio.core.figures import figure

_MOST_MOTIFS = 8
_FEWEST_BINS, _MOST_BINS = 10, 25


def plot_positions(result: xr.Dataset) -> Any:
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
