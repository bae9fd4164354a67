"""DALI's rules for the size of a resized picture, and for the part of the input that it shows."""

from typing import Literal, NamedTuple, TypeAlias

from dalliance.kernels.batch import Array
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number

Mode: TypeAlias = Literal["default", "stretch", "not_larger", "not_smaller"]
SizeRounding: TypeAlias = Literal["round", "truncate"]
Pair: TypeAlias = tuple[Number, Number]
"""A number for the height and one for the width."""

_MAX_WIDENING = 10.0  # DALI's limit on how far a size below one pixel widens the interval


class Interval(NamedTuple):
    """What one axis of the output shows of the input."""

    size: Number
    """The output's pixels."""
    start: Number
    """Where the output's first edge lies in the input."""
    length: Number
    """The way from there to its last edge, which is negative for a flip."""

    def keeping_scale(self, fractional: Number) -> "Interval":
        """Widen or narrow it about its centre, so that rounding its size leaves the scale alone."""
        length = self.length * n.minimum(n.divide(self.size, fractional), _MAX_WIDENING)
        return Interval(self.size, self.start + (self.length - length) / 2, length)

    def flipped(self, flips: Number) -> "Interval":
        if not n.varies(flips) and not flips:
            return self
        start = n.where(flips, self.start + self.length, self.start)
        return Interval(self.size, start, n.where(flips, -self.length, self.length))


def axis_pair(name: str, values: Array) -> Pair:
    """Read an argument that has one number for both axes, or one for each."""
    if values.shape not in ((), (1,), (2,)):
        raise ValueError(
            f"{name} must be one number or two, (height, width), not of shape {values.shape}"
        )
    return n.to_float(values.flat[0]), n.to_float(values.flat[-1])


def fractional_size(
    wanted: Pair, extent: Pair, mode: Mode, limit: Pair | None, exact: bool
) -> Pair:
    """Complete and limit the `wanted` size, where 0 is a missing extent. Neither is negative.

    Unless `exact`, a derived extent has DALI's float32 error, which decides how a half rounds.
    """

    def scaled(side: Number, numerator: Number, denominator: Number) -> Number:
        product = side * numerator / denominator
        if exact:
            return product
        return n.where(
            side == denominator, product, n.single(side * n.single(numerator / denominator))
        )

    def completed(axis: int) -> Number:
        size, other = wanted[axis], 1 - axis
        if size == 0:
            keeps = mode == "stretch" or wanted[other] == 0
            size = extent[axis] if keeps else scaled(extent[axis], wanted[other], extent[other])
        return size if limit is None else n.minimum(size, limit[axis])

    if mode in ("default", "stretch"):
        return completed(0), completed(1)
    y, x = (size / side for size, side in zip(wanted, extent, strict=True))
    by_y = (wanted[0] != 0) & ((y > x if mode == "not_smaller" else y < x) | (wanted[1] == 0))
    numerator, denominator = n.where(by_y, *wanted), n.where(by_y, *extent)
    numerator = n.where(numerator == 0, denominator, numerator)
    for most, side in zip(limit, extent, strict=True) if limit else ():
        over = most * denominator < numerator * side
        numerator, denominator = n.where(over, most, numerator), n.where(over, side, denominator)
    return scaled(extent[0], numerator, denominator), scaled(extent[1], numerator, denominator)


def whole_size(fractional: Number, rounding: SizeRounding) -> Number:
    return n.maximum(n.to_int(fractional + 0.5 if rounding == "round" else fractional), 1)
