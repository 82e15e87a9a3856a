"""The result folder of an analysis of strings."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike
from daskbio.core.results import Output, save_output
from daskbio.core.tasks import load
from daskbio.sequences.dataset import to_strings
from daskbio.sequences.formats.fasta import write_fasta
from daskbio.strings.result import CENTERS

if TYPE_CHECKING:
    from daskbio.core.report import Section

_TITLES = {
    "median": "Median strings",
    "consensus": "Consensus strands",
    "cluster": "Clusters of strings",
    "assign": "Strings assigned to centres",
}
_CONFIDENT = 0.95
_ROWS_AT_ONCE = 2**17
_SHOWN_LETTERS = 200


def save(
    result: xr.Dataset, out: PathLike, *, overwrite: bool = False, report: bool = True
) -> Path:
    """Write the result folder that the command would.

    Parameters
    ----------
    result
        From `median`, `consensus`, `cluster`, `assign` or `simulate`.
    out
        The folder.
    overwrite
        Replace an earlier daskbio result there.
    report
        Also write report.html.

    Returns
    -------
    pathlib.Path
    """
    return save_output(_output(result), out, overwrite=overwrite, report=report)


def tables(result: xr.Dataset) -> dict[str, pd.DataFrame]:
    """Return the tables of a result, as its folder holds them.

    Parameters
    ----------
    result
        From `median`, `consensus`, `cluster`, `assign` or `simulate`.

    Returns
    -------
    dict of pandas.DataFrame
        By file name without ``.tsv``, such as ``"centers"`` and ``"assignments"``.
    """
    return _output(result).frames()


def _output(result: xr.Dataset) -> Output:
    return simulation_output(result) if "truth" in result else to_output(result)


def to_output(result: xr.Dataset) -> Output:
    """Describe a result's tables, files, verdict and report."""
    if result.attrs.get("analysis") not in _TITLES:
        raise InputError("This is not a result of median, consensus, cluster or assign.")
    names = ["cluster", "sequence", "members", "total_distance", "confidence"]
    centers = pd.DataFrame({name: result[name].to_numpy() for name in names if name in result})
    tables: dict[str, Any] = {"centers.tsv": centers}
    if "assignment" in result:
        tables["assignments.tsv"] = _assignments(result)
    total, members = centers["total_distance"].sum(), centers["members"].sum()
    headline = {
        "strings": int((result["distance"].to_numpy() >= 0).sum()),
        "clusters": len(centers),
        "total_distance": total.item(),
        "mean_distance": float(total / members),
    }
    if "confidence" in result:
        headline["confident_strands"] = int((centers["confidence"] >= _CONFIDENT).sum())
    records = list(zip(centers["cluster"], centers["sequence"], strict=True))
    return Output(
        title=_TITLES[result.attrs["analysis"]],
        verdict=_verdict(result, headline),
        store=(result, CENTERS),
        tables=tables,
        files={"centers.fasta": partial(write_fasta, records)},
        headline=headline,
        dropped=result.attrs["dropped"],
        notes=result.attrs["notes"],
        options=result.attrs["options"],
        sections=partial(_sections, result, centers),
    )


def simulation_output(reads: xr.Dataset) -> Output:
    """Describe the tables of simulated reads and of their true strands."""
    columns = {name: reads[name].to_numpy() for name in ("id", "cluster")}
    truth = reads["truth"].to_numpy()
    return Output(
        title="Simulated reads",
        verdict=f"{reads.sizes['sequence']:,} reads of {len(truth):,} strands.",
        tables={
            "reads.tsv": pd.DataFrame({**columns, "sequence": to_strings(reads)}),
            "truth.tsv": pd.DataFrame({"cluster": np.arange(1, len(truth) + 1), "sequence": truth}),
        },
    )


def _assignments(result: xr.Dataset) -> Iterator[pd.DataFrame]:
    names = {"id": "id", "assignment": "cluster", "distance": "distance", "reversed": "reversed"}
    columns = {
        title: result.variables[name].data for name, title in names.items() if name in result
    }
    for start in range(0, result.sizes["string"], _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        yield pd.DataFrame({title: load(values[rows]) for title, values in columns.items()})


def _verdict(result: xr.Dataset, headline: dict[str, Any]) -> str:
    count, strings = headline["clusters"], headline["strings"]
    unit = "of their length" if result.attrs["options"].get("normalize") else "edits"
    kind = "cluster" if "assignment" in result else "group"
    verdict = (
        f"{strings:,} string{'s' * (strings != 1)} in {count:,} {kind}{'s' * (count != 1)}, "
        f"on average {headline['mean_distance']:.3g} {unit} from their centre."
    )
    if "confident_strands" in headline:
        confident = headline["confident_strands"]
        verdict += f" Confidence is at least {_CONFIDENT} for {confident:,} of {count:,} strands."
    if count == 1:
        verdict += f"\nThe centre is {_shortened(result['sequence'].item())!r}."
    return verdict


def _shortened(text: str) -> str:
    return text if len(text) <= _SHOWN_LETTERS else text[:_SHOWN_LETTERS] + "..."


def _sections(result: xr.Dataset, centers: pd.DataFrame) -> list["Section"]:
    from daskbio.core.report import Section
    from daskbio.strings import plot
    from daskbio.strings.embedding import COMPARED_LETTERS, embed

    points = embed(result, seed=result.attrs["options"].get("seed", 0))
    shown = int(np.sum(points["is_center"].to_numpy()))
    text = (
        f"{points.sizes['point'] - shown:,} members of {shown:,} of the {len(centers):,} clusters, "
        "largest first. Neighbours here are close in edit distance; the gaps between groups mean "
        "little, and colours repeat."
    )
    if max(map(len, points["sequence"].to_numpy())) > COMPARED_LETTERS:
        text += f" Only the first {COMPARED_LETTERS:,} letters are compared."
    table = centers[[*centers.columns.drop("sequence"), "sequence"]]
    return [
        Section("Map", text, [plot.tsne(points, dimensions=count) for count in (2, 3)]),
        Section(
            "Sizes and spread",
            "A cluster with an unusually wide spread may hold more than one kind of string.",
            [plot.sizes(result), plot.spread(result)],
        ),
        Section("Centres", table=table.assign(sequence=table["sequence"].map(_shortened))),
    ]
