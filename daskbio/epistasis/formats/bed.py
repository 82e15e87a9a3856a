"""PLINK 1 binary files: .bed, .bim and .fam."""

import os
import tempfile
from pathlib import Path
from typing import Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, OutputError
from daskbio.core.execution import RunOptions, operation
from daskbio.core.files import PathLike, WorkerFile, input_path
from daskbio.core.tasks import map_tasks
from daskbio.epistasis.calls import BLOCK_CALLS, Source, snp_blocks
from daskbio.epistasis.dataset import texts
from daskbio.epistasis.formats.packed import MAGIC, PackedFile, pack, packed_size
from daskbio.epistasis.formats.pedigree import (
    INDIVIDUAL,
    companion,
    open_plink_table,
    plink_study,
    read_fam,
    read_map,
)
from daskbio.epistasis.formats.spill import source_of

_SNPS_CHECKED = 200
_TOO_UNLIKELY = 1e-60


def read_bed(path: PathLike) -> xr.Dataset:
    """Open a bed file in place. The genotypes count allele 1 of the .bim."""
    found = input_path(path)
    fam, bim = companion(path, ".fam"), companion(path, ".bim")
    samples, snps = read_fam(fam), read_map(open_plink_table(bim, 6), 0, 1, 3, 4, 5)
    shape = len(snps["variant_id"]), len(samples[INDIVIDUAL])
    with found.open("rb") as handle:
        start = handle.read(len(MAGIC))
    if start == MAGIC[:2] + b"\0":
        raise InputError(
            f"{path} is in PLINK's old sample-major order. Run plink --make-bed on it."
        )
    if start != MAGIC:
        raise InputError(f"{path} does not start as an uncompressed PLINK bed file does.")
    size, needed = found.stat().st_size, len(MAGIC) + shape[0] * packed_size(shape[1])
    if size != needed:
        raise InputError(
            f"{path} has {size:,} bytes, but the {shape[0]:,} SNPs of {bim.name} and the "
            f"{shape[1]:,} samples of {fam.name} need {needed:,}. It is truncated, or the three "
            "files do not match."
        )
    file = WorkerFile.of(found)
    _check_padding(file, shape, fam)
    study = plink_study(fam, PackedFile(file, shape).load_if_small(), snps, samples)
    return study.assign_attrs(plink_codes=True)


@operation
def write_bed(
    study: xr.Dataset, prefix: PathLike, *, overwrite: bool = False, **run: Unpack[RunOptions]
) -> Path:
    """Write genotypes and phenotype as PLINK files. Unknown alleles are named A and B.

    Parameters
    ----------
    study
        From `read`, `simulate` or `from_arrays`.
    prefix
        The path of the three files, less their suffixes.
    overwrite
        Replace files of these names.
    **run
        See `daskbio.running`.

    Returns
    -------
    pathlib.Path
        The .bed file.
    """
    stem = os.fspath(prefix).removesuffix(".bed")
    targets = [Path(stem + suffix).expanduser() for suffix in (".fam", ".bim", ".bed")]
    if not overwrite and (present := [target for target in targets if target.exists()]):
        raise OutputError(f"{present[0]} exists. Choose another prefix, or remove it.")
    codes = np.array([-9, 1, 2])[study["phenotype"].to_numpy() + 1].tolist()
    samples = zip(_words(study["sample_id"]), codes, strict=True)
    positions = np.maximum(study["position"].to_numpy(), 0).tolist()
    snps = zip(
        _words(study["chrom"]),
        _words(study["variant_id"]),
        ["0"] * len(positions),
        map(str, positions),
        _words(study["counted_allele"], "A"),
        _words(study["other_allele"], "B"),
        strict=True,
    )
    source = source_of(study)
    targets[0].parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=targets[0].parent) as folder:
        fam, bim, bed = drafts = [Path(folder, target.name) for target in targets]
        fam.write_text("".join(f"{name} {name} 0 0 0 {code}\n" for name, code in samples), "utf-8")
        bim.write_text("".join("\t".join(snp) + "\n" for snp in snps), "utf-8")
        with bed.open("wb") as handle:
            handle.write(MAGIC)
            blocks = snp_blocks(source.shape)
            handle.writelines(map_tasks(_pack_block, blocks, source, task_bytes=6 * BLOCK_CALLS))
        for draft, target in zip(drafts, targets, strict=True):
            draft.replace(target)
    return targets[-1]


def _check_padding(file: WorkerFile, shape: tuple[int, int], fam: Path) -> None:
    """Catch a .fam that is up to three samples off, which can leave the file size right."""
    padded = 4 * packed_size(shape[1])
    some = np.unique(np.linspace(0, shape[0] - 1, _SNPS_CHECKED).astype(int))
    calls = PackedFile(file, (shape[0], padded)).read(some, slice(max(0, padded - 64), padded))
    listed, spare = np.split(calls, [calls.shape[1] - (padded - shape[1])], axis=1)
    # Writers pad with one constant, PLINK with 2, so spare places that vary hold a sample.
    if (spare != spare[0]).any():
        raise InputError(
            f"{file.origin} holds calls for more samples than the {shape[1]:,} of {fam.name}. "
            "The files do not match."
        )
    chance = np.prod(((listed[:, :-1] == 2).sum(axis=1) + 1) / listed.shape[1])
    if shape[1] % 4 != 1 and (listed[:, -1] == 2).all() and chance < _TOO_UNLIKELY:
        raise InputError(
            f"{file.origin} holds only padding for the last sample of {fam.name}. The files do "
            "not match."
        )


def _words(names: xr.DataArray, unknown: str = "0") -> list[str]:
    return ["_".join(name.split()) or unknown for name in texts(names)]


def _pack_block(snps: slice, source: Source) -> bytes:
    return pack(source.read(snps)).tobytes()
