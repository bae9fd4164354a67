"""Two standard normals from two words, by Box and Muller's method in float32.

The polynomials are minimax fits. They are part of the stream format, and never change.
"""

import math

from dalliance.kernels.expr import F32, I32, U32, Expr, bitcast, cast, fma, polynomial, sqrt

# -2 log(1 + f) = f (-2 + f P(f)) for 1 + f in [sqrt(1/2), sqrt(2)], within 3.1e-8 relative.
_LOG = (
    0.99999964, -0.66667867, 0.5000517, -0.39926952, 0.33103588, -0.297674, 0.28853685, -0.17958869,
)  # fmt: skip
# sin(t pi/2) / t and cos(t pi/2) in powers of t * t for t in [-1, 1], within 4.7e-8.
_SIN = (1.5707964, -0.6459638, 0.07968993, -0.0046741576, 0.00015167853)
_COS = (0.99999994, -1.2336982, 0.25365075, -0.020810628, 0.0008581906)
_SQRT_HALF_BITS = 0x3F3504F3


def box_muller(first: Expr, second: Expr) -> list[Expr]:
    """The first word gives the radius, at most 6.66, and a sign; the second gives the angle."""
    u = fma(cast(bitcast(first >> 1, I32), F32), 2.0**-31, 2.0**-32)  # in (0, 1]
    shifted = bitcast(u, I32) - _SQRT_HALF_BITS
    exponent = cast(shifted >> 23, F32)
    f = bitcast((shifted & 0x7FFFFF) + _SQRT_HALF_BITS, F32) - 1.0
    radius = sqrt(fma(exponent, -2 * math.log(2), f * fma(f, polynomial(f, _LOG), -2.0)))
    t = cast(bitcast(second, I32), F32) * 2.0**-31  # half a turn; the sign covers the other half
    square = t * t
    cosine = bitcast(bitcast(polynomial(square, _COS), U32) ^ first << 31, F32)
    return [radius * cosine, radius * (t * polynomial(square, _SIN))]
