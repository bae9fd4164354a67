"""`jpeg_compression_distortion`: the lossy steps of JPEG, in libjpeg's integer arithmetic."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from dalliance.augment.color.base import LUMA, require_type
from dalliance.augment.filtering.dct import BLOCK, quantise_plane, row_start
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.expr import I32, U8, U16, Expr, cast, clamp, const, minimum, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Frames
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import SPARES_ALL
from dalliance.pipeline.operators.sample import Sample

# ITU-T T.81, tables K.1 and K.2.
_LUMA_STEPS = [
    16, 11, 10, 16, 24, 40, 51, 61,
    12, 12, 14, 19, 26, 58, 60, 55,
    14, 13, 16, 24, 40, 57, 69, 56,
    14, 17, 22, 29, 51, 87, 80, 62,
    18, 22, 37, 56, 68, 109, 103, 77,
    24, 35, 55, 64, 81, 104, 113, 92,
    49, 64, 78, 87, 103, 121, 120, 101,
    72, 92, 95, 98, 112, 100, 103, 99,
]  # fmt: skip
_CHROMA_STEPS = np.pad(
    [[17, 18, 24, 47], [18, 21, 26, 66], [24, 26, 56, 99], [47, 66, 99, 99]],
    (0, 4),
    constant_values=99,
).ravel()
_PERCENTAGES = [5000 // quality if quality < 50 else 200 - 2 * quality for quality in range(1, 101)]
_STEPS = [
    ((np.outer(_PERCENTAGES, steps) + 50) // 100).clip(1, 255).astype(U8)
    for steps in (_LUMA_STEPS, _CHROMA_STEPS)
]
"""The steps of luma and of chroma, for each quality from 1, scaled as libjpeg does."""

# JFIF's conversions, which are done in 16-bit fixed point.
_TO_CHROMA = (-0.16874, -0.33126, 0.5), (0.5, -0.41869, -0.08131)
_FROM_CHROMA = (0, 1.402), (-0.34414, -0.71414), (1.772, 0)
_HALF = 1 << 15
_SLACK = 64  # bytes on each side of the chroma, so that the neighbours of its ends can be read


def _weighted(weights: Sequence[float], values: Sequence[Expr], offset: int) -> Expr:
    terms = (value * round(weight * 65536) for weight, value in zip(weights, values, strict=True))
    return sum(terms, const(offset, I32)) >> 16


@functools.cache
def _split_kernel(channels: int, margin: bool) -> Kernel:
    """Convert the picture's columns, or repeat the last one in the margin. So too the last row."""
    kernel = Kernel("jpeg_margin" if margin else "jpeg_split", vectorize=not margin)
    height, width, pitch = map(kernel.scalar, ("height", "width", "pitch"))
    origin, x = (width - 1, width + kernel.column) if margin else (kernel.column, kernel.column)
    index = (minimum(kernel.row, height - 1) * width + origin) * channels
    pixel = [cast(value, I32) for value in kernel.buffer("source", U8).load(index, channels)]
    luma = _weighted(LUMA, pixel, _HALF) if channels == 3 else pixel[0]
    kernel.buffer("luma", U8)[row_start(kernel.row, pitch, kernel.rows) + x] = cast(luma, U8)
    if channels == 3:
        full = kernel.buffer("full", U8)
        for plane, weights in enumerate(_TO_CHROMA):
            level = _weighted(weights, pixel, (128 << 16) + _HALF - 1)
            full[(plane * kernel.rows + kernel.row) * pitch + x] = cast(level, U8)
    return kernel


@functools.cache
def _halve_kernel() -> Kernel:
    """Average squares of four. The grid has the rows of Cb, and then those of Cr."""
    kernel = Kernel("jpeg_halve")
    pairs, rows = kernel.buffer("pairs", U16), kernel.rows >> 1
    last = kernel.scalar("height") - 1 >> 1
    line = kernel.row // rows * rows + minimum(kernel.row % rows, last)
    upper, lower = (pairs[(2 * line + k) * kernel.columns + kernel.column] for k in range(2))
    # Ties go down and up in turns, so that they leave no tint.
    total = (upper & 255) + (upper >> 8) + (lower & 255) + (lower >> 8)
    mean = total + (cast(kernel.column, U16) & 1) + 1 >> 2
    place = row_start(kernel.row, kernel.columns, kernel.rows) + kernel.column
    kernel.buffer("chroma", U8)[place] = cast(mean, U8)
    return kernel


