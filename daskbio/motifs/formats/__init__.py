"""Motif and region files: MEME, JASPAR, BED and genome FASTA."""
