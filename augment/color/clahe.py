"""`clahe`: contrast-limited adaptive histogram equalisation (Zuiderveld, 1994)."""

from __future__ import annotations

import functools

from dalliance.augment.color.base import Filter
from dalliance.augment.color.histogram import LEVELS, zeroed_counts
from dalliance.augment.color.lab import from_lab, to_lab
from dalliance.augment.filtering.windows import Margins, padded
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.expr import (
    F32,
    I32,
    U8,
    Expr,
    bitcast,
    cast,
    clamp,
    const,
    floor,
    loop,
    maximum,
    minimum,
    where,
)
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

MAX_TILES = 128
_GROUP = 16
"""A running sum over 256 levels is that of whole groups of levels, and of one group's start."""


def _nearest_even(level: Expr) -> Expr:
    """Round a float32 from 0 to 255 as OpenCV does: adding 2**23 leaves it in the lowest byte."""
    return cast(bitcast(level + 2.0**23, I32), U8)


@functools.cache
def _histogram_kernel(lanes: int) -> Kernel:
    """A row of the grid is one row of one tile. Counts are by plane, tile, lane and level."""
    kernel = Kernel("tile_histograms")
    tiles_x, tile_height = kernel.scalar("tiles_x"), kernel.scalar("tile_height")
    tile = kernel.row // (tiles_x * tile_height) * tiles_x + kernel.row % tiles_x
    index = (kernel.row * kernel.columns + kernel.column) * lanes
    counts = kernel.buffer("counts", I32)
    for lane, level in enumerate(kernel.buffer("source", U8).load(index, lanes)):
        counts.accumulate((tile * lanes + lane) * LEVELS + cast(level, I32), 1)
    return kernel


@functools.cache
def _groups_kernel() -> Kernel:
    kernel = Kernel("clipped_sums", vectorize=False)
    limit, counts = kernel.scalar("limit"), kernel.buffer("counts", I32)
    clipped = (minimum(count, limit) for count in counts.load(kernel.column * _GROUP, _GROUP))
    kernel.buffer("groups", I32)[kernel.column] = sum(clipped, const(0, I32))
    return kernel


