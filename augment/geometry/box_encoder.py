"""`box_encoder`: matches boxes to the anchors of an SSD detector (Liu et al., 2016)."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from dalliance.augment.geometry.boxes import RELATIVE_LIMIT, require_row_for_each, to_corners
from dalliance.kernels.batch import DType
from dalliance.kernels.elementary import log
from dalliance.kernels.expr import F32, I32, Expr, const, loop, maximum, minimum, select, where
from dalliance.kernels.kernel import Buffer, Kernel
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.result_form import ResultForm
from dalliance.pipeline.operators.roles import Boxes, Rule, Rules
from dalliance.pipeline.operators.sample import Sample

_LANES = 64  # anchors that are compared with one box side by side
_FORCED = 2.0  # beats any real overlap
_LARGEST = 1e18  # the largest coordinate whose areas fit float32


def _anchor(anchors: Buffer, index: Expr) -> list[Expr]:
    """The buffer holds all left edges, then all top edges, and so on."""
    return [anchors[(anchors.size >> 2) * side + index] for side in range(4)]


def _overlap(box: list[Expr], anchor: list[Expr]) -> Expr:
    """Give the intersection over the union, rounded as in DALI so that ties fall alike."""
    across, down = (
        maximum(minimum(box[k + 2], anchor[k + 2]) - maximum(box[k], anchor[k]), 0.0)
        for k in range(2)
    )
    first, second = ((each[2] - each[0]) * (each[3] - each[1]) for each in (box, anchor))
    shared = across * down
    return where(shared > 0, shared / (first + second - shared), 0.0)


def _better(best: list[Expr], overlap: Expr, index: Expr) -> list[Expr]:
    """Keep the larger overlap and its index. Of equal ones, the higher index wins."""
    wins = (overlap > best[0]) | (overlap == best[0]) & (index > best[1])
    return [where(wins, overlap, best[0]), where(wins, index, best[1])]


def _nothing() -> list[Expr]:
    return [const(-1, F32), const(0, I32)]


@functools.cache
def _lanes_kernel() -> Kernel:
    """A row is a box, and a column finds the best of every `_LANES`-th anchor."""
    kernel = Kernel("best_anchor_by_lane")
    anchors, box = (
        kernel.buffer("anchors", F32),
        kernel.buffer("boxes", F32).load(kernel.row * 4, 4),
    )

    def compare(step: Expr, best: list[Expr]) -> list[Expr]:
        index = step * _LANES + kernel.column
        return _better(best, _overlap(box, _anchor(anchors, index)), index)

    overlap, index = loop(anchors.size // (4 * _LANES), _nothing(), compare)
    kernel.buffer("overlaps", F32)[kernel.row * _LANES + kernel.column] = overlap
    kernel.buffer("indices", I32)[kernel.row * _LANES + kernel.column] = index
    return kernel


@functools.cache
def _best_anchor_kernel() -> Kernel:
    kernel = Kernel("best_anchor", vectorize=False)
    overlaps, indices = kernel.buffer("overlaps", F32), kernel.buffer("indices", I32)
    start = kernel.column * _LANES
    _, index = loop(
        _LANES, _nothing(), lambda k, best: _better(best, overlaps[start + k], indices[start + k])
    )
    kernel.buffer("best", I32)[kernel.column] = minimum(index, kernel.scalar("last"))
    return kernel


def _centred(box: list[Expr]) -> list[Expr]:
    return [(box[0] + box[2]) * 0.5, (box[1] + box[3]) * 0.5, box[2] - box[0], box[3] - box[1]]


@functools.cache
def _encoding_kernel(label_type: DType, offset: bool) -> Kernel:
    """A column is an anchor."""
    kernel = Kernel("encode_boxes")
    boxes, best = kernel.buffer("boxes", F32), kernel.buffer("best", I32)
    anchor = _anchor(kernel.buffer("anchors", F32), kernel.column)

    def compare(index: Expr, so_far: list[Expr]) -> list[Expr]:
        overlap = _overlap(boxes.load(index * 4, 4), anchor)
        return _better(so_far, where(best[index] == kernel.column, _FORCED, overlap), index)

    overlap, index = loop(kernel.scalar("count"), _nothing(), compare)
    is_matched = overlap > kernel.scalar("criteria", F32)
    box, background = _centred(boxes.load(index * 4, 4)), _centred(anchor)
    if offset:
        scale, moments = kernel.scalar("scale", F32), kernel.buffer("moments", F32).load(0, 8)
        box, anchor = ([value * scale for value in each] for each in (box, background))
        offsets = [(box[k] - anchor[k]) / anchor[k + 2] for k in (0, 1)]
        offsets += [log(box[k] / anchor[k]) for k in (2, 3)]
        box = [(value - moments[k]) / moments[k + 4] for k, value in enumerate(offsets)]
        background = [const(0, F32)] * 4
    encoded = [where(is_matched, *pair) for pair in zip(box, background, strict=True)]
    kernel.buffer("encoded", F32).store(kernel.column * 4, encoded)
    label = select(is_matched, kernel.buffer("labels", label_type)[index], const(0, label_type))
    kernel.buffer("classes", label_type)[kernel.column] = label
    return kernel


class BoxEncoder(Operator, kind="box_encoder"):
    """Match boxes to the anchors of an SSD detector. Returns a box and a label for each anchor.

    The inputs are boxes of shape (count, 4) and their labels. Unmarked boxes are left, top, right
    and bottom. Each box takes the anchor that it overlaps most, and any other anchor takes the box
    that it overlaps most, if that is by more than `criteria`. The results are float32 rows of the
    centre's x and y, the width and the height. An anchor without a match gives itself and label 0.

    Args:
        anchors: The left, top, right and bottom of each anchor, in the boxes' unit.
        criteria: The intersection over union that a match must exceed.
        offset: Give each box relative to its anchor: the centre's shift in anchor sizes, and the
            logarithm of the sizes' ratio. An anchor without a match then gives zeros.
        scale: Multiplies boxes and anchors before the offsets are taken.
        means, stds: Each of the four offsets becomes `(offset - mean) / std`.
    """

    anchors: Arg = arg(min=-_LARGEST, max=_LARGEST)
    criteria: float = arg(0.5, min=0, max=1)
    offset: bool = False
    scale: float = arg(1.0, above=0, max=_LARGEST)
    means: tuple[float, float, float, float] = arg(
        (0.0, 0.0, 0.0, 0.0), min=-_LARGEST, max=_LARGEST
    )
    stds: tuple[float, float, float, float] = arg((1.0, 1.0, 1.0, 1.0), above=0, max=_LARGEST)

    role_rules = Rules(Rule.REFUSED, boxes=Rule.DROPPED, labels=Rule.DROPPED)
    result_form = ResultForm(2)

    def validate(self) -> None:
        if not isinstance(self.anchors, np.ndarray):
            raise TypeError("anchors are the same for all samples, so they cannot be a graph node")
        if self.anchors.size % 4 or not self.anchors.size:
            raise ValueError(f"anchors must be four numbers each, not {self.anchors.size} in all")
        rows = self.anchors.reshape(-1, 4)
        if (inverted := (rows[:, 2:] < rows[:, :2]).any(axis=1)).any():
            raise ValueError(
                f"anchors must be left, top, right, bottom, but {rows[inverted][0].tolist()} has "
                "a negative width or height"
            )
        filled = np.pad(rows, ((0, -len(rows) % _LANES), (0, 0)), "edge")
        self._edges = np.ascontiguousarray(filled.T, F32)

    def _corners(self, ctx: Context, boxes: Sample) -> Sample:
        # Anchors may overhang the picture, but their centres lie inside it.
        are_relative = (self._edges[:2] + self._edges[2:]).max() / 2 <= RELATIVE_LIMIT
        role = boxes.role if isinstance(boxes.role, Boxes) else Boxes("ltrb", bool(are_relative))
        if role.relative != are_relative:
            units = ("in pixels", "relative")
            raise ValueError(
                f"the boxes are {units[role.relative]}, but the anchors {units[not role.relative]}"
            )
        return ctx.place(ctx.converted(to_corners(ctx, boxes, role), F32))

    def run(self, ctx: Context, boxes: Sample, labels: Sample) -> list[Sample]:
        boxes, total = self._corners(ctx, boxes), self.anchors.size // 4
        count = boxes.shape[0]
        require_row_for_each(labels, count)
        if labels.size != count:
            raise ValueError(f"labels must be one number for each box, not of shape {labels.shape}")
        values: dict[str, Any] = {
            "anchors": ctx.constant(self._edges),
            "boxes": boxes,
            "labels": labels,
            "overlaps": ctx.empty((count, _LANES), F32),
            "indices": ctx.empty((count, _LANES), I32),
            "best": ctx.empty((count + 1,), I32),
            "moments": ctx.constant(np.array(self.means + self.stds, F32)),
            "encoded": ctx.output((total, 4), F32),
            "classes": ctx.output((total,), labels.dtype, index=1),
        }
        if count == 0:  # the kernel reads a box before it selects
            values["boxes"] = ctx.constant(np.ones(4, F32))
            values["labels"] = ctx.constant(np.zeros(1, labels.dtype))
        else:
            ctx.launch(_lanes_kernel(), count, _LANES, **values)
            ctx.launch(_best_anchor_kernel(), 1, count, last=total - 1, **values)
        values |= {"count": count, "criteria": self.criteria, "scale": self.scale}
        ctx.launch(_encoding_kernel(labels.dtype, self.offset), 1, total, **values)
        return [values["encoded"], values["classes"]]
