import dataclasses

import numpy as np
import pytest

from daskbio import genes
from daskbio.genes import matrices
from daskbio.genes.evaluation import hits
from daskbio.genes.model import as_model
from daskbio.genes.ranker.examples import Examples, describe_hidden
from daskbio.genes.ranker.paths import write_paths
from daskbio.genes.ranker.profiles import _PENALTY
from daskbio.genes.ranker.sources import DISEASE_SHARPNESS
from daskbio.genes.ranker.training import gradients


def recall(result, method, r=20, case="all"):
    return float(result["recall"].sel(predictor=method, case=case, r=r))


@pytest.fixture(scope="module")
def evaluation(study):
    return genes.evaluate(study, threads=1)


def test_methods_beat_popularity_also_on_cold_genes(evaluation):
    for method in ("ranker", "kimc", "katz"):
        assert recall(evaluation, method) > recall(evaluation, "popularity") + 0.1
    assert recall(evaluation, "ranker", case="cold_gene") > 0.35
    assert recall(evaluation, "popularity", case="cold_gene") == 0


def test_shuffled_links_leave_nothing_to_learn(study):
    result = genes.evaluate(study, method="ranker", shuffle=True)
    assert recall(result, "ranker") < 0.1


def test_a_gene_that_only_a_hidden_link_names_is_no_candidate(write):
    links = "".join(f"{'bare' if n % 10 == 0 else 'G'}{n}\tD{n}\n" for n in range(300))
    terms = "".join(f"D{n}\tHP:{n % 7}\n" for n in range(300))
    study = genes.read(
        write("links.tsv", f"gene\tdisease\n{links}"),
        gene_terms=write("go.tsv", "".join(f"G{n}\tGO:{n % 11}\n" for n in range(900))),
        disease_terms=write("hpo.tsv", terms),
    )
    result = genes.evaluate(study, method="ranker", folds=2)
    is_bare = result["gene"].str.startswith("bare")
    assert (result["rank"][:, is_bare] > 900).all()
    ranking = genes.rank(genes.fit(study, hide="D10"), disease="D10", top=1000)
    assert set(study["gene"].values) - set(ranking["gene"].values) == {"bare10"}
    assert float(np.exp(ranking["score"]).sum()) == pytest.approx(1, abs=1e-3)
    assert "30 genes are in the study only through their links" in ranking.attrs["notes"][0]


def test_ties_are_averaged():
    assert hits(np.array([0, 8, 10]), np.array([1, 4, 1]), 10).tolist() == [1, 0.5, 0]


def test_popularity_and_cases_equal_a_plain_count(evaluation, study):
    links = evaluation[["gene", "disease", "fold"]].to_dataframe()
    found, cold = [], 0
    for link in links.itertuples():
        training = links[links.fold != link.fold]
        degrees = training.gene.value_counts().reindex(study["gene"].values, fill_value=0)
        degrees = degrees.drop(training.gene[training.disease == link.disease])
        own = degrees[link.gene]
        found.append(np.clip((100 - (degrees > own).sum()) / (degrees == own).sum(), 0, 1))
        cold += own == 0
    curve = evaluation.sel(predictor="popularity", case="all", r=100)
    assert float(curve["recall"]) == pytest.approx(np.mean(found))
    queries = len(links[["disease", "fold"]].drop_duplicates())
    assert float(curve["precision"]) == pytest.approx(sum(found) / (100 * queries))
    singles = [(links[side].value_counts() == 1).sum() for side in ("gene", "disease")]
    assert evaluation["links"].values.tolist() == [len(links), *singles, cold]


