"""Turn what a user asks for, by any name, into queries and candidate genes."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cache, partial

import numpy as np

from daskbio.core.errors import InputError, listing
from daskbio.core.files import PathLike
from daskbio.genes import matrices
from daskbio.genes.formats.annotations import read_annotations
from daskbio.genes.formats.catalogues import read_catalogue
from daskbio.genes.identifiers import UNKNOWN, Identifiers
from daskbio.genes.joining import LEAST_OVERLAP, Losses
from daskbio.genes.knowledge import NEW, Queries
from daskbio.genes.model import Model

TermLists = Mapping[str, str | Sequence[str]]

BARE_TERMS = "query"
"""The name of a query that is only a list of terms."""

_GENERAL_SHARE = 0.1


def find_diseases(diseases: Identifiers, names: str | Sequence[str]) -> list[int]:
    """Find diseases by id, name or bare OMIM number, each once."""
    found = []
    for name in [names] if isinstance(names, str | int) else names:
        position = diseases.find(name)
        if position == UNKNOWN:
            position = diseases.find(f"OMIM:{name}")
        if position == UNKNOWN:
            raise _unknown_disease(diseases, str(name))
        found.append(position)
    return list(dict.fromkeys(found))


def read_term_lists(queries: TermLists | PathLike, losses: Losses) -> TermLists:
    """Return the terms of each query of a table of disease and term."""
    if isinstance(queries, Mapping):
        return queries
    entries = read_annotations(queries, "disease")
    losses.dropped.update(entries.dropped)
    matrix, terms = entries.matrix(), entries.columns.names
    return {
        name: [terms[term] for term in matrices.row_of(matrix, row)[0]]
        for row, name in enumerate(entries.rows.names)
    }


def described_queries(model: Model, term_lists: TermLists, losses: Losses) -> Queries:
    """Build queries from terms. One named after a known disease also has that disease's genes."""
    terms = model.ontology.terms
    split = cache(partial(_split, terms))
    texts = ([given] if isinstance(given, str) else given for given in term_lists.values())
    lists = [[name for text in given for name in split(str(text))] for given in texts]
    names = [name for given in lists for name in given]
    columns, rows = terms.find_all(names), np.repeat(np.arange(len(lists)), list(map(len, lists)))
    is_known = columns != UNKNOWN
    unknown = [name for name, known in zip(names, is_known, strict=True) if not known]
    losses.unknown(list(dict.fromkeys(unknown)), "unknown terms in the queries")
    direct = matrices.from_entries(rows[is_known], columns[is_known], (len(lists), len(terms)))
    diseases = np.array([model.diseases.position_of_id(name) for name in term_lists])
    if seen := [name for name, at in zip(term_lists, diseases, strict=True) if at != NEW]:
        losses.notes.append(
            f"Diseases of the study, ranked with their known genes: {listing(seen)}"
        )
    stored = model.knowledge.queries(diseases)
    traits, known = (
        matrices.where(part, (diseases != NEW)[matrices.entry_rows(part)])
        for part in (stored.traits, stored.known)
    )
    return Queries(diseases, model.ontology.with_ancestors(direct), traits, known)


def is_general(model: Model, queries: Queries) -> np.ndarray:
    """Tell which queries have nothing but terms that very many diseases have."""
    rarity = model.knowledge.space.term_weights[queries.terms.indices]
    telling = matrices.entry_rows(queries.terms)[rarity > -np.log(_GENERAL_SHARE)]
    others = matrices.row_sizes(queries.known) + matrices.row_sizes(queries.traits)
    return others + np.bincount(telling, minlength=len(others)) == 0


def find_candidates(
    genes: Identifiers, candidates: Sequence[str] | PathLike, losses: Losses
) -> np.ndarray:
    """Return the positions of candidate genes, given as a list or as a file."""
    if isinstance(candidates, str | os.PathLike):
        names, symbols, _ = read_catalogue(candidates, "gene")
    else:
        names = symbols = list(map(str, candidates))
    positions = genes.find_all(names)
    positions = np.where(positions == UNKNOWN, genes.find_all(symbols), positions)
    unknown = [name for name, at in zip(names, positions, strict=True) if at == UNKNOWN]
    found = np.unique(positions[positions != UNKNOWN])
    if len(found) < max(1, LEAST_OVERLAP * min(len(set(names)), len(genes))):
        raise InputError(
            f"Only {len(found):,} of the candidates ({listing(names[:3])}) are genes of the model "
            f"({listing(genes.ids[:3])}). Name them by the model's ids or symbols."
        )
    losses.unknown(list(dict.fromkeys(unknown)), "unknown candidate genes")
    return found


def _split(terms: Identifiers, given: str) -> list[str]:
    if terms.find(given) != UNKNOWN:
        return [given]
    parts = re.split(r"[,;|\n]|(?<=\d)\s+(?=[A-Za-z]+[:_]\d)", given)
    return [part.strip() for part in parts if part.strip()]


def _unknown_disease(diseases: Identifiers, name: str) -> InputError:
    pairs = zip(diseases.ids, diseases.labels, strict=True)
    alike = [f"{id_} {label}" for id_, label in pairs if name.casefold() in label.casefold()]
    advice = f"Its ids look like {listing(diseases.ids[:2])}. Give a new disease by its terms."
    if alike:
        advice = f"Choose by id among: {listing(alike, 5)}"
    return InputError(f"The study has no single disease called {name!r}. {advice}")
