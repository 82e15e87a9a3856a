"""The default method: search a sample, test, choose what to report, and refit on all."""

import math

import numpy as np

from daskbio.core.errors import InputError
from daskbio.core.tasks import run_task
from daskbio.motifs.refit import list_sites, refit
from daskbio.motifs.results import Discovery, consensus
from daskbio.motifs.sampling import Cleaned, clean, draw
from daskbio.motifs.search import REPORTABLE, Finding, Kind
from daskbio.motifs.settings import ANR, OOPS, ZOOPS, Settings
from daskbio.motifs.significance import Tested, is_large, search_and_test
from daskbio.motifs.sites import concatenate
from daskbio.motifs.source import LONGEST_UNSPLIT, Cutting, Source

_CONVINCING_EVIDENCE = 7.0
"""Stands in for the test when there is none."""
_FEWEST_SEQUENCES, _PIECES_OF_FEW, _SHORTEST_PIECE = 3, 50, 100
_NOTABLE_GC_DIFFERENCE, _FEW_CONTROLS = 0.03, 0.1


def discover_greedily(source: Source, control: Source | None, settings: Settings) -> Discovery:
    """Run the default method."""
    cutting = _cutting(source, settings)
    sample = _sample(source, cutting, settings)
    controls = None if control is None else _sample(control, cutting, settings).text
    if controls is not None and len(controls.starts) < 2:
        raise InputError("The controls hold fewer than two distinct sequences as long as a motif.")
    tested = search_and_test(sample.text, controls, settings)
    rows = _reported(tested, settings)
    motifs = [tested.findings[row].motif for row in rows]
    if source.lengths.max() > cutting.longest:
        motifs = [motif._replace(model=ANR) for motif in motifs]
    is_sampled = source.offsets[-1] > settings.search_letters
    # A chance pattern would drift in the refit, to nothing or to a pattern that was set aside.
    sure = sum(not _is_doubtful(tested, row, settings) for row in rows)
    if sure and (is_sampled or (is_large(sample.text) and settings.significance)):
        motifs[:sure] = refit(source, cutting, motifs[:sure], tested.background, settings)
    sites = concatenate([])
    if motifs:
        sites = list_sites(source, motifs, tested.background, settings.strands)
    aside = [finding for row, finding in enumerate(tested.findings) if row not in rows]
    notes = [*_notes_on_findings(aside, source), *_notes_on_controls(source, control)]
    if is_sampled:
        notes.append(
            f"Motifs were sought in a random {settings.search_letters:,} of the "
            f"{source.offsets[-1]:,} letters, then fitted to all. To find a rare motif, raise "
            "--search-letters."
        )
    return Discovery(
        matrices=[motif.matrix for motif in motifs],
        log_ps=[tested.log_ps[row] for row in rows],
        columns={
            "evidence": np.array([motif.evidence for motif in motifs], float),
            "model": np.array([motif.model for motif in motifs], object),
            "kind": np.array([tested.findings[row].kind for row in rows], object),
        },
        sites=sites,
        frequencies=tested.background.frequencies,
        test=tested.test,
        dropped=sample.dropped,
        notes=notes,
    )


def _cutting(source: Source, settings: Settings) -> Cutting:
    if settings.model in (ZOOPS, OOPS):
        if source.lengths.max() > LONGEST_UNSPLIT:
            raise InputError(
                f"A sequence has {source.lengths.max():,} letters, and the model {settings.model} "
                f"takes up to {LONGEST_UNSPLIT:,}. Use --model {ANR}, for any number of sites."
            )
        return Cutting(longest=LONGEST_UNSPLIT)
    if np.count_nonzero(source.lengths >= settings.min_width) >= _FEWEST_SEQUENCES:
        return Cutting()
    # Seeds come from comparing pieces, so one or two sequences must be cut to yield any.
    piece = int(np.clip(source.offsets[-1] // _PIECES_OF_FEW, _SHORTEST_PIECE, Cutting().piece))
    return Cutting(2 * piece, piece)


def _sample(source: Source, cutting: Cutting, settings: Settings) -> Cleaned:
    return run_task(clean, draw(source, cutting, settings.search_letters, settings.seed), settings)


def _reported(tested: Tested, settings: Settings) -> list[int]:
    """Choose and order the findings: repeats take only the places that motifs do not earn."""

    def rank(row: int) -> tuple[bool, bool, float, float]:
        finding, log_p = tested.findings[row], tested.log_ps[row] if settings.significance else 0
        is_doubtful = _is_doubtful(tested, row, settings)
        return is_doubtful, finding.kind != Kind.MOTIF, log_p, -finding.merit

    rows = [row for row, finding in enumerate(tested.findings) if finding.kind in REPORTABLE]
    return sorted(rows, key=rank)[: settings.motifs]


def _is_doubtful(tested: Tested, row: int, settings: Settings) -> bool:
    if settings.significance:
        return tested.log_ps[row] >= math.log(settings.alpha)
    return tested.findings[row].merit < _CONVINCING_EVIDENCE


def _notes_on_findings(aside: list[Finding], source: Source) -> list[str]:
    notes = []
    for kind in (Kind.SIMPLE_REPEAT, Kind.LONG_REPEAT, Kind.ECHO, Kind.IN_CONTROLS):
        names = [
            consensus(finding.motif.matrix, source.alphabet)
            for finding in aside
            if finding.kind == kind and finding.motif.evidence > _CONVINCING_EVIDENCE
        ]
        if names:
            remedy = " --keep-repeats reports such patterns." if kind in REPORTABLE else ""
            notes.append(f"Set aside ({kind}): {', '.join(names)}.{remedy}")
    return notes


def _notes_on_controls(source: Source, control: Source | None) -> list[str]:
    if control is None:
        return []
    notes = []
    if control.offsets[-1] < _FEW_CONTROLS * source.offsets[-1]:
        notes.append(
            f"The controls have only {control.offsets[-1]:,} letters, which may be too few to "
            "show that a motif is rarer in them. Give more, or none."
        )
    own, other = (sum(s.composition[1:3]) / sum(s.composition) for s in (source, control))
    if source.alphabet.is_nucleic and abs(own - other) >= _NOTABLE_GC_DIFFERENCE:
        notes.append(
            f"The input is {own:.0%} GC and the controls {other:.0%}, so a motif of both can seem "
            "more frequent in one. Use controls of matching composition, or none."
        )
    return notes
