"""Box arithmetic on the host, over all the boxes of a chunk at once."""

from __future__ import annotations

import ctypes
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array, Batch, Extent, as_extent, product
from dalliance.kernels.memory import address_of
from dalliance.pipeline.operators.roles import Boxes, BoxFormat

RELATIVE_LIMIT = 1.5
"""Relative boxes may overhang a little, as annotations do. Beyond this they are in pixels."""

_SLIVER = 1e-3  # pixels; what rounding can leave of a box that only touches the picture


def stacked(batch: Batch) -> tuple[Array, Array]:
    """Return the rows of all samples of a finished host batch, and how many each sample has."""
    counts = np.full(len(batch), batch.extents[0], np.int64)
    tail = batch.extents[1:]
    if not all(isinstance(extent, int) for extent in tail):
        raise ValueError("the rows of boxes and of labels must have one shape in all samples")
    sizes = counts * (product(tail) * batch.dtype.itemsize)
    raw = b"".join(map(ctypes.string_at, batch.addresses.tolist(), sizes.tolist()))
    return np.frombuffer(raw, batch.dtype).reshape(int(counts.sum()), *tail), counts


def unstacked(rows: Array, counts: Array, role: Any = None) -> Batch:
    """View rows as a batch whose samples have `counts` of them."""
    rows = np.ascontiguousarray(rows)
    stride = product(rows.shape[1:]) * rows.itemsize
    addresses = address_of(rows) + (counts.cumsum() - counts) * stride
    extents = as_extent(counts), *rows.shape[1:]
    return Batch(addresses, extents, rows.dtype, (rows,), role=role)


