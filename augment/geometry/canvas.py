"""Operators that put their input on a larger canvas."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dalliance.augment.geometry.base import Affine, Geometric, Picture
from dalliance.augment.geometry.extension import extend
from dalliance.augment.geometry.framing import Planes, put_in_frame
from dalliance.augment.geometry.interpolation import BorderMode
from dalliance.augment.tensors.axes import axes_argument, named, numbered
from dalliance.augment.tensors.borders import copy_with_border
from dalliance.augment.tensors.strided import copy_window
from dalliance.augment.volumes.volume import Volume
from dalliance.kernels.batch import MAX_SAMPLE_SIZE, Batch, DType
from dalliance.kernels.expr import F64
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import MAX_LANES, Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context, Region
from dalliance.pipeline.operators.layout import Frames
from dalliance.pipeline.operators.node import DataNode
from dalliance.pipeline.operators.roles import Mask
from dalliance.pipeline.operators.sample import Sample

_SMALL_CANVAS = 1 << 16
"""Up to this many elements, filling a whole canvas is quicker than filling its four margins."""


@dataclass(frozen=True)
class Canvas:
    height: Number
    width: Number
    top: Number = 0
    left: Number = 0
    layers: tuple[tuple[str, Number], ...] = ()
    """The extents of a volume's depth and a clip's frames, by their letters."""


@functools.cache
def _fill_kernel(dtype: DType, lanes: int) -> Kernel:
    """A row is a plane, and a column is a pixel of `lanes` channels, or else one element."""
    kernel = Kernel("fill")
    values = kernel.buffer("values", F64)
    pixel = (
        values.load(kernel.row * lanes, lanes) if lanes else [values[kernel.column % values.size]]
    )
    kernel.buffer("target", dtype).store(
        (kernel.row * kernel.columns + kernel.column) * len(pixel), pixel
    )
    return kernel


def _fill(ctx: Context, target: Sample, values: list[Number], planes: int = 1) -> None:
    """Set all of a sample. With several values, its channels are planes or else interleaved."""
    if all(value is values[0] for value in values):
        values, planes = values[:1], 1
    lanes = len(values) // planes
    lanes = lanes if lanes <= MAX_LANES else 0
    given = {"values": ctx.tensor(values, F64), "target": target}
    ctx.launch(
        _fill_kernel(target.dtype, lanes), planes, target.size // (planes * lanes or 1), **given
    )


class _Enlarging(Geometric[Canvas]):
    border_mode: BorderMode = "constant"

    @property
    def drops_boxes(self) -> bool:
        return False

    def mapping(self, ctx: Context, picture: Picture, plan: Canvas) -> list[Affine]:
        return [Affine(x0=plan.left, y0=plan.top)]

    def move(self, ctx: Context, picture: Picture, plan: Canvas) -> Sample:
        output = picture.output(ctx, plan.height, plan.width)
        if self.border_mode != "constant":
            extend(ctx, picture, output, plan.top, plan.left, self.border_mode)
        elif picture.channels:
            fill = picture.fill(np.array(ctx.arg("fill_value"), object))
            if output.size > _SMALL_CANVAS:
                source, frame = Planes.of(picture.sample), Region(0, 0, plan.height, plan.width)
                target = source._replace(sample=output, height=plan.height, width=plan.width)
                put_in_frame(ctx, source, target, frame, (plan.top, plan.left), fill)
                return output
            _fill(ctx, output, fill, picture.planes)
            corner = picture.by_axis(plan.top, plan.left, 0)
            copy_window(ctx, picture.sample, output, picture.sample.shape, target_start=corner)
        return output


class Paste(_Enlarging, kind="paste"):
    """Put a picture on a larger canvas, as the zoom-out of detection recipes does.

    Given `[image, mask, boxes]`, it moves them together.

    Args:
        ratio: The canvas's size over the picture's, at least 1. Sizes are rounded down.
        fill_value: The canvas's value, or one for each channel. A constant border needs it.
        border_mode: "constant" gives `fill_value`. "replicate", "reflect", "reflect_101" and "wrap"
            continue a picture and its masks as in `warp_affine`.
        paste_x, paste_y: Where the picture lies, from 0 (left, top) to 1 (right, bottom).
        min_canvas_size: The least height and width of the canvas, in pixels.
        n_channels: Not needed, as the picture tells it.
    """

    ratio: Arg = arg(min=1, max=MAX_SAMPLE_SIZE, scalar=True)
    fill_value: Arg = arg(None, finite=False)
    paste_x: Arg = arg(0.5, min=0, max=1, scalar=True)
    paste_y: Arg = arg(0.5, min=0, max=1, scalar=True)
    min_canvas_size: Arg = arg(0.0, min=0, max=MAX_SAMPLE_SIZE, scalar=True)
    n_channels: int = 3

    def validate(self) -> None:
        if (self.fill_value is None) == (self.border_mode == "constant"):
            raise TypeError("give either fill_value, or a border_mode that is not constant")

    def plan(self, ctx: Context, picture: Picture) -> Canvas:
        least = n.to_int(ctx.arg("min_canvas_size"))
        sizes, corner = [], []
        for side, name in ((picture.height, "paste_y"), (picture.width, "paste_x")):
            size = n.maximum(n.maximum(_floor_product(ctx.arg("ratio"), side), least), side)
            sizes.append(size)
            corner.append(n.minimum(_floor_product(ctx.arg(name), size - side), size - side))
        return Canvas(*sizes, *corner)


def _floor_product(factor: Number, extent: Number) -> Number:
    """Multiply in float32, as DALI does, so that both round alike."""
    return n.to_int(n.single(n.single(factor) * n.single(extent)))


class Pad(_Enlarging, kind="pad"):
    """Pad tensors at the end of their axes, by default to the largest sample of the batch.

    That default depends on the batch, and runs after the threads' work; a `shape` does neither.
    Given `[image, mask, boxes]`, it pads the image and mask, and keeps the boxes in place. Boxes
    or labels without a picture are padded as tensors, which makes a dense batch of them.

    Args:
        fill_value: The value of the new elements.
        border_mode: "constant" gives `fill_value`. "replicate", "reflect", "reflect_101" and "wrap"
            continue a picture and its masks as in `warp_affine`.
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
    axes: Arg = arg((), integer=True)
    axis_names: str = ""

    frames = Frames.WHOLE
    takes_volumes = True

    def validate(self) -> None:
        if self.axis_names and (isinstance(self.axes, DataNode) or self.axes.size):
            raise ValueError("give axes or axis_names, not both")
        constant = isinstance(self.shape, np.ndarray)
        vars(self)["mixes_samples"] = self.shape is None or (constant and (self.shape < 0).any())

    def _for_axes(self, ctx: Context, name: str, default: int, count: int) -> list[Number]:
        values = (
            [default] if getattr(self, name) is None else list(map(n.to_int, ctx.arg(name).flat))
        )
        if len(values) not in (1, count):
            raise ValueError(
                f"{name} must have one value, or one for each of the {count} padded axes, not "
                f"{len(values)}; choose the axes with axes or axis_names"
            )
        return values * count if len(values) == 1 else values

    def _padded(self, ctx: Context, x: Sample, layout: str) -> list[Number]:
        axes = numbered(axes_argument(ctx) or range(x.ndim), x.ndim)
        axes = named(self.axis_names, layout) if self.axis_names else axes
        wanted = self._for_axes(ctx, "shape", -1, len(axes))
        align = self._for_axes(ctx, "align", 1, len(axes))
        if not self.mixes_samples and any(least < 0 for least in wanted):
            raise ValueError("shape may hold -1 only where it is a constant, not a node")
        shape = list(x.shape)
        largest = ctx.values(ctx.across(_largest_shape, x)) if self.mixes_samples else shape
        for axis, least, step in zip(axes, wanted, align, strict=True):
            least = n.where(least < 0, largest[axis], least)
            shape[axis] = -(-n.maximum(shape[axis], least) // step) * step
        return shape

    def plan(self, ctx: Context, picture: Picture) -> Canvas:
        sides = dict(
            zip(picture.layout, self._padded(ctx, picture.sample, picture.layout), strict=True)
        )
        if sides.get("C", 1) != picture.channels:
            reason = "masks or boxes" if self.border_mode == "constant" else "this border_mode"
            raise ValueError(f'with {reason}, channels cannot be padded; give axis_names="HW"')
        layers = tuple((name, sides[name]) for name in "FD" if name in sides)
        return Canvas(sides["H"], sides["W"], layers=layers)

    def move(self, ctx: Context, picture: Picture, plan: Canvas) -> Sample:
        if not isinstance(picture, Volume):
            return super().move(ctx, picture, plan)
        x, sides = picture.sample, dict(plan.layers, H=plan.height, W=plan.width)
        shape = [sides.get(name, own) for name, own in zip(x.layout, x.shape, strict=True)]
        output = ctx.output(shape, x.dtype, x.layout, picture.index)
        if self.border_mode == "constant":
            _fill(ctx, output, picture.fill(np.array(ctx.arg("fill_value"), object))[:1])
            copy_window(ctx, x, output, x.shape)
        else:
            policy = "clamp" if self.border_mode == "replicate" else self.border_mode
            copy_with_border(ctx, x, output, [0] * x.ndim, policy, np.zeros(1, x.dtype))
        return output

    def _pads_together(self, inputs: Sequence[Sample]) -> bool:
        roles = [each.role for each in inputs if each.role is not None]
        has_picture = len(roles) < len(inputs) or any(isinstance(role, Mask) for role in roles)
        return (bool(roles) and has_picture and len(inputs) > 1) or self.border_mode != "constant"

    def role_source(self, index: int, output: Sample, inputs: Sequence[Sample]) -> Sample | None:
        x = inputs[index]  # padded as tensors, boxes and labels gain rows that stand for nothing
        return x if isinstance(x.role, Mask) or self._pads_together(inputs) else None

    def run(self, ctx: Context, *inputs: Sample) -> Sample | Sequence[Sample]:
        if self._pads_together(inputs):
            return super().run(ctx, *inputs)
        outputs = []
        for index, x in enumerate(inputs):
            fill, layout = ctx.arg("fill_value"), x.layout
            if isinstance(x.role, Mask):
                layout = layout or "HW" * (x.ndim == 2)
                fill = self.lone_role(x.role).fill_for(x.dtype)
            outputs.append(ctx.output(self._padded(ctx, x, layout), x.dtype, x.layout, index))
            _fill(ctx, outputs[-1], [fill])
            copy_window(ctx, x, outputs[-1], x.shape)
        return outputs


def _largest_shape(batch: Batch) -> Batch:
    return Batch.repeat(batch.shapes.max(axis=0), len(batch))
