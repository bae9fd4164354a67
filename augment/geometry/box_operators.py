"""DALI's operators on relative boxes alone, which leave the picture to another operator."""

from __future__ import annotations

from typing import Any

import numpy as np

from dalliance.augment.geometry.boxes import (
    box_rows,
    from_corners,
    relative_role,
    to_corners,
    unstacked,
)
from dalliance.kernels.batch import Array, Batch
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator


class _BoxMap(Operator):
    ltrb: bool | None = None

    host_only = True

    def axis(self, ctx: Context, name: str) -> tuple[Any, Any]:
        """Return each sample's scale and shift along "x" or "y"."""
        raise NotImplementedError

    def run(self, ctx: Context, boxes: Batch) -> Batch:
        role = relative_role(boxes, self.ltrb, "xywh")
        rows, counts = box_rows(ctx.read(boxes), role)
        corners = to_corners(rows, role.format)
        for axis, name in enumerate("xy"):
            scale, shift = (_for_rows(each, counts) for each in self.axis(ctx, name))
            ends = corners[:, axis::2] * scale + shift
            corners[:, axis::2] = np.where(scale < 0, ends[:, ::-1], ends)
        return unstacked(from_corners(corners, role.format), counts, role)


def _for_rows(values: Array, counts: Array) -> Array:
    return (values if len(values) == 1 else np.repeat(values, counts))[:, None]


class BoxFlip(_BoxMap, kind="bb_flip"):
    """Mirror relative boxes of shape (count, 4). `fn.flip([image, boxes])` also takes pixel boxes.

    Args:
        horizontal: Whether to swap left and right.
        vertical: Whether to swap top and bottom.
        ltrb: True for left, top, right, bottom; False for left, top, width, height. Marked boxes
            bring their format, and for others the default is False.
    """

    horizontal: Arg = arg(1, scalar=True)
    vertical: Arg = arg(0, scalar=True)

    def axis(self, ctx: Context, name: str) -> tuple[Any, Any]:
        flips = ctx.arg("horizontal" if name == "x" else "vertical") != 0
        return np.where(flips, -1, 1), flips


class BoxPaste(_BoxMap, kind="bbox_paste"):
    """Move relative boxes to where `fn.paste` with the same arguments puts their picture.

    Args:
        ratio: The canvas's size over the picture's, at least 1.
        paste_x, paste_y: Where the picture lies, from 0 (left, top) to 1 (right, bottom).
        ltrb: True for left, top, right, bottom; False for left, top, width, height. Marked boxes
            bring their format, and for others the default is False.
    """

    ratio: Arg = arg(min=1, scalar=True)
    paste_x: Arg = arg(0.5, min=0, max=1, scalar=True)
    paste_y: Arg = arg(0.5, min=0, max=1, scalar=True)

    def axis(self, ctx: Context, name: str) -> tuple[Any, Any]:
        scale = 1 / ctx.arg("ratio").astype(np.float64)
        return scale, ctx.arg(f"paste_{name}") * (1 - scale)
