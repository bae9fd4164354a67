"""DALI's operators on relative boxes alone, which leave the picture to another operator."""

from __future__ import annotations

from dalliance.augment.geometry import box_loops
from dalliance.augment.geometry.boxes import from_corners, relative_role, to_corners
from dalliance.kernels.expr import F64
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample


class _BoxMap(Operator):
    ltrb: bool | None = None

    role_rules = Rules(Rule.ASSIGNED)
    host_only = True

    def axis(self, ctx: Context, name: str) -> tuple[Number, Number]:
        """Return the scale and shift along "x" or "y"."""
        raise NotImplementedError

    def run(self, ctx: Context, boxes: Sample) -> Sample:
        role = relative_role(boxes, self.ltrb, "xywh")
        corners = to_corners(ctx, boxes, role)
        ctx.call(box_loops.scale, corners, ctx.tensor([self.axis(ctx, name) for name in "xy"], F64))
        return from_corners(ctx, corners, role)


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

    def axis(self, ctx: Context, name: str) -> tuple[Number, Number]:
        flips = ctx.arg("horizontal" if name == "x" else "vertical") != 0
        return n.where(flips, -1, 1), flips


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

    def axis(self, ctx: Context, name: str) -> tuple[Number, Number]:
        scale = 1 / ctx.arg("ratio")
        return scale, ctx.arg(f"paste_{name}") * (1 - scale)
