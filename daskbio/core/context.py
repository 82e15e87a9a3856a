"""The settings and identity of the call in progress."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any


@dataclass
class Job:
    """One call of a public function or command; checkpoints belong to exactly one job."""

    arguments: object
    parent: "Job | None"
    files: dict[str, str] = field(default_factory=dict)
    """Fingerprints of the files opened so far, by path; shared with the parent."""
    steps: set[Hashable] = field(default_factory=set)
    saved: set[Path] = field(default_factory=set)
    """Checkpoint files to remove when the outermost job succeeds; shared with the parent."""

    @cached_property
    def token(self) -> str:
        """Hash of the arguments of this job and of those around it."""
        from dask.tokenize import tokenize

        return tokenize(self.arguments, self.parent and self.parent.token)


@dataclass(frozen=True)
class Context:
    """How to run; see `daskbio.running`."""

    threads: int | None = None
    client: Any = None
    memory_limit: int | None = None
    progress: bool = False
    checkpoint: Path | None = None
    scratch: Path | None = None
    job: Job | None = None
    in_task: bool = False


_DEFAULT = Context()
_current: ContextVar[Context] = ContextVar("daskbio", default=_DEFAULT)


def current() -> Context:
    """Return the context of the calling thread."""
    return _current.get()


@contextmanager
def changed(**changes: Any) -> Iterator[None]:
    """Change fields of the context within a block."""
    token = _current.set(replace(current(), **changes))
    try:
        yield
    finally:
        _current.reset(token)
