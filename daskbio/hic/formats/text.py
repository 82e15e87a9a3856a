"""Tell the text formats apart."""

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike, format_suffix
from daskbio.core.table_layout import is_number
from daskbio.core.tables import Table, open_table
from daskbio.hic.formats.bedpe import bedpe_columns, read_bedpe
from daskbio.hic.formats.cells import mostly
from daskbio.hic.formats.dense import read_dense
from daskbio.hic.formats.hicpro import find_bed, read_hicpro
from daskbio.hic.formats.read_pairs import pair_columns, read_pairs
from daskbio.hic.formats.source import Request, Source
from daskbio.hic.formats.triplets import read_triplets, triplet_columns

_READERS = {
    "hicpro": read_hicpro,
    "pairs": read_pairs,
    "bedpe": read_bedpe,
    "triplets": read_triplets,
    "dense": read_dense,
}
TEXT_FORMATS = tuple(_READERS)
_HEADER_NAMES = ("chrom1", "pos1", "start1", "bin1", "bin1_id")


def read_text(path: PathLike, format: str, request: Request) -> Source:
    """Open a text file of contacts, in a given format or ``"auto"``."""
    is_pairs = format == "pairs" or format_suffix(path) == ".pairs"
    table = open_table(path, expect=_HEADER_NAMES, ragged=is_pairs)
    if not table.layout.sample:
        raise InputError(f"{path} has no contacts below its header.")
    if format == "auto":
        format = "pairs" if is_pairs else _recognise(table, request)
    return _READERS[format](table, request)


def _recognise(table: Table, request: Request) -> str:
    if bedpe_columns(table):
        return "bedpe"
    if triplet_columns(table) and table.find("chrom1", "chr1") is None:
        return "hicpro" if request.bins or find_bed(table.path) else "triplets"
    # Chromosomes may be numbers too, but a matrix has no more rows than columns.
    is_long = len(table.layout.sample) > table.width
    if (is_long or table.names or not mostly(table, (2, 3), is_number)) and pair_columns(table):
        return "pairs"
    if table.width > 3:
        return "dense"
    raise InputError(
        f"{table.path} has {table.width} columns. A contact map has three (two positions and a "
        "count), or is a square matrix, read pairs or BEDPE."
    )
