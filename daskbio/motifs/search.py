"""The greedy search: seed, refine the best candidates, erase the winner's sites, and repeat."""

from typing import NamedTuple

import numpy as np

from daskbio.motifs.background import Background, fit_background
from daskbio.motifs.corpus import Corpus
from daskbio.motifs.em import Motif, candidate_windows, erase_sites, expect
from daskbio.motifs.enrichment import log_p_of_enrichment
from daskbio.motifs.likeness import containment, is_part_of, is_simple_repeat
from daskbio.motifs.priors import Prior
from daskbio.motifs.refine import Refiner, column_evidence
from daskbio.motifs.settings import ANR, ZOOPS, Settings
from daskbio.motifs.substring_seeds import SubstringSeeds
from daskbio.motifs.text import Text
from daskbio.motifs.word_seeds import WordSeeds
from daskbio.sequences.alphabets import RNA

_SMALL_SET = 50_000
"""Letters up to which substrings seed DNA too, and any number of sites is tried."""
_FINALISTS, _ALIKE = 3, 0.8
_PREVIEW_LETTERS, _PLAIN_IN_PREVIEW, _SCANS_AFTER_PREVIEW = 300_000, 50.0, 1
"""While the first pieces alone show a motif with this much evidence, the rest only refine it."""
_HOPELESS_SHARE, _HOPELESS_GAP = 0.3, 30.0
"""A seed this far behind the best one in a large set is not refined."""
_LOOSENING = 0.15
_MOST_MERIT_PER_SITE = 3.0
"""In a large set, a long and rare motif shall not outrank a short one that most sequences have."""
_SPARE_ROUNDS = 5
_MOST_SCANS = 4
_GAIN_FOR_ANY_NUMBER = 7.0
_FAR_FLANK, _FAR_COLUMNS, _CONSERVED = 24, 12, 0.2
_NEARLY_WIDEST, _REPEAT_MARGIN = 0.6, 100
_CLEAR_EVIDENCE, _CLEAR_ENRICHMENT = 10.0, 3.0


class Kind:
    """What a round of the search turned out to have found."""

    MOTIF = "motif"
    SIMPLE_REPEAT = "simple repeat"
    LONG_REPEAT = "long repeat"
    ECHO = "part of an earlier motif"
    IN_CONTROLS = "not clearly rarer in the controls"


REPORTABLE = (Kind.MOTIF, Kind.SIMPLE_REPEAT, Kind.LONG_REPEAT)


class Finding(NamedTuple):
    """One round's result. Its merit is its evidence or, given controls, its enrichment."""

    motif: Motif
    kind: str
    merit: float

    def erase(self, corpus: Corpus, control: Corpus | None) -> None:
        """Erase its sites, and the surroundings of a long repeat's."""
        margin = _REPEAT_MARGIN if self.kind == Kind.LONG_REPEAT else 0
        # One site for each sequence would erase more of short ones, and leave the others enriched.
        motif = self.motif if control is None else self.motif._replace(model=ANR)
        for part in filter(None, (corpus, control)):
            erase_sites(part, motif, margin)


def search(
    text: Text,
    control: Text | None,
    background: Background,
    settings: Settings,
    *,
    refits_background: bool = False,
) -> list[Finding]:
    """Return the motifs in the order found, with whatever was set aside on the way.

    Erasing sites changes the composition of what is left, which then passes for evidence unless
    the background is refitted.
    """
    if text.known().max(initial=0) < settings.min_width:
        return []
    state = _Search(text, control, background, settings)
    preview = None
    if text.known().sum() > 2 * _PREVIEW_LETTERS:
        part = control and control.first(2 * _PREVIEW_LETTERS)
        preview = _Search(text.first(_PREVIEW_LETTERS), part, background, settings)
    findings: list[Finding] = []
    for _ in range(2 * settings.motifs + _SPARE_ROUNDS):
        motif = preview and preview.best_motif()
        if motif and motif.evidence > _PLAIN_IN_PREVIEW:
            motif = state.refiner.refine(motif, _SCANS_AFTER_PREVIEW)
        else:
            preview, motif = None, state.best_motif()
        if motif is None:
            break
        findings.append(state.judge(motif, findings))
        if sum(found.kind == Kind.MOTIF for found in findings) == settings.motifs:
            break
        for each in filter(None, (state, preview)):
            findings[-1].erase(each.corpus, each.control)
        if state.corpus.known.max() < settings.min_width:
            break
        if refits_background:
            state.use(fit_background(state.text, settings.strands, background.order))
    return findings


