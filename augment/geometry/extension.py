"""Puts a picture on a canvas, whose rest repeats or mirrors the picture, or holds one value."""

import functools

from dalliance.augment.geometry.fast_extension import extend_runs
from dalliance.augment.geometry.interpolation import BorderMode, shown_pixel
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.resampling.separable import has_fast_path
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import F64, I32, cast, select, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import MAX_LANES, Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample


@functools.cache
def _middle_kernel(source_type: DType, dtype: DType, border: BorderMode) -> Kernel:
    """Copy a row of the picture to each row of the canvas."""
    kernel = Kernel("extend_down")
    kernel.prefetches, kernel.is_narrow = True, dtype.itemsize == 1
    height, lines, top, cut = map(kernel.scalar, ("height", "lines", "top", "cut"))
    y = kernel.row % lines - top
    shown = shown_pixel(cast(y, F64), height, border)
    start = (kernel.row // lines * height + shown) * kernel.scalar("source_pitch") + cut
    value = kernel.buffer("source", source_type)[start + kernel.column]
    if border == "constant":
        value = select(shown == y, value, kernel.scalar("fill", F64).astype(source_type))
    place = kernel.row * kernel.scalar("pitch") + kernel.scalar("indent") + kernel.column
    kernel.buffer("canvas", dtype)[place] = value
    return kernel


@functools.cache
def _offsets_kernel(border: BorderMode) -> Kernel:
    """For each group of channels beside the picture, find its original's place and its own."""
    kernel = Kernel("extend_offsets", vectorize=False)
    width, left, groups, group = map(kernel.scalar, ("width", "left", "groups", "group"))
    side, part = kernel.column // groups, kernel.column % groups
    x = where(side < left, side, side + width)
    shown = shown_pixel(cast(x - left, F64), width, border) + left
    offsets = [(each * groups + part) * group for each in (shown, x)]
    kernel.buffer("offsets", I32).store(kernel.column * 2, offsets)
    return kernel


@functools.cache
def _sides_kernel(dtype: DType, group: int, fill_type: DType | None) -> Kernel:
    """Copy from the canvas's middle to its sides, `group` channels at a time, or fill them.

    Sides are narrow, so a row of the grid walks down one of the canvas's columns.
    """
    kernel = Kernel("extend_across", vectorize=False)
    original, own = kernel.buffer("offsets", I32).load(kernel.row * 2, 2)
    line = kernel.column * kernel.scalar("pitch")
    if fill_type is None:
        values = kernel.buffer("filled", dtype).load(line + original, group)
    else:
        values = [kernel.scalar("fill", F64).astype(fill_type)] * group
    kernel.buffer("canvas", dtype).store(line + own, values)
    return kernel


def extend(
    ctx: Context,
    picture: Picture,
    canvas: Sample,
    top: Number,
    left: Number,
    border: BorderMode,
    fill: Number = 0,
) -> None:
    """Fill a canvas of the picture's layout, on which its corner is at (top, left).

    The canvas's columns must include all of the picture's, or else lie among them. A constant
    border's `fill` is rounded to the picture's type, whatever the canvas's is.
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
        "top": top, "left": left, "fill": fill,
        "cut": n.maximum(-left, 0) * lanes, "indent": n.maximum(left, 0) * lanes,
    }  # fmt: skip
    source_type, dtype = picture.sample.dtype, canvas.dtype
    ctx.launch(_middle_kernel(source_type, dtype, border), rows, shared * lanes, **values)
    if has_fast_path(ctx) and extend_runs(ctx, target, left, picture.width, border):
        return
    sides = (target.width - shared) * (lanes // group)
    values |= {"offsets": ctx.empty((sides, 2), I32), "group": group}
    ctx.launch(_offsets_kernel(border), 1, sides, **values)
    fill_type = source_type if border == "constant" else None
    ctx.launch(_sides_kernel(dtype, group, fill_type), sides, rows, **values)
