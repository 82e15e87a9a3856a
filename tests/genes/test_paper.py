import numpy as np
import pytest

from daskbio import genes
from daskbio.core.errors import InputError
from daskbio.genes.model import as_model
from daskbio.genes.paper.side_features import SHARPNESS
from daskbio.genes.paper.splitting import threshold_singular_values


@pytest.fixture(scope="module")
def small():
    return genes.simulate(genes=150, diseases=60)


def fitted(study, **options):
    model = as_model(genes.fit(study, **options))
    everything = model.knowledge.queries(np.arange(len(model.diseases)))
    return model.knowledge, model.scorer, model.scorer.scores(model.knowledge, everything).T


def dense_katz(knowledge, networks, beta):
    links = knowledge.links.toarray().T.astype(float)
    whole = np.block([[networks.genes.toarray(), links], [links.T, networks.diseases.toarray()]])
    paths = sum(np.linalg.matrix_power(beta * whole, steps) for steps in (1, 2, 3))
    return paths[: len(links), len(links) :]


def dense_problem(knowledge, kimc):
    space, networks = knowledge.space, kimc.katz.networks
    diseases = kimc.diseases.apply(space.rows(space, SHARPNESS), networks.diseases)
    return kimc.genes, diseases, dense_katz(knowledge, networks, kimc.katz.beta)


@pytest.mark.parametrize("beta", [0.1, 1e-6])
def test_katz_equals_dense_matrix_powers(small, beta):
    knowledge, katz, scores = fitted(small, method="katz", beta=beta)
    np.testing.assert_allclose(scores, dense_katz(knowledge, katz.networks, beta), rtol=1e-12)


@pytest.mark.parametrize(("method", "ridge"), [("kimc", 1), ("kimc1", 0), ("imc", 0)])
def test_both_solvers_equal_the_dense_closed_form(small, method, ridge):
    knowledge, kimc, closed = fitted(small, method=method)
    x, y, katz = dense_problem(knowledge, kimc)
    target = x.T @ (knowledge.links.toarray().T - katz) @ y
    core = threshold_singular_values(target, 0.1 * np.linalg.norm(target, 2)) / (1 + ridge)
    np.testing.assert_allclose(closed, katz + x @ core @ y.T, atol=1e-5)
    iterated = fitted(small, method=method, solver="iterative", tolerance=1e-9)[2]
    np.testing.assert_allclose(iterated, closed, atol=1e-4)


def test_weighted_solution_is_a_fixed_point_of_the_dense_problem(small):
    knowledge, kimc, _ = fitted(small, method="kimc1", unlabelled=0.3, tolerance=1e-8)
    x, y, katz = dense_problem(knowledge, kimc)
    links = knowledge.links.toarray().T
    weights = np.where(links, 1, 0.3)
    nuclear = 0.1 * np.linalg.norm(x.T @ (weights * (links - katz)) @ y, 2)
    gradient = x.T @ (weights * (x @ kimc.core @ y.T - links + katz)) @ y
    stepped = threshold_singular_values(kimc.core - gradient, nuclear)
    np.testing.assert_allclose(stepped, kimc.core, atol=1e-5)


def test_mc_at_full_rank_returns_the_links(small):
    knowledge, _, scores = fitted(small, method="mc")
    np.testing.assert_allclose(scores, knowledge.links.toarray().T, atol=1e-5)


def test_no_convergence_is_said(small):
    model = genes.fit(small, method="kimc", unlabelled=0.1, iterations=2)
    assert "did not converge" in model.attrs["notes"][0]


def test_kimc_says_what_it_lacks(write):
    links = genes.read(write("links.tsv", "gene\tdisease\n1\tA\n2\tB\n"))
    with pytest.raises(InputError, match=r"--gene-terms.*--disease-terms"):
        genes.fit(links, method="kimc")
