"""Finds the box around the nonzero pixels of each mask in a stack, on the host."""

from __future__ import annotations

import numpy as np

from dalliance.augment.geometry import box_loops
from dalliance.augment.geometry.boxes import from_corners
from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import BOOL, F64, I32
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Boxes, BoxFormat, Instances, Rule, Rules
from dalliance.pipeline.operators.sample import Sample


def _has_any(start: int, length: int) -> int:
    """Whether any of some bytes is not zero."""
    words, found = view(start, length >> 3, np.int64), 0
    for at in range(length >> 3):
        found |= words[at]
    if length >= 8:
        return (found | view(start + length - 8, 1, np.int64)[0]) != 0
    rest = view(start, length, np.uint8)
    for at in range(length):
        found |= rest[at]
    return found != 0


@Translated
def _find_bounds(row: View) -> None:
    """Between the first and the last row with a pixel, only what lies outside the box is read."""
    bounds, height, width = view(row[2], row[3], np.int32), row[4], row[5]
    for mask in range(row[3] >> 2):
        start, left, top, right, bottom = row[0] + mask * height * width, width, 0, 0, height
        while top < bottom and not _has_any(start + top * width, width):
            top += 1
        while top < bottom and not _has_any(start + (bottom - 1) * width, width):
            bottom -= 1
        for y in range(top, bottom):
            line = start + y * width
            pixels = view(line, width, np.uint8)
            if _has_any(line, left):
                left = 0
                while left + 8 <= width and not view(line + left, 1, np.int64)[0]:
                    left += 8
                while not pixels[left]:
                    left += 1
            if _has_any(line + right, width - right):
                right = width
                while right >= 8 and not view(line + right - 8, 1, np.int64)[0]:
                    right -= 8
                while not pixels[right - 1]:
                    right -= 1
        at, is_found = 4 * mask, top < bottom
        bounds[at], bounds[at + 1] = left * is_found, top * is_found
        bounds[at + 2], bounds[at + 3] = right * is_found, bottom * is_found


def as_bytes(ctx: Context, masks: Sample) -> Sample:
    """Return masks on the host with one byte for each pixel, which is zero where they are."""
    return ctx.on_host(masks) if masks.dtype.itemsize == 1 else ctx.converted(masks, BOOL)


def mask_bounds(ctx: Context, masks: Sample) -> Sample:
    """Return int32 rows of left, top, right and bottom. Those of an empty mask are zeros."""
    count, height, width = masks.shape
    bounds = ctx.empty((count, 4), I32, on_host=True)
    ctx.call(_find_bounds, as_bytes(ctx, masks), bounds, height, width)
    return bounds


class BoxesFromMasks(Operator, kind="boxes_from_masks"):
    """Give the tightest box around the nonzero pixels of each mask, as float32 marked as boxes.

    The input is a stack of shape (count, height, width), or one mask of shape (height, width).
    After a rotation these boxes fit their objects, whereas boxes that were moved are looser.
    A box covers its pixels whole, so its right and bottom are one above torchvision's. An empty
    mask gives four zeros, and `fn.filter_boxes` drops it.

    Args:
        format: "ltrb", "xywh" or "cxcywh", as in `fn.as_boxes`.
        relative: True if the picture is to span 0 to 1, False for pixels.
    """

    format: BoxFormat = "ltrb"
    relative: bool = False

    host_only = True
    role_rules = Rules(Rule.ASSIGNED, boxes=Rule.REFUSED, keypoints=Rule.REFUSED)

    def run(self, ctx: Context, masks: Sample) -> Sample:
        is_stack = isinstance(masks.role, Instances)
        if masks.ndim not in (2, 3) or masks.layout == "HWC":
            raise ValueError(
                f"the input must be (count, height, width) or (height, width), not "
                f"{masks.layout or 'of shape'} {masks.shape}; mark a stack with "
                "fn.as_mask(x, instances=True)"
            )
        masks = masks if masks.ndim == 3 else masks.reshape((1, *masks.shape))
        corners = ctx.converted(mask_bounds(ctx, masks), F64)
        if self.relative:
            units = [(1 / n.maximum(side, 1), 0.0) for side in masks.shape[:0:-1]]
            ctx.call(box_loops.scale, corners, ctx.tensor(units, F64))
        return from_corners(ctx, corners, Boxes(self.format, self.relative, masked=is_stack))
