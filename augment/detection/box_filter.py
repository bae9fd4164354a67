"""Operators that drop boxes by their measures, and that change how boxes are written."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dalliance.augment.detection.objects import OnLists, kept_objects, only_picture
from dalliance.augment.geometry import box_loops
from dalliance.augment.geometry.boxes import from_corners, selected, to_corners
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import BOOL, F64
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Boxes, BoxFormat, Rule, Rules
from dalliance.pipeline.operators.sample import Sample

_LIMITS = "min_area", "min_size", "min_visibility", "max_aspect_ratio"
_SLACK = 1e-3  # pixels; float32 boxes that meet a limit exactly must not fail it by rounding


@Translated
def _measure(row: View) -> None:
    """Flag the boxes whose visible part is within the limits, and clip them in place if asked."""
    corners, is_kept = view(row[0], row[1], np.float64), view(row[2], row[3], np.uint8)
    ends, units = view(row[4], 2, np.float64), view(row[6], 2, np.float64)
    limits, clips = view(row[8], 4, np.float64), row[10]
    for box in range(row[3]):
        whole, area, shorter, longer = 1.0, 1.0, 0.0, 0.0
        for axis in range(2):
            at = 4 * box + axis
            low = min(max(corners[at], 0.0), ends[axis])
            high = min(max(corners[at + 2], 0.0), ends[axis])
            side = (high - low) * units[axis]
            whole *= (corners[at + 2] - corners[at]) * units[axis]
            area *= side + _SLACK
            shorter, longer = min(shorter, side) if axis else side, max(longer, side)
            if clips:
                corners[at], corners[at + 2] = low, high
        is_kept[box] = (
            shorter > _SLACK
            and area >= limits[0]
            and shorter + _SLACK >= limits[1]
            and area >= limits[2] * whole
            and longer <= limits[3] * (shorter + _SLACK)
        )


class FilterBoxes(OnLists, kind="filter_boxes"):
    """Drop the boxes of `[image, boxes, labels, ...]` that are too small, too hidden or too thin.

    Their labels, instance masks and keypoints drop out with them, and all else passes through.
    A box is measured by its part inside the picture, in pixels. One without area always goes.

    Args:
        min_area: The least area.
        min_size: The least width and height.
        min_visibility: The least share of a box that lies inside the picture. A clipped box has
            lost that knowledge, so this needs `fn.as_boxes(..., clip=False)`.
        max_aspect_ratio: The most that the longer side may be, over the shorter one.
        clip: Clip the boxes that remain to the picture. Later operators still heed the `clip`
            of `fn.as_boxes`.
    """

    min_area: Arg = arg(0.0, min=0, scalar=True)
    min_size: Arg = arg(0.0, min=0, scalar=True)
    min_visibility: Arg = arg(None, min=0, max=1, scalar=True)
    max_aspect_ratio: Arg = arg(None, min=1, finite=False, scalar=True)
    clip: bool = True

    def run(self, ctx: Context, *inputs: Sample) -> Sequence[Sample]:
        members, picture = dict(enumerate(inputs)), only_picture(inputs)
        places = [at for at, x in members.items() if isinstance(x.role, Boxes)]
        if not places:
            raise ValueError("the list has no boxes; mark them with fn.as_boxes")
        area, size, share, aspect = map(ctx.arg, _LIMITS)
        limits = area, size, 0.0 if share is None else share, math.inf if aspect is None else aspect
        sides = picture.width, picture.height
        for place in places:
            role = members[place].role
            if role.clip and limits[2] > 0:
                raise ValueError(
                    "min_visibility needs boxes that were not clipped on their way here; mark "
                    "them with fn.as_boxes(..., clip=False)"
                )
            corners = to_corners(ctx, members[place], role)
            flags = ctx.empty(corners.shape[:1], BOOL, on_host=True)
            ends, units = ((1, 1), sides) if role.relative else (sides, (1, 1))
            numbers = (ctx.tensor(each, F64) for each in (ends, units, limits))
            ctx.call(_measure, corners, flags, *numbers, self.clip)
            members[place] = from_corners(ctx, corners, role)
            members |= kept_objects(ctx, members, place, selected(ctx, flags))
        return list(members.values())


class ConvertBoxes(Operator, kind="convert_boxes"):
    """Write marked boxes in another format or unit. Their labels still belong to them.

    A change of unit needs the picture too: `fn.convert_boxes(boxes, image, relative=True)`.

    Args:
        format: "ltrb", "xywh" or "cxcywh", as in `fn.as_boxes`. By default it stays.
        relative: True if the picture is to span 0 to 1, False for pixels. By default it stays.
    """

    format: BoxFormat | None = None
    relative: bool | None = None

    host_only = True
    role_rules = Rules(Rule.ASSIGNED)

    @property
    def reads_inputs(self) -> bool:
        return False  # a picture on the GPU stays there

    def connect_group(self, *_: Any) -> Any:
        raise TypeError("give the boxes and their picture as two inputs, not as a list")

    def run(self, ctx: Context, boxes: Sample, picture: Sample | None = None) -> Sample:
        if not isinstance(boxes.role, Boxes):
            raise ValueError("the first input must be marked by fn.as_boxes, which says its format")
        relative = boxes.role.relative if self.relative is None else self.relative
        role = replace(boxes.role, format=self.format or boxes.role.format, relative=relative)
        corners = to_corners(ctx, boxes, boxes.role)
        if relative != boxes.role.relative:
            if picture is None:
                raise ValueError("a change of unit needs the picture as the second input")
            sides = Picture(picture).width, Picture(picture).height
            units = [(1 / n.maximum(side, 1) if relative else side, 0.0) for side in sides]
            ctx.call(box_loops.scale, corners, ctx.tensor(units, F64))
        return from_corners(ctx, corners, role)
