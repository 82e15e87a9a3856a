"""What all analyses share: start-up, compilation, task overhead and scaling over workers."""

import importlib
import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from benchmarks.harness import Row, case, daskbio, run, warm
from daskbio.demo import AREAS

CORES = (10, 100, 1000)
NETWORK_BYTES_PER_SECOND = 1.25e9
SECONDS_PER_TASK = 0.003
"""What the client and scheduler, each a single thread, spend on a task; see `tasks`."""


@case()
def startup(scratch: Path) -> Iterator[Row]:
    for label, words in {
        "`import daskbio`": ["-c", "import daskbio"],
        "`daskbio --help`": ["-m", "daskbio", "--help"],
        "`daskbio hic reconstruct --help`": ["-m", "daskbio", "hic", "reconstruct", "--help"],
    }.items():
        cpu = min(run([sys.executable, *words]).cpu for _ in range(3))
        yield Row(label, f"{cpu:.2f} s", target="0.3 s", met=cpu < 0.3)
    for area in AREAS:
        demo = ["demo", "--only", area, "--out", scratch / "demo"]
        cpu = min(daskbio(*demo).cpu for _ in range(2))
        yield Row(f"{area}: simulate, analyse and report", f"{cpu:.1f} s", "", "3 s", cpu < 3)


@case(large=True)
def compilation(scratch: Path) -> Iterator[Row]:
    for area in AREAS:
        demo = ["demo", "--only", area, "--out", scratch / "demo"]
        with patch.dict(os.environ, NUMBA_CACHE_DIR=str(scratch / area)):
            cpu = daskbio(*demo).cpu - daskbio(*demo).cpu
        yield Row(f"{area}: first run less second", f"{cpu:.0f} s", "", "30 s", cpu < 30)


def local_cluster(workers: int) -> Any:
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(n_workers=workers, threads_per_worker=1, **loopback)


@case()
def tasks(scratch: Path) -> Iterator[Row]:
    from daskbio import running
    from daskbio.core.tasks import collect_tasks

    count = 2000
    with running(threads=2):
        seconds, _ = warm(lambda: collect_tasks(abs, range(count)), 1)
    yield Row("An empty task on threads", f"{1000 * seconds / count:.2f} ms")
    with local_cluster(2) as cluster, running(scheduler=cluster.scheduler_address):
        seconds, _ = warm(lambda: collect_tasks(abs, range(count)), 1)
    yield Row(
        "An empty task on a cluster: client and scheduler", f"{1000 * seconds / count:.1f} ms"
    )


class Trace(NamedTuple):
    """A command on one worker: its wall time, and each stage's task times and result bytes."""

    wall: float
    stages: list[list[tuple[float, int]]]

    def project(self, cores: int) -> tuple[float, str]:
        """Return the wall time on this many cores, and its largest part."""
        parts: dict[str, float] = defaultdict(float)
        parts["serial part"] = self.wall - sum(time for stage in self.stages for time, _ in stage)
        for stage in self.stages:
            times, sizes = zip(*stage, strict=True)
            bounds = {
                "arithmetic": sum(times) / cores,
                "too few tasks": max(times),
                "scheduler": len(times) * SECONDS_PER_TASK,
                "network": sum(sizes) / NETWORK_BYTES_PER_SECOND,
            }
            limit = max(bounds, key=lambda name: bounds[name])
            parts[limit] += bounds[limit]
        return sum(parts.values()), max(parts, key=lambda name: parts[name])


def trace(arguments: list[object], workers: int, scratch: Path) -> Trace:
    from distributed import Client, get_task_stream

    with local_cluster(workers) as cluster, Client(cluster, set_as_default=False) as client:
        on_cluster = ["--scheduler", cluster.scheduler_address]
        # Workers that have already imported and loaded their kernels, as on a standing cluster.
        daskbio("demo", "--only", arguments[0], "--out", scratch / "demo", *on_cluster)
        with get_task_stream(client) as stream:
            wall = daskbio(*arguments, *on_cluster).wall
            time.sleep(0.5)
    stages = defaultdict(list)
    for task in stream.data:
        # Other keys read the chunks of the tasks' arguments, and are as parallel as those tasks.
        numbered = re.fullmatch(r"(.*-[0-9a-f]{32})-\d+", str(task["key"]))
        stage = numbered[1] if numbered else "reading"
        spans = [span for span in task["startstops"] if span["action"] == "compute"]
        returned = task.get("nbytes", 0) if numbered else 0
        stages[stage].append((sum(s["stop"] - s["start"] for s in spans), returned))
    return Trace(wall, list(stages.values()))


@case(large=True)
def scaling(scratch: Path) -> Iterator[Row]:
    for area in os.environ.get("DASKBIO_AREAS", " ".join(AREAS)).split():
        (scratch / area).mkdir()
        arguments = importlib.import_module(f"benchmarks.{area}").scaling_job(scratch / area)
        if "--out" not in arguments:
            arguments = [*arguments, "--out", scratch / area / "result"]
        one, two = trace(arguments, 1, scratch), trace(arguments, 2, scratch)
        speedup = one.wall / two.wall
        figure = f"{one.wall:.1f} s on one worker, {two.wall:.1f} s on two: {speedup:.2f}x"
        yield Row(f"`{area} {arguments[1]}`", figure, "", "1.7x", speedup >= 1.7)
        busy = sum(time for stage in two.stages for time, _ in stage)
        times, sizes = zip(*(task for stage in one.stages for task in stage), strict=True)
        yield Row(
            "its tasks",
            f"{len(times):,} in {len(one.stages):,} stages, {sum(times):.1f} s in all "
            f"({busy:.1f} s on two workers), longest "
            f"{max(times):.1f} s, {sum(sizes) / 1e6:,.0f} MB of results",
        )
        projected = [f"{wall:.1f} s ({limit})" for wall, limit in map(one.project, CORES)]
        yield Row("projection: 10, 100 and 1,000 cores", ", ".join(projected))
