"""Studies with known truth: diseases and genes that belong to hidden functional modules."""

import numpy as np
import xarray as xr
from scipy.sparse import csr_array

from daskbio.core.errors import check_number
from daskbio.core.seeds import generator
from daskbio.genes import matrices
from daskbio.genes.identifiers import Identifiers
from daskbio.genes.ontology import Ontology
from daskbio.genes.study import Side, Study, Values, to_dataset

_GENES_PER_MODULE, _MODULES_PER_FAMILY, _TERMS_PER_MODULE = 25, 8, 8
_TERMS_PER_ROW, _EDGES_PER_GENE, _TISSUES = 10, 15, 30
_LINKS_PER_DISEASE, _HIDDEN_SHARE = 1.0, 0.2


def simulate(
    genes: int = 2000, diseases: int = 800, *, signal: float = 0.3, seed: int = 0
) -> xr.Dataset:
    """Make a study with a gene network, expression, and terms for genes and diseases.

    Each disease draws its genes from one module. A fifth of the links are withheld as the truth.

    Parameters
    ----------
    genes, diseases
        The size of the study.
    signal
        Share of the annotations and edges that follow the modules; the rest are random.
    seed
        Fixes the study.

    Returns
    -------
    xarray.Dataset
        A study as from `read`, with the withheld links as ``hidden_gene`` and ``hidden_disease``.
    """
    check_number("genes", genes, 50, 10**6, whole=True)
    check_number("diseases", diseases, 10, 10**6, whole=True)
    check_number("signal", signal, 0, 1)
    random, modules = generator(seed, "simulate"), genes // _GENES_PER_MODULE
    # Gene g is in module g % modules, so a member is a module plus a multiple of `modules`.
    gene_module, disease_module = (
        np.arange(genes) % modules,
        random.integers(modules, size=diseases),
    )

    def members(of_modules: np.ndarray) -> np.ndarray:
        return of_modules + modules * random.integers(_GENES_PER_MODULE, size=len(of_modules))

    ontology, first_leaves = _ontology(modules)

    def annotate(module_of: np.ndarray, first_leaf: int) -> csr_array:
        rows = np.repeat(np.arange(len(module_of)), _TERMS_PER_ROW)
        follows = random.random(len(rows)) < signal
        chosen = np.where(follows, module_of[rows], random.integers(modules, size=len(rows)))
        leaves = chosen * _TERMS_PER_MODULE + random.integers(_TERMS_PER_MODULE, size=len(rows))
        shape = len(module_of), len(ontology.terms)
        return matrices.from_entries(rows, first_leaf + leaves, shape)

    starts = np.repeat(np.arange(genes), _EDGES_PER_GENE)
    strangers = random.integers(genes, size=len(starts))
    ends = np.where(
        random.random(len(starts)) < signal / 2, members(gene_module[starts]), strangers
    )
    pairs = np.sort([starts, ends], axis=0)[:, starts != ends]
    centres = random.standard_normal((modules, _TISSUES), np.float32)
    expression = signal * centres[gene_module] + random.standard_normal(
        (genes, _TISSUES), np.float32
    )
    gene_side = Side(
        Identifiers(map(str, range(1, genes + 1)), (f"GENE{n + 1}" for n in range(genes))),
        {"network": matrices.from_entries(pairs[0], pairs[1], (genes, genes))},
        {"functions": annotate(gene_module, first_leaves[0])},
        {"expression": Values([f"tissue {n + 1}" for n in range(_TISSUES)], expression)},
    )
    numbers = range(1, diseases + 1)
    disease_side = Side(
        Identifiers((f"D:{n}" for n in numbers), (f"Disease {n}" for n in numbers)),
        terms={"phenotypes": annotate(disease_module, first_leaves[1])},
    )
    linked = random.integers(diseases, size=round(_LINKS_PER_DISEASE * diseases))
    links = matrices.from_entries(linked, members(disease_module[linked]), (diseases, genes))
    is_hidden = random.permutation(links.nnz) < _HIDDEN_SHARE * links.nnz
    study = to_dataset(Study(gene_side, disease_side, ontology, matrices.where(links, ~is_hidden)))
    truth = {"gene": links.indices, "disease": matrices.entry_rows(links)}
    return study.assign(
        {f"hidden_{a}": ("hidden", study[a].to_numpy()[at[is_hidden]]) for a, at in truth.items()}
    )


def _ontology(modules: int) -> tuple[Ontology, list[int]]:
    """Build a tree for genes and one for diseases: root, families, modules, leaves."""
    families = -(-modules // _MODULES_PER_FAMILY)
    parents = np.concatenate(
        [
            np.zeros(families, int),
            1 + np.arange(modules) // _MODULES_PER_FAMILY,
            1 + families + np.arange(modules * _TERMS_PER_MODULE) // _TERMS_PER_MODULE,
        ]
    )
    size, first_leaf = 1 + len(parents), 1 + families + modules
    trees = (("GO", "function"), ("HP", "sign"))
    terms = Identifiers(
        (f"{prefix}:{n + 1:07d}" for prefix, _ in trees for n in range(size)),
        (f"simulated {word} {n + 1}" for _, word in trees for n in range(size)),
    )
    children = np.arange(1, size)
    edges = matrices.from_entries(
        np.r_[children, children + size], np.r_[parents, parents + size], (2 * size, 2 * size)
    )
    return Ontology(terms, edges), [first_leaf, size + first_leaf]
