"""Samplers of counts, for any element's stream. They give whole numbers as float64.

A small mean inverts the distribution with one word. A large one takes Hörmann's transformed
rejection (PTRS and BTRS, both 1993), which accepts over three attempts in four.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

from dalliance.kernels.elementary import exp, log1p
from dalliance.kernels.expr import (
    F64,
    I32,
    I64,
    Expr,
    Operand,
    bitcast,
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
_TERMS_PER_STEP = 6
_STEPS = 22  # the largest word asks for a count of 121

_Hat: TypeAlias = tuple[Expr, Expr, Expr, Callable[[Expr], tuple[Expr, Expr]]]
"""The paper's a, b and centre, and a function that gives e and r for a count. The count is
accepted with the chance `exp(e) / sqrt(r)` times the slope of the transformation."""


def _search(rng: Stream, first: Expr, growth: Callable[[Expr], Expr]) -> Expr:
    """Give the least count whose cumulative probability is above a uniform draw.

    `first` is the probability of 0, and `growth(k) / k` that of k over that of k - 1.
    """
    u = fma(cast(rng.bits(), F64), 2.0**-32, 2.0**-33)

    def step(number: Expr, state: list[Expr]) -> list[Expr]:
        # The term and what is left of the draw are held times k!, which saves all divisions.
        count, left, term = state
        for offset in range(1, _TERMS_PER_STEP + 1):
            k = cast(number * _TERMS_PER_STEP + offset, F64)
            count = count + (bitcast(left, I64) >> 63)
            term = term * growth(k)
            left = fma(left, k, -term)
        return [count + _TERMS_PER_STEP, left, term]

    start = [const(0, I64), u - first, first]
    return cast(cast(loop(_STEPS, start, step, lambda state: state[1] < 0)[0], I32), F64)


def _poisson_mass(count: Expr, mean: Expr) -> tuple[Expr, Expr]:
    """Give e and r of the Poisson probability `exp(e) / sqrt(r)`, free of cancellation.

    It rests on Stirling's series, which is within 1e-8 from a count of 9.
    """
    n = count + 1
    inverse = 1 / n
    rest = inverse * fma(inverse * inverse, 1 / 360, -1 / 12)
    return fma(count, log1p((mean - n) * inverse), n - mean) + rest, n * (2 * math.pi)


def _transformed_rejection(
    rng: Stream, mean: Expr, small: Expr, make_hat: Callable[[Expr], _Hat]
) -> Expr:
    """Draw under the hat for a large mean, and else give `small`."""

    def draw(_: Expr, state: list[Expr]) -> list[Expr]:
        a, b, centre, chance = make_hat(state[0])
        whole = floor(centre)

        def attempt(stream: Stream) -> tuple[Expr, Expr]:
            u = stream.uniform(F64) - 0.5
            inverse = 1 / (0.5 - abs(u))
            count = whole + floor(fma(fma(a + a, inverse, b), u, centre - whole))
            exponent, square = chance(count)
            height = (1 - stream.uniform(F64)) * sqrt(square)
            return (count >= 0) & (height < exp(exponent) * fma(a * inverse, inverse, b)), count

        return [state[0], rng.retry(attempt, whole, only=state[0] >= _LARGE)]

    # A loop of one round at most, so that the hat is not worked out where all means are small.
    return loop(1, [mean, small], draw, lambda state: ~(state[0] >= _LARGE))[1]


def _poisson_hat(mean: Expr) -> _Hat:
    b = fma(sqrt(mean), 2.53, 0.931)
    # In places the paper's hat lies up to 0.26% below the distribution, so it is raised.
    excess = (1.1239 + 1.1328 / (b - 3.4)) * 1.005

    def chance(count: Expr) -> tuple[Expr, Expr]:
        exponent, square = _poisson_mass(count, mean)
        return exponent, square * (excess * excess)

    return fma(b, 0.02483, -0.059), b, mean + 0.43, chance


def poisson(rng: Stream, mean: Operand) -> Expr:
    """Draw from the Poisson distribution with a mean from 0 to 1e15."""
    lam = cast(mean, F64)
    # A first term of 1 ends the search at once.
    small = _search(rng, exp(where(lam < _LARGE, -lam, 0)), lambda _: lam)
    return _transformed_rejection(rng, lam, small, _poisson_hat)


def _binomial_hat(n: Expr, p: Expr, mean: Expr) -> _Hat:
    spread = sqrt(mean * (1 - p))
    b = fma(spread, 2.53, 1.15)
    excess = (2.83 + 5.1 / b) * spread

    def mass(count: Expr) -> tuple[Expr, Expr]:
        # Up to a factor, it is that of two independent Poisson counts that add up to n.
        hits, misses = _poisson_mass(count, mean), _poisson_mass(n - count, n - mean)
        return hits[0] + misses[0], hits[1] * misses[1]

    top_exponent, top_square = mass(floor((n + 1) * p))

    def chance(count: Expr) -> tuple[Expr, Expr]:
        exponent, square = mass(count)
        exponent = where(count <= n, exponent - top_exponent, -math.inf)
        return exponent, square * (excess * excess / top_square)

    return fma(p, 0.01, fma(b, 0.0248, -0.0873)), b, mean + 0.5, chance


def binomial(rng: Stream, trials: Operand, probability: Operand) -> Expr:
    """Draw the number of successes in up to 1e15 trials."""
    n, given = cast(trials, F64), cast(probability, F64)
    p = minimum(given, 1 - given)
    mean, odds = n * p, p / (1 - p)
    first = exp(where(mean < _LARGE, n * log1p(-p), 0))
    small = _search(rng, first, lambda k: (n + 1 - k) * odds)
    count = _transformed_rejection(rng, mean, small, lambda mean: _binomial_hat(n, p, mean))
    return where(given > 0.5, n - count, count)
