"""Checks and moves one sample's keypoints, on the host."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from dalliance.augment.geometry import keypoint_loops as loops
from dalliance.augment.geometry.affine import Affine
from dalliance.augment.geometry.boxes import RELATIVE_LIMIT
from dalliance.kernels.expr import F32, F64, I32
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.roles import Keypoints
from dalliance.pipeline.operators.sample import Sample


class PointMap(NamedTuple):
    """A map from the input's points to the output's that is not affine."""

    apply: Callable[[Sample], Sample]
    """Takes float64 pixel coordinates (count, 2) on the host, and returns where they go.

    It may write in place. It is also given points that are NaN or lie far outside the picture, and
    may give NaN for a point that has no place in the output.
    """
    mirrors: Number = False
    """Whether it turns a left hand into a right hand, so that `flip_pairs` change places."""


def checked(ctx: Context, x: Sample, role: Keypoints) -> Sample:
    """Return float32 keypoints with their role, if their shape and unit fit it."""
    rows = ctx.converted(_shaped(x, role), F32).marked(role)
    if role.relative:
        reach = ctx.empty((), F64, on_host=True)
        ctx.call(loops.reach, ctx.converted(rows, F64), reach, _count(rows), rows.shape[-1])
        if (extreme := ctx.load(reach)) > RELATIVE_LIMIT:
            raise ValueError(
                f"these keypoints must be relative, from 0 to 1, but reach {extreme:g}, so they "
                "seem to be in pixels; give relative=False"
            )
    return rows


def _shaped(x: Sample, role: Keypoints) -> Sample:
    if x.ndim == 1 and x.size == 0:  # `[]`, for a picture without objects
        return x.reshape((0, 3))
    if not role.fits(x):
        raise ValueError(
            "keypoints must be rows of x, y and any further columns, in the shape (points, 2+) or "
            f"(objects, points, 2+), not {x.shape}"
        )
    if role.flip_pairs:
        last = max(role.flip_pairs, key=max)
        if (x.shape[-2] <= max(last)) & (x.size != 0):
            raise ValueError(
                f"flip_pairs has {last}, but keypoints of shape {x.shape} have {x.shape[-2]} "
                "points, which are counted from 0"
            )
    return x.reshape(x.shape)


def _count(rows: Sample) -> Number:
    return n.size_of(rows.shape[:-1])


def moved_keypoints(
    ctx: Context, x: Sample, maps: Sequence[Affine | PointMap], sizes: Sequence[Number]
) -> Sample:
    """Map keypoints from one picture to another, and hide those that are out of view at any step.

    `sizes` are the first picture's width and height, and then the second's.
    """
    role: Keypoints = x.role
    rows = ctx.converted(_shaped(x, role), F64)
    count, columns = _count(rows), rows.shape[-1]
    points = ctx.empty((count, 2), F64, on_host=True)
    in_view = ctx.empty((count,), np.dtype(bool), on_host=True)
    ctx.call(loops.take_coordinates, rows, points, in_view, columns)

    def move(points: Sample, step: Affine, size: Sequence[Number]) -> None:
        ctx.call(loops.move, points, in_view, ctx.tensor([*step, *size], F64))

    move(points, Affine(xx=sizes[0], yy=sizes[1]) if role.relative else Affine(), sizes[:2])
    mirrors: Number = False
    for step in maps:
        if isinstance(step, PointMap):
            points, mirrors = step.apply(points), mirrors != step.mirrors
        else:
            mirrors = mirrors != (step.xx * step.yy < step.xy * step.yx)
        move(points, step if isinstance(step, Affine) else Affine(), sizes[2:])

    partners = np.arange(1 + np.max(role.flip_pairs or 0), dtype=I32)
    for first, second in role.flip_pairs:
        partners[first], partners[second] = second, first
    result = ctx.empty(rows.shape, F64, on_host=True)
    units = ctx.tensor(sizes[2:] if role.relative else (1, 1), F64)
    samples = rows, points, in_view, result, units, ctx.constant(partners)
    ctx.call(loops.put_coordinates, *samples, rows.shape[-2], columns, mirrors)
    return ctx.converted(result, F32).marked(role)
