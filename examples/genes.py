"""Rank genes for a disease whose links are hidden, and cross-validate all methods."""

from daskbio import genes

study = genes.simulate(genes=1000, diseases=500)
disease = study["disease"].values[study["link_disease"].values[0]]
symbol = study["symbol"].values[study["link_gene"].values[0]]
print(f"Hiding the links of {disease}, among them {symbol}.")

model = genes.fit(study, hide=disease)
for row in genes.rank(model, disease=disease, top=5).to_dataframe().itertuples():
    print(f"{row.rank}. {row.symbol}: {row.evidence}")

evaluation = genes.evaluate(study)
print(evaluation["recall"].sel(r=20).to_pandas().round(2))
print("Wrote", genes.save(evaluation, "genes-example", overwrite=True))
