from contextlib import suppress

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from daskbio import genes
from daskbio.core.errors import InputError

LINKS = "gene\tdisease\n1\tOMIM:10\n2\tOMIM:10\n3\tOMIM:20\n"
GENES = "gene\tsymbol\n1\tAAA\n2\tBBB\n3\tCCC\n4\tDDD\n"
PAIRS = {("1", "OMIM:10"), ("2", "OMIM:10"), ("3", "OMIM:20")}
OBO = """format-version: 1.2

[Term]
id: HP:1
name: All

[Term]
id: HP:2
name: Seizure
alt_id: HP:7
is_a: HP:1 ! All

[Term]
id: HP:3
name: Short stature
relationship: part_of HP:1 ! All

[Term]
id: HP:8
is_obsolete: true
replaced_by: HP:3

[Term]
id: HP:9
is_obsolete: true
"""
HPOA = """#description: "HPO annotations"
database_id\tdisease_name\tqualifier\thpo_id\tfrequency\taspect
OMIM:10\tTen, type 1\t\tHP:7\t1/2\tP
OMIM:10\tTen, type 1\t\tHP:2\t\tP
OMIM:10\tTen, type 1\tNOT\tHP:3\t\tP
OMIM:20\tTwenty\t\tHP:8\t\tP
OMIM:20\tTwenty\t\tHP:2\t0/5\tP
OMIM:20\tTwenty\t\tHP:9\t\tP
OMIM:20\tTwenty\t\tHP:404\t\tP
"""
GAF = "!gaf-version: 2.2\n" + "".join(
    f"UniProtKB\tP{symbol}\t{symbol}\t{qualifier}\t{term}\tPMID:1\t{evidence}\t\tF"
    '\t5" nuclease\t\tprotein\ttaxon:9606\t20200101\tUniProt\t\t\n'
    for symbol, qualifier, term, evidence in [
        ("AAA", "enables", "GO:1", "IDA"),
        ("BBB", "NOT|enables", "GO:1", "IDA"),
        ("CCC", "enables", "GO:2", "ND"),
        ("DDD", "enables", "GO:2", "IEA"),
    ]
)


def pairs(study, prefix="link", **axes):
    axes = axes or {"gene": "gene", "disease": "disease"}
    ends = (study[axis].values[study[f"{prefix}_{end}"]] for end, axis in axes.items())
    return set(zip(*ends, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        LINKS + "1\tOMIM:10\n",
        "\ufeffLinks of 2020\r\n\r\nDisease ID;Gene\r\nOMIM:10; 1\r\nomim:10;2\r\nOMIM:20;3\r\n",
        "1 OMIM:10\n2 OMIM:10\n3 OMIM:20\n",
        "OMIM:10,AAA\nOMIM:10,bbb\nOMIM:20,CCC\n",
        "gene,disease,label\n1,OMIM:10,1\n2,OMIM:10,1\n3,OMIM:20,1\n4,OMIM:20,0\n",
        "ncbi_gene_id\tgene_symbol\tassociation_type\tdisease_id\tsource\n"
        "NCBIGene:1\tAAA\tMENDELIAN\tOMIM:10\tx\nNCBIGene:2\tBBB\tMENDELIAN\tOMIM:10\tx\n"
        "NCBIGene:3\t-\tPOLYGENIC\tOMIM:20\tx\n",
        "gene,OMIM:10,OMIM:20\n1,1,0\n2,1,0\n3,0,1\n4,0,0\n",
        "OMIM:20,OMIM:10,gene,remarks\n0,1,1.0,old\n0,1,2.0,new\n1,0,3.0,new\n",
        ",OMIM:10,OMIM:20\nAAA,1,0\nBBB,1.0,\nCCC,0,1\n",
        "gene;disease\n1,0;OMIM:10\n2,00;OMIM:10\n3;OMIM:20\n",
        '"","gene","disease"\n"1",1,"OMIM:10"\n"2",2,"OMIM:10"\n"3",3,"OMIM:20"\n"4",4,NA\n',
        "Krankheit,Gen\nOMIM:10,AAA\nOMIM:10,BBB\nOMIM:20,CCC\n",
        ",gene,OMIM:10,OMIM:20\n0,1,1,0\n1,2,1,0\n2,3,0,1\n",
        "gene,disease,classification\n1,OMIM:10,x\n2,OMIM:10,x\n3,OMIM:20,x\n4,OMIM:20,Refuted\n",
        "\t1\t2\t3\t4\nOMIM:10\t1\t1\t0\t0\nOMIM:20\t0\t0\t1\t0\n",
    ],
)
def test_links_however_written(write, text):
    assert pairs(genes.read(write("links.txt", text), genes=write("genes.tsv", GENES))) == PAIRS


