"""Copies evenly spaced elements: the kernel that slices, transposes, joins and pastes."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from operator import mul
from typing import Any, NamedTuple

from dalliance.kernels.batch import DType
from dalliance.kernels.expr import Expr
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import MAX_LANES, Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample, Shape


class Axis(NamedTuple):
    """A number of steps, and the elements that each moves on by in the source and the target."""

    steps: Number
    source: Number
    target: Number


def strides(extents: Sequence[Number]) -> list[Number]:
    result = [1] * len(extents)
    for axis in range(len(extents) - 1, 0, -1):
        result[axis - 1] = result[axis] * extents[axis]
    return result


def _small(stride: Number) -> int | None:
    """Return a stride if it is small enough to be written into a kernel."""
    return n.fixed(stride) if abs(stride) <= MAX_LANES else None


def row_coordinates(kernel: Kernel, ndim: int) -> list[Expr]:
    """Take the row's number apart, given the scalars `steps1` and so on."""
    coordinates, rest = [], kernel.row
    for axis in range(ndim - 1, 0, -1):
        steps = kernel.scalar(f"steps{axis}")
        coordinates.append(rest % steps)
        rest = rest // steps
    return [rest, *coordinates[::-1]][:ndim]


@functools.cache
def _kernel(
    dtypes: tuple[DType, DType], outer: int, column: Axis, lane: Axis, vectorize: bool
) -> Kernel:
    """`column` and `lane` hold what is fixed, and None for what the launch gives."""
    kernel = Kernel("strided copy", vectorize=vectorize)
    source, target = kernel.buffer("source", dtypes[0]), kernel.buffer("target", dtypes[1])
    coordinates = row_coordinates(kernel, outer)

    def index(side: str) -> Expr:
        start = kernel.scalar(f"{side}_start")
        for axis, coordinate in enumerate(coordinates):
            start = start + coordinate * kernel.scalar(f"{side}{axis}")
        stride: int | None = getattr(column, side)
        return start + kernel.column * (stride or kernel.scalar(f"{side}{outer}"))

    origin, place, lanes = index("source"), index("target"), lane.steps
    if lane.source == 1:
        values = source.load(origin, lanes)
    elif lane.source == -1:
        values = source.load(origin - (lanes - 1), lanes)[::-1]
    else:
        gap = kernel.scalar("source_lane")
        values = [source[origin + gap * k] for k in range(lanes)]
    if lane.target == 1:
        target.store(place, values)
    else:
        gap = kernel.scalar("target_lane")
        for k, value in enumerate(values):
            target[place + gap * k] = value
    return kernel


def _merged(axes: Sequence[Axis]) -> list[Axis]:
    """Drop axes of one step, and join those where one continues the other."""
    merged: list[Axis] = []
    for steps, source, target in axes:
        if steps == 1:
            continue
        if merged and merged[-1][1:] == (steps * source, steps * target):
            steps = steps * merged.pop().steps
        merged.append(Axis(steps, source, target))
    return merged


def copy_strided(
    ctx: Context,
    source: Sample,
    target: Sample,
    axes: Sequence[Axis],
    starts: tuple[Number, Number],
) -> None:
    """Launch a copy along `axes`, from these first elements of the source and of the target."""
    axes = _merged(axes) or [Axis(1, 1, 1)]
    lane = Axis(1, 1, 1)
    for place in range(len(axes) - 1, -1, -1):
        adjacent = place == len(axes) - 1 or axes[place].source == 1
        if len(axes) > 1 and adjacent and n.few(axes[place].steps):
            lane = axes.pop(place)
            break
    column = axes[-1]
    values: dict[str, Any] = {"source_lane": lane.source, "target_lane": lane.target}
    values["source_start"], values["target_start"] = starts
    for place, axis in enumerate(axes):
        values[f"steps{place}"], values[f"source{place}"], values[f"target{place}"] = axis
    kernel = _kernel(
        (source.dtype, target.dtype),
        len(axes) - 1,
        Axis(None, _small(column.source), _small(column.target)),
        Axis(n.fixed(lane.steps), _unit(lane.source), _unit(lane.target)),
        bool(column.steps > MAX_LANES),
    )
    rows = n.size_of(axis.steps for axis in axes[:-1])
    ctx.launch(kernel, rows, column.steps, source=source, target=target, **values)


def _unit(stride: Number) -> int | None:
    return n.fixed(stride) if abs(stride) == 1 else None


def copy_window(
    ctx: Context,
    source: Sample,
    target: Sample,
    shape: Shape,
    source_start: Shape = (),
    target_start: Shape = (),
) -> None:
    """Copy a window that lies inside both samples. A start that is not given is their corner."""
    source_gaps, target_gaps = strides(source.shape), strides(target.shape)
    starts = sum(map(mul, source_start, source_gaps)), sum(map(mul, target_start, target_gaps))
    copy_strided(ctx, source, target, list(map(Axis, shape, source_gaps, target_gaps)), starts)


def gathered(
    ctx: Context,
    x: Sample,
    start: Number,
    extents: Sequence[Number],
    gaps: Sequence[Number],
    layout: str,
    dtype: DType | None = None,
    index: int = 0,
) -> Sample:
    """Return the elements from `start` that lie `gaps` apart on each axis: a view, or a copy."""
    shape = tuple(extents)
    dtype = x.dtype if dtype is None else dtype
    axes = _merged(list(map(Axis, shape, gaps, strides(shape))))
    if dtype == x.dtype and len(axes) <= 1 and all(axis.source == 1 for axis in axes):
        return x.view(start * (n.size_of(shape) > 0), shape, layout)
    output = ctx.output(shape, dtype, layout, index)
    copy_strided(ctx, x, output, axes, (start, 0))
    return output


def transposed(
    ctx: Context, x: Sample, order: Sequence[int], layout: str, index: int = 0
) -> Sample:
    gaps = strides(x.shape)
    extents = [x.shape[axis] for axis in order]
    return gathered(ctx, x, 0, extents, [gaps[axis] for axis in order], layout, index=index)