class _Search:
    def __init__(
        self, text: Text, control: Text | None, background: Background, settings: Settings
    ) -> None:
        self.settings, self.is_dna = settings, text.alphabet.is_nucleic
        self.text, self.control_text = text.copy(), control and control.copy()
        self.is_small = text.known().sum() <= _SMALL_SET
        self.use(background)

    def use(self, background: Background) -> None:
        settings, text = self.settings, self.text
        self.corpus = Corpus(text, settings.strands, background)
        self.control = self.control_text and Corpus(self.control_text, settings.strands, background)
        self.refiner = Refiner(self.corpus, Prior(background.frequencies), settings)
        self.words = WordSeeds(self.corpus, background, self.control) if self.is_dna else None
        self.substrings = None
        if self.is_small or not self.is_dna or np.median(text.lengths) < 8:
            self.substrings = SubstringSeeds(self.corpus, background, settings)

    def best_motif(self) -> Motif | None:
        finalists = [self.refiner.refine(self._loosened(motif), 1) for motif in self._finalists()]
        if not finalists:
            return None
        motif = self.refiner.refine(max(finalists, key=self._merit), _MOST_SCANS)
        if self.settings.model == "auto" and self.is_small:
            repeated = self.refiner.refine(motif._replace(model=ANR), _MOST_SCANS)
            if repeated.evidence > max(motif.evidence, 0) + _GAIN_FOR_ANY_NUMBER:
                motif = repeated
        return motif

    def judge(self, motif: Motif, earlier: list[Finding]) -> Finding:
        merit = self._merit(motif)
        return Finding(motif, self._kind(motif, merit, earlier), merit)

    def _finalists(self) -> list[Motif]:
        """Climb briefly from every seed, and keep the best few that differ."""
        model = ZOOPS if self.settings.model == "auto" else self.settings.model
        room = self.corpus.room(self.settings.min_width)
        if not room.windows:
            return []
        density = 0.5 * room.pieces / room.windows
        climbed = []
        for matrix, windows in self.words.propose() if self.words else ():
            climbed.append(self.refiner.climb(Motif(matrix, model, 0.5, density), windows, 2))
        for matrix in self.substrings.propose() if self.substrings else ():
            climbed.append(self.refiner.refine(Motif(matrix, model, 0.7, density), 1))
        if self.control is None and not self.is_small and climbed:
            bar = _HOPELESS_SHARE * max(map(self._merit, climbed)) - _HOPELESS_GAP
            climbed = [motif for motif in climbed if self._merit(motif) >= bar]
        kept: list[Motif] = []
        strands = self.corpus.strands
        for motif in sorted(filter(self.refiner.is_formed, climbed), key=lambda m: -m.evidence):
            if all(containment(motif.matrix, other.matrix, strands) < _ALIKE for other in kept):
                kept.append(motif)
            if len(kept) == _FINALISTS * (2 if self.control else 1):
                break
        return kept

    def _loosened(self, motif: Motif) -> Motif:
        """Give every letter a chance again: with many sites, EM never regains one near zero."""
        if self.is_small:
            return motif
        frequencies = self.refiner.prior.frequencies
        return motif._replace(matrix=(1 - _LOOSENING) * motif.matrix + _LOOSENING * frequencies)

    def _merit(self, motif: Motif) -> float:
        if self.control is not None:
            # Any pattern fitted to the input is somewhat enriched; it must also have evidence.
            enrichment = -log_p_of_enrichment(motif.matrix, self.corpus, self.control)
            return min(enrichment, motif.evidence + _CLEAR_EVIDENCE)
        if self.is_small:
            return motif.evidence
        sites = motif.density * self.corpus.room(motif.width).windows
        return min(motif.evidence, _MOST_MERIT_PER_SITE * sites)

    def _kind(self, motif: Motif, merit: float, earlier: list[Finding]) -> str:
        wholes = Kind.MOTIF, Kind.IN_CONTROLS
        matrices = [found.motif.matrix for found in earlier if found.kind in wholes]
        if self.is_dna and any(is_part_of(motif.matrix, m, self.corpus.strands) for m in matrices):
            return Kind.ECHO
        if self.control and motif.evidence > _CLEAR_EVIDENCE and merit < _CLEAR_ENRICHMENT:
            return Kind.IN_CONTROLS
        if self.settings.keep_repeats:
            return Kind.MOTIF
        # Many proteins that bind RNA recognise simple repeats.
        if self.corpus.text.alphabet != RNA and is_simple_repeat(motif.matrix):
            return Kind.SIMPLE_REPEAT
        is_wide = self.is_dna and motif.width >= _NEARLY_WIDEST * self.settings.max_width
        is_long = is_wide and not self.is_small and self._has_conserved_surroundings(motif)
        return Kind.LONG_REPEAT if is_long else Kind.MOTIF

    def _has_conserved_surroundings(self, motif: Motif) -> bool:
        """Tell whether sites stay alike far beyond the motif, as copies of a transposon do."""
        windows = candidate_windows(self.corpus, motif)
        weights, _ = expect(self.corpus, motif, windows)
        counts, evidence, _ = column_evidence(
            self.corpus, self.refiner.prior, windows, weights, motif.width, _FAR_FLANK
        )
        sides = slice(_FAR_COLUMNS), slice(-_FAR_COLUMNS, None)
        least = weights.sum() * _FAR_COLUMNS / 4
        return any(evidence[s].sum() > _CONSERVED * max(counts[s].sum(), least) for s in sides)
