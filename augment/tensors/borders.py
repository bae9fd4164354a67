"""Copies a window that may pass a tensor's edges."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from dalliance.augment.tensors.strided import copy_window, row_coordinates
from dalliance.kernels.batch import Array, DType
from dalliance.kernels.expr import BOOL, I32, Expr, clamp, const, maximum, minimum, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import MAX_LANES, Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

OutOfBounds: TypeAlias = Literal[
    "error", "trim_to_shape", "pad", "constant", "const", "clamp", "edge",
    "reflect", "reflect_1001", "reflect_101", "wrap",
]  # fmt: skip
_SYNONYMS = {"constant": "pad", "const": "pad", "edge": "clamp", "reflect_1001": "reflect"}


def main_name(policy: OutOfBounds) -> str:
    """Return one name for each policy that DALI has several names for."""
    return _SYNONYMS.get(policy, policy)


def _wrapped(place: Expr, period: Expr) -> Expr:
    rest = place % period
    return where(rest < 0, rest + period, rest)


def _bordered(policy: str, place: Expr, size: Expr) -> Expr:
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
        index = index * size + _bordered(policy, place, size)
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


@functools.cache
def _fill_kernel(dtype: DType) -> Kernel:
    kernel = Kernel("constant border")
    kernel.buffer("target", dtype)[kernel.column] = kernel.buffer("fill", dtype)[0]
    return kernel


def copy_over_fill(
    ctx: Context, x: Sample, output: Sample, starts: Sequence[Number], fill: Sample
) -> None:
    """Set the output to the first element of `fill`, and copy what lies inside over it.

    For a volume, these two plain passes are faster than one that clamps every coordinate.
    """
    ctx.launch(_fill_kernel(output.dtype), 1, output.size, fill=fill, target=output)
    firsts = tuple(n.maximum(start, 0) for start in starts)
    places = tuple(n.maximum(-start, 0) for start in starts)
    shape = tuple(
        n.maximum(n.minimum(size - first, extent - place), 0)
        for size, first, extent, place in zip(x.shape, firsts, output.shape, places, strict=True)
    )
    if n.size_of(shape) > 0:
        copy_window(ctx, x, output, shape, firsts, places)


def copy_with_border(
    ctx: Context, x: Sample, output: Sample, starts: Sequence[Number], policy: str, fill: Array
) -> None:
    """Launch the copy. `fill` is in the output's type: one value, or one for each channel."""
    if policy == "pad" and x.ndim > 3 and len(fill) == 1:
        copy_over_fill(ctx, x, output, starts, ctx.constant(fill))
        return
    ndim, lanes = x.ndim, 1
    if ndim > 1 and (starts[-1] == 0) & (output.shape[-1] == x.shape[-1]) and n.few(x.shape[-1]):
        ndim, lanes = ndim - 1, n.fixed(x.shape[-1])
    is_empty = bool(x.size == 0)
    if is_empty and policy != "pad" and output.size > 0:
        raise ValueError(f"a sample is empty, so the policy {policy!r} has nothing to repeat")
    values = {"empty": is_empty, "fill": ctx.constant(fill), "target": output}
    for axis in range(ndim):
        values[f"start{axis}"], values[f"size{axis}"] = starts[axis], x.shape[axis]
        values[f"steps{axis}"] = output.shape[axis]
    # The kernel reads before it selects, so a pixel stands in for an empty sample.
    source = ctx.constant(np.zeros(MAX_LANES, x.dtype)) if is_empty else x
    fill_axis = output.layout.find("C") % output.ndim if len(fill) > 1 else None
    kernel = _kernel((x.dtype, output.dtype), ndim, lanes, policy, fill_axis)
    *rows, columns = output.shape[:ndim]
    ctx.launch(kernel, n.size_of(rows), columns, source=source, **values)
