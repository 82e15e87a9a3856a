"""The paper's table: ten candidates for each of eight common diseases, their links hidden.

Usage: python genes_common_diseases.py [STORE], where STORE comes from `daskbio genes convert`
and has OMIM ids. Without it, eight simulated diseases stand in.
"""

import sys

import pandas as pd

from daskbio import genes

COMMON_DISEASES = {
    "OMIM:601626": "leukemia",
    "OMIM:104300": "Alzheimer",
    "OMIM:125853": "insulin resistance",
    "OMIM:176807": "prostate cancer",
    "OMIM:181500": "schizophrenia",
    "OMIM:114480": "breast cancer",
    "OMIM:137215": "gastric cancer",
    "OMIM:114500": "colorectal cancer",
}

study = genes.read(sys.argv[1]) if len(sys.argv) > 1 else genes.simulate(genes=1000, diseases=500)
links = pd.DataFrame({s: study[s].values[study[f"link_{s}"]] for s in ("disease", "gene")})
names = COMMON_DISEASES
if len(sys.argv) == 1:
    names = {disease: disease for disease in links["disease"].value_counts().index[:8]}

for method in ("kimc", "ranker"):
    model = genes.fit(study, method=method, hide=list(names))
    ranking = genes.rank(model, disease=list(names), top=10).to_dataframe()
    is_hidden = ranking.merge(links, how="left", indicator=True)["_merge"] == "both"
    ranking["symbol"] += is_hidden.map({True: "*", False: ""})
    table = ranking.pivot(index="rank", columns="disease", values="symbol").rename(columns=names)
    print(
        f"{method}: * marks the {is_hidden.sum()} hidden links found again\n{table.to_string()}\n"
    )
