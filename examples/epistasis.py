"""Scan a study for interacting pairs: python epistasis.py [GENOTYPES [PHENOTYPES]]."""

import sys

from daskbio import epistasis

if len(sys.argv) > 1:
    study = epistasis.read(sys.argv[1], phenotype=sys.argv[2] if len(sys.argv) > 2 else None)
else:
    study = epistasis.simulate(3, snps=1000, maf=0.3, effect=0.6)
    print("Planted:", *study.attrs["causal"])

result = epistasis.scan(study)
columns = ["snp1", "snp2", "statistic", "p", "p_adjusted", "significant"]
print(epistasis.tables(result)["interactions"][columns].head())
print("Wrote", epistasis.save(result, "epistasis-example", overwrite=True))
