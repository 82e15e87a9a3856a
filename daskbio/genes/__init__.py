"""Gene-disease prediction: rank candidate genes for a disease, or for a patient's terms."""

from typing import TYPE_CHECKING

from daskbio.core.lazy import export_on_demand

if TYPE_CHECKING:
    from . import plot as plot
    from .evaluation import evaluate as evaluate
    from .fitting import fit as fit
    from .model import open_model as open_model
    from .output import save as save
    from .output import tables as tables
    from .ranking import rank as rank
    from .reading import convert as convert
    from .reading import read as read
    from .simulate import simulate as simulate

export_on_demand(__name__)
