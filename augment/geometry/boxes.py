"""Checks, moves and drops one sample's boxes and their labels, on the host."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias, get_args

import numpy as np

from dalliance.augment.geometry import box_loops as loops
from dalliance.augment.geometry.affine import Affine
from dalliance.augment.geometry.unclipped import widen_to_corners
from dalliance.kernels.batch import Array
from dalliance.kernels.expr import F32, F64, I32, I64
from dalliance.kernels.plan.numbers import Number, size_of
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.roles import (
    LABELS,
    Boxes,
    BoxFormat,
    Instances,
    Keypoints,
    Labels,
    Mask,
)
from dalliance.pipeline.operators.sample import Sample

RELATIVE_LIMIT = 1.5
"""Relative boxes may overhang a little, as annotations do. Beyond this they are in pixels."""

BoxMap: TypeAlias = Callable[[Sample], Sample]
"""Moves boxes by a map that is not affine.

It takes float64 corners in the input's pixels, on the host, and returns the bounds of what the
output shows of each box. It may write in place. A box without area must not gain any.
"""

CornerMaps: TypeAlias = Callable[[], Sequence[Affine | Callable[[Sample], Sample]]]
"""Returns the maps of points that go with a `BoxMap`. Only boxes that are not clipped need them."""

_FORMATS = get_args(BoxFormat)
_NAMES: dict[type, str] = {Labels: "labels", Instances: "masks", Keypoints: "keypoints"}


class Selection(NamedTuple):
    """The boxes that are kept."""

    places: Sample
    """Their int32 places among all boxes."""
    total: Number


def to_corners(ctx: Context, boxes: Sample, role: Boxes) -> Sample:
    """Check boxes, and return a float64 copy of them as left, top, right and bottom."""
    if boxes.size != 0 if boxes.ndim != 2 else (boxes.shape[1] != 4) & (boxes.size != 0):
        raise ValueError(f"boxes must have the shape (count, 4), not {boxes.shape}")
    corners, is_valid = (
        ctx.empty(*each, on_host=True) for each in (((boxes.size // 4, 4), F64), ((), I64))
    )
    limit = RELATIVE_LIMIT if role.relative and role.clip else float(np.finfo(F64).max)
    given = ctx.converted(boxes, F64), corners, is_valid, ctx.constant(np.array(limit))
    ctx.call(loops.to_corners, *given, _FORMATS.index(role.format))
    if not ctx.load(is_valid):
        raise _fault(ctx.peek(boxes), role)
    return corners


def _fault(rows: Array, role: Boxes) -> ValueError:
    extreme = float(np.abs(rows.astype(F64)).max())
    if not extreme < np.inf:
        return ValueError(f"boxes must be finite, not {extreme}")
    if role.relative and role.clip and extreme > RELATIVE_LIMIT:
        return ValueError(
            f"these boxes must be relative, from 0 to 1, but reach {extreme:g}, so they seem to be "
            "in pixels; give the reader ratio=True, or divide them by the picture's size"
        )
    inverted = rows[:, 2:] < (rows[:, :2] if role.format == "ltrb" else 0)
    return ValueError(
        f"read as {role.format}, the box {rows[inverted.argmax() // 2].tolist()} has a "
        "negative width or height; check the boxes' format"
    )


def from_corners(ctx: Context, corners: Sample, role: Boxes) -> Sample:
    """Return float32 boxes in a role's format. The corners are used up."""
    ctx.call(loops.from_corners, corners, _FORMATS.index(role.format))
    return ctx.converted(corners, F32).marked(role)


def relative_role(boxes: Sample, ltrb: bool | None, default: BoxFormat) -> Boxes:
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


def require_row_for_each(labels: Sample, count: Number) -> None:
    if labels.ndim == 0 or labels.shape[0] != count:
        name = _NAMES.get(type(labels.role), "labels")
        raise ValueError(
            f"a sample has {count} boxes, but {name} of shape {labels.shape}; give every "
            f"operator that may drop boxes their {name} too"
        )


def selected(ctx: Context, flags: Sample) -> Selection:
    """Find the boxes whose boolean flag is set."""
    places, count = ctx.empty(flags.shape, I32, on_host=True), ctx.empty((), I64, on_host=True)
    ctx.call(loops.find_flagged, flags, places, count)
    return Selection(places.view(0, (ctx.load(count),)), flags.size)


def kept_rows(ctx: Context, rows: Sample, selection: Selection) -> Sample:
    """Return the rows of the boxes that are kept, from a sample with a row for each box."""
    require_row_for_each(rows, selection.total)
    is_stack = isinstance(rows.role, Instances)
    if is_stack and selection.places.size == selection.total:  # too large to copy for nothing
        return rows
    kept = ctx.empty((selection.places.size, *rows.shape[1:]), rows.dtype, on_host=True)
    row_bytes = size_of(rows.shape[1:]) * rows.dtype.itemsize
    ctx.call(loops.take_rows, selection.places, ctx.on_host(rows).address, kept.address, row_bytes)
    return kept.reshape(kept.shape, rows.layout if is_stack else "").marked(rows.role)


def swaps_sides(perm: Sequence[int]) -> bool:
    """Whether height and width change places, in a picture whose channels stay first or last."""
    return sum(first > second for first, second in itertools.combinations(perm, 2)) % 2 == 1


