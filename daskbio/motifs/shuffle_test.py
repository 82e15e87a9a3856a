"""P-values from repeating a search on randomised input, for only as long as any is in doubt."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from daskbio.core.checkpoint import Checkpoint
from daskbio.core.tasks import map_tasks
from daskbio.motifs.settings import Settings

_FEWEST_DRAWS = 5
_FEWEST_BEATING = 3
_DRAWS_FOR_TRUST = 20
_MARGIN_EARLY, _MARGIN_LATE = 500, 5
"""How many times smaller than alpha a p-value must be to stop, before and after those draws."""
_TAIL = 10
_LOWEST = -30.0
"""The merit of a search that finds nothing."""


def log_p_values(
    merits: Sequence[float],
    null_merit: Callable[..., float],
    *common: Any,
    settings: Settings,
    step: str = "shuffles",
    as_tasks: bool = True,
) -> list[float]:
    """Rank each merit among ``null_merit(draw, *common)``, the best of a randomised search.

    Each search is one task, unless it is long enough to spread and save its own work.
    """
    checkpoint = Checkpoint(step)
    nulls: list[float] = checkpoint.load() or []
    if not _are_settled(merits, nulls, settings):
        draws = range(len(nulls), settings.shuffles)
        results: Any = (null_merit(draw, *common) for draw in draws)
        if as_tasks:
            results = map_tasks(null_merit, draws, *common, label="Testing")
        with closing(results):
            for merit in results:
                nulls.append(max(float(merit), _LOWEST))
                checkpoint.save(nulls)
                if _are_settled(merits, nulls, settings):
                    break
    checkpoint.save(nulls, final=True)
    return [log_p_value(merit, nulls) for merit in merits]


def log_p_value(merit: float, nulls: Sequence[float]) -> float:
    """Return the log of a merit's rank among the nulls, continued past the best of them.

    The continuation is the predictive tail of an exponential whose scale, at least one nat, is
    estimated from the spacings of the highest nulls.
    """
    falling = np.sort(nulls)[::-1]
    log_p = math.log((1 + np.count_nonzero(falling >= merit)) / (1 + len(nulls)))
    if merit <= falling[0]:
        return log_p
    spacings = -np.diff(falling[: _TAIL + 1])
    spread = max(spacings @ np.arange(2, len(spacings) + 2), len(spacings))
    return log_p - len(spacings) * math.log1p((merit - falling[0]) / spread)


def _are_settled(merits: Sequence[float], nulls: Sequence[float], settings: Settings) -> bool:
    enough_beating = max(_FEWEST_BEATING, settings.alpha * (settings.shuffles + 1))
    margin = _MARGIN_EARLY if len(nulls) < _DRAWS_FOR_TRUST else _MARGIN_LATE
    log_sure = math.log(settings.alpha / margin)
    return len(nulls) >= _FEWEST_DRAWS and all(
        sum(null >= merit for null in nulls) >= enough_beating
        or log_p_value(merit, nulls) < log_sure
        for merit in merits
    )
