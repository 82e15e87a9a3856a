"""Cross-validation: hide links, rank all genes for their diseases, and see where they land."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import xarray as xr
from scipy.sparse import csr_array

from daskbio.core.errors import InputError, check_number
from daskbio.core.execution import RunOptions, operation
from daskbio.core.files import PathLike
from daskbio.core.seeds import generator
from daskbio.core.tasks import collect_tasks
from daskbio.genes import matrices
from daskbio.genes.knowledge import Knowledge, Scorer
from daskbio.genes.methods import METHODS, Fitter, checked_settings, method_name
from daskbio.genes.study import as_study

CASES = ("all", "new_gene", "new_disease", "cold_gene")

_BLOCKS_PER_TASK = 16


@operation
def evaluate(
    study: xr.Dataset | PathLike,
    *,
    method: str | Sequence[str] = (),
    folds: int = 3,
    top: int = 100,
    shuffle: bool = False,
    beta: float = 0.1,
    nuclear: float = 0.1,
    ridge: float = 1.0,
    unlabelled: float = 1.0,
    solver: str = "auto",
    iterations: int = 1000,
    tolerance: float = 1e-4,
    mc_rank: int = 200,
    seed: int = 0,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Measure recall and precision at each rank, beside the popularity baseline.

    Parameters
    ----------
    study
        From `read` or `simulate`, or the path of a store.
    method
        One or several of the methods of `fit`; by default all that the study allows.
    folds
        Number of parts into which the links are split. Each is hidden in turn.
    top
        The greatest rank r of the curves.
    shuffle
        First deal the linked genes out to the diseases at random. A method that still beats
        popularity by much has a leak.
    beta, nuclear, ridge, unlabelled, solver, iterations, tolerance, mc_rank
        See `fit`.
    seed
        Fixes the folds and the fits.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        ``recall`` and ``precision`` by ``predictor`` (the method), ``case`` and ``r``, and for
        each ``link`` its ``fold`` and its ``rank`` under each method, with ties averaged.
    """
    settings = checked_settings(locals())
    check_number("folds", folds, 2, 100, whole=True)
    check_number("top", top, 1, 10_000, whole=True)
    data = as_study(study)
    fitter = Fitter(data, settings, seed)
    asked = [method_name(name) for name in ([method] if isinstance(method, str) else method)]
    lacks = {name: lack for name in asked or METHODS if (lack := fitter.lack(name))}
    if asked and lacks:
        raise InputError(next(iter(lacks.values())))
    methods = [m for m in dict.fromkeys([*(asked or METHODS), "popularity"]) if m not in lacks]
    links = _shuffled(data.links, seed) if shuffle else data.links
    if links.nnz < folds:
        raise InputError(f"{links.nnz} links cannot be split into {folds} folds.")
    fold_of = generator(seed, "folds").permutation(links.nnz) % folds
    higher, tied = np.zeros((2, len(methods), links.nnz), np.int64)
    for number, name in enumerate(methods):
        for fold in range(folds):
            is_hidden, step = fold_of == fold, f"fold {fold + 1}"
            fitted = fitter.fit(name, matrices.where(links, ~is_hidden), step)
            places = place_hidden(*fitted, matrices.where(links, is_hidden), f"{name}, {step}")
            higher[number, is_hidden], tied[number, is_hidden] = places
            del fitted
    diseases, genes = matrices.entry_rows(links), links.indices
    result = _curves(higher, tied, _cases(links, fold_of), diseases * folds + fold_of, top)
    if shuffle:
        fitter.notes.append("The links were shuffled, so no method should beat popularity by much.")
    options = {"method": methods, "folds": folds, "top": top, "shuffle": shuffle, "seed": seed}
    return result.assign(
        rank=(("predictor", "link"), higher + (tied + 1) / 2),
        fold=("link", fold_of + 1),
        gene=("link", np.array(data.genes.names.ids, object)[genes]),
        disease=("link", np.array(data.diseases.names.ids, object)[diseases]),
        predictor=np.array(methods, object),
    ).assign_attrs(
        genes=links.shape[1],
        dropped=data.dropped,
        notes=[*fitter.notes, *(f"Skipped: {lack}" for lack in lacks.values())],
        options={**options, **settings._asdict()},
    )


def place_hidden(knowledge: Knowledge, scorer: Scorer, hidden: csr_array, step: str) -> np.ndarray:
    """Count, for each hidden link, the genes that score higher and those tied, itself included."""
    diseases = np.flatnonzero(matrices.row_sizes(hidden))
    size = knowledge.block_size * _BLOCKS_PER_TASK
    parts = [diseases[start : start + size] for start in range(0, len(diseases), size)]
    tasks = [(part, hidden[part]) for part in parts]
    how = {"step": step, "label": f"Scoring {step}", "task_bytes": knowledge.block_bytes}
    return np.hstack(collect_tasks(_places, tasks, knowledge, scorer, **how))


def hits(higher: np.ndarray, tied: np.ndarray, r: int) -> np.ndarray:
    """Return the chance that a link is among the first r, if ties are broken at random."""
    return np.clip((r - higher) / tied, 0, 1)


def _places(
    diseases: np.ndarray, hidden: csr_array, knowledge: Knowledge, scorer: Scorer
) -> np.ndarray:
    places = []
    for block in knowledge.blocks(len(diseases)):
        queries = knowledge.queries(diseases[block])
        scores = scorer.scores(knowledge, queries)
        scores[queries.known.nonzero()] = scores[:, knowledge.unranked] = -np.inf
        for row, line in enumerate(scores, block.start):
            for score in line[matrices.row_of(hidden, row)[0]]:
                places.append((np.count_nonzero(line > score), np.count_nonzero(line == score)))
    return np.array(places).T


def _shuffled(links: csr_array, seed: int) -> csr_array:
    genes = generator(seed, "shuffle").permutation(links.indices)
    return matrices.from_entries(matrices.entry_rows(links), genes, links.shape)


def _cases(links: csr_array, fold_of: np.ndarray) -> list[np.ndarray]:
    """Tell for each of `CASES` which links belong to it."""
    gene_degrees = matrices.column_sizes(links)[links.indices]
    disease_degrees = matrices.row_sizes(links)[matrices.entry_rows(links)]
    pairs = links.indices * (fold_of.max() + 1) + fold_of
    _, pair_of, hidden_together = np.unique(pairs, return_inverse=True, return_counts=True)
    is_cold = hidden_together[pair_of] == gene_degrees
    return [np.ones(links.nnz, bool), gene_degrees == 1, disease_degrees == 1, is_cold]


def _curves(
    higher: np.ndarray, tied: np.ndarray, cases: list[np.ndarray], query_of: np.ndarray, top: int
) -> xr.Dataset:
    ranks, membership = np.arange(1, top + 1), np.array(cases, float).T
    found = np.stack([hits(higher, tied, r) @ membership for r in ranks.tolist()], axis=-1)
    links = np.array([case.sum() for case in cases])
    queries = np.array([len(np.unique(query_of[case])) for case in cases])
    with np.errstate(invalid="ignore"):
        recall, precision = found / links[:, None], found / (queries[:, None] * ranks)
    dims = "predictor", "case", "r"
    return xr.Dataset(
        {"recall": (dims, recall), "precision": (dims, precision), "links": ("case", links)},
        {"case": np.array(CASES, object), "r": ranks},
    )
