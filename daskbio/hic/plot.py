"""Figures of a structure."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from plotly.graph_objs import Figure

from daskbio.core.errors import InputError
from daskbio.core.figures import COLOURS, figure
from daskbio.core.files import PathLike
from daskbio.hic.formats.bedgraph import read_track
from daskbio.hic.structures import AXES, as_structure, placed_table, positions

_MOST_DRAWN_BINS = 20_000
_BINS_SAMPLED_PER_TILE = 3
_CHROMOSOME_COLOURS = (
    *COLOURS,
    *("#e6194b", "#3cb44b", "#bfb500", "#000075", "#9a6324", "#469990", "#800000", "#f032e6"),
)


def structure(result: xr.Dataset, *, track: PathLike | None = None) -> Figure:
    """Draw a structure to turn and zoom, with buttons that choose its colours.

    Parameters
    ----------
    result
        From `reconstruct`, `evaluate`, `simulate` or `read_structure`.
    track
        A bedGraph file to colour by, besides position, chromosome and uncertainty.

    Returns
    -------
    plotly.graph_objs.Figure
    """
    result = as_structure(result)
    table = placed_table(result)
    if track is not None:
        table = table.assign(track=read_track(track, table))
    elif "track" in result:
        table = table.assign(track=result["track"].to_numpy()[table.index])
    table = _with_breaks(table)
    styles = _colourings(table)
    first = next(iter(styles.values()))
    buttons = [
        {"label": name, "method": "restyle", "args": [{"line": [style]}]}
        for name, style in styles.items()
    ]
    menu = {"type": "buttons", "direction": "right", "x": 0, "xanchor": "left", "y": 1.05}
    menu["visible"] = len(buttons) > 1
    return figure(
        [_chain(table, line=first)], updatemenus=[{**menu, "buttons": buttons}], **_view(table)
    )


def superposition(comparison: xr.Dataset) -> Figure:
    """Draw a structure on its reference.

    Parameters
    ----------
    comparison
        From `compare`.

    Returns
    -------
    plotly.graph_objs.Figure
    """
    moved = placed_table(comparison)
    fixed = moved.assign(**dict(zip(AXES, positions(comparison, "reference_").T, strict=True)))
    chains = [
        _chain(_with_breaks(table), name=name, line={"color": colour, "width": 5})
        for name, table, colour in (
            ("structure", moved, COLOURS[0]),
            ("reference", fixed, COLOURS[1]),
        )
    ]
    return figure(chains, **_view(pd.concat([moved, fixed])))


def maps(result: xr.Dataset) -> Figure:
    """Draw the balanced contact map beside the one that the structure implies.

    Parameters
    ----------
    result
        From `reconstruct`.

    Returns
    -------
    plotly.graph_objs.Figure
    """
    observed, tile = _need(result, "observed"), _need(result, "tile")
    sizes = np.bincount(tile[tile >= 0])
    shares = (np.arange(_BINS_SAMPLED_PER_TILE) + 0.5) / _BINS_SAMPLED_PER_TILE
    offsets = (np.cumsum(sizes) - sizes)[:, None] + (sizes[:, None] * shares).astype(int)
    members = np.flatnonzero(tile >= 0)[offsets]
    model = _implied_map(result, positions(result)[members])
    np.fill_diagonal(model, 0)
    model *= np.exp(np.mean(np.log(observed[observed > 0] / model[observed > 0])))
    with np.errstate(divide="ignore"):
        logs = [np.log10(each).astype(np.float32) for each in (observed, model)]
    low, high = np.percentile(logs[0][observed > 0], [0.5, 99.8]).tolist()
    chrom, start = (result[name].to_numpy()[members[:, 0]] for name in ("chrom", "start"))
    labels = [f"{name}:{position:,}" for name, position in zip(chrom, start, strict=True)]
    traces = [
        {"type": "heatmap", "z": np.where(np.eye(len(z)), high, np.maximum(z, low)).astype("f4")}
        | {"x": labels, "y": labels, "xaxis": axis, "coloraxis": "coloraxis", "name": name}
        for z, axis, name in zip(logs, ("x", "x2"), ("observed", "model"), strict=True)
    ]
    axis = {"type": "category", "nticks": 5, "constrain": "domain", "showgrid": False}
    return figure(
        traces,
        xaxis={**axis, "domain": [0, 0.49], "title": {"text": "Observed"}},
        xaxis2={**axis, "domain": [0.51, 1], "title": {"text": "Model"}, "matches": "x"},
        yaxis={**axis, "autorange": "reversed"},
        coloraxis={"colorscale": "Hot", "reversescale": True, "cmin": low, "cmax": high}
        | {"colorbar": {"title": {"text": "log10\ncontact"}, "thickness": 14}},
        height=540,
    )


def convergence(result: xr.Dataset) -> Figure:
    """Draw how the loss fell, with a curve for each level of detail.

    Parameters
    ----------
    result
        From `reconstruct`.

    Returns
    -------
    plotly.graph_objs.Figure
    """
    loss, level = _need(result, "loss"), _need(result, "level")
    steps, excess = np.arange(len(loss)), np.where(loss > 0, loss, np.nan)
    traces = [
        {"x": steps[level == size], "y": excess[level == size], "name": f"{size:,} bins"}
        | {"mode": "lines"}
        for size in np.unique(level)
    ]
    return figure(
        traces,
        xaxis={"title": {"text": "Step"}},
        yaxis={
            "title": {"text": "Loss per bin, above the round's best"},
            "type": "log",
            "dtick": 1,
        },
        height=380,
    )


def factor_search(result: xr.Dataset) -> Figure:
    """Draw the DSCC of each conversion factor that 3DMax tried.

    Parameters
    ----------
    result
        From `reconstruct`.

    Returns
    -------
    plotly.graph_objs.Figure
    """
    curve = {"x": _need(result, "tried_factor"), "y": _need(result, "tried_dscc")}
    titles = {"xaxis": {"title": {"text": "Factor"}}, "yaxis": {"title": {"text": "DSCC"}}}
    return figure([{**curve, "mode": "lines+markers"}], height=380, **titles)


def metrics(evaluation: xr.Dataset) -> Figure:
    """Draw each correlation beside the straight line's.

    Parameters
    ----------
    evaluation
        From `evaluate`.

    Returns
    -------
    plotly.graph_objs.Figure
    """
    names = _need(evaluation, "metric")
    shown = names != "drmse"
    bars = [
        {"type": "bar", "x": names[shown], "y": _need(evaluation, column)[shown], "name": name}
        | {"marker": {"color": colour}, "texttemplate": "%{y:.3f}"}
        for column, name, colour in (
            ("value", "structure", COLOURS[0]),
            ("straight_line", "straight line", COLOURS[7]),
        )
    ]
    return figure(bars, yaxis={"title": {"text": "Correlation"}}, height=380)


def _need(result: xr.Dataset, name: str) -> np.ndarray:
    if name not in result.variables:
        raise InputError(f"This figure needs a result with {name!r}.")
    return result[name].to_numpy()


def _view(table: pd.DataFrame) -> dict[str, Any]:
    """Return the layout of a cube that holds the structure however it is turned."""
    places = table[list(AXES)].dropna().to_numpy()
    centre = (places.min(axis=0) + places.max(axis=0)) / 2
    radius = np.linalg.norm(places - centre, axis=1).max()
    scene = {
        **{
            f"{axis}axis": {"visible": False, "range": [middle - radius, middle + radius]}
            for axis, middle in zip(AXES, centre.tolist(), strict=True)
        },
        "aspectmode": "cube",
        "camera": {"eye": {"x": 0.78, "y": 0.78, "z": 0.55}},
    }
    return {"scene": scene, "height": 620, "margin": {"l": 0, "r": 0, "t": 30, "b": 0}}


def _implied_map(result: xr.Dataset, members: np.ndarray) -> np.ndarray:
    """Return the mean contact between tiles, up to a constant, from a few bins of each."""
    from daskbio.hic.count_loss import Law

    squared = np.sum([(axis[:, None] - axis) ** 2 for axis in members.reshape(-1, 3).T], axis=0)
    if "law" in result.attrs:
        rates = np.exp(Law(*result.attrs["law"]).log_rate(squared))
    else:
        rates = (squared + 1e-6 * squared.mean()) ** (-0.5 / result.attrs["factor"])
    return rates.reshape(members.shape[:2] * 2).mean(axis=(1, 3))


def _with_breaks(table: pd.DataFrame) -> pd.DataFrame:
    """Thin a very long chain, and add a row without a place after each chromosome."""
    table = table.iloc[:: -(-len(table) // _MOST_DRAWN_BINS)]
    ends = table[table["chrom"] != table["chrom"].shift(-1)].assign(x=np.nan, y=np.nan, z=np.nan)
    return pd.concat([table, ends.iloc[:-1]]).sort_index(kind="stable")


def _chain(table: pd.DataFrame, **style: Any) -> dict[str, Any]:
    labels = [f"{name}:{at:,}" for name, at in zip(table["chrom"], table["start"], strict=True)]
    places = {axis: table[axis].to_numpy(np.float32) for axis in AXES}
    return (
        {"type": "scatter3d", "mode": "lines", "text": labels, "hoverinfo": "text"} | places | style
    )


def _colourings(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Return the line style of each way to colour, the default first."""
    styles = {}
    if "track" in table:
        styles["Track"] = _graded(table["track"], "RdBu", "Track")
    codes, names = pd.factorize(table["chrom"])
    if len(names) > 1:
        bands = [
            [(code + edge) / len(names), _CHROMOSOME_COLOURS[code % len(_CHROMOSOME_COLOURS)]]
            for code in range(len(names))
            for edge in (0, 1)
        ]
        ticks = {"tickvals": list(range(len(names))), "ticktext": list(names), "thickness": 14}
        style = _graded(pd.Series(codes), bands, "")
        styles["Chromosome"] = style | {"cmin": -0.5, "cmax": len(names) - 0.5, "colorbar": ticks}
    styles["Position"] = _graded(table["start"], "Viridis", "Position")
    if "uncertainty" in table:
        styles["Uncertainty"] = _graded(table["uncertainty"], "Portland", "Uncertainty")
    return styles


def _graded(values: pd.Series, scale: Any, title: str) -> dict[str, Any]:
    low, middle, high = values.quantile([0.005, 0.5, 0.995]).tolist()
    return {
        "color": [float(f"{value:.5g}") for value in values.fillna(middle)],
        "colorscale": scale,
        "cmin": low,
        "cmax": high,
        "width": 6 if len(values) < 3000 else 3,
        "showscale": True,
        "colorbar": {"title": {"text": title}, "thickness": 14},
    }
