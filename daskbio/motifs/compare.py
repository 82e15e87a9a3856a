"""Matching motifs to a database."""

from itertools import chain
from typing import Any, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from daskbio.core.errors import InputError, check_number, listing
from daskbio.core.execution import RunOptions, operation
from daskbio.core.files import PathLike
from daskbio.core.tasks import collect_tasks
from daskbio.motifs.alignment import Targets, align
from daskbio.motifs.distributions import q_values
from daskbio.motifs.reading import check_same_kind, count_strands, read_motifs
from daskbio.motifs.results import along, alphabet_of, bare, is_uniform, matrices_of

_QUERIES_PER_TASK = 32
_COLUMNS = ("query", "target", "p", "q", "offset", "strand", "overlap", "correlation")


@operation
def compare(
    motifs: xr.Dataset | PathLike,
    database: xr.Dataset | PathLike,
    *,
    top: int = 5,
    alpha: float = 0.05,
    strands: str = "auto",
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Find the motifs of a database that resemble each of the given ones.

    Parameters
    ----------
    motifs, database
        Results of `discover`, or anything that `read_motifs` takes.
    top
        The best matches to list for each motif even if they are not significant.
    alpha
        The false discovery rate among each motif's significant matches, all of which are listed.
    strands
        ``"both"`` or ``"given"``. ``"auto"`` is both if motifs and database are DNA.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The motifs, and by ``match``, each motif's best first: ``match_motif``, ``match_target``,
        ``match_name``, ``match_p``, ``match_q``, ``match_significant``, ``match_strand``,
        ``match_offset`` (the target's column under the motif's first, on that strand),
        ``match_overlap`` and ``match_correlation``.
    """
    check_number("top", top, 0, whole=True)
    check_number("alpha", alpha, 0, 1, exclusive=True)
    result, known = bare(read_motifs(motifs)), read_motifs(database)
    check_same_kind(alphabet_of(result), "motifs", alphabet_of(known), "database")
    count = min(count_strands(strands, alphabet_of(part)) for part in (result, known))
    known, notes = _informative(known, "database")
    queries, more_notes = _informative(result, "motifs")
    numbered = list(enumerate(matrices_of(queries)))
    batches = [
        numbered[i : i + _QUERIES_PER_TASK] for i in range(0, len(numbered), _QUERIES_PER_TASK)
    ]
    targets = Targets.of(matrices_of(known), count)
    rows = collect_tasks(_match, batches, targets, top, alpha, step="compare", label="Comparing")
    found = pd.DataFrame(chain.from_iterable(rows), columns=_COLUMNS, dtype=float)
    query, target, offset, strand, overlap = (
        found[name].to_numpy(np.int64)
        for name in ("query", "target", "offset", "strand", "overlap")
    )
    columns = {
        "motif": queries["motif"].to_numpy().astype(object)[query],
        "target": known["motif"].to_numpy().astype(object)[target],
        "name": known["name"].to_numpy()[target],
        "consensus": known["consensus"].to_numpy()[target],
        "p": found["p"],
        "q": found["q"],
        "significant": found["q"] < alpha,
        "strand": np.array(["+", "-"], object)[strand],
        "offset": offset,
        "overlap": overlap,
        "correlation": found["correlation"],
    }
    result.update({f"match_{name}": along("match", values) for name, values in columns.items()})
    matched = np.unique(target)
    result["target_id"] = along("target", known["motif"].to_numpy().astype(object)[matched])
    result["target_probability"] = xr.Variable(
        ("target", "target_column", "symbol"), known["probability"].to_numpy()[matched]
    )
    result.attrs.update(
        analysis="compare",
        targets=known.sizes["motif"],
        dropped={},
        notes=more_notes + notes,
        options={"top": top, "alpha": alpha},
    )
    return result


def _informative(motifs: xr.Dataset, name: str) -> tuple[xr.Dataset, list[str]]:
    uniform = np.array(list(map(is_uniform, matrices_of(motifs))))
    if uniform.all():
        raise InputError(f"Every matrix in the {name} is uniform, and so resembles nothing.")
    if not uniform.any():
        return motifs, []
    left_out = listing(motifs["motif"].to_numpy()[uniform])
    return motifs.isel(motif=~uniform), [
        f"Uniform matrices in the {name} were left out: {left_out}."
    ]


def _match(
    queries: list[tuple[int, np.ndarray]], targets: Targets, top: int, alpha: float
) -> list[tuple[Any, ...]]:
    rows, ends = [], np.cumsum(targets.widths)
    for number, query in queries:
        p, offsets, strands = align(query, targets)
        q = q_values(p, len(p))
        for target in np.argsort(p, kind="stable")[: max(top, np.count_nonzero(q < alpha))]:
            oriented, offset = strands[target] * len(p) + target, offsets[target]
            matrix = targets.by_letter.T[ends[oriented] - targets.widths[oriented] : ends[oriented]]
            first, end = max(-offset, 0), min(len(matrix) - offset, len(query))
            r = _correlation(query[first:end], matrix[first + offset : end + offset])
            rows.append(
                (number, target, p[target], q[target], offset, strands[target], end - first, r)
            )
    return rows


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float((first * second).sum() / np.sqrt((first**2).sum() * (second**2).sum() + 1e-24))
