"""Rank candidate genes for diseases and for lists of terms."""

from collections.abc import Sequence
from typing import NamedTuple, Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, LimitError, check_number, listing
from daskbio.core.execution import RunOptions, active_client, memory_budget, operation
from daskbio.core.files import PathLike
from daskbio.core.tasks import collect_tasks
from daskbio.genes import matrices, querying
from daskbio.genes.evidence import NO_PATH, Explainer
from daskbio.genes.joining import Losses
from daskbio.genes.knowledge import Queries
from daskbio.genes.model import Model, StoredModel, as_model, open_model

_BLOCKS_PER_TASK = 8
_BYTES_PER_ROW = 900


class _Answer(NamedTuple):
    """The best genes of one query; none if nothing in the model bears on it."""

    genes: np.ndarray
    scores: np.ndarray
    evidence: list[str]
    has_evidence: bool


@operation
def rank(
    model: xr.Dataset | PathLike,
    *,
    disease: str | Sequence[str] = (),
    terms: str | Sequence[str] = (),
    queries: querying.TermLists | PathLike | None = None,
    candidates: Sequence[str] | PathLike | None = None,
    top: int = 100,
    include_known: bool = False,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Rank genes for each query, with the evidence for each.

    Parameters
    ----------
    model
        From `fit` or `open_model`, or the path of a store.
    disease
        One or several diseases of the study, by id or name.
    terms
        One more query, such as a patient's HPO terms, by id or name: a list, or text with commas.
    queries
        More queries: a table of disease and term, or a mapping from a name to its terms.
    candidates
        The only genes to rank, by id or symbol: a list or a file.
    top
        Number of genes for each query.
    include_known
        Also rank the genes already linked to a disease.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        ``disease``, ``rank``, ``gene``, ``symbol``, ``score`` and ``evidence`` along
        ``candidate``. A query with no usable evidence has no rows, and is named in the notes.
    """
    check_number("top", top, 1, whole=True)
    dataset = model if isinstance(model, xr.Dataset) else open_model(model)
    fitted, losses = as_model(dataset), Losses(notes=list(dataset.attrs["notes"]))
    names, groups = _gather(fitted, disease, terms, queries, losses)
    genes = np.arange(len(fitted.genes))
    if candidates is not None:
        genes = querying.find_candidates(fitted.genes, candidates, losses)
    if len(fitted.knowledge.unranked):
        genes = np.setdiff1d(genes, fitted.knowledge.unranked)
    if (rows := len(names) * min(top, len(genes))) * _BYTES_PER_ROW > memory_budget():
        raise LimitError(
            f"A ranking of {rows:,} rows needs about {rows * _BYTES_PER_ROW / 1e9:.1f} GB. "
            "Lower --top, split the queries, or raise --memory-limit."
        )
    size = fitted.knowledge.block_size * _BLOCKS_PER_TASK
    tasks = [g.part(slice(at, at + size)) for g in groups for at in range(0, len(g.diseases), size)]
    is_sent = isinstance(model, xr.Dataset) or active_client() is None
    common = fitted if is_sent else StoredModel.of(model), genes, top, include_known
    how = {"step": "rank", "label": "Ranking", "task_bytes": fitted.knowledge.block_bytes}
    parts = collect_tasks(_answer, tasks, *common, **how)
    answers = [answer for part in parts for answer in part]
    is_general = np.concatenate([querying.is_general(fitted, group) for group in groups])
    _note_gaps(names, answers, is_general, losses)
    options = {**dataset.attrs["options"], "top": top, "include_known": include_known}
    attrs = {"dropped": dict(losses.dropped), "notes": losses.notes, "options": options}
    return _labelled(fitted, names, answers, {**attrs, "candidates": len(genes)})


def _gather(
    model: Model,
    disease: str | Sequence[str],
    terms: str | Sequence[str],
    queries: querying.TermLists | PathLike | None,
    losses: Losses,
) -> tuple[list[str], list[Queries]]:
    """Return the names of all queries, and the queries in groups."""
    known = querying.find_diseases(model.diseases, disease)
    listed = {} if queries is None else querying.read_term_lists(queries, losses)
    bare = {querying.BARE_TERMS: terms} if len(terms) else {}
    names = [*(model.diseases.ids[position] for position in known), *bare, *map(str, listed)]
    if not names:
        raise InputError("There is nothing to rank for: give --disease, --terms or --queries.")
    if len(set(names)) < len(names):
        twice = next(name for number, name in enumerate(names) if name in names[:number])
        raise InputError(f"Two queries are called {twice!r}. Rename the one in --queries.")
    groups = [model.knowledge.queries(np.array(known))] if known else []
    if bare or listed:
        groups.append(querying.described_queries(model, {**bare, **listed}, losses))
    return names, groups


def _answer(
    queries: Queries, source: Model | StoredModel, genes: np.ndarray, top: int, include_known: bool
) -> list[_Answer]:
    model, answers = source if isinstance(source, Model) else source.load(), []
    for block in model.knowledge.blocks(len(queries.diseases)):
        part = queries.part(block)
        part = part._replace(seeds=model.knowledge.seeds(part))
        explainer = Explainer(model, part)
        for row, scores in enumerate(model.scorer.scores(model.knowledge, part)):
            known = matrices.row_of(part.known, row)[0]
            has_evidence = bool(len(known) or explainer.cosines[row].any())
            has_evidence &= bool(scores.min() < scores.max())
            allowed = (
                genes
                if include_known or not len(known)
                else genes[~np.isin(genes, known, kind="sort")]
            )
            best = allowed[_best_first(scores[allowed], top if has_evidence else 0)]
            evidence = explainer.explain(row, best)
            answers.append(_Answer(best, scores[best], evidence, has_evidence))
    return answers


def _best_first(scores: np.ndarray, top: int) -> np.ndarray:
    """Return the places of the best scores; ties go by the order of the study's genes."""
    contenders = np.arange(len(scores))
    if 0 < top < len(scores):
        contenders = np.flatnonzero(scores >= np.partition(scores, -top)[-top])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:top]]


