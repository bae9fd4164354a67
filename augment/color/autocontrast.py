"""`autocontrast`: stretches each channel between its extremes."""

from __future__ import annotations

import functools

import numpy as np

from dalliance.augment.color.base import Filter, white
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import F32, Expr, cast, const, loop, maximum, minimum, where
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample


def stretched(x: Expr, lowest: Expr, highest: Expr) -> Expr:
    """Map `lowest` to 0 and `highest` to white, unless they are equal."""
    lowest, highest = cast(lowest, F32), cast(highest, F32)
    varies = highest > lowest
    gain = where(varies, white(x.dtype) / (highest - lowest), 1.0)
    return ((cast(x, F32) - where(varies, lowest, 0.0)) * gain).astype(x.dtype)


@functools.cache
def _extremes_kernel(dtype: DType) -> Kernel:
    """Reduce the middle axis of (rows, steps, columns). NaN is passed over."""
    kernel = Kernel("extremes")
    steps, lows, highs = kernel.scalar("steps"), *(kernel.buffer(n, dtype) for n in ("lo", "hi"))

    def step(number: Expr, state: list[Expr]) -> list[Expr]:
        index = (kernel.row * steps + number) * kernel.columns + kernel.column
        return [minimum(lows[index], state[0]), maximum(highs[index], state[1])]

    ends = (np.inf, -np.inf) if dtype.kind == "f" else (white(dtype), 0)
    extremes = loop(steps, [const(end, dtype) for end in ends], step)
    for name, value in zip(("lowest", "highest"), extremes, strict=True):
        kernel.buffer(name, dtype)[kernel.row * kernel.columns + kernel.column] = value
    return kernel


@functools.cache
def _stretch_kernel(dtype: DType, lanes: int) -> Kernel:
    kernel = Kernel("autocontrast")
    index = (kernel.row * kernel.columns + kernel.column) * lanes
    pixel = kernel.buffer("source", dtype).load(index, lanes)
    ends = [kernel.buffer(name, dtype).load(kernel.row * lanes, lanes) for name in ("lo", "hi")]
    kernel.buffer("target", dtype).store(index, list(map(stretched, pixel, *ends)))
    return kernel


class Autocontrast(Filter, kind="autocontrast"):
    """Stretch each channel so that its lowest level becomes 0 and its highest white.

    White is 255 for uint8, 65535 for uint16, and 1 for float32. A flat channel stays as it is.
    """

    def filter(self, ctx: Context, picture: Picture, output: Sample) -> None:
        planes, lanes = picture.planes, picture.lanes
        dtype = output.dtype
        lo = hi = picture.sample
        for steps, columns in (picture.height, picture.width * lanes), (picture.width, lanes):
            lowest, highest = (ctx.empty((planes, columns), dtype) for _ in range(2))
            batches = {"lo": lo, "hi": hi, "lowest": lowest, "highest": highest}
            ctx.launch(_extremes_kernel(dtype), planes, columns, steps=steps, **batches)
            lo, hi = lowest, highest
        kernel = _stretch_kernel(dtype, lanes)
        ctx.launch(kernel, planes, picture.area, source=picture.sample, lo=lo, hi=hi, target=output)
