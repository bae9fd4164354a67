"""Picks the listed places along one axis, for `node[[2, 0]]`."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from dalliance.kernels.batch import DType
from dalliance.kernels.expr import I32, Expr, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import MAX_LANES
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample


@functools.cache
def _channel_kernel(dtype: DType, channels: int, indices: tuple[int, ...]) -> Kernel:
    """A column is a pixel, whose channels are reordered in registers."""
    kernel = Kernel("take channels")
    values = kernel.buffer("source", dtype).load(kernel.column * channels, channels)
    picked = [values[index] for index in indices]
    kernel.buffer("target", dtype).store(kernel.column * len(indices), picked)
    return kernel


def _source_part(kernel: Kernel, part: Expr) -> Expr:
    """Number the parts that follow the axis through the whole sample, and map one to its source."""
    count, extent = kernel.scalar("count"), kernel.scalar("extent")
    index = kernel.buffer("indices", I32)[part % count]
    return part // count * extent + where(index < 0, index + extent, index)


@functools.cache
def _take_kernel(dtype: DType, lanes: int | None) -> Kernel:
    """A part of a few lanes is a column, and a longer one is a row."""
    kernel = Kernel("take")
    source, target = kernel.buffer("source", dtype), kernel.buffer("target", dtype)
    if lanes:
        values = source.load(_source_part(kernel, kernel.column) * lanes, lanes)
        target.store(kernel.column * lanes, values)
    else:
        inner = kernel.scalar("inner")
        value = source[_source_part(kernel, kernel.row) * inner + kernel.column]
        target[kernel.row * inner + kernel.column] = value
    return kernel


def taken(ctx: Context, x: Sample, axis: int, indices: Sequence[int]) -> Sample:
    """Return `np.take(x, indices, axis)`. The caller has checked the indices."""
    before, extent, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    output = ctx.output((*before, len(indices), *after), x.dtype, x.layout)
    if not indices:
        return output
    outer, inner, buffers = n.size_of(before), n.size_of(after), {"source": x, "target": output}
    if not after and len(indices) <= MAX_LANES and (channels := n.few(extent)):
        ctx.launch(_channel_kernel(x.dtype, channels, tuple(indices)), 1, outer, **buffers)
        return output
    parts, lanes = outer * len(indices), n.few(inner)
    table = ctx.constant(np.array(indices, I32))
    values = {"indices": table, "count": len(indices), "extent": extent, "inner": inner}
    rows, columns = (1, parts) if lanes else (parts, inner)
    ctx.launch(_take_kernel(x.dtype, lanes), rows, columns, **buffers, **values)
    return output
