"""Timing and reporting for the benchmarks.

An area's module holds cases: functions marked with `case` that yield `Row` objects.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

DATA = Path(os.environ.get("DASKBIO_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))

_REPORTER = """
import os, resource, subprocess, sys
status = subprocess.call(sys.argv[2:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
with open(sys.argv[1], "w") as report:
    print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=report)
sys.exit(status)
"""
"""A small parent for the timed command, whose peak memory would otherwise start at ours."""


class Row(NamedTuple):
    """One line of a results table."""

    measure: str
    daskbio: str
    peer: str = ""
    target: str = ""
    met: bool | None = None


class Cost(NamedTuple):
    """What a whole command took."""

    cpu: float
    wall: float
    megabytes: float
    output: str


class Skip(Exception):
    """Raised by a case that lacks its data or peer."""


Case = Callable[[Path], Iterator[Row]]


def case(*, large: bool = False) -> Callable[[Case], Case]:
    """Mark a case. It gets a scratch folder; a `large` one takes over a minute."""

    def mark(function: Any) -> Case:
        function.large = large
        return function

    return mark


def data(name: str) -> Path:
    """Return a real input such as ``"hic/yeast_10kb.cool"``, or skip the case."""
    if not (DATA / name).exists():
        raise Skip(f"{name} is not under DASKBIO_DATA")
    return DATA / name


def peer(program: str) -> str | None:
    """Find a peer's program on PATH."""
    return shutil.which(program)


def warm(call: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """Return the least CPU seconds of a call over some repeats after a first, and its result."""
    result = call()
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        result = call()
        seconds.append(time.process_time() - started)
    return min(seconds), result


def run(command: Sequence[object], cwd: Path | None = None) -> Cost:
    """Run a program, and measure it with its children."""
    with tempfile.NamedTemporaryFile("r") as report:
        started = time.perf_counter()
        arguments = [sys.executable, "-S", "-c", _REPORTER, report.name, *map(str, command)]
        finished = subprocess.run(arguments, cwd=cwd, capture_output=True, text=True, check=False)
        wall = time.perf_counter() - started
        if finished.returncode:
            raise RuntimeError(f"{command[0]} failed:\n{finished.stdout}{finished.stderr}")
        cpu, peak = map(float, report.read().split())
    return Cost(
        cpu, wall, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), finished.stdout
    )


def daskbio(*arguments: object, threads: int = 1) -> Cost:
    """Measure a whole daskbio command. Give it an ``--out``."""
    return run([sys.executable, "-m", "daskbio", *arguments, "--threads", threads, "--overwrite"])