def test_a_cell_may_list_diseases(write):
    study = genes.read(write("links.csv", "gene,disease\nA,OMIM:1; OMIM:2\nB,late_onset type_a\n"))
    assert pairs(study) == {("A", "OMIM:1"), ("A", "OMIM:2"), ("B", "late_onset type_a")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,0,0,0\n0,1,0,0\n0,0,1,0\n1,0,0,1\n", "needs ids in its first row"),
        ("gene\tdisease\nA\tX\nB, C\tY\n", "line 3.*several genes"),
        ("gene,disease\nA,250\nB,250.0\nC,250.1\n", "'250' and '250.0'"),
    ],
)
def test_ambiguous_links_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        genes.read(write("links.txt", text))


def test_gene2go(write):
    text = (
        "#tax_id\tGeneID\tGO_ID\tEvidence\tQualifier\tGO_term\n9606\t1\tGO:1\tND\tenables\tx\n"
        "9606\t2\tGO:2\tIDA\tNOT enables\tx\n9606\t3\tGO:2\tIDA\tenables\tx\n"
    )
    study = genes.read(write("links.tsv", LINKS), gene_terms=write("gene2go", text))
    assert pairs(study, "gene_terms_0", gene="gene", term="term") == {("3", "GO:2")}


def test_hpo_files(write):
    study = genes.read(
        write("links.tsv", LINKS),
        disease_terms=write("phenotype.hpoa", HPOA),
        ontology=write("hp.obo", OBO),
    )
    expected = {("OMIM:10", "HP:2"), ("OMIM:20", "HP:3"), ("OMIM:20", "HP:404")}
    assert pairs(study, "disease_terms_0", disease="disease", term="term") == expected
    assert pairs(study, "ontology", term="term", parent="term") == {
        ("HP:2", "HP:1"),
        ("HP:3", "HP:1"),
    }
    assert study["disease_name"].values.tolist() == ["Ten, type 1", "Twenty"]
    assert study.attrs["dropped"]["negated annotations in phenotype.hpoa"] == 2
    assert all(term in " ".join(study.attrs["notes"]) for term in ("HP:9", "HP:404"))
    model = genes.fit(study, method="katz")
    for name in ("HP:8", "hp_3", "short stature"):
        assert genes.rank(model, terms=name, top=1)["gene"].item() == "3"


def test_gaf_and_string_join_through_symbols(write):
    links = "protein1 protein2 combined_score\n9606.E1 9606.E4 700\n9606.E4 9606.E1 700\n"
    info = "#string_protein_id\tpreferred_name\tprotein_size\n9606.E1\tAAA\t5\n9606.E4\tDDD\t6\n"
    files = {
        "genes": write("genes.tsv", GENES),
        "gene_terms": write("goa.gaf", GAF),
        "gene_network": write("protein.links.txt", links + "9606.E1 9606.E9 150\n"),
    }
    study = genes.read(write("links.tsv", LINKS), aliases=write("protein.info.txt", info), **files)
    assert pairs(study, "gene_terms_0", gene="gene", term="term") == {("1", "GO:1"), ("4", "GO:2")}
    assert pairs(study, "gene_network_0", a="gene", b="gene") == {("1", "4")}
    assert study["gene_network_0_weight"].values.tolist() == [700]
    assert "Unknown genes in protein.links: 9606.E9" in study.attrs["notes"]
    with pytest.raises(InputError, match=r"barely overlap.*--aliases"):
        genes.read(write("links.tsv", LINKS), **files)


@pytest.mark.parametrize(
    "text",
    [
        "gene_a\tgene_b\tweight\n1\t2\t0.5\n2\t1\t0.25\n3\t3\t1\n2\t3\t2\n1\t3\t0\n",
        "1;2;0,5\n3;2;2\n",
        ",a,b,strength\n0,1.0,2.0,0.5\n1,3.0,2.0,2\n",
        ",1,2,3\n1.0,1,0.5,0\n2.0,0.5,1,2\n3.0,0,2,1\n",
        "protein1 protein2 neighborhood fusion combined_score\n1 2 0 9 0.5\n2 3 7 0 2\n",
        ",1,2,3\n1,1,0.5,0\n2,0.5,1,2\n3,0,2,1\n",
    ],
)
def test_an_edge_counts_once(write, text):
    study = genes.read(write("links.tsv", LINKS), gene_network=write("edges.txt", text))
    assert pairs(study, "gene_network_0", a="gene", b="gene") == {("1", "2"), ("2", "3")}
    assert study["gene_network_0_weight"].values.tolist() == [0.5, 2]


@pytest.mark.parametrize("text", [",gene_a,gene_b\n0,1,2\n1,2,3\n", "1\tpp\t2\n2\tpp\t3\n"])
def test_a_third_column_need_not_be_a_weight(write, text):
    study = genes.read(write("links.tsv", LINKS), gene_network=write("edges.txt", text))
    assert pairs(study, "gene_network_0", a="gene", b="gene") == {("1", "2"), ("2", "3")}
    assert study["gene_network_0_weight"].values.tolist() == [1, 1]


