"""Five bioinformatics analyses that run alike on a laptop and on a Dask cluster."""

from typing import TYPE_CHECKING

from daskbio.core.lazy import export_on_demand

__version__ = "0.1.0"

if TYPE_CHECKING:
    from . import epistasis as epistasis
    from . import genes as genes
    from . import hic as hic
    from . import motifs as motifs
    from . import sequences as sequences
    from . import strings as strings
    from .core.errors import ClusterError as ClusterError
    from .core.errors import DaskbioError as DaskbioError
    from .core.errors import InputError as InputError
    from .core.errors import LimitError as LimitError
    from .core.errors import MissingExtraError as MissingExtraError
    from .core.errors import OutputError as OutputError
    from .core.execution import running as running

export_on_demand(__name__)
