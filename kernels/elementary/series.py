"""Constants and polynomial coefficients, derived in exact arithmetic: all machines get the same."""

import functools
from collections.abc import Callable
from fractions import Fraction

from dalliance.kernels.batch import DType
from dalliance.kernels.expr import F32, Expr, polynomial

_BITS = 1280  # enough of pi to reduce the largest float64


@functools.cache
def _arctangent(inverse: int, sign: int) -> Fraction:
    """Return atan(1 / inverse) for the sign -1, and atanh for +1."""
    total, power, k = 0, (1 << _BITS) // inverse, 0
    while power:
        total += sign**k * (power // (2 * k + 1))
        power, k = power // inverse**2, k + 1
    return Fraction(total, 1 << _BITS)


def pi() -> Fraction:
    return 16 * _arctangent(5, -1) - 4 * _arctangent(239, -1)  # Machin's formula


def ln2() -> Fraction:
    return 2 * _arctangent(3, 1)


def ln10() -> Fraction:
    return 3 * ln2() + 2 * _arctangent(9, 1)


def parts(value: Fraction, dtype: DType, count: int = 2) -> list[float]:
    """Return numbers of a float type whose sum is `value`, the largest first."""
    found = []
    for _ in range(count):
        found.append(float(dtype.type(float(value))))
        value -= Fraction(found[-1])
    return found


def series(
    x: Expr, term: Callable[[int], Fraction], span: tuple[float, float], sizes: tuple[int, int]
) -> Expr:
    """Approximate the sum of `term(k) * x**k` for x within `span`.

    `sizes` are the numbers of coefficients for float32 and float64.
    """
    return polynomial(x, _economised(term, *span, sizes[x.dtype != F32]))


@functools.cache
def _economised(
    term: Callable[[int], Fraction], low: float, high: float, size: int
) -> tuple[float, ...]:
    """Cancel a power series' highest terms with Chebyshev polynomials (Lanczos's economisation)."""
    start, stop = Fraction(str(low)), Fraction(str(high))
    scale, shift = 2 / (stop - start), (start + stop) / (start - stop)
    coefficients = [term(k) for k in range(2 * size + 2)]
    chebyshev = [[Fraction(1)], [shift, scale]]
    while len(chebyshev) < len(coefficients):
        before, last = chebyshev[-2:]
        zero = [Fraction(0)]
        columns = zip(zero + last, last + zero, before + zero * 2, strict=True)
        chebyshev.append([2 * (scale * a + shift * b) - c for a, b, c in columns])
    for each in reversed(chebyshev[size:]):
        weight = coefficients[-1] / each[-1]
        coefficients = [a - weight * b for a, b in zip(coefficients, each, strict=True)][:-1]
    return tuple(map(float, coefficients))
