"""Operators that build and combine affine matrices, one for each sample."""

from __future__ import annotations

import functools

import numpy as np

from dalliance.augment.geometry.affine import cos_sin, rotation_about
from dalliance.kernels.batch import Array
from dalliance.kernels.expr import F32
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Frames
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample

_MAX_DIMENSIONS = 6


def _floats(values: Array) -> Array:
    return np.array([n.to_float(value) for value in values.flat], object).reshape(values.shape)


def _identity(ndim: int) -> Array:
    return np.eye(ndim).astype(object)


def _given(ctx: Context, x: Sample) -> Array:
    if x.ndim != 2 or x.shape[1] != x.shape[0] + 1:
        raise ValueError(f"an input must be a matrix of n rows and n + 1 columns, not {x.shape}")
    return _floats(ctx.values(x))


def _applied(linear: Array, columns: Array) -> Array:
    """Multiply matrices, adding the terms in a fixed order."""
    product: Array = functools.reduce(
        np.add, (linear[:, k, None] * row for k, row in enumerate(columns))
    )
    return product


def _then(first: Array, second: Array) -> Array:
    if len(first) != len(second):
        raise ValueError(
            f"a {len(first)}-D transform cannot be combined with a {len(second)}-D one"
        )
    product = _applied(second, first)
    product[:, -1] += second[:, -1]
    return product


def _affine(linear: Array, offset: Array) -> Array:
    return np.column_stack([linear, offset])


def _diagonal(factors: Array) -> Array:
    matrix: Array = factors[:, None] * _identity(len(factors))
    return matrix


def _vector(ctx: Context, name: str, *lengths: int) -> Array:
    """Return an argument as a flat array of floats."""
    values = _floats(ctx.arg(name).ravel())
    if len(values) not in (lengths or range(1, _MAX_DIMENSIONS + 1)):
        wanted = " or ".join(map(str, lengths)) or f"1 to {_MAX_DIMENSIONS}"
        raise ValueError(f"{name} must have {wanted} values, not {len(values)}")
    return values


def _about_center(ctx: Context, linear: Array) -> Array:
    if ctx.arg("center") is None:
        return _affine(linear, np.zeros(len(linear)))
    center = _vector(ctx, "center", len(linear))
    return _affine(linear, center - _applied(linear, center[:, None])[:, 0])


class _Chain(Operator):
    reverse_order: bool = False

    role_rules = Rules(Rule.DROPPED)
    frames = Frames.EACH
    host_only = True

    def chained(self, ctx: Context, transforms: list[Array]) -> Sample:
        ordered = transforms[::-1] if self.reverse_order else transforms
        return ctx.tensor(functools.reduce(_then, ordered), F32)


class Combine(_Chain, kind="transforms.combine"):
    """Combine transforms into one that applies them to a point in the order given.

    Args:
        reverse_order: Apply the last one first.
    """

    def run(self, ctx: Context, first: Sample, second: Sample, *others: Sample) -> Sample:
        return self.chained(ctx, [_given(ctx, each) for each in (first, second, *others)])


class _Transform(_Chain):
    def matrix(self, ctx: Context, ndim: int) -> Array:
        """Return a matrix of n rows and n + 1 columns. `ndim` is the input transform's, or 0."""
        raise NotImplementedError

    def run(self, ctx: Context, transform: Sample | None = None) -> Sample:
        if transform is None:
            return self.chained(ctx, [self.matrix(ctx, 0)])
        before = _given(ctx, transform)
        return self.chained(ctx, [before, self.matrix(ctx, len(before))])


class Translation(_Transform, kind="transforms.translation"):
    """Make the matrix of a shift, applied after the input transform if there is one.

    Args:
        offset: The shift along each axis, x first.
        reverse_order: Apply it before the input transform.
    """

    offset: Arg = arg()

    def matrix(self, ctx: Context, ndim: int) -> Array:
        offset = _vector(ctx, "offset")
        return _affine(_identity(len(offset)), offset)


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

    def matrix(self, ctx: Context, ndim: int) -> Array:
        ndim = self.ndim or ndim
        if not ndim and self.center is not None:
            ndim = len(_vector(ctx, "center"))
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

    def matrix(self, ctx: Context, ndim: int) -> Array:
        cos, sin = cos_sin(ctx.arg("angle"))
        if self.axis is None:
            return _about_center(ctx, np.array([[cos, -sin], [sin, cos]], object))
        return _about_center(ctx, rotation_about(_vector(ctx, "axis", 3), cos, sin))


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

    def matrix(self, ctx: Context, ndim: int) -> Array:
        if self.angles is None:
            factors = _vector(ctx, "shear", 2, 6)
        else:
            pairs = [cos_sin(angle) for angle in _vector(ctx, "angles", 2, 6)]
            if any(cos == 0 for cos, _ in pairs):
                raise ValueError("angles must lie between -90 and 90 degrees, not reach them")
            factors = np.array([sin / cos for cos, sin in pairs], object)
        linear = _identity(2 if len(factors) == 2 else 3)
        linear[linear == 0] = factors
        return _about_center(ctx, linear)


def _ordered(start: Array, end: Array) -> tuple[Array, Array]:
    lower, upper = (np.frompyfunc(pick, 2, 1)(start, end) for pick in (n.minimum, n.maximum))
    return lower, upper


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

    def matrix(self, ctx: Context, ndim: int) -> Array:
        names = "from_start", "from_end", "to_start", "to_end"
        ndim = max(ndim, *(len(_vector(ctx, name)) for name in names))
        start, end, to_start, to_end = (
            np.resize(_vector(ctx, name, 1, ndim), ndim) for name in names
        )
        if self.absolute:
            start, end = _ordered(start, end)
            to_start, to_end = _ordered(to_start, to_end)
        if (start == end).any():
            raise ValueError("from_start and from_end must differ along every axis")
        factors = (to_end - to_start) / (end - start)
        return _affine(_diagonal(factors), to_start - factors * start)
