"""Hi-C: accuracy and speed beside 3DMax, miniMDS and PASTIS, and at scale."""

from benchmarks.hic.accuracy import dense, libraries, simulated, sparse
from benchmarks.hic.scale import commands, fine, genome, memory, scaling_job

__all__ = [
    "commands",
    "dense",
    "fine",
    "genome",
    "libraries",
    "memory",
    "scaling_job",
    "simulated",
    "sparse",
]
