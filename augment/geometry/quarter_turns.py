"""Turns pictures by right angles, which only moves their pixels."""

from typing import NamedTuple

from dalliance.augment.geometry.base import Affine, Geometric, Picture
from dalliance.augment.geometry.fast_turn import turn_tiles
from dalliance.augment.resampling.separable import has_fast_path
from dalliance.augment.resampling.transfer import Window, transfer
from dalliance.augment.tensors.strided import Axis, copy_strided
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample


class Turn(NamedTuple):
    height: Number
    width: Number
    quarters: Number
    """From 0 to 3, counterclockwise."""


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
        elif picture.channels and not (
            has_fast_path(ctx) and turn_tiles(ctx, picture, output, plan.quarters)
        ):
            _turn(ctx, picture, output, plan.quarters == 3)
        return output


def _turn(ctx: Context, picture: Picture, target: Sample, is_clockwise: Number) -> None:
    height, width, lanes = picture.height, picture.width, picture.lanes
    sign, plane = n.where(is_clockwise, 1, -1), picture.area * lanes
    axes = [
        Axis(picture.planes, plane, plane),
        Axis(width, sign * lanes, height * lanes),
        Axis(height, -sign * width * lanes, lanes),
        Axis(lanes, 1, 1),
    ]
    start = n.where(is_clockwise, (height - 1) * width, width - 1) * lanes
    copy_strided(ctx, picture.sample, target, axes, (start, 0))
