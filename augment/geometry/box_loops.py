"""The loops over one sample's boxes. Corners are float64 rows of left, top, right and bottom."""

from typing import Any

import numpy as np

from dalliance.kernels.cpu.pointers import View, memmove, span, view
from dalliance.kernels.cpu.translate import Translated

_LTRB, _XYWH, _CXCYWH = range(3)  # in the order of `BoxFormat`
_SLIVER = 1e-3  # pixels; what rounding can leave of a box that only touches the picture


@Translated
def to_corners(row: View) -> None:
    """Convert from a format, and tell whether all boxes have a size and lie within a limit."""
    boxes, corners = view(row[0], row[1], np.float64), view(row[2], row[3], np.float64)
    limit, format, is_valid = view(row[6], 1, np.float64)[0], row[8], True
    for k in range(row[3] >> 1):
        at = (k >> 1 << 2) + (k & 1)
        first, second = boxes[at], boxes[at + 2]
        within = -limit <= first <= limit and -limit <= second <= limit
        is_valid = is_valid and within and second >= (first if format == _LTRB else 0.0)
        corners[at] = first - second / 2.0 if format == _CXCYWH else first
        corners[at + 2] = second if format == _LTRB else second + corners[at]
    view(row[4], 1, np.int64)[0] = is_valid


@Translated
def from_corners(row: View) -> None:
    """Convert to a format, in place."""
    corners, format = view(row[0], row[1], np.float64), row[2]
    for k in range(row[1] >> 1):
        at = (k >> 1 << 2) + (k & 1)
        if format != _LTRB:
            corners[at + 2] -= corners[at]
        if format == _CXCYWH:
            corners[at] += corners[at + 2] / 2.0


@Translated
def scale(row: View) -> None:
    """Scale and shift each axis, in place. A negative scale swaps the two edges."""
    corners, axes = view(row[0], row[1], np.float64), view(row[2], row[3], np.float64)
    for k in range(row[1] >> 1):
        at, factor, shift = (k >> 1 << 2) + (k & 1), axes[2 * (k & 1)], axes[2 * (k & 1) + 1]
        first, second = corners[at] * factor + shift, corners[at + 2] * factor + shift
        corners[at], corners[at + 2] = (
            second if factor < 0.0 else first,
            first if factor < 0.0 else second,
        )


@Translated
def into_window(row: View) -> None:
    """Make relative corners relative to a window, in place, and clip them to it if asked."""
    corners, window = view(row[0], row[1], np.float64), view(row[2], row[3], np.float64)
    for at in range(row[1]):
        start, end = window[at & 1], window[(at & 1) + 2]
        share = (corners[at] - start) / (end - start)
        corners[at] = _clamped(share, 1.0) if row[4] else share


@Translated
def find_flagged(row: View) -> None:
    flags, places, count = view(row[0], row[1], np.uint8), view(row[2], row[3], np.int32), 0
    for place in range(row[1]):
        places[count] = place
        count += flags[place] != 0
    view(row[4], 1, np.int64)[0] = count


@Translated
def take_rows(row: View) -> None:
    places, source, target, size = view(row[0], row[1], np.int32), row[2], row[3], row[4]
    for k in range(row[1]):
        memmove(target + k * size, source + places[k] * size, size)


def _clamped(value: Any, size: Any) -> Any:
    return min(max(value, 0.0), size)


def _clip(points: View, cut: View, count: int, a: Any, b: Any, c: Any) -> int:
    """Cut a convex polygon to where `a * x + b * y + c >= 0`, after Sutherland and Hodgman.

    Return its number of corners. A polygon that is out of view shrinks to its first corner.
    """
    found = 0
    for k in range(count):
        at, following = 2 * k, 2 * k + 2 if k + 1 < count else 0
        depth = a * points[at] + b * points[at + 1] + c
        next_depth = a * points[following] + b * points[following + 1] + c
        if depth >= 0.0 and found <= count:
            cut[2 * found], cut[2 * found + 1] = points[at], points[at + 1]
            found += 1
        if (depth >= 0.0) != (next_depth >= 0.0) and found <= count:
            share = depth / (depth - next_depth)
            for axis in range(2):
                start = points[at + axis]
                cut[2 * found + axis] = start + share * (points[following + axis] - start)
            found += 1
    memmove(span(points, 0, 2 * found), span(cut, 0, 2 * found), 16 * found)
    return max(found, 1)