@functools.cache
def _double_kernel() -> Kernel:
    """Interpolate two pixels, with the weights 3 and 1 along each axis."""
    kernel = Kernel("jpeg_double")
    chroma, rows = kernel.buffer("surrounded", U8), kernel.rows >> 1
    height, width = kernel.scalar("height"), kernel.scalar("width")
    smooth = width > 4  # libjpeg only repeats the samples of a narrower picture
    plane, y = kernel.row // rows, kernel.row % rows
    far = where(smooth, clamp((y >> 1) + 2 * (y & 1) - 1, 0, height - 1 >> 1), y >> 1)
    starts = [row_start(plane * (rows >> 1) + at, kernel.columns, rows) for at in (y >> 1, far)]

    def blended(shift: int) -> Expr:
        near, other = (cast(chroma[at + (_SLACK + shift) + kernel.column], U16) for at in starts)
        return 3 * near + other

    own = blended(0)
    left = where(smooth & (kernel.column > 0), blended(-1), own)
    right = where(smooth & (kernel.column < width - 1 >> 1), blended(1), own)
    pair = (3 * own + left + 8 >> 4) | (3 * own + right + 7 >> 4) << 8
    kernel.buffer("pairs", U16)[kernel.row * kernel.columns + kernel.column] = pair
    return kernel


@functools.cache
def _join_kernel(channels: int) -> Kernel:
    kernel = Kernel("jpeg_join")
    rows, pitch = kernel.scalar("rows"), kernel.scalar("pitch")
    pixel = [kernel.buffer("luma", U8)[row_start(kernel.row, pitch, rows) + kernel.column]]
    if channels == 3:
        full = kernel.buffer("full", U8)
        places = ((plane * rows + kernel.row) * pitch + kernel.column for plane in range(2))
        chroma = [cast(full[place], I32) - 128 for place in places]
        levels = (pixel[0] + _weighted(weights, chroma, _HALF) for weights in _FROM_CHROMA)
        pixel = [cast(clamp(level, 0, 255), U8) for level in levels]
    place = (kernel.row * kernel.columns + kernel.column) * channels
    kernel.buffer("target", U8).store(place, pixel)
    return kernel


def _distort_chroma(ctx: Context, picture: Picture, full: Sample, steps: Sample) -> None:
    """Overwrite both planes of chroma with what is left of them at half the resolution."""
    _, rows, pitch = full.shape
    size: Number = rows * pitch // 2
    surrounded = ctx.empty((size + 2 * _SLACK,), U8)
    chroma = surrounded.view(_SLACK, (size,))
    values = {"height": picture.height, "width": picture.width}
    values["pairs"] = full.view(0, (rows, pitch), dtype=U16)
    ctx.launch(_halve_kernel(), rows, pitch // 2, chroma=chroma, **values)
    quantise_plane(ctx, chroma, steps)
    ctx.launch(_double_kernel(), 2 * rows, pitch // 2, surrounded=surrounded, **values)


class JpegCompressionDistortion(Operator, kind="jpeg_compression_distortion"):
    """Give uint8 pictures the artefacts of being saved as JPEG and read again.

    The result is that of libjpeg-turbo, and so of Pillow and OpenCV, with chroma at half the
    resolution (4:2:0). Takes RGB as HWC, and grey pictures. Masks and boxes stay as they are.

    Args:
        quality: A whole number from 1, the worst, to 100. Others are limited to that range.
    """

    quality: Arg = arg(50, integer=True, scalar=True)

    positional = ("quality",)
    role_rules = SPARES_ALL
    frames = Frames.EACH

    def run(self, ctx: Context, x: Sample) -> Sample:
        require_type(x, [U8])
        picture = Picture(x)
        height, width, channels = picture.height, picture.width, picture.channels
        if picture.planes != 1 or channels not in (1, 3):
            raise ValueError(
                f"the input must be grey, or RGB with the channels last, not {picture.layout} "
                f"of shape {x.shape}"
            )
        output = picture.output(ctx, height, width)
        if x.size == 0:
            return output
        quality = n.clamp(n.to_int(ctx.arg("quality")), 1, 100)
        luma_steps, chroma_steps = (ctx.row(table, quality - 1) for table in _STEPS)
        rows, pitch = (side + (2 * BLOCK - 1) & -2 * BLOCK for side in (height, width))
        luma, full = ctx.empty((rows, pitch), U8), ctx.empty((channels - 1, rows, pitch), U8)
        values = {"height": height, "width": width, "rows": rows, "pitch": pitch}
        values |= {"source": x, "luma": luma, "full": full, "target": output}
        for margin, columns in (False, width), (True, pitch - width):
            ctx.launch(_split_kernel(channels, margin), rows, columns, **values)
        quantise_plane(ctx, luma, luma_steps)
        if channels == 3:
            _distort_chroma(ctx, picture, full, chroma_steps)
        ctx.launch(_join_kernel(channels), height, width, **values)
        return output
