"""The XNadam paper's experiment: 3DMax with three optimisers on yeast chromosomes 1 to 12.

Usage: python hic_optimizers.py [YEAST.cool]

The paper does not name its data; cooler's tests/data/yeast.10kb.cool stands in for it. Without a
file, simulated chains are used.
"""

import sys

import pandas as pd

from daskbio import hic
from daskbio.core.figures import figure
from daskbio.core.report import Section
from daskbio.core.results import Output, save_output

OPTIMIZERS = ("adagrad", "nadam", "xnadam")
METRICS = {"dscc": "DSCC", "dpcc": "DPCC", "drmse": "DRMSE"}
NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")

if len(sys.argv) > 1:
    maps, seeds = {f"chr{n}": hic.read(sys.argv[1], region=n) for n in NUMERALS}, range(5)
else:
    maps = {f"chain {n}": hic.simulate(bins=30 + 5 * n, reads=10**6, seed=n) for n in range(1, 5)}
    seeds = range(2)

rows, views = [], []
for name, contacts in maps.items():
    for optimizer in OPTIMIZERS:
        options = {"optimizer": optimizer, "factor": 0.5, "validate": False}
        fits = [hic.reconstruct(contacts, seed=seed, **options) for seed in seeds]
        rows += [{"chromosome": name, "optimizer": optimizer, **fit.attrs} for fit in fits]
        if optimizer == "xnadam":
            view = hic.plot.structure(max(fits, key=lambda fit: fit.attrs["dscc"]))
            views.append(
                view.update_layout(
                    title={"text": name, "x": 0.4, "y": 0.9},
                    height=360,
                    updatemenus=[{"visible": False}],
                )
            )
runs = pd.DataFrame(rows)[["chromosome", "optimizer", *METRICS, "steps"]]
means = runs.groupby(["optimizer", "chromosome"], sort=False).mean()

ranking = runs.groupby("optimizer").agg({**dict.fromkeys(METRICS, "mean"), "steps": "median"})
winners = means["dscc"].unstack("optimizer").idxmax(axis=1)
ranking["best_dscc_on"] = winners.value_counts().reindex(ranking.index, fill_value=0)
ranking = ranking.sort_values("dscc", ascending=False)
print(ranking.round(4))

charts = [
    figure(
        [
            {"type": "bar", "name": o, "x": list(maps), "y": means.loc[o, metric]}
            for o in OPTIMIZERS
        ],
        yaxis={"title": {"text": title}},
        height=340,
    )
    for metric, title in METRICS.items()
]
order = ", ".join(f"{name} {dscc:.4f}" for name, dscc in ranking["dscc"].items())
output = Output(
    title="3DMax with AdaGrad, Nadam and XNadam",
    verdict=f"Mean DSCC at the factor 0.5, over {len(seeds)} seeds: {order}.",
    tables={"runs.tsv": runs},
    sections=lambda: [
        Section("Scores", figures=charts, table=ranking.reset_index()),
        Section("Structures from XNadam", figures=views),
    ],
)
print(f"Open {save_output(output, 'hic-optimizers', overwrite=True, report=True) / 'report.html'}")
