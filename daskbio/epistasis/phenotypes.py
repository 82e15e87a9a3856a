"""Turn a column of labels into cases and controls."""

from collections import Counter

import numpy as np

from daskbio.core.errors import InputError, listing
from daskbio.core.table_layout import MISSING, is_number
from daskbio.epistasis.dataset import UNKNOWN, folded
from daskbio.epistasis.formats.spellings import plain_number

MOST_CLASSES = 20
SIDES = "Taken as cases: "

_CASE_WORDS = {"1", "true", "t", "yes", "y", "case", "cases", "affected", "disease", "patient"}
_CONTROL_WORDS = {
    "0", "false", "f", "no", "n", "control", "controls", "ctrl", "unaffected", "healthy", "normal",
}  # fmt: skip
# "None" may well be a diagnosis.
_UNKNOWN_WORDS = MISSING - {"none"} | {"-9", "unknown", "missing"}


def classify(
    cells: np.ndarray, origin: str, *, plink_codes: bool, case: object, control: object
) -> tuple[np.ndarray, list[str]]:
    """Return 1 for each case, 0 for each control and -1 for the rest, and notes on the reading.

    With `plink_codes`, 0 is unknown where it stands beside 1 and 2. `origin` names the column
    for messages.
    """
    label_of = {cell: _label(cell) for cell in set(cells)}
    labels = np.array([label_of[cell] for cell in cells], object)
    sizes = Counter(label for label in labels if label not in _UNKNOWN_WORDS)
    chosen = [None if value is None else _label(str(value)) for value in (case, control)]
    if plink_codes and "0" not in chosen and ("2" in sizes or case is None):
        if sizes.keys() == {"0", "1"}:
            raise InputError(
                f"{origin} holds only 0 and 1, which to PLINK are unknown and control. If 1 "
                "marks the cases here, pass --case 1."
            )
        sizes.pop("0", None)
    if not sizes:
        raise InputError(f"{origin} is missing for every sample. Give one with --phenotype.")
    present = listing(f"{label} ({size:,})" for label, size in sizes.most_common())
    for option, label in zip(("--case", "--control"), chosen, strict=True):
        if label is not None and label not in sizes:
            raise InputError(f"{origin} has no class {label!r} for {option}. It has {present}.")
    if len(sizes) == 1:
        raise InputError(f"{origin} has only one class, {present}. Cases and controls are needed.")
    if all(map(is_number, sizes)) and (
        len(sizes) > MOST_CLASSES or not all(label.lstrip("-").isdecimal() for label in sizes)
    ):
        raise InputError(
            f"{origin} is quantitative, with {len(sizes):,} different values. The tests need "
            "cases and controls: split it into two classes first."
        )
    if chosen[0] is not None and chosen[0] == chosen[1]:
        raise InputError("--case and --control must name different classes.")
    cases, controls = _sides(set(sizes), *chosen)
    if not (cases and controls):
        raise InputError(
            f"{origin} has the classes {present}. Name that of the cases with --case; the rest "
            "are then controls, unless --control names one."
        )
    classes = np.full(len(labels), UNKNOWN, np.int8)
    classes[[label in cases for label in labels]] = 1
    classes[[label in controls for label in labels]] = 0
    is_guess = chosen == [None, None] and cases == {"2"} and not plink_codes
    if not is_guess and len(cases) == len(controls) == 1:
        return classes, []
    sides = (listing(f"{name} ({sizes[name]:,})" for name in sorted(s)) for s in (cases, controls))
    return classes, [SIDES + "{}; as controls: {}. --case and --control choose.".format(*sides)]


def _sides(labels: set[str], case: str | None, control: str | None) -> tuple[set[str], set[str]]:
    """Return the labels of cases and of controls; none where the labels do not show them."""
    if case is not None:
        return {case}, labels - {case} if control is None else {control}
    if control is not None:
        return labels - {control}, {control}
    if labels == {"1", "2"}:
        return {"2"}, {"1"}
    if labels <= _CASE_WORDS | _CONTROL_WORDS:
        return labels & _CASE_WORDS, labels & _CONTROL_WORDS
    if len(labels) == 2 and len(named := labels & {"control", "controls", "healthy"}) == 1:
        return labels - named, named
    return set(), set()


def _label(cell: str) -> str:
    return folded(plain_number(cell.strip()))