def box_rows(batch: Batch, role: Boxes) -> tuple[Array, Array]:
    """As `stacked`, for a batch that must hold boxes."""
    if batch.ndim != 2 or np.any((batch.extents[1] != 4) & (batch.sizes != 0)):
        raise ValueError(f"boxes must have the shape (count, 4), not {batch.shape(0)}")
    rows, counts = stacked(batch.reshape((batch.sizes // 4, 4)))
    extreme = float(np.abs(rows).max(initial=0))
    if not extreme < np.inf:
        raise ValueError(f"boxes must be finite, not {extreme}")
    if role.relative and extreme > RELATIVE_LIMIT:
        raise ValueError(
            f"these boxes must be relative, from 0 to 1, but reach {extreme:g}, so they seem to be "
            "in pixels; give the reader ratio=True, or divide them by the picture's size"
        )
    inverted = rows[:, 2:] < (rows[:, :2] if role.format == "ltrb" else 0)
    if inverted.any():
        raise ValueError(
            f"read as {role.format}, the box {rows[inverted.argmax() // 2].tolist()} has a "
            "negative width or height; check the boxes' format"
        )
    return rows, counts


def relative_role(boxes: Batch, ltrb: bool | None, default: BoxFormat) -> Boxes:
    """Describe the input of an operator that takes relative boxes, marked or not."""
    stated: BoxFormat | None = None if ltrb is None else "ltrb" if ltrb else "xywh"
    role = boxes.role
    if not isinstance(role, Boxes):
        return Boxes(stated or default, relative=True)
    if not role.relative:
        raise ValueError(
            "these boxes are in pixels, but must be relative, from 0 to 1; give the reader "
            "ratio=True, or divide them by the picture's size before fn.as_boxes"
        )
    if stated not in (None, role.format):
        raise ValueError(f"the boxes are marked as {role.format}, but this call says {stated}")
    return role


def to_corners(rows: Array, format: BoxFormat) -> Array:
    """Return left, top, right and bottom, as float64."""
    corners = rows.astype(np.float64)
    if format == "cxcywh":
        corners[:, :2] -= corners[:, 2:] / 2
    if format != "ltrb":
        corners[:, 2:] += corners[:, :2]
    return corners


def from_corners(corners: Array, format: BoxFormat) -> Array:
    """Return float32 rows in a format."""
    rows = corners.copy()
    if format != "ltrb":
        rows[:, 2:] -= rows[:, :2]
    if format == "cxcywh":
        rows[:, :2] += rows[:, 2:] / 2
    return rows.astype(np.float32)


def label_rows(labels: Batch, counts: Array) -> Array:
    """Return the stacked rows of labels that belong to `counts` boxes in each sample."""
    if labels.ndim == 0 or np.any(labels.extents[0] != counts):
        at = int(np.argmax(labels.extents[0] != counts)) if labels.ndim else 0
        raise ValueError(
            f"a sample has {counts[at]} boxes, but labels of shape {labels.shape(at)}; give every "
            "operator that may drop boxes their labels too"
        )
    return stacked(labels)[0]


def swaps_sides(perm: Sequence[int]) -> bool:
    """Whether height and width change places, in a picture whose channels stay first or last."""
    return sum(first > second for first, second in itertools.combinations(perm, 2)) % 2 == 1


def transposed_boxes(boxes: Batch, perm: Sequence[int]) -> Batch:
    """Follow a picture whose axes are reordered."""
    rows, counts = box_rows(boxes, boxes.role)
    return unstacked(rows[:, (1, 0, 3, 2)] if swaps_sides(perm) else rows, counts, boxes.role)


def moved_boxes(
    boxes: Batch,
    matrices: Array,
    before: tuple[Extent, Extent],
    after: tuple[Extent, Extent],
    drop: bool,
) -> tuple[Batch, Array, Array]:
    """Map boxes between pictures of these widths and heights, and clip them.

    With `drop`, those left with no area go. Returns the boxes, which rows were kept, and how many
    rows each sample had.
    """
    role: Boxes = boxes.role
    rows, counts = box_rows(boxes, role)
    owner = np.repeat(np.arange(len(counts)), counts)
    corners = to_corners(rows, role.format)
    if role.relative:
        corners *= _limits(before, len(counts))[owner]
    steps = matrices if matrices.ndim == 4 else matrices[None]
    steps = steps[:, owner if steps.shape[1] > 1 else np.zeros_like(owner)]
    limits = _limits(after, len(counts))[owner]
    slanted = steps[..., (0, 1), (1, 0)].any(axis=(0, 2))
    for chosen, clip in (~slanted, _clamped), (slanted, _clipped):
        if chosen.any():
            corners[chosen] = _bounds(corners[chosen], steps[:, chosen], limits[chosen], clip)
    kept: Any = (corners[:, 2:] - corners[:, :2] > _SLIVER).all(axis=1) | (not drop)
    corners = corners[kept] / limits[kept] if role.relative else corners[kept]
    left = np.bincount(owner[kept], minlength=len(counts))
    return unstacked(from_corners(corners, role.format), left, role), kept, counts


def _bounds(
    corners: Array, steps: Array, limits: Array, clip: Callable[[Array, Array], Array]
) -> Array:
    """Bound the part of each box that is still in view after every step."""
    points, size = corners[:, [(0, 1), (2, 1), (2, 3), (0, 3)]], limits[:, None, :2]
    for maps in steps[:, :, None]:
        points = points[..., :1] * maps[..., 0] + points[..., 1:] * maps[..., 1] + maps[..., 2]
        points = clip(points, size)
    points = _clamped(points, size)
    return np.hstack([points.min(axis=1), points.max(axis=1)])


def _clamped(points: Array, size: Array) -> Array:
    clamped: Array = np.minimum(np.maximum(points, 0), size)
    return clamped


def _clipped(points: Array, size: Array) -> Array:
    """Cut convex polygons by each side of their picture in turn, after Sutherland and Hodgman.

    Spare places repeat the first corner, so a polygon out of view shrinks to one point.
    """
    rows = np.arange(len(points))[:, None]
    for axis, far in itertools.product((0, 1), (False, True)):
        depth = size[..., axis] - points[..., axis] if far else points[..., axis]
        inside = depth >= 0
        if inside.all():
            continue
        following = np.arange(points.shape[1]) - (points.shape[1] - 1)
        crosses = inside != inside[:, following]
        share = depth / np.where(crosses, depth - depth[:, following], np.inf)
        crossings = points + share[..., None] * (points[:, following] - points)
        wanted = np.stack([inside, crosses], axis=2).reshape(len(points), -1)
        order = (~wanted).argsort(axis=1, kind="stable")[:, : points.shape[1] + 1]
        order = np.where(wanted[rows, order], order, order[:, :1])
        points = np.stack([points, crossings], axis=2).reshape(len(points), -1, 2)[rows, order]
    return points


def _limits(size: tuple[Extent, Extent], count: int) -> Array:
    limits = np.empty((count, 4))
    limits.T[::2], limits.T[1::2] = size
    return limits
