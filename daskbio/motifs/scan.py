"""Scanning sequences for known motifs, with exact p-values."""

from typing import NamedTuple, Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, check_choice, check_number, listing
from daskbio.core.execution import RunOptions, operation
from daskbio.core.files import PathLike
from daskbio.motifs.corpus import Corpus
from daskbio.motifs.distributions import add_column, q_values, upper_tail
from daskbio.motifs.kernels.hits import count_windows
from daskbio.motifs.reading import check_same_kind, count_strands, read, read_motifs
from daskbio.motifs.results import (
    along,
    alphabet_of,
    bare,
    is_uniform,
    matrices_of,
    notes_on_names,
    site_variables,
)
from daskbio.motifs.sites import Sites, check_room_for, concatenate, locate
from daskbio.motifs.source import Frame, Source
from daskbio.sequences.alphabets import Alphabet

_STEPS_PER_BIT = 100
_LARGEST_SCORE = 30_000
_REMEDY = "Lower --threshold, scan fewer motifs"


class Scorer(NamedTuple):
    """A matrix of whole-numbered log odds, and the p-value of each score from `threshold` on."""

    scores: np.ndarray
    steps_per_bit: float
    threshold: int
    p_values: np.ndarray


@operation
def scan(
    motifs: xr.Dataset | PathLike,
    sequences: xr.Dataset | PathLike,
    *,
    threshold: float = 1e-4,
    strands: str = "auto",
    background: str = "input",
    pseudocount: float = 0.1,
    alphabet: str = "auto",
    genome: PathLike | None = None,
    around_summit: int | None = None,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """List every window whose match to a motif has a p-value up to `threshold`.

    Parameters
    ----------
    motifs
        A result of `discover`, or anything that `read_motifs` takes.
    sequences
        A Dataset of sequences, or anything that `read` takes.
    threshold
        The largest p-value to list: the chance that a window of independent background letters
        scores as high.
    strands
        ``"both"`` or ``"given"``. ``"auto"`` is both if motifs and sequences are DNA.
    background
        Letter frequencies: those of the ``"input"``, or ``"uniform"``.
    pseudocount
        Added to each column's counts, spread as the background.
    alphabet
        Of the sequences: ``"dna"``, ``"rna"`` or ``"protein"``; recognised by default.
    genome, around_summit
        For BED or narrowPeak input; see `read`.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The motifs with their number of ``hits``, and by ``site``, lowest p first, the variables
        that `discover` gives with ``site_p`` and ``site_q``. The q-value is Benjamini and
        Hochberg's over all windows of one motif.
    """
    check_number("threshold", threshold, 0, 1, exclusive=True)
    check_choice("background", background, ("input", "uniform"))
    check_number("pseudocount", pseudocount, 1e-6)
    result = bare(read_motifs(motifs))
    matrices, ids = matrices_of(result), result["motif"].to_numpy()
    uniform = np.array(list(map(is_uniform, matrices)))
    if uniform.all():
        raise InputError("Every matrix is uniform, so no window matches better than another.")
    source = Source(read(sequences, genome=genome, around_summit=around_summit), alphabet)
    check_same_kind(alphabet_of(result), "motifs", source.alphabet, "sequences")
    count = min(count_strands(strands, kind) for kind in (source.alphabet, alphabet_of(result)))
    check_room_for(threshold * source.offsets[-1] * count * len(matrices), _REMEDY)
    frequencies = np.array(source.composition) * (background == "input") + 1.0
    frequencies += frequencies[::-1] * (count == 2)
    frequencies /= frequencies.sum()
    scorers = [
        make_scorer(matrix, sites, frequencies, pseudocount, 0 if is_flat else threshold)
        for matrix, sites, is_flat in zip(
            matrices, result["sites"].to_numpy(), uniform, strict=True
        )
    ]
    parts, windows = source.fold(
        _scan_block,
        *(source.alphabet, count, [scorer._replace(p_values=np.empty(0)) for scorer in scorers]),
        combine=_gather,
        initial=([], 0),
        step="scan",
        label="Scanning",
    )
    sites, p, q = _with_p_values(concatenate(parts), scorers, count * windows)
    result.update(site_variables(sites, result, source.names(sites.sequences), source.lengths))
    result.update({"site_p": along("site", p), "site_q": along("site", q)})
    result["hits"] = along("motif", np.bincount(sites.motifs, minlength=len(ids)))
    result["background"] = along("symbol", frequencies)
    notes = [*source.sequences.attrs.get("notes", ()), *notes_on_names(result)]
    if uniform.any():
        notes.append(f"Uniform matrices were not scanned: {listing(ids[uniform])}.")
    if (weak := np.array([not len(scorer.p_values) for scorer in scorers]) & ~uniform).any():
        notes.append(
            f"Even a perfect match has p above {threshold:g} for {listing(ids[weak])}. Raise "
            "--threshold to find their sites."
        )
    narrowest = int(result["width"].min())
    too_short = int(np.count_nonzero(source.lengths < narrowest))
    result.attrs.update(
        analysis="scan",
        strands=count,
        sequences=len(source.lengths),
        letters=int(source.offsets[-1]),
        dropped={**source.dropped, f"sequences of fewer than {narrowest} letters": too_short},
        notes=notes,
        options={"threshold": threshold, "background": background, "pseudocount": pseudocount},
    )
    return result


def make_scorer(
    matrix: np.ndarray, sites: int, frequencies: np.ndarray, pseudocount: float, threshold: float
) -> Scorer:
    """Round the log odds, and work out the exact distribution of their sum."""
    sites = max(sites, 1)
    bits = np.log2((matrix * sites / frequencies + pseudocount) / (sites + pseudocount))
    steps = min(_STEPS_PER_BIT, _LARGEST_SCORE / max(np.abs(bits).max(axis=1).sum(), 1))
    scores, chances = np.rint(bits * steps).astype(np.int16), np.ones(1)
    for column in scores.astype(np.int64):
        chances = add_column(chances, column - column.min(), frequencies)
    tail = upper_tail(chances)
    first = int(np.count_nonzero(tail > threshold))
    return Scorer(scores, steps, int(scores.min(axis=1).sum()) + first, tail[first:].copy())


def _scan_block(
    letters: np.ndarray, frame: Frame, alphabet: Alphabet, strands: int, scorers: list[Scorer]
) -> tuple[Sites, np.ndarray]:
    text, widths = frame.text(letters, alphabet), [len(scorer.scores) for scorer in scorers]
    order = np.argsort(widths, kind="stable").tolist()
    found = Corpus(text, strands).matching(
        [scorers[motif].scores for motif in order], [scorers[motif].threshold for motif in order]
    )
    parts = [locate(text, frame, *hits, m, widths) for m, hits in zip(order, found, strict=True)]
    windows, overhang = np.zeros(max(widths) + 1, np.int64), len(letters) - frame.end + frame.start
    count_windows(text.codes, int(text.ends[-1]) - overhang, windows, alphabet.unknown)
    return concatenate(parts), windows


def _gather(state: tuple[list[Sites], int], more: tuple[Sites, int]) -> tuple[list[Sites], int]:
    parts = [*state[0], more[0]]
    check_room_for(sum(len(part.starts) for part in parts), _REMEDY)
    return parts, state[1] + more[1]


def _with_p_values(
    sites: Sites, scorers: list[Scorer], windows: np.ndarray
) -> tuple[Sites, np.ndarray, np.ndarray]:
    """Turn scores into bits, and order the sites by their p-values."""
    p, q = np.empty((2, len(sites.starts)))
    counts = np.bincount(sites.motifs, minlength=len(scorers))
    by_motif = np.split(np.argsort(sites.motifs, kind="stable"), np.cumsum(counts)[:-1])
    for scorer, rows in zip(scorers, by_motif, strict=True):
        p[rows] = scorer.p_values[sites.scores[rows].astype(np.int64) - scorer.threshold]
        q[rows] = q_values(p[rows], int(windows[len(scorer.scores)]))
        sites.scores[rows] /= scorer.steps_per_bit
    order = np.lexsort((sites.motifs, p))
    return sites.take(order), p[order], q[order]
