"""The errors that users see as one message, and checks that raise them."""

import importlib
import math
from collections.abc import Collection, Iterable
from itertools import islice
from numbers import Integral, Real
from types import ModuleType


class DaskbioError(Exception):
    """Base of every error that names a cause which the user can mend."""


class InputError(DaskbioError, ValueError):
    """A file, array or option cannot be used as given."""


class LimitError(InputError):
    """The work asked for is beyond a stated limit."""


class OutputError(DaskbioError):
    """A result cannot be written where it was asked for."""


class ClusterError(DaskbioError):
    """A cluster cannot be reached, or its workers cannot do the work."""


class MissingExtraError(DaskbioError, ImportError):
    """An optional dependency is not installed."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs {module}. Install it with `pip install {module}`, "
            f'or with `pip install ".[{extra}]"` in the daskbio folder.'
        ) from error


def listing(names: Iterable[object], most: int = 8) -> str:
    """Join the first few names for a message."""
    first = [str(name)[:60] for name in islice(names, most + 1)]
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "")


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not one of the choices."""
    if value not in choices:
        raise InputError(f"{option} must be one of {listing(choices, 20)}, not {value!r}.")


def check_number(
    option: str,
    value: object,
    least: float = -math.inf,
    most: float = math.inf,
    *,
    whole: bool = False,
    exclusive: bool = False,
) -> None:
    """Refuse a value that is not a finite number from `least` to `most`."""
    if isinstance(value, Integral if whole else Real) and not isinstance(value, bool):
        number = float(value)
        inside = least < number < most if exclusive else least <= number <= most
        if inside and math.isfinite(number):
            return
    words = ("above", "below") if exclusive else ("at least", "at most")
    bounds = [
        f"{word} {bound:,}"
        for word, bound in zip(words, (least, most), strict=True)
        if math.isfinite(bound)
    ]
    wanted = ", ".join(["a whole number" if whole else "a number", *bounds])
    raise InputError(f"{option} must be {wanted}; got {value!r}.")
