"""`motion_blur`: the mean of the pixels along a line."""

from __future__ import annotations

import functools

import numpy as np

from dalliance.augment.filtering.windows import Margins, Windows, launch_windows, padded
from dalliance.augment.geometry.affine import cos_sin
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.resampling.separable import check_filtered_type
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import F32, F64, I32, U8, U16, Expr, cast, const, loop, maximum, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Frames
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import SPARES_ALL
from dalliance.pipeline.operators.sample import Sample

MAX_WINDOW = 255
"""Up to here, a sum of bytes fits in 16 bits."""


def odd_window(size: Number) -> Number:
    """Return a window's side as an integer."""
    size = n.to_int(size)
    if size % 2 == 0:
        raise ValueError(
            f"window_size must be odd, not {size}; fn.random.choice([3, 5, 7]) draws odd sizes"
        )
    return size


@functools.cache
def _points_kernel() -> Kernel:
    """Find the pixels nearest to evenly spaced points, as offsets from the window's corner.

    A pixel counts once, so a point that repeats the one before it gets -1.
    """
    kernel = Kernel("motion_points", vectorize=False)
    first, last, cos, sin = (kernel.scalar(name, F64) for name in ("first", "last", "cos", "sin"))
    pitch, lanes = kernel.scalar("pitch"), kernel.scalar("lanes")

    def offset(point: Expr) -> Expr:
        distance = first + (last - first) * point / maximum(kernel.columns - 1, 1)
        x, y = ((distance * share).astype(I32) + kernel.columns // 2 for share in (cos, -sin))
        return y * pitch + x * lanes

    own = offset(kernel.column)
    repeats = (kernel.column > 0) & (own == offset(kernel.column - 1))
    kernel.buffer("offsets", I32)[kernel.column] = where(repeats, -1, own)
    return kernel


@functools.cache
def _mean_kernel(dtype: DType) -> Kernel:
    kernel = Kernel("motion_blur")
    windows, offsets = Windows(kernel, dtype), kernel.buffer("offsets", I32)
    wide = U16 if dtype == U8 else F32

    def is_new(point: Expr) -> Expr:
        return offsets[point] >= 0

    def add(point: Expr, state: list[Expr]) -> list[Expr]:
        value = windows.at_offset(maximum(offsets[point], 0)).astype(wide)
        return [state[0] + where(is_new(point), value, 0)]

    (count,) = loop(offsets.size, [const(0, I32)], lambda point, state: [state[0] + is_new(point)])
    (total,) = loop(offsets.size, [const(0, wide)], add)
    if dtype == U8:
        # The added quarter keeps the rounded product away from whole numbers, so this is exact.
        lifted = cast(total, F32) + (cast(count, F32) * 0.5 + 0.25)
        mean = cast(cast(lifted * (1 / cast(count, F32)), I32), U8)
    else:
        mean = total / cast(count, F32)
    windows.store(dtype, [mean])
    return kernel


class MotionBlur(Operator, kind="motion_blur"):
    """Average the pixels along a line, as a camera does that moves during the exposure.

    The line is that of Albumentations' `MotionBlur` with `allow_shifted=False`. Beyond its edges a
    picture is mirrored, as in `dcb|abcd|cba`. Takes uint8, uint16, int16, float16 and float32.
    Masks and boxes stay as they are.

    Args:
        window_size: The line's odd length in pixels, up to 255. 1 changes nothing.
        angle: The line's angle in degrees, counter-clockwise from the horizontal.
        direction: From -1 to 1. At 0 the line is centred on the pixel. Towards 1 its rear half
            shrinks to nothing, and towards -1 its front half, which moves the picture's content by
            up to a quarter of `window_size`.
    """

    window_size: Arg = arg(min=1, max=MAX_WINDOW, integer=True, scalar=True)
    angle: Arg = arg(0.0, scalar=True)
    direction: Arg = arg(0.0, min=-1, max=1, scalar=True)

    positional = ("window_size", "angle")
    role_rules = SPARES_ALL
    frames = Frames.EACH

    def validate(self) -> None:
        if isinstance(self.window_size, np.ndarray):
            odd_window(self.window_size.item())

    def run(self, ctx: Context, x: Sample) -> Sample:
        picture, size = Picture(x), odd_window(ctx.arg("window_size"))
        check_filtered_type(x.dtype, x.dtype)
        output = picture.output(ctx, picture.height, picture.width)
        if x.size == 0:
            return output
        source = padded(ctx, picture, Margins.around(size, size), "reflect_101")
        offsets = ctx.empty((size,), I32)
        cos, sin = cos_sin(ctx.arg("angle"))
        direction = ctx.arg("direction")
        first = size // 2 * (n.maximum(direction, 0.0) - 1)
        last = size // 2 * (n.minimum(direction, 0.0) + 1)
        line = {"first": first, "last": last, "cos": cos, "sin": sin, "lanes": picture.lanes}
        ctx.launch(_points_kernel(), 1, size, offsets=offsets, pitch=source.shape[2], **line)
        launch_windows(ctx, _mean_kernel(x.dtype), source, output, offsets=offsets)
        return output
