"""Copies a picture into a larger one, so that a filter's taps need no test for the edge."""

from __future__ import annotations

import functools
from typing import NamedTuple

from dalliance.augment.geometry.picture import Picture
from dalliance.augment.tensors.borders import bordered
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import F64, Expr, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample


class Margins(NamedTuple):
    """The pixels to add on each side."""

    top: Number
    bottom: Number
    left: Number
    right: Number

    @classmethod
    def around(cls, height: Number, width: Number) -> Margins:
        """Return what a centred window with odd sides needs."""
        return cls(height // 2, height // 2, width // 2, width // 2)


def _filled(kernel: Kernel, value: Expr, place: Expr, size: Expr, policy: str) -> Expr:
    if policy != "pad":
        return value
    fill = kernel.scalar("fill", F64).astype(value.dtype)
    return where((place >= 0) & (place < size), value, fill)


@functools.cache
def _rows_kernel(source_type: DType, dtype: DType, policy: str) -> Kernel:
    """Fill the middle of every row, also of those above and below the picture."""
    kernel = Kernel("pad_rows")
    height, rows, top, pitch, margin = map(
        kernel.scalar, ("height", "rows", "top", "pitch", "margin")
    )
    plane, y = kernel.row // rows, kernel.row % rows - top
    line = plane * height + bordered(policy, y, height)
    value = kernel.buffer("source", source_type)[line * kernel.columns + kernel.column]
    value = _filled(kernel, value, y, height, policy)
    kernel.buffer("target", dtype)[kernel.row * pitch + margin + kernel.column] = value
    return kernel


@functools.cache
def _sides_kernel(source_type: DType, dtype: DType, policy: str) -> Kernel:
    """Fill the margins from the middles. A row of the grid walks down one column of elements."""
    kernel = Kernel("pad_sides", vectorize=False)
    width, lanes, left, pitch = map(kernel.scalar, ("width", "lanes", "left", "pitch"))
    place = where(kernel.row < left * lanes, kernel.row, kernel.row + width * lanes)
    x = place // lanes - left
    origin = (bordered(policy, x, width) + left) * lanes + place % lanes
    value = kernel.buffer("middle", dtype)[kernel.column * pitch + origin]
    if policy == "pad":
        value = kernel.scalar("fill", F64).astype(source_type).astype(dtype)
    kernel.buffer("target", dtype)[kernel.column * pitch + place] = value
    return kernel


def padded(
    ctx: Context,
    picture: Picture,
    margins: Margins,
    policy: str,
    fill: Number = 0,
    dtype: DType | None = None,
) -> Sample:
    """Return (planes, rows, elements of a row). The policies are `slice`'s.

    The picture must not be empty.
    """
    source, planes, lanes = picture.sample, picture.planes, picture.lanes
    rows = picture.height + margins.top + margins.bottom
    pitch = (picture.width + margins.left + margins.right) * lanes
    target = ctx.empty((planes, rows, pitch), source.dtype if dtype is None else dtype)
    form = source.dtype, target.dtype, policy
    values = {"height": picture.height, "width": picture.width, "lanes": lanes, "fill": fill}
    values |= {"rows": rows, "pitch": pitch, "top": margins.top, "left": margins.left}
    values |= {"source": source, "middle": target, "target": target}
    length, sides = picture.width * lanes, (margins.left + margins.right) * lanes
    ctx.launch(_rows_kernel(*form), planes * rows, length, margin=margins.left * lanes, **values)
    ctx.launch(_sides_kernel(*form), sides, planes * rows, **values)
    return target


def window_corner(kernel: Kernel) -> tuple[Expr, Expr]:
    """Give the index in a padded picture where a cell's window starts, and the step to a next row.

    The grid has the output's rows and elements. The launch takes `**window_values(...)`.
    """
    height, rows, pitch = map(kernel.scalar, ("height", "rows", "pitch"))
    return (kernel.row // height * rows + kernel.row % height) * pitch + kernel.column, pitch


def window_values(picture: Picture, source: Sample) -> dict[str, Number]:
    _, rows, pitch = source.shape
    return {"source": source, "height": picture.height, "rows": rows, "pitch": pitch}
