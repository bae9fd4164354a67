"""`sharpness`: a blend with a smoothed copy, as in Pillow's `ImageEnhance.Sharpness`."""

from __future__ import annotations

import functools

from dalliance.augment.color.base import Filter, blend
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import DType
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.expr import F32, I32, U8, U16, cast, floor
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample


@functools.cache
def _interior_kernel(dtype: DType) -> Kernel:
    kernel = Kernel("sharpness")
    source, lanes, rows = kernel.buffer("source", dtype), *map(kernel.scalar, ("lanes", "rows"))
    pitch = kernel.columns + 2 * lanes
    index = (kernel.row + 2 * (kernel.row // rows) + 1) * pitch + lanes + kernel.column
    wide = {U8: U16, U16: I32}.get(dtype, dtype)
    taps = [
        cast(source[index + (dy * pitch + dx * lanes)], wide)
        for dy in (-1, 0, 1)
        for dx in (-1, 0, 1)
    ]
    smooth = cast(sum(taps, 4 * taps[4]), F32) * (1 / 13)
    smooth = smooth if dtype.kind == "f" else floor(smooth + 0.5)  # Pillow stores it first
    result = blend(smooth, cast(taps[4], F32), kernel.scalar("factor", F32), dtype)
    kernel.buffer("target", dtype)[index] = result
    return kernel


def sharpen(
    ctx: Context, picture: Picture, target: Sample, factor: Number, wanted: Number = 1
) -> None:
    """Launch the work, except where `wanted` is 0."""
    planes, lanes = picture.planes, picture.lanes
    batches = {"source": picture.sample, "target": target}
    ctx.launch(copy_kernel(target.dtype), wanted, target.size, **batches)
    rows, columns = (n.maximum(extent - 2, 0) for extent in (picture.height, picture.width))
    values = batches | {"lanes": lanes, "rows": rows, "factor": factor}
    ctx.launch(_interior_kernel(target.dtype), planes * rows * wanted, columns * lanes, **values)


class Sharpness(Filter, kind="sharpness"):
    """Scale each channel's distance from a 3x3 smoothing of it. The outermost pixels stay.

    Args:
        factor: 0 gives the smoothed picture, 1 no change, and 2 a sharper one. Results are limited
            to the range from 0 to white, which is 1 for float32.
    """

    factor: Arg = arg(min=0, scalar=True)

    positional = ("factor",)

    def filter(self, ctx: Context, picture: Picture, output: Sample) -> None:
        sharpen(ctx, picture, output, ctx.arg("factor"))
