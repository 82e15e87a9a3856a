"""Calls packed four to a byte, SNP after SNP, as in a PLINK bed file."""

from itertools import pairwise

import numpy as np

from daskbio.core.files import WorkerFile
from daskbio.epistasis.calls import Source
from daskbio.epistasis.kernels.calls import look_up

MAGIC = b"\x6c\x1b\x01"

_CALL_OF_BITS = np.array([2, -1, 1, 0], np.int8)
_CALLS_OF_BYTE = _CALL_OF_BITS[np.arange(256)[:, None] >> [0, 2, 4, 6] & 3].view(np.uint32).ravel()


class PackedFile(Source):
    """A packed file, of which a task reads only the bytes that it needs."""

    def __init__(self, file: WorkerFile, shape: tuple[int, int]) -> None:
        self.file, self.shape = file, shape

    def read_span(self, snps: np.ndarray, start: int, stop: int) -> np.ndarray:
        """Read and unpack the calls."""
        stride, first = packed_size(self.shape[1]), start // 4
        packed = np.empty((len(snps), packed_size(stop) - first), np.uint8)
        is_run = (np.diff(snps) == 1) & (packed.shape[1] == stride)
        bounds = [0, *(np.flatnonzero(~is_run) + 1).tolist(), len(snps)]
        # Not a memory map: its pages would count towards the memory of the process.
        with self.file.path().open("rb") as handle:
            for top, bottom in pairwise(bounds):
                handle.seek(len(MAGIC) + int(snps[top]) * stride + first)
                handle.readinto(packed[top:bottom].data)
        return unpack(packed, start - 4 * first, stop - 4 * first)

    def __dask_tokenize__(self) -> object:
        return self.file.fingerprint, self.shape


def packed_size(samples: int) -> int:
    """Return the bytes that one SNP takes."""
    return (samples + 3) // 4


def pack(calls: np.ndarray) -> np.ndarray:
    """Return the packed bytes of some SNPs."""
    bits = np.zeros((len(calls), 4 * packed_size(calls.shape[1])), np.uint8)
    codes = calls.view(np.uint8)
    # 0, 1, 2 and -1 become 11, 10, 00 and 01.
    bits[:, : calls.shape[1]] = (codes ^ (codes >> 1) ^ 3) & 3 ^ (codes >> 7) * np.uint8(2)
    quartets = bits.view("<u4")
    return (quartets * np.uint32(0x01041040) >> 24).astype(np.uint8)


def unpack(packed: np.ndarray, start: int, stop: int) -> np.ndarray:
    """Return the calls of packed SNPs, for the samples from `start` to `stop`."""
    quartets = np.empty(packed.shape, np.uint32)
    look_up(packed.ravel(), _CALLS_OF_BYTE, quartets.ravel())
    return np.ascontiguousarray(quartets.view(np.int8)[:, start:stop])
