"""DALI's rules for the size of a resized picture, and for the part of the input that it shows.

Arrays here have a row for the height and one for the width, and a column for each sample, or one
column for all.
"""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from dalliance.kernels.batch import Array, Extent

Mode: TypeAlias = Literal["default", "stretch", "not_larger", "not_smaller"]
SizeRounding: TypeAlias = Literal["round", "truncate"]

_MAX_WIDENING = 10.0  # DALI's limit on how far a size below one pixel widens the box


class Box(NamedTuple):
    """The output's size, where its first edge lies in the input, and the way to its last edge."""

    size: Array
    start: Array
    length: Array


def both_axes(y: Extent, x: Extent) -> Array:
    """Stack two numbers, or arrays of one for each sample, as float64."""
    result = np.empty((2, max(getattr(y, "size", 1), getattr(x, "size", 1))))
    result[0], result[1] = y, x
    return result


def axis_pairs(name: str, values: Array) -> Array:
    """Read an argument, as `Context.arg` gives it, that has a number for both axes or for each."""
    if values.shape[1:] not in ((), (1,), (2,)):
        raise ValueError(
            f"{name} must be one number or two, (height, width), not of shape {values.shape[1:]}"
        )
    columns = values.reshape(len(values), -1)
    return both_axes(columns[:, 0], columns[:, -1])


def fractional_size(
    wanted: Array, extent: Array, mode: Mode, limit: Array | None, exact: bool
) -> Array:
    """Complete and limit the `wanted` size, where 0 is a missing extent. Neither is negative.

    Unless `exact`, a derived extent has DALI's float32 error, which decides how a half rounds.
    """

    def scaled(numerator: Any, denominator: Any) -> Array:
        product: Array = extent * numerator / denominator
        if exact:
            return product
        single = (extent * np.float32(numerator / denominator)).astype(np.float32)
        return np.where(extent == denominator, product, single)

    given = wanted != 0
    if mode in ("default", "stretch"):
        if not given.all():
            derived = extent if mode == "stretch" else scaled(wanted[::-1], extent[::-1])
            wanted = np.where(given, wanted, np.where(given[::-1], derived, extent))
        return wanted if limit is None else np.minimum(wanted, limit)
    scales = wanted / extent
    prefers_y = scales[0] > scales[1] if mode == "not_smaller" else scales[0] < scales[1]
    by_y = given[0] & (prefers_y | ~given[1])
    numerator, denominator = (np.where(by_y, each[0], each[1]) for each in (wanted, extent))
    numerator = np.where(numerator == 0, denominator, numerator)
    if limit is not None:
        for most, whole in zip(limit, extent, strict=True):
            over = most * denominator < numerator * whole
            numerator, denominator = (
                np.where(over, most, numerator),
                np.where(over, whole, denominator),
            )
    return scaled(numerator, denominator)


def whole_size(fractional: Array, rounding: SizeRounding) -> Array:
    return np.maximum(np.floor(fractional + 0.5 if rounding == "round" else fractional), 1.0)


def keeping_scale(box: Box, fractional: Array) -> Box:
    """Widen or narrow a box about its centre, so that rounding its size leaves the scale alone."""
    length = box.length * np.minimum(box.size / fractional, _MAX_WIDENING)
    return Box(box.size, box.start + (box.length - length) / 2, length)


def flipped(box: Box, flips: Array) -> Box:
    start = np.where(flips, box.start + box.length, box.start)
    return Box(box.size, start, np.where(flips, -box.length, box.length))
