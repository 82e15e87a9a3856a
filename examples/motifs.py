"""Find motifs, then scan the same sequences for the best one.

Give the path of a FASTA file, or none to use simulated peaks.
"""

import sys

from daskbio import motifs

if len(sys.argv) > 1:
    peaks = motifs.read(sys.argv[1])
else:
    peaks = motifs.simulate(2000, 100, motifs=["TGACTCAGCA", "CGGNNNNNNNNNNNCCG"])

result = motifs.discover(peaks)
print(motifs.tables(result)["motifs"].to_string(index=False))

if result["significant"].any():
    hits = motifs.tables(motifs.scan(result.isel(motif=[0]), peaks))["sites"]
    print(f"The first motif has {(hits.q < 0.05).sum():,} matches with q below 0.05.")

print("Wrote", motifs.save(result, "motifs-example", overwrite=True))
