"""The examples and the code in the manual run, its links work, and its reference is current."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("deploy/*.md")])
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "OPENBLAS_NUM_THREADS": "1"}
    finished = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def runnable_blocks(page):
    # dev.py is what runs these tests.
    return [block for block in BLOCK.findall(page.read_text()) if "dev.py" not in block[1]]


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example(script, tmp_path):
    assert run([sys.executable, script], tmp_path).strip()


@pytest.mark.parametrize("page", list(filter(runnable_blocks, PAGES)), ids=lambda path: path.name)
def test_code_in_page(page, tmp_path):
    steps = ["import subprocess"]
    for language, code in runnable_blocks(page):
        shell = f"subprocess.run(['bash', '-e', '-c', {code!r}], check=True)"
        steps.append(code if language == "python" else shell)
    run([sys.executable, "-c", "\n".join(steps)], tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links(page):
    text = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_reference_is_current():
    for name, build in runpy.run_path(str(ROOT / "docs" / "make_reference.py"))["PAGES"].items():
        assert (ROOT / "docs" / name).read_text() == build(), "run docs/make_reference.py"
