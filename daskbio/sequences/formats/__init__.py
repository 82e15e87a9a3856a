"""One module per file format of sequences."""
