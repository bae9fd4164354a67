"""Warps that bend a picture: by given maps, by a smooth random field, or by an uneven grid."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dalliance.augment.draws import uniform_draws
from dalliance.augment.geometry.base import Affine, BoxMap, Picture, PointMap
from dalliance.augment.geometry.interpolation import BorderMode
from dalliance.augment.geometry.inversion import Inverse
from dalliance.augment.geometry.mistakes import View
from dalliance.augment.geometry.warp import ORIGIN_ARG, WARP_ARGS, PixelOrigin, Warping
from dalliance.augment.geometry.warp_kernel import MAX_SIDE, Cell, Locator
from dalliance.augment.resampling.filters import filter_arg
from dalliance.kernels.batch import Array
from dalliance.kernels.expr import F32, F64, I32, Expr, cast, const, fma, loop, minimum, polynomial
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample
from dalliance.rng.stream import column_stream, stream_values

_TOGETHER = "Given `[image, mask, boxes, labels, keypoints]`, it moves them together."
_SPLINE = (1, -3, 3, -1), (4, 0, -6, 3), (1, 3, 3, -3), (0, 0, 0, 1)
"""Six times the four pieces of the cubic B-spline."""
_SPLINE_GAIN = 151 / 315
"""The root mean square of a surface of such splines, if its knots are standard normals."""
_BLUR_GAIN = 1 / math.sqrt(12 * math.pi)
"""The same, times sigma, of uniform noise from -1 to 1 after a Gaussian blur."""


@dataclass
class Distortion:
    height: Number
    width: Number
    locate: Locator
    values: dict[str, Any]
    """The locator's scalars, and its buffers on the host."""
    inverse: Inverse | None = None


class Distorting(Warping[Distortion]):
    """A warp whose map has no formula for its inverse."""

    border_mode: BorderMode | None = "constant"

    def locator(self, ctx: Context, plan: Distortion) -> tuple[Locator, dict[str, Any]]:
        return plan.locate, plan.values

    def view(self, ctx: Context, picture: Picture, plan: Distortion) -> View:
        # The map is in pixels, so it treats pictures of different sizes as one crop would.
        return [(0, MAX_SIDE, picture.width), (0, MAX_SIDE, picture.height)]

    def inverse(self, ctx: Context, plan: Distortion) -> Inverse:
        plan.inverse = plan.inverse or Inverse(
            ctx, plan.height, plan.width, *self.locator(ctx, plan)
        )
        return plan.inverse

    def box_maps(
        self, ctx: Context, picture: Picture, plan: Distortion
    ) -> Sequence[Affine] | BoxMap:
        return self.inverse(ctx, plan).move_boxes


def _locate_in_maps(cell: Cell) -> list[Expr]:
    kernel = cell.kernel
    at = cell.row * kernel.scalar("map_width") + cell.column
    shift = kernel.scalar("origin", cell.real) + cell.shift
    return [cast(kernel.buffer(name, F32)[at], cell.real) + shift for name in ("mapx", "mapy")]


def _map_size(name: str, shape: tuple[Number, ...]) -> tuple[Number, ...]:
    if len(shape) not in (2, 3) or any(extent != 1 for extent in shape[2:]):
        raise ValueError(f"{name} must have the shape (height, width), not {shape}")
    if n.size_of(shape) == 0:
        raise ValueError(f"{name} must not be empty")
    return shape[:2]


class Remap(Distorting, kind="remap"):
    __doc__ = f"""Read each output pixel from the place in the input that two maps give for it.

    {_TOGETHER}

    Args:
        mapx: Each output pixel's x in the input, in pixels, of the output's shape (height, width).
            It is used as float32. NaN counts as a place outside the input.
        mapy: The same for y. Both may follow the input without a keyword.
        interp: DALI's name for `interp_type`.
{ORIGIN_ARG}{WARP_ARGS}"""

    mapx: Arg = arg(finite=False)
    mapy: Arg = arg(finite=False)
    interp: Arg = filter_arg()
    pixel_origin: PixelOrigin = "corner"

    positional = ("mapx", "mapy")

    def validate(self) -> None:
        if self.interp is not None:
            self.interp_type, self.interp = self.interp, None
        super().validate()
        for name in self.positional:
            if isinstance(given := getattr(self, name), np.ndarray):
                _map_size(name, given.shape)
                setattr(self, name, np.ascontiguousarray(given, F32))

    def plan(self, ctx: Context, picture: Picture) -> Distortion:
        maps = {name: ctx.converted(ctx.arg_sample(name), F32) for name in self.positional}
        (height, width), other = (_map_size(name, each.shape) for name, each in maps.items())
        if (height != other[0]) | (width != other[1]):
            raise ValueError(
                f"mapx and mapy must have one shape, not {(height, width)} and {other}"
            )
        origin = 0.5 if self.pixel_origin == "center" else 0.0
        return Distortion(
            height, width, _locate_in_maps, {"map_width": width, "origin": origin, **maps}
        )

    def point_maps(self, ctx: Context, picture: Picture, plan: Distortion) -> list[PointMap]:
        inverse = self.inverse(ctx, plan)
        return [PointMap(inverse.move_points, inverse.mirrors())]


