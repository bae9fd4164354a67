"""Operators that put their input on a larger canvas."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dalliance.augment.geometry.base import Geometric, Picture, axis_map
from dalliance.augment.geometry.regions import copy_region, fill_region
from dalliance.augment.tensors.axes import named, numbered
from dalliance.kernels.batch import MAX_SAMPLE_SIZE, Array, Batch, Extent, as_extent, largest
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.roles import Mask


@dataclass(frozen=True)
class Canvas:
    height: Extent
    width: Extent
    top: Extent = 0
    left: Extent = 0


class _Enlarging(Geometric[Canvas]):
    @property
    def drops_boxes(self) -> bool:
        return False

    def mapping(self, ctx: Context, picture: Picture, plan: Canvas) -> Array:
        return axis_map(1, 1, plan.left, plan.top)

    def move(self, ctx: Context, picture: Picture, plan: Canvas) -> Batch:
        fill = picture.fill(ctx.arg("fill_value"))
        output = picture.output(ctx, plan.height, plan.width)
        fill_region(ctx, output, [0] * output.ndim, output.extents, fill, picture.layout.find("C"))
        corner = [{"H": plan.top, "W": plan.left, "C": 0}[axis] for axis in picture.layout]
        copy_region(ctx, output, corner, picture.batch)
        return output


class Paste(_Enlarging, kind="paste"):
    """Put a picture on a larger canvas, as the zoom-out of detection recipes does.

    Given `[image, mask, boxes]`, it moves them together.

    Args:
        ratio: The canvas's size over the picture's, at least 1. Sizes are rounded down.
        fill_value: The canvas's value, or one for each channel.
        paste_x, paste_y: Where the picture lies, from 0 (left, top) to 1 (right, bottom).
        min_canvas_size: The least height and width of the canvas, in pixels.
        n_channels: Not needed, as the picture tells it.
    """

    ratio: Arg = arg(min=1, max=MAX_SAMPLE_SIZE, scalar=True)
    fill_value: Arg = arg(finite=False)
    paste_x: Arg = arg(0.5, min=0, max=1, scalar=True)
    paste_y: Arg = arg(0.5, min=0, max=1, scalar=True)
    min_canvas_size: Arg = arg(0.0, min=0, max=MAX_SAMPLE_SIZE, scalar=True)
    n_channels: int = 3

    def plan(self, ctx: Context, picture: Picture) -> Canvas:
        least = ctx.arg("min_canvas_size").astype(np.int64)
        sizes, corner = [], []
        for side, name in ((picture.height, "paste_y"), (picture.width, "paste_x")):
            size = np.maximum(np.maximum(_floor_product(ctx.arg("ratio"), side), least), side)
            sizes.append(as_extent(size))
            corner.append(np.minimum(_floor_product(ctx.arg(name), size - side), size - side))
        return Canvas(*sizes, *corner)


def _floor_product(factor: Array, extent: Extent) -> Array:
    """Multiply in float32, as DALI does, so that both round alike."""
    return np.multiply(factor, extent, dtype=np.float32).astype(np.int64)


class Pad(_Enlarging, kind="pad"):
    """Pad tensors at the end of their axes, by default to the largest sample of the batch.

    That default depends on the batch, and runs after the threads' work; a `shape` does neither.
    Given `[image, mask, boxes]`, it pads the image and mask, and keeps the boxes in place. Boxes
    or labels without a picture are padded as tensors, which makes a dense batch of them.

    Args:
        fill_value: The value of the new elements.
        shape: The least extent of each padded axis, or one for all. A constant -1 stands for the
            batch's largest.
        align: Round each padded extent, or all, up to a multiple of this. With `shape=1`, nothing
            else is added.
        axes: The axes to pad; by default all.
        axis_names: Instead of `axes`, their letters in the layout, such as "HW".
    """

    fill_value: Arg = arg(0.0, finite=False, scalar=True)
    shape: Arg = arg(None, min=-1, max=MAX_SAMPLE_SIZE, integer=True)
    align: Arg = arg(None, min=1, max=MAX_SAMPLE_SIZE, integer=True)
    axes: tuple[int, ...] = ()
    axis_names: str = ""

    by_channels = False

    def validate(self) -> None:
        if self.axes and self.axis_names:
            raise ValueError("give axes or axis_names, not both")
        constant = isinstance(self.shape, np.ndarray)
        vars(self)["mixes_samples"] = self.shape is None or (constant and (self.shape < 0).any())

    def _for_axes(self, ctx: Context, name: str, default: int, count: int) -> Array:
        given = np.array([default]) if getattr(self, name) is None else ctx.arg(name)
        if given[0].size not in (1, count):
            raise ValueError(
                f"{name} must have one value, or one for each of the {count} padded axes, not "
                f"{given[0].size}; choose the axes with axes or axis_names"
            )
        values: Array = given.reshape(len(given), -1).astype(np.int64) + np.zeros(count, np.int64)
        return values.T

    def _padded(self, ctx: Context, batch: Batch, layout: str) -> list[Extent]:
        axes = numbered(self.axes or range(batch.ndim), batch.ndim)
        axes = named(self.axis_names, layout) if self.axis_names else axes
        shape = self._for_axes(ctx, "shape", -1, len(axes))
        align = self._for_axes(ctx, "align", 1, len(axes))
        if not self.mixes_samples and (shape < 0).any():
            raise ValueError("shape may hold -1 only where it is a constant, not a node")
        extents = list(batch.extents)
        for axis, least, step in zip(axes, shape, align, strict=True):
            least = np.where(least < 0, largest(extents[axis]), least)
            extents[axis] = as_extent(-(-np.maximum(extents[axis], least) // step) * step)
        return extents

    def plan(self, ctx: Context, picture: Picture) -> Canvas:
        sides = dict(
            zip(picture.layout, self._padded(ctx, picture.batch, picture.layout), strict=True)
        )
        if np.any(sides.get("C", 1) != picture.channels):
            raise ValueError('with masks or boxes, channels cannot be padded; give axis_names="HW"')
        return Canvas(sides["H"], sides["W"])

    def run(self, ctx: Context, *inputs: Batch) -> Batch | Sequence[Batch]:
        marks = [each.role for each in inputs if each.role is not None]
        has_picture = len(marks) < len(inputs) or any(isinstance(role, Mask) for role in marks)
        if marks and has_picture and len(inputs) > 1:
            return super().run(ctx, *inputs)
        outputs = []
        for index, batch in enumerate(inputs):
            fill, layout, role = ctx.arg("fill_value")[:, None], batch.layout, None
            if isinstance(batch.role, Mask):
                layout, role = layout or "HW" * (batch.ndim == 2), batch.role
                fill = self.lone_role(role).fill_for(batch.dtype)
            output = ctx.output(self._padded(ctx, batch, layout), batch.dtype, batch.layout, index)
            output.role = role
            fill_region(ctx, output, [0] * batch.ndim, output.extents, fill)
            copy_region(ctx, output, [0] * batch.ndim, batch)
            outputs.append(output)
        return outputs
