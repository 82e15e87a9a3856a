"""Case-control studies with a known interaction."""

import os
from typing import Unpack

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from daskbio.core.errors import InputError, LimitError, check_number
from daskbio.core.execution import RunOptions, operation
from daskbio.core.files import PathLike
from daskbio.core.seeds import generator
from daskbio.core.tasks import map_tasks
from daskbio.epistasis.calls import BLOCK_CALLS, snp_blocks
from daskbio.epistasis.dataset import MISSING_CALL, from_arrays
from daskbio.epistasis.formats.gametes import read_gametes
from daskbio.epistasis.formats.spill import gather_snps
from daskbio.epistasis.penetrance import checked_table, genotype_frequencies, marchini

MOST_CALLS = 10**12

_CHROMOSOMES = 22
_CHROMOSOME_LENGTH = 120_000_000
_DRAWS = 2**16


@operation
def simulate(
    model: int | ArrayLike | PathLike = 2,
    *,
    cases: int = 2000,
    controls: int = 2000,
    snps: int = 2000,
    maf: float | ArrayLike | None = None,
    prevalence: float = 0.1,
    effect: float | None = None,
    r2: float = 1.0,
    missing: float = 0.0,
    seed: int = 0,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Simulate a study in which one set of SNPs acts among independent noise SNPs.

    Parameters
    ----------
    model
        0 for no effect; 1, 2 or 3 for a Marchini model (see `marchini`); a penetrance table of
        shape 3 x 3 x ...; or the path of a GAMETES model file.
    cases, controls, snps
        The size of the study. Noise SNPs have allele frequencies from 0.05 to 0.5.
    maf
        Minor allele frequency of the causal loci, one for all or one each. By default that of
        the GAMETES file, or else 0.2.
    prevalence, effect
        For a Marchini model: the risk in the population, and each locus's marginal effect.
    r2
        Linkage between each causal locus and the marker that the study holds in its place.
    missing
        Share of calls to blank at random.
    seed
        Fixes the result.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The study, with the ids of the causal markers in the attribute ``causal``.
    """
    for name, size in (("cases", cases), ("controls", controls), ("snps", snps)):
        check_number(name, size, 1, 10**8, whole=True)
    check_number("r2", r2, 0, 1)
    check_number("missing", missing, 0, 1)
    samples = cases + controls
    if snps * samples > MOST_CALLS:
        raise LimitError(f"That is {snps * samples:.1e} calls; at most {MOST_CALLS:.0e} are made.")
    table, frequencies = _penetrance(model, maf, prevalence, effect)
    if snps < table.ndim:
        raise InputError(f"The model has {table.ndim} loci, so snps must be at least that.")

    random = generator(seed, "causal")
    phenotype = random.permutation(np.arange(samples) < cases)
    markers = _markers(table, frequencies, r2, phenotype, random)
    # Spread out, so that no two are neighbours on the map.
    places = np.sort((random.integers(snps) + np.arange(table.ndim) * snps // table.ndim) % snps)
    blocks = map_tasks(
        _draw_block,
        snp_blocks((snps, samples)),
        places,
        markers,
        missing,
        seed,
        label="Simulating" if snps * samples > 8 * BLOCK_CALLS else None,
        task_bytes=8 * BLOCK_CALLS,
    )
    along = (np.arange(snps) * _CHROMOSOMES * _CHROMOSOME_LENGTH) // snps
    study = from_arrays(
        gather_snps(blocks),
        phenotype,
        chrom=(along // _CHROMOSOME_LENGTH + 1).tolist(),
        position=along % _CHROMOSOME_LENGTH + 1,
    )
    return study.assign_attrs(causal=study["variant_id"].to_numpy()[places].tolist())


def _penetrance(
    model: int | ArrayLike | PathLike,
    maf: float | ArrayLike | None,
    prevalence: float,
    effect: float | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the model's table and the minor allele frequency of each of its loci."""
    if effect is not None and not isinstance(model, int | np.integer):
        raise InputError("effect is for the Marchini models; a penetrance table fixes its own.")
    if isinstance(model, str | os.PathLike):
        model, own_maf = read_gametes(model)
        maf = own_maf if maf is None else maf
    frequencies = np.atleast_1d(np.asarray(0.2 if maf is None else maf, np.float64))
    for frequency in frequencies.tolist():
        check_number("maf", frequency, 0.001, 0.5)
    if not isinstance(model, int | np.integer):
        table = checked_table(model)
    elif model == 0:
        return np.array(0.5), frequencies[:0]
    elif len(set(frequencies)) > 1:
        raise InputError("The two loci of a Marchini model share one maf.")
    else:
        table = marchini(int(model), maf=frequencies[0], prevalence=prevalence, effect=effect)
    if len(frequencies) not in (1, table.ndim):
        raise InputError(f"maf must be one number, or one for each of the {table.ndim} loci.")
    return table, np.broadcast_to(frequencies, table.ndim)


def _markers(
    table: np.ndarray,
    frequencies: np.ndarray,
    r2: float,
    is_case: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    """Draw the causal genotypes given each sample's class, then a marker for each locus."""
    if not table.ndim:
        return np.empty((0, len(is_case)), np.int8)
    weights = genotype_frequencies(frequencies)
    cells = np.empty(len(is_case), np.int64)
    for members, chance in ((is_case, weights * table), (~is_case, weights * (1 - table))):
        cells[members] = random.choice(table.size, members.sum(), p=chance.ravel() / chance.sum())
    causal = np.array(np.unravel_index(cells, table.shape))
    maf, r = frequencies[:, None], np.sqrt(r2)
    beside_minor = random.binomial(causal, np.minimum(maf + r * (1 - maf), 1))
    return (beside_minor + random.binomial(2 - causal, maf * (1 - r))).astype(np.int8)


def _draw_block(
    snps: slice, places: np.ndarray, markers: np.ndarray, missing: float, seed: int
) -> np.ndarray:
    random = generator(seed, "noise", snps.start)
    shape = snps.stop - snps.start, markers.shape[1]
    maf = random.uniform(0.05, 0.5, (shape[0], 1))
    draws = random.integers(_DRAWS, size=shape, dtype=np.uint16)
    calls = (draws < (_DRAWS * maf * (2 - maf)).astype(np.uint16)).view(np.int8)
    calls += draws < (_DRAWS * maf**2).astype(np.uint16)
    is_inside = (snps.start <= places) & (places < snps.stop)
    calls[places[is_inside] - snps.start] = markers[is_inside]
    if missing:
        calls[random.random(shape, np.float32) < missing] = MISSING_CALL
    return calls
