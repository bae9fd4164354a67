"""The hyperbolic functions and their inverses, in forms that neither cancel nor overflow."""

import numpy as np

from dalliance.kernels.elementary.exponential import exp_of_sum, expm1, log1p
from dalliance.kernels.elementary.floats import reals
from dalliance.kernels.elementary.series import ln2
from dalliance.kernels.expr import Expr, Operand, copysign, fma, sqrt, where

_LARGE = 2.0**28  # above it, x * x + 1 rounds to x * x in float64


def sinh(x: Operand) -> Expr:
    """Give the hyperbolic sine."""
    (x,) = reals(x)
    t = expm1(abs(x))
    half = exp_of_sum(abs(x), doublings=-1)
    return copysign(where(t < _LARGE, (t + t / (t + 1.0)) * 0.5, half), x)


def cosh(x: Operand) -> Expr:
    """Give the hyperbolic cosine."""
    half = exp_of_sum(abs(reals(x)[0]), doublings=-1)
    return half + 0.25 / half


def tanh(x: Operand) -> Expr:
    """Give the hyperbolic tangent."""
    (x,) = reals(x)
    t = expm1(abs(x) * 2.0)
    far = t > 2.0
    ratio = where(far, 2.0, t) / (t + 2.0)
    return copysign(where(far, 1.0 - ratio, ratio), x)


def _log_of_sum(x: Expr, excess: Expr) -> Expr:
    """Give `log(1 + excess)`, which for a large x is `log(2 x)`."""
    large = x > _LARGE
    value = log1p(where(large, x - 1.0, excess))
    return where(large, value + float(ln2()), value)


def asinh(x: Operand) -> Expr:
    """Give the inverse hyperbolic sine."""
    (x,) = reals(x)
    size = abs(x)
    return copysign(_log_of_sum(size, size + x * x / (sqrt(fma(x, x, 1.0)) + 1.0)), x)


def acosh(x: Operand) -> Expr:
    """Give the inverse hyperbolic cosine."""
    (x,) = reals(x)
    return where(x >= 1.0, _log_of_sum(x, x - 1.0 + sqrt(fma(x, x, -1.0))), np.nan)


def atanh(x: Operand) -> Expr:
    """Give the inverse hyperbolic tangent."""
    (x,) = reals(x)
    size = abs(x)
    return where(size <= 1.0, copysign(log1p((size + size) / (1.0 - size)) * 0.5, x), np.nan)
