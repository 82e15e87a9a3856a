"""One module per file format, and what the text formats share."""
