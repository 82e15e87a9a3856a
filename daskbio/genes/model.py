"""A fitted model: as plain records for the methods, and as a Dataset for users and stores."""

import weakref
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import xarray as xr

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike, WorkerFile
from daskbio.core.stores import StoreKind, open_store, stored_array
from daskbio.genes.identifiers import Identifiers
from daskbio.genes.knowledge import DiseaseSpace, Knowledge, Scorer
from daskbio.genes.ontology import Ontology
from daskbio.genes.packing import pack, unpack
from daskbio.genes.paper.baselines import Completion, Popularity
from daskbio.genes.paper.katz import Katz, Networks
from daskbio.genes.paper.kimc import Kimc
from daskbio.genes.paper.side_features import DiseaseMap
from daskbio.genes.ranker.profiles import Profiles
from daskbio.genes.ranker.scoring import Describer, Layer, Ranker
from daskbio.genes.ranker.sources import Embedding
from daskbio.genes.study import LABELS, label_variables, read_labels

MODEL = StoreKind("gene-disease model")

_RECORDS = (
    Knowledge, DiseaseSpace, Popularity, Completion, Katz, Networks, Kimc, DiseaseMap, Ranker,
    Describer, Profiles, Embedding, Layer,
)  # fmt: skip
"""Their names and fields are the store's layout: a change needs a new format version."""

_unpacked: dict[int, "Model"] = {}
"""By the id of a live Dataset, so that only its first query pays for the look-up tables."""


@dataclass
class Model:
    """Everything that `rank` needs."""

    genes: Identifiers
    diseases: Identifiers
    ontology: Ontology
    knowledge: Knowledge
    scorer: Scorer


@dataclass(frozen=True)
class StoredModel:
    """Where a worker finds a model, so that it need not pass through the client and scheduler."""

    location: str | WorkerFile
    digest: str | None

    @classmethod
    def of(cls, path: PathLike) -> Self:
        """Point to the store at a path."""
        array = stored_array(path, MODEL, "gene")
        return cls(array.location, array.digest)

    def load(self) -> Model:
        """Read the model, once in each process."""
        return as_model(_open_stored(self))


@lru_cache(maxsize=1)
def _open_stored(stored: StoredModel) -> xr.Dataset:
    location = stored.location
    return open_model(location if isinstance(location, str) else location.path())


def to_dataset(model: Model, **attrs: Any) -> xr.Dataset:
    """Label a model; docs/genes.md gives the layout."""
    variables = {
        **label_variables("gene", model.genes),
        **label_variables("disease", model.diseases),
        **label_variables("term", model.ontology.terms),
    }
    parts = {"parents": model.ontology.parents, "known": model.knowledge, "fitted": model.scorer}
    outline = {name: pack(part, name, variables) for name, part in parts.items()}
    return xr.Dataset(variables, attrs={**attrs, "outline": outline}).set_coords(LABELS.values())


def open_model(path: PathLike) -> xr.Dataset:
    """Load a model once, for any number of quick calls of `rank`.

    Parameters
    ----------
    path
        Path or URL of a store that `fit` wrote.

    Returns
    -------
    xarray.Dataset
        The model. Treat it as read-only.
    """
    return open_store(path, MODEL)


def as_model(dataset: xr.Dataset) -> Model:
    """Unpack a Dataset."""
    if id(dataset) not in _unpacked:
        if "outline" not in dataset.attrs:
            raise InputError("This is not a gene-disease model: make one with genes.fit.")
        outlines = [dataset.attrs["outline"][name] for name in ("parents", "known", "fitted")]
        records = {record.__name__: record for record in _RECORDS}
        parents, knowledge, scorer = unpack(outlines, dataset, records)
        genes, diseases, terms = (read_labels(dataset, axis) for axis in LABELS)
        if knowledge.links.shape != (len(diseases), len(genes)):
            raise InputError("A model cannot be cut down: give rank a list of candidates instead.")
        _unpacked[id(dataset)] = Model(genes, diseases, Ontology(terms, parents), knowledge, scorer)
        weakref.finalize(dataset, _unpacked.pop, id(dataset), None)
    return _unpacked[id(dataset)]
