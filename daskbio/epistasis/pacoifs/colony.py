"""The ant colony: the ants of the regions are the map step, the pheromone update the reduce."""

import dataclasses
from typing import NamedTuple, Unpack

import numpy as np
import xarray as xr

from daskbio.core.checkpoint import Checkpoint
from daskbio.core.errors import InputError, LimitError, check_number
from daskbio.core.execution import RunOptions, active_client, memory_budget, operation
from daskbio.core.progress import progress
from daskbio.core.seeds import generator
from daskbio.core.tasks import keep_tasks, map_tasks
from daskbio.epistasis.calls import BLOCK_CALLS
from daskbio.epistasis.dataset import texts
from daskbio.epistasis.filters import Panel
from daskbio.epistasis.pacoifs.ants import LEAST_PHEROMONE, Rules, load_region, walk
from daskbio.epistasis.pacoifs.common import (
    Candidates,
    bonferroni,
    single_tests,
    tables_of,
    testable,
)
from daskbio.epistasis.pacoifs.elimination import needed_members
from daskbio.epistasis.pacoifs.patterns import best_patterns
from daskbio.epistasis.pacoifs.tuning import Tuning
from daskbio.epistasis.reading import StudyLike
from daskbio.epistasis.statistics import association_tests

_MOST_REMEMBERED_PAIRS = 2**25
_ITERATIONS_PER_TASK = 10
"""Between two reduce steps, the ants of a region see only their own new deposits."""


class Colony(NamedTuple):
    """The state of a colony after some iterations."""

    iterations: int
    pheromone: np.ndarray
    found: Candidates


@operation
def ant_colony(
    genotypes: StudyLike,
    regions: xr.Dataset | None = None,
    *,
    order: int = 2,
    alpha: float = 0.01,
    threshold: float | None = None,
    tuning: Tuning | None = None,
    seed: int = 0,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Search for associated sets with ants, then drop the members that add nothing.

    Parameters
    ----------
    genotypes
        A study, or anything that `read` takes.
    regions
        From `select_regions`. By default all SNPs are one region.
    order
        SNPs in a set, from 1 to 5.
    alpha
        A set is significant if its table test passes this over the number of all sets of the
        study given. After a filter that used the phenotype, that number is too small: divide
        `alpha` to match, or give a `threshold` from before the filter.
    threshold
        From `fastwy_threshold`. A set is then significant if its best pattern passes this.
    tuning
        The size of the colony. ``Tuning(swaps=0)`` gives the basic one.
    seed
        Fixes the result.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The best sets: ``snp`` and ``is_needed`` (dimensions ``set`` and ``member``), ``x2``,
        ``df``, ``p`` and ``significant``; and the final ``pheromone`` of each SNP. These are
        associations: `search` judges which sets interact.
    """
    tuning = tuning or Tuning()
    _, panel = testable(genotypes, order)
    snps = len(panel.variant_id)
    log_threshold = bonferroni(alpha, snps, order)
    if threshold is not None:
        check_number("threshold", threshold, 0, 1, exclusive=True)
        log_threshold = float(np.log(threshold))
    rules = Rules.of(tuning, order, log_threshold, threshold is not None, seed)
    main_threshold = bonferroni(alpha, snps, 1)
    colony = run_colony(panel, _members(regions, panel, order), rules, tuning, main_threshold)
    tables = tables_of(panel, colony.found.sets)
    tests = association_tests(tables)
    evidence = tests.log_p if threshold is None else best_patterns(tables).log_p
    options = {"order": order, "alpha": alpha, "threshold": threshold, "seed": seed}
    return xr.Dataset(
        {
            "snp": (("set", "member"), panel.variant_id[colony.found.sets]),
            "is_needed": (("set", "member"), needed_members(tables, order, main_threshold)),
            "x2": ("set", tests.x2),
            "df": ("set", tests.df),
            "p": ("set", np.exp(tests.log_p)),
            "significant": ("set", evidence <= log_threshold),
            "pheromone": ("variant", colony.pheromone),
        },
        {"variant_id": ("variant", panel.variant_id)},
        {
            "dropped": panel.dropped,
            "notes": panel.notes,
            "options": options | dataclasses.asdict(tuning),
        },
    )


def run_colony(
    panel: Panel, regions: list[np.ndarray], rules: Rules, tuning: Tuning, main_threshold: float
) -> Colony:
    """Run the colony in regions of the panel. `main_threshold` is the log p of a main effect."""
    _check_memory(regions, len(panel.is_case))
    x2, df, log_p = single_tests(panel)
    regions = [generator(rules.seed, "shuffle", at).permutation(r) for at, r in enumerate(regions)]
    pairs = sum(len(snps) ** 2 for snps in regions)
    trials = 2 * len(regions) * tuning.ants * tuning.iterations * tuning.swaps
    remembers_pairs = rules.order == 2 and pairs <= min(_MOST_REMEMBERED_PAIRS, 2 * trials)
    # With single SNPs for sets, the main effects are what the ants seek.
    is_main = (log_p <= main_threshold) & (rules.order > 1)
    loaded = keep_tasks(
        load_region,
        regions,
        remembers_pairs,
        panel.genotypes,
        panel.is_case.astype(np.uint8),
        np.where(is_main, [x2, df], 0).astype(np.float32),
        task_bytes=4 * BLOCK_CALLS,
    )
    checkpoint = Checkpoint("colony")
    start = Colony(0, np.full(len(x2), float(tuning.pheromone)), Candidates.none(rules.order))
    done, pheromone, found = checkpoint.load() or start
    with progress("Ant colony", tuning.iterations, done) as advance:
        for first in range(done, tuning.iterations, _ITERATIONS_PER_TASK):
            stint = range(first, min(first + _ITERATIONS_PER_TASK, tuning.iterations))
            tasks = [(loaded[at], at, pheromone[snps]) for at, snps in enumerate(regions)]
            pheromone = rules.persistence ** len(stint) * pheromone + LEAST_PHEROMONE
            for snps, trail in zip(regions, map_tasks(walk, tasks, stint, rules), strict=True):
                pheromone[snps] += trail.deposits
                found = found.joined(trail.found)
            state = Colony(stint.stop, pheromone, found)
            checkpoint.save(state, final=stint.stop == tuning.iterations)
            advance(len(stint))
    return Colony(tuning.iterations, pheromone, found.best())


def _members(regions: xr.Dataset | None, panel: Panel, order: int) -> list[np.ndarray]:
    """Return each region's SNPs as numbers in the panel, matched by id."""
    if regions is None:
        return [np.arange(len(panel.variant_id))]
    place = {name: at for at, name in enumerate(panel.variant_id)}
    places = np.array([place.get(name, -1) for name in texts(regions["variant_id"])])
    members = [np.sort(places[holds & (places >= 0)]) for holds in regions["holds"].to_numpy()]
    if not (large := [snps for snps in members if len(snps) >= order]):
        raise InputError(f"No region holds {order} SNPs of the study.")
    return large


def _check_memory(regions: list[np.ndarray], samples: int) -> None:
    needed = sum(map(len, regions)) * samples // 4
    if active_client() is None and needed > memory_budget() // 2:
        raise LimitError(
            f"The {len(regions):,} regions of PACOIFS need {2 * needed / 1e9:.1f} GB beside the "
            "libraries. Lower --similarity, raise --memory-limit, or use --method auto."
        )
