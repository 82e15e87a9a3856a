"""Read the files of a study into one Dataset, or convert them to a store."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import xarray as xr

from daskbio.core.errors import InputError
from daskbio.core.execution import RunOptions, operation
from daskbio.core.files import PathLike
from daskbio.core.stores import check_store_target, is_url, open_store, write_store
from daskbio.genes import assembly, matrices
from daskbio.genes.assembly import Placed
from daskbio.genes.formats.annotations import read_annotations
from daskbio.genes.formats.associations import read_associations
from daskbio.genes.formats.catalogues import read_aliases, read_catalogue
from daskbio.genes.formats.networks import read_network
from daskbio.genes.formats.ontologies import read_ontology
from daskbio.genes.formats.values import read_values
from daskbio.genes.identifiers import Identifiers
from daskbio.genes.joining import Join, Losses
from daskbio.genes.ontology import link_parents, merge_terms
from daskbio.genes.study import STUDY, Side, Study, to_dataset

Files = PathLike | Sequence[PathLike]


@operation
def read(
    associations: PathLike,
    *,
    genes: PathLike | None = None,
    diseases: PathLike | None = None,
    gene_network: Files = (),
    disease_network: Files = (),
    gene_terms: Files = (),
    disease_terms: Files = (),
    gene_values: Files = (),
    disease_values: Files = (),
    ontology: Files = (),
    aliases: Files = (),
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Join known links, and whatever describes their genes and diseases, by identifier.

    Parameters
    ----------
    associations
        A table of gene and disease, HPO's genes_to_disease.txt, or a labelled gene-by-disease
        matrix. Or a store, alone.
    genes, diseases
        The genes or diseases to consider, with their symbols or names. By default, all that any
        file mentions.
    gene_network, disease_network
        One file or several: edge lists with or without weights, STRING links, square matrices.
    gene_terms, disease_terms
        Annotations: tables of id and term, GAF, phenotype.hpoa.
    gene_values, disease_values
        Numeric tables, with a row for each gene or disease.
    ontology
        OBO files, or tables of term and parent, or of term and name.
    aliases
        Tables whose first two columns name the same gene, such as STRING's protein.info.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The study. ``attrs["dropped"]`` counts what could not be used.
    """
    gene_files = gene_network, gene_terms, gene_values
    disease_files = disease_network, disease_terms, disease_values
    if is_url(associations) or Path(associations).expanduser().is_dir():
        if any((genes, diseases, *gene_files, *disease_files, ontology, aliases)):
            raise InputError(f"{associations} is a store, and cannot be joined to other files.")
        return open_store(associations, STUDY)
    losses = Losses()
    pairs = [pair for path in _named(aliases).values() for pair in read_aliases(path).tolist()]
    gene_axis = Join("gene", read_catalogue(genes, "gene") if genes else None, losses, pairs)
    disease_axis = Join(
        "disease", read_catalogue(diseases, "disease") if diseases else None, losses
    )
    ontologies = {name: read_ontology(path) for name, path in _named(ontology).items()}
    terms = merge_terms(list(ontologies.values()))

    entries = read_associations(associations, gene_axis.names.count)
    source = Path(associations).name
    ends = gene_axis.place(entries.rows, source), disease_axis.place(entries.columns, source)
    gene_sources = _Sources(gene_axis, terms, *gene_files)
    disease_sources = _Sources(disease_axis, terms, *disease_files)
    annotations = [p.entries for p in (*gene_sources.terms, *disease_sources.terms)]
    for name, definitions in ontologies.items():
        assembly.check_ontology_is_used(name, definitions, annotations)

    shape = len(gene_axis.names), len(disease_axis.names)
    links = matrices.binary(Placed(source, entries, *ends).matrix(shape, "links", losses))
    study = Study(
        gene_sources.side(len(terms)),
        disease_sources.side(len(terms)),
        link_parents(terms, (pair for file in ontologies.values() for pair in file.parents)),
        matrices.transposed(links),
        dict(losses.dropped),
        losses.notes,
    )
    return to_dataset(study)


def convert(
    associations: xr.Dataset | PathLike, out: PathLike, *, overwrite: bool = False, **files: Any
) -> xr.Dataset:
    """Write a study as a store.

    Parameters
    ----------
    associations
        The known links, as for `read`; or a study from `read` or `simulate`.
    out
        Path or URL of the new store.
    overwrite
        Replace a daskbio store at `out`.
    **files
        The other keywords of `read`.

    Returns
    -------
    xarray.Dataset
        The study.
    """
    check_store_target(out, overwrite=overwrite)
    if isinstance(associations, xr.Dataset) and files.keys() - RunOptions.__annotations__.keys():
        raise InputError("A study cannot be joined to other files: give them all to genes.read.")
    study = associations if isinstance(associations, xr.Dataset) else read(associations, **files)
    write_store(study, out, STUDY, overwrite=overwrite)
    return study


class _Sources:
    """The files of one side. They become matrices once the length of every axis is known."""

    def __init__(
        self, join: Join, terms: Identifiers, networks: Files, annotations: Files, values: Files
    ) -> None:
        self.join, self.networks, self.terms, self.values = join, [], [], []
        for name, path in _named(networks).items():
            entries = read_network(path)
            nodes = join.place(entries.rows, name)
            self.networks.append(Placed(name, entries, nodes, nodes))
        for name, path in _named(annotations).items():
            entries = read_annotations(path, join.side)
            if join.side == "gene":
                assembly.check_not_derived_from_links(name, entries)
            columns = assembly.place_terms(entries.columns.names, terms, name, join.losses)
            self.terms.append(Placed(name, entries, join.place(entries.rows, name), columns))
        for name, path in _named(values).items():
            table = read_values(path, join.side)
            self.values.append((name, table, join.place(table.axis, name)))
        join.check_unlinked_overlap()

    def side(self, term_count: int) -> Side:
        side, count, losses = Side(self.join.names), len(self.join.names), self.join.losses
        for placed in self.networks:
            network = placed.matrix((count, count), "edges", losses)
            side.networks[placed.source] = network
        for placed in self.terms:
            annotations = placed.matrix((count, term_count), "annotations", losses)
            side.terms[placed.source] = annotations
        for name, table, positions in self.values:
            side.values[name] = assembly.place_values(name, table, positions, count, losses)
        return side


def _named(files: Files) -> dict[str, PathLike]:
    """Name each source after its file. A file given twice counts once."""
    paths = [files] if isinstance(files, str | os.PathLike) else files
    named: dict[str, PathLike] = {}
    for path in {Path(path).expanduser().resolve(): path for path in paths}.values():
        name = re.sub(r"(?i)(\.(tsv|csv|txt|gz|bgz|bz2|xz|zst))+$", "", Path(path).name)
        named[f"{name} ({len(named) + 1})" if name in named else name] = path
    return named