@Translated
def move(row: View) -> None:
    """Replace each box by the bounds of its part that is still in view after every map.

    Flag the boxes that began inside the picture and still have an area.
    """
    corners, is_kept = view(row[0], row[1], np.float64), view(row[2], row[3], np.uint8)
    maps, sizes = view(row[4], row[5], np.float64), view(row[6], row[7], np.float64)
    half, is_relative = row[9] >> 1, row[10]
    points, cut = view(row[8], half, np.float64), view(row[8] + 8 * half, half, np.float64)
    is_slanted = False
    for at in range(0, row[5], 6):
        is_slanted = is_slanted or not (maps[at + 1] == 0.0 and maps[at + 3] == 0.0)
    for box in range(row[3]):
        for k in range(4):
            for axis in range(2):
                is_far = k >> 1 if axis else (k ^ k >> 1) & 1  # clockwise from the top left
                unit = sizes[axis] if is_relative else 1.0
                points[2 * k + axis] = corners[4 * box + 2 * is_far + axis] * unit
        count = 4
        is_kept[box] = True
        for axis in range(2):
            is_kept[box] &= points[4 + axis] > _SLIVER and points[axis] < sizes[axis] - _SLIVER
        for at in range(0, row[5], 6):
            for k in range(count):
                x, y = points[2 * k], points[2 * k + 1]
                for axis in range(2):
                    entry = at + 3 * axis
                    value = x * maps[entry] + y * maps[entry + 1] + maps[entry + 2]
                    points[2 * k + axis] = value if is_slanted else _clamped(value, sizes[2 + axis])
            for side in range(4 * is_slanted):
                edge = sizes[2 + (side >> 1)] if side & 1 else 0.0
                inward = -1.0 if side & 1 else 1.0
                a, b = 0.0 if side >> 1 else inward, inward if side >> 1 else 0.0
                count = _clip(points, cut, count, a, b, edge)
        for axis in range(2):
            size = sizes[2 + axis]
            low = high = _clamped(points[axis], size)
            for k in range(1, count):
                value = _clamped(points[2 * k + axis], size)
                low, high = min(low, value), max(high, value)
            is_kept[box] &= high - low > _SLIVER
            unit = size if is_relative else 1.0
            corners[4 * box + axis], corners[4 * box + 2 + axis] = low / unit, high / unit


def projected(matrix: View, x: Any, y: Any) -> tuple[Any, Any]:
    """Apply a perspective matrix to a point."""
    depth = matrix[6] * x + matrix[7] * y + matrix[8]
    across = matrix[0] * x + matrix[1] * y + matrix[2]
    return across / depth, (matrix[3] * x + matrix[4] * y + matrix[5]) / depth


@Translated
def project(row: View) -> None:
    """Replace each box by the bounds of its part that a perspective matrix takes into a size.

    A box is cut in the source, once for each side of the horizon, so no corner goes to infinity.
    """
    corners, matrix = view(row[0], row[1], np.float64), view(row[2], row[3], np.float64)
    size, half = view(row[4], row[5], np.float64), row[7] >> 1
    points, cut = view(row[6], half, np.float64), view(row[6] + 8 * half, half, np.float64)
    for at in range(0, row[1], 4):
        left, top, right, bottom = size[0], size[1], 0.0, 0.0
        for behind in range(
            2 * (corners[at] < corners[at + 2] and corners[at + 1] < corners[at + 3])
        ):
            for k in range(4):
                points[2 * k] = corners[at + 2 * ((k ^ k >> 1) & 1)]
                points[2 * k + 1] = corners[at + 1 + 2 * (k >> 1)]
            count = 4
            for side in range(4):
                own, first = -1.0 if (side ^ behind) & 1 else 1.0, 3 * (side >> 1)
                edge = -own * size[side >> 1] if side & 1 else 0.0
                a = own * matrix[first] + edge * matrix[6]
                b = own * matrix[first + 1] + edge * matrix[7]
                count = _clip(points, cut, count, a, b, own * matrix[first + 2] + edge * matrix[8])
            for k in range(count if count > 2 else 0):
                x, y = projected(matrix, points[2 * k], points[2 * k + 1])
                left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
        corners[at], corners[at + 1] = min(left, right), min(top, bottom)
        corners[at + 2], corners[at + 3] = right, bottom
