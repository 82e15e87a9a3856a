"""The methods by name: what each needs, and how it is fitted to a set of links."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from daskbio.core.errors import InputError, LimitError, check_choice, check_number
from daskbio.core.execution import memory_budget
from daskbio.core.tasks import run_task
from daskbio.genes import matrices
from daskbio.genes.knowledge import DiseaseSpace, Knowledge, Scorer, from_linked_genes, rare_terms
from daskbio.genes.paper.baselines import Popularity, fit_completion
from daskbio.genes.paper.katz import Katz, Networks
from daskbio.genes.paper.kimc import Kimc, Settings, fit_kimc
from daskbio.genes.paper.side_features import DiseaseMap, gene_features
from daskbio.genes.ranker.examples import MOST_LINKS
from daskbio.genes.ranker.sources import Sources
from daskbio.genes.ranker.training import fit_ranker
from daskbio.genes.study import Study

METHODS = ("ranker", "kimc", "kimc1", "imc", "katz", "mc", "popularity")
MOST_NODES = 1_000_000

_INDUCTIVE = ("kimc", "kimc1", "imc")
_FEW_LINKS = 200
_TELLING_SHARE = 0.9
_BYTES_PER_EXAMPLE = 25_000
_BYTES_PER_GENE_AND_SOURCE, _BYTES_PER_DISEASE, _BYTES_PER_EDGE = 1500, 4000, 40


def checked_settings(options: Mapping[str, Any]) -> Settings:
    """Gather and check the options of the paper's methods."""
    settings = Settings(**{name: options[name] for name in Settings._fields})
    check_number("beta", settings.beta, 0, 1, exclusive=True)
    check_number("nuclear", settings.nuclear, 0, 0.99)
    check_number("ridge", settings.ridge, 0)
    check_number("unlabelled", settings.unlabelled, 0, 1)
    check_choice("solver", settings.solver, ("auto", "iterative"))
    check_number("iterations", settings.iterations, 1, 10**6, whole=True)
    check_number("tolerance", settings.tolerance, 0, 1)
    check_number("mc_rank", settings.mc_rank, 1, 2000, whole=True)
    return settings


def method_name(method: str) -> str:
    """Check a method's name; KIMC2 is ``kimc``."""
    name = "kimc" if str(method).lower() == "kimc2" else str(method).lower()
    check_choice("method", name, METHODS)
    return name


