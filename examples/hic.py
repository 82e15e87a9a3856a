"""Rebuild a simulated chromosome from its contacts, score it, and compare it with the truth."""

from daskbio import hic

contacts = hic.simulate(bins=800)
structure = hic.reconstruct(contacts, replicates=4)
print(f"Method: {structure.attrs['method']}, as {structure.attrs['reason']}")

scores = hic.evaluate(contacts, structure)
print(scores[["value", "straight_line"]].to_dataframe().round(3))

error = hic.compare(structure, contacts)["value"].sel(metric="error")
print(f"RMSD from the true chain: {float(error):.1%} of its radius of gyration")
print(f"Open {hic.save(scores, 'hic-example', overwrite=True) / 'report.html'}")
