"""The loops over one sample's keypoints. Points are float64 rows of x and y, in pixels."""

import numpy as np

from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated

_MARGIN = 1e-3  # pixels; how far rounding can push a point that lies on the picture's edge


@Translated
def reach(row: View) -> None:
    """Find the largest coordinate of a visible point."""
    rows, columns, largest = view(row[0], row[1], np.float64), row[5], 0.0
    for k in range(row[4] if row[1] else 0):
        if columns == 2 or rows[k * columns + 2] > 0.0:
            for axis in range(2):
                if rows[k * columns + axis] > largest:
                    largest = rows[k * columns + axis]
    view(row[2], 1, np.float64)[0] = largest


@Translated
def take_coordinates(row: View) -> None:
    rows, points = view(row[0], row[1], np.float64), view(row[2], row[3], np.float64)
    in_view, columns = view(row[4], row[5], np.uint8), row[6]
    for k in range(row[5]):
        points[2 * k], points[2 * k + 1] = rows[k * columns], rows[k * columns + 1]
        in_view[k] = True


@Translated
def move(row: View) -> None:
    """Apply an affine map in place, and clear the flags of points that it puts outside a size."""
    points, in_view = view(row[0], row[1], np.float64), view(row[2], row[3], np.uint8)
    step = view(row[4], row[5], np.float64)
    for k in range(row[3]):
        x, y = points[2 * k], points[2 * k + 1]
        for axis in range(2):
            value = x * step[3 * axis] + y * step[3 * axis + 1] + step[3 * axis + 2]
            points[2 * k + axis] = value
            in_view[k] &= -_MARGIN <= value <= step[6 + axis] + _MARGIN


@Translated
def put_coordinates(row: View) -> None:
    """Copy the rows with their new coordinates and visibility. Mirrored partners change places."""
    rows, points = view(row[0], row[1], np.float64), view(row[2], row[3], np.float64)
    in_view, result = view(row[4], row[5], np.uint8), view(row[6], row[7], np.float64)
    units, partners = view(row[8], row[9], np.float64), view(row[10], row[11], np.int32)
    per_object, columns, paired = row[12], row[13], row[11] if row[14] else 0
    point = 0
    for k in range(row[5]):
        source = k
        if point < paired:
            source = k - point + partners[point]
        for column in range(columns):
            result[k * columns + column] = rows[source * columns + column]
        for axis in range(2):
            result[k * columns + axis] = points[2 * source + axis] / units[axis]
        if columns > 2 and not in_view[source]:
            result[k * columns + 2] = 0.0
        point = point + 1 if point + 1 < per_object else 0
