"""All inputs, joined: as plain matrices for the methods, and as a labelled Dataset for users."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from scipy.sparse import csr_array

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike
from daskbio.core.stores import StoreKind, open_store
from daskbio.genes import matrices
from daskbio.genes.identifiers import Identifiers
from daskbio.genes.ontology import Ontology

STUDY = StoreKind("gene-disease study")

LABELS = {"gene": "symbol", "disease": "disease_name", "term": "term_name"}


class Values(NamedTuple):
    """A numeric table, NaN where missing."""

    columns: list[str]
    numbers: np.ndarray


@dataclass
class Side:
    """The genes, or the diseases, and what is known of them, by the name of its source."""

    names: Identifiers
    networks: dict[str, csr_array] = field(default_factory=dict)
    """Each edge once, above the diagonal."""
    terms: dict[str, csr_array] = field(default_factory=dict)
    """Direct annotations; the columns are the ontology's terms."""
    values: dict[str, Values] = field(default_factory=dict)

    @property
    def is_described(self) -> bool:
        """Whether there is any source."""
        return bool(self.networks or self.terms or self.values)

    @property
    def is_bare(self) -> np.ndarray:
        """Which of them no source says anything about."""
        facts = [
            *(matrices.row_sizes(n) + matrices.column_sizes(n) for n in self.networks.values()),
            *map(matrices.row_sizes, self.terms.values()),
            *(np.isfinite(values.numbers).any(axis=1) for values in self.values.values()),
        ]
        return sum(facts, np.zeros(len(self.names), int)) == 0


@dataclass
class Study:
    """The links, and everything that may explain them."""

    genes: Side
    diseases: Side
    ontology: Ontology
    links: csr_array
    """Diseases x genes."""
    dropped: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def to_dataset(study: Study) -> xr.Dataset:
    """Label a study; docs/genes.md gives the layout."""
    variables = {
        **label_variables("gene", study.genes.names),
        **label_variables("disease", study.diseases.names),
        **label_variables("term", study.ontology.terms),
        **_entry_variables("link", study.links, "disease", "gene"),
        **_entry_variables("ontology", study.ontology.parents, "term", "parent"),
    }
    sources = {}
    for axis, side in (("gene", study.genes), ("disease", study.diseases)):
        for number, (name, network) in enumerate(side.networks.items()):
            sources[prefix := f"{axis}_network_{number}"] = name
            variables |= _entry_variables(prefix, network, "a", "b")
            variables[f"{prefix}_weight"] = prefix, network.data
        for number, (name, terms) in enumerate(side.terms.items()):
            sources[prefix := f"{axis}_terms_{number}"] = name
            variables |= _entry_variables(prefix, terms, axis, "term")
        for number, (name, values) in enumerate(side.values.items()):
            sources[prefix := f"{axis}_values_{number}"] = name
            variables[f"{prefix}_column"] = f"{prefix}_column", np.array(values.columns, object)
            variables[prefix] = (axis, f"{prefix}_column"), values.numbers
    attrs = {"sources": sources, "dropped": study.dropped, "notes": study.notes}
    return xr.Dataset(variables, attrs=attrs).set_coords(LABELS.values())


def as_study(source: xr.Dataset | PathLike) -> Study:
    """Unpack a Dataset, or the store at a path."""
    dataset = source if isinstance(source, xr.Dataset) else open_store(source, STUDY)
    if "link_gene" not in dataset or "sources" not in dataset.attrs:
        raise InputError("This is not a gene-disease study: make one with genes.read.")
    genes, diseases, terms = (read_labels(dataset, axis) for axis in LABELS)
    sides = {"gene": Side(genes), "disease": Side(diseases)}

    def entries(prefix: str, row: str, column: str, shape: matrices.Shape) -> csr_array:
        ends = [dataset[f"{prefix}_{end}"].to_numpy() for end in (row, column)]
        if any(
            len(end) and not 0 <= end.min() <= end.max() < size
            for end, size in zip(ends, shape, strict=True)
        ):
            raise InputError(f"The {prefix} entries point past the study's genes or diseases.")
        weights = dataset.get(f"{prefix}_weight")
        return matrices.from_entries(
            ends[0], ends[1], shape, None if weights is None else weights.to_numpy()
        )

    for prefix, name in dataset.attrs["sources"].items():
        axis, kind, _ = prefix.split("_")
        side, count = sides[axis], len(sides[axis].names)
        if kind == "network":
            side.networks[name] = entries(prefix, "a", "b", (count, count))
        elif kind == "terms":
            side.terms[name] = entries(prefix, axis, "term", (count, len(terms)))
        else:
            columns = dataset[f"{prefix}_column"].to_numpy().tolist()
            side.values[name] = Values(columns, dataset[prefix].to_numpy())
    return Study(
        sides["gene"],
        sides["disease"],
        Ontology(terms, entries("ontology", "term", "parent", (len(terms), len(terms)))),
        entries("link", "disease", "gene", (len(diseases), len(genes))),
        dict(dataset.attrs.get("dropped", {})),
        list(dataset.attrs.get("notes", [])),
    )


def label_variables(axis: str, names: Identifiers) -> dict[str, Any]:
    """Return the ids, labels and aliases of one axis as variables."""
    alias = f"{axis}_alias"
    return {
        axis: (axis, np.array(names.ids, object)),
        LABELS[axis]: (axis, np.array(names.labels, object)),
        f"{alias}_name": (alias, np.array(list(names.aliases), object)),
        f"{alias}_position": (alias, np.array(list(names.aliases.values()), np.int32)),
    }


def read_labels(dataset: xr.Dataset, axis: str) -> Identifiers:
    """Undo `label_variables`."""
    wanted = axis, LABELS[axis], f"{axis}_alias_name", f"{axis}_alias_position"
    ids, labels, aliases, positions = (dataset[name].to_numpy().tolist() for name in wanted)
    names = Identifiers(ids, labels)
    names.aliases.update(zip(aliases, positions, strict=True))
    return names


def _entry_variables(prefix: str, matrix: csr_array, row: str, column: str) -> dict[str, Any]:
    return {
        f"{prefix}_{row}": (prefix, matrices.entry_rows(matrix)),
        f"{prefix}_{column}": (prefix, matrix.indices),
    }