def moved_boxes(
    ctx: Context, boxes: Sample, maps: Sequence[Affine] | BoxMap, sizes: Sequence[Number],
    *, drop: bool, corner_maps: CornerMaps = tuple,
) -> tuple[Sample, Selection | None]:  # fmt: skip
    """Map boxes from one picture to another, and clip them. With `drop`, those with no area go.

    `sizes` are the first picture's width and height, and then the second's.
    """
    role: Boxes = boxes.role
    corners = to_corners(ctx, boxes, role)
    has_area = ctx.empty(corners.shape[:1], np.dtype(bool), on_host=True)

    def move(corners: Sample, maps: Sequence[Affine], sizes: Sequence[Number]) -> None:
        # Each side of the picture may add a corner to a box, at each map.
        polygons = ctx.empty((2, 4 + 4 * len(maps), 2), F64, on_host=True)
        geometry = ctx.tensor(maps, F64), ctx.tensor(sizes, F64)
        ctx.call(loops.move, corners, has_area, *geometry, polygons, role.relative)

    units = sizes if role.relative else [1] * 4
    if callable(maps):
        move(corners, [Affine()], [*sizes[:2]] * 2)
        ctx.call(loops.scale, corners, ctx.tensor([units[0], 0, units[1], 0], F64))
        corners = maps(corners)
        ctx.call(loops.scale, corners, ctx.tensor([1 / units[2], 0, 1 / units[3], 0], F64))
        move(corners, [Affine()], [*sizes[2:]] * 2)
    else:
        move(corners, maps, sizes)
    if not role.clip:
        steps = corner_maps() if callable(maps) else maps
        widen_to_corners(ctx, to_corners(ctx, boxes, role), corners, steps, units)
    selection = selected(ctx, has_area)
    if drop:
        return from_corners(ctx, kept_rows(ctx, corners, selection), role), selection
    if selection.places.size != selection.total:
        ctx.warn(
            "a box has no area inside its picture, and was kept because its labels, masks or "
            "keypoints are not in the list; give them too, so that they drop out together"
        )
    return from_corners(ctx, corners, role), None


def follow_picture(
    ctx: Context, members: dict[int, Sample], maps: Sequence[Affine] | BoxMap,
    sizes: Sequence[Number], *, crops: bool, corner_maps: CornerMaps = tuple,
) -> dict[int, Sample]:  # fmt: skip
    """Move the boxes among a picture's followers, and drop the rows that belong to them.

    Return these by their place in the list. The stacks of masks and the keypoints have yet to be
    moved. Boxes and labels stay on the host, so a GPU is never waited for.
    """
    results = {}
    for index, others in companions(members).items():
        role, rows = members[index].role, [members[at] for at in others]
        missing = missing_rows(role, rows)
        if crops:
            require_rows(role, rows)
        results[index], selection = moved_boxes(
            ctx, members[index], maps, sizes, drop=not missing, corner_maps=corner_maps
        )
        for at in others:
            results[at] = kept_rows(ctx, members[at], selection) if selection else members[at]
            if isinstance(results[at].role, Instances) and results[at].shape[0] == 0:
                # `[]` does not tell the height and width.
                results[at] = results[at].reshape((0, sizes[1], sizes[0]), "CHW")
    return results


def missing_rows(role: Boxes, rows: Sequence[Sample]) -> str | None:
    """Name what belongs to boxes of this role, but is not among `rows`."""
    needed = {Labels: role.labelled, Instances: role.masked, Keypoints: role.has_keypoints}
    given = [type(each.role) for each in rows]
    if role.further_labels and given.count(Labels) <= role.further_labels:
        return f"{1 + role.further_labels} arrays of labels, areas and crowd flags"
    return next((_NAMES[kind] for kind in needed if needed[kind] and kind not in given), None)


def require_rows(role: Boxes, rows: Sequence[Sample]) -> None:
    """Check that all is at hand which must drop out together with boxes of this role."""
    if missing := missing_rows(role, rows):
        raise ValueError(
            f"boxes may drop out here, so their {missing} must come too, after them in the "
            "list; to do without some, give the others to fn.as_boxes"
        )


def companions(members: dict[int, Sample]) -> dict[int, list[int]]:
    """Return, for the place of each set of boxes, the places of its labels, masks and keypoints."""
    places: dict[int, list[int]] = {at: [] for at, x in members.items() if type(x.role) is Boxes}
    owner, is_adjacent = min(places), False
    for at, x in members.items():
        if at in places:
            owner, is_adjacent = at, True
        elif isinstance(x.role, Instances) or (isinstance(x.role, Labels) and is_adjacent):
            places[owner].append(at)
        elif isinstance(x.role, Keypoints):
            places[owner] += [at] * x.role.per_box
        else:
            is_adjacent = False
    return places


def marked_rows(rows: Sample) -> Sample:
    """Give its role to a sample that has a row for each box: masks, keypoints or labels."""
    if isinstance(rows.role, Keypoints):
        return rows.marked(replace(rows.role, per_box=True))
    if isinstance(rows.role, Mask) and rows.ndim == 3:
        return rows.reshape(rows.shape, "CHW").marked(Instances(rows.role.fill))
    return rows.marked(LABELS)


def role_with(format: BoxFormat, relative: bool, rows: Sequence[Sample]) -> Boxes:
    """Return the role of boxes to which some results of `marked_rows` belong."""
    kinds = {type(each.role) for each in rows}
    return Boxes(format, relative, Labels in kinds, Instances in kinds, Keypoints in kinds)
