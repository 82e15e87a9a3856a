"""Reading sequences, regions of a genome, and files of motifs."""

from pathlib import Path
from typing import Unpack

import xarray as xr

from daskbio import sequences
from daskbio.core.errors import InputError, check_choice, check_number
from daskbio.core.execution import RunOptions, operation
from daskbio.core.files import PathLike, open_text
from daskbio.core.stores import is_url, open_store, write_store
from daskbio.motifs.formats.bed import is_bed, read_regions
from daskbio.motifs.formats.genome import cut_out
from daskbio.motifs.formats.jaspar import read_jaspar
from daskbio.motifs.formats.meme import is_meme, read_meme
from daskbio.motifs.results import MOTIFS
from daskbio.sequences.alphabets import DNA, Alphabet
from daskbio.sequences.dataset import SEQUENCES

_MOST_CHARACTERS = 200_000_000


@operation
def read(
    path: xr.Dataset | PathLike,
    *,
    genome: PathLike | None = None,
    around_summit: int | None = None,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Read sequences, or cut the regions of a BED or narrowPeak file out of a genome.

    Parameters
    ----------
    path
        BED, narrowPeak, or anything that `daskbio.sequences.read` takes. A Dataset is returned
        as it is.
    genome
        FASTA or store of the genome, for regions. A ``.fai`` index beside plain FASTA saves
        reading all of it.
    around_summit
        Take this many letters centred on each peak's summit, or on the middle of a region that
        has none, and not the whole region.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        ``letters``, ``length`` and ``id``. Regions are named like ``chr1:100-200(-)``.
    """
    if isinstance(path, xr.Dataset):
        return path
    if not holds_regions(path):
        if around_summit is not None:
            raise InputError(f"--around-summit is for regions, and {path} holds sequences.")
        return sequences.read(path)
    if genome is None:
        raise InputError(f"{path} holds regions. Give the genome's FASTA file with --genome.")
    if around_summit is not None:
        check_number("around_summit", around_summit, 1, 10**9, whole=True)
    return cut_out(read_regions(path, around_summit), genome)


@operation
def convert(
    path: PathLike,
    out: PathLike,
    *,
    genome: PathLike | None = None,
    around_summit: int | None = None,
    overwrite: bool = False,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Write sequences, or the regions of a genome, to a store that workers read in chunks.

    Parameters
    ----------
    path, genome, around_summit
        As for `read`.
    out
        Path or URL of the new store.
    overwrite
        Replace a daskbio store at `out`.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The store, opened.
    """
    if around_summit is None and not holds_regions(path):
        return sequences.convert(path, out, overwrite=overwrite)
    regions = read(path, genome=genome, around_summit=around_summit)
    write_store(regions, out, SEQUENCES, overwrite=overwrite)
    return sequences.read(out)


def read_motifs(path: xr.Dataset | PathLike) -> xr.Dataset:
    """Read motifs in MEME or JASPAR format, or those of a result folder or its store.

    Parameters
    ----------
    path
        A file, compressed or not, a result folder or a ``result.zarr``. A Dataset of motifs is
        returned as it is.

    Returns
    -------
    xarray.Dataset
        ``probability`` by ``motif``, ``column`` and ``symbol``, padded with NaN, and each motif's
        ``name``, ``consensus``, ``width`` and number of ``sites``.
    """
    if isinstance(path, xr.Dataset):
        motifs = path
    elif _is_store(path):
        inner = Path(path).expanduser() / "result.zarr"
        motifs = open_store(inner if inner.is_dir() else path, MOTIFS)
    else:
        with open_text(path) as handle:
            text = handle.read(_MOST_CHARACTERS)
        if not text.strip():
            raise InputError(f"{path} is empty.")
        if len(text) == _MOST_CHARACTERS:
            raise InputError(f"{path} is too large to be a file of motifs.")
        motifs = (read_meme if is_meme(text) else read_jaspar)(text.split("\n"), path)
    if "probability" not in motifs or "alphabet" not in motifs.attrs:
        raise InputError("This Dataset holds no motifs; make one with discover or read_motifs.")
    if "motif" not in motifs.dims:
        raise InputError("Select motifs with a list, as in isel(motif=[0]).")
    if not motifs.sizes["motif"]:
        raise InputError("The result holds no motifs.")
    return motifs


def holds_regions(source: xr.Dataset | PathLike) -> bool:
    """Tell a file of regions from sequences in any form."""
    return not (isinstance(source, xr.Dataset) or _is_store(source)) and is_bed(source)


def count_strands(strands: str, alphabet: Alphabet) -> int:
    """Return how many strands the option means for this alphabet."""
    check_choice("strands", strands, ("auto", "both", "given"))
    if strands == "both" and not alphabet.is_nucleic:
        raise InputError("Protein has only one strand.")
    return 2 if strands == "both" or (strands == "auto" and alphabet == DNA) else 1


def check_same_kind(first: Alphabet, first_name: str, second: Alphabet, second_name: str) -> None:
    """Refuse to mix protein with bases; DNA and RNA go together."""
    if first.is_nucleic != second.is_nucleic:
        raise InputError(
            f"The alphabets differ: {first.name} in the {first_name}, and {second.name} in the "
            f"{second_name}."
        )


def _is_store(path: PathLike) -> bool:
    return is_url(path) or Path(path).expanduser().is_dir()
