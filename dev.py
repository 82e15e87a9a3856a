"""Set up a private environment in .venv, then run the demo, the tests or the checks in it.

python dev.py demo [OPTIONS]    run ``daskbio demo``
python dev.py test [OPTIONS]    run pytest
python dev.py check             run ruff, mypy and import-linter
python dev.py bench [OPTIONS]   run the benchmarks
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
COMMANDS = {
    "demo": [["daskbio", "demo", "--overwrite"]],
    "test": [["pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]],
    "check": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]],
    "bench": [["python", "-m", "benchmarks"]],
}


def install(extras: str) -> None:
    """Install the project with these extras, unless this pyproject.toml already is."""
    wanted = (ROOT / "pyproject.toml").read_bytes()
    stamp = ENVIRONMENT / f"installed{extras}"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing daskbio into {ENVIRONMENT}", flush=True)
    if not (PROGRAMS / "pip").exists():
        venv.create(ENVIRONMENT, with_pip=True)
    run(["python", "-m", "pip", "install", "--quiet", "--editable", f".{extras}"])
    stamp.write_bytes(wanted)


def run(command: list[str]) -> None:
    """Run a program of the environment, and stop if it fails."""
    status = subprocess.call([str(PROGRAMS / command[0]), *command[1:]], cwd=ROOT)
    if status:
        sys.exit(status)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("daskbio needs Python 3.11 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(__doc__)
    install("" if sys.argv[1] == "demo" else "[dev]")
    for command in COMMANDS[sys.argv[1]]:
        run(command + sys.argv[2:])
