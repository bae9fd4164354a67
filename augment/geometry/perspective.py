"""Perspective warps: by a matrix, by four pairs of points, or at random."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import Field, dataclass
from typing import Any, TypeAlias

import numpy as np

from dalliance.augment.draws import uniform_draws
from dalliance.augment.geometry import box_loops
from dalliance.augment.geometry.base import Affine, BoxMap, Picture, PointMap
from dalliance.augment.geometry.interpolation import BorderMode
from dalliance.augment.geometry.mistakes import View
from dalliance.augment.geometry.warp import ORIGIN_ARG, WARP_ARGS, PixelOrigin, Resizing
from dalliance.augment.geometry.warp_kernel import Cell, Locator, linear_form
from dalliance.kernels.cpu.pointers import View as Memory
from dalliance.kernels.cpu.pointers import view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import F64, Expr, fma
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

Matrix: TypeAlias = Sequence[Sequence[Number]]
"""Three rows of three. Any multiple of it, but 0, is the same map."""
Point: TypeAlias = Sequence[Number]

_ENTRIES = (*Affine._fields, "wx", "wy", "w0")
_SHAPES = {"matrix": (3, 3), "startpoints": (4, 2), "endpoints": (4, 2)}
_CORNERS = (0, 0), (1, 0), (1, 1), (0, 1)
_DEFAULT_SCALE = 0.5
_SAFE_SCALE = 0.6  # below 2/3, any draw leaves the corners convex


def _product(left: Matrix, right: Matrix) -> Matrix:
    columns = list(zip(*right, strict=True))
    return [[a * x + b * y + c * z for x, y, z in columns] for a, b, c in left]


def _adjugate(m: Matrix) -> Matrix:
    """Return the inverse times the determinant."""
    return [
        [m[j - 2][i - 2] * m[j - 1][i - 1] - m[j - 2][i - 1] * m[j - 1][i - 2] for j in range(3)]
        for i in range(3)
    ]


def _determinant(m: Matrix) -> Number:
    return _product(m, _adjugate(m))[0][0]


def _normalized(m: Matrix) -> Matrix:
    """Scale the largest entry to 1, so that neither products nor float32 run out of range."""
    largest: Number = np.finfo(F64).tiny.item()
    for row in m:
        for entry in row:
            largest = n.maximum(abs(entry), largest)
    return [[entry / largest for entry in row] for row in m]


def _turns(points: Sequence[Point]) -> list[Number]:
    """Return twice the signed area of the triangle that leaves out each of four points."""
    triangles = ([points[(k + step) % 4] for step in (1, 2, 3)] for k in range(4))
    return [(bx - x) * (cy - y) - (by - y) * (cx - x) for (x, y), (bx, by), (cx, cy) in triangles]


def _from_basis(points: Sequence[Point], name: str) -> Matrix:
    """Return the map that takes the three axes and (1, 1, 1) to four points."""
    areas = _turns(points)
    if any(area == 0 for area in areas):
        raise ValueError(f"no three of the {name} may lie on one line")
    weights = areas[0], -areas[1], areas[2]
    columns = [(x * w, y * w, w) for (x, y), w in zip(points, weights, strict=False)]
    return _normalized(list(zip(*columns, strict=True)))


def _through(start: Sequence[Point], end: Sequence[Point]) -> Matrix:
    """Return the map that takes the end points back to the start points."""
    return _product(_from_basis(start, "startpoints"), _adjugate(_from_basis(end, "endpoints")))


def _moved_corners(draws: list[Number], scale: Number) -> list[Point]:
    """Move each corner of the unit square inwards."""
    return [
        [edge + (0.5 - edge) * scale * draws[2 * k + axis] for axis, edge in enumerate(corner)]
        for k, corner in enumerate(_CORNERS)
    ]


def _locate(cell: Cell) -> list[Expr]:
    x, y, w = (linear_form(cell, _ENTRIES[k : k + 3], 0.0) for k in (0, 3, 6))
    scale = 1 / w
    return [fma(each, scale, cell.shift) for each in (x, y)]


@Translated
def _project_points(row: Memory) -> None:
    points, matrix = view(row[0], row[1], np.float64), view(row[2], row[3], np.float64)
    for at in range(0, row[1], 2):
        x, y = box_loops.projected(matrix, points[at], points[at + 1])
        points[at], points[at + 1] = x, y


@dataclass(frozen=True)
class _Plan:
    height: Number
    width: Number
    matrix: Matrix
    """From the output to the source."""

    def forwards(self, ctx: Context) -> Sample:
        if _determinant(self.matrix) == 0:
            raise ValueError("the matrix has no inverse, which is needed to move boxes or points")
        return ctx.tensor(_adjugate(self.matrix), F64)


class Perspective(Resizing[_Plan], kind="perspective"):
    __doc__ = f"""Show a picture in perspective: at random, by a matrix, or by where four points go.

    Coordinates are (x, y) in pixels. Given `[image, mask, boxes, labels, keypoints]`, it moves them
    together.

    Args:
        distortion_scale: Move each corner inwards at random, by up to this share of half the width
            and of half the height, as torchvision's `RandomPerspective` does. It is 0.5 if neither
            a matrix nor points are given.
        matrix: Three rows of three numbers. The output at (x, y) is the input at (u / w, v / w),
            where (u, v, w) is `matrix @ (x, y, 1)`. It may be the second positional argument.
        inverse_map: False if the matrix takes the input's points to the output's instead.
        startpoints: Four points of the input, of shape (4, 2).
        endpoints: Their places in the output.
        size: The output's (height, width), or one number for both. By default it is the input's.
{ORIGIN_ARG}{WARP_ARGS}"""

    distortion_scale: Arg = arg(None, min=0, max=1, scalar=True)
    matrix: Arg = arg(None)
    inverse_map: bool = True
    startpoints: Arg = arg(None)
    endpoints: Arg = arg(None)
    pixel_origin: PixelOrigin = "corner"
    border_mode: BorderMode | None = "constant"
    seed: int | None = None

    positional = ("matrix",)

    def validate(self) -> None:
        super().validate()
        if (self.startpoints is None) != (self.endpoints is None):
            raise ValueError("startpoints and endpoints must be given together")
        ways = self.distortion_scale, self.matrix, self.startpoints
        if sum(way is not None for way in ways) > 1:
            raise ValueError("give only one of distortion_scale, matrix, or startpoints")
        if not self.inverse_map and self.matrix is None:
            raise ValueError("inverse_map=False needs a matrix")
        for name in _SHAPES:
            if isinstance(getattr(self, name), np.ndarray):
                _rows(name, getattr(self, name))

    @property
    def is_drawing(self) -> bool:
        return self.matrix is None and self.startpoints is None

    def plan(self, ctx: Context, picture: Picture) -> _Plan:
        height, width = self.canvas(ctx, picture)
        if self.is_drawing:
            source = [(picture.width, 0, 0), (0, picture.height, 0), (0, 0, 1)]
            output = [(height, 0, 0), (0, width, 0), (0, 0, width * height)]
            matrix = _product(source, _product(_through(_CORNERS, self._drawn(ctx)), output))
        else:
            matrix = self._given(ctx)
        return _Plan(height, width, _normalized(matrix))

    def _drawn(self, ctx: Context) -> list[Point]:
        given, draws = ctx.arg("distortion_scale"), uniform_draws(ctx, 8)
        scale = _DEFAULT_SCALE if given is None else given
        a, b, c, d = (turn > 0 for turn in _turns(_moved_corners(draws, scale)))
        # With a dent in its outline, the picture would be torn apart by the horizon.
        corners = _moved_corners(draws, n.where(a & b & c & d, scale, _SAFE_SCALE))
        ctx.report("corners", [value for corner in corners for value in corner])
        return corners

    def _given(self, ctx: Context) -> Matrix:
        if self.matrix is None:
            matrix = _through(
                *(_rows(name, ctx.arg(name)) for name in ("startpoints", "endpoints"))
            )
        else:
            matrix = _normalized(_rows("matrix", ctx.arg("matrix")))
        if not self.inverse_map:
            if _determinant(matrix) == 0:
                raise ValueError("the matrix has no inverse, which inverse_map=False needs")
            matrix = _adjugate(matrix)
        if self.pixel_origin == "center":
            there, back = ([(1, 0, half), (0, 1, half), (0, 0, 1)] for half in (0.5, -0.5))
            matrix = _product(there, _product(matrix, back))
        return matrix

    def locator(self, ctx: Context, plan: _Plan) -> tuple[Locator, dict[str, Any]]:
        entries = (entry for row in plan.matrix for entry in row)
        return _locate, dict(zip(_ENTRIES, entries, strict=True))

    def box_maps(self, ctx: Context, picture: Picture, plan: _Plan) -> BoxMap:
        def apply(corners: Sample) -> Sample:
            size = ctx.tensor((plan.width, plan.height), F64)
            polygons = ctx.empty((2, 8, 2), F64, on_host=True)
            ctx.call(box_loops.project, corners, plan.forwards(ctx), size, polygons)
            return corners

        return apply

    def point_maps(self, ctx: Context, picture: Picture, plan: _Plan) -> list[PointMap]:
        def apply(points: Sample) -> Sample:
            ctx.call(_project_points, points, plan.forwards(ctx))
            return points

        across, down, offset = plan.matrix[2]
        depth = across * plan.width / 2 + down * plan.height / 2 + offset
        return [PointMap(apply, mirrors=_determinant(plan.matrix) * depth < 0)]

    def view(self, ctx: Context, picture: Picture, plan: _Plan) -> View:
        xs, ys, ws = _product(plan.matrix, [(0, plan.width, 0), (0, plan.height, 0), (1, 1, 1)])
        return [
            (n.divide(values[0], ws[0]), n.divide(values[1], ws[1]), side)
            for values, side in ((xs, picture.width), (ys, picture.height))
        ]


class WarpPerspective(Perspective, kind="experimental.warp_perspective"):
    __doc__ = f"""Warp a picture by a matrix, as `fn.perspective(x, matrix)` does.

    As in DALI, a `fill_value` is ignored unless the border is constant.

    Args:
        matrix: Three rows of three numbers. The output at (x, y) is the input at (u / w, v / w),
            where (u, v, w) is `matrix @ (x, y, 1)`. It may be the second positional argument.
        inverse_map: False if the matrix takes the input's points to the output's instead.
        size: The output's (height, width). By default it is the input's.
{ORIGIN_ARG}{WARP_ARGS}"""

    matrix: Arg = arg((1, 0, 0, 0, 1, 0, 0, 0, 1))

    @classmethod
    def offered_fields(cls) -> list[Field[Any]]:
        others = "distortion_scale", "startpoints", "endpoints", "seed"
        return [field for field in super().offered_fields() if field.name not in others]

    def validate(self) -> None:
        for name in "size", "fill_value":  # DALI's defaults are empty lists
            if isinstance(given := getattr(self, name), np.ndarray) and given.size == 0:
                setattr(self, name, None)
        if self.border_mode not in (None, "constant"):
            self.fill_value = None
        super().validate()


def _rows(name: str, given: Any) -> list[list[Number]]:
    rows, columns = _SHAPES[name]
    if given.shape not in ((rows, columns), (rows * columns,)):
        raise ValueError(f"{name} must have {rows} rows of {columns} numbers, not {given.shape}")
    return [list(map(n.to_float, row)) for row in given.reshape(rows, columns)]
