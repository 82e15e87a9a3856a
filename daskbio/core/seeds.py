"""Random streams that depend on the work item, never on where or when it runs."""

import zlib

import numpy as np

from daskbio.core.errors import check_number


def generator(seed: int, *item: int | str) -> np.random.Generator:
    """Return the stream of one work item, such as ``generator(seed, "fold", 2)``."""
    check_number("seed", seed, 0, whole=True)
    path = tuple(zlib.crc32(part.encode()) if isinstance(part, str) else part for part in item)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=path))
