"""Sine, cosine and tangent, of any finite angle in radians."""

import math
from fractions import Fraction

import numpy as np

from dalliance.kernels.elementary.floats import bits, exact_sum, nearest, reals
from dalliance.kernels.elementary.series import parts, pi, series
from dalliance.kernels.expr import (
    F32,
    F64,
    Expr,
    Operand,
    bitcast,
    cast,
    const,
    floor,
    fma,
    loop,
    where,
)

_DIGIT = 24  # bits of 2/pi in one step, so that its product with half a float64 is exact
_GUARD = 130  # bits of the remainder; no float64 is within 2**-62 of a multiple of pi/2


def _sin_term(k: int) -> Fraction:
    return Fraction(-((-1) ** k), math.factorial(2 * k + 3))


def _cos_term(k: int) -> Fraction:
    return Fraction(-((-1) ** k), math.factorial(2 * k + 2))


def _on_grid(x: Expr, exponent: int) -> Expr:
    """Round a small float64 to a multiple of 2**exponent."""
    anchor = math.ldexp(1.5, 52 + exponent)
    return x + anchor - anchor


def _reduce_large(x: Expr, wanted: Expr) -> tuple[Expr, Expr]:
    """Multiply by 2/pi digit by digit, dropping whole turns, as Payne and Hanek do.

    The loop takes no step where nothing is `wanted`, so ordinary angles do not pay for it.
    """
    count = (np.finfo(x.dtype).maxexp + _GUARD) // _DIGIT + 1
    expansion = int(2 / pi() * (1 << _DIGIT * count))

    def step(counter: Expr, state: list[Expr]) -> list[Expr]:
        digit = const(0, F64)
        for place in range(count):
            value = expansion >> _DIGIT * (count - 1 - place) & (1 << _DIGIT) - 1
            digit = where(counter == place, const(value, F64), digit)
        scaled, coarse, medium, fine = state
        scaled = scaled * 2.0**-_DIGIT
        upper = bitcast(bits(scaled) & -(1 << 27), F64)
        for half in (upper,) if x.dtype == F32 else (upper, scaled - upper):
            term = half * digit
            term = term - 4.0 * floor(fma(term, 0.25, 0.5))
            first = _on_grid(term, -40)
            second = _on_grid(term - first, -80)
            coarse, medium, fine = coarse + first, medium + second, fine + (term - first - second)
        return [scaled, coarse, medium, fine]

    zero = const(0, F64)
    start = [cast(where(wanted, x, 0.0), F64), zero, zero, zero]
    _, coarse, medium, fine = loop(count, start, step, lambda state: abs(state[0]) < 2.0**-_GUARD)
    whole, quadrant = nearest(coarse, 1.0)
    head, tail = exact_sum(coarse - whole, medium)
    high, low = parts(pi() / 2, F64)
    return cast(fma(head, high, fma(head, low, (tail + fine) * high)), x.dtype), quadrant


def _reduced(x: Expr) -> tuple[Expr, Expr, Expr]:
    """Give sin(r), cos(r) and the last bits of k, for `x = r + k pi/2` and |r| up to pi/4."""
    whole, quadrant = nearest(x, float(2 / pi()))
    r = x
    for part in parts(pi() / 2, x.dtype, 3):
        r = fma(whole, -part, r)
    large = (abs(x) > (2.0**14 if x.dtype == F32 else 2.0**30)) & (abs(x) < np.inf)
    large_r, large_quadrant = _reduce_large(x, large)
    r = where(large, large_r, r)
    quadrant = where(large, cast(large_quadrant, quadrant.dtype), quadrant)
    z = r * r
    sine = fma(r * z, series(z, _sin_term, (0, 0.62), (4, 7)), r)
    cosine = fma(z, series(z, _cos_term, (0, 0.62), (4, 7)), 1.0)
    return where(x == 0.0, x, sine), cosine, quadrant


def _turned(x: Expr, quarters: int) -> Expr:
    sine, cosine, quadrant = _reduced(x)
    quadrant = quadrant + quarters
    value = where(quadrant & 1, cosine, sine)
    return where(abs(x) < np.inf, where(quadrant & 2, -value, value), np.nan)


def sin(x: Operand) -> Expr:
    """Give the sine of an angle in radians."""
    return _turned(reals(x)[0], 0)


def cos(x: Operand) -> Expr:
    """Give the cosine of an angle in radians."""
    return _turned(reals(x)[0], 1)


def tan(x: Operand) -> Expr:
    """Give the tangent of an angle in radians."""
    (x,) = reals(x)
    sine, cosine, quadrant = _reduced(x)
    ratio = where(quadrant & 1, -cosine, sine) / where(quadrant & 1, sine, cosine)
    return where(abs(x) < np.inf, ratio, np.nan)
