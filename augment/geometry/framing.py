"""Puts a picture into a rectangle of a canvas: cut where it overhangs, and with the rest filled.

Nothing here records a guard on a size, so a step may frame several pictures in one variant.
"""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np

from dalliance.augment.geometry.picture import Picture
from dalliance.augment.resampling.sizing import axis_pair
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import Expr, minimum
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import MAX_LANES, Number
from dalliance.pipeline.operators.context import Context, Region
from dalliance.pipeline.operators.roles import Instances
from dalliance.pipeline.operators.sample import Sample


class Planes(NamedTuple):
    """A picture or a stack of masks. Unlike `Picture`, it leaves a stack's count free to vary."""

    sample: Sample
    planes: Number
    height: Number
    width: Number
    lanes: int

    @classmethod
    def of(cls, x: Sample) -> Planes:
        if isinstance(x.role, Instances):
            return cls(x, x.shape[0], x.shape[1], x.shape[2], 1)
        picture = Picture(x)
        return cls(x, picture.planes, picture.height, picture.width, picture.lanes)

    def window(self, name: str, top: Number, left: Number) -> dict[str, Number]:
        """Return the values that `_row_start` needs, for a window with this corner."""
        stride = self.width * self.lanes
        values = {"start": top * stride + left * self.lanes, "stride": stride}
        values["plane"] = self.height * stride
        return {name: self.sample} | {f"{name}_{key}": value for key, value in values.items()}


def _row_start(kernel: Kernel, name: str, height: Expr) -> Expr:
    start, stride, plane = (kernel.scalar(f"{name}_{key}") for key in ("start", "stride", "plane"))
    return start + kernel.row // height * plane + kernel.row % height * stride


@functools.cache
def _copy_kernel(dtype: DType) -> Kernel:
    kernel = Kernel("copy_rectangle")
    kernel.prefetches = True
    height = kernel.scalar("height")
    source, target = (_row_start(kernel, name, height) for name in ("source", "target"))
    value = kernel.buffer("source", dtype)[source + kernel.column]
    kernel.buffer("target", dtype)[target + kernel.column] = value
    return kernel


@functools.cache
def _fill_kernel(dtype: DType, lanes: int) -> Kernel:
    """A column is a pixel of `lanes` channels, or with no `lanes` one element."""
    kernel = Kernel("fill_rectangle")
    height, values = kernel.scalar("height"), kernel.buffer("values", dtype)
    if lanes:
        pixel = values.load(minimum(kernel.row // height * lanes, values.size - lanes), lanes)
    else:
        pixel = [values[kernel.column % values.size]]
    start = _row_start(kernel, "target", height) + kernel.column * len(pixel)
    kernel.buffer("target", dtype).store(start, pixel)
    return kernel


def put_in_frame(
    ctx: Context,
    source: Planes,
    target: Planes,
    frame: Region,
    corner: tuple[Number, Number],
    fill: list[Number],
) -> None:
    """Write all of `frame`, with the source's (top, left) at the target's `corner`.

    `fill` has one value, or one for each channel. Both pictures have the same planes and lanes.
    """
    bottom, right = frame.top + frame.height, frame.left + frame.width
    y0, y1 = (n.clamp(corner[0] + at, frame.top, bottom) for at in (0, source.height))
    x0, x1 = (n.clamp(corner[1] + at, frame.left, right) for at in (0, source.width))
    dtype = target.sample.dtype
    given = source.window("source", y0 - corner[0], x0 - corner[1])
    given |= target.window("target", y0, x0) | {"height": y1 - y0}
    ctx.launch(_copy_kernel(dtype), source.planes * (y1 - y0), (x1 - x0) * source.lanes, **given)

    fill = fill[:1] if all(value is fill[0] for value in fill) else fill
    lanes = 1 if len(fill) == 1 else target.lanes if target.lanes <= MAX_LANES else 0
    values = ctx.tensor(list(map(n.to_float, fill)), dtype)
    for top, left, height, width in (
        (frame.top, frame.left, y0 - frame.top, frame.width),
        (y0, frame.left, y1 - y0, x0 - frame.left),
        (y0, x1, y1 - y0, right - x1),
        (y1, frame.left, bottom - y1, frame.width),
    ):
        given = target.window("target", top, left) | {"height": height, "values": values}
        rows = n.where(width > 0, source.planes * height, 0)
        ctx.launch(
            _fill_kernel(dtype, lanes), rows, width * (target.lanes // (lanes or 1)), **given
        )


def framed(
    ctx: Context, picture: Picture, size: tuple[Number, Number], corner: tuple[Number, Number]
) -> Sample:
    """Return a picture's output: a canvas of the step's `fill_value`, with the picture on it."""
    fill, output = picture.fill(ctx.arg("fill_value")), picture.output(ctx, *size)
    source = Planes.of(picture.sample)
    if picture.channels:
        target = source._replace(sample=output, height=size[0], width=size[1])
        put_in_frame(ctx, source, target, Region(0, 0, *size), corner, fill)
    return output


def check_constant_size(size: Any, name: str = "size") -> None:
    """Check the shape of an argument that is one number or (height, width), unless it is a node."""
    if isinstance(size, np.ndarray):
        axis_pair(name, size)


def whole_pair(ctx: Context, name: str = "size") -> tuple[Number, Number]:
    """Read such an argument as two integers."""
    height, width = axis_pair(name, ctx.arg(name))
    return n.to_int(height), n.to_int(width)
