"""The paper's method as a discovery: the fit, its test against shuffles, and its sites."""

import math
from dataclasses import replace
from operator import iadd

import numpy as np

from daskbio.core.errors import InputError, LimitError
from daskbio.core.seeds import generator
from daskbio.core.tasks import collect_tasks, run_task
from daskbio.motifs.corpus import Windows
from daskbio.motifs.pkge_fit import (
    BLOCK_WINDOWS,
    Mixture,
    PkgeSettings,
    fit_mixture,
    whole_windows,
)
from daskbio.motifs.results import Discovery
from daskbio.motifs.sampling import clean, draw
from daskbio.motifs.settings import Settings
from daskbio.motifs.shuffle_test import log_p_values
from daskbio.motifs.sites import Sites, concatenate, locate
from daskbio.motifs.source import BLOCK_LETTERS, Cutting, Frame, Source
from daskbio.motifs.text import Text
from daskbio.sequences.alphabets import Alphabet

MOST_LETTERS = 5_000_000
_SECOND_BACKGROUND = 0.05
"""A component with more of all windows than this describes composition, not sites."""


def discover_with_pkge(source: Source, settings: Settings, paper: PkgeSettings) -> Discovery:
    """Run the paper's method."""
    if source.offsets[-1] > MOST_LETTERS:
        raise LimitError(
            f"PKGE takes up to {MOST_LETTERS:,} letters, and the input has "
            f"{source.offsets[-1]:,}. Use the default method."
        )
    everything = draw(source, Cutting(longest=2 * BLOCK_LETTERS), MOST_LETTERS, settings.seed)
    sample = run_task(clean, everything, replace(settings, keep_repeats=True))
    text = sample.text
    if not len(whole_windows(text, paper.width)):
        raise InputError(f"No sequence has {paper.width} known letters in a row outside repeats.")
    is_one_task = len(text.codes) <= BLOCK_WINDOWS
    if is_one_task:
        (fit,) = collect_tasks(fit_mixture, [(text, settings.motifs, paper)], step="fit")
    else:
        fit = fit_mixture(text, settings.motifs, paper)
    log_ps = [math.nan] * len(fit.gains)
    if settings.significance and fit.gains:
        merits = np.minimum.accumulate(fit.gains).tolist()
        log_ps = log_p_values(
            merits, _null_gain, text, paper, settings.seed, settings=settings, as_tasks=is_one_task
        )
    parts = source.fold(
        _sites_of_block, source.alphabet, fit.mixture, combine=iadd, initial=[], step="sites"
    )
    notes = []
    if not fit.converged:
        notes.append(f"EM had not converged after {paper.iterations} iterations.")
    if (fit.mixture.weights[1:] > _SECOND_BACKGROUND).any():
        notes.append(
            f"A component holds {fit.mixture.weights[1:].max():.0%} of all windows, so it is a "
            "second background and no motif. The default method avoids this."
        )
    return Discovery(
        matrices=list(fit.mixture.matrices[1:]),
        log_ps=log_ps,
        columns={"gain": np.array(fit.gains), "weight": fit.mixture.weights[1:]},
        sites=concatenate(parts),
        frequencies=fit.mixture.matrices[0, 0],
        test="the same search on shuffled sequences" if settings.significance else "",
        dropped=sample.dropped,
        notes=notes,
        trace=fit.trace,
    )


def _null_gain(number: int, text: Text, paper: PkgeSettings, seed: int) -> float:
    shuffled = text.shuffled(generator(seed, "shuffle", number))
    return max(fit_mixture(shuffled, 1, paper, f"shuffle {number}").gains, default=0.0)


def _sites_of_block(
    letters: np.ndarray, frame: Frame, alphabet: Alphabet, mixture: Mixture
) -> list[Sites]:
    text, (components, width, _) = frame.text(letters, alphabet), mixture.matrices.shape
    every, parts = whole_windows(text, width), []
    for starts in np.split(every, range(BLOCK_WINDOWS, len(every), BLOCK_WINDOWS)):
        joint = mixture.joint(text.codes, starts)
        for component in range(1, components):
            rows = np.flatnonzero(2 * joint[:, component] > joint.sum(axis=1))
            pieces = np.searchsorted(text.starts, starts[rows], side="right") - 1
            windows = Windows(starts[rows], np.zeros(len(rows), np.uint8), pieces)
            logs = np.log2(mixture.matrices[component] / mixture.matrices[0])
            columns = np.arange(width)
            bits = logs[columns, text.codes[windows.starts[:, None] + columns]].sum(axis=1)
            widths = [width] * (components - 1)
            parts.append(locate(text, frame, windows, bits, component - 1, widths))
    return parts
