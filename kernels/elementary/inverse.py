"""The inverses of sine, cosine and tangent, in radians."""

from fractions import Fraction

import numpy as np

from dalliance.kernels.elementary.floats import bits, reals
from dalliance.kernels.elementary.series import parts, pi, series
from dalliance.kernels.expr import Expr, Operand, cast, copysign, fma, sqrt, where


def _atan_term(k: int) -> Fraction:
    return Fraction(-((-1) ** k), 2 * k + 3)


def atan2(y: Operand, x: Operand) -> Expr:
    """Give the angle of the point (x, y), from -pi to pi."""
    y, x = reals(y, x)
    steep = abs(y) > abs(x)
    small, large = abs(where(steep, x, y)), abs(where(steep, y, x))
    ratio = where(small == large, cast(large > 0.0, x.dtype), small / large)
    # The angle is a number of eighths of a turn, plus the arctangent of t, which is below 1/2.
    upper = ratio > 0.5
    t = where(upper, (ratio - 1.0) / (ratio + 1.0), ratio)
    eighths = cast(upper, x.dtype)
    for mirrored, mirror in ((steep, 2.0), (bits(x) < 0, 4.0)):
        t, eighths = where(mirrored, -t, t), where(mirrored, mirror - eighths, eighths)
    z = t * t
    angle = fma(t * z, series(z, _atan_term, (0, 0.25), (6, 13)), t)
    high, low = parts(pi() / 4, x.dtype)
    return where(ratio == ratio, copysign(fma(eighths, high, fma(eighths, low, angle)), y), np.nan)


def atan(x: Operand) -> Expr:
    """Give the arctangent, from -pi/2 to pi/2."""
    return atan2(x, 1.0)


def _other_leg(x: Expr) -> Expr:
    return sqrt(fma(-x, x, 1.0))


def asin(x: Operand) -> Expr:
    """Give the arcsine, from -pi/2 to pi/2."""
    (x,) = reals(x)
    return atan2(x, _other_leg(x))


def acos(x: Operand) -> Expr:
    """Give the arccosine, from 0 to pi."""
    (x,) = reals(x)
    return atan2(_other_leg(x), x)
