"""Converts between sRGB and 8-bit CIELAB under D65, in the fixed point that OpenCV's results have.

L runs from 0 to 255, and a and b are offset by 128.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.expr import I32, U8, Expr, cast, clamp, const, where
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

_WHITE = np.array([0.950456, 1.0, 1.088754])
_RGB_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_LINEAR_WHITE = 2040  # the unit of light on the way to Lab
_ROOT_BITS = 15  # of CIE's function f on the way to Lab
_ONE = 1 << 14  # the unit of f and of XYZ on the way back
_MATRIX_BITS = 12
_LIGHT_LEVELS = 4096  # of the table that leads back to sRGB


def _whole(values: Array) -> Array:
    whole: Array = np.rint(values).astype(I32)
    return whole


@functools.cache
def _tables() -> dict[str, Array]:
    level = np.arange(256) / 255
    linear = np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    share = np.arange(_LINEAR_WHITE + 1) / _LINEAR_WHITE
    root = np.where(share < (6 / 29) ** 3, share * (841 / 108) + 4 / 29, np.cbrt(share))
    f = (100 * level + 16) / 116
    luminance = np.where(f < 6 / 29, (f - 4 / 29) * (108 / 841), f**3)
    light = np.arange(_LIGHT_LEVELS) / _LIGHT_LEVELS
    encoded = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return {
        "linear": _whole(linear * _LINEAR_WHITE),
        "root": _whole(root.astype(np.float32) * (1 << _ROOT_BITS)),  # float32 decides two ties
        "lightness": _whole(f * _ONE) << 16 | _whole(luminance * _ONE),
        "encoded": _whole(encoded * 255),
    }


def _product(matrix: Array, vector: Sequence[Expr], bits: int) -> list[Expr]:
    """Multiply by a matrix in fixed point, and drop `bits` bits with rounding."""
    half = const(1 << bits - 1, I32)
    return [
        sum((value * weight for value, weight in zip(vector, row, strict=True)), half) >> bits
        for row in _whole(matrix * (1 << _MATRIX_BITS)).tolist()
    ]


@functools.cache
def _to_lab_kernel() -> Kernel:
    kernel = Kernel("to_lab")
    linear, root = kernel.buffer("linear", I32), kernel.buffer("root", I32)
    light = [linear[level] for level in kernel.buffer("rgb", U8).load(kernel.column * 3, 3)]
    x, y, z = (root[v] for v in _product(_RGB_TO_XYZ / _WHITE[:, None], light, _MATRIX_BITS))
    neutral = 128 << _ROOT_BITS
    lightness = round(116 * 2.55) * y - round(16 * 2.55 * (1 << _ROOT_BITS))
    scaled = {"l": lightness, "a": 500 * (x - y) + neutral, "b": 200 * (y - z) + neutral}
    for name, value in scaled.items():
        kernel.buffer(name, U8)[kernel.column] = value + (1 << _ROOT_BITS - 1) >> _ROOT_BITS
    return kernel


def _cubed(f: Expr) -> Expr:
    """Undo CIE's function f, which is a straight line up to 6/29."""
    line = f * 108 // 841 - _ONE * 4 // 29 * 108 // 841
    return where(f <= round(_ONE * 6 / 29), line, (f * f >> 14) * f >> 14)


@functools.cache
def _to_rgb_kernel() -> Kernel:
    kernel = Kernel("from_lab")
    lightness, a, b = (cast(kernel.buffer(name, U8)[kernel.column], I32) for name in "lab")
    entry = kernel.buffer("lightness", I32)[lightness]
    f, y = entry >> 16, entry & 0xFFFF
    # These are (a - 128) / 500 and (b - 128) / 200.
    red_green = (a * (_ONE * 8192 // 500) + 128 >> 13) - 128 * _ONE // 500
    yellow_blue = (b * (_ONE * 512 // 200) + 16 >> 9) - 128 * _ONE // 200 + 1
    xyz = _cubed(f + red_green), y, _cubed(f - yellow_blue)
    light = _product(np.linalg.inv(_RGB_TO_XYZ) * _WHITE, xyz, _MATRIX_BITS + 2)
    encoded = kernel.buffer("encoded", I32)
    pixel = [cast(encoded[clamp(value, 0, _LIGHT_LEVELS - 1)], U8) for value in light]
    kernel.buffer("rgb", U8).store(kernel.column * 3, pixel)
    return kernel


def _convert(ctx: Context, kernel: Kernel, rgb: Sample, planes: Sequence[Sample]) -> None:
    names = {buffer.name for buffer in kernel.buffers}
    values = {name: ctx.constant(table) for name, table in _tables().items() if name in names}
    values |= dict(zip("lab", planes, strict=True))
    ctx.launch(kernel, 1, planes[0].size, rgb=rgb, **values)


def to_lab(ctx: Context, rgb: Sample) -> list[Sample]:
    """Return the planes L, a and b of an HWC picture."""
    planes = [ctx.empty(rgb.shape[:2], U8, "HW") for _ in range(3)]
    _convert(ctx, _to_lab_kernel(), rgb, planes)
    return planes


def from_lab(ctx: Context, planes: Sequence[Sample], rgb: Sample) -> None:
    """Fill an HWC picture from the planes L, a and b."""
    _convert(ctx, _to_rgb_kernel(), rgb, planes)
