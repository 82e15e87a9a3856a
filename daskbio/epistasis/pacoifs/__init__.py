"""The PACOIFS framework, stage by stage. ``search(method="pacoifs")`` runs them all."""

from typing import TYPE_CHECKING

from daskbio.core.lazy import export_on_demand

if TYPE_CHECKING:
    from .blocks import block_filter as block_filter
    from .colony import ant_colony as ant_colony
    from .fastwy import fastwy_threshold as fastwy_threshold
    from .grdc import select_regions as select_regions
    from .loci import locus_filter as locus_filter
    from .macs import macs_regions as macs_regions
    from .patterns import minimum_p_value as minimum_p_value
    from .patterns import pattern_tests as pattern_tests
    from .tarone import tarone_threshold as tarone_threshold
    from .tuning import Tuning as Tuning

export_on_demand(__name__)
