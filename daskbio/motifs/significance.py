"""Searching a sample and testing what is found: on held-out sequences, or against shuffles."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from daskbio.core.seeds import generator
from daskbio.core.tasks import collect_tasks
from daskbio.motifs.background import Background, fit_background
from daskbio.motifs.corpus import Corpus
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
    if control is not None and len(text.starts) and not is_large(text):
        # Exchanges are fair only between pieces of like length.
        control = control.cut(round(control.lengths.mean() / text.lengths.mean()))
        order = generator(settings.seed, "controls").permutation(len(control.starts))
        control = control.take(order).first(_CONTROLS_PER_LETTER * text.lengths.sum())
    task = _search_with_held_out if holds_out else _search_untested
    (tested,) = collect_tasks(task, [(text, control, settings)], step="search", label="Searching")
    if holds_out or not settings.significance:
        return tested
    rows = [row for row, finding in enumerate(tested.findings) if finding.kind in REPORTABLE]
    findings, log_ps = [tested.findings[row] for row in rows], np.array(tested.log_ps)
    if rows:
        log_ps[rows] = _against_searches(findings, text, control, settings)
    if rows and control is not None:
        # Controls of another composition would make any pattern look enriched.
        alone = [finding._replace(merit=finding.motif.evidence) for finding in findings]
        log_ps[rows] = np.maximum(log_ps[rows], _against_searches(alone, text, None, settings))
    test = "the same search on shuffled sequences" + " and on exchanges with the controls" * bool(
        control
    )
    return tested._replace(log_ps=log_ps.tolist(), test=test)


def _against_searches(
    findings: list[Finding], text: Text, control: Text | None, settings: Settings
) -> list[float]:
    merits, ceiling = [], math.inf
    for finding in findings:
        # No motif counts for more than those before it, so that all together err as seldom as one.
        merits.append(min(finding.merit, ceiling))
        if finding.kind == Kind.MOTIF:
            ceiling = merits[-1]
    step = "shuffles" if control is None else "exchanges"
    return log_p_values(merits, _null_merit, text, control, settings, settings=settings, step=step)


def _search_untested(text: Text, control: Text | None, settings: Settings) -> Tested:
    background = fit_background(text, settings.strands, settings.order)
    if len(text.starts) >= _LARGE_PIECES:
        # Substring seeds and dyads read the first pieces, which must stand for all.
        text = text.take(generator(settings.seed, "order").permutation(len(text.starts)))
    findings = search(text, control, background, settings, refits_background=not is_large(text))
    return Tested(findings, [math.nan] * len(findings), background, "")


def _null_merit(draw: int, text: Text, control: Text | None, settings: Settings) -> float:
    random = generator(settings.seed, "shuffle", draw)
    if control is None:
        text = text.shuffled(random)
    else:
        text, control = _exchanged(text, control, random)
    findings = _search_untested(text, control, replace(settings, motifs=1)).findings
    return max((found.merit for found in findings if found.kind in REPORTABLE), default=-math.inf)


def _exchanged(text: Text, control: Text, random: np.random.Generator) -> tuple[Text, Text]:
    """Deal the pooled pieces anew, so that each side keeps about its number of letters."""
    pooled = join([text, control])
    rows = random.permutation(len(pooled.starts))
    count = np.abs(np.cumsum(pooled.lengths[rows[:-1]]) - text.lengths.sum()).argmin() + 1
    return pooled.take(rows[:count]), pooled.take(rows[count:])


def _search_with_held_out(text: Text, control: Text | None, settings: Settings) -> Tested:
    random = generator(settings.seed, "held out")
    training, held_out = _split(text, random)
    training_control, held_out_control = _split(control, random) if control else (None, None)
    background = fit_background(training, settings.strands, settings.order)
    findings = search(training, training_control, background, settings)
    copies = int(np.clip(_CONTROL_LETTERS // len(held_out.codes), _FEWEST_COPIES, _MOST_COPIES))
    tests, log_ps = sum(finding.kind in REPORTABLE for finding in findings), []
    strands, plain = settings.strands, background.without_context()
    for finding in findings:
        log_ps.append(math.nan)
        # Made anew, since the shuffles are scored by the composition that erasing has left.
        corpus, matrix = Corpus(held_out, strands, background), finding.motif.matrix
        if finding.kind in REPORTABLE:
            shuffles = join([held_out.shuffled(random) for _ in range(copies)])
            log_p = log_p_of_enrichment(matrix, corpus, Corpus(shuffles, strands, background))
            if held_out_control:
                sides = (Corpus(side, strands, plain) for side in (held_out, held_out_control))
                log_p = max(log_p, log_p_of_enrichment(matrix, *sides))
            log_ps[-1] = min(0.0, log_p + math.log(tests))
        finding.erase(corpus, held_out_control and Corpus(held_out_control, strands, background))
    test = "held-out sequences against their shuffles" + " and held-out controls" * bool(control)
    return Tested(findings, log_ps, background, test)


def _split(text: Text, random: np.random.Generator) -> tuple[Text, Text]:
    rows = random.permutation(len(text.starts))
    held_out, training = np.split(rows, [math.ceil(_HELD_OUT * len(rows))])
    return text.take(training), text.take(held_out)
