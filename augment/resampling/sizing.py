"""DALI's rules for the size of a resized picture, and for the part of the input that it shows."""

import math
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.sample import Shape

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

    def keeping_scale(self, fractional: Number, anchor: Number = 0.5) -> "Interval":
        """Widen or narrow it about a point, so that rounding its size leaves the scale alone."""
        length = self.length * n.minimum(n.divide(self.size, fractional), _MAX_WIDENING)
        return Interval(self.size, self.start + (self.length - length) * anchor, length)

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


def per_axis(name: str, values: Array, count: int) -> Shape:
    """Read an argument that has one number for all of `count` axes, or one for each."""
    if count == 2:
        return axis_pair(name, values)
    if values.shape not in ((), (1,), (count,)):
        raise ValueError(
            f"{name} must be one number, or one for each of the {count} axes, not of shape "
            f"{values.shape}"
        )
    return tuple(n.to_float(values.flat[axis % values.size]) for axis in range(count))


def check_sides(name: str, values: object) -> None:
    """Refuse a constant that is neither for a picture's axes nor for a volume's."""
    if isinstance(values, np.ndarray) and values.shape != (3,):
        axis_pair(name, values)


def _root(value: Number, degree: int) -> Number:
    """Give `value ** (1 / degree)` from square roots, one for each binary digit of the power."""
    result, rest = 1.0, 1
    for _ in range(52):
        value, rest = n.sqrt(value), 2 * rest
        if rest >= degree:
            result, rest = result * value, rest - degree
        if rest == 0:
            break
    return result


def fractional_size(
    wanted: Shape, extent: Shape, mode: Mode, limit: Shape | None, exact: bool
) -> Shape:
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
        size = wanted[axis]
        if size == 0:
            pairs = zip(wanted, extent, strict=True)
            given = [] if mode == "stretch" else [pair for pair in pairs if pair[0] != 0]
            if len(given) > 1:  # the geometric mean of their scales
                product = math.prod(n.single(own / side) for own, side in given)
                size = n.single(extent[axis] * _root(product, len(given)))
            else:
                size = scaled(extent[axis], *given[0]) if given else extent[axis]
        return size if limit is None else n.minimum(size, limit[axis])

    if mode in ("default", "stretch"):
        return tuple(map(completed, range(len(wanted))))
    numerator, denominator = wanted[0], extent[0]
    for size, side in zip(wanted[1:], extent[1:], strict=True):
        best, own = numerator / denominator, size / side
        stays = (numerator != 0) & (
            (best > own if mode == "not_smaller" else best < own) | (size == 0)
        )
        numerator, denominator = n.where(stays, numerator, size), n.where(stays, denominator, side)
    numerator = n.where(numerator == 0, denominator, numerator)
    for most, side in zip(limit, extent, strict=True) if limit else ():
        over = most * denominator < numerator * side
        numerator, denominator = n.where(over, most, numerator), n.where(over, side, denominator)
    return tuple(scaled(side, numerator, denominator) for side in extent)


def whole_size(fractional: Number, rounding: str) -> Number:
    fractional = n.ceil(fractional) if rounding == "ceil" else fractional
    return n.maximum(n.to_int(fractional + 0.5 if rounding == "round" else fractional), 1)
