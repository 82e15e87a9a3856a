"""How often the ants find a triple on 1% of the budget of a scan."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import xarray as xr
from scipy.special import expit

from benchmarks.harness import Row, case, data
from daskbio import epistasis
from daskbio.epistasis.statistics import cell_genotypes, interaction_tests

SNPS, RUNS = 2000, 20
TRIPLES = math.comb(SNPS, 3)


def models() -> dict[str, dict]:
    genotypes = cell_genotypes(3).T.reshape(3, 3, 3, 3)
    carriers, centred = genotypes > 0, (genotypes > 0) - 0.51

    def risks(log_odds: np.ndarray) -> dict:
        return {"model": expit(log_odds - 3), "maf": 0.3}

    return {
        "Risk when all three carry an allele": risks(2.4 * carriers.all(axis=0)),
        "Multiplicative triple": risks(1.6 * genotypes.prod(axis=0)),
        "Pure triple with a weak pair": risks(2.6 * centred.prod(0) + 0.6 * centred[:2].prod(0)),
        "Pure triple with one weak SNP": risks(2.6 * centred.prod(0) + 0.3 * centred[0]),
        "Pure triple": {"model": data("epistasis/model_pure3.txt")},
    }


def scan_would_find(study: xr.Dataset) -> bool:
    """Test the triple alone: a scan loses no set to its screen, so it would agree."""
    table = epistasis.evaluate(study, [study.attrs["causal"]], threads=1)["table"].values
    return bool(interaction_tests(table).calibrated_log_p[0] <= math.log(0.05 / TRIPLES))


def search_finds(study: xr.Dataset, seed: int) -> bool:
    result = epistasis.search(study, order=3, budget=TRIPLES // 100, top=0, seed=seed, threads=1)
    is_causal = np.isin(result["interaction_snp"].values, study.attrs["causal"]).all(axis=1)
    return bool(result["interaction_significant"].values[is_causal].any())


@case(large=True)
def search_power(scratch: Path) -> Iterator[Row]:
    for name, model in models().items():
        studies = (epistasis.simulate(**model, snps=SNPS, seed=s, threads=1) for s in range(RUNS))
        found = [
            search_finds(study, at) for at, study in enumerate(studies) if scan_would_find(study)
        ]
        target = () if name == "Pure triple" else ("90%", np.mean(found) >= 0.9)
        yield Row(name, f"{sum(found)} of {len(found)}: {np.mean(found):.0%}", "", *target)
