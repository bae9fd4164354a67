"""Gives moved boxes back the parts that are out of view, for `as_boxes(clip=False)`."""

from collections.abc import Callable, Sequence

import numpy as np

from dalliance.augment.geometry import keypoint_loops
from dalliance.augment.geometry.affine import Affine
from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import BOOL, F64
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

_FAR = 1e30  # beyond any place that a corner has, and within float32


@Translated
def _list_corners(row: View) -> None:
    boxes, points = view(row[0], row[1], np.float64), view(row[2], row[3], np.float64)
    units = view(row[4], 2, np.float64)
    for k in range(row[1]):
        points[2 * k] = boxes[(k & -4) + 2 * (k & 1)] * units[0]
        points[2 * k + 1] = boxes[(k & -4) + 1 + (k & 2)] * units[1]


@Translated
def _widen(row: View) -> None:
    """Make each box hold its four points, other than those that a map has no place for."""
    boxes, points = view(row[0], row[1], np.float64), view(row[2], row[3], np.float64)
    units = view(row[4], 2, np.float64)
    for k in range(row[3]):
        at, value = (k >> 3 << 2) + (k & 1), points[k] / units[k & 1]
        if -_FAR < value < _FAR:
            boxes[at], boxes[at + 2] = min(boxes[at], value), max(boxes[at + 2], value)


def widen_to_corners(
    ctx: Context,
    given: Sample,
    moved: Sample,
    maps: Sequence[Affine | Callable[[Sample], Sample]],
    units: Sequence[Number],
) -> None:
    """Widen the `moved` boxes in place, to where the maps take the `given` ones' corners.

    `units` are the pixels in a unit of the given boxes' x and y, and then of the moved ones'.
    """
    points = ctx.empty((given.size, 2), F64, on_host=True)
    unused = ctx.empty((given.size,), BOOL, on_host=True)
    ctx.call(_list_corners, given, points, ctx.tensor(units[:2], F64))
    for step in maps:
        if isinstance(step, Affine):
            ctx.call(keypoint_loops.move, points, unused, ctx.tensor([*step, 0, 0], F64))
        else:
            points = step(points)
    ctx.call(_widen, moved, points, ctx.tensor(units[2:], F64))
