"""The result folders of `rank` and `evaluate`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from daskbio.core.errors import InputError, listing
from daskbio.core.files import PathLike
from daskbio.core.results import Output, save_output
from daskbio.core.stores import StoreKind

if TYPE_CHECKING:
    from daskbio.core.report import Section

RANKING = StoreKind("gene ranking")
EVALUATION = StoreKind("gene-disease evaluation")

_TABLE_RANKS = (1, 5, 10, 20, 50, 100)
_QUERIES_SHOWN, _GENES_SHOWN = 10, 20
_CLEAR_GAIN = 0.05


def save(
    result: xr.Dataset, out: PathLike, *, overwrite: bool = False, report: bool = True
) -> Path:
    """Write the result folder that the command would.

    Parameters
    ----------
    result
        From `rank` or `evaluate`.
    out
        The folder.
    overwrite
        Replace an earlier result there.
    report
        Include report.html.

    Returns
    -------
    pathlib.Path
        The folder.
    """
    return save_output(_output(result), out, overwrite=overwrite, report=report)


def tables(result: xr.Dataset) -> dict[str, pd.DataFrame]:
    """Return the tables of a result, as its folder holds them.

    Parameters
    ----------
    result
        From `rank` or `evaluate`.

    Returns
    -------
    dict of pandas.DataFrame
        By file name without ``.tsv``, such as ``"ranking"`` or ``"metrics"``.
    """
    return _output(result).frames()


def _output(result: xr.Dataset) -> Output:
    if "evidence" not in result and "recall" not in result:
        raise InputError("This takes the result of rank or evaluate; convert and fit write stores.")
    return ranking_output(result) if "evidence" in result else evaluation_output(result)


def ranking_output(ranking: xr.Dataset) -> Output:
    """Describe the result of `rank`."""
    table = ranking.to_dataframe().reset_index(drop=True)
    queries = table["disease"].unique()
    verdict = "No candidate is left to rank."
    if len(queries):
        best = table[table["disease"] == queries[0]].head(5)
        names = listing(best["symbol"].where(best["symbol"] != "", best["gene"]))
        verdict = f"The best of {ranking.attrs['candidates']:,} genes for {queries[0]}: {names}."
    if len(queries) > 1:
        verdict += f" The table ranks {len(queries):,} queries."
    return Output(
        title="Candidate genes",
        verdict=verdict,
        store=(ranking, RANKING),
        tables={"ranking.tsv": table},
        headline={"queries": len(queries), "candidates": ranking.attrs["candidates"]},
        sections=partial(_ranking_sections, ranking, table),
        **_shared(ranking),
    )


def evaluation_output(evaluation: xr.Dataset) -> Output:
    """Describe the result of `evaluate`."""
    ranks = evaluation["r"].to_numpy()
    r = min(100, int(ranks[-1]))
    recall = evaluation["recall"].sel(r=r).to_pandas()
    recall = recall.sort_values("all", ascending=False, kind="stable")
    best, baseline = recall.iloc[0], recall.loc["popularity", "all"]
    verdict = (
        f"{best.name} puts {best['all']:.1%} of hidden links among the first {r} of "
        f"{evaluation.attrs['genes']:,} genes; popularity alone, {baseline:.1%}."
    )
    if best["all"] < baseline + _CLEAR_GAIN:
        verdict += " No method clearly beats popularity at this rank."
    shown = sorted({*(rank for rank in _TABLE_RANKS if rank in ranks), ranks[-1]}, reverse=True)
    curves = evaluation[["recall", "precision", "links"]].sel(predictor=list(recall.index), r=shown)
    metrics = curves.rename(predictor="method").to_dataframe(["method", "case", "r"]).reset_index()
    return Output(
        title="Gene-disease cross-validation",
        verdict=verdict,
        store=(evaluation, EVALUATION),
        tables={"metrics.tsv": metrics},
        headline={f"{name}_recall_at_{r}": value for name, value in recall["all"].items()},
        sections=partial(_evaluation_sections, evaluation, recall, r),
        **_shared(evaluation),
    )


def _shared(result: xr.Dataset) -> dict[str, Any]:
    return {name: result.attrs[name] for name in ("dropped", "notes", "options")}


def _ranking_sections(ranking: xr.Dataset, table: pd.DataFrame) -> "list[Section]":
    from daskbio.core.report import Section
    from daskbio.genes import plot

    queries = table["disease"].unique()
    sections = [
        Section(
            query,
            figures=[plot.candidates(ranking, query, _GENES_SHOWN)],
            table=table[table["disease"] == query].head(_GENES_SHOWN).drop(columns="disease"),
        )
        for query in queries[:_QUERIES_SHOWN]
    ]
    text = (
        f"This page shows {len(sections)} of {len(queries):,} queries. A rank is a lead, not proof."
    )
    return [*sections, Section("All candidates", text, links=[("ranking.tsv", "ranking.tsv")])]


def _evaluation_sections(evaluation: xr.Dataset, recall: pd.DataFrame, r: int) -> "list[Section]":
    from daskbio.core.report import Section
    from daskbio.genes import plot

    hard = [case for case in list(plot.TITLES)[1:] if evaluation["links"].sel(case=case)]
    return [
        Section(
            "Hidden links found again",
            "Each hidden gene is ranked among all genes, less its disease's training genes. "
            "Annotations written after a discovery flatter these figures.",
            [plot.recall(evaluation), plot.precision_recall(evaluation)],
        ),
        Section(
            "The hard cases",
            "A new gene or disease has one link in all. A cold gene has none in training.",
            [plot.recall(evaluation, case) for case in hard],
        ),
        Section(
            f"Recall at {r}, %",
            table=(100 * recall).round(1).rename(columns=plot.TITLES).reset_index(names="Method"),
        ),
    ]
