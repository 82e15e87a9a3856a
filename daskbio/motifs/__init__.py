"""Motif discovery in DNA, RNA and protein, with scanning and comparison to databases."""

from typing import TYPE_CHECKING

from daskbio.core.lazy import export_on_demand

if TYPE_CHECKING:
    from . import plot as plot
    from .compare import compare as compare
    from .discover import discover as discover
    from .output import save as save
    from .reading import convert as convert
    from .reading import read as read
    from .reading import read_motifs as read_motifs
    from .scan import scan as scan
    from .simulate import simulate as simulate
    from .tables import tables as tables

export_on_demand(__name__)
