"""Powers and roots."""

from fractions import Fraction

import numpy as np

from dalliance.kernels.elementary.exponential import exp_of_sum, with_log_limits
from dalliance.kernels.elementary.floats import (
    bits,
    decompose,
    exact_product,
    exact_sum,
    nearest,
    reals,
    two_to,
)
from dalliance.kernels.elementary.series import ln2, parts, series
from dalliance.kernels.expr import (
    BOOL,
    I32,
    Expr,
    Operand,
    cast,
    const,
    copysign,
    floor,
    fma,
    loop,
    polynomial,
    sqrt,
    unify,
    where,
)

MULTIPLIED = (0, 1, 2, 3, 4)
"""Constant exponents that are multiplied out. Larger ones would lose digits that way."""


def power(base: Operand, exponent: Operand) -> Expr:
    """Give `base ** exponent`. Floats follow C's `pow`; integers wrap and round towards zero."""
    x, y = unify(base, exponent)
    if x.dtype == BOOL:
        x, y = cast(x, I32), cast(y, I32)
    if y.op == "const" and y.detail in MULTIPLIED:
        square = x * x
        return [const(1, x.dtype), x, square, square * x, square * square][int(y.detail)]
    return _real_power(x, y) if x.dtype.kind == "f" else _integer_power(x, y)


def _integer_power(x: Expr, y: Expr) -> Expr:
    def square_and_multiply(_: Expr, state: list[Expr]) -> list[Expr]:
        total, square, rest = state
        return [where(rest & 1, total * square, total), square * square, rest >> 1]

    # Only 1 and -1 have reciprocals that are not rounded to zero.
    start = [cast((y >= 0) | (x == 1) | (x == -1), x.dtype), x, where(y < 0, y & 1, y)]
    return loop(8 * x.dtype.itemsize, start, square_and_multiply, lambda state: state[2] == 0)[0]


def _log_term(k: int) -> Fraction:
    return Fraction(2, 2 * k + 5)


def _long_log(x: Expr) -> tuple[Expr, Expr]:
    """Give log(x) as a sum of two floats, since a power magnifies its error up to 745 times."""
    m, exponent = decompose(x)
    f = m - 1.0
    divisor, divisor_low = exact_sum(const(2, x.dtype), f)
    inverse = 1.0 / divisor
    s = f * inverse
    s_low = fma(-s, divisor_low, fma(-s, divisor, f)) * inverse
    z, z_low = exact_product(s, s)
    cube, cube_low = exact_product(z, s)
    # log(m) = 2 s + 2/3 s**3 + ..., whose slope in s is 2 / (1 - s**2).
    factor, factor_low = parts(Fraction(2, 3), x.dtype)
    cubic, low = exact_product(cube, factor)
    low = fma(fma(z_low, s, cube_low), factor, low)
    low = fma(s_low, polynomial(z, (2, 2, 2)), low)
    low = fma(cube, fma(z, series(z, _log_term, (0, 0.0295), (4, 8)), factor_low), low)
    fraction, first_error = exact_sum(s + s, cubic)
    count = cast(cast(exponent, I32), x.dtype)
    unit, unit_low = parts(ln2(), x.dtype)
    whole, whole_low = exact_product(count, unit)
    total, second_error = exact_sum(whole, fraction)
    return exact_sum(total, fma(count, unit_low, whole_low) + (first_error + second_error) + low)


def _real_power(x: Expr, y: Expr) -> Expr:
    size = abs(x)
    high, low = _long_log(size)
    product, error = exact_product(with_log_limits(size, high), y)
    result = where((size == 1.0) & (y == y), 1.0, exp_of_sum(product, fma(low, y, error)))
    whole = floor(y) == y
    odd = whole & (floor(y * 0.5) * 2.0 != y)
    result = where(odd & (bits(x) < 0), -result, result)
    undefined = (x < 0.0) & (x > -np.inf) & ~whole
    return where((y == 0.0) | (x == 1.0), 1.0, where(undefined, np.nan, result))


def rsqrt(x: Operand) -> Expr:
    """Give `1 / sqrt(x)`."""
    return 1.0 / sqrt(x)


def cbrt(x: Operand) -> Expr:
    """Give the real cube root."""
    (x,) = reals(x)
    m, exponent = decompose(abs(x))
    third = nearest(cast(cast(exponent, I32), x.dtype), 1 / 3)[1]
    m = m * two_to(exponent - 3 * third, x.dtype)
    root = fma(m, 0.25, 0.72)  # within 15% for m from 0.35 to 2.83
    for _ in range(2):  # Halley's steps triple the digits
        cube = root * root * root
        root = root * (fma(m, 2.0, cube) / fma(cube, 2.0, m))
    square, square_low = exact_product(root, root)
    root = root - fma(square_low, root, fma(square, root, -m)) / (3.0 * square)
    result = copysign(root * two_to(third, x.dtype), x)
    return where((x != 0.0) & (abs(x) < np.inf), result, x)