def test_a_training_example_has_the_paths_of_a_link_that_is_really_absent(model):
    fitted = as_model(model)
    knowledge, describer = fitted.knowledge, fitted.scorer.describer
    scales = describer.scales(knowledge)[: -describer.profiles.feature_count]
    for link in range(0, knowledge.links.nnz, 25):
        example = describe_hidden(knowledge, describer, np.array([link]), np.random.default_rng(0))
        others = matrices.where(knowledge.links, np.arange(knowledge.links.nnz) != link)
        without = dataclasses.replace(knowledge, links=others)
        query = without.queries(matrices.entry_rows(knowledge.links)[[link]])
        paths = np.empty((len(scales), *query.known.shape), np.float32)
        write_paths(without, describer.networks, query, paths)
        expected = np.log2(1 + scales * paths[:, 0, knowledge.links.indices[link]])
        np.testing.assert_allclose(example.features[0, 0, : len(scales)], expected, atol=2e-3)


def test_profiles_leave_the_query_out_exactly(model):
    knowledge, profiles = as_model(model).knowledge, as_model(model).scorer.describer.profiles
    linked, space = np.flatnonzero(knowledge.is_linked), knowledge.space
    inputs = (space.rows(space, DISEASE_SHARPNESS) @ profiles.disease_axes)[linked].astype(float)
    coordinates = profiles.embeddings[0].coordinates
    targets = (knowledge.shares @ coordinates)[linked] - profiles.centre[: coordinates.shape[1]]
    gram = inputs[1:].T @ inputs[1:] + _PENALTY * np.eye(inputs.shape[1])
    expected = inputs[0] @ np.linalg.solve(gram, inputs[1:].T @ targets[1:])
    found = profiles.predict(knowledge, knowledge.queries(linked[:1]))[0][0][0, 0]
    np.testing.assert_allclose(found, expected * profiles.emphasis[0][0], atol=1e-3)


def test_gradients_equal_finite_differences():
    random = np.random.default_rng(0)
    batch = Examples(random.standard_normal((4, 6, 3)), random.standard_normal((4, 6)))
    parameters = [random.standard_normal(shape) for shape in ((3, 5), 5, 5, 3)]

    def loss(weights, biases, outputs, slopes):
        units = np.maximum(batch.features @ weights + biases, 0)
        scores = units @ outputs + batch.features @ slopes + batch.corrections
        return np.mean(np.log(np.exp(scores).sum(axis=1)) - scores[:, 0])

    steps = [1e-7 * random.standard_normal(values.shape) for values in parameters]
    predicted = sum((g * s).sum() for g, s in zip(gradients(parameters, batch), steps, strict=True))
    change = loss(*map(np.add, parameters, steps)) - loss(*parameters)
    assert change == pytest.approx(predicted, rel=1e-4)


@pytest.mark.parametrize(
    "kept",
    [(), ("gene_network",), ("disease_terms",), ("gene_values", "disease_terms"), ("gene_terms",)],
)
def test_any_sources_will_do(study, kept):
    sources = {k: v for k, v in study.attrs["sources"].items() if k.startswith(kept)}
    result = genes.evaluate(study.assign_attrs(sources=sources), folds=2)
    assert np.isfinite(result["recall"]).all()
    assert ("kimc" in result["predictor"]) == (len(kept) == 2)


def test_constant_features_and_bare_genes_give_finite_scores(write):
    study = genes.read(
        write("links.tsv", "gene\tdisease\na\tX\nb\tX\nc\tY\na\tZ\n"),
        genes=write("genes.txt", "a\nb\nc\nd\ne\n"),
        gene_network=write("edges.tsv", "gene_a\tgene_b\na\td\nd\ta\nb\tb\n"),
        gene_terms=write("go.tsv", "gene\tterm\na\tGO:1\nb\tGO:1\n"),
        gene_values=write("flat.tsv", "gene\tsame\tblank\na\t1\t\nb\t1\t\n"),
        disease_network=write("near.tsv", "disease_a\tdisease_b\tweight\nX\tY\t0.5\n"),
        disease_values=write("onset.tsv", "disease\tage\nX\t3\nY\t40\n"),
    )
    for method in ("ranker", "kimc", "imc", "katz", "mc"):
        ranking = genes.rank(genes.fit(study, method=method), disease=["X", "Y"])
        assert np.isfinite(ranking["score"]).all()
        assert ranking.sizes["candidate"] == 7
