"""Paints COCO's polygons and runs into a label for each pixel, or a mask for each object.

A polygon covers the pixels that the COCO API gives it: its outline is traced on a grid five times
as fine, and a column of pixels is inside between the places where the outline crosses its middle.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from dalliance.kernels.batch import Array
from dalliance.pipeline.sources.readers.coco_shapes import FINE

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _compiled(function: _Function) -> _Function:
    return cast(_Function, numba.njit(nogil=True, error_model="numpy")(function))


@_compiled
def _traced(start: int, slope: float, step: int) -> int:
    return int(start + slope * step + 0.5)


@_compiled
def _crossing(x0: int, y0: int, x1: int, y1: int, middle: int) -> int:
    """Return the fine row at which an edge passes between fine columns `middle` and the next."""
    if abs(x1 - x0) >= abs(y1 - y0):
        if x0 > x1:
            x0, y0, x1, y1 = x1, y1, x0, y0
        slope = (y1 - y0) / (x1 - x0)
        return min(_traced(y0, slope, middle - x0), _traced(y0, slope, middle + 1 - x0))
    if y0 > y1:
        x0, y0, x1, y1 = x1, y1, x0, y0
    slope = (x1 - x0) / (y1 - y0)
    step = max(int((middle + 0.5 - x0) / slope) - 1, 0)
    while step < y1 - y0 and (_traced(x0, slope, step + 1) > middle) == (x0 > middle):
        step += 1
    return y0 + step


@_compiled
def _paint(mask: Array, flips: Array, height: int, width: int, xy: Array, label: int) -> None:
    """Paint a polygon whose vertices are on the fine grid.

    `flips` is a cleared plane with one row more than the mask, and is left cleared.
    """
    top, bottom, left, right = height, 0, width, 0
    x1, y1 = int(xy[len(xy) - 2]), int(xy[len(xy) - 1])
    for at in range(0, len(xy), 2):
        x0, y0, x1, y1 = x1, y1, int(xy[at]), int(xy[at + 1])
        for x in range(max((min(x0, x1) + 2) // FINE, 0), min((max(x0, x1) + 2) // FINE, width)):
            y = min(max((_crossing(x0, y0, x1, y1, FINE * x + 2) + 2) // FINE, 0), height)
            flips[y * width + x] ^= 1
            top, bottom, left, right = min(top, y), max(bottom, y), min(left, x), max(right, x + 1)
    for y in range(top, bottom):
        here, below = flips[y * width + left :], flips[(y + 1) * width + left :]
        line = mask[y * width + left :]
        for x in range(right - left):
            line[x] = max(line[x], label * here[x])
            below[x] ^= here[x]
            here[x] = 0


@_compiled
def paint_mask(
    masks: Array, height: int, width: int, step: int,
    labels: Array, polygons: Array, vertices: Array, runs: Array,
) -> None:  # fmt: skip
    """Paint cleared masks. All arrays are flat. The highest label wins a pixel, as in DALI.

    Each object's mask starts `step` elements after the last one's, so with 0 they share one.
    """
    flips = np.zeros((height + 1) * width, np.uint8)
    for at in range(0, len(polygons), 3):
        xy = vertices[2 * polygons[at + 1] : 2 * polygons[at + 2]]
        if len(xy):
            _paint(masks[polygons[at] * step :], flips, height, width, xy, labels[polygons[at]])
    for at in range(0, len(runs), 3):
        mask = masks[runs[at] * step :]
        for pixel in range(runs[at + 1], runs[at + 1] + runs[at + 2]):
            place = pixel % height * width + pixel // height
            mask[place] = max(mask[place], labels[runs[at]])
