"""`bbox_rotate`: turns boxes alone, and leaves their picture to `rotate`."""

from __future__ import annotations

import functools
from typing import Any, Literal

from dalliance.augment.geometry.boxes import (
    from_corners,
    kept_rows,
    marked_rows,
    missing_rows,
    selected,
    to_corners,
)
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.geometry.warp import Rotate, Warp
from dalliance.augment.geometry.warp_kernel import MAX_SIDE
from dalliance.kernels.expr import BOOL, F64, U8, clamp, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.result_form import ResultForm
from dalliance.pipeline.operators.roles import Boxes, BoxFormat, Rule, Rules
from dalliance.pipeline.operators.sample import Sample

_GROWTH = {"expand": 1.0, "halfway": 0.5, "fixed": 0.0}
_FORMATS: dict[str | None, BoxFormat] = {"xyXY": "ltrb", "xyWH": "xywh"}


@functools.cache
def _kernel(relative: bool) -> Kernel:
    kernel = Kernel("rotate_boxes", vectorize=False)
    cos, sin, growth, threshold = (
        kernel.scalar(name, F64) for name in ("cos", "sin", "growth", "threshold")
    )
    sides = kernel.buffer("sides", F64).load(0, 4)
    old, new = sides[:2], sides[2:]
    box = kernel.buffer("corners", F64).load(kernel.column * 4, 4)
    if relative:
        box = [edge * side for edge, side in zip(box, old * 2, strict=True)]
    x, y = ((box[k] + box[k + 2] - old[k]) / 2 for k in range(2))
    centre = cos * x + sin * y + new[0] / 2, cos * y - sin * x + new[1] / 2
    size, reaches = [box[2] - box[0], box[3] - box[1]], []
    for own, other in size, size[::-1]:
        unchanged = where(abs(sin) > abs(cos) + 1e-9, other, own)  # a diagonal is upright
        enclosing = abs(cos) * own + abs(sin) * other
        reaches.append((unchanged + growth * (enclosing - unchanged)) / 2)
    turned = [centre[k] + sign * reaches[k] for sign in (-1, 1) for k in range(2)]
    clipped = [clamp(edge, 0.0, side) for edge, side in zip(turned, new * 2, strict=True)]
    whole, seen = ((each[2] - each[0]) * (each[3] - each[1]) for each in (turned, clipped))
    kernel.buffer("stays", BOOL)[kernel.column] = (whole > 0) & (seen >= threshold * whole)
    if relative:
        clipped = [edge / side for edge, side in zip(clipped, new * 2, strict=True)]
    kernel.buffer("turned", F64).store(kernel.column * 4, clipped)
    return kernel


class BoxRotate(Operator, kind="bbox_rotate"):
    """Move boxes to where `fn.rotate` with the same arguments puts their picture.

    The inputs are boxes of shape (count, 4) and any labels, and the outputs those that stay.
    `fn.rotate([image, boxes, labels])` does both jobs at once, and takes masks and keypoints too.

    Args:
        angle: Degrees, counter-clockwise.
        input_shape: The picture's shape before it is rotated.
        shape_layout: The order of `input_shape`, in which only the places of H and W matter.
        keep_size: The picture keeps its size.
        size: The rotated picture's (height, width).
        mode: "expand" encloses the rotated box, "fixed" keeps the box's size, and "halfway" is
            their mean.
        remove_threshold: A box is dropped if less than this share of it stays in the picture.
        bbox_layout: "xyXY" (left, top, right, bottom) or "xyWH" (left, top, width, height). Marked
            boxes bring their format, and for others the default is "xyXY".
        bbox_normalized: Whether the boxes are relative, and not in pixels. Marked boxes bring
            their unit, and for others the default is True.
    """

    angle: Arg = arg(scalar=True)
    input_shape: Arg = arg(min=1, max=MAX_SIDE, integer=True)
    shape_layout: str = "HW"
    keep_size: bool = False
    size: Arg = arg(None, min=0.5, max=MAX_SIDE)
    mode: Literal["expand", "fixed", "halfway"] = "expand"
    remove_threshold: float = arg(0.1, min=0, max=1)
    bbox_layout: Literal["xyXY", "xyWH"] | None = None
    bbox_normalized: bool | None = None

    role_rules = Rules(Rule.REFUSED, boxes=Rule.ASSIGNED, labels=Rule.ASSIGNED)
    host_only = True
    result_form = ResultForm(1, "labels", "tuple")

    def validate(self) -> None:
        if not {"H", "W"} <= set(self.shape_layout):
            raise ValueError(f"shape_layout must have H and W, not {self.shape_layout!r}")
        self._rotation = Rotate(angle=self.angle, keep_size=self.keep_size, size=self.size)

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        first = super().connect(identity, *inputs)
        return tuple(DataNode(first.step, k) for k in range(len(inputs))) if inputs[1:] else first

    def _role(self, boxes: Sample, rows: list[Sample]) -> Boxes:
        stated, role = _FORMATS.get(self.bbox_layout), boxes.role
        if not isinstance(role, Boxes):
            return Boxes(stated or "ltrb", self.bbox_normalized is not False, bool(rows))
        if stated not in (None, role.format) or self.bbox_normalized not in (None, role.relative):
            raise ValueError(
                f"the boxes are marked as {role.format} with relative={role.relative}; leave out "
                "bbox_layout and bbox_normalized, which say otherwise"
            )
        if missing := missing_rows(role, rows):
            raise ValueError(
                f"boxes may drop out here, so their {missing} must come too; give labels as "
                "further inputs, or use fn.rotate on the picture and all that belongs to it"
            )
        return role

    def run(self, ctx: Context, boxes: Sample, *labels: Sample) -> list[Sample]:
        rows, shape = list(map(marked_rows, labels)), ctx.arg("input_shape")
        role, axes = self._role(boxes, rows), [self.shape_layout.index(name) for name in "HW"]
        if shape.ndim != 1 or shape.size <= max(axes):
            raise ValueError(
                f"input_shape must match shape_layout={self.shape_layout!r}, but has the shape "
                f"{shape.shape}"
            )
        height, width = (n.to_int(shape[axis]) for axis in axes)
        plan = self._rotation.plan(ctx, Picture(Sample(0, (height, width), U8, "HW")))
        assert isinstance(plan, Warp)
        corners = to_corners(ctx, boxes, role)
        turned, stays = ctx.empty(corners.shape, F64), ctx.empty(corners.shape[:1], BOOL)
        values = {"corners": corners, "turned": turned, "stays": stays}
        values["sides"] = ctx.tensor([width, height, plan.width, plan.height], F64)
        settings = {"growth": _GROWTH[self.mode], "threshold": self.remove_threshold}
        settings |= {"cos": plan.matrix.xx, "sin": plan.matrix.yx}
        ctx.launch(_kernel(role.relative), 1, stays.size, **values, **settings)
        selection = selected(ctx, stays)
        boxes = from_corners(ctx, kept_rows(ctx, turned, selection), role)
        return [boxes, *(kept_rows(ctx, each, selection) for each in rows)]
