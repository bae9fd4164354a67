"""The loops that search a tabulated map.

Their rows begin alike: the table, of float32 (x, y) in the source for each output pixel; the
float64 bounds of those places for each tile; and the output's width and height.
"""

import math
from typing import Any

import numpy as np

from dalliance.kernels.cpu import floats
from dalliance.kernels.cpu.pointers import Primitive, View, view
from dalliance.kernels.cpu.scalar import Real
from dalliance.kernels.cpu.translate import Translated

TILE = 8
"""The side, in pixels, of the squares of the output that a search skips as a whole."""

_INFINITY = math.inf
_FLAT = 1e-9  # a pixel that shows less of the source's area than this has no direction

_float: Any = Primitive(lambda code, whole: Real(floats.to_float.emit(code, whole)))
_unpacked: Any = Primitive(lambda code, bits: Real(floats.from_float32_bits.emit(code, bits)))


def _size(value: Any) -> Any:
    return max(value, -value)


def _place(row: View, x: int, y: int) -> tuple[Any, Any]:
    """Return the place in the source of an output pixel's centre."""
    table, at = view(row[0], row[1], np.int32), 2 * (y * row[4] + x)
    return _unpacked(table[at]), _unpacked(table[at + 1])


def _step(row: View, x: int, y: int, right: int, down: int) -> tuple[Any, Any, Any]:
    """Return the way in the source to a neighbour, and its length, or infinity if there is none."""
    across, along, length = 0.0, 0.0, _INFINITY
    if 0 <= x + right < row[4] and 0 <= y + down < row[5]:
        u, v = _place(row, x, y)
        other_u, other_v = _place(row, x + right, y + down)
        if _size(other_u - u) + _size(other_v - v) < _INFINITY:
            across, along = other_u - u, other_v - v
            length = _size(across) + _size(along)
    return across, along, length


def _slope(row: View, x: int, y: int, right: int, down: int) -> tuple[Any, Any]:
    """Return the map's derivative along one axis. At a seam or an edge, only one side counts."""
    u, v, ahead = _step(row, x, y, right, down)
    back_u, back_v, behind = _step(row, x, y, -right, -down)
    bend = _size(u + back_u) + _size(v + back_v)
    if max(ahead, behind) < _INFINITY and bend <= min(ahead, behind):
        return (u - back_u) / 2.0, (v - back_v) / 2.0
    return u if ahead < behind else -back_u, v if ahead < behind else -back_v


def _solve(row: View, x: int, y: int, u: Any, v: Any) -> tuple[Any, Any, Any]:
    """Return where a source point lies by one pixel's slopes, and how far the pixel misses it."""
    here_u, here_v = _place(row, x, y)
    xu, xv = _slope(row, x, y, 1, 0)
    yu, yv = _slope(row, x, y, 0, 1)
    u, v, area = u - here_u, v - here_v, xu * yv - yu * xv
    right, down = u, v
    if _size(area) > _FLAT:
        right, down = (u * yv - v * yu) / area, (v * xu - u * xv) / area
    near_right, near_down = min(max(right, -0.5), 0.5), min(max(down, -0.5), 0.5)
    miss = max(
        _size(u - xu * near_right - yu * near_down), _size(v - xv * near_right - yv * near_down)
    )
    reach, centre_x, centre_y = max(_size(right), _size(down)), _float(x) + 0.5, _float(y) + 0.5
    if reach > 1.0 and _is_inside(row, centre_x + right, centre_y + down):
        right, down = near_right, near_down  # at a fold, where the slopes say little
    return centre_x + right, centre_y + down, min(reach - 0.5, miss) if reach > 0.5 else miss


def _is_inside(row: View, x: Any, y: Any) -> Any:
    return 0.0 <= x <= _float(row[4]) and 0.0 <= y <= _float(row[5])


