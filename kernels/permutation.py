"""A keyed permutation that is computed one place at a time, so it is never stored."""

from dalliance.kernels.expr import U64, Expr, cast, loop, maximum, where

_GOLDEN = 0x9E3779B97F4A7C15
_ROUNDS = 64  # each round leaves an item in place with probability 1/2


def splitmix(key: Expr, index: Expr) -> Expr:
    """Return output number `index`, from 0, of SplitMix64 (Steele, Lea and Flood, 2014)."""
    z = key + (cast(index, U64) + 1) * _GOLDEN
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9
    z = (z ^ z >> 27) * 0x94D049BB133111EB
    return z ^ z >> 31


def permute(index: Expr, size: Expr, key: Expr) -> Expr:
    """Map `index` in [0, size) to its place, by swap-or-not (Hoang, Morris and Rogaway, 2012).

    The key is a uint64, and so is the result.
    """
    size = cast(size, U64)

    def swap(number: Expr, state: list[Expr]) -> list[Expr]:
        (place,) = state
        round_key = splitmix(key, number)
        pivot = round_key % size
        partner = where(pivot >= place, pivot, pivot + size) - place
        return [where(splitmix(round_key, maximum(place, partner)) >> 63, partner, place)]

    return loop(_ROUNDS, [cast(index, U64)], swap)[0]
