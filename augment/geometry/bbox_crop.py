"""The random crop of SSD-style detection recipes, which is chosen to suit the boxes."""

from __future__ import annotations

import warnings
from typing import Any, Literal

import numpy as np

from dalliance.augment.geometry.bbox_search import Rules, search_kernel, staying_kernel
from dalliance.augment.geometry.boxes import (
    box_rows,
    from_corners,
    label_rows,
    relative_role,
    to_corners,
    unstacked,
)
from dalliance.kernels.batch import Array, Batch
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import LABELS, Boxes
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

    Args:
        thresholds: The least overlaps, from 0 to 1, to pick from.
        threshold_type: "iou" is the intersection of box and window over their union, and "overlap"
            the intersection over the box.
        all_boxes_above_threshold: False if one box that meets the threshold is enough.
        allow_no_crop: Taking the whole picture is as likely a pick as each threshold, unless
            `crop_shape` is given.
        scaling: The range of the window's width and height, as shares of the picture's.
        aspect_ratio: The range of its width over its height: in pixels if `input_shape` is given,
            and else in shares.
        crop_shape: Instead of those two, a fixed size in pixels. It needs `input_shape`.
        input_shape: The picture's size in pixels.
        shape_layout: The order of both shapes, "WH" or "HW". With "HWC", `input_shape` is a
            picture's whole shape.
        num_attempts: The windows drawn for each pick.
        total_num_attempts: After this many windows, 10,000 by default, take the best one and warn.
        quiet: Do not warn.
        bbox_prune_threshold: Keep the boxes that have this share of their area in the window. By
            default those whose centre is in it are kept.
        bbox_layout: "xyXY" (left, top, right, bottom) or "xyWH" (left, top, width, height). Marked
            boxes bring their format, and for others the default is "xyXY".
        ltrb: True means "xyXY" and False "xyWH".
        output_bbox_indices: Also give the kept boxes' places in the input, as int32.
    """

    thresholds: tuple[float, ...] = arg((0.0,), min=0, max=1)
    threshold_type: Literal["iou", "overlap"] = "iou"
    all_boxes_above_threshold: bool = True
    allow_no_crop: bool = True
    scaling: tuple[float, float] = arg((1.0, 1.0), min=0, max=1)
    aspect_ratio: tuple[float, float] = arg((1.0, 1.0), above=0)
    crop_shape: Arg = arg(None, min=1, max=2**24, integer=True)
    input_shape: Arg = arg(None, min=1, max=2**24, integer=True)
    shape_layout: Literal["WH", "HW", "HWC"] = "WH"
    num_attempts: int = arg(1, min=1, max=2**30)
    total_num_attempts: int = arg(-1, min=-1, max=2**30)
    quiet: bool = False
    bbox_prune_threshold: float | None = arg(None, min=0, max=1)
    bbox_layout: Literal["xyXY", "xyWH"] | None = None
    ltrb: bool | None = None
    output_bbox_indices: bool = False
    seed: int | None = None

    host_only = True

    def validate(self) -> None:
        for name in ("scaling", "aspect_ratio"):
            low, high = getattr(self, name)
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
        self._rules = Rules(
            fixed_size=self.crop_shape is not None,
            fixed_aspect=self.aspect_ratio[0] == self.aspect_ratio[1],
            by_union=self.threshold_type == "iou",
            all_boxes=self.all_boxes_above_threshold,
            by_centre=self.bbox_prune_threshold is None,
        )

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        step = super().connect(identity, *inputs).step
        count = 2 + len(inputs) + self.output_bbox_indices
        return tuple(DataNode(step, index) for index in range(count))

    def _role(self, boxes: Batch, labelled: bool) -> Boxes:
        ltrb = self.ltrb if self.bbox_layout is None else self.bbox_layout == "xyXY"
        role = relative_role(boxes, ltrb, "ltrb")
        return Boxes(role.format, relative=True, labelled=labelled)

    def _size(self, ctx: Context, name: str) -> Array:
        """Return (samples or 1, 2) widths and heights."""
        given, layout = ctx.arg(name), self.shape_layout
        if given is None:
            return np.ones((1, 2))
        if given.shape[1:] not in ((2,), (len(layout),)):
            raise ValueError(
                f"{name} must match shape_layout={layout!r}, but has the shape {given.shape[1:]}"
            )
        size: Array = given[:, [layout.index("W"), layout.index("H")]]
        return size

    def _search(self, ctx: Context, corners: Array, counts: Array) -> tuple[Array, Array]:
        """Return each sample's relative window, and which boxes stay."""
        results, stays = np.empty((ctx.count, 6)), np.empty(len(corners), bool)
        may_skip = self.allow_no_crop and self.crop_shape is None
        options = np.array([self.thresholds + (_NO_CROP,) * may_skip])
        limit = _ATTEMPT_LIMIT if self.total_num_attempts < 0 else self.total_num_attempts
        values: dict[str, Any] = stream_values(ctx) | {
            "boxes": unstacked(corners, counts),
            "thresholds": ctx.constant(options),
            "result": Batch.from_array(results),
            "stays": unstacked(stays, counts),
            "prune": self.bbox_prune_threshold or 0.0,
            "attempts": self.num_attempts,
            "limit": limit,
        }
        values["least"], values["most"] = self.scaling
        values["narrowest"], values["widest"] = self.aspect_ratio
        values["width"], values["height"] = self._size(ctx, "input_shape").T
        values["crop_width"], values["crop_height"] = self._size(ctx, "crop_shape").T
        ctx.launch(search_kernel(self._rules), 1, 1, **values)
        ctx.launch(staying_kernel(self._rules), 1, counts, **values)
        ctx.read(values["stays"])
        if not self.quiet and not results[:, 4].all():
            warnings.warn(
                f"{ctx.label} found no window that meets its thresholds in {limit:,} attempts, and "
                "took the best; lower the thresholds, or give allow_no_crop=True or quiet=True",
                stacklevel=1,
            )
        return results[:, :4], stays

    def run(self, ctx: Context, boxes: Batch, *labels: Batch) -> list[Batch]:
        role = self._role(boxes, bool(labels))
        rows, counts = box_rows(ctx.read(boxes), role)
        corners = to_corners(rows, role.format)
        windows, stays = self._search(ctx, corners, counts)
        anchors, shapes = windows[:, :2], windows[:, 2:] - windows[:, :2]
        owner = np.repeat(np.arange(ctx.count), counts)[stays]
        moved = (corners[stays].reshape(-1, 2, 2) - anchors[owner, None]) / shapes[owner, None]
        left = np.bincount(owner, minlength=ctx.count)
        if self.crop_shape is not None:
            whole = self._size(ctx, "input_shape")
            anchors, shapes = np.rint(anchors * whole), np.rint(shapes * whole)
        ctx.report("window", np.hstack([anchors, shapes]))
        outputs = [Batch.from_array(each.astype(np.float32)) for each in (anchors, shapes)]
        outputs.append(
            unstacked(from_corners(moved.clip(0, 1).reshape(-1, 4), role.format), left, role)
        )
        outputs += [unstacked(label_rows(ctx.read(x), counts)[stays], left, LABELS) for x in labels]
        if self.output_bbox_indices:
            places = np.flatnonzero(stays) - (counts.cumsum() - counts)[owner]
            outputs.append(unstacked(places.astype(np.int32), left, LABELS))
        return outputs
