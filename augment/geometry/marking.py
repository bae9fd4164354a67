"""Operators that say once what a node holds, so that geometric operators move it rightly."""

from __future__ import annotations

from typing import Any

from dalliance.augment.geometry.boxes import require_row_for_each, to_corners
from dalliance.kernels.expr import F32
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import (
    LABELS,
    Boxes,
    BoxFormat,
    Mask,
    Rule,
    Rules,
)
from dalliance.pipeline.operators.sample import Sample


class AsMask(Operator, kind="as_mask"):
    """Mark a node as a mask: a label for each pixel, which geometric operators never blend.

    They sample it with the nearest pixel and keep its type. Colour, noise and filter operators
    pass it on unchanged.

    Args:
        fill_value: The label of new pixels, where its image is padded or filled. Give the loss's
            ignore index, often 255, to leave them out of training.
    """

    fill_value: float = 0

    role_rules = Rules(Rule.ASSIGNED)
    runs_at_once = False

    def run(self, ctx: Context, x: Sample) -> Sample:
        if x.ndim not in (2, 3):
            raise ValueError(f"a mask must be HW, HWC or CHW, not of shape {x.shape}")
        mask = Mask(self.fill_value)
        mask.fill_for(x.dtype)
        return x.marked(mask)


class AsBoxes(Operator, kind="as_boxes"):
    """Mark a node of shape (count, 4) as boxes, and any further nodes as their labels.

    `boxes, labels = fn.as_boxes(boxes, labels, format="ltrb", relative=False)`. Labels are any
    arrays with a row for each box, such as classes or crowd flags. Geometric operators given
    `[image, boxes, labels]` move and clip the boxes, and drop those that leave the picture together
    with their labels. Boxes become float32, and keep their format and unit.

    Args:
        format: "ltrb" (left, top, right, bottom), "xywh" (left, top, width, height, as in COCO)
            or "cxcywh" (centre, width, height, as in YOLO).
        relative: True if the picture spans 0 to 1, False if the unit is the pixel.
    """

    format: BoxFormat
    relative: bool

    host_only = True
    role_rules = Rules(Rule.ASSIGNED)
    runs_at_once = False

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        step = super().connect(identity, *inputs).step
        outputs = tuple(DataNode(step, index) for index in range(len(inputs)))
        return outputs if len(outputs) > 1 else outputs[0]

    def run(self, ctx: Context, boxes: Sample, *labels: Sample) -> list[Sample]:
        role = Boxes(self.format, self.relative, labelled=bool(labels))
        shape = to_corners(ctx, boxes, role).shape
        for each in labels:
            require_row_for_each(each, shape[0])
        return [
            ctx.converted(boxes, F32).reshape(shape).marked(role),
            *(x.marked(LABELS) for x in labels),
        ]