def _tile_corner(row: View, tile: int) -> tuple[int, int]:
    columns = (row[4] + TILE - 1) // TILE
    return (tile - tile // columns * columns) * TILE, tile // columns * TILE


def _margin(tiles: View, at: int) -> Any:
    """Return how far a tile may reach beyond its bounds, which are those of its pixels' centres."""
    return 0.5 + (tiles[at + 2] - tiles[at] + tiles[at + 3] - tiles[at + 1]) / 8.0


def _find(row: View, u: Any, v: Any) -> tuple[Any, Any, Any]:
    """Return a place in the output that shows a source point, and whether there is one."""
    tiles, best_x, best_y, best = view(row[2], row[3], np.float64), 0.0, 0.0, 0.5
    for at in range(0, row[3], 4):
        margin = _margin(tiles, at)
        if not tiles[at + 1] - margin <= v <= tiles[at + 3] + margin:
            continue
        if not tiles[at] - margin <= u <= tiles[at + 2] + margin:
            continue
        left, top = _tile_corner(row, at >> 2)
        for y in range(top, min(top + TILE, row[5])):
            for x in range(left, min(left + TILE, row[4])):
                here_u, here_v = _place(row, x, y)
                if _size(u - here_u) <= margin and _size(v - here_v) <= margin:
                    found_x, found_y, miss = _solve(row, x, y, u, v)
                    if miss < best:
                        best_x, best_y, best = found_x, found_y, miss
    return best_x, best_y, best < 0.5


def _beyond_edge(row: View, u: Any, v: Any) -> tuple[Any, Any]:
    """Place a point that the output does not show, by the nearest pixel of the output's edge."""
    best_x, best_y, best = 0, 0, _INFINITY
    for y in range(row[5]):
        for x in range(0, row[4], max(row[4] - 1, 1) if 0 < y < row[5] - 1 else 1):
            here_u, here_v = _place(row, x, y)
            distance = (u - here_u) * (u - here_u) + (v - here_v) * (v - here_v)
            if distance < best:
                best_x, best_y, best = x, y, distance
    found_x, found_y, _ = _solve(row, best_x, best_y, u, v)
    if _is_inside(row, found_x, found_y) or not best < _INFINITY:
        return -1.0, -1.0
    return found_x, found_y


@Translated
def move_points(row: View) -> None:
    """Replace each source point by its place in the output."""
    points = view(row[6], row[7], np.float64)
    for at in range(0, row[7], 2):
        u, v = points[at], points[at + 1]
        if _size(u) + _size(v) < _INFINITY:
            x, y, is_shown = _find(row, u, v)
            if not is_shown:
                x, y = _beyond_edge(row, u, v)
            points[at], points[at + 1] = x, y


def _reach(box: View, u: Any, v: Any, step_u: Any, step_v: Any) -> Any:
    """Return how far, up to one step, a point can go in a direction and stay in a box."""
    share = 1.0
    for axis in range(2):
        here, step = v if axis else u, step_v if axis else step_u
        if _size(step) > 0.0:
            share = min(share, (box[axis + 2 * (step > 0.0)] - here) / step)
    return share


def _extent(row: View, box: View, x: int, y: int, right: int, down: int) -> tuple[Any, Any]:
    """Return how far a box goes on from a pixel's centre, backwards and forwards along an axis."""
    u, v = _place(row, x, y)
    step_u, step_v = _slope(row, x, y, right, down)
    back, forth = _reach(box, u, v, -step_u, -step_v), _reach(box, u, v, step_u, step_v)
    # A box that would reach the next centre ends here only if there is a seam or an edge between.
    return back if back < 1.0 else 0.5, forth if forth < 1.0 else 0.5


def _shows(row: View, box: View, x: int, y: int, margin: Any) -> Any:
    """Whether a pixel's centre shows a place that lies inside a box by a margin."""
    u, v = _place(row, x, y)
    return box[0] + margin <= u <= box[2] - margin and box[1] + margin <= v <= box[3] - margin


def _shown_bounds(row: View, box: View) -> tuple[Any, Any, Any, Any]:
    """Return the bounds of the pixels whose centres show a part of a box."""
    tiles = view(row[2], row[3], np.float64)
    low_x, low_y, high_x, high_y = _INFINITY, _INFINITY, -_INFINITY, -_INFINITY
    for at in range(0, row[3], 4):
        if tiles[at + 3] < box[1] or tiles[at + 1] > box[3]:
            continue
        if tiles[at + 2] < box[0] or tiles[at] > box[2]:
            continue
        left, top = _tile_corner(row, at >> 2)
        right, bottom = min(left + TILE, row[4]), min(top + TILE, row[5])
        margin = 9.0 * _margin(tiles, at)  # more than the tile's extent, so all of it is inside
        if _shows(row, box, left, top, margin) and _shows(row, box, right - 1, bottom - 1, margin):
            low_x, high_x = min(low_x, _float(left)), max(high_x, _float(right))
            low_y, high_y = min(low_y, _float(top)), max(high_y, _float(bottom))
            continue
        for y in range(top, bottom):
            for x in range(left, right):
                centre_x, centre_y = _float(x) + 0.5, _float(y) + 0.5
                widens = centre_x - 1.0 < low_x or centre_x + 1.0 > high_x
                heightens = centre_y - 1.0 < low_y or centre_y + 1.0 > high_y
                if (widens or heightens) and _shows(row, box, x, y, 0.0):
                    if widens:
                        back, forth = _extent(row, box, x, y, 1, 0)
                        low_x, high_x = min(low_x, centre_x - back), max(high_x, centre_x + forth)
                    if heightens:
                        back, forth = _extent(row, box, x, y, 0, 1)
                        low_y, high_y = min(low_y, centre_y - back), max(high_y, centre_y + forth)
    return low_x, low_y, high_x, high_y


@Translated
def move_boxes(row: View) -> None:
    """Replace each box by the bounds of all that the output shows of it, or else by zeros."""
    for start in range(0, row[7], 4):
        box = view(row[6] + 8 * start, 4, np.float64)
        if not (box[0] < box[2] and box[1] < box[3]):
            continue
        low_x, low_y, high_x, high_y = _shown_bounds(row, box)
        # A corner, or all of a small box, may lie between the pixels' centres. One that lies on
        # a seam belongs to the box's side of it.
        inset_u, inset_v = (box[2] - box[0]) * 1e-4, (box[3] - box[1]) * 1e-4
        for corner in range(4):
            u = box[2] - inset_u if corner & 1 else box[0] + inset_u
            x, y, is_shown = _find(row, u, box[3] - inset_v if corner & 2 else box[1] + inset_v)
            if is_shown and _is_inside(row, x, y):
                low_x, high_x = min(low_x, x), max(high_x, x)
                low_y, high_y = min(low_y, y), max(high_y, y)
        if low_x > high_x:
            low_x, low_y, high_x, high_y = 0.0, 0.0, 0.0, 0.0
        box[0], box[1], box[2], box[3] = low_x, low_y, high_x, high_y


@Translated
def count_mirrored(row: View) -> None:
    """Count the tiles that show a mirror image, less those that do not."""
    votes = 0
    for y in range(0, row[5], TILE):
        for x in range(0, row[4], TILE):
            xu, xv = _slope(row, x, y, 1, 0)
            yu, yv = _slope(row, x, y, 0, 1)
            votes += (xu * yv < yu * xv) - (xu * yv > yu * xv)
    view(row[6], 1, np.int64)[0] = votes
