"""Samplers of counts, for any element's stream. They give whole numbers as float64.

A small mean inverts the distribution with one word. A large one takes Hörmann's transformed
rejection (PTRS and BTRS, both 1993), which accepts over three attempts in four.
"""

import math
from collections.abc import Callable

from dalliance.kernels.elementary import exp, log1p
from dalliance.kernels.expr import (
    F64,
    Expr,
    Operand,
    cast,
    const,
    floor,
    fma,
    loop,
    minimum,
    sqrt,
    where,
)
from dalliance.rng.stream import Stream

MAX_MEAN = 1e15
"""Counts around it are still exact in float64."""

_LARGE = 64  # below this mean, a vector of searches is quicker than rejection
_TERMS_PER_STEP = 4
_STEPS = 40  # the largest word asks for a count of 121


def _search(rng: Stream, first: Expr, ratio: Callable[[Expr], Expr]) -> Expr:
    """Give the least count whose cumulative probability reaches a uniform draw.

    `first` is the probability of 0, and `ratio(k)` that of k over that of k - 1.
    """
    u = fma(cast(rng.bits(), F64), 2.0**-32, 2.0**-33)

    def step(number: Expr, state: list[Expr]) -> list[Expr]:
        count, left, term = state
        for offset in range(1, _TERMS_PER_STEP + 1):
            count = where(left > 0, count + 1, count)
            term = term * ratio(cast(number * _TERMS_PER_STEP + offset, F64))
            left = left - term
        return [count, left, term]

    return loop(_STEPS, [const(0, F64), u - first, first], step, lambda state: ~(state[1] > 0))[0]


def _poisson_mass(count: Expr, mean: Expr) -> tuple[Expr, Expr]:
    """Give e and r of the Poisson probability `exp(e) / sqrt(r)`, free of cancellation.

    It rests on Stirling's series, which is within 1e-8 from a count of 9.
    """
    n = count + 1
    inverse = 1 / n
    rest = inverse * fma(inverse * inverse, 1 / 360, -1 / 12)
    return fma(count, log1p((mean - n) * inverse), n - mean) + rest, n * (2 * math.pi)


def _transformed_rejection(
    rng: Stream,
    mean: Expr,
    hat: tuple[Expr, Expr, Expr],
    log_ratio: Callable[[Expr], tuple[Expr, Expr]],
    small: Expr,
) -> Expr:
    """Draw under the hat (a, b, centre), or give `small` where the mean is not large.

    `log_ratio(k)` gives e and r, and k is accepted with the chance `exp(e) / sqrt(r)` times the
    slope of the transformation.
    """
    a, b, centre = hat
    whole = floor(centre)

    def attempt(stream: Stream) -> tuple[Expr, Expr]:
        u = stream.uniform(F64) - 0.5
        inverse = 1 / (0.5 - abs(u))
        count = whole + floor(fma(fma(a + a, inverse, b), u, centre - whole))
        exponent, square = log_ratio(count)
        height = (1 - stream.uniform(F64)) * sqrt(square)
        return (count >= 0) & (height <= exp(exponent) * fma(a * inverse, inverse, b)), count

    result: Expr = rng.retry(attempt, where(mean < _LARGE, small, whole), only=mean >= _LARGE)
    return result


def poisson(rng: Stream, mean: Operand) -> Expr:
    """Draw from the Poisson distribution with a mean from 0 to 1e15."""
    lam = cast(mean, F64)
    # A first term of 1 ends the search at once.
    small = _search(rng, exp(where(lam < _LARGE, -lam, 0)), lambda k: lam * (1 / k))
    b = fma(sqrt(lam), 2.53, 0.931)
    excess = 1.1239 + 1.1328 / (b - 3.4)

    def log_ratio(count: Expr) -> tuple[Expr, Expr]:
        exponent, square = _poisson_mass(count, lam)
        return exponent, square * (excess * excess)

    return _transformed_rejection(
        rng, lam, (fma(b, 0.02483, -0.059), b, lam + 0.43), log_ratio, small
    )


def binomial(rng: Stream, trials: Operand, probability: Operand) -> Expr:
    """Draw the number of successes in up to 1e15 trials."""
    n, given = cast(trials, F64), cast(probability, F64)
    p = minimum(given, 1 - given)
    mean, odds = n * p, p / (1 - p)
    first = exp(where(mean < _LARGE, n * log1p(-p), 0))
    small = _search(rng, first, lambda k: (n + 1 - k) * (1 / k) * odds)
    spread = sqrt(mean * (1 - p))
    b = fma(spread, 2.53, 1.15)
    excess = (2.83 + 5.1 / b) * spread

    def mass(count: Expr) -> tuple[Expr, Expr]:
        # Up to a factor, it is that of two independent Poisson counts that add up to n.
        hits, misses = _poisson_mass(count, mean), _poisson_mass(n - count, n - mean)
        return hits[0] + misses[0], hits[1] * misses[1]

    top_exponent, top_square = mass(floor((n + 1) * p))

    def log_ratio(count: Expr) -> tuple[Expr, Expr]:
        exponent, square = mass(count)
        exponent = where(count <= n, exponent - top_exponent, -math.inf)
        return exponent, square * (excess * excess / top_square)

    hat = fma(p, 0.01, fma(b, 0.0248, -0.0873)), b, mean + 0.5
    count = _transformed_rejection(rng, mean, hat, log_ratio, small)
    return where(given > 0.5, n - count, count)
