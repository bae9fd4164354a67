"""Linear maps of points, or of any vectors that lie along the last axis."""

from __future__ import annotations

import functools

import numpy as np

from dalliance.kernels.batch import Array, Batch, DType, product
from dalliance.kernels.expr import F32, F64, fma
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator

_MAX_COMPONENTS = 8


@functools.cache
def _map_kernel(source_type: DType, output_type: DType, before: int, after: int) -> Kernel:
    kernel = Kernel("coord_transform")
    real = F64 if F64 in (source_type, output_type) else F32
    point = kernel.buffer("source", source_type).load(kernel.column * before, before)
    matrix, results = kernel.buffer("matrix", F64), []
    for row in range(after):
        *factors, total = (v.astype(real) for v in matrix.load(row * (before + 1), before + 1))
        for factor, value in zip(factors, point, strict=True):
            total = fma(factor, value.astype(real), total)
        results.append(total)
    kernel.buffer("output", output_type).store(kernel.column * after, results)
    return kernel


def _components(points: Batch) -> int:
    count = points.extents[-1] if points.ndim else 0
    if not isinstance(count, int) or not 1 <= count <= _MAX_COMPONENTS:
        raise ValueError(
            f"the last axis must hold the same 1 to {_MAX_COMPONENTS} components in all samples, "
            f"but one has the shape {points.shape(0)}"
        )
    return count


def _mapped(ctx: Context, points: Batch, linear: Array, offset: Array, dtype: DType) -> Batch:
    after, before = linear.shape[1:]
    if not 1 <= after <= _MAX_COMPONENTS:
        raise ValueError(f"the matrix must have 1 to {_MAX_COMPONENTS} rows, not {after}")
    matrices = np.empty((max(len(linear), len(offset)), after, before + 1))
    matrices[:, :, :-1], matrices[:, :, -1] = linear, offset
    output = ctx.output((*points.extents[:-1], after), dtype, points.layout)
    kernel, count = _map_kernel(points.dtype, dtype, before, after), product(points.extents[:-1])
    ctx.launch(kernel, 1, count, source=points, output=output, matrix=ctx.constant(matrices))
    return output


def _matrices(name: str, given: Array, columns: int) -> Array:
    size = given[0].size
    if size % columns or given.ndim > 3 or (given.ndim == 3 and given.shape[2] != columns):
        raise ValueError(f"{name} must have rows of {columns} values, not shape {given.shape[1:]}")
    return given.reshape(len(given), size // columns, columns)


class CoordTransform(Operator, kind="coord_transform"):
    """Map each point along the last axis, such as a keypoint or a pixel, to `M @ point + T`.

    Args:
        M: A matrix with a column for each of up to 8 components, or one number to scale by.
        T: The shift: a value for each row of `M`, or one for all.
        MT: Instead of both, `M` with `T` as a last column, as `fn.transforms` gives it.
        dtype: The output's type. Integers are rounded and saturate.
    """

    M: Arg = None
    T: Arg = None
    MT: Arg = None
    dtype: DTypeArg = F32

    def validate(self) -> None:
        if self.MT is not None and (self.M is not None or self.T is not None):
            raise ValueError("give MT, or M and T, not both")

    def run(self, ctx: Context, x: Batch) -> Batch:
        count, dtype = _components(x), F32 if self.dtype is None else self.dtype
        given = ctx.arg("M" if self.MT is None else "MT")
        if given is None or given[0].size == 1:
            linear = np.reshape(1 if given is None else given, (-1, 1, 1)) * np.eye(count)
        elif self.MT is None:
            linear = _matrices("M", given, count)
        else:
            both = _matrices("MT", given, count + 1)
            return _mapped(ctx, x, both[:, :, :-1], both[:, :, -1], dtype)
        offset = np.zeros(1) if self.T is None else ctx.arg("T")
        if offset[0].size not in (1, linear.shape[1]):
            raise ValueError(f"T must have 1 or {linear.shape[1]} values, not {offset[0].size}")
        return _mapped(ctx, x, linear, offset.reshape(len(offset), -1), dtype)


class CoordFlip(Operator, kind="coord_flip"):
    """Mirror points, which lie along the last axis, about a centre. The result is float32.

    Args:
        flip_x, flip_y, flip_z: Whether to mirror that coordinate.
        center_x, center_y, center_z: What to mirror it about.
        layout: The order of the coordinates, such as "yx"; by default x, y, z.
    """

    flip_x: Arg = arg(1, scalar=True)
    flip_y: Arg = arg(0, scalar=True)
    flip_z: Arg = arg(0, scalar=True)
    center_x: Arg = arg(0.5, scalar=True)
    center_y: Arg = arg(0.5, scalar=True)
    center_z: Arg = arg(0.5, scalar=True)
    layout: str = ""

    def run(self, ctx: Context, x: Batch) -> Batch:
        count = _components(x)
        names = self.layout or "xyz"[:count]
        if len(set(names) & set("xyz")) != count or len(names) != count:
            raise ValueError(f"layout must name the {count} coordinates with x, y and z: {names!r}")
        linear, offset = np.zeros((ctx.count, count, count)), np.zeros((ctx.count, count))
        for axis, name in enumerate(names):
            flips = ctx.arg(f"flip_{name}") != 0
            linear[:, axis, axis] = np.where(flips, -1, 1)
            offset[:, axis] = np.where(flips, 2.0 * ctx.arg(f"center_{name}"), 0)
        return _mapped(ctx, x, linear, offset, F32)
