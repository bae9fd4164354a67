"""Copies a window that may pass a tensor's edges."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dalliance.augment.tensors.strided import few, row_coordinates
from dalliance.kernels.batch import Array, Batch, DType, Extent, product, smallest
from dalliance.kernels.expr import BOOL, I32, Expr, clamp, const, maximum, minimum, where
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import MAX_LANES


def _wrapped(place: Expr, period: Expr) -> Expr:
    rest = place % period
    return where(rest < 0, rest + period, rest)


def _inside(policy: str, place: Expr, size: Expr) -> Expr:
    """Map a coordinate to one within the tensor."""
    if policy == "wrap":
        return _wrapped(place, size)
    if policy == "reflect":
        place = _wrapped(place, 2 * size)
        return minimum(place, 2 * size - 1 - place)
    if policy == "reflect_101":
        place = _wrapped(place, maximum(2 * size - 2, 1))
        return minimum(place, 2 * size - 2 - place)
    return clamp(place, 0, maximum(size - 1, 0))


@functools.cache
def _kernel(
    dtypes: tuple[DType, DType], ndim: int, lanes: int, policy: str, fill_axis: int | None
) -> Kernel:
    """The last of the `ndim` axes runs along the columns. Pixels of `lanes` elements stay whole."""
    kernel = Kernel(f"slice with {policy}")
    coordinates = [*row_coordinates(kernel, ndim - 1), kernel.column]
    index, inside = const(0, I32), const(True, BOOL)
    for axis, coordinate in enumerate(coordinates):
        place, size = coordinate + kernel.scalar(f"start{axis}"), kernel.scalar(f"size{axis}")
        index = index * size + _inside(policy, place, size)
        inside = inside & (place >= 0) & (place < size)
    source = kernel.buffer("source", dtypes[0])
    if policy == "pad":
        index = where(kernel.scalar("empty") != 0, 0, index)
    values = [value.astype(dtypes[1]) for value in source.load(index * lanes, lanes)]
    if policy == "pad":
        fill = kernel.buffer("fill", dtypes[1])
        for lane in range(lanes):
            channel = 0 if fill_axis is None else [*coordinates, const(lane, I32)][fill_axis]
            values[lane] = where(inside, values[lane], fill[channel])
    target = kernel.buffer("target", dtypes[1])
    target.store((kernel.row * kernel.columns + kernel.column) * lanes, values)
    return kernel


def copy_with_border(
    ctx: Context, x: Batch, output: Batch, starts: Sequence[Extent], policy: str, fill: Array
) -> None:
    """Queue the copy. `fill` is in the output's type: one value, or one for each channel."""
    ndim, lanes, last = x.ndim, 1, x.extents[-1]
    if ndim > 1 and few(last) and few(starts[-1]) == 0 and few(output.extents[-1]) == last:
        ndim, lanes = ndim - 1, last
    values = {"empty": x.sizes == 0, "fill": ctx.constant(fill[None]), "target": output}
    for axis in range(ndim):
        values[f"start{axis}"], values[f"size{axis}"] = starts[axis], x.extents[axis]
        values[f"steps{axis}"] = output.extents[axis]
    if smallest(x.sizes) == 0:
        if policy != "pad" and np.any((x.sizes == 0) & (output.sizes > 0)):
            raise ValueError(f"a sample is empty, so the policy {policy!r} has nothing to repeat")
        x = _readable(ctx, x)
    fill_axis = output.layout.find("C") % output.ndim if len(fill) > 1 else None
    kernel = _kernel((x.dtype, output.dtype), ndim, lanes, policy, fill_axis)
    *rows, columns = output.extents[:ndim]
    ctx.launch(kernel, product(rows), columns, source=x, **values)


def _readable(ctx: Context, x: Batch) -> Batch:
    """Stand a pixel in for each empty sample, since the kernel reads before it selects."""
    x, spare = ctx.place(x), ctx.place(ctx.constant(np.zeros((1, MAX_LANES), x.dtype)))
    empty = x.sizes == 0
    addresses = np.where(empty, spare.addresses, x.addresses)
    extents = (x.sizes + empty * MAX_LANES,)
    return replace(x, addresses=addresses, extents=extents, owners=x.owners + spare.owners)
