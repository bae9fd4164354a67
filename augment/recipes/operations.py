"""One round of an augmentation policy: each sample takes one of 16 operations, on four kernels."""

from __future__ import annotations

import functools
from dataclasses import dataclass

from dalliance.augment.color.autocontrast import stretched
from dalliance.augment.color.base import blend, grey
from dalliance.augment.color.curves import inverted, posterized, solarized
from dalliance.augment.color.histogram import LEVELS, Counts, Method, histogram, look_up
from dalliance.augment.color.sharpness import sharpen
from dalliance.augment.geometry.affine import Affine, cos_sin
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.geometry.warp_kernel import MAX_SIDE, Sampling, launch_warp, locate_affine
from dalliance.kernels.expr import F32, I32, I64, U8, Expr, cast, const, loop, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

NAMES = (
    "shear_x", "shear_y", "translate_x", "translate_y", "rotate",
    "identity", "brightness", "color", "sharpness",
    "posterize", "solarize", "contrast", "auto_contrast", "equalize",
)  # fmt: skip
"""In the order that a draw picks from, which is part of the stream format."""

(
    SHEAR_X, SHEAR_Y, TRANSLATE_X, TRANSLATE_Y, ROTATE,
    IDENTITY, BRIGHTNESS, COLOR, SHARPNESS,
    POSTERIZE, SOLARIZE, CONTRAST, AUTO_CONTRAST, EQUALIZE,
) = range(len(NAMES))  # fmt: skip

ALL_NAMES = (*NAMES, "invert", "solarize_add")
"""With the operations that only AutoAugment's policies name."""
INVERT, SOLARIZE_ADD = range(len(NAMES), len(ALL_NAMES))


@dataclass(frozen=True)
class Round:
    """A sample's grid is empty in the kernels that its operation skips, so no guard is needed."""

    operation: Number
    amount: Number
    """A slope, pixels, degrees, a factor, bits or a threshold, as the operation takes."""
    matrix: Affine
    """From the output to the source. It is the identity for a colour operation."""
    offered: list[int]
    """The operations that a sample may take."""

    def takes(self, first: int, last: int) -> Number:
        """Whether the operation is from `first` to `last`, or None if no sample's can be."""
        if not any(first <= operation <= last for operation in self.offered):
            return None
        return (self.operation >= first) & (self.operation <= last)


def matrix_of(operation: Number, amount: Number, picture: Picture) -> Affine:
    """Shear about the corner and rotate about the centre."""
    shear_x, shear_y, shift_x, shift_y, angle = ((operation == each) * amount for each in range(5))
    cos, sin = cos_sin(angle)
    x, y = picture.width / 2, picture.height / 2
    return Affine(
        *(cos, shear_x - sin, x - cos * x + sin * y - shift_x),
        *(shear_y + sin, cos, y - sin * x - cos * y - shift_y),
    )


def warp(
    ctx: Context, picture: Picture, target: Sample, round: Round, fill: Sample | None, filter: int
) -> None:
    """Launch a round's geometric operation. A mask is copied where the operation is another."""
    height, width = picture.height, picture.width
    if (target.size == 0) | (n.maximum(height, width) > MAX_SIDE):
        raise ValueError(f"a picture's sides must be from 1 to {MAX_SIDE:,}")
    wanted = picture.is_mask or round.takes(SHEAR_X, ROTATE)
    if wanted is not None:
        sampling = Sampling(filter, "replicate" if fill is None else "constant", fill)
        size, matrix = (height * wanted, width), round.matrix._asdict()
        launch_warp(ctx, picture, target, size, sampling, locate_affine, matrix)


@functools.cache
def _blend_kernel(channels: int) -> Kernel:
    """Blend with each pixel's grey, or with black."""
    kernel = Kernel("blend")
    index = kernel.column * channels
    pixel = [cast(value, F32) for value in kernel.buffer("source", U8).load(index, channels)]
    base, factor = grey(pixel) * kernel.scalar("greyness", F32), kernel.scalar("factor", F32)
    kernel.buffer("target", U8).store(index, [blend(base, value, factor, U8) for value in pixel])
    return kernel


def _needs_counts(operation: Number) -> Number:
    return (operation >= CONTRAST) & (operation <= EQUALIZE)


@functools.cache
def _table_kernel(channels: int, method: Method) -> Kernel:
    kernel = Kernel("tone_table")
    operation, amount = kernel.scalar("operation"), kernel.scalar("amount", F32)
    counts = Counts(kernel, cast(_needs_counts(operation), I32), cast(operation == EQUALIZE, I32))
    level = cast(kernel.column, U8)

    def add(at: Expr, sums: list[Expr]) -> list[Expr]:
        return [s + cast(counts.buffer[k * LEVELS + at], I64) * at for k, s in enumerate(sums)]

    sums = loop(where(operation == CONTRAST, LEVELS, 0), [const(0, I64)] * channels, add)
    mean = grey([cast(total, F32) / counts.total for total in sums])
    value = counts.equalized(method)
    for number, curve in (
        (POSTERIZE, posterized(level, amount)),
        (SOLARIZE, solarized(level, amount)),
        (CONTRAST, blend(mean, cast(level, F32), amount, U8).astype(U8)),
        (AUTO_CONTRAST, stretched(level, counts.lowest, counts.highest)),
        (INVERT, inverted(level)),
        (SOLARIZE_ADD, where(level < LEVELS // 2, (level + amount).astype(U8), level)),
    ):
        value = where(operation == number, curve, value)
    kernel.buffer("table", U8)[kernel.row * LEVELS + kernel.column] = value
    return kernel


def recolor(ctx: Context, picture: Picture, target: Sample, round: Round, method: Method) -> None:
    """Launch a round's colour operation."""
    operation, amount, channels = round.operation, round.amount, picture.channels
    if (blends := round.takes(IDENTITY, COLOR)) is not None:
        values = {"source": picture.sample, "target": target, "greyness": operation == COLOR}
        ctx.launch(_blend_kernel(channels), blends, picture.area, factor=amount, **values)
    if (sharpens := round.takes(SHARPNESS, SHARPNESS)) is not None:
        sharpen(ctx, picture, target, amount, sharpens)
    if (tables := round.takes(POSTERIZE, SOLARIZE_ADD)) is not None:
        counts = histogram(ctx, picture, _needs_counts(operation))
        table = ctx.empty((channels, LEVELS), U8)
        values = {"counts": counts, "table": table, "operation": operation, "amount": amount}
        ctx.launch(_table_kernel(channels, method), channels * tables, LEVELS, **values)
        look_up(ctx, picture, table, target, tables)