def _spline(kernel: Kernel, pixel: Expr) -> tuple[Expr, list[Expr]]:
    """Give the first of the four knots that shape a pixel's centre, and their weights."""
    place = (cast(pixel, F64) + 0.5) * kernel.scalar("density", F64)
    first = cast(place, I32)
    share = cast(place - first, F32)
    return first, [polynomial(share, [each / 6 for each in piece]) for piece in _SPLINE]


def _weighted(weights: list[Expr], values: list[Expr]) -> Expr:
    total = weights[0] * values[0]
    for weight, value in zip(weights[1:], values[1:], strict=True):
        total = fma(weight, value, total)
    return total


@functools.cache
def _knots_kernel() -> Kernel:
    kernel = Kernel("elastic_knots")
    normal = column_stream(kernel).normal()
    kernel.buffer("knots", F32)[kernel.column] = normal * kernel.scalar("amplitude", F32)
    return kernel


@functools.cache
def _lines_kernel() -> Kernel:
    """Interpolate each row of knots at all of the picture's columns."""
    kernel = Kernel("elastic_lines")
    first, weights = _spline(kernel, kernel.column)
    values = kernel.buffer("knots", F32).load(kernel.row * kernel.scalar("pitch") + first, 4)
    lines = kernel.buffer("lines", F32)
    lines[kernel.row * kernel.columns + kernel.column] = _weighted(weights, values)
    return kernel


def _locate_in_field(cell: Cell) -> list[Expr]:
    kernel = cell.kernel
    lines, width = kernel.buffer("lines", F32), kernel.scalar("line_width")
    first, weights = _spline(kernel, cell.row)
    shifts = (
        _weighted(
            weights, [lines[((first + k) * 2 + axis) * width + cell.column] for k in range(4)]
        )
        for axis in range(2)
    )
    return [
        cast(pixel, cell.real) + (0.5 + cell.shift) + cast(shift, cell.real)
        for pixel, shift in zip((cell.column, cell.row), shifts, strict=True)
    ]


class Elastic(Distorting, kind="elastic"):
    __doc__ = f"""Bend a picture by a smooth random field of displacements (Simard et al., 2003).

    The field has the strength and smoothness of torchvision's `ElasticTransform`.
    {_TOGETHER}

    Args:
        alpha: The strength. Along each axis, the displacement has a standard deviation of
            `0.081 * alpha / sigma` pixels.
        sigma: The smoothness, as the standard deviation in pixels of a blur on the field.
{WARP_ARGS}"""

    alpha: Arg = arg(50.0, min=0, max=1e9, scalar=True)
    sigma: Arg = arg(5.0, min=1, max=MAX_SIDE, scalar=True)
    seed: int | None = None

    def plan(self, ctx: Context, picture: Picture) -> Distortion:
        height, width, sigma = picture.height, picture.width, ctx.arg("sigma")
        density = 1 / (math.sqrt(3) * sigma)  # then a spline is as wide as the blur
        rows, columns = (n.to_int(side * density) + 4 for side in (height, width))
        knots = ctx.empty((rows, 2, columns), F32, on_host=True)
        lines = ctx.empty((rows, 2, width), F32, on_host=True)
        amplitude = ctx.arg("alpha") / sigma * (_BLUR_GAIN / _SPLINE_GAIN / 2)
        given = {"knots": knots, "amplitude": amplitude, **stream_values(ctx)}
        ctx.launch_on_host(_knots_kernel(), 1, knots.size, **given)
        values = {"lines": lines, "line_width": width, "density": density}
        ctx.launch_on_host(_lines_kernel(), 2 * rows, width, knots=knots, pitch=columns, **values)
        return Distortion(height, width, _locate_in_field, values)

    def point_maps(self, ctx: Context, picture: Picture, plan: Distortion) -> list[PointMap]:
        return [PointMap(self.inverse(ctx, plan).move_points)]


