"""The terms of a study, from all its ontologies and annotations."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, eye_array

from daskbio.genes import matrices
from daskbio.genes.formats.ontologies import Definitions
from daskbio.genes.identifiers import UNKNOWN, Identifiers, key


@dataclass
class Ontology:
    """Terms with their names, parents, and the old ids that lead to them."""

    terms: Identifiers
    parents: csr_array
    """Terms x terms."""

    @cached_property
    def ancestors(self) -> csr_array:
        """Terms x terms: each term itself and all above it. A cycle does no harm."""
        reached = matrices.compact(eye_array(len(self.terms)) + self.parents)
        while (further := matrices.binary(reached @ reached)).nnz > reached.nnz:
            reached = further
        return matrices.binary(reached)

    def with_ancestors(self, annotations: csr_array) -> csr_array:
        """Add to each row the ancestors of its terms."""
        return matrices.binary(annotations @ self.ancestors)


def merge_terms(files: Sequence[Definitions]) -> Identifiers:
    """List the current terms. Old ids become aliases, of nothing if they have no successor."""
    terms = Identifiers()
    for definitions in files:
        for term, name in definitions.names.items():
            terms.add(term, name)
    successors = {key(old): key(new) for file in files for old, new in file.replacements.items()}
    for old, new in successors.items():
        seen = {old}
        while new in successors and new not in seen and terms.find(new) == UNKNOWN:
            seen.add(new)
            new = successors[new]
        terms.aliases[old] = terms.find(new)
    return terms


def link_parents(terms: Identifiers, pairs: Iterable[tuple[str, str]]) -> Ontology:
    """Build the ontology from pairs of term and parent."""
    ends = terms.find_all(name for pair in pairs for name in pair).reshape(-1, 2)
    children, parents = ends[(ends != UNKNOWN).all(axis=1)].astype(np.int64).T
    return Ontology(terms, matrices.from_entries(children, parents, (len(terms), len(terms))))
