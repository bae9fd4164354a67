"""Operators that build and combine affine matrices, one for each sample."""

from __future__ import annotations

import functools

import numpy as np

from dalliance.augment.geometry.affine import cos_sin
from dalliance.kernels.batch import Array, Batch
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator

_MAX_DIMENSIONS = 6


def _given(ctx: Context, batch: Batch) -> Array:
    shape = batch.shape(0)
    if not batch.is_uniform or len(shape) != 2 or shape[1] != shape[0] + 1:
        raise ValueError(f"an input must be a matrix of n rows and n + 1 columns, not {shape}")
    return ctx.read(batch).array().astype(np.float64)


def _applied(linear: Array, columns: Array) -> Array:
    """Multiply stacks of matrices. `@` may round differently for stacks of different lengths."""
    return functools.reduce(
        np.add, (linear[:, :, k, None] * columns[:, None, k] for k in range(columns.shape[1]))
    )


def _then(first: Array, second: Array) -> Array:
    if first.shape[1] != second.shape[1]:
        raise ValueError(
            f"a {first.shape[1]}-D transform cannot be combined with a {second.shape[1]}-D one"
        )
    product = _applied(second, first)
    product[:, :, -1] += second[:, :, -1]
    return product


def _affine(linear: Array, offset: Array) -> Array:
    ndim = linear.shape[1]
    matrices = np.empty((max(len(linear), len(offset)), ndim, ndim + 1))
    matrices[:, :, :-1], matrices[:, :, -1] = linear, offset
    return matrices


def _diagonal(factors: Array) -> Array:
    matrices: Array = factors[:, :, None] * np.eye(factors.shape[1])
    return matrices


def _vector(ctx: Context, name: str, *lengths: int) -> Array:
    """Return an argument as (samples or 1, length) float64."""
    given = ctx.arg(name)
    values: Array = given.reshape(len(given), given[0].size).astype(np.float64)
    allowed = lengths or range(1, _MAX_DIMENSIONS + 1)
    if values.shape[1] not in allowed:
        wanted = " or ".join(map(str, lengths)) or f"1 to {_MAX_DIMENSIONS}"
        raise ValueError(f"{name} must have {wanted} values, not {values.shape[1]}")
    return values


def _about_center(ctx: Context, linear: Array) -> Array:
    if ctx.arg("center") is None:
        return _affine(linear, np.zeros((1, 1)))
    center = _vector(ctx, "center", linear.shape[1])
    return _affine(linear, center - _applied(linear, center[:, :, None])[:, :, 0])


class _Chain(Operator):
    reverse_order: bool = False

    host_only = True

    def chained(self, ctx: Context, transforms: list[Array]) -> Batch:
        ordered = transforms[::-1] if self.reverse_order else transforms
        return ctx.constant(functools.reduce(_then, ordered).astype(np.float32))


class Combine(_Chain, kind="transforms.combine"):
    """Combine transforms into one that applies them to a point in the order given.

    Args:
        reverse_order: Apply the last one first.
    """

    def run(self, ctx: Context, first: Batch, second: Batch, *others: Batch) -> Batch:
        return self.chained(ctx, [_given(ctx, each) for each in (first, second, *others)])


class _Transform(_Chain):
    def matrices(self, ctx: Context, ndim: int) -> Array:
        """Return (samples or 1, n, n + 1) matrices. `ndim` is the input transform's, or 0."""
        raise NotImplementedError

    def run(self, ctx: Context, transform: Batch | None = None) -> Batch:
        if transform is None:
            return self.chained(ctx, [self.matrices(ctx, 0)])
        before = _given(ctx, transform)
        return self.chained(ctx, [before, self.matrices(ctx, before.shape[1])])


class Translation(_Transform, kind="transforms.translation"):
    """Make the matrix of a shift, applied after the input transform if there is one.

    Args:
        offset: The shift along each axis, x first.
        reverse_order: Apply it before the input transform.
    """

    offset: Arg = arg()

    def matrices(self, ctx: Context, ndim: int) -> Array:
        offset = _vector(ctx, "offset")
        return _affine(np.eye(offset.shape[1])[None], offset)