def _piecewise(kernel: Kernel, axis: Expr, x: Expr, backwards: bool) -> Expr:
    """Map a coordinate between the output's grid and the source's. The outer cells go on."""
    edges, steps = kernel.buffer("edges", F64), kernel.scalar("steps")

    def edge(at: Expr) -> list[Expr]:
        pair = edges.load((axis * (steps + 1) + minimum(at, steps)) * 2, 2)
        return pair if backwards else pair[::-1]

    (at,) = loop(steps - 1, [const(0, I32)], lambda k, cell: [cell[0] + (x >= edge(k + 1)[0])])
    (start, target), (end, target_end) = edge(at), edge(at + 1)
    return fma(x - start, (target_end - target) / (end - start), target)


@functools.cache
def _axes_kernel() -> Kernel:
    """Tabulate the source's x for each column in the first row, and its y in the second."""
    kernel = Kernel("grid_axes")
    place = _piecewise(kernel, kernel.row, cast(kernel.column, F64) + 0.5, backwards=True)
    kernel.buffer("axes", F32)[kernel.row * kernel.columns + kernel.column] = place
    return kernel


@functools.cache
def _grid_points_kernel() -> Kernel:
    kernel = Kernel("grid_points", vectorize=False)
    at = kernel.column * 2 + kernel.row
    moved = _piecewise(kernel, kernel.row, kernel.buffer("source", F64)[at], backwards=False)
    kernel.buffer("target", F64)[at] = moved
    return kernel


def _locate_on_grid(cell: Cell) -> list[Expr]:
    axes = cell.kernel.buffer("axes", F32)
    places = axes[cell.column], axes[(axes.size >> 1) + cell.row]
    return [cast(place, cell.real) + cell.shift for place in places]


def _limits(given: Array) -> tuple[Number, Number]:
    if given.size not in (1, 2):
        raise ValueError(f"distort_limit must be one number or two, not {given.size}")
    low, high = given.flat if given.size == 2 else (-given.flat[0], given.flat[0])
    if low > high:
        raise ValueError(f"distort_limit must have low <= high, not ({low:g}, {high:g})")
    return low, high


class GridDistortion(Distorting, kind="grid_distortion"):
    __doc__ = f"""Stretch each row and each column of a grid over the picture by a random factor.

    The arguments are those of Albumentations' `GridDistortion`.
    {_TOGETHER}

    Args:
        num_steps: The number of cells along each side, up to 256.
        distort_limit: A cell shows `1 + d` times its own length of the input, where d is drawn
            from this range, (low, high). One number stands for (-limit, limit).
        normalized: Scale the cells so that together they show just the whole input.
{WARP_ARGS}"""

    num_steps: int = arg(5, min=1, max=256)
    distort_limit: Arg = arg((-0.3, 0.3), min=-1, max=1)
    normalized: bool = True
    seed: int | None = None

    def validate(self) -> None:
        super().validate()
        if isinstance(self.distort_limit, np.ndarray):
            _limits(self.distort_limit)

    @property
    def drops_boxes(self) -> bool:
        return not self.normalized

    def plan(self, ctx: Context, picture: Picture) -> Distortion:
        steps, (low, high) = self.num_steps, _limits(ctx.arg("distort_limit"))
        draws, edges = uniform_draws(ctx, 2 * steps), []
        for side, own in (picture.width, draws[:steps]), (picture.height, draws[steps:]):
            ends: list[Number] = [0.0]
            for draw in own:  # a cell of no length would have no inverse
                ends.append(ends[-1] + n.maximum(1 + low + (high - low) * draw, 1e-6))
            total = ends[-1] if self.normalized else steps
            edges.append([(k / steps * side, end / total * side) for k, end in enumerate(ends)])
        longest = n.maximum(picture.height, picture.width)
        axes = ctx.empty((2, longest), F32, on_host=True)
        values = {"axes": axes, "edges": ctx.tensor(edges, F64), "steps": steps}
        ctx.launch_on_host(_axes_kernel(), 2, longest, **values)
        return Distortion(picture.height, picture.width, _locate_on_grid, values)

    def view(self, ctx: Context, picture: Picture, plan: Distortion) -> View:
        return [(0, side, side) for side in (picture.width, picture.height)]

    def _moved_points(self, ctx: Context, plan: Distortion, points: Sample) -> Sample:
        moved = ctx.empty(points.shape, F64, on_host=True)
        given = {"source": points, "target": moved, **plan.values}
        ctx.launch_on_host(_grid_points_kernel(), 2, points.size // 2, **given)
        return moved

    def box_maps(self, ctx: Context, picture: Picture, plan: Distortion) -> BoxMap:
        return functools.partial(self._moved_points, ctx, plan)  # boxes stay upright

    def point_maps(self, ctx: Context, picture: Picture, plan: Distortion) -> list[PointMap]:
        return [PointMap(functools.partial(self._moved_points, ctx, plan))]
