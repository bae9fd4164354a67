"""Turns pictures by right angles, which only moves their pixels."""

import functools
from typing import NamedTuple

from dalliance.augment.geometry.base import Affine, Geometric, Picture
from dalliance.augment.resampling.transfer import Window, transfer
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import minimum, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import MAX_LANES, Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

_WORD = 8  # bytes that the CPU gathers at once


class Turn(NamedTuple):
    height: Number
    width: Number
    quarters: Number
    """From 0 to 3, counterclockwise."""


@functools.cache
def _kernel(dtype: DType, lanes: int, run: int) -> Kernel:
    """Read `run` adjacent pixels from each of the source's rows, for as many rows of the target.

    With no `lanes`, there are too many channels to unroll, and a column is one element.
    """
    kernel = Kernel("quarter_turn")
    height, width, runs = map(kernel.scalar, ("height", "width", "runs"))
    is_clockwise, channels = kernel.scalar("quarters") == 3, lanes or kernel.scalar("channels")
    pixel, channel = kernel.column // channels, kernel.column % channels
    pixel, channel, held = (kernel.column, 0, lanes) if lanes else (pixel, channel, 1)
    plane = kernel.row // runs * height * width
    x = minimum(kernel.row % runs * run, width - run)  # the last run may repeat some pixels
    first = plane + where(is_clockwise, (height - 1) * width, 0) + x
    start = first * channels + pixel * (where(is_clockwise, -width, width) * channels) + channel
    values = kernel.buffer("source", dtype).load(start, run * held)
    target = kernel.buffer("target", dtype)
    for k in range(run):
        row = where(is_clockwise, x + k, width - 1 - x - k)
        start = (plane + row * height) * channels + kernel.column * held
        target.store(start, values[k * held : (k + 1) * held])
    return kernel


class Rot90(Geometric[Turn], kind="rot90"):
    """Turn pictures by right angles, counterclockwise as `numpy.rot90` does.

    Nothing is interpolated or cut off, so an odd number of turns swaps the height and the width.

    Args:
        k: The number of quarter turns. A negative one turns clockwise.
    """

    k: Arg = arg(1, integer=True, scalar=True)

    @property
    def drops_boxes(self) -> bool:
        return False

    def plan(self, ctx: Context, picture: Picture) -> Turn:
        quarters, sides = n.to_int(ctx.arg("k")) & 3, (picture.height, picture.width)
        return Turn(n.where(quarters & 1, *sides[::-1]), n.where(quarters & 1, *sides), quarters)

    def mapping(self, ctx: Context, picture: Picture, plan: Turn) -> list[Affine]:
        turns, is_odd = plan.quarters, plan.quarters & 1
        cos, sin = n.where(is_odd, 0, 1 - turns), n.where(is_odd, 2 - turns, 0)
        x0, y0 = n.where(cos + sin < 0, plan.width, 0), n.where(cos - sin < 0, plan.height, 0)
        return [Affine(cos, sin, x0, -sin, cos, y0)]

    def move(self, ctx: Context, picture: Picture, plan: Turn) -> Sample:
        output = picture.output(ctx, plan.height, plan.width)
        if not plan.quarters & 1:
            flips = bool(plan.quarters)
            window = Window(plan.height, plan.width, 0, 0, flips, flips)
            transfer(ctx, picture, window, Picture(output.reshape(output.shape, picture.layout)))
        elif picture.channels:
            dtype, lanes = output.dtype, picture.lanes if picture.lanes <= MAX_LANES else 0
            run = max(_WORD // (lanes * dtype.itemsize), 1) if lanes else 1
            run = run if picture.width >= run else 1
            runs = (picture.width + run - 1) // run
            given = {"height": picture.height, "width": picture.width, "runs": runs}
            given |= {"source": picture.sample, "target": output, "channels": picture.lanes}
            grid = picture.planes * runs, picture.height * (1 if lanes else picture.lanes)
            ctx.launch(_kernel(dtype, lanes, run), *grid, quarters=plan.quarters, **given)
        return output
