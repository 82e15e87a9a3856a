"""Motif discovery: checking the options, running a method, and labelling what it finds."""

import math
from dataclasses import asdict, replace
from typing import Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, LimitError, check_choice, check_number
from daskbio.core.execution import RunOptions, memory_budget, operation
from daskbio.core.files import PathLike
from daskbio.motifs.compare import compare
from daskbio.motifs.greedy import discover_greedily
from daskbio.motifs.pkge import discover_with_pkge
from daskbio.motifs.pkge_fit import PkgeSettings
from daskbio.motifs.reading import check_same_kind, count_strands, holds_regions, read, read_motifs
from daskbio.motifs.results import (
    Discovery,
    along,
    alphabet_of,
    consensus,
    motif_dataset,
    notes_on_names,
    site_variables,
)
from daskbio.motifs.settings import ANR, MOST_COLUMNS, MOST_MOTIFS, OOPS, SHORTEST, ZOOPS, Settings
from daskbio.motifs.source import Source

_LEAST_P = 1e-300
_FEWEST_SEARCHED, _MOST_SEARCHED = 200_000, 20_000_000
_BYTES_PER_SEARCHED_LETTER = 40
_USUAL_MIN_WIDTH = 6


@operation
def discover(
    sequences: xr.Dataset | PathLike,
    *,
    motifs: int = 3,
    method: str = "auto",
    width: int | None = None,
    min_width: int | None = None,
    max_width: int = 30,
    control: xr.Dataset | PathLike | None = None,
    genome: PathLike | None = None,
    around_summit: int | None = None,
    database: xr.Dataset | PathLike | None = None,
    model: str = "auto",
    strands: str = "auto",
    alphabet: str = "auto",
    order: int | None = None,
    keep_repeats: bool = False,
    significance: bool = True,
    alpha: float = 0.05,
    shuffles: int = 59,
    search_letters: int = 2_000_000,
    leaf_size: int | None = None,
    match_probability: float = 0.7,
    neighbourhood: int | None = None,
    pseudocount: float = 0.1,
    candidate_score: str = "taylor",
    tolerance: float = 1e-6,
    absolute_tolerance: float | None = None,
    iterations: int = 200,
    seed: int = 0,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Find ungapped motifs in DNA, RNA or protein sequences, with their sites and p-values.

    Parameters
    ----------
    sequences
        A Dataset of sequences, or anything that `read` takes.
    motifs
        The most motifs to report.
    method
        ``"auto"``, or ``"pkge"`` for the paper's mixture over all windows of one strand.
    width
        A fixed width. By default it is chosen for each motif; PKGE uses 10.
    min_width, max_width
        Limits of a chosen width. The least is 6, or less if all sequences are shorter.
    control
        Sequences or regions in which a motif must be rarer. By default, shuffles of the input.
    genome, around_summit
        For BED or narrowPeak input; see `read`.
    database
        Known motifs to `compare` the found ones with.
    model
        Sites in a sequence: ``"zoops"`` for zero or one, ``"oops"`` for exactly one, ``"anr"``
        for any number. ``"auto"`` takes any number for long sequences, and in small sets where
        the evidence for it is clear; otherwise zero or one.
    strands
        ``"both"`` or ``"given"``. ``"auto"`` is both for DNA.
    alphabet
        ``"dna"``, ``"rna"`` or ``"protein"``; recognised from the letters by default.
    order
        Order of the Markov background, 0 to 2; by default it grows with the input.
    keep_repeats
        Let tandem repeats and long copied stretches be motifs like any other.
    significance
        Test the motifs. Without the test, ``p`` is NaN and none is significant.
    alpha
        The accepted chance that an input without motifs yields a significant one.
    shuffles
        The most randomised searches in the test of a small set.
    search_letters
        Of a larger input, a random part of this size is searched; the motifs are fitted to all.
    leaf_size, match_probability, neighbourhood, pseudocount
        PKGE's T, lambda, K and beta. T is half the number of sequences, and K the width less one.
    candidate_score
        PKGE's ``"taylor"`` expansion around weight 1/2, or the ``"direct"`` likelihood at one
        site for each sequence.
    tolerance, absolute_tolerance, iterations
        PKGE's EM stops at this relative gain in log likelihood, at the absolute one instead if
        that is given, or after this many iterations.
    seed
        Seed of the sample, the held-out part and the shuffles.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        By ``motif``, best first: ``probability`` (also by ``column`` and ``symbol``),
        ``consensus``, ``width``, ``sites``, ``p`` and ``significant``. By ``site``:
        ``site_motif``, ``site_sequence``, ``site_start``, ``site_end``, ``site_strand`` and
        ``site_score`` in bits. `tables` gives both as data frames.
    """
    check_choice("method", method, ("auto", "pkge"))
    paper = PkgeSettings(
        PkgeSettings.width if width is None else width,
        *(leaf_size, match_probability, neighbourhood, pseudocount, candidate_score),
        *(tolerance, absolute_tolerance, iterations),
    )
    if method == "pkge":
        width = paper.width
        if control is not None or model != "auto" or strands == "both" or order is not None:
            raise InputError("PKGE takes no control, model or order, and reads one strand.")
    elif replace(paper, width=PkgeSettings.width) != PkgeSettings():
        raise InputError("An option of PKGE was given without --method pkge.")
    _check_paper(paper)
    if width is not None:
        min_width = max_width = width
    check_number("max_width", max_width, SHORTEST, MOST_COLUMNS, whole=True)
    settings = Settings(
        motifs=motifs,
        min_width=min(_USUAL_MIN_WIDTH, max_width) if min_width is None else min_width,
        max_width=max_width,
        model=model,
        order=order,
        keep_repeats=keep_repeats,
        significance=significance,
        alpha=alpha,
        shuffles=shuffles,
        search_letters=search_letters,
        seed=seed,
    )
    _check(settings)
    known = None if database is None else read_motifs(database)
    source = Source(read(sequences, genome=genome, around_summit=around_summit), alphabet)
    if known is not None:
        check_same_kind(alphabet_of(known), "database", source.alphabet, "sequences")
    settings = _fitted_to(source, settings, is_width_free=min_width is None)
    if method == "pkge":
        settings = replace(settings, strands=1)
        found = discover_with_pkge(source, settings, paper)
    else:
        settings = replace(settings, strands=count_strands(strands, source.alphabet))
        controls = None
        if control is not None:
            around = around_summit if holds_regions(control) else None
            given = read(control, genome=genome, around_summit=around)
            controls = Source(given, alphabet, "controls")
            check_same_kind(controls.alphabet, "controls", source.alphabet, "sequences")
        found = discover_greedily(source, controls, settings)
    result = _labelled(_oriented(found), source, settings)
    result.attrs["options"] = {
        "method": method,
        **asdict(settings),
        **(asdict(paper) if method == "pkge" else {}),
    }
    if known is not None and result.sizes["motif"]:
        matches = compare(result, known, strands="both" if settings.strands == 2 else "given")
        result.update(matches.drop_dims(["motif", "symbol"]).data_vars)
        result["target_probability"] = matches["target_probability"].variable
    return result


def _check(settings: Settings) -> None:
    check_number("motifs", settings.motifs, 1, MOST_MOTIFS, whole=True)
    check_number("min_width", settings.min_width, SHORTEST, settings.max_width, whole=True)
    check_choice("model", settings.model, ("auto", ZOOPS, OOPS, ANR))
    if settings.order is not None:
        check_number("order", settings.order, 0, 2, whole=True)
    check_number("alpha", settings.alpha, 0, 1, exclusive=True)
    check_number("shuffles", settings.shuffles, 19, 100_000, whole=True)
    check_number("seed", settings.seed, 0, whole=True)
    letters = settings.search_letters
    check_number("search_letters", letters, _FEWEST_SEARCHED, _MOST_SEARCHED, whole=True)
    if letters * _BYTES_PER_SEARCHED_LETTER > memory_budget():
        raise LimitError(
            f"Searching {letters:,} letters needs about "
            f"{letters * _BYTES_PER_SEARCHED_LETTER // 10**6:,} MB, more than the memory limit "
            "leaves. Lower --search-letters, or raise the limit."
        )


def _check_paper(paper: PkgeSettings) -> None:
    check_number("width", paper.width, SHORTEST, MOST_COLUMNS, whole=True)
    if paper.leaf_size is not None:
        check_number("leaf_size", paper.leaf_size, 2, whole=True)
    check_number("match_probability", paper.match_probability, 0.25, 0.999)
    if paper.neighbourhood is not None:
        check_number("neighbourhood", paper.neighbourhood, 0, 10**6, whole=True)
    check_number("pseudocount", paper.pseudocount, 1e-3)
    check_choice("candidate_score", paper.candidate_score, ("taylor", "direct"))
    check_number("tolerance", paper.tolerance, 0, 1)
    if paper.absolute_tolerance is not None:
        check_number("absolute_tolerance", paper.absolute_tolerance, 0, exclusive=True)
    check_number("iterations", paper.iterations, 1, whole=True)


def _fitted_to(source: Source, settings: Settings, *, is_width_free: bool) -> Settings:
    longest = int(source.lengths.max())
    least = max(SHORTEST, min(settings.min_width, longest)) if is_width_free else settings.min_width
    if longest < least:
        raise InputError(
            f"Every sequence is shorter than the motif: the greatest length is {longest}, and "
            f"the least width {least}." + " For summits, give --around-summit." * (longest == 1)
        )
    return replace(settings, min_width=least)


def _oriented(found: Discovery) -> Discovery:
    """Turn each motif so that most of its sites lie on the given strand."""
    matrices, sites = list(found.matrices), found.sites
    for number, matrix in enumerate(matrices):
        rows, width = np.flatnonzero(sites.motifs == number), len(matrix)
        if 2 * np.count_nonzero(sites.strands[rows]) > len(rows):
            matrices[number] = matrix[::-1, ::-1]
            sites.strands[rows] ^= 1
            sites.letters[rows, :width] = 3 - sites.letters[rows, width - 1 :: -1]
    return found._replace(matrices=matrices)


def _labelled(found: Discovery, source: Source, settings: Settings) -> xr.Dataset:
    count, sites = len(found.matrices), found.sites
    result = motif_dataset(
        [f"motif_{number + 1}" for number in range(count)],
        [consensus(matrix, source.alphabet) for matrix in found.matrices],
        found.matrices,
        np.bincount(sites.motifs, minlength=count).tolist(),
        source.alphabet,
    )
    log_ps = np.array(found.log_ps, float)
    columns = {
        "p": np.maximum(np.exp(log_ps), _LEAST_P),
        "significant": log_ps < math.log(settings.alpha),
        **found.columns,
    }
    sites = sites.take(np.lexsort((-sites.scores, sites.motifs)))
    result.update({name: along("motif", values) for name, values in columns.items()})
    result.update(site_variables(sites, result, source.names(sites.sequences), source.lengths))
    result["background"] = along("symbol", found.frequencies)
    if found.trace:
        result["log_likelihood"] = along("step", found.trace)
    notes = [*source.sequences.attrs.get("notes", ()), *found.notes, *notes_on_names(result)]
    if 0 < count < settings.motifs:
        notes.append(f"Only {count} of {settings.motifs} motifs could be formed.")
    too_short = int(np.count_nonzero(source.lengths < settings.min_width))
    result.attrs.update(
        analysis="discover",
        strands=settings.strands,
        sequences=len(source.lengths),
        letters=int(source.offsets[-1]),
        test=found.test,
        dropped={
            **source.dropped,
            f"sequences of fewer than {settings.min_width} letters": too_short,
            **found.dropped,
        },
        notes=notes,
    )
    return result
