"""The result folder: tables, result.zarr, summary.json and report.html, whole or not at all."""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from daskbio import __version__
from daskbio.core.context import changed
from daskbio.core.errors import OutputError
from daskbio.core.files import PathLike
from daskbio.core.outputs import exclusive, to_json, write_table

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from daskbio.core.report import Section
    from daskbio.core.stores import StoreKind

WORK_FOLDER = ".daskbio"
_SUMMARY = "summary.json"


@dataclass
class Output:
    """Everything that a result folder holds."""

    title: str
    verdict: str
    """The finding in a sentence or two; printed, and shown at the top of the report."""
    store: "tuple[xr.Dataset, StoreKind] | None" = None
    """Saved as result.zarr."""
    tables: "Mapping[str, pd.DataFrame | Iterable[pd.DataFrame]]" = field(default_factory=dict)
    """By file name; a long table may come in parts."""
    files: Mapping[str, Callable[[Path], object]] = field(default_factory=dict)
    """By file name, a function that writes the file to the path it is given."""
    headline: Mapping[str, Any] = field(default_factory=dict)
    """The main figures, under snake_case names."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Counts by what and why, such as ``{"SNPs with MAF below 0.05": 12}``."""
    notes: Sequence[str] = ()
    """Cautions in words: no convergence, no signal, partial coverage."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The options of the analysis, its seed included."""
    sections: "Callable[[], Sequence[Section]] | None" = None
    """Builds the report, picture first; called only if one is wanted."""

    def frames(self) -> "dict[str, pd.DataFrame]":
        """Return each table whole, under its file name without the suffix."""
        import pandas as pd

        return {
            Path(name).stem: table
            if isinstance(table, pd.DataFrame)
            else pd.concat(table, ignore_index=True)
            for name, table in self.tables.items()
        }


def save_output(output: Output, out: PathLike, *, overwrite: bool, report: bool) -> Path:
    """Write a result folder, and return its path."""
    with result_folder(out, overwrite=overwrite) as folder:
        folder.publish(output, report=report)
    return folder.path


@contextmanager
def result_folder(out: PathLike, *, overwrite: bool) -> Iterator["ResultFolder"]:
    """Claim a folder before the work starts. Checkpoints and scratch data go inside it."""
    if "://" in os.fspath(out):
        raise OutputError(f"A result folder must be on a local disk, and {out} is not.")
    folder = ResultFolder(Path(out).expanduser(), overwrite)
    is_new = not folder.path.exists()
    work = folder.work.resolve()
    try:
        with exclusive(work, folder.path):
            folder.check(())
            folder.clear_work()
            try:
                with changed(checkpoint=work / "checkpoints", scratch=work / "scratch"):
                    yield folder
                shutil.rmtree(work / "checkpoints", ignore_errors=True)
            finally:
                folder.clear_work()
    finally:
        if is_new:
            with suppress(OSError):
                folder.path.rmdir()


class ResultFolder:
    """A claimed folder. Files that daskbio did not write are never touched."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path, self.overwrite = path, overwrite
        self.work = path / WORK_FOLDER
        # Lists the files of an unfinished move, so that they stay ours after a crash.
        self._journal = self.work / "moving.json"

    def check(self, names: Iterable[str]) -> None:
        """Refuse to replace a result unasked, or any file that is not part of a result."""
        if self._listed(self.path / _SUMMARY) and not self.overwrite:
            raise OutputError(
                f"{self.path} already holds a result. Choose another --out, or use --overwrite."
            )
        for name in sorted({_SUMMARY, *names} - self._own_files()):
            if os.path.lexists(self.path / name):
                raise OutputError(
                    f"{self.path / name} is in the way, and is not part of a daskbio result. "
                    "Move it, or choose another --out."
                )

    def clear_work(self) -> None:
        """Remove temporary data, but not checkpoints."""
        for name in ("new", "scratch"):
            shutil.rmtree(self.work / name, ignore_errors=True)
        with suppress(OSError):
            (self.work / "checkpoints").rmdir()

    def publish(
        self,
        output: Output,
        *,
        report: bool,
        command: str | None = None,
        inputs: Iterable[str] = (),
    ) -> None:
        """Write all files aside, then move them in, summary.json last."""
        new = self.work / "new"
        new.mkdir()
        for name, table in output.tables.items():
            write_table(table, new / name)
        for name, write in output.files.items():
            write(new / name)
        if output.store is not None:
            from daskbio.core.stores import write_store

            write_store(output.store[0], new / "result.zarr", output.store[1])
        summary = {
            "program": "daskbio",
            "version": __version__,
            "command": command,
            "inputs": list(inputs),
            "options": dict(output.options),
            "seed": output.options.get("seed"),
            "verdict": output.verdict,
            "headline": dict(output.headline),
            "dropped": {reason: count for reason, count in output.dropped.items() if count},
            "notes": list(output.notes),
        }
        if report and output.sections is not None:
            from daskbio.core.report import render_page

            page = render_page(output.title, summary, output.sections())
            (new / "report.html").write_text(page, encoding="utf-8", errors="replace")
        names = [*sorted(entry.name for entry in new.iterdir()), _SUMMARY]
        (new / _SUMMARY).write_text(to_json({**summary, "files": names}, indent=2) + "\n")
        self._move_in(new, names)

    def _move_in(self, new: Path, names: list[str]) -> None:
        self.check(names)
        old = self._own_files()
        self._journal.write_text(to_json({"program": "daskbio", "files": [*old, *names]}))
        retired = new / WORK_FOLDER
        retired.mkdir()
        for name in sorted(old, key=lambda name: name != _SUMMARY):
            if os.path.lexists(self.path / name):
                (self.path / name).rename(retired / name)
        for name in names:
            (new / name).rename(self.path / name)
        self._journal.unlink()

    def _own_files(self) -> set[str]:
        return self._listed(self.path / _SUMMARY) | self._listed(self._journal)

    @staticmethod
    def _listed(manifest: Path) -> set[str]:
        try:
            content = json.loads(manifest.read_bytes())
            names = content["files"] if content["program"] == "daskbio" else []
            return {name for name in names if name == Path(name).name and name[0] != "."}
        except (OSError, ValueError, KeyError, TypeError, IndexError):
            return set()
