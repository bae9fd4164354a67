"""Linear maps of points, or of any vectors that lie along the last axis."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array, DType
from dalliance.kernels.expr import F32, F64, fma
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Frames
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample

_MAX_COMPONENTS = 8
_ROLES = Rules(Rule.DROPPED, mask=Rule.KEPT)  # a map may give boxes another format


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


def _components(points: Sample) -> int:
    count = n.few(points.shape[-1], _MAX_COMPONENTS) if points.ndim else None
    if not count:
        raise ValueError(
            f"the last axis must hold the same 1 to {_MAX_COMPONENTS} components in all samples, "
            f"but one has the shape {points.shape}"
        )
    return count


def _mapped(ctx: Context, points: Sample, linear: Array, offset: Any, dtype: DType) -> Sample:
    after, before = linear.shape
    if not 1 <= after <= _MAX_COMPONENTS:
        raise ValueError(f"the matrix must have 1 to {_MAX_COMPONENTS} rows, not {after}")
    matrix = np.empty((after, before + 1), object)
    matrix[:, :-1], matrix[:, -1] = linear, offset
    output = ctx.output((*points.shape[:-1], after), dtype, points.layout)
    kernel, count = _map_kernel(points.dtype, dtype, before, after), n.size_of(points.shape[:-1])
    ctx.launch(kernel, 1, count, source=points, output=output, matrix=ctx.tensor(matrix, F64))
    return output


def _matrix(name: str, given: Array, columns: int) -> Array:
    if given.size % columns or given.ndim > 2 or (given.ndim == 2 and given.shape[1] != columns):
        raise ValueError(f"{name} must have rows of {columns} values, not shape {given.shape}")
    return given.reshape(given.size // columns, columns)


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

    role_rules = _ROLES
    frames = Frames.SPREADS

    def validate(self) -> None:
        if self.MT is not None and (self.M is not None or self.T is not None):
            raise ValueError("give MT, or M and T, not both")

    def run(self, ctx: Context, x: Sample) -> Sample:
        count, dtype = _components(x), F32 if self.dtype is None else self.dtype
        given = ctx.arg("M" if self.MT is None else "MT")
        if given is None or given.size == 1:
            linear = np.eye(count, dtype=object) * (1.0 if given is None else given)
        elif self.MT is None:
            linear = _matrix("M", given, count)
        else:
            both = _matrix("MT", given, count + 1)
            return _mapped(ctx, x, both[:, :-1], both[:, -1], dtype)
        offset = np.zeros(1) if self.T is None else ctx.arg("T")
        if offset.size not in (1, len(linear)):
            raise ValueError(f"T must have 1 or {len(linear)} values, not {offset.size}")
        return _mapped(ctx, x, linear, offset.ravel(), dtype)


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

    role_rules = _ROLES

    def run(self, ctx: Context, x: Sample) -> Sample:
        count = _components(x)
        names = self.layout or "xyz"[:count]
        if len(set(names) & set("xyz")) != count or len(names) != count:
            raise ValueError(f"layout must name the {count} coordinates with x, y and z: {names!r}")
        linear, offset = np.zeros((count, count), object), np.zeros(count, object)
        for axis, name in enumerate(names):
            flips = ctx.arg(f"flip_{name}") != 0
            linear[axis, axis] = n.where(flips, -1, 1)
            offset[axis] = n.where(flips, 2.0 * ctx.arg(f"center_{name}"), 0)
        return _mapped(ctx, x, linear, offset, F32)
