"""Puts a picture on a canvas, whose rest repeats or mirrors the picture."""

import functools

from dalliance.augment.geometry.interpolation import BorderMode, shown_pixel
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import F64, cast, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import MAX_LANES, Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample


@functools.cache
def _middle_kernel(dtype: DType, border: BorderMode) -> Kernel:
    """Copy a row of the picture to each row of the canvas."""
    kernel = Kernel("extend_down")
    kernel.prefetches = True
    height, lines = kernel.scalar("height"), kernel.scalar("lines")
    y = shown_pixel(cast(kernel.row % lines - kernel.scalar("top"), F64), height, border)
    start = (kernel.row // lines * height + y) * kernel.scalar("source_pitch") + kernel.scalar(
        "cut"
    )
    place = kernel.row * kernel.scalar("pitch") + kernel.scalar("indent") + kernel.column
    kernel.buffer("canvas", dtype)[place] = kernel.buffer("source", dtype)[start + kernel.column]
    return kernel


@functools.cache
def _sides_kernel(dtype: DType, border: BorderMode, group: int) -> Kernel:
    """Copy the canvas's middle to its sides, `group` channels at a time. The grid is transposed."""
    kernel = Kernel("extend_across", vectorize=False)
    width, left, groups = map(kernel.scalar, ("width", "left", "groups"))
    side, part = kernel.row // groups, kernel.row % groups
    x = where(side < left, side, side + width)
    shown = shown_pixel(cast(x - left, F64), width, border) + left
    line = kernel.column * kernel.scalar("pitch")
    values = kernel.buffer("filled", dtype).load(line + (shown * groups + part) * group, group)
    kernel.buffer("canvas", dtype).store(line + (x * groups + part) * group, values)
    return kernel


def extend(
    ctx: Context, picture: Picture, canvas: Sample, top: Number, left: Number, border: BorderMode
) -> None:
    """Fill a canvas of the picture's type and layout, on which its corner is at (top, left).

    The canvas's columns must include all of the picture's, or else lie among them.
    """
    target, lanes = Picture(canvas.reshape(canvas.shape, picture.layout)), picture.lanes
    if canvas.size == 0:
        return
    if picture.area == 0:
        raise ValueError(f"a picture is empty, so the border {border!r} has nothing to repeat")
    rows, shared = picture.planes * target.height, n.minimum(picture.width, target.width)
    group = lanes if lanes <= MAX_LANES else 1
    values = {
        "source": picture.sample, "canvas": canvas, "filled": canvas, "groups": lanes // group,
        "height": picture.height, "width": picture.width, "lines": target.height,
        "source_pitch": picture.width * lanes, "pitch": target.width * lanes,
        "top": top, "left": left,
        "cut": n.maximum(-left, 0) * lanes, "indent": n.maximum(left, 0) * lanes,
    }  # fmt: skip
    ctx.launch(_middle_kernel(canvas.dtype, border), rows, shared * lanes, **values)
    sides = (target.width - shared) * (lanes // group)
    ctx.launch(_sides_kernel(canvas.dtype, border, group), sides, rows, **values)
