"""Affine maps of the plane, for one sample."""

import math
from typing import NamedTuple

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
