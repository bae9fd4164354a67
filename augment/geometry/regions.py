"""Writes rectangular regions of tensors of any rank: a copy of another tensor, or a constant."""

import functools
from collections.abc import Sequence
from typing import Any

from dalliance.kernels.batch import Array, Batch, DType, Extent, product, same_extents
from dalliance.kernels.expr import F64, Expr
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.operators.context import Context

_MAX_PIXEL = 4  # channels that are stored together


def _row_start(kernel: Kernel, outer: int) -> Expr:
    start, rest = kernel.scalar("origin"), kernel.row
    for axis in reversed(range(outer)):
        extent = kernel.scalar(f"extent{axis}")
        start, rest = start + rest % extent * kernel.scalar(f"stride{axis}"), rest // extent
    return start


@functools.cache
def _copy_kernel(dtype: DType, outer: int) -> Kernel:
    kernel = Kernel("copy_region")
    value = kernel.buffer("source", dtype)[kernel.row * kernel.columns + kernel.column]
    kernel.buffer("target", dtype)[_row_start(kernel, outer) + kernel.column] = value
    return kernel


@functools.cache
def _fill_kernel(dtype: DType, outer: int, count: int) -> Kernel:
    kernel = Kernel("fill_region")
    values = [kernel.scalar(f"value{channel}", F64) for channel in range(count)]
    kernel.buffer("target", dtype).store(_row_start(kernel, outer) + kernel.column * count, values)
    return kernel


def _grid(
    target: Batch, start: Sequence[Extent], shape: Sequence[Extent]
) -> tuple[int, Extent, Extent, dict[str, Any]]:
    """Return how many axes make the rows, the rows, the columns, and the kernel's arguments."""
    outer = max(target.ndim - 1, 0)
    while outer and same_extents(shape[outer:], target.extents[outer:]):
        outer -= 1
    values: dict[str, Any] = {"target": target}
    origin, stride = 0, 1
    for axis in reversed(range(target.ndim)):
        values[f"extent{axis}"], values[f"stride{axis}"] = shape[axis], stride
        origin, stride = origin + start[axis] * stride, stride * target.extents[axis]
    return outer, product(shape[:outer]), product(shape[outer:]), values | {"origin": origin}


def copy_region(ctx: Context, target: Batch, start: Sequence[Extent], source: Batch) -> None:
    """Copy `source` to the place `start` of `target`, where it must fit."""
    outer, rows, columns, values = _grid(target, start, source.extents)
    ctx.launch(_copy_kernel(target.dtype, outer), rows, columns, source=source, **values)


def fill_region(
    ctx: Context,
    target: Batch,
    start: Sequence[Extent],
    shape: Sequence[Extent],
    fill: Array,
    axis: int = -1,
) -> None:
    """Set a region that lies inside `target`.

    `fill` has a row for each sample, or one for all. A row is one value, or one for each channel
    along `axis`, which the region then spans.
    """
    count, axis = fill.shape[1], axis % max(target.ndim, 1)
    if count > 1 and (axis < target.ndim - 1 or count > _MAX_PIXEL):
        plane = [*shape[:axis], 1, *shape[axis + 1 :]]
        for channel in range(count):
            corner = [*start[:axis], channel, *start[axis + 1 :]]
            fill_region(ctx, target, corner, plane, fill[:, channel : channel + 1])
        return
    outer, rows, columns, values = _grid(target, start, shape)
    values |= {f"value{channel}": fill[:, channel] for channel in range(count)}
    ctx.launch(_fill_kernel(target.dtype, outer, count), rows, columns // count, **values)
