"""Sequence logos as SVG, which needs no plotting library."""

import math

import numpy as np
from markupsafe import Markup

from daskbio.sequences.alphabets import Alphabet

_BASE_COLOURS = {"A": "#009e73", "C": "#0072b2", "G": "#e69f00", "TU": "#d55e00"}
_RESIDUE_COLOURS = {
    "GSTYC": "#009e73",
    "NQ": "#cc79a7",
    "KRH": "#0072b2",
    "DE": "#d55e00",
    "AVLIPWFM": "#1c2430",
}
_CAPITAL_HEIGHT = 0.73
"""Of the font size, in the common sans-serif fonts."""
_COLUMN, _HEIGHT, _AXIS, _MARGIN = 16, 70, 26, 6
_SMALLEST_LETTER = 0.4


def draw_logo(matrix: np.ndarray, alphabet: Alphabet, indent: int = 0) -> Markup:
    """Draw a matrix, after `indent` empty columns."""
    most_bits = math.log2(alphabet.unknown)
    bits = most_bits + (matrix * np.log2(np.maximum(matrix, 1e-12))).sum(axis=1, keepdims=True)
    heights, base = matrix * bits * (_HEIGHT / most_bits), _MARGIN + _HEIGHT
    groups = _BASE_COLOURS if alphabet.is_nucleic else _RESIDUE_COLOURS
    colours = {letter: colour for letters, colour in groups.items() for letter in letters}
    shapes = []
    for position, column in enumerate(heights, indent):
        left, bottom = _AXIS + position * _COLUMN, float(base)
        for code in np.argsort(column, kind="stable"):
            if column[code] >= _SMALLEST_LETTER:
                letter = alphabet.letters[code]
                shapes.append(_glyph(letter, colours[letter], left, bottom, column[code]))
            bottom -= column[code]
    width, height = _AXIS + (indent + len(matrix)) * _COLUMN + _MARGIN, base + _MARGIN
    return Markup(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Arial, Helvetica, sans-serif" role="img" '
        'style="max-width:100%;height:auto">'
        f'<path d="M{_AXIS - 6} {_MARGIN}h3V{base}h-3" fill="none" stroke="#5a6572"/>'
        f'<g font-size="9" fill="#5a6572" text-anchor="end">'
        f'<text x="{_AXIS - 8}" y="{_MARGIN + 3}">{most_bits:.2g}</text>'
        f'<text x="{_AXIS - 8}" y="{_MARGIN + _HEIGHT // 2 + 3}">bits</text>'
        f'<text x="{_AXIS - 8}" y="{base + 3}">0</text></g>'
        f'<g font-size="{_COLUMN}" font-weight="bold">{"".join(shapes)}</g></svg>'
    )


def _glyph(letter: str, colour: str, left: float, bottom: float, height: float) -> str:
    width = _COLUMN // 2 if letter == "I" else _COLUMN
    stretch = height / (_COLUMN * _CAPITAL_HEIGHT)
    return (
        f'<text transform="translate({left + (_COLUMN - width) / 2:g} {bottom:.2f}) '
        f'scale(1 {stretch:.3f})" textLength="{width}" lengthAdjust="spacingAndGlyphs" '
        f'fill="{colour}">{letter}</text>'
    )