class Scale(_Transform, kind="transforms.scale"):
    """Make the matrix of a scaling, applied after the input transform if there is one.

    Args:
        scale: The factor for each axis, x first, or one for all.
        center: The point that stays in place; by default the origin.
        ndim: The number of axes, where `scale` is one number and there is no input.
        reverse_order: Apply it before the input transform.
    """

    scale: Arg = arg()
    center: Arg = None
    ndim: int | None = arg(None, min=1, max=_MAX_DIMENSIONS)

    def matrices(self, ctx: Context, ndim: int) -> Array:
        ndim = self.ndim or ndim
        if not ndim and self.center is not None:
            ndim = _vector(ctx, "center").shape[1]
        factors = _vector(ctx, "scale", 1, ndim) if ndim else _vector(ctx, "scale")
        return _about_center(ctx, _diagonal(factors * np.ones(ndim or 1)))


class Rotation(_Transform, kind="transforms.rotation"):
    """Make the matrix of a rotation, applied after the input transform if there is one.

    Args:
        angle: Degrees from the x axis towards the y axis. In a picture, y points down.
        center: The point that stays in place; by default the origin.
        axis: The (x, y, z) direction to rotate about, which makes the transform 3-D.
        reverse_order: Apply it before the input transform.
    """

    angle: Arg = arg(scalar=True)
    center: Arg = None
    axis: Arg = None

    def matrices(self, ctx: Context, ndim: int) -> Array:
        cos, sin = cos_sin(ctx.arg("angle"))
        if self.axis is None:
            return _about_center(ctx, np.array([cos, -sin, sin, cos]).T.reshape(-1, 2, 2))
        axis = _vector(ctx, "axis", 3)
        length = np.sqrt((axis * axis).sum(axis=1, keepdims=True))
        if not length.all():
            raise ValueError("axis must not be zero")
        axis, cos, sin = axis / length, cos[:, None, None], sin[:, None, None]
        # Rodrigues' formula.
        cross, outer = np.cross(np.eye(3), axis[:, None]), axis[:, :, None] * axis[:, None]
        return _about_center(ctx, cos * np.eye(3) + sin * cross + (1 - cos) * outer)


class Shear(_Transform, kind="transforms.shear"):
    """Make the matrix of a shear, applied after the input transform if there is one.

    Args:
        shear: How far x moves for each unit of y, and y for each unit of x. In 3-D there are six:
            xy, xz, yx, yz, zx and zy.
        angles: Instead of `shear`, the angles whose tangents those are, between -90 and 90 degrees.
        center: The point that stays in place; by default the origin.
        reverse_order: Apply it before the input transform.
    """

    shear: Arg = None
    angles: Arg = arg(None, min=-90, max=90)
    center: Arg = None

    def validate(self) -> None:
        if (self.shear is None) == (self.angles is None):
            raise ValueError("give either shear or angles")

    def matrices(self, ctx: Context, ndim: int) -> Array:
        if self.angles is None:
            factors = _vector(ctx, "shear", 2, 6)
        else:
            cos, sin = cos_sin(_vector(ctx, "angles", 2, 6))
            if not cos.all():
                raise ValueError("angles must lie between -90 and 90 degrees, not reach them")
            factors = sin / cos
        identity = np.eye(2 if factors.shape[1] == 2 else 3)
        linear = np.repeat(identity[None], len(factors), axis=0)
        linear[:, identity == 0] = factors
        return _about_center(ctx, linear)


class Crop(_Transform, kind="transforms.crop"):
    """Make the matrix that takes one box onto another, after the input transform if there is one.

    Each corner has a value for each axis, x first, or one for all.

    Args:
        from_start, from_end: The corners of the box before.
        to_start, to_end: Its corners afterwards.
        absolute: Swap a start that lies beyond its end, so that nothing is mirrored.
        reverse_order: Apply it before the input transform.
    """

    from_start: Arg = 0.0
    from_end: Arg = 1.0
    to_start: Arg = 0.0
    to_end: Arg = 1.0
    absolute: bool = False

    def matrices(self, ctx: Context, ndim: int) -> Array:
        names = "from_start", "from_end", "to_start", "to_end"
        ndim = max(ndim, *(_vector(ctx, name).shape[1] for name in names))
        start, end, to_start, to_end = (_vector(ctx, n, 1, ndim) * np.ones(ndim) for n in names)
        if self.absolute:
            start, end = np.minimum(start, end), np.maximum(start, end)
            to_start, to_end = np.minimum(to_start, to_end), np.maximum(to_start, to_end)
        if (start == end).any():
            raise ValueError("from_start and from_end must differ along every axis")
        factors = (to_end - to_start) / (end - start)
        return _affine(_diagonal(factors), to_start - factors * start)
