"""Run the stages of PACOIFS one by one, on a simulated pair."""

from daskbio import epistasis
from daskbio.epistasis import pacoifs

study = epistasis.filter_snps(epistasis.simulate(3, snps=300, maf=0.3, effect=0.6))
print("Planted:", *study.attrs["causal"])

threshold = float(pacoifs.fastwy_threshold(study, permutations=200)["threshold"])
print(f"A pattern is significant below p = {threshold:.1e}")

kept = pacoifs.locus_filter(pacoifs.block_filter(study))
regions = pacoifs.select_regions(pacoifs.macs_regions(kept), similarity=0.4)
print(f"{regions.sizes['region']} regions hold {regions.attrs['coverage']:.0%} of the pairs")

found = pacoifs.ant_colony(kept, regions, threshold=threshold, tuning=pacoifs.Tuning(iterations=10))
print("Best set:", *found["snp"].values[0], f"(p = {float(found['p'][0]):.1e})")
