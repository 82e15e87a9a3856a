"""Input files: the one text opener, fingerprints, and handles that workers can follow."""

import atexit
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from daskbio.core.context import current
from daskbio.core.errors import ClusterError, InputError

PathLike = str | os.PathLike[str]

COMPRESSION_SUFFIXES = (".gz", ".bgz", ".bz2", ".xz", ".zst")
LONGEST_LINE = 2**29
"""Characters; above a chromosome on one line, and a stop for files that are not text."""
SHIPPED: dict[str, Path] = {}
"""On a worker: the copies of inputs that it could not see, by fingerprint."""

_SAMPLED_BYTES = 2**16


def input_path(path: PathLike, *, folder: bool = False) -> Path:
    """Check that an input exists, and record it in the job. Every reader starts here."""
    found = Path(path).expanduser()
    try:
        if found.is_dir() and not folder:
            raise InputError(f"{path} is a folder; a file is needed here.")
        if found.exists() and not (found.is_dir() or found.is_file()):
            raise InputError(f"{path} is a pipe or device. Save it as a file first.")
        mark = fingerprint(found)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    record_input(str(found.resolve()), mark)
    return found


def record_input(name: str, mark: str) -> None:
    """Note an input of the current job, for its summary and the identity of its checkpoints."""
    context = current()
    is_scratch = context.scratch is not None and Path(name).is_relative_to(context.scratch)
    if context.job is not None and not is_scratch:
        context.job.files[name] = mark


def fingerprint(path: Path) -> str:
    """Return a mark that changes whenever a file, or any file in a folder, does."""
    digest = hashlib.sha256(_content_sample(path))
    for file in _files(path):
        status = file.stat()
        digest.update(f"{file.name} {status.st_size} {status.st_mtime_ns}".encode(errors="replace"))
    return digest.hexdigest()[:32]


def size_on_disk(path: Path) -> int:
    """Return the bytes of a file, or of all files in a folder."""
    return sum(file.stat().st_size for file in _files(path))


def format_suffix(path: PathLike) -> str:
    """Return the lower-case suffix before any compression: ``.vcf`` for ``a.VCF.gz``."""
    name = Path(os.fspath(path).lower())
    return (name.with_suffix("") if name.suffix in COMPRESSION_SUFFIXES else name).suffix


@contextmanager
def open_text(path: PathLike) -> Iterator[IO[str]]:
    """Open a UTF-8 text file, compressed or not, with any line ends and with or without a BOM."""
    from xopen import xopen

    found = input_path(path)
    try:
        with xopen(found, "rt", encoding="utf-8-sig", threads=0) as handle:
            yield handle
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text (it holds the byte 0x{error.object[error.start]:02x}). "
            "Save it as UTF-8; in Excel, choose 'CSV UTF-8'."
        ) from error
    except Exception as error:
        # Each decompressor behind xopen has an error class of its own.
        home = type(error).__module__
        is_bad_data = isinstance(error, EOFError | OSError) and not getattr(error, "errno", None)
        if not (is_bad_data or any(name in home for name in ("zlib", "isal", "lzma", "zstd"))):
            raise
        raise InputError(
            f"{path} is cut short or is not a valid compressed file: {error}"
        ) from error


def text_blocks(path: PathLike, size: int = 2**22) -> Iterator[tuple[int, str]]:
    """Yield a text file in runs of whole lines, each with the number of its first line."""
    line = 1
    with open_text(path) as handle:
        while text := handle.read(size):
            if not text.endswith("\n"):
                rest = handle.readline(LONGEST_LINE)
                if len(rest) == LONGEST_LINE:
                    raise InputError(f"{path} has a line of over {LONGEST_LINE:,} characters.")
                text += rest if rest.endswith("\n") else rest + "\n"
            if "\0" in text:
                raise InputError(
                    f"{path} holds zero bytes: it is binary or UTF-16, not UTF-8 text."
                )
            yield line, text
            line += text.count("\n")


def scratch_folder() -> Path:
    """Make a private folder for data that does not fit in memory; it lasts as long as the run."""
    parent = current().scratch
    if parent is not None:
        parent.mkdir(parents=True, exist_ok=True)
    folder = tempfile.mkdtemp(prefix="daskbio-", dir=parent)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


@dataclass(frozen=True)
class WorkerFile:
    """A local file or folder that tasks read for themselves.

    Tasks open ``file.path()``. Where a worker cannot see the file, a small one is sent to it.
    The handle's fingerprint makes Dask names and checkpoints follow the file's content.
    """

    origin: str
    fingerprint: str
    sample: bytes

    @classmethod
    def of(cls, path: PathLike, mark: str | None = None) -> Self:
        """Make the handle of an existing input; `mark` replaces the usual fingerprint."""
        found = Path(path).resolve() if mark else input_path(path, folder=True).resolve()
        return cls(str(found), mark or fingerprint(found), _content_sample(found))

    def is_at(self, path: Path) -> bool:
        """Tell whether a path holds this very file, not merely one of the same name."""
        try:
            return _content_sample(path) == self.sample
        except OSError:
            return False

    def path(self) -> Path:
        """Return where this process can read the file."""
        path = SHIPPED.get(self.fingerprint, Path(self.origin))
        if not self.is_at(path):
            raise UnseenFileError(self)
        return path

    def __dask_tokenize__(self) -> str:
        return self.fingerprint


class UnseenFileError(ClusterError):
    """A task cannot find its input file."""

    def __init__(self, file: WorkerFile) -> None:
        super().__init__(file)
        self.file = file

    def __str__(self) -> str:
        return f"{self.file.origin} has changed or gone since it was opened, or is out of reach."


def _files(path: Path) -> list[Path]:
    return sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]


def _content_sample(path: Path) -> bytes:
    """Hash the size and both ends of a file, or of each file at the top of a folder."""
    digest = hashlib.sha256()
    files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
    for file in files:
        with file.open("rb") as handle:
            digest.update(handle.read(_SAMPLED_BYTES))
            size = handle.seek(0, os.SEEK_END)
            handle.seek(max(0, size - _SAMPLED_BYTES))
            digest.update(handle.read() + str(size).encode())
    return digest.digest()
