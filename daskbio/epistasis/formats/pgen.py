"""PLINK 2 files: .pgen, .pvar and .psam, read in place through pgenlib."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, import_extra
from daskbio.core.files import PathLike, WorkerFile, format_suffix, text_blocks
from daskbio.core.table_layout import SPACES, split_line
from daskbio.core.tables import open_table
from daskbio.epistasis.calls import Source, snps_per_block
from daskbio.epistasis.dataset import MISSING_CALL, with_losses
from daskbio.epistasis.formats.pedigree import (
    FAMILY,
    INDIVIDUAL,
    companion,
    parse_positions,
    plink_study,
    read_fam,
)
from daskbio.epistasis.formats.records import Records

_BIM_COLUMNS = ["CHROM", "ID", "CM", "POS", "ALT", "REF"]


class PgenFile(Source):
    """The hard calls of a .pgen: SNP i counts the allele ``counted[i]`` of ``records[i]``."""

    def __init__(self, file: WorkerFile, records: Records, samples: int) -> None:
        self.file = file
        self.records, self.counted = records.split()
        self.shape = len(self.records), samples
        sizes = np.bincount(self.records)
        self.is_split = sizes[self.records] > 1
        self.allele_offsets = np.cumsum([0, *(sizes + 1)]).astype(np.uintp)

    def read_span(self, snps: np.ndarray, start: int, stop: int) -> np.ndarray:
        """Decode whole records, a block at a time, and keep the span."""
        calls = np.empty((len(snps), stop - start), np.int8)
        step = snps_per_block(self.shape[1])
        with self.opened() as reader:
            for first in range(0, len(snps), step):
                some = snps[first : first + step]
                block = np.empty((len(some), self.shape[1]), np.int8)
                reader.read_list(self.records[some].astype(np.uint32), block)
                for at in np.flatnonzero(self.is_split[some]):
                    reader.read(self.records[some[at]], block[at], self.counted[some[at]])
                np.maximum(block[:, start:stop], MISSING_CALL, out=calls[first : first + step])
        return calls

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """Open the file, and turn pgenlib's complaints into one message."""
        pgenlib = import_extra("pgenlib", "pgen", "Reading .pgen files")
        try:
            with pgenlib.PgenReader(
                os.fsencode(self.file.path()),
                raw_sample_ct=self.shape[1],
                variant_ct=len(self.allele_offsets) - 1,
                allele_idx_offsets=self.allele_offsets if self.is_split.any() else None,
            ) as reader:
                yield reader
        except RuntimeError as error:
            cause = os.fsdecode(error.args[0]).strip()
            raise InputError(
                f"{self.file.origin} is damaged, or does not match its .pvar and .psam: {cause}"
            ) from error

    def __dask_tokenize__(self) -> Any:
        return self.file.fingerprint, self.shape


def read_pgen(path: PathLike) -> xr.Dataset:
    """Open a .pgen file in place. The genotypes count ALT alleles."""
    psam = companion(path, ".psam", ".fam")
    samples, records = _read_psam(psam), _read_pvar(companion(path, ".pvar", ".bim"))
    source = PgenFile(WorkerFile.of(path), records, len(samples[INDIVIDUAL]))
    # The last record shows a truncated file now, and not in the middle of a scan.
    source.read([source.shape[0] - 1])
    study = plink_study(psam, source.load_if_small(), records.snp_keywords(), samples)
    return with_losses(study, notes=records.notes()).assign_attrs(plink_codes=True)


def _read_psam(path: PathLike) -> dict[str, np.ndarray]:
    table = open_table(path, expect=(FAMILY, INDIVIDUAL), separator=SPACES)
    if table.names is None or format_suffix(path) == ".fam":
        return read_fam(path)
    names = [name.lstrip("#") for name in table.names]
    names[table.column(INDIVIDUAL)] = INDIVIDUAL
    frame = table.read()
    return {name: frame[at].to_numpy(object) for at, name in enumerate(names)}


def _read_pvar(path: PathLike) -> Records:
    names, records, positions = _BIM_COLUMNS, Records(), []
    for first, block in text_blocks(path):
        for number, line in enumerate(block.split("\n"), first):
            if line.upper().startswith("#CHROM"):
                names = line[1:].upper().split()
            elif line.strip() and not line.startswith("#"):
                # PLINK takes any blanks, but between tabs a name may hold a space.
                cells = split_line(line, "\t" if line.count("\t") >= len(names) - 1 else SPACES)
                row = dict(zip(names, cells, strict=False))
                if not {"POS", "ID", "ALT"} <= row.keys():
                    raise InputError(
                        f"{path}, line {number}: POS, ID and ALT are needed, parted by tabs."
                    )
                records.add(row["CHROM"], 0, row["ID"], row.get("REF", ""), row["ALT"].split(","))
                positions.append(row["POS"])
    if not positions:
        raise InputError(f"{path} lists no SNPs.")
    records.positions = parse_positions(path, positions).tolist()
    return records
