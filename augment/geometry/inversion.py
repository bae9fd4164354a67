"""Moves points and boxes with a picture whose map, from the output to the source, has no formula.

The map is tabulated on the host. Each output pixel then shows a small parallelogram of the source,
given by the differences to its neighbours. So the map may fold, and it may jump at seams.
"""

from __future__ import annotations

import functools
import math
from typing import Any

from dalliance.augment.geometry import inversion_loops as loops
from dalliance.augment.geometry.inversion_loops import TILE
from dalliance.augment.geometry.warp_kernel import Cell, Locator
from dalliance.kernels.expr import F32, F64, I64, Expr, clamp, const, maximum, minimum
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample


@functools.cache
def _table_kernel(locate: Locator) -> Kernel:
    kernel = Kernel("tabulate_map")
    place = locate(Cell(kernel, kernel.row, kernel.column, 0.0, F32))
    kernel.buffer("table", F32).store((kernel.row * kernel.columns + kernel.column) * 2, place)
    return kernel


@functools.cache
def _bounds_kernel(down: bool) -> Kernel:
    """Find the left, top, right and bottom of a tile's columns, or from those the whole tile's."""
    kernel = Kernel("tile_bounds")
    source, height, width = kernel.buffer("source", F32), *map(kernel.scalar, ("height", "width"))
    tile, extent = (kernel.row, height) if down else (kernel.column, width)
    # The last tile overlaps the one before it, so that its extent tells the map's scale too.
    first = minimum(tile * TILE, extent - TILE)
    bounds: list[Expr] = [const(sign * math.inf, F32) for sign in (1, 1, -1, -1)]
    for at in (clamp(first + step, 0, extent - 1) for step in range(TILE)):
        if down:
            values = source.load((at * width + kernel.column) * 2, 2) * 2
        else:
            values = source.load((kernel.row * width + at) * 4, 4)
        bounds = [(minimum if k < 2 else maximum)(values[k], bounds[k]) for k in range(4)]
    target = kernel.buffer("target", F32 if down else F64)
    target.store((kernel.row * kernel.columns + kernel.column) * 4, bounds)
    return kernel


class Inverse:
    """The way from the source to the output, for one sample."""

    def __init__(
        self, ctx: Context, height: Number, width: Number, locate: Locator, values: dict[str, Any]
    ):
        rows, columns = ((side + TILE - 1) // TILE for side in (height, width))
        table = ctx.empty((height, width, 2), F32, on_host=True)
        strips = ctx.empty((rows, width, 4), F32, on_host=True)
        tiles = ctx.empty((rows, columns, 4), F64, on_host=True)
        ctx.launch_on_host(_table_kernel(locate), height, width, table=table, **values)
        size = {"height": height, "width": width}
        ctx.launch_on_host(_bounds_kernel(True), rows, width, source=table, target=strips, **size)
        ctx.launch_on_host(
            _bounds_kernel(False), rows, columns, source=strips, target=tiles, **size
        )
        self._ctx, self._map = ctx, (table, tiles, width, height)

    def move_points(self, points: Sample) -> Sample:
        self._ctx.call(loops.move_points, *self._map, points)
        return points

    def move_boxes(self, corners: Sample) -> Sample:
        self._ctx.call(loops.move_boxes, *self._map, corners)
        return corners

    def mirrors(self) -> Number:
        """Whether most of the output is a mirror image."""
        votes = self._ctx.empty((), I64, on_host=True)
        self._ctx.call(loops.count_mirrored, *self._map, votes)
        return self._ctx.load(votes) > 0