class Fitter:
    """Fits methods to a study. What does not depend on the links is prepared once, on demand."""

    def __init__(self, study: Study, settings: Settings, seed: int) -> None:
        check_number("seed", seed, 0, whole=True)
        _check_size(study)
        self.study, self.settings, self.seed = study, settings, seed
        self.notes: list[str] = []

    def lack(self, method: str) -> str | None:
        """Say why a method cannot run on this study, if it cannot."""
        sides = {"gene": self.study.genes, "disease": self.study.diseases}
        bare = [name for name, side in sides.items() if not side.is_described]
        if method not in _INDUCTIVE or not bare:
            return None
        options = " and ".join(
            f"--{name}-terms, --{name}-network or --{name}-values" for name in bare
        )
        return f"{method} needs features of both genes and diseases. Give convert {options}."

    def fit(self, method: str, links: csr_array, step: str) -> tuple[Knowledge, Scorer]:
        """Fit one method; `step` tells this fit from the job's others."""
        if lack := self.lack(method):
            raise InputError(lack)
        step = f"{method} {step}"
        knowledge = Knowledge(self._space, links, {}, {}, self._unranked(links))
        if method == "ranker":
            return knowledge, self._fit_ranker(knowledge, step)
        if method == "popularity":
            return knowledge, Popularity()
        if method == "mc":
            return knowledge, run_task(fit_completion, links, self.settings.mc_rank, self.seed)
        name = " and ".join(self.study.genes.networks)
        knowledge.neighbours = (
            {name: from_linked_genes(self._networks.genes, links)} if name else {}
        )
        katz = Katz(self._networks, 0 if method == "imc" else self.settings.beta)
        if method == "katz":
            return knowledge, katz
        return knowledge, self._fit_kimc(method, knowledge, katz, step)

    def _unranked(self, links: csr_array) -> np.ndarray:
        """Find the genes that give a hidden link away merely by being in the study.

        Without a list of genes, one that no source describes is there because it has a link.
        """
        is_bare = self.study.genes.is_bare
        is_telling = is_bare & (matrices.column_sizes(self.study.links) > 0)
        is_telling &= is_telling.sum() > _TELLING_SHARE * is_bare.sum()
        unranked = np.flatnonzero(is_telling & (matrices.column_sizes(links) == 0))
        if len(unranked):
            self._note(
                f"{is_telling.sum():,} genes are in the study only through their links. Where "
                "those are all hidden, such a gene is no candidate. Give convert --genes."
            )
        return unranked

    def _fit_ranker(self, knowledge: Knowledge, step: str) -> Scorer:
        links = knowledge.links
        _check_size(self.study, min(links.nnz, MOST_LINKS) * _BYTES_PER_EXAMPLE)
        sources = self._sources
        edges = sources.networks | sources.similarities
        knowledge.neighbours = {name: from_linked_genes(e, links) for name, e in edges.items()}
        knowledge.rare_terms = sources.rare_terms
        if self.study.links.nnz < _FEW_LINKS:
            self._note(f"With under {_FEW_LINKS} links the ranker learns little; try katz too.")
        if not self.study.genes.is_described:
            self._note("Nothing describes the genes, so those without a link cannot be told apart.")
        return fit_ranker(sources, knowledge, self.seed, step)

    def _fit_kimc(self, method: str, knowledge: Knowledge, katz: Katz, step: str) -> Kimc:
        settings = self.settings if method == "kimc" else self.settings._replace(ridge=0)
        kimc = fit_kimc(knowledge, katz, self._gene_features, self._disease_map, settings, step)
        knowledge.rare_terms = self._rare_terms
        if not kimc.converged:
            self._note(f"{method} did not converge in {settings.iterations:,} iterations.")
        if settings.unlabelled < 0.01:
            self._note("With so little weight on unlabelled pairs, most genes score like links.")
        return kimc

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    @cached_property
    def _space(self) -> DiseaseSpace:
        return DiseaseSpace.of(self.study)

    @cached_property
    def _sources(self) -> Sources:
        return Sources.of(self.study, self._space, self.seed)

    @cached_property
    def _networks(self) -> Networks:
        return Networks.of(self.study, self._space)

    @cached_property
    def _gene_features(self) -> np.ndarray:
        return gene_features(self.study, self._networks, self.seed)

    @cached_property
    def _disease_map(self) -> DiseaseMap:
        return run_task(DiseaseMap.of, self._space, self._networks, self.seed)

    @cached_property
    def _rare_terms(self) -> dict[str, csr_array]:
        ontology, sources = self.study.ontology, self.study.genes.terms
        return {name: rare_terms(ontology.with_ancestors(terms)) for name, terms in sources.items()}


def _check_size(study: Study, further_bytes: int = 0) -> None:
    side, (diseases, genes) = study.genes, study.links.shape
    size = f"{genes:,} genes and {diseases:,} diseases"
    if max(genes, diseases) > MOST_NODES:
        raise LimitError(f"The study has {size}; the limit is {MOST_NODES:,} of each.")
    edges = sum(n.nnz for n in (*side.networks.values(), *study.diseases.networks.values()))
    sources = len(side.networks) + len(side.terms) + len(side.values)
    needed = (
        genes * sources * _BYTES_PER_GENE_AND_SOURCE
        + diseases * _BYTES_PER_DISEASE
        + edges * _BYTES_PER_EDGE
        + further_bytes
    )
    if needed > memory_budget():
        raise LimitError(
            f"A fit to {size} needs about {needed / 1e9:.1f} GB beside the libraries. "
            "Raise --memory-limit, or give fewer sources."
        )
