"""Power over the grid of the PACOIFS paper: how often the causal pair is called significant."""

import functools
import math
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.stats import chi2, chi2_contingency

from benchmarks.harness import Row, case
from daskbio import epistasis
from daskbio.epistasis.statistics import interaction_tests

ALPHA = 0.01
GRID = {"model": (1, 2, 3), "maf": (0.1, 0.2, 0.5), "prevalence": (0.1, 0.4, 0.7), "r2": (0.7, 1)}
REPEATS, PACOIFS_REPEATS = 20, 2
PICTURE = Path(__file__).resolve().parents[2] / "docs" / "images" / "epistasis-power.png"
METHODS = {"default": "scan", "pacoifs": "PACOIFS", "table": "plain table test"}


def calls_pair(result: xr.Dataset, kind: str, causal: list[str]) -> bool:
    is_causal = np.isin(result[f"{kind}_snp"].values, causal).all(axis=1)
    return bool(result[f"{kind}_significant"].values[is_causal].any())


def plain_tests(study: xr.Dataset) -> dict[str, bool]:
    """Judge the causal pair as the table test and BOOST do, with Bonferroni's correction."""
    first, second = study["genotype"].values[np.isin(study["variant_id"], study.attrs["causal"])]
    cells = 9 * study["phenotype"].values + 3 * first + second
    table = np.bincount(cells, minlength=18).reshape(2, 9)
    threshold = ALPHA / math.comb(study.sizes["variant"], 2)
    return {
        "table": chi2_contingency(table[:, table.any(axis=0)]).pvalue < threshold,
        "boost": chi2.sf(interaction_tests(table[None]).statistic[0], 4) < threshold,
    }


def studies(repeats: int) -> Iterator[tuple[dict, xr.Dataset]]:
    for seed, (_, *values) in enumerate(product(range(repeats), *GRID.values())):
        setting = dict(zip(GRID, values, strict=True))
        yield setting, epistasis.simulate(**setting, seed=seed, threads=1)


@functools.cache
def scans() -> pd.DataFrame:
    rows = []
    for setting, study in studies(REPEATS):
        result, causal = epistasis.scan(study, alpha=ALPHA, top=0, threads=1), study.attrs["causal"]
        found = {
            "default": calls_pair(result, "association", causal),
            "interaction": calls_pair(result, "interaction", causal),
        }
        rows.append(setting | found | plain_tests(study))
    return pd.DataFrame(rows)


def searches() -> list[bool]:
    return [
        calls_pair(
            epistasis.search(study, order=2, method="pacoifs", alpha=ALPHA, top=0, threads=1),
            "association",
            study.attrs["causal"],
        )
        for _, study in studies(PACOIFS_REPEATS)
    ]


def draw(outcomes: pd.DataFrame) -> None:
    import matplotlib

    matplotlib.use("agg")
    import matplotlib.pyplot as plt

    factors = {"maf": "minor allele frequency", "prevalence": "prevalence", "r2": "marker r²"}
    figure, axes = plt.subplots(3, 3, figsize=(9, 7), sharey=True, layout="constrained")
    for row, model in zip(axes, GRID["model"], strict=True):
        for panel, (factor, label) in zip(row, factors.items(), strict=True):
            power = outcomes[outcomes["model"] == model].groupby(factor)[list(METHODS)].mean()
            power.rename(columns=METHODS).plot.bar(ax=panel, rot=0, legend=False, ylim=(0, 1))
            panel.set(xlabel=label, ylabel=f"power, model {model}")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    PICTURE.parent.mkdir(exist_ok=True)
    figure.savefig(PICTURE, dpi=90)


def share(found: pd.Series) -> str:
    return f"{found.mean():.3f} ({int(found.sum())} of {found.count():,})"


@case(large=True)
def power_grid(scratch: Path) -> Iterator[Row]:
    outcomes = scans().assign(pacoifs=pd.Series(searches(), dtype=float))
    draw(outcomes)
    power = outcomes["default"].mean()
    table = f"plain table test: {share(outcomes['table'])}"
    yield Row("Joint association, `scan`", share(outcomes["default"]), table, "0.30", power >= 0.3)
    for model, own in outcomes.groupby("model"):
        yield Row(f"The same, model {model} alone", share(own["default"]), share(own["table"]))
    same = outcomes.dropna()
    other = f"`scan` on the same studies: {share(same['default'])}"
    yield Row("Joint association, PACOIFS", share(same["pacoifs"]), other)


@case(large=True)
def boost_power(scratch: Path) -> Iterator[Row]:
    outcomes = scans()
    ours, boost = (outcomes[name][outcomes["model"] > 1] for name in ("interaction", "boost"))
    ratio = ours.sum() / max(boost.sum(), 1)
    yield Row(
        "Interaction, models 2 and 3",
        f"{share(ours)}, {ratio:.1f} times",
        f"BOOST with Bonferroni: {share(boost)}",
        "3 times",
        ratio >= 3,
    )
    additive = outcomes[outcomes["model"] == 1]
    yield Row("Interaction, model 1, which has none", share(additive["interaction"]))
