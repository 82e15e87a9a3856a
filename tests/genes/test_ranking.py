import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from daskbio import genes
from daskbio.core.errors import InputError, LimitError
from daskbio.genes.demo import run_demo
from daskbio.genes.methods import METHODS


def terms_of(study, disease):
    is_own = study["disease"].values[study["disease_terms_0_disease"]] == disease
    return study["term"].values[study["disease_terms_0_term"][is_own]].tolist()


@pytest.fixture(scope="module")
def linked(study):
    disease = study["link_disease"].values[0]
    own = study["link_gene"].values[study["link_disease"].values == disease]
    return study["disease"].values[disease], set(study["gene"].values[own])


def test_known_genes_are_left_out_unless_asked(model, linked):
    disease, known = linked
    ranking = genes.rank(model, disease=disease, top=600)
    assert ranking["rank"].values.tolist() == list(range(1, 601 - len(known)))
    assert known.isdisjoint(ranking["gene"].values)
    assert (np.diff(ranking["score"]) <= 0).all()
    assert float(np.exp(ranking["score"]).sum()) == pytest.approx(1, abs=1e-4)
    everything = genes.rank(model, disease=disease, top=600, include_known=True).to_dataframe()
    assert set(everything.gene[everything.evidence.str.startswith("known link")]) == known


def test_the_terms_of_a_disease_rank_as_the_disease_does(study, model, linked):
    unlinked = study["disease"].values[np.setdiff1d(range(400), study["link_disease"])[0]]
    for disease, name in ((unlinked, "patient"), (linked[0], linked[0])):
        by_terms = genes.rank(model, queries={name: terms_of(study, disease)})
        expected = genes.rank(model, disease=disease)
        np.testing.assert_allclose(by_terms["score"], expected["score"], atol=1e-4)


def test_a_query_ranks_alike_alone_and_among_others(model):
    together = genes.rank(model, disease=["D:1", "D:2", "D:3"], top=20)
    alone = genes.rank(model, disease="D:3", top=20)
    np.testing.assert_allclose(together["score"][-20:], alone["score"], atol=1e-4)


def test_evidence_names_real_links_and_terms(study, model):
    ranking = genes.rank(model, terms=",".join(terms_of(study, "D:1")), top=30).to_dataframe()
    for kind in ("similar disease D:", "neighbour GENE", "shared term GO:"):
        assert ranking.evidence.str.contains(kind).any()
    ends = (study[side].values[study[f"link_{side}"]] for side in ("gene", "disease"))
    cited = ranking.assign(via=ranking.evidence.str.extract(r"similar disease (\S+)")).dropna()
    assert set(zip(cited.gene, cited.via, strict=True)) <= set(zip(*ends, strict=True))


def test_candidates_by_id_or_symbol(model, write):
    listed = write("candidates.txt", "gene7\n8\nGENE9\nGENE9\nnonesuch\n")
    ranking = genes.rank(model, disease="disease 1", candidates=listed)
    assert sorted(ranking["gene"].values) == ["7", "8", "9"]
    assert ranking.attrs["dropped"] == {"unknown candidate genes": 1}
    with pytest.raises(InputError, match="Only 0 of the candidates"):
        genes.rank(model, disease="D:1", candidates=["ENSG1"])


def test_a_query_without_evidence_says_so(study, model):
    with pytest.raises(InputError, match=r"no usable evidence.*HP:9999999"):
        genes.rank(model, terms="HP:9999999")
    ranking = genes.rank(model, queries={"root": ["HP:0000001"], "real": terms_of(study, "D:1")})
    assert set(ranking["disease"].values) == {"real"}
    assert "Queries with no usable evidence: root" in ranking.attrs["notes"]


def test_a_query_of_common_terms_is_marked(study, model):
    ranking = genes.rank(model, queries={"broad": ["HP:0000002"], "real": terms_of(study, "D:1")})
    assert "Every term of broad is common" in " ".join(ranking.attrs["notes"])


def test_an_item_of_a_list_may_hold_several_terms(study, model):
    terms = terms_of(study, "D:1")
    joined = genes.rank(model, terms=[", ".join(terms[:4]), *terms[4:]])
    xr.testing.assert_identical(joined, genes.rank(model, terms=terms))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "nothing to rank"),
        ({"disease": "Disease"}, "Choose by id among"),
        ({"disease": "D:1", "top": 0}, "top must be"),
        ({"disease": "D:1", "queries": {"D:1": []}}, "Two queries"),
    ],
)
def test_bad_requests(model, options, message):
    with pytest.raises(InputError, match=message):
        genes.rank(model, **options)


def test_a_ranking_too_large_for_memory_is_refused(study, model):
    with pytest.raises(LimitError, match="240,000 rows"):
        genes.rank(model, disease=study["disease"].values, top=600, memory_limit="600MB")


@pytest.mark.parametrize("method", METHODS)
def test_a_stored_model_answers_as_the_fitted_one(study, linked, tmp_path, method):
    fitted = genes.fit(study, tmp_path / "model.zarr", method=method)
    stored = genes.rank(tmp_path / "model.zarr", disease=linked[0])
    xr.testing.assert_equal(stored, genes.rank(fitted, disease=linked[0]))


@pytest.mark.parametrize("method", ["kimc", "katz"])
def test_paper_methods_find_hidden_genes_from_bare_terms(study, method):
    hidden = dict(zip(study["hidden_disease"].values, study["hidden_gene"].values, strict=True))
    queries = {f"{gene} of {d}": terms_of(study, d) for d, gene in hidden.items()}
    table = genes.rank(genes.fit(study, method=method), queries=queries, top=30).to_dataframe()
    assert (table.disease.str.split().str[0] == table.gene).sum() > 0.25 * len(hidden)


def test_commands(cli, tmp_path, write):
    cli("genes", "simulate", "--genes", 300, "--diseases", 200, "--out", "study.zarr")
    cli("genes", "fit", "study.zarr", "--hide", "D:1", "--out", "model.zarr")
    queries = write("queries.csv", "disease,term\n=<b>x</b>,HP:0000020\n")
    cli("genes", "rank", "model.zarr", "--disease", "D:1", "--queries", queries, "--top", 7)
    ranking = pd.read_csv(tmp_path / "genes-rank/ranking.tsv", sep="\t")
    assert list(ranking) == ["disease", "rank", "gene", "symbol", "score", "evidence"]
    assert ranking.disease.value_counts().to_dict() == {"D:1": 7, "'=<b>x</b>": 7}
    assert "<b>x</b>" not in (tmp_path / "genes-rank/report.html").read_text(encoding="utf-8")
    cli("genes", "evaluate", "study.zarr", "--method", "katz")
    metrics = pd.read_csv(tmp_path / "genes-evaluate/metrics.tsv", sep="\t")
    assert list(metrics) == ["method", "case", "r", "recall", "precision", "links"]
    summary = json.loads((tmp_path / "genes-evaluate/summary.json").read_text())
    assert summary["headline"]["katz_recall_at_100"] == pytest.approx(metrics.recall[0])
    assert "model is needed" in cli("genes", "rank", "study.zarr", "--out", "x", status=2)


def test_demo_recovers_far_more_than_chance():
    assert int(run_demo(0)[1].split()[0]) > 40
