"""Erasing given regions of a tensor."""

from __future__ import annotations

import functools

from dalliance.augment.geometry.picture import channel_values
from dalliance.augment.tensors.axes import named, numbered
from dalliance.augment.tensors.strided import row_coordinates
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import (
    BOOL,
    F32,
    F64,
    I32,
    Expr,
    cast,
    clamp,
    const,
    loop,
    select,
    where,
)
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import MAX_LANES, Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Axes
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import SPARES_MASKS
from dalliance.pipeline.operators.sample import Sample

_FAR = 1e28  # outside any tensor, yet finite in float32 when multiplied by an extent


@functools.cache
def _bounds_kernel(dtypes: tuple[DType, DType], ndim: int) -> Kernel:
    """Give each region's start and stop on each of its axes, computed in float32 as in DALI."""
    kernel = Kernel("erased_regions", vectorize=False)
    buffers = kernel.buffer("anchor", dtypes[0]), kernel.buffer("shape", dtypes[1])
    is_relative = kernel.scalar("normalized_anchor"), kernel.scalar("normalized_shape")
    is_centered, bounds = kernel.scalar("centered_anchor"), []
    for axis in range(ndim):
        extent = kernel.scalar(f"extent{axis}")
        anchor, length = (
            cast(clamp(buffer[kernel.column * ndim + axis].astype(F64), -_FAR, _FAR), F32)
            * where(relative, cast(extent, F32), 1.0)
            for buffer, relative in zip(buffers, is_relative, strict=True)
        )
        anchor = where(is_centered, anchor - length / 2, anchor)
        bounds += [
            cast(clamp(cast(end, F64), 0.0, extent), I32) for end in (anchor, anchor + length)
        ]
    kernel.buffer("bounds", I32).store(kernel.column * len(bounds), bounds)
    return kernel


@functools.cache
def _erase_kernel(
    dtype: DType, axes: tuple[int, ...], channel_axis: int | None, lanes: int, is_single: bool
) -> Kernel:
    """The columns run along the last of the `axes` and all after it, `lanes` elements at a time."""
    kernel = Kernel("erase")
    bounds, fill, inner = (
        kernel.buffer("bounds", I32),
        kernel.buffer("fill", dtype),
        kernel.scalar("inner"),
    )
    coordinates = [*row_coordinates(kernel, max(axes)), kernel.column]

    def search(region: Expr, state: list[Expr]) -> list[Expr]:
        inside = const(True, BOOL)
        for place, axis in enumerate(axes):
            start, stop = bounds.load((region * len(axes) + place) * 2, 2)
            unit = inner if axis == max(axes) else 1
            inside = (
                inside & (coordinates[axis] >= start * unit) & (coordinates[axis] < stop * unit)
            )
        return [state[0] | inside]

    if is_single:  # without a loop over regions, a row's coordinates are compared only once
        (is_erased,) = search(const(0, I32), [const(False, BOOL)])
    else:
        (is_erased,) = loop(bounds.size // (2 * len(axes)), [const(False, BOOL)], search)
    if channel_axis is None or lanes > 1:
        values = fill.load(0, lanes)
    elif channel_axis < max(axes):
        values = [fill[coordinates[channel_axis]]]
    else:
        values = [fill[kernel.column // kernel.scalar("channel_stride") % fill.size]]
    index = (kernel.row * kernel.columns + kernel.column) * lanes
    pairs = zip(values, kernel.buffer("source", dtype).load(index, lanes), strict=True)
    kernel.buffer("target", dtype).store(index, [select(is_erased, *pair) for pair in pairs])
    return kernel


class Erase(Operator, kind="erase"):
    """Fill rectangular regions with a constant. What lies outside the input is ignored.

    Masks, and boxes in a list with their image, pass unchanged, as the object is only hidden.

    Args:
        anchor: Each region's first corner, one after another: (y0, x0, y1, x1, ...).
        shape: Each region's extents, in the same order. Both are rounded down to whole elements.
        fill_value: One value, or one for each channel.
        axis_names: The axes that the coordinates belong to, by default "HW". A region spans all
            of the other axes.
        axes: Instead of `axis_names`, the axes' numbers. Without a layout the default is (1, 0).
        normalized_anchor, normalized_shape: That argument is in shares of the extent, 0 to 1.
        normalized: Both are.
        centered_anchor: The anchor is the region's centre.
    """

    anchor: Arg = arg(())
    shape: Arg = arg((), min=0)
    fill_value: Arg = arg(0.0, finite=False)
    axis_names: str = ""
    axes: tuple[int, ...] = ()
    normalized_anchor: bool = False
    normalized_shape: bool = False
    normalized: bool = False
    centered_anchor: bool = False

    role_rules = SPARES_MASKS

    def run(self, ctx: Context, x: Sample) -> Sample:
        names = self.axis_names or ("HW" if x.layout and not self.axes else "")
        axes = named(names, x.layout) if names else numbered(self.axes or (1, 0), x.ndim)
        bounds, channel_axis = (
            self._bounds(ctx, [x.shape[axis] for axis in axes]),
            Axes.of(x.layout).channels,
        )
        fill, lanes, values = ctx.arg("fill_value"), 1, {}
        if fill.size == 1:
            channel_axis = None
        elif channel_axis is None or channel_axis in axes:
            raise ValueError("a fill_value for each channel needs a C axis that regions span whole")
        else:
            channel_values(fill, n.fixed(x.shape[channel_axis]))
            lanes = fill.size if channel_axis == x.ndim - 1 and fill.size <= MAX_LANES else 1
            values["channel_stride"] = n.size_of(x.shape[channel_axis + 1 :])
        last, output = max(axes), ctx.output(x.shape, x.dtype, x.layout)
        inner = n.size_of(x.shape[last + 1 :]) // lanes
        values |= {f"steps{axis}": extent for axis, extent in enumerate(x.shape)}
        values |= {"fill": ctx.tensor(list(map(n.to_float, fill.flat)), x.dtype), "bounds": bounds}
        kernel = _erase_kernel(
            x.dtype, tuple(axes), channel_axis, lanes, bool(bounds.shape[0] == 1)
        )
        rows, columns = n.size_of(x.shape[:last]), x.shape[last] * inner
        ctx.launch(kernel, rows, columns, source=x, target=output, inner=inner, **values)
        return output

    def _bounds(self, ctx: Context, extents: list[Number]) -> Sample:
        """Return the regions' starts and stops, of shape (regions, axes, 2)."""
        anchor, shape, ndim = ctx.arg_sample("anchor"), ctx.arg_sample("shape"), len(extents)
        if (anchor.size != shape.size) | (anchor.size % ndim != 0):
            raise ValueError(
                f"anchor and shape must both have {ndim} values for each region, but their "
                f"shapes are {anchor.shape} and {shape.shape}"
            )
        bounds = ctx.empty((anchor.size // ndim, ndim, 2), I32)
        ctx.launch(
            _bounds_kernel((anchor.dtype, shape.dtype), ndim),
            1,
            bounds.shape[0],
            anchor=anchor,
            shape=shape,
            bounds=bounds,
            normalized_anchor=self.normalized or self.normalized_anchor,
            normalized_shape=self.normalized or self.normalized_shape,
            centered_anchor=self.centered_anchor,
            **{f"extent{place}": extent for place, extent in enumerate(extents)},
        )
        return bounds
