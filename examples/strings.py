"""Cluster pooled noisy reads, and recover their strands.

Give the path of a FASTA, FASTQ or table of reads, or nothing to use simulated ones.
"""

import sys

from daskbio import strings

reads = strings.read(sys.argv[1]) if len(sys.argv) > 1 else strings.simulate(strands=50, reads=12)
clusters = strings.cluster(reads)
strands = strings.consensus(reads, group_by=clusters)

print(strands[["members", "confidence", "sequence"]].to_dataframe().head())
if "truth" in reads:
    exact = set(strands["sequence"].values) & set(reads["truth"].values)
    print(f"{len(exact)} of {reads.sizes['strand']} strands are exact.")
print("Wrote", strings.save(strands, "strings-example", overwrite=True))