@functools.cache
def _curves_kernel() -> Kernel:
    """The grid is histograms by levels. `preceded` has one group of zeros before the counts."""
    kernel = Kernel("tile_curves")
    limit, area, level = kernel.scalar("limit"), kernel.scalar("area"), kernel.column
    counts, groups = kernel.buffer("preceded", I32), kernel.buffer("groups", I32)

    def group(number: Expr) -> Expr:
        return groups[kernel.row * (LEVELS // _GROUP) + number]

    def add(step: Expr, state: list[Expr]) -> list[Expr]:
        count = minimum(counts[kernel.row * LEVELS + _GROUP - step + level], limit)
        whole = where(step < level >> 4, group(step), 0)
        return [state[0] + whole + where(step <= level & _GROUP - 1, count, 0)]

    (rank,) = loop(_GROUP, [const(0, I32)], add)
    (excess,) = loop(_GROUP, [area], lambda number, state: [state[0] - group(number)])
    # All levels share what was clipped. The remainder goes to evenly spaced ones, from level 0.
    share, remainder = excess // LEVELS, excess % LEVELS
    spacing = cast(LEVELS // maximum(remainder, 1), F32)
    passed = cast((cast(level, F32) + 0.5) * (1 / spacing), I32) + 1
    rank = rank + share * (level + 1) + minimum(passed, remainder)
    curve = _nearest_even(cast(rank, F32) * (255 / cast(area, F32)))
    kernel.buffer("curves", U8)[kernel.row * LEVELS + level] = curve
    return kernel


@functools.cache
def _corners_kernel(lanes: int) -> Kernel:
    """Pack the curves of the four tiles around each corner, so that a pixel needs one look-up."""
    kernel = Kernel("corner_curves")
    tiles_y, tiles_x = kernel.scalar("tiles_y"), kernel.scalar("tiles_x")
    line, x = kernel.row // (tiles_x + 1), kernel.row % (tiles_x + 1)
    plane, y = line // (tiles_y + 1), line % (tiles_y + 1)
    curves, packed = kernel.buffer("curves", U8), const(0, I32)
    for corner in range(4):
        row = plane * tiles_y + clamp(y - 1 + corner // 2, 0, tiles_y - 1)
        tile = row * tiles_x + clamp(x - 1 + corner % 2, 0, tiles_x - 1)
        packed = packed | cast(curves[tile * (lanes * LEVELS) + kernel.column], I32) << 8 * corner
    kernel.buffer("corners", I32)[kernel.row * kernel.columns + kernel.column] = packed
    return kernel


def _between_tiles(place: Expr, tile_size: Expr) -> tuple[Expr, Expr]:
    """Give the nearest corner of tiles along an axis, and the weight of the tile after it."""
    position = cast(place, F32) * (1 / cast(tile_size, F32)) - 0.5
    before = floor(position)
    return cast(before, I32) + 1, position - before


@functools.cache
def _blend_kernel(lanes: int) -> Kernel:
    kernel = Kernel("clahe")
    tiles_y, tiles_x, height = map(kernel.scalar, ("tiles_y", "tiles_x", "height"))
    y, down = _between_tiles(kernel.row % height, kernel.scalar("tile_height"))
    x, across = _between_tiles(kernel.column, kernel.scalar("tile_width"))
    corner = (kernel.row // height * (tiles_y + 1) + y) * (tiles_x + 1) + x
    index = (kernel.row * kernel.columns + kernel.column) * lanes
    corners, pixel = kernel.buffer("corners", I32), []
    for lane, level in enumerate(kernel.buffer("source", U8).load(index, lanes)):
        packed = corners[(corner * lanes + lane) * LEVELS + cast(level, I32)]
        a, b, c, d = (cast(packed >> shift & 255, F32) for shift in (0, 8, 16, 24))
        upper, lower = a * (1 - across) + b * across, c * (1 - across) + d * across
        pixel.append(_nearest_even(upper * (1 - down) + lower * down))
    kernel.buffer("target", U8).store(index, pixel)
    return kernel


class Clahe(Filter, kind="clahe"):
    """Equalise uint8 pictures tile by tile, with a limit on the gain in contrast.

    Each pixel blends the curves of the four nearest tiles. The results are those of OpenCV.

    Args:
        tiles_x, tiles_y: The number of tiles across and down, up to 128. 8 is usual.
        clip_limit: The most that a level may count in a tile's histogram, as a multiple of the
            mean count. 2 is usual, and 0 sets no limit.
        luma_only: For RGB pictures, which must then be HWC, equalise only CIELAB's lightness.
            With False, and with any other number of channels, each channel is equalised.
        bins: Accepted from DALI scripts, if it is 256.
    """

    tiles_x: Arg = arg(min=1, max=MAX_TILES, integer=True, scalar=True)
    tiles_y: Arg = arg(min=1, max=MAX_TILES, integer=True, scalar=True)
    clip_limit: Arg = arg(min=0, scalar=True)
    luma_only: bool = True
    bins: int = LEVELS

    input_types = (U8,)

    def validate(self) -> None:
        if self.bins != LEVELS:
            raise ValueError(f"bins must be {LEVELS}, one for each level, not {self.bins}")

    def filter(self, ctx: Context, picture: Picture, output: Sample) -> None:
        if output.size == 0:
            return
        if not self.luma_only or picture.channels != 3:
            self._equalise(ctx, picture, output)
            return
        if picture.planar:
            raise ValueError(
                "luma_only needs the channels last; use fn.transpose, or give luma_only=False"
            )
        lightness, a, b = to_lab(ctx, picture.sample)
        equalised = ctx.empty(lightness.shape, U8)
        self._equalise(ctx, Picture(lightness), equalised)
        from_lab(ctx, [equalised, a, b], output)

    def _equalise(self, ctx: Context, picture: Picture, target: Sample) -> None:
        height, width, planes, lanes = picture.height, picture.width, picture.planes, picture.lanes
        tiles_y, tiles_x = n.to_int(ctx.arg("tiles_y")), n.to_int(ctx.arg("tiles_x"))
        # If the tiles do not fit along one axis, OpenCV enlarges them along both.
        uneven = (height % tiles_y != 0) | (width % tiles_x != 0)
        tile_height, tile_width = height // tiles_y + uneven, width // tiles_x + uneven
        margins = Margins(0, tiles_y * tile_height - height, 0, tiles_x * tile_width - width)
        area, clip = tile_height * tile_width, n.single(ctx.arg("clip_limit"))
        limit = n.where(clip > 0, n.clamp(n.to_int(clip * area / LEVELS), 1, area), area)

        histograms = picture.channels * tiles_y * tiles_x
        corners = planes * (tiles_y + 1) * (tiles_x + 1)
        preceded = zeroed_counts(ctx, (_GROUP + histograms * LEVELS,))
        values = {"tiles_y": tiles_y, "tiles_x": tiles_x, "height": height, "limit": limit}
        values |= {"tile_height": tile_height, "tile_width": tile_width, "area": area}
        values |= {
            "preceded": preceded,
            "counts": preceded.view(_GROUP, (histograms, LEVELS)),
            "groups": ctx.empty((histograms, LEVELS // _GROUP), I32),
            "curves": ctx.empty((histograms, LEVELS), U8),
            "corners": ctx.empty((corners, lanes, LEVELS), I32),
        }
        tiled = padded(ctx, picture, margins, "reflect_101")
        strips = planes * tiles_y * tile_height * tiles_x
        ctx.launch(_histogram_kernel(lanes), strips, tile_width, source=tiled, **values)
        ctx.launch(_groups_kernel(), 1, histograms * (LEVELS // _GROUP), **values)
        ctx.launch(_curves_kernel(), histograms, LEVELS, **values)
        ctx.launch(_corners_kernel(lanes), corners, lanes * LEVELS, **values)
        values |= {"source": picture.sample, "target": target}
        ctx.launch(_blend_kernel(lanes), planes * height, width, **values)
