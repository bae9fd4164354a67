"""Affine maps of the plane, for one sample."""

import math
from typing import NamedTuple

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number


class Affine(NamedTuple):
    """Takes (x, y) to `(xx * x + xy * y + x0, yx * x + yy * y + y0)`."""

    xx: Number = 1
    xy: Number = 0
    x0: Number = 0
    yx: Number = 0
    yy: Number = 1
    y0: Number = 0

    def inverted(self, purpose: str) -> "Affine":
        """`purpose` tells the user why the inverse was needed, if there is none."""
        a, b, x, c, d, y = self
        entries = d, -b, b * y - d * x, -c, a, c * x - a * y
        inverse = Affine(*(n.divide(entry, a * d - b * c) for entry in entries))
        if not all(map(n.is_finite, inverse)):
            rows = [[a, b, x], [c, d, y]]
            raise ValueError(f"the matrix {rows} has no inverse, which is needed {purpose}")
        return inverse


def cos_sin(degrees: Number) -> tuple[Number, Number]:
    """Return the cosine and sine, which are exact at right angles."""
    radians = n.fmod(degrees, 360) * (math.pi / 180)
    cos, sin = (n.where(abs(each) < 1e-14, 0.0, each) for each in (n.cos(radians), n.sin(radians)))
    return cos, sin


def rotation_about(axis: Array, cos: Number, sin: Number) -> Array:
    """Return the 3x3 matrix of a rotation about a direction in space, by Rodrigues' formula."""
    length = n.sqrt(sum(axis * axis))
    if length == 0:
        raise ValueError("axis must not be zero")
    axis, identity = axis / length, np.eye(3).astype(object)
    cross = identity[:, [1, 2, 0]] * axis[[2, 0, 1]] - identity[:, [2, 0, 1]] * axis[[1, 2, 0]]
    matrix: Array = identity * cos + cross * sin + axis[:, None] * axis * (1 - cos)
    return matrix
