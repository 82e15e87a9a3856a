"""BCF, through htslib."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike, input_path
from daskbio.epistasis.calls import snps_per_block
from daskbio.epistasis.formats.records import HAPLOID_PADDING, NO_CALLS, Records, streamed_study
from daskbio.epistasis.kernels.text import MOST_ALLELES


def read_bcf(path: PathLike) -> xr.Dataset:
    """Read the GT calls of a BCF."""
    try:
        import cyvcf2
    except ImportError as error:
        raise InputError("BCF needs cyvcf2, which Windows lacks. Convert it to VCF.") from error
    found = input_path(path)
    records, dropped = Records(), Counter[str]()
    try:
        reader = cyvcf2.VCF(str(found))
        blocks = _blocks(path, reader, records, dropped)
        return streamed_study(path, reader.samples, records, blocks, dropped)
    except Exception as error:
        # cyvcf2 reports a damaged file with a plain Exception, or an OSError without a number.
        if type(error) not in (Exception, OSError) or getattr(error, "errno", None):
            raise
        raise InputError(f"{path} is cut short or is not a valid BCF: {error}") from error


def _blocks(
    path: PathLike, reader: Any, records: Records, dropped: Counter[str]
) -> Iterator[np.ndarray]:
    samples = len(reader.samples)
    block, filled = np.empty((snps_per_block(2 * samples), samples, 2), np.int8), 0
    for record in reader:
        if "GT" not in record.FORMAT:
            dropped[NO_CALLS] += 1
            continue
        # The last column says whether the call is phased.
        alleles = record.genotype.array()[:, :-1]
        if alleles.shape[1] > 2 or len(record.ALT) > MOST_ALLELES:
            raise InputError(
                f"{path}: the record at {record.CHROM}:{record.POS} is polyploid or has over "
                f"{MOST_ALLELES} ALT alleles. Only haploid and diploid calls work."
            )
        block[filled, :, 0] = alleles[:, 0]
        block[filled, :, 1] = alleles[:, 1] if alleles.shape[1] == 2 else HAPLOID_PADDING
        records.add(record.CHROM, record.POS, record.ID or ".", record.REF, record.ALT)
        filled += 1
        if filled == len(block):
            yield block.reshape(filled, -1)
            filled = 0
    if filled:
        yield block[:filled].reshape(filled, -1)
