"""One round of an augmentation policy: each sample takes one of 14 operations, on four kernels."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from dalliance.augment.color.autocontrast import stretched
from dalliance.augment.color.base import area, blend, grey
from dalliance.augment.color.curves import posterized, solarized
from dalliance.augment.color.histogram import LEVELS, Counts, Method, histogram, look_up
from dalliance.augment.color.sharpness import sharpen
from dalliance.augment.geometry.affine import cos_sin
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.geometry.warp_kernel import COEFFICIENTS, MAX_SIDE, warp_kernel
from dalliance.kernels.batch import Array, Batch, largest, smallest
from dalliance.kernels.expr import F32, I32, I64, U8, Expr, cast, const, loop, where
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.operators.context import Context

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

_WARPS, _BLENDS, _SHARPENS, _TABLES = range(4)
_KERNELS = np.repeat([_WARPS, _BLENDS, _SHARPENS, _TABLES], [5, 3, 1, 5])


@dataclass(frozen=True)
class Round:
    operations: Array
    amounts: Array
    """A slope, pixels, degrees, a factor, bits or a threshold, as each operation takes."""
    matrices: Array
    """Maps from the output to the source, which are the identity for colour operations."""


def matrices_of(operations: Array, amounts: Array, picture: Picture) -> Array:
    """Shear about the corner and rotate about the centre. The results are (..., 2, 3)."""
    shear_x, shear_y, shift_x, shift_y, angle = np.equal.outer(range(5), operations) * amounts
    cos, sin = cos_sin(angle)
    x, y = picture.width / 2, picture.height / 2
    entries = [
        *(cos, shear_x - sin, x - cos * x + sin * y - shift_x),
        *(shear_y + sin, cos, y - sin * x - cos * y - shift_y),
    ]
    return np.stack(entries, axis=-1).reshape(*operations.shape, 2, 3)


def warp(
    ctx: Context, picture: Picture, target: Batch, round: Round, fill: Batch | None, linear: bool
) -> None:
    """Queue a round's geometric operations. A mask is copied where the operation is another."""
    height, width, dtype = picture.height, picture.width, target.dtype
    if smallest(target.sizes) == 0 or max(largest(height), largest(width)) > MAX_SIDE:
        raise ValueError(f"a picture's sides must be from 1 to {MAX_SIDE:,}")
    wanted = (round.operations <= ROTATE) | picture.is_mask
    if wanted.any():
        pairs = linear and smallest(width) > 1
        kernel = warp_kernel(dtype, dtype, picture.channels, linear, fill is not None, pairs)
        values: dict[str, Any] = dict(
            zip(COEFFICIENTS, round.matrices.reshape(-1, 6).T, strict=True)
        )
        values.update(source=picture.batch, output=target, fill=fill, height=height, width=width)
        ctx.launch(kernel, height * wanted, width, **values)


@functools.cache
def _blend_kernel(channels: int) -> Kernel:
    """Blend with each pixel's grey, or with black."""
    kernel = Kernel("blend")
    index = kernel.column * channels
    pixel = [cast(value, F32) for value in kernel.buffer("source", U8).load(index, channels)]
    base, factor = grey(pixel) * kernel.scalar("greyness", F32), kernel.scalar("factor", F32)
    kernel.buffer("target", U8).store(index, [blend(base, value, factor, U8) for value in pixel])
    return kernel


@functools.cache
def _table_kernel(channels: int, method: Method) -> Kernel:
    kernel = Kernel("tone_table")
    operation, amount = kernel.scalar("operation"), kernel.scalar("amount", F32)
    counts = Counts(kernel, cast(operation >= CONTRAST, I32), cast(operation == EQUALIZE, I32))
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
    ):
        value = where(operation == number, curve, value)
    kernel.buffer("table", U8)[kernel.row * LEVELS + kernel.column] = value
    return kernel


def recolor(ctx: Context, picture: Picture, target: Batch, round: Round, method: Method) -> None:
    """Queue a round's colour operations. A sample's grid is empty in the kernels that it skips."""
    operations, amounts, channels = round.operations, round.amounts, picture.channels
    _, blends, sharpens, tables = np.equal.outer(range(4), _KERNELS[operations]).astype(np.int64)
    if blends.any():
        values = {"source": picture.batch, "target": target, "greyness": operations == COLOR}
        ctx.launch(_blend_kernel(channels), blends, area(picture), factor=amounts, **values)
    if sharpens.any():
        sharpen(ctx, picture, target, amounts, sharpens)
    if tables.any():
        counts = histogram(ctx, picture, (operations >= CONTRAST) * 1)
        table = ctx.scratch((channels, LEVELS), U8)
        values = {"counts": counts, "table": table, "operation": operations, "amount": amounts}
        ctx.launch(_table_kernel(channels, method), channels * tables, LEVELS, **values)
        look_up(ctx, picture, table, target, tables)
