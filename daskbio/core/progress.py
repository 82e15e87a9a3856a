"""Progress with the time remaining, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from daskbio.core.context import current

_SECONDS_BEFORE_BAR = 0.5
_SECONDS_BETWEEN_LOG_LINES = 30.0


def announce(message: str) -> None:
    """Tell the user something while they wait, unless progress is off."""
    if current().progress:
        print(message, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    """Write a time span in its largest fitting unit."""
    for unit, size in (("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} seconds"


@contextmanager
def progress(
    label: str | None, total: float | None, done: float = 0
) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with each amount of finished work.

    A terminal gets a bar, a log file a line every half minute, and short work nothing.
    """
    if label is None or not current().progress or current().in_task:
        yield lambda amount: None
        return
    meter = _Meter(label, total, done)
    try:
        yield meter.advance
    finally:
        if meter.bar is not None:
            meter.bar.stop()


class _Meter:
    def __init__(self, label: str, total: float | None, done: float) -> None:
        self.label, self.total, self.done, self.done_at_start = label, total, done, done
        self.started = self.logged = time.monotonic()
        self.bar: Any = None

    def advance(self, amount: float) -> None:
        self.done += amount
        now = time.monotonic()
        if sys.stderr.isatty():
            if now - self.started > _SECONDS_BEFORE_BAR:
                self._draw()
        elif now - self.logged > _SECONDS_BETWEEN_LOG_LINES:
            self.logged = now
            print(f"{self.label}: {self._status(now)}", file=sys.stderr, flush=True)

    def _status(self, now: float) -> str:
        if not self.total or self.done == self.done_at_start:
            return f"running for {duration(now - self.started)}"
        left = (self.total - self.done) * (now - self.started) / (self.done - self.done_at_start)
        return f"{self.done / self.total:.0%}, about {duration(left)} left"

    def _draw(self) -> None:
        if self.bar is None:
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import Progress

            self.bar = Progress(console=Console(stderr=True), transient=True, refresh_per_second=4)
            self.bar.add_task(escape(self.label), total=self.total, completed=self.done)
            self.bar.start()
        self.bar.update(self.bar.task_ids[0], completed=self.done)
