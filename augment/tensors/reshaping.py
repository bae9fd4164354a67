"""Operators that give the same elements another shape or order of axes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dalliance.augment.geometry.boxes import swaps_sides, transposed_boxes
from dalliance.augment.tensors.axes import (
    at_most_one,
    check_layout,
    chosen,
    first_failure,
    kept_role,
    numbered,
    shape_argument,
    shape_at,
    vector_argument,
    without,
)
from dalliance.augment.tensors.strided import transposed
from dalliance.kernels.batch import Batch, DType, Extent, as_extent, checked_size, largest, smallest
from dalliance.kernels.copy import copy_kernel
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Boxes, Labels, Mask


def _view(x: Batch, extents: Sequence[Extent], layout: str) -> Batch:
    view = x.reshape(extents, layout)
    view.role = kept_role(x, view.extents)
    return view


class Reshape(Operator, kind="reshape"):
    """Give the same elements another shape or layout. Nothing is copied.

    Args:
        shape: The new shape. One extent may be -1, and takes what is left.
        rel_shape: The new shape as multiples of the input's extents. One may be -1.
        src_dims: For each new axis, the input's axis whose extent it takes, or -1 for the extent
            1. `rel_shape` then multiplies these. The elements are not reordered.
        layout: The new layout. By default it is kept if the number of axes stays the same.
    """

    shape: Arg = arg(None, min=-1, max=2**31, integer=True)
    rel_shape: Arg = None
    src_dims: tuple[int, ...] | None = None
    layout: str | None = None

    positional = ("shape",)

    def validate(self) -> None:
        at_most_one(self, "shape", "rel_shape")
        at_most_one(self, "shape", "src_dims")
        own = set(self.given) - {"name", "device"}
        if all(self.given[name] is None for name in own):
            raise ValueError(f"give one of {', '.join(sorted(own))}")

    def run(self, ctx: Context, x: Batch) -> Batch:
        extents = self._completed(x, self._requested(ctx, x), x.dtype)
        return _view(x, extents, self._layout(x, len(extents)))

    def _layout(self, x: Batch, ndim: int) -> str:
        if self.layout is None:
            return x.layout if ndim == x.ndim else ""
        return check_layout(self.layout, ndim)

    def _requested(self, ctx: Context, x: Batch) -> list[Extent]:
        """Return the new extents, with -1 where one is to be inferred."""
        if self.shape is not None:
            return list(shape_argument(ctx, "shape"))
        extents = list(x.extents)
        if self.src_dims is not None:
            if not all(-1 <= axis < x.ndim for axis in self.src_dims):
                raise ValueError(f"src_dims must be from -1 to {x.ndim - 1}, not {self.src_dims}")
            extents = [[*extents, 1][axis] for axis in self.src_dims]
        factors = vector_argument(ctx, "rel_shape")
        if factors is None:
            return extents
        miscounted = self.src_dims is not None and len(factors) != len(extents)
        if miscounted or (factors[len(extents) :] >= 0).any():
            raise ValueError(f"rel_shape has {len(factors)} values for {len(extents)} axes")
        return [
            as_extent(np.where(factor < 0, -1, np.floor(np.minimum(factor * extent, 2**31) + 0.5)))
            for factor, extent in zip(
                factors.astype(np.float64), [*extents, *[1] * len(factors)], strict=False
            )
        ]

    def _completed(self, x: Batch, wanted: list[Extent], dtype: DType) -> list[Extent]:
        """Infer the open extent, and check that the bytes stay the same."""
        extents, nbytes = wanted, x.sizes * x.dtype.itemsize
        if any(smallest(extent) < 0 for extent in wanted):
            if largest(sum((extent < 0) * 1 for extent in wanted)) > 1:
                raise ValueError("only one extent may be -1")
            known = checked_size([abs(extent) for extent in wanted]) * dtype.itemsize
            rest = nbytes // np.maximum(known, 1)
            extents = [as_extent(np.where(extent < 0, rest, extent)) for extent in wanted]
        if (at := first_failure(checked_size(extents) * dtype.itemsize != nbytes)) is not None:
            types = ("", "") if dtype == x.dtype else (f" of {x.dtype}", f" of {dtype}")
            raise ValueError(
                f"a sample of shape {x.shape(at)}{types[0]} does not fit the shape "
                f"{shape_at(wanted, at)}{types[1]}"
            )
        return extents


class Reinterpret(Reshape, kind="reinterpret"):
    """Read the same bytes as another type, and perhaps in another shape. Values are not converted.

    Args:
        dtype: The new type. Unless a shape is given, the last axis takes up the change in width.
        shape: As in `reshape`.
        rel_shape: As in `reshape`.
        src_dims: As in `reshape`.
        layout: As in `reshape`.
    """

    dtype: DTypeArg = None

    def run(self, ctx: Context, x: Batch) -> Batch:
        dtype = x.dtype if self.dtype is None else self.dtype
        if dtype.kind == "b" and x.dtype != dtype:
            raise TypeError("not every byte is a boolean; use x != 0, or fn.cast")
        extents = self._requested(ctx, x)
        if dtype.itemsize != x.dtype.itemsize and self.shape is None and self.rel_shape is None:
            last = extents[-1] if extents else 1
            extents = [*extents[:-1], -(-last * x.dtype.itemsize // dtype.itemsize)]
        extents = self._completed(x, extents, dtype)
        if (x.addresses % dtype.itemsize).any():  # a GPU cannot read an unaligned element
            x = _aligned(ctx, x)
        shape, layout = tuple(map(as_extent, extents)), self._layout(x, len(extents))
        return Batch(x.addresses, shape, dtype, x.owners, layout, x.device)


def _aligned(ctx: Context, x: Batch) -> Batch:
    copy = ctx.empty(x.extents, x.dtype, x.layout)
    ctx.launch(copy_kernel(x.dtype), 1, x.sizes, source=x, target=copy)
    return copy


class ExpandDims(Operator, kind="expand_dims"):
    """Add axes of extent 1. Nothing is copied.

    Args:
        axes: The places of the new axes in the output.
        new_axis_names: A letter for each new axis. Without them the layout is dropped.
    """

    axes: tuple[int, ...]
    new_axis_names: str | None = ""

    def validate(self) -> None:
        check_layout(self.new_axis_names or "", len(self.axes), "new_axis_names")

    def run(self, ctx: Context, x: Batch) -> Batch:
        if self.new_axis_names and x.ndim and not x.layout:
            raise ValueError("new_axis_names needs an input that has a layout")
        axes = numbered(self.axes, x.ndim + len(self.axes))
        extents, names = list(x.extents), list(x.layout)
        for axis in sorted(axes):
            extents.insert(axis, 1)
            names.insert(axis, (self.new_axis_names or "")[axes.index(axis) :][:1])
        return _view(x, extents, "".join(names) if all(names) else "")


class Squeeze(Operator, kind="squeeze"):
    """Remove axes of extent 1. Nothing is copied.

    Args:
        axes: The axes to remove, by number.
        axis_names: The same, by name. Give this or `axes`.
    """

    axes: tuple[int, ...] | None = None
    axis_names: str | None = None

    def validate(self) -> None:
        if (self.axes is None) == (self.axis_names is None):
            raise ValueError("give either axes or axis_names")

    def run(self, ctx: Context, x: Batch) -> Batch:
        axes = chosen(x, self.axes, self.axis_names)
        extents = [extent for axis, extent in enumerate(x.extents) if axis not in axes]
        view = _view(x, extents, without(x.layout, axes))
        if (at := first_failure(view.sizes != x.sizes)) is not None:
            raise ValueError(f"the axes {axes} must have extent 1, but a sample is {x.shape(at)}")
        return view


class Transpose(Operator, kind="transpose"):
    """Reorder the axes. Given `[image, mask, boxes, labels]`, the boxes follow the image.

    Args:
        perm: For each axis of the output, the input's axis: (2, 0, 1) makes HWC into CHW. By
            default the axes are reversed.
        transpose_layout: Reorder the layout's letters too.
        output_layout: The output's layout, whatever the input's is.
    """

    perm: tuple[int, ...] | None = None
    transpose_layout: bool = True
    output_layout: str | None = None

    def validate(self) -> None:
        if self.perm is not None:
            numbered(self.perm, len(self.perm), "perm")

    def run(self, ctx: Context, x: Batch) -> Batch:
        if isinstance(x.role, Boxes | Labels) and ctx.step.identity.listed:
            is_boxes = isinstance(x.role, Boxes)
            return transposed_boxes(ctx.read(x), self.perm or (1, 0)) if is_boxes else x
        order = range(x.ndim)[::-1] if self.perm is None else self.perm
        layout, wanted = x.layout, self.output_layout or ""
        if isinstance(x.role, Mask) and x.ndim == 2 and ctx.step.identity.listed:
            order, wanted = (1, 0) if swaps_sides(order) else (0, 1), wanted.replace("C", "")
        if len(order) != x.ndim:
            raise ValueError(f"perm has {len(order)} axes, but a sample is {x.shape(0)}")
        if wanted:
            layout = check_layout(wanted, x.ndim, "output_layout")
        elif layout and self.transpose_layout:
            layout = "".join(layout[axis] for axis in order)
        return transposed(ctx, x, order, layout)