def _note_gaps(
    names: list[str], answers: list[_Answer], is_general: np.ndarray, losses: Losses
) -> None:
    pairs = list(zip(names, answers, strict=True))
    blind = [name for name, answer in pairs if not answer.has_evidence]
    if len(blind) == len(names):
        raise InputError(
            f"There is no usable evidence for {listing(blind)}: no known gene, and nothing that "
            f"this model can compare with a linked disease. {' '.join(losses.notes)}".strip()
        )
    losses.unknown(blind, "queries with no usable evidence")
    if general := [
        n for (n, a), flag in zip(pairs, is_general, strict=True) if flag and len(a.genes)
    ]:
        losses.notes.append(
            f"Every term of {listing(general)} is common among diseases: trust the ranking little."
        )
    if vague := [name for name, a in pairs if set(a.evidence) == {NO_PATH}]:
        losses.notes.append(f"No path leads to any candidate of {listing(vague)}: trust it little.")
    if spent := [name for name, a in pairs if a.has_evidence and not len(a.genes)]:
        losses.notes.append(f"Every candidate is a known gene of {listing(spent)}.")
    if tied := [name for name, a in pairs if len(np.unique(a.scores)) < 0.9 * len(a.scores)]:
        losses.notes.append(f"Many scores are tied, in no meaningful order, for {listing(tied)}.")


def _labelled(
    model: Model, names: list[str], answers: list[_Answer], attrs: dict[str, object]
) -> xr.Dataset:
    genes = np.concatenate([answer.genes for answer in answers]).tolist()
    counts = [len(answer.genes) for answer in answers]
    columns = {
        "disease": np.repeat(np.array(names, object), counts),
        "rank": np.concatenate([np.arange(1, count + 1) for count in counts]),
        "gene": np.array([model.genes.ids[gene] for gene in genes], object),
        "symbol": np.array([model.genes.labels[gene] for gene in genes], object),
        "score": np.concatenate([answer.scores for answer in answers]).astype(np.float64),
        "evidence": np.array([line for answer in answers for line in answer.evidence], object),
    }
    # Without the fast path, xarray has pandas inspect every string.
    variables = {name: xr.Variable(("candidate",), v, fastpath=True) for name, v in columns.items()}
    return xr.Dataset(variables, attrs=attrs)
