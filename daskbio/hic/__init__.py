"""3D chromosome structures from Hi-C contact maps.

A Dataset of contacts has the coordinates ``chrom``, ``start`` and ``end`` (dimension ``bin``),
and the upper triangle in row order as ``bin1``, ``bin2`` and ``count`` (dimension ``pixel``).
A structure has the same coordinates and ``x``, ``y`` and ``z``, which are NaN for dropped bins.
"""

from typing import TYPE_CHECKING

from daskbio.core.lazy import export_on_demand

if TYPE_CHECKING:
    from . import plot as plot
    from .compare import compare as compare
    from .evaluate import evaluate as evaluate
    from .output import save as save
    from .output import tables as tables
    from .reading import convert as convert
    from .reading import from_matrix as from_matrix
    from .reading import read as read
    from .reconstruct import reconstruct as reconstruct
    from .simulate import simulate as simulate
    from .structures import read_structure as read_structure

export_on_demand(__name__)
