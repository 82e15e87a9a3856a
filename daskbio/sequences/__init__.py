"""Sequences of any alphabet as ragged arrays, shared by the motif and string analyses.

A Dataset of sequences has ``letters`` (dimension ``letter``: the Unicode code points of all
sequences end to end, uint8 where they fit), ``length`` and the coordinate ``id`` (dimension
``sequence``), and any further text columns of a table.
"""

from typing import TYPE_CHECKING

from daskbio.core.lazy import export_on_demand

if TYPE_CHECKING:
    from .alphabets import DNA as DNA
    from .alphabets import PROTEIN as PROTEIN
    from .alphabets import RNA as RNA
    from .alphabets import Alphabet as Alphabet
    from .alphabets import recognise as recognise
    from .dataset import from_strings as from_strings
    from .dataset import to_strings as to_strings
    from .reading import column as column
    from .reading import convert as convert
    from .reading import read as read

export_on_demand(__name__)
