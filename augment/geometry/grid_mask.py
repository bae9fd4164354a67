"""`grid_mask` (Chen et al., 2020)."""

from __future__ import annotations

import functools

from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import MAX_SAMPLE_SIZE, DType
from dalliance.kernels.expr import F32, cast, const, floor, select
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import MAX_LANES
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Frames
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import SPARES_MASKS
from dalliance.pipeline.operators.sample import Sample


@functools.cache
def _kernel(dtype: DType, lanes: int | None) -> Kernel:
    """A column is a pixel of `lanes` elements, or without them one element."""
    kernel = Kernel("grid_mask")
    cos, sin, shift_x, shift_y, ratio = (
        kernel.scalar(name, F32) for name in ("cos", "sin", "shift_x", "shift_y", "ratio")
    )
    x = cast(kernel.column if lanes else kernel.column // kernel.scalar("lanes"), F32)
    y = cast(kernel.row % kernel.scalar("height"), F32)
    # In tiles, and rounded as in DALI, so that the squares' edges fall alike.
    across, down = -shift_x - y * sin + x * cos, y * cos - shift_y + x * sin
    is_hidden = (across - floor(across) < ratio) & (down - floor(down) < ratio)
    count = lanes or 1
    at = kernel.row * kernel.columns * count + kernel.column * count
    pixel = kernel.buffer("source", dtype).load(at, count)
    kernel.buffer("target", dtype).store(at, [select(is_hidden, const(0, dtype), v) for v in pixel])
    return kernel


class GridMask(Operator, kind="grid_mask"):
    """Set a regular grid of squares to 0. Masks and boxes in a list stay as they are.

    Args:
        tile: The grid's period, in pixels.
        ratio: A square's side, as a share of the period.
        angle: Turns the grid about the picture's top left corner, in radians.
        shift_x, shift_y: Move the turned grid along its own axes, in pixels.
    """

    tile: Arg = arg(100, min=1, max=MAX_SAMPLE_SIZE, integer=True, scalar=True)
    ratio: Arg = arg(0.5, min=0, max=1, scalar=True)
    angle: Arg = arg(0.0, scalar=True)
    shift_x: Arg = arg(0.0, scalar=True)
    shift_y: Arg = arg(0.0, scalar=True)

    role_rules = SPARES_MASKS
    frames = Frames.EACH

    def run(self, ctx: Context, x: Sample) -> Sample:
        picture, tile, angle = Picture(x), ctx.arg("tile"), n.single(ctx.arg("angle"))
        output = picture.output(ctx, picture.height, picture.width)
        values = {name: n.single(ctx.arg(name)) / tile for name in ("shift_x", "shift_y")}
        values |= {"cos": n.cos(angle) / tile, "sin": n.sin(angle) / tile}
        values |= {"ratio": ctx.arg("ratio"), "height": picture.height, "lanes": picture.lanes}
        lanes = picture.lanes if 1 <= picture.lanes <= MAX_LANES else None
        grid = picture.planes * picture.height, picture.width * (1 if lanes else picture.lanes)
        ctx.launch(_kernel(x.dtype, lanes), *grid, source=x, target=output, **values)
        return output