@pytest.mark.parametrize("name", ["gene", "id"])
def test_row_numbers_are_neither_ids_nor_values(write, name):
    table = write("values.csv", f",{name},x\n1,3,30\n2,1,10\n3,2,20\n")
    study = genes.read(write("links.tsv", LINKS), gene_values=table)
    assert study["gene_values_0"].values.tolist() == [[10], [20], [30]]


def test_values_join_by_identifier(write):
    table = write("values.tsv", "gene\tnote\tx\ty\n3\tc\t3\t\n1\ta\t1\t5\n1\ta\t2\tNA\n")
    study = genes.read(write("links.tsv", LINKS), gene_values=table)
    np.testing.assert_equal(study["gene_values_0"].values, [[1.5, 5], [np.nan] * 2, [3, np.nan]])


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("disease_terms", "disease\tterm\n10\tHP:1\n20\tHP:2\n", "barely overlap"),
        ("gene_network", "gene_a\tgene_b\nAAA\tBBB\n", "barely overlap"),
        ("gene_network", "gene_a\tgene_b\tp-value\n1\t2\t0.01\n", "not a weight"),
        ("genes", "gene\nENSG1\nENSG2\n", "barely overlap"),
        ("ontology", OBO, "barely overlap"),
        ("gene_terms", "gene\tterm\n1\tHP:1\n", "reveal the links"),
        ("gene_terms", "!gaf-version: 2.2\nUniProtKB\tP1\n", "line 2"),
        ("gene_values", "gene\tkind\n1\tlong\n", "no column of numbers"),
    ],
)
def test_files_that_cannot_be_used(write, option, text, message):
    with pytest.raises(InputError, match=message):
        genes.read(write("links.tsv", LINKS), **{option: write("other.txt", text)})


def test_files_that_meet_only_in_linked_genes_are_refused(write):
    links = write("links.tsv", "gene\tsymbol\tdisease\n1\tS1\tA\n2\tS2\tB\n")
    edges = write("edges.tsv", "gene_a\tgene_b\n" + "".join(f"{n}\t1\n" for n in range(2, 1500)))
    terms = write("terms.tsv", "gene\tterm\n" + "".join(f"S{n}\tGO:1\n" for n in range(1, 1500)))
    with pytest.raises(InputError, match=r"barely overlap.*--genes"):
        genes.read(links, gene_network=edges, gene_terms=terms)


def test_convert_command_writes_what_read_returns(cli, write, tmp_path):
    links, terms = write("links.tsv", LINKS), write("phenotype.hpoa", HPOA)
    said = cli("genes", "convert", "--associations", links, "--disease-terms", terms, "--out", "s")
    assert "3 links among 3 genes and 2 diseases" in said
    xr.testing.assert_identical(genes.read(tmp_path / "s"), genes.read(links, disease_terms=terms))
    with pytest.raises(InputError, match="cannot be joined"):
        genes.convert(genes.read(links), tmp_path / "t", disease_terms=terms)


@pytest.mark.parametrize(
    ("option", "text"),
    [
        ("associations", "gene,OMIM:10,OMIM:20\n1,1,0\n2,1,0\n3,0,1\n"),
        ("genes", GENES),
        ("gene_terms", GAF),
        ("disease_terms", HPOA),
        ("ontology", OBO),
        ("gene_network", ",1,2,3\n1,1,0.5,0\n2,0.5,1,2\n3,0,2,1\n"),
        ("gene_values", "gene\tx\n1\t2\n3\t4\n"),
    ],
)
@given(st.integers(0, 999), st.integers(0, 30), st.text('\t\n ,:"#![]0-x', max_size=5))
def test_damaged_files_give_a_study_or_a_message(tmp_path_factory, option, text, at, cut, insert):
    folder, at = tmp_path_factory.mktemp("fuzz"), at % len(text)
    contents = {"associations": LINKS, option: text[:at] + insert + text[at + cut :]}
    for name, content in contents.items():
        (folder / name).write_text(content)
    with suppress(InputError):
        assert genes.read(**{name: folder / name for name in contents}).sizes["link"] > 0


def test_the_public_tables(shared):
    def files(*names):
        return [shared / "genes" / f"{name}.tsv.gz" for name in names]

    study = genes.read(
        *files("associations"),
        genes=files("genes")[0],
        gene_network=files("gene_network"),
        disease_terms=files("disease_phenotypes"),
        ontology=files("hpo_parents", "hpo_terms"),
    )
    sizes = [study.sizes[name] for name in ("gene", "link", "gene_network_0", "disease_terms_0")]
    assert sizes == [19_806, 6_178, 366_918, 109_804]
    recall = genes.evaluate(study, method="katz")["recall"].sel(case="all", r=100)
    np.testing.assert_allclose(recall, [0.292, 0.059], atol=0.012)
