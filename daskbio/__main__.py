"""Entry point of ``python -m daskbio``."""

from daskbio.cli import main

main()
