"""Operators that say once what a node holds, so that geometric operators move it rightly."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from dalliance.augment.geometry import keypoints
from dalliance.augment.geometry.boxes import (
    marked_rows,
    require_row_for_each,
    role_with,
    to_corners,
)
from dalliance.augment.volumes.volume import Volume
from dalliance.kernels.expr import F32
from dalliance.pipeline.operators.arguments import arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.result_form import ResultForm
from dalliance.pipeline.operators.roles import (
    Boxes,
    BoxFormat,
    Instances,
    Keypoints,
    Mask,
    Rule,
    Rules,
)
from dalliance.pipeline.operators.sample import Sample

_MAX_PAIRED = 2**20


class AsMask(Operator, kind="as_mask"):
    """Mark a node as a mask: a label for each pixel, which geometric operators never blend.

    They sample it with the nearest pixel and keep its type. Colour, noise and filter operators
    pass it on unchanged.

    Args:
        fill_value: The label of new pixels, where its image is padded or filled. Give the loss's
            ignore index, often 255, to leave them out of training.
        instances: It is a stack of shape (count, height, width), with a mask for each object. In
            a list with boxes, each mask drops out with its box.
    """

    fill_value: float = 0
    instances: bool = False

    role_rules = Rules(Rule.ASSIGNED)
    runs_at_once = False

    def run(self, ctx: Context, x: Sample) -> Sample:
        Mask(self.fill_value).fill_for(x.dtype)
        if x.ndim == 1 and x.size == 0:  # `[]`, for a picture without objects
            x = x.reshape((0, 0, 0), "CHW")
        if self.instances or isinstance(x.role, Instances):
            if x.ndim != 3:
                raise ValueError(f"a stack of masks must be (count, height, width), not {x.shape}")
            return x.reshape(x.shape, "CHW").marked(Instances(self.fill_value))
        if x.ndim not in (2, 3) and x.layout not in Volume.LAYOUTS:
            raise ValueError(
                "a mask must be HW, HWC or CHW, or have the layout of a volume or clip, such as "
                f"CDHW or FHWC; this one is of shape {x.shape}"
            )
        return x.marked(Mask(self.fill_value))


class AsImage(Operator, kind="as_image"):
    """Take a node's role away, so that it counts as a picture or as plain numbers.

    Use it to blur, recolour or interpolate a mask on purpose. Nothing is copied.
    """

    role_rules = Rules(Rule.DROPPED)
    runs_at_once = False

    def run(self, ctx: Context, x: Sample) -> Sample:
        return x


class AsBoxes(Operator, kind="as_boxes"):
    """Mark a node of shape (count, 4) as boxes, and any further nodes as their labels.

    `boxes, labels = fn.as_boxes(boxes, labels, format="ltrb", relative=False)`. Labels are any
    arrays with a row for each box, such as classes or crowd flags. Geometric operators given
    `[image, boxes, labels]` move and clip the boxes, and drop those that leave the picture together
    with their labels. Boxes become float32, and keep their format and unit.

    A further node that is marked as a mask is a stack of shape (count, height, width). Its masks
    move with the picture, and drop out with their boxes. So do nodes from `fn.as_keypoints`.

    Args:
        format: "ltrb" (left, top, right, bottom), "xywh" (left, top, width, height, as in COCO)
            or "cxcywh" (centre, width, height, as in YOLO).
        relative: True if the picture spans 0 to 1, False if the unit is the pixel.
        clip: With False, geometric operators let a box reach beyond its picture, so that
            `fn.filter_boxes` can tell how much of it is visible. One that is out of view still
            drops out.
    """

    format: BoxFormat
    relative: bool
    clip: bool = True

    host_only = True
    role_rules = Rules(Rule.ASSIGNED)
    runs_at_once = False
    result_form = ResultForm(1, "labels", "tuple")

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        step = super().connect(identity, *inputs).step
        outputs = tuple(DataNode(step, index) for index in range(len(inputs)))
        return outputs if len(outputs) > 1 else outputs[0]

    def run(self, ctx: Context, boxes: Sample, *labels: Sample) -> list[Sample]:
        rows = list(map(marked_rows, labels))
        role = role_with(self.format, self.relative, rows)
        # Relative boxes that were moved without clipping may reach far, and are no mistake.
        was_clipped = not isinstance(boxes.role, Boxes) or boxes.role.clip
        shape = to_corners(ctx, boxes, replace(role, clip=was_clipped)).shape
        role = replace(role, clip=self.clip)
        for each in rows:
            require_row_for_each(each, shape[0])
        return [ctx.converted(boxes, F32).reshape(shape).marked(role), *rows]


class AsKeypoints(Operator, kind="as_keypoints"):
    """Mark a node as keypoints: rows of x, y and any further columns.

    The shape is (points, 2+), or (objects, points, 2+), where each object drops out with its box.
    Geometric operators given `[image, keypoints]` move the points. One that leaves the picture
    keeps its row, and a third column, its visibility, becomes 0. Keypoints become float32.

    Args:
        relative: True if the picture spans 0 to 1. False if the unit is the pixel, and the first
            pixel's centre is (0.5, 0.5).
        flip_pairs: The points, counted from 0, that change places whenever the picture is
            mirrored, such as `[(1, 2)]` for the left and the right eye.
    """

    relative: bool
    flip_pairs: tuple[tuple[int, int], ...] = arg(())

    host_only = True
    role_rules = Rules(Rule.ASSIGNED)
    runs_at_once = False

    def validate(self) -> None:
        partners: dict[int, int] = {}
        for pair in self.flip_pairs:
            if not 0 <= min(pair) <= max(pair) < _MAX_PAIRED:
                raise ValueError(f"flip_pairs must hold 0 to {_MAX_PAIRED - 1:,}, not {pair}")
            for point, partner in (pair, pair[::-1]):
                if partners.setdefault(point, partner) != partner:
                    raise ValueError(
                        f"flip_pairs pairs point {point} with both {partners[point]} and {partner}"
                    )

    def run(self, ctx: Context, x: Sample) -> Sample:
        return keypoints.checked(ctx, x, Keypoints(self.relative, self.flip_pairs, x.ndim == 3))
