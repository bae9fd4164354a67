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


def _word(start: int, gap: int) -> int:
    """Read eight pixels. With a `gap`, the bytes that lie so far on say which of them count."""
    word: int = view(start, 1, np.int64)[0]
    return word & view(start + gap, 1, np.int64)[0] if gap else word


def _pixel(start: int, gap: int) -> int:
    pixel: int = view(start, 1, np.uint8)[0]
    return pixel & view(start + gap, 1, np.uint8)[0] if gap else pixel


def _has_any(start: int, length: int, gap: int) -> int:
    found = 0
    if length >= 8:
        found = _word(start + length - 8, gap)
        for at in range(start, start + length - 31, 32):
            found |= _word(at, gap) | _word(at + 8, gap) | _word(at + 16, gap) | _word(at + 24, gap)
        for at in range(start + (length & -32), start + length - 7, 8):
            found |= _word(at, gap)
    else:
        for at in range(length):
            found |= _pixel(start + at, gap)
    return found != 0


def _shrink(box: View, start: int, width: int, gap: int) -> None:
    """Shrink a box to the nonzero pixels in it, or to zeros."""
    first, end = box[0], box[2]
    left, top, right, bottom = end, box[3], first, 0
    for y in range(box[1], box[3]):
        line = start + y * width
        if not _has_any(line + first, end - first, gap):
            continue
        top, bottom = min(top, y), y + 1
        if _has_any(line + first, left - first, gap):
            left = first
            while left + 8 <= end and not _word(line + left, gap):
                left += 8
            while not _pixel(line + left, gap):
                left += 1
        if _has_any(line + right, end - right, gap):
            right = end
            while right - 8 >= first and not _word(line + right - 8, gap):
                right -= 8
            while not _pixel(line + right - 1, gap):
                right -= 1
    is_found = top < bottom
    box[0], box[1] = left * is_found, top * is_found
    box[2], box[3] = right * is_found, bottom * is_found


@Translated
def _find_bounds(row: View) -> None:
    height, width = row[4], row[5]
    for mask in range(row[3] >> 2):
        box = view(row[2] + 16 * mask, 4, np.int32)
        box[0], box[1], box[2], box[3] = 0, 0, width, height
        _shrink(box, row[0] + mask * height * width, width, 0)


@Translated
def _find_visible_bounds(row: View) -> None:
    height, width, visible = row[4], row[5], row[6]
    for mask in range(row[3] >> 2):
        start = row[0] + mask * height * width
        _shrink(view(row[2] + 16 * mask, 4, np.int32), start, width, visible - start)


def as_bytes(ctx: Context, masks: Sample) -> Sample:
    """Return masks on the host with one byte for each pixel, which is zero where they are."""
    return ctx.on_host(masks) if masks.dtype.itemsize == 1 else ctx.converted(masks, BOOL)


def mask_bounds(ctx: Context, masks: Sample) -> Sample:
    """Return int32 rows of left, top, right and bottom. Those of an empty mask are zeros."""
    bounds = ctx.empty((masks.shape[0], 4), I32, on_host=True)
    ctx.call(_find_bounds, as_bytes(ctx, masks), bounds, *masks.shape[1:])
    return bounds


def bounds_before_and_after(ctx: Context, masks: Sample, visible: Sample) -> list[Sample]:
    """Return float64 bounds of the masks, and of their parts where `visible` is 255 and not 0."""
    masks = as_bytes(ctx, masks)
    bounds = mask_bounds(ctx, masks)
    before = ctx.converted(bounds, F64)
    ctx.call(_find_visible_bounds, masks, bounds, *masks.shape[1:], visible)
    return [before, ctx.converted(bounds, F64)]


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
