"""Samplers of continuous distributions, for any element's stream.

Parameters may be numbers or traced values, and must be in range. Each rejection loop accepts at
least two attempts in three, so its limit of 64 is reached less than once in 1e30 draws.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from dalliance.kernels.elementary import exp, expm1, log, log1p
from dalliance.kernels.expr import (
    F32,
    F64,
    Expr,
    Operand,
    cast,
    clamp,
    fma,
    maximum,
    minimum,
    polynomial,
    sqrt,
    where,
)
from dalliance.rng.stream import Stream

# log(1 + t) - t + t**2 / 2 - t**3 / 3, divided by t**4.
_LOG_REST = [(-1) ** (k + 1) / (k + 4) for k in range(8)]


def _limits(dtype: DTypeLike) -> np.finfo[Any]:
    return np.finfo(F64 if np.dtype(dtype) == F64 else F32)


def exponential(rng: Stream, dtype: DTypeLike = F32) -> Expr:
    """Draw from the exponential distribution of mean 1: at most 22.9, or 37.5 in float64."""
    if np.dtype(dtype) == F64:
        return 0.0 - log(rng.uniform(F64) + 2.0**-54)
    return 0.0 - log(fma(cast(rng.bits(), F32), 2.0**-32, 2.0**-33))


def _marsaglia_tsang(rng: Stream, alpha: Expr, dtype: DTypeLike) -> Expr:
    """Draw a gamma variate of shape alpha, or of alpha + 1 if that is below 1 (ACM TOMS, 2000)."""
    shape = where(alpha < 1, alpha + 1, alpha)
    d, c = cast(shape - 1 / 3, dtype), cast(1 / (3 * sqrt(shape - 1 / 3)), dtype)

    def attempt(stream: Stream) -> tuple[Expr, Expr]:
        z = stream.normal(dtype)
        t = c * z
        # The paper's test, z*z/2 + d (1 - v + log v) for v = (1 + t)**3, cancels for a large d.
        near = abs(t) < 1 / 16
        series = t * t * polynomial(t, _LOG_REST) * (z * z) * (1 / 3)
        direct = d * (log1p(t) - t * polynomial(t, (1, -1 / 2, 1 / 3))) * 3
        accepted = (t > -1) & (stream.uniform(dtype) < exp(where(near, series, direct)))
        root = 1 + t
        value = where(near, fma(d, t * polynomial(t, (3, 3, 1)), d), d * (root * root * root))
        return accepted, value

    result: Expr = rng.retry(attempt, d)
    return result


def gamma(rng: Stream, alpha: Operand, scale: Operand = 1.0, dtype: DTypeLike = F32) -> Expr:
    """Draw from a gamma distribution, within the positive normal numbers of the dtype."""
    alpha, limits = cast(alpha, F64), _limits(dtype)
    base = _marsaglia_tsang(rng, alpha, dtype)
    # G(alpha) = G(alpha + 1) U**(1 / alpha). In two halves, a large scale keeps it from underflow.
    rate = cast(where(alpha < 1, minimum(0.5 / alpha, limits.max), 0), dtype)
    half = exp(-exponential(rng, dtype) * rate)
    return clamp(base * half * (cast(scale, dtype) * half), limits.smallest_normal, limits.max)


def beta(rng: Stream, alpha: Operand, beta: Operand, dtype: DTypeLike = F32) -> Expr:
    """Draw from a beta distribution, as `X / (X + Y)` of two gamma variates."""
    shapes = cast(alpha, F64), cast(beta, F64)
    least = minimum(*shapes)
    x, y = (_marsaglia_tsang(rng, shape, dtype) * 0.5 for shape in shapes)
    # For small shapes both variates would underflow, so only their factors' ratio is formed.
    x_loss, y_loss = (
        exponential(rng, dtype) * cast(where(shape < 1, least / shape, 0), dtype)
        for shape in shapes
    )
    steepness = cast(minimum(1 / least, _limits(dtype).max), dtype)
    ratio = exp(-abs(x_loss - y_loss) * steepness)
    x, y = where(x_loss > y_loss, x * ratio, x), where(x_loss > y_loss, y, y * ratio)
    # The smaller share is the one that has digits to lose.
    share = minimum(x, y) / (x + y)
    return where(x < y, share, 1 - share)


def truncated_normal(
    rng: Stream, mean: Operand, stddev: Operand, low: Operand, high: Operand, dtype: DTypeLike = F32
) -> Expr:
    """Draw from a normal distribution that is cut to [low, high], however far out that is.

    A wide range around the mean rejects normal draws. Any other is covered by an exponential
    distribution that falls from the bound nearer to the mean (after Robert, 1995).
    """
    mean, stddev, low, high = (cast(each, F64) for each in (mean, stddev, low, high))
    mirrored = high - mean < mean - low
    start = where(mirrored, mean - high, low - mean) / stddev
    width = (high - low) / stddev
    central = (start < -0.5) & (width > 2.5)
    peak = minimum(width * 0.5, 2 / (sqrt(start * start + 4) + start))
    rate = maximum(start + peak, 2.0**-30 / width)  # nearly flat, where it would be flat
    mass, unit = cast(expm1(-rate * width), dtype), cast(1 / rate, dtype)
    edge, step = where(mirrored, high, low), where(mirrored, -stddev, stddev) / rate

    def from_normal(stream: Stream) -> tuple[Expr, Expr]:
        value = fma(stream.normal(dtype), stddev, mean)
        return (low <= value) & (value <= high), value

    def from_exponential(stream: Stream) -> tuple[Expr, Expr]:
        distance = -log1p(stream.uniform(dtype) * mass)
        miss = distance * unit - cast(peak, dtype)
        return stream.uniform(dtype) < exp(miss * miss * -0.5), fma(distance, step, edge)

    value = rng.retry(from_normal, mean, only=central & (stddev > 0))
    value = rng.retry(from_exponential, value, only=~central & (stddev > 0))
    return cast(clamp(value, low, high), dtype)
