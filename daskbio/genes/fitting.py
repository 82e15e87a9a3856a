"""Fit a model to all the links of a study."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError
from daskbio.core.execution import RunOptions, operation
from daskbio.core.files import PathLike
from daskbio.core.stores import check_store_target, write_store
from daskbio.genes import matrices
from daskbio.genes.methods import Fitter, checked_settings, method_name
from daskbio.genes.model import MODEL, Model, to_dataset
from daskbio.genes.querying import find_diseases
from daskbio.genes.study import as_study


@operation
def fit(
    study: xr.Dataset | PathLike,
    out: PathLike | None = None,
    *,
    method: str = "ranker",
    hide: str | Sequence[str] = (),
    beta: float = 0.1,
    nuclear: float = 0.1,
    ridge: float = 1.0,
    unlabelled: float = 1.0,
    solver: str = "auto",
    iterations: int = 1000,
    tolerance: float = 1e-4,
    mc_rank: int = 200,
    seed: int = 0,
    overwrite: bool = False,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Learn to rank genes from a study's known links.

    Parameters
    ----------
    study
        From `read` or `simulate`, or the path of a store.
    out
        Path or URL at which to save the model as a store.
    method
        ``ranker``; the paper's ``kimc`` (KIMC2), ``kimc1``, ``imc``, ``katz`` or ``mc``; or the
        baseline ``popularity``.
    hide
        Diseases whose links are left out, to see whether they are found again.
    beta
        Katz's weight of each step of a path.
    nuclear
        Weight of the nuclear norm, as a share of the weight that would leave nothing.
    ridge
        Weight of KIMC2's squared norm, relative to the curvature of the loss.
    unlabelled
        Weight of a pair without a link, where a link weighs 1.
    solver
        ``auto`` takes the closed form where there is one; ``iterative`` never does.
    iterations, tolerance
        The iterative solver stops after so many steps, or at this relative change.
    mc_rank
        Rank of plain matrix completion.
    seed
        Fixes the fit.
    overwrite
        Replace a daskbio store at `out`.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The model, for `rank`.
    """
    settings, method = checked_settings(locals()), method_name(method)
    if out is not None:
        check_store_target(out, overwrite=overwrite)
    data = as_study(study)
    hidden = find_diseases(data.diseases.names, hide)
    links = matrices.where(data.links, ~np.isin(matrices.entry_rows(data.links), hidden))
    if not links.nnz:
        raise InputError("No links are left to learn from.")
    fitter = Fitter(data, settings, seed)
    fitted = fitter.fit(method, links, "fit")
    hidden_ids = [data.diseases.names.ids[disease] for disease in hidden]
    model = to_dataset(
        Model(data.genes.names, data.diseases.names, data.ontology, *fitted),
        links=links.nnz,
        dropped={"links of hidden diseases": data.links.nnz - links.nnz},
        notes=fitter.notes,
        options={"method": method, "hide": hidden_ids, "seed": seed, **settings._asdict()},
    )
    if out is not None:
        write_store(model, out, MODEL, overwrite=overwrite)
    return model
