"""Puts a picture on a canvas, whose rest repeats or mirrors the picture."""

import functools

import numpy as np

from dalliance.augment.geometry.interpolation import BorderMode, shown_pixel
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import DType
from dalliance.kernels.cpu.pointers import View, span, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import F64, I32, cast, where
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
def _sides_kernel(dtype: DType, group: int) -> Kernel:
    """Copy from the canvas's middle to its sides, `group` channels at a time."""
    kernel = Kernel("extend_across", vectorize=False)
    original, own = kernel.buffer("offsets", I32).load(kernel.column * 2, 2)
    line = kernel.row * kernel.scalar("pitch")
    values = kernel.buffer("filled", dtype).load(line + original, group)
    kernel.buffer("canvas", dtype).store(line + own, values)
    return kernel


@Translated
def _copy_rgb_sides(row: View) -> None:
    """The CPU's own form of the sides' kernel for pixels of three bytes, which it copies as four.

    The next pixel overwrites the fourth byte. A side's last pixel and the last row have none.
    """
    canvas, offsets = view(row[0], row[1], np.uint8), view(row[2], row[3], np.int32)
    pitch, middle = row[4], 2 * row[5]
    for line in range(0, row[1], pitch):
        for side in range(2):
            first, end = middle if side else 0, row[3] if side else middle
            rest = max(end - 2, first) if line + pitch < row[1] else first
            for at in range(first, rest, 2):
                word = view(span(canvas, line + offsets[at], 4), 1, np.int32)[0]
                view(span(canvas, line + offsets[at + 1], 4), 1, np.int32)[0] = word
            for at in range(rest, end, 2):
                for k in range(3):
                    canvas[line + offsets[at + 1] + k] = canvas[line + offsets[at] + k]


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
    values |= {"offsets": ctx.empty((sides, 2), I32), "group": group}
    ctx.launch(_offsets_kernel(border), 1, sides, **values)
    if ctx.device == "cpu" and lanes == 3 and canvas.dtype.itemsize == 1:
        ctx.call(_copy_rgb_sides, canvas, values["offsets"], values["pitch"], n.maximum(left, 0))
    else:
        ctx.launch(_sides_kernel(canvas.dtype, group), rows, sides, **values)
