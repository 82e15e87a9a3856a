"""Give a study its phenotype, covariates and strata, from its own columns or from tables."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, listing
from daskbio.core.files import PathLike
from daskbio.core.table_layout import name_key
from daskbio.epistasis.covariates import MOST_LEVELS, categories, encode, levels
from daskbio.epistasis.dataset import texts, with_losses, without_note
from daskbio.epistasis.formats.columns import FAMILY_NAMES, PHENOTYPE_NAMES, SAMPLE_NAMES
from daskbio.epistasis.formats.samples import SampleColumns, join_table, own_columns
from daskbio.epistasis.phenotypes import MOST_CLASSES, SIDES, classify

_CONTROL_NAMES = ("control", "controls", "ctrl", "healthy", "unaffected", "normal")
_STRATUM_NAMES = ("stratum", "strata", "cluster", "population")
_COVARIATES = "The covariates of the refit: "
_MOST_LISTED = 30
_UNUSED = "These columns are neither SNPs nor in use; --covariate-columns adds them: "


@dataclass(frozen=True)
class Choices:
    """The options of `read` that concern samples."""

    phenotype: PathLike | None = None
    phenotype_column: str | None = None
    case: object = None
    control: object = None
    covariates: PathLike | None = None
    covariate_columns: Sequence[str] = ()
    strata: PathLike | None = None
    strata_column: str | None = None
    ignore_columns: Sequence[str] = ()

    @property
    def named_columns(self) -> list[str]:
        """Every column that an option names."""
        single = filter(None, (self.phenotype_column, self.strata_column))
        return [*single, *self.covariate_columns, *self.ignore_columns]


def annotate(study: xr.Dataset, choices: Choices) -> xr.Dataset:
    """Return the study with what the choices add. What they leave open stays as it is."""
    for option in ("phenotype", "covariates", "strata"):
        if not isinstance(getattr(choices, option), str | os.PathLike | None):
            raise InputError(f"{option} must be the path of a table. Arrays go to from_arrays.")
    tables = [own_columns(study)]
    if choices.phenotype is not None:
        tables.insert(0, join_table(study, choices.phenotype))
    study = _with_phenotype(study, tables[0], choices)
    if choices.covariates is not None:
        tables.insert(0, join_table(study, choices.covariates))
    _check_ignored(study, tables, choices)
    if choices.strata is not None or choices.strata_column is not None:
        study = _with_strata(study, tables, choices)
    if choices.covariates is not None or choices.covariate_columns:
        study = _with_covariates(study, tables, choices)
    return _note_unused(study, tables, choices)


def _check_ignored(study: xr.Dataset, tables: list[SampleColumns], choices: Choices) -> None:
    """Refuse a misspelt name, which would leave its column in use."""
    ids = set(map(name_key, (*FAMILY_NAMES, *SAMPLE_NAMES, study.attrs.get("id_name", ""))))
    for name in choices.ignore_columns:
        if name_key(name) not in ids:
            _holder(tables, name)


def _with_phenotype(study: xr.Dataset, table: SampleColumns, choices: Choices) -> xr.Dataset:
    asked = (choices.phenotype, choices.phenotype_column, choices.case, choices.control)
    is_asked = any(choice is not None for choice in asked)
    if not is_asked and ((study["phenotype"].to_numpy() >= 0).any() or not table.columns):
        return study
    try:
        column = choices.phenotype_column
        if column is None and choices.phenotype is None:
            if "phenotype_file" in study.attrs:
                raise InputError(
                    f"The classes came from {study.attrs['phenotype_file']}. To choose others, "
                    "give that table again with --phenotype."
                )
            column = study.attrs.get("phenotype_name")
        name = _choose(table, column, PHENOTYPE_NAMES, "--phenotype-column", choices.phenotype)
        classes, notes = classify(
            table.columns[name],
            f"The phenotype (column {name!r} of {table.origin})",
            plink_codes=table.has_plink_codes and _may_be_plink_coded(table, name, choices),
            case=choices.case,
            control=choices.control,
        )
        _check_direction(table, name, choices)
    except InputError as error:
        if is_asked:
            raise
        # Reading and converting need no phenotype, so this waits until one is needed.
        return study.assign_attrs(phenotype_problem=str(error))
    # Without the fast path, xarray imports dask.array, which a small job does not need.
    study = study.assign(phenotype=xr.Variable("sample", classes, fastpath=True))
    study = study.assign_attrs(phenotype_name=name)
    for outdated in ("phenotype_problem", "phenotype_file"):
        study.attrs.pop(outdated, None)
    if choices.phenotype is not None:
        study.attrs["phenotype_file"] = Path(choices.phenotype).name
    return with_losses(without_note(study, SIDES), table.dropped, notes)


def _check_direction(table: SampleColumns, name: str, choices: Choices) -> None:
    """Refuse to guess where the column's name says that 1 or yes marks the controls."""
    is_reversed = name_key(name).removeprefix("is") in _CONTROL_NAMES
    if is_reversed and choices.case is None and choices.control is None:
        raise InputError(
            f"Column {name!r} of {table.origin} seems to mark the controls. Name the class of "
            "the cases with --case."
        )


