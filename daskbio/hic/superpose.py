"""Lay one structure on another."""

from typing import NamedTuple

import numpy as np

from daskbio.core.errors import InputError


class Superposition(NamedTuple):
    """A structure after the translation, rotation, reflection and scaling that fit best."""

    moved: np.ndarray
    deviation: np.ndarray
    """Each bin's distance from its place in the reference, over that one's radius of gyration."""
    scale: float
    mirrored: bool

    @property
    def error(self) -> float:
        """The root mean square deviation."""
        return float(np.sqrt(np.mean(self.deviation**2)))


def superpose(moving: np.ndarray, reference: np.ndarray, mirror: bool = True) -> Superposition:
    """Fit `moving` to `reference` by least squares."""
    centre = reference.mean(axis=0)
    moving, reference = moving - moving.mean(axis=0), reference - centre
    if not (moving.any() and reference.any()):
        raise InputError("A structure has all its bins in one place.")
    left, strengths, right = np.linalg.svd(moving.T @ reference)
    mirrored = np.linalg.det(left @ right) < 0
    if mirrored and not mirror:
        left[:, -1], strengths[-1] = -left[:, -1], -strengths[-1]
    scale = strengths.sum() / (moving**2).sum()
    moved = scale * moving @ left @ right
    deviation = np.linalg.norm(moved - reference, axis=1) / np.sqrt(reference.var(axis=0).sum())
    return Superposition(moved + centre, deviation, float(scale), bool(mirrored and mirror))
