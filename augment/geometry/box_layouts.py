"""Reads and writes boxes of two or three axes, whose columns DALI's `bbox_layout` names."""

from __future__ import annotations

import numpy as np

from dalliance.augment.geometry.boxes import RELATIVE_LIMIT
from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import F32, F64, I64
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

_ORDERED = "xyXY", "xyWH", "xyzXYZ", "xyzWHD"


@Translated
def _read(row: View) -> None:
    boxes, corners = view(row[0], row[1], np.float64), view(row[2], row[3], np.float64)
    columns, ndim, has_sizes = view(row[4], row[5], np.int64), row[5] >> 1, row[8]
    fault = -1
    for at in range(0, row[3], 2 * ndim):
        for axis in range(ndim):
            first, second = boxes[at + columns[axis]], boxes[at + columns[ndim + axis]]
            end = first + second if has_sizes else second
            corners[at + axis], corners[at + ndim + axis] = first, end
            if not -RELATIVE_LIMIT <= first <= end <= RELATIVE_LIMIT:
                fault = at
    view(row[6], 1, np.int64)[0] = fault


@Translated
def _write(row: View) -> None:
    corners, boxes = view(row[0], row[1], np.float64), view(row[2], row[3], np.float64)
    window, columns = view(row[4], row[5], np.float64), view(row[6], row[7], np.int64)
    ndim, has_sizes = row[7] >> 1, row[8]
    for at in range(0, row[1], 2 * ndim):
        for axis in range(ndim):
            start, side = window[axis], window[ndim + axis] - window[axis]
            first = min(max((corners[at + axis] - start) / side, 0.0), 1.0)
            end = min(max((corners[at + ndim + axis] - start) / side, 0.0), 1.0)
            boxes[at + columns[axis]] = first
            boxes[at + columns[ndim + axis]] = end - first if has_sizes else end


class BoxLayout:
    """A letter for each column: x, y and z are starts, X, Y and Z ends, and W, H and D sizes."""

    def __init__(self, letters: str):
        ordered = next((each for each in _ORDERED if sorted(each) == sorted(letters)), None)
        if ordered is None:
            raise ValueError(
                f"bbox_layout must have the letters of one of {', '.join(_ORDERED)}, in any "
                f"order, not {letters!r}"
            )
        self.letters, self.ndim, self._has_sizes = letters, len(letters) // 2, "W" in letters
        self._columns = np.array([letters.index(letter) for letter in ordered], I64)

    def to_corners(self, ctx: Context, boxes: Sample) -> Sample:
        """Check relative boxes, and return float64 rows of their starts and then their ends."""
        width = 2 * self.ndim
        if boxes.size != 0 if boxes.ndim != 2 else (boxes.shape[1] != width) & (boxes.size != 0):
            raise ValueError(
                f"boxes in the layout {self.letters} must have the shape (count, {width}), "
                f"not {boxes.shape}"
            )
        corners, fault = ctx.empty((boxes.size // width, width), F64), ctx.empty((), I64)
        given = ctx.converted(boxes, F64), corners, ctx.constant(self._columns), fault
        ctx.call(_read, *given, self._has_sizes)
        if ctx.load(fault) >= 0:
            box = ctx.peek(boxes)[int(ctx.peek(fault)) // width].tolist()
            raise ValueError(
                f"read as {self.letters}, the box {box} must be relative, from 0 to 1, and have "
                "no negative side"
            )
        return corners

    def in_window(self, ctx: Context, corners: Sample, window: Sample) -> Sample:
        """Return float32 boxes in this layout, clipped to a window and relative to it."""
        boxes = ctx.empty(corners.shape, F64)
        ctx.call(_write, corners, boxes, window, ctx.constant(self._columns), self._has_sizes)
        return ctx.converted(boxes, F32)