def _may_be_plink_coded(table: SampleColumns, name: str, choices: Choices) -> bool:
    """Rule out a separate table of 0 and 1, which is how most other programs code classes."""
    return choices.phenotype is None or any(cell[:1] == "2" for cell in table.columns[name])


def _with_strata(study: xr.Dataset, tables: list[SampleColumns], choices: Choices) -> xr.Dataset:
    if choices.strata is not None:
        table = join_table(study, choices.strata)
    else:
        table = _holder(tables, str(choices.strata_column))
    name = _choose(table, choices.strata_column, _STRATUM_NAMES, "--strata-column", choices.strata)
    labels = categories(table.columns[name])
    if (count := len(set(labels) - {""})) > MOST_LEVELS:
        raise InputError(
            f"Column {name!r} of {table.origin} has {count:,} strata; at most {MOST_LEVELS} are "
            "allowed."
        )
    return study.assign(stratum=xr.Variable("sample", labels, fastpath=True))


def _with_covariates(
    study: xr.Dataset, tables: list[SampleColumns], choices: Choices
) -> xr.Dataset:
    names = choices.covariate_columns
    if not names:
        keys = set(map(name_key, choices.named_columns))
        names = [
            name
            for name, cells in tables[0].columns.items()
            if name_key(name) not in keys and not _is_phenotype(study, name, cells)
        ]
        if not names:
            raise InputError(f"{tables[0].origin} has no column left to be a covariate.")
    columns: dict[str, np.ndarray] = {}
    for wanted in names:
        table = _holder(tables, wanted)
        name = str(table.find(wanted))
        columns |= encode(
            name, table.columns[name], table.origin, plink_codes=table.has_plink_codes
        )
    classes = study["phenotype"].to_numpy()
    for name, values in columns.items():
        sides = [np.unique(values[(classes == side) & ~np.isnan(values)]) for side in (0, 1)]
        if len(sides[0]) == len(sides[1]) == 1 and sides[0] != sides[1]:
            raise InputError(
                f"The covariate {name!r} is the phenotype itself. Choose the covariates with "
                "--covariate-columns."
            )
    earlier = texts(study["covariate"]) if "covariate" in study.coords else ()
    notes = [f"{_COVARIATES}{listing(columns, _MOST_LISTED)}."]
    if replaced := [name for name in earlier if name not in columns]:
        notes[0] += f" They replace the study's own: {listing(replaced)}."
    study = with_losses(without_note(study, _COVARIATES), notes=notes)
    study = study.drop_vars(["covariates", "covariate"], errors="ignore")
    study = study.assign(covariates=(("sample", "covariate"), np.stack([*columns.values()], 1)))
    return study.assign_coords(covariate=texts(columns))


def _is_phenotype(study: xr.Dataset, name: str, cells: np.ndarray) -> bool:
    """Tell the phenotype's own column from a namesake, such as a status of smoking."""
    if name_key(name) != name_key(study.attrs.get("phenotype_name", "")):
        return False
    classes = study["phenotype"].to_numpy()
    controls, cases = (set(levels(cells)[classes == side]) - {""} for side in (0, 1))
    # Measurements never repeat either, but a phenotype has few labels.
    return controls.isdisjoint(cases) and len(controls | cases) <= MOST_CLASSES


def _note_unused(study: xr.Dataset, tables: list[SampleColumns], choices: Choices) -> xr.Dataset:
    if not tables[-1].columns and len(tables) == 1:
        return study
    covariates = texts(study["covariate"]) if "covariate" in study.coords else ()
    used = [
        *(name.partition("=")[0] for name in covariates),
        *study.attrs.get("columns_named", []),
        *choices.named_columns,
        study.attrs.get("phenotype_name", ""),
        tables[-1].find(*PHENOTYPE_NAMES) or "",
    ]
    keys = set(map(name_key, used)) | ({"sex"} if tables[-1].has_plink_codes else set())
    unused = {name: 0 for table in tables for name in table.columns if name_key(name) not in keys}
    notes = [f"{_UNUSED}{listing(unused)}."] if unused else []
    named = [*study.attrs.get("columns_named", []), *choices.named_columns]
    return with_losses(without_note(study, _UNUSED), notes=notes).assign_attrs(columns_named=named)


def _holder(tables: list[SampleColumns], name: str) -> SampleColumns:
    for table in tables:
        if table.find(name):
            return table
    present = listing(column for table in tables for column in table.columns) or "none"
    raise InputError(f"No input has a column named {name!r}. The columns are: {present}.")


def _choose(
    table: SampleColumns,
    wanted: str | None,
    aliases: Sequence[str],
    option: str,
    own_file: PathLike | None,
) -> str:
    """Return the column asked for, one with a usual name, or the only one of a file given."""
    found = sorted(set(filter(None, map(table.find, [wanted] if wanted else aliases))))
    if len(found) > 1:
        raise InputError(f"{listing(found)} of {table.origin} all fit. Name one with {option}.")
    name = found[0] if found else None
    if name is None and not wanted and own_file is not None and len(table.columns) == 1:
        (name,) = table.columns
    if name is None:
        problem = f"no column named {wanted!r}" if wanted else f"no column named {aliases[0]!r}"
        raise InputError(
            f"There is {problem} in {table.origin}. Name one with {option}; it has: "
            f"{listing(table.columns) or 'none'}."
        )
    return name
