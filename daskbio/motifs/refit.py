"""Passes over the whole input: EM with counts summed over blocks, then the list of sites."""

import math
from operator import add

import numpy as np

from daskbio.motifs.background import Background
from daskbio.motifs.cleaning import without_repeats
from daskbio.motifs.corpus import Corpus
from daskbio.motifs.em import Motif, Tally, call_sites, candidate_windows, expect, maximise, tally
from daskbio.motifs.priors import Prior
from daskbio.motifs.settings import Settings
from daskbio.motifs.sites import Sites, check_room_for, concatenate, locate
from daskbio.motifs.source import Cutting, Frame, Source
from daskbio.sequences.alphabets import Alphabet

_MOST_PASSES = 4
_SETTLED = 0.03
"""The largest change of a probability; motifs that converged on the sample seldom exceed it."""


def refit(
    source: Source,
    cutting: Cutting,
    motifs: list[Motif],
    background: Background,
    settings: Settings,
) -> list[Motif]:
    """Return the motifs after EM steps on all sequences."""
    prior = Prior(background.frequencies)
    for number in range(_MOST_PASSES):
        tallies = source.fold(
            _tally_block,
            *(source.alphabet, cutting, motifs, background, settings),
            combine=_add_tallies,
            initial=[],
            step=("refit", number),
            label="Refitting",
        )
        before, motifs = (
            motifs,
            [
                maximise(motif, sums, prior.weigh(sums.counts)[1])
                for motif, sums in zip(motifs, tallies, strict=True)
            ],
        )
        changes = (np.abs(a.matrix - b.matrix).max() for a, b in zip(before, motifs, strict=True))
        if max(changes) < _SETTLED:
            break
    return motifs


def list_sites(source: Source, motifs: list[Motif], background: Background, strands: int) -> Sites:
    """Return every probable site, in repeats too. Sites of a motif hide those of later ones."""
    parts = source.fold(
        _sites_of_block,
        *(source.alphabet, motifs, background, strands),
        combine=_gather,
        initial=[],
        step="sites",
        label="Listing sites",
    )
    return concatenate(parts)


def _tally_block(
    letters: np.ndarray,
    frame: Frame,
    alphabet: Alphabet,
    cutting: Cutting,
    motifs: list[Motif],
    background: Background,
    settings: Settings,
) -> list[Tally]:
    text = without_repeats(frame.pieces(letters, alphabet, cutting), settings)
    corpus, tallies = Corpus(text, settings.strands, background), []
    for motif in motifs:
        windows = candidate_windows(corpus, motif)
        weights, _ = expect(corpus, motif, windows)
        tallies.append(tally(corpus, motif.width, windows, weights))
        corpus.erase(call_sites(motif, windows, weights), motif.width)
    return tallies


def _add_tallies(sums: list[Tally], more: list[Tally]) -> list[Tally]:
    return [Tally(*map(add, old, new)) for old, new in zip(sums, more, strict=False)] or more


def _gather(parts: list[Sites], more: list[Sites]) -> list[Sites]:
    parts.append(concatenate(more))
    check_room_for(sum(len(part.starts) for part in parts), "Ask for fewer motifs")
    return parts


def _sites_of_block(
    letters: np.ndarray,
    frame: Frame,
    alphabet: Alphabet,
    motifs: list[Motif],
    background: Background,
    strands: int,
) -> list[Sites]:
    corpus, parts = Corpus(frame.text(letters, alphabet), strands, background), []
    widths = [motif.width for motif in motifs]
    for number, motif in enumerate(motifs):
        windows = candidate_windows(corpus, motif)
        windows = call_sites(motif, windows, expect(corpus, motif, windows)[0])
        bits = corpus.score(motif.matrix, windows) / math.log(2)
        parts.append(locate(corpus.text, frame, windows, bits, number, widths))
        corpus.erase(windows, motif.width)
    return parts
