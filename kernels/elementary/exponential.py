"""Exponentials and logarithms."""

import math
from fractions import Fraction

import numpy as np

from dalliance.kernels.elementary.floats import decompose, nearest, reals, two_to
from dalliance.kernels.elementary.series import ln2, ln10, parts, series
from dalliance.kernels.expr import F32, I32, Expr, Operand, cast, clamp, const, fma, where


def _exp_term(k: int) -> Fraction:
    return Fraction(1, math.factorial(k + 2))


def _log_term(k: int) -> Fraction:
    return Fraction(2, 2 * k + 3)


def _reduced_exp(x: Expr, tail: Expr | None = None) -> tuple[Expr, Expr]:
    """Give p and the integer k of `exp(x + tail) = (1 + p) * 2**k`."""
    whole, k = nearest(x, float(1 / ln2()))
    high, low = parts(ln2(), x.dtype)
    r = fma(whole, -high, x)
    r = fma(whole, -low, r) if tail is None else r + fma(whole, -low, tail)
    return fma(r * r, series(r, _exp_term, (-0.35, 0.35), (5, 11)), r), k


def exp_of_sum(x: Expr, tail: Expr | None = None, doublings: int = 0) -> Expr:
    """Give `exp(x + tail) * 2**doublings`, where the tail is about x's rounding error."""
    limit = 110.0 if x.dtype == F32 else 760.0  # beyond it, all results are 0 or infinite
    tail = None if tail is None else where(abs(x) < limit, tail, 0.0)
    p, k = _reduced_exp(clamp(x, -limit, limit), tail)
    # Two factors reach subnormal and infinite results, with one rounding.
    half = k >> 1
    result = (p + 1.0) * two_to(half, x.dtype) * two_to(k - half + doublings, x.dtype)
    return where(x == x, result, x)


def exp(x: Operand) -> Expr:
    """Give e to the power x."""
    return exp_of_sum(reals(x)[0])


def expm1(x: Operand) -> Expr:
    """Give `exp(x) - 1`, keeping the digits of a small x."""
    (x,) = reals(x)
    p, k = _reduced_exp(clamp(x, -40.0, 88.9 if x.dtype == F32 else 709.9))
    half = two_to(k - 1, x.dtype)
    return where(abs(x) > 2.0**-60, fma(half, p, half - 0.5) * 2.0, x)


def _reduced_log(x: Expr) -> tuple[Expr, Expr]:
    """Give log(m) and e of `x = m * 2**e`, by log(m) = 2 atanh((m - 1) / (m + 1))."""
    m, exponent = decompose(x)
    f = m - 1.0
    s = f / (m + 1.0)
    z = s * s
    rest = fma(z, series(z, _log_term, (0, 0.0295), (3, 7)), -f)
    return fma(s, rest, f), cast(cast(exponent, I32), x.dtype)


def _plus_multiple(value: Expr, count: Expr, unit: Fraction) -> Expr:
    high, low = parts(unit, value.dtype)
    return fma(count, high, fma(count, low, value))


def with_log_limits(x: Expr, ordinary: Expr) -> Expr:
    """Give `ordinary` for a positive, finite x, and else the logarithm of x."""
    outside = where(x == 0.0, const(-np.inf, x.dtype), np.nan)
    return where(x > 0.0, where(x < np.inf, ordinary, x), outside)


def log(x: Operand) -> Expr:
    """Give the natural logarithm."""
    (x,) = reals(x)
    return with_log_limits(x, _plus_multiple(*_reduced_log(x), ln2()))


def log1p(x: Operand) -> Expr:
    """Give `log(1 + x)`, keeping the digits of a small x."""
    (x,) = reals(x)
    rounded = x + 1.0
    fraction, exponent = _reduced_log(rounded)
    lost = (x - (rounded - 1.0)) / rounded
    result = with_log_limits(rounded, _plus_multiple(fraction + lost, exponent, ln2()))
    return where(rounded == 1.0, x, result)


def log2(x: Operand) -> Expr:
    """Give the logarithm to base 2."""
    (x,) = reals(x)
    fraction, exponent = _reduced_log(x)
    return with_log_limits(x, fma(fraction, float(1 / ln2()), exponent))


def log10(x: Operand) -> Expr:
    """Give the logarithm to base 10."""
    (x,) = reals(x)
    fraction, exponent = _reduced_log(x)
    high, low = parts(ln2() / ln10(), x.dtype)
    rest = fma(fraction, float(1 / ln10()), exponent * low)
    return with_log_limits(x, fma(exponent, high, rest))
