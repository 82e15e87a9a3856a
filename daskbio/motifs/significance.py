"""Searching a sample and testing what is found: on held-out sequences, or against shuffles."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from daskbio.core.seeds import generator
from daskbio.core.tasks import collect_tasks
from daskbio.motifs.background import Background, fit_background
from daskbio.motifs.corpus import Corpus
from daskbio.motifs.em import erase_sites
from daskbio.motifs.enrichment import log_p_of_enrichment
from daskbio.motifs.search import REPORTABLE, Finding, Kind, search
from daskbio.motifs.settings import Settings
from daskbio.motifs.shuffle_test import log_p_values
from daskbio.motifs.text import Text, join

_LARGE_LETTERS, _LARGE_PIECES = 100_000, 100
_HELD_OUT = 0.25
_CONTROL_LETTERS, _FEWEST_COPIES, _MOST_COPIES = 600_000, 2, 10
_CONTROLS_PER_LETTER = 10


class Tested(NamedTuple):
    """Findings with the log of their p-values, NaN where there is no test."""

    findings: list[Finding]
    log_ps: list[float]
    background: Background
    test: str


def is_large(text: Text) -> bool:
    """Tell whether a text can spare a quarter of its pieces for the test."""
    return len(text.starts) >= _LARGE_PIECES and text.known().sum() >= _LARGE_LETTERS


def search_and_test(text: Text, control: Text | None, settings: Settings) -> Tested:
    """Find motifs, with p-values that allow for the search and for the number of motifs."""
    holds_out = is_large(text) and settings.significance
    if control is not None and not is_large(text):
        order = generator(settings.seed, "controls").permutation(len(control.starts))
        control = control.take(order).first(_CONTROLS_PER_LETTER * text.lengths.sum())
    task = _search_with_held_out if holds_out else _search_untested
    (tested,) = collect_tasks(task, [(text, control, settings)], step="search", label="Searching")
    if holds_out or not settings.significance:
        return tested
    rows = [row for row, finding in enumerate(tested.findings) if finding.kind in REPORTABLE]
    merits, ceiling = [], math.inf
    for row in rows:
        # No motif counts for more than those before it, so that all together err as seldom as one.
        merits.append(min(tested.findings[row].merit, ceiling))
        if tested.findings[row].kind == Kind.MOTIF:
            ceiling = merits[-1]
    log_ps = np.array(tested.log_ps)
    if rows:
        log_ps[rows] = log_p_values(merits, _null_merit, text, control, settings, settings=settings)
    test = "shuffled sequences" if control is None else "exchanges of sequences with the controls"
    return tested._replace(log_ps=log_ps.tolist(), test=f"the same search on {test}")


def _search_untested(text: Text, control: Text | None, settings: Settings) -> Tested:
    background = fit_background(text, settings.strands, settings.order)
    if len(text.starts) >= _LARGE_PIECES:
        # Substring seeds and dyads read the first pieces, which must stand for all.
        text = text.take(generator(settings.seed, "order").permutation(len(text.starts)))
    findings = search(text, control, background, settings)
    return Tested(findings, [math.nan] * len(findings), background, "")


def _null_merit(draw: int, text: Text, control: Text | None, settings: Settings) -> float:
    random = generator(settings.seed, "shuffle", draw)
    if control is None:
        text = text.shuffled(random)
    else:
        pooled = join([text, control])
        own, others = np.split(random.permutation(len(pooled.starts)), [len(text.starts)])
        text, control = pooled.take(own), pooled.take(others)
    findings = _search_untested(text, control, replace(settings, motifs=1)).findings
    return max((found.merit for found in findings if found.kind in REPORTABLE), default=-math.inf)


def _search_with_held_out(text: Text, control: Text | None, settings: Settings) -> Tested:
    random = generator(settings.seed, "held out")
    training, held_out = _split(text, random)
    training_control, held_out_control = _split(control, random) if control else (None, None)
    background = fit_background(training, settings.strands, settings.order)
    findings = search(training, training_control, background, settings)
    corpus = Corpus(held_out, settings.strands, background)
    given = held_out_control and Corpus(held_out_control, settings.strands, background)
    copies = int(np.clip(_CONTROL_LETTERS // len(held_out.codes), _FEWEST_COPIES, _MOST_COPIES))
    tests, log_ps = sum(finding.kind in REPORTABLE for finding in findings), []
    for finding in findings:
        log_ps.append(math.nan)
        if finding.kind in REPORTABLE:
            # Shuffled anew, since erasing sites changes the composition of what is left.
            shuffles = [corpus.text.shuffled(random) for _ in range(0 if given else copies)]
            against = given or Corpus(join(shuffles), settings.strands, background)
            log_p = log_p_of_enrichment(finding.motif.matrix, corpus, against)
            log_ps[-1] = min(0.0, log_p + math.log(tests))
        for part in filter(None, (corpus, given)):
            erase_sites(part, finding.motif, finding.margin)
    test = f"held-out sequences against {'held-out controls' if given else 'their shuffles'}"
    return Tested(findings, log_ps, background, test)


def _split(text: Text, random: np.random.Generator) -> tuple[Text, Text]:
    rows = random.permutation(len(text.starts))
    held_out, training = np.split(rows, [math.ceil(_HELD_OUT * len(rows))])
    return text.take(training), text.take(held_out)
