"""The random crop of SSD-style detection recipes, which is chosen to suit the boxes."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from dalliance.augment.geometry import box_loops
from dalliance.augment.geometry.bbox_search import Criteria, search_kernel, staying_kernel
from dalliance.augment.geometry.box_layouts import BoxLayout
from dalliance.augment.geometry.boxes import (
    from_corners,
    kept_rows,
    marked_rows,
    missing_rows,
    relative_role,
    role_with,
    selected,
    to_corners,
)
from dalliance.kernels.expr import BOOL, F32, F64
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.result_form import ResultForm
from dalliance.pipeline.operators.roles import LABELS, Boxes, Rule, Rules
from dalliance.pipeline.operators.sample import Sample
from dalliance.rng.stream import stream_values

_ATTEMPT_LIMIT = 10_000
_NO_CROP = -1.0  # among the thresholds


class RandomBoxCrop(Operator, kind="random_bbox_crop"):
    """Draw a crop window that suits a sample's relative boxes, and move the boxes into it.

    It picks one of `thresholds`, draws up to `num_attempts` windows, and takes the first that meets
    the threshold and keeps a box. If none does, it picks again. A sample without boxes takes any
    window. The inputs are boxes of shape (count, 4) and any labels, with a row for each box.

    The outputs are the window's anchor (x, y) and shape (width, height) for `fn.slice`, the boxes
    that stay, clipped and relative to the window, and their labels. The window is relative, or in
    pixels if `crop_shape` is given.

    Boxes in a volume have the shape (count, 6), and their window has a z and a depth as well.

    Args:
        thresholds: The least overlaps, from 0 to 1, to pick from.
        threshold_type: "iou" is the intersection of box and window over their union, and "overlap"
            the intersection over the box.
        all_boxes_above_threshold: False if one box that meets the threshold is enough.
        allow_no_crop: Taking the whole picture is as likely a pick as each threshold, unless
            `crop_shape` is given.
        scaling: The range of the window's width and height, as shares of the picture's.
        aspect_ratio: The range of its width over its height: in pixels if `input_shape` is given,
            and else in shares. A volume may have three ranges, for x / y, x / z and y / z.
        crop_shape: Instead of those two, a fixed size in pixels. It needs `input_shape`.
        input_shape: The picture's size in pixels.
        shape_layout: The order of both shapes, "WH" or "HW". With "HWC", `input_shape` is a
            picture's whole shape. A volume takes "WHD" (its default) in any order, or "DHWC".
        num_attempts: The windows drawn for each pick.
        total_num_attempts: After this many windows, 10,000 by default, take the best one and warn.
        quiet: Do not warn.
        bbox_prune_threshold: Keep the boxes that have this share of their area in the window. By
            default those whose centre is in it are kept.
        bbox_layout: "xyXY" (left, top, right, bottom) or "xyWH" (left, top, width, height), and
            "xyzXYZ" or "xyzWHD" in a volume. The letters may come in any order, as in "yxYX".
            Marked boxes bring their format, and for others the default is "xyXY" or "xyzXYZ".
        ltrb: True means "xyXY" and False "xyWH".
        output_bbox_indices: Also give the kept boxes' places in the input, as int32.
    """

    thresholds: tuple[float, ...] = arg((0.0,), min=0, max=1)
    threshold_type: Literal["iou", "overlap"] = "iou"
    all_boxes_above_threshold: bool = True
    allow_no_crop: bool = True
    scaling: tuple[float, float] = arg((1.0, 1.0), min=0, max=1)
    aspect_ratio: tuple[float, ...] = arg((1.0, 1.0), above=0)
    crop_shape: Arg = arg(None, min=1, max=2**24, integer=True)
    input_shape: Arg = arg(None, min=1, max=2**24, integer=True)
    shape_layout: Literal["WH", "HW", "HWC", "WHD", "WDH", "HWD", "HDW", "DWH", "DHW", "DHWC"] = (
        "WH"
    )
    num_attempts: int = arg(1, min=1, max=2**30)
    total_num_attempts: int = arg(-1, min=-1, max=2**30)
    quiet: bool = False
    bbox_prune_threshold: float | None = arg(None, min=0, max=1)
    bbox_layout: str | None = None
    ltrb: bool | None = None
    output_bbox_indices: bool = False
    seed: int | None = None

    role_rules = Rules(Rule.ASSIGNED)
    host_only = True
    result_form = ResultForm("tuple")

    def validate(self) -> None:
        aspects = self.aspect_ratio
        if len(aspects) not in (2, 6):
            raise ValueError(
                f"aspect_ratio must have 2 values, or 6 for a volume, not {len(aspects)}"
            )
        ranges = [("aspect_ratio", aspects[at : at + 2]) for at in range(0, len(aspects), 2)]
        for name, (low, high) in [("scaling", self.scaling), *ranges]:
            if low > high or high == 0:
                raise ValueError(f"{name} must be (low, high) with high above 0, not {low, high}")
            if self.crop_shape is not None and (low, high) != (1, 1):
                raise ValueError(f"give crop_shape or {name}, not both")
        if self.crop_shape is not None and self.input_shape is None:
            raise ValueError("crop_shape needs input_shape, the picture's size")
        if self.ltrb is not None and self.bbox_layout is not None:
            raise ValueError("give bbox_layout or ltrb, not both")
        if not self.thresholds or self.total_num_attempts == 0:
            raise ValueError("thresholds must not be empty, nor total_num_attempts 0")
        if self.bbox_layout is not None:
            BoxLayout(self.bbox_layout)

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        step = super().connect(identity, *inputs).step
        count = 2 + len(inputs) + self.output_bbox_indices
        return tuple(DataNode(step, index) for index in range(count))

    def _role(self, boxes: Sample, rows: list[Sample]) -> Boxes:
        ltrb = self.ltrb if self.bbox_layout is None else self.bbox_layout == "xyXY"
        role = relative_role(boxes, ltrb, "ltrb")
        if missing := missing_rows(replace(role, labelled=False), rows):
            raise ValueError(f"boxes may drop out here, so give their {missing} as a further input")
        result = role_with(role.format, True, rows)
        return replace(result, further_labels=role.further_labels, clip=role.clip)

    def _layout(self, boxes: Sample) -> BoxLayout | None:
        """Return the layout of boxes that no role can describe: in a volume, or reordered."""
        letters = self.bbox_layout
        if letters is None and boxes.ndim == 2 and boxes.shape[1] == 6:
            letters = "xyzWHD" if self.ltrb is False else "xyzXYZ"
        if letters is None or letters in ("xyXY", "xyWH"):
            return None
        if isinstance(boxes.role, Boxes):
            raise ValueError(
                f"the boxes are marked as {boxes.role.format}, so they cannot be {letters}"
            )
        return BoxLayout(letters)

    def _size(self, ctx: Context, name: str, ndim: int) -> list[Number]:
        """Return a width, a height and any depth."""
        given, axes = ctx.arg(name), "WHD"[:ndim]
        if given is None:
            return [1] * ndim
        layout = axes if self.shape_layout == "WH" else self.shape_layout
        if set(layout) - {"C"} != set(axes):
            raise ValueError(f"shape_layout={layout!r} does not suit boxes that have {ndim} axes")
        if given.shape not in ((ndim,), (len(layout),)):
            raise ValueError(
                f"{name} must match shape_layout={layout!r}, but has the shape {given.shape}"
            )
        return [given[layout.index(axis)] for axis in axes]

    def _aspects(self, ndim: int) -> tuple[float, ...]:
        """Return the lowest and the highest aspect ratio for each pair of axes."""
        if ndim == 2:
            if len(self.aspect_ratio) != 2:
                raise ValueError("aspect_ratio must have 2 values for boxes in a picture, not 6")
            return self.aspect_ratio
        aspects = self.aspect_ratio * (6 // len(self.aspect_ratio))
        xy, xz, yz = aspects[::2]
        if aspects[::2] == aspects[1::2] and not math.isclose(xy * yz, xz, rel_tol=1e-5):
            raise ValueError(
                f"no window has the aspect ratios x / y, x / z and y / z of {xy, xz, yz}"
            )
        return aspects

    def _search(self, ctx: Context, corners: Sample, ndim: int) -> tuple[Sample, Sample]:
        """Return the relative window's corners, and which boxes stay."""
        result, stays = ctx.empty((2 * ndim + 2,), F64), ctx.empty(corners.shape[:1], BOOL)
        aspects = self._aspects(ndim)
        criteria = Criteria(
            ndim=ndim,
            fixed_size=self.crop_shape is not None,
            fixed_aspects=tuple(aspects[at] == aspects[at + 1] for at in range(0, len(aspects), 2)),
            by_union=self.threshold_type == "iou",
            all_boxes=self.all_boxes_above_threshold,
            by_centre=self.bbox_prune_threshold is None,
        )
        may_skip = self.allow_no_crop and self.crop_shape is None
        limit = _ATTEMPT_LIMIT if self.total_num_attempts < 0 else self.total_num_attempts
        values: dict[str, Any] = stream_values(ctx) | {
            "boxes": corners,
            "thresholds": ctx.constant(np.array(self.thresholds + (_NO_CROP,) * may_skip)),
            "result": result,
            "stays": stays,
            "prune": self.bbox_prune_threshold or 0.0,
            "attempts": self.num_attempts,
            "limit": limit,
        }
        whole, crop = (self._size(ctx, name, ndim) for name in ("input_shape", "crop_shape"))
        lists = {"scaling": self.scaling, "aspect": aspects, "whole": whole, "crop": crop}
        for name, numbers in lists.items():
            values |= {f"{name}{at}": number for at, number in enumerate(numbers)}
        ctx.launch(search_kernel(criteria), 1, 1, **values)
        ctx.launch(staying_kernel(criteria), 1, stays.size, **values)
        if not self.quiet and not ctx.load(result, 2 * ndim):
            ctx.warn(
                f"it found no window that meets its thresholds in {limit:,} attempts, and took the "
                "best; lower the thresholds, or give allow_no_crop=True or quiet=True"
            )
        return result.view(0, (2 * ndim,)), stays

    def run(self, ctx: Context, boxes: Sample, *labels: Sample) -> list[Sample]:
        rows = list(map(marked_rows, labels))
        if layout := self._layout(boxes):
            ndim, corners = layout.ndim, layout.to_corners(ctx, boxes)
        else:
            role = self._role(boxes, rows)
            ndim, corners = 2, to_corners(ctx, boxes, role)
        window, stays = self._search(ctx, corners, ndim)
        selection = selected(ctx, stays)
        corners = kept_rows(ctx, corners, selection)
        if layout:
            moved = layout.in_window(ctx, corners, window)
        else:
            ctx.call(box_loops.into_window, corners, window, role.clip)
            moved = from_corners(ctx, corners, role)
        edges = ctx.values(window)
        place = [*edges[:ndim], *(edges[ndim + axis] - edges[axis] for axis in range(ndim))]
        if self.crop_shape is not None:
            sides = self._size(ctx, "input_shape", ndim) * 2
            place = [n.rint(share * side) for share, side in zip(place, sides, strict=True)]
        ctx.report("window", place)
        outputs = [ctx.tensor(place[:ndim], F32), ctx.tensor(place[ndim:], F32), moved]
        outputs += [kept_rows(ctx, each, selection).marked(each.role) for each in rows]
        return [*outputs, selection.places.marked(LABELS)] if self.output_bbox_indices else outputs
