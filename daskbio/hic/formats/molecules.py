"""mmCIF and PDB files, with a chain for each chromosome and an alpha carbon for each bin."""

import re
import string
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike, input_path

_LETTERS = string.ascii_uppercase + string.ascii_lowercase + string.digits
_PDB_CHAINS = [*_LETTERS, *map("".join, product(_LETTERS, repeat=2))]
_LARGEST_PDB_COORDINATE = 999.0


def write_mmcif(table: pd.DataFrame, path: Path) -> None:
    """Write the rows of structure.tsv; chains have the chromosomes' names."""
    names = [re.sub(r"[^!-~]", "_", name) for name in table["chrom"].unique()]
    if len(set(names)) < len(names):
        names = [f"{name}_{number}" for number, name in enumerate(names, 1)]
    molecule = _molecule(table, names, 1.0)
    molecule.setup_entities()
    molecule.assign_label_seq_id(force=True)
    molecule.make_mmcif_document().write_file(str(path))


def write_pdb(table: pd.DataFrame, path: Path) -> None:
    """Write the rows of structure.tsv; chains are A, B and so on, as PDB has no room for names."""
    import gemmi

    names = [_PDB_CHAINS[n % len(_PDB_CHAINS)] for n in range(table["chrom"].nunique())]
    extent = np.abs(table[["x", "y", "z"]].to_numpy()).max()
    molecule = _molecule(table, names, min(1.0, _LARGEST_PDB_COORDINATE / extent))
    molecule.assign_serial_numbers(numbered_ter=False)
    for chain in molecule[0]:
        serials = [residue[0].serial for residue in chain]
        for serial in serials[1:]:
            molecule.add_conect(serial - 1, serial, 1)
    options = gemmi.PdbWriteOptions(conect_records=True, preserve_serial=True, numbered_ter=False)
    molecule.write_pdb(str(path), options)


def read_molecule(path: PathLike) -> pd.DataFrame:
    """Return x, y and z of the atoms of the first model, in order."""
    import gemmi

    try:
        models = gemmi.read_structure(str(input_path(path)))
        atoms = [site.atom.pos.tolist() for site in models[0].all()]
    except InputError:
        raise
    except (RuntimeError, ValueError, IndexError, OSError) as error:
        raise InputError(f"{path} is not a readable structure: {error}") from error
    if not atoms:
        raise InputError(f"{path} has no atoms.")
    return pd.DataFrame(atoms, columns=["x", "y", "z"])


def _molecule(table: pd.DataFrame, chain_names: list[str], scale: float) -> Any:
    import gemmi

    model, residue, atom = gemmi.Model(1), gemmi.Residue(), gemmi.Atom()
    atom.name, atom.element, atom.occ = "CA", gemmi.Element("C"), 1.0
    residue.name, residue.het_flag = "GLY", "A"
    residue.add_atom(atom)
    atom = residue[0]
    percent = (100 * table.get("uncertainty", pd.Series(0.0, table.index))).fillna(0).clip(0, 999)
    chromosomes = table.assign(percent=percent).groupby("chrom", sort=False)
    for name, (_, bins) in zip(chain_names, chromosomes, strict=True):
        chain = gemmi.Chain(name)
        places = (scale * bins[["x", "y", "z"]].to_numpy()).tolist()
        for number, (place, spread) in enumerate(zip(places, bins["percent"], strict=True), 1):
            residue.seqid.num, atom.pos, atom.b_iso = number, gemmi.Position(*place), spread
            chain.add_residue(residue)
        model.add_chain(chain)
    molecule = gemmi.Structure()
    molecule.name = "daskbio"
    molecule.add_model(model)
    return molecule
