"""Two standard normals in float64: the float32 method, with the words' lower halves added."""

import math
from fractions import Fraction

from dalliance.kernels.elementary import log
from dalliance.kernels.expr import F64, I64, U64, Expr, bitcast, cast, fma, polynomial, sqrt, where

# Taylor's series of cos(t pi/2) and sin(t pi/2), within 1e-17 for t in [-1, 1].
_TERMS = [(-1) ** (k // 2) * Fraction(math.pi / 2) ** k / math.factorial(k) for k in range(24)]
_COS, _SIN = (tuple(map(float, _TERMS[start::2])) for start in (0, 1))


def box_muller64(first: Expr, second: Expr, first_low: Expr, second_low: Expr) -> list[Expr]:
    """The radius is at most 8.58. The results round to about those of `box_muller`."""
    fraction = cast(first >> 1, I64) << 21 | cast(first_low >> 11, I64)
    radius = sqrt(-2.0 * log(fma(cast(fraction, F64), 2.0**-52, 2.0**-53)))
    t = cast(bitcast(cast(second, U64) << 32 | cast(second_low, U64), I64), F64) * 2.0**-63
    square = t * t
    cosine = where(first & 1, -radius, radius) * polynomial(square, _COS)
    return [cosine, radius * (t * polynomial(square, _SIN))]
