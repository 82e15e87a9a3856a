"""Median strings, consensus and clustering under edit distance."""

from typing import TYPE_CHECKING

from daskbio.core.lazy import export_on_demand

if TYPE_CHECKING:
    from . import plot as plot
    from .cluster import assign as assign
    from .cluster import cluster as cluster
    from .consensus import consensus as consensus
    from .embedding import embed as embed
    from .median import median as median
    from .output import save as save
    from .output import tables as tables
    from .pool import convert as convert
    from .pool import read as read
    from .simulate import simulate as simulate
    from .soft import soft_distance as soft_distance
    from .soft import soft_gradient as soft_gradient
    from .soft import unbiased_soft_distance as unbiased_soft_distance

export_on_demand(__name__)
