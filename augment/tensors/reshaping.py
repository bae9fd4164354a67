"""Operators that give the same elements another shape or order of axes."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

from dalliance.augment.geometry.base import Affine, Geometric, followers
from dalliance.augment.geometry.boxes import follow_picture, swaps_sides, to_corners
from dalliance.augment.geometry.keypoints import moved_keypoints
from dalliance.augment.tensors.axes import (
    at_most_one,
    axes_argument,
    check_layout,
    chosen,
    numbered,
    shape_argument,
    vector_argument,
    without,
)
from dalliance.augment.tensors.strided import gathered, transposed
from dalliance.kernels.batch import DType, checked_size
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import implied_layout
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import (
    Boxes,
    Instances,
    Keypoints,
    Labels,
    Mask,
    Rule,
    Rules,
)
from dalliance.pipeline.operators.sample import Sample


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
    role_rules = Rules(Rule.SELECTED)

    def validate(self) -> None:
        at_most_one(self, "shape", "rel_shape")
        at_most_one(self, "shape", "src_dims")
        own = set(self.given) - {"name", "device"}
        if all(self.given[name] is None for name in own):
            raise ValueError(f"give one of {', '.join(sorted(own))}")

    def run(self, ctx: Context, x: Sample) -> Sample:
        extents = self._completed(x, self._requested(ctx, x), x.dtype)
        return x.reshape(extents, self._layout(x, len(extents)))

    def _layout(self, x: Sample, ndim: int) -> str:
        if self.layout is None:
            return x.layout if ndim == x.ndim else ""
        return check_layout(self.layout, ndim)

    def _requested(self, ctx: Context, x: Sample) -> list[Number]:
        """Return the new extents, with -1 where one is to be inferred."""
        if self.shape is not None:
            return list(shape_argument(ctx, "shape"))
        extents = list(x.shape)
        if self.src_dims is not None:
            if not all(-1 <= axis < x.ndim for axis in self.src_dims):
                raise ValueError(f"src_dims must be from -1 to {x.ndim - 1}, not {self.src_dims}")
            extents = [[*extents, 1][axis] for axis in self.src_dims]
        factors = vector_argument(ctx, "rel_shape")
        if factors is None:
            return extents
        miscounted = self.src_dims is not None and len(factors) != len(extents)
        if miscounted or any(factor >= 0 for factor in factors[len(extents) :]):
            raise ValueError(f"rel_shape has {len(factors)} values for {len(extents)} axes")
        for factor, extent in zip(factors, [*extents, *[1] * len(factors)], strict=False):
            if factor * extent > 2**31:
                raise ValueError(f"rel_shape {factor} times the extent {extent} is too large")
        return [
            n.where(factor < 0, -1, n.to_int(factor * extent + 0.5))
            for factor, extent in zip(factors, [*extents, *[1] * len(factors)], strict=False)
        ]

    def _completed(self, x: Sample, wanted: list[Number], dtype: DType) -> list[Number]:
        """Infer the open extent, and check that the bytes stay the same."""
        extents, nbytes = wanted, x.size * x.dtype.itemsize
        if open_count := sum(extent < 0 for extent in wanted):
            if open_count > 1:
                raise ValueError("only one extent may be -1")
            rest = nbytes // n.maximum(n.size_of(map(abs, wanted)) * dtype.itemsize, 1)
            extents = [n.where(extent < 0, rest, extent) for extent in wanted]
        if n.size_of(extents) * dtype.itemsize != nbytes:
            checked_size([n.current(extent) for extent in extents])
            types = ("", "") if dtype == x.dtype else (f" of {x.dtype}", f" of {dtype}")
            raise ValueError(
                f"a sample of shape {x.shape}{types[0]} does not fit the shape "
                f"{tuple(wanted)}{types[1]}"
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

    role_rules = Rules(Rule.DROPPED, mask=Rule.KEPT)

    def run(self, ctx: Context, x: Sample) -> Sample:
        dtype = x.dtype if self.dtype is None else self.dtype
        if dtype.kind == "b" and x.dtype != dtype:
            raise TypeError("not every byte is a boolean; use x != 0, or fn.cast")
        extents = self._requested(ctx, x)
        if dtype.itemsize != x.dtype.itemsize and self.shape is None and self.rel_shape is None:
            last = extents[-1] if extents else 1
            extents = [*extents[:-1], -(-last * x.dtype.itemsize // dtype.itemsize)]
        extents = self._completed(x, extents, dtype)
        if x.address % dtype.itemsize:  # a GPU cannot read an unaligned element
            x = _aligned(ctx, x)
        return x.view(0, extents, self._layout(x, len(extents)), dtype)


def _aligned(ctx: Context, x: Sample) -> Sample:
    copy = ctx.empty(x.shape, x.dtype, x.layout)
    ctx.launch(copy_kernel(x.dtype), 1, x.size, source=x, target=copy)
    return copy


class ExpandDims(Operator, kind="expand_dims"):
    """Add axes of extent 1. Nothing is copied.

    Args:
        axes: The places of the new axes in the output.
        new_axis_names: A letter for each new axis. Without them the layout is dropped.
    """

    axes: tuple[int, ...]
    new_axis_names: str | None = ""

    role_rules = Rules(Rule.SELECTED)

    def validate(self) -> None:
        check_layout(self.new_axis_names or "", len(self.axes), "new_axis_names")

    def run(self, ctx: Context, x: Sample) -> Sample:
        if self.new_axis_names and x.ndim and not x.layout:
            raise ValueError("new_axis_names needs an input that has a layout")
        axes = numbered(self.axes, x.ndim + len(self.axes))
        extents, names = list(x.shape), list(x.layout)
        for axis in sorted(axes):
            extents.insert(axis, 1)
            names.insert(axis, (self.new_axis_names or "")[axes.index(axis) :][:1])
        return x.reshape(extents, "".join(names) if all(names) else "")


class Squeeze(Operator, kind="squeeze"):
    """Remove axes of extent 1. Nothing is copied.

    Args:
        axes: The axes to remove, by number.
        axis_names: The same, by name. Give this or `axes`.
    """

    axes: Arg = arg(None, integer=True)
    axis_names: str | None = None

    role_rules = Rules(Rule.SELECTED)

    def validate(self) -> None:
        if (self.axes is None) == (self.axis_names is None):
            raise ValueError("give either axes or axis_names")

    def run(self, ctx: Context, x: Sample) -> Sample:
        axes = chosen(x, axes_argument(ctx), self.axis_names)
        extents = [extent for axis, extent in enumerate(x.shape) if axis not in axes]
        view = x.reshape(extents, without(x.layout, axes))
        if view.size != x.size:
            raise ValueError(f"the axes {axes} must have extent 1, but a sample is {x.shape}")
        return view


def _transposed_boxes(ctx: Context, boxes: Sample, perm: Sequence[int]) -> Sample:
    """Follow a picture whose axes are reordered."""
    count, _ = to_corners(ctx, boxes, boxes.role).shape
    if swaps_sides(perm):  # each pair of numbers is read backwards
        boxes = gathered(ctx, boxes, 1, (2 * count, 2), (2, -1), "", index=-1)
    return boxes.reshape((count, 4))


class Transpose(Operator, kind="transpose"):
    """Reorder the axes. Given `[image, mask, boxes, labels]`, boxes and keypoints follow the image.

    Args:
        perm: For each axis of the output, the input's axis: (2, 0, 1) makes HWC into CHW. By
            default the axes are reversed.
        transpose_layout: Reorder the layout's letters too.
        output_layout: The output's layout, whatever the input's is.
    """

    perm: tuple[int, ...] | None = None
    transpose_layout: bool = True
    output_layout: str | None = None

    role_rules = Rules(Rule.SELECTED)

    def validate(self) -> None:
        if self.perm is not None:
            numbered(self.perm, len(self.perm), "perm")

    @classmethod
    def input_parameters(cls) -> list[inspect.Parameter]:
        return Geometric.input_parameters()

    def connect_group(self, identity: Identity, groups: list[list[DataNode]]) -> Any:
        step = self.connect(identity, *(group[0] for group in groups)).step
        return [DataNode(step, index) for index in range(len(groups))]

    def role_source(self, index: int, output: Sample, inputs: Sequence[Sample]) -> Sample | None:
        return inputs[index]

    def run(self, ctx: Context, *inputs: Sample) -> list[Sample]:
        moved = self._followed(ctx, inputs) if ctx.in_list else {}
        return [
            moved[index]
            if index in moved and not isinstance(x.role, Mask)
            else self._reordered(ctx, moved.get(index, x), index)
            for index, x in enumerate(inputs)
        ]

    def _followed(self, ctx: Context, inputs: Sequence[Sample]) -> dict[int, Sample]:
        """Move a picture's boxes and keypoints, and drop the boxes that lie outside it."""
        moved: dict[int, Sample] = {}
        if all(isinstance(x.role, Boxes | Labels) for x in inputs):
            return moved
        for leader, places in followers(inputs).items():
            x, members = inputs[leader], {at: inputs[at] for at in places}
            kinds = {type(member.role) for member in members.values()}
            if kinds & {Boxes, Keypoints}:
                layout = "CHW" if isinstance(x.role, Instances) else implied_layout(x)
                if x.ndim - ("C" in layout) == 2:
                    height, width = (e for a, e in enumerate(x.shape) if a != layout.find("C"))
                    swaps = swaps_sides(self.perm or (1, 0))
                    sizes = (width, height, *((height, width) if swaps else (width, height)))
                    maps = [Affine(0, 1, 0, 1, 0, 0) if swaps else Affine()]
                    if Boxes in kinds:
                        moved |= follow_picture(ctx, members, maps, sizes, crops=False)
                    for at in (at for at in places if isinstance(inputs[at].role, Keypoints)):
                        moved[at] = moved_keypoints(ctx, moved.get(at, inputs[at]), maps, sizes)
                elif Keypoints in kinds:
                    raise ValueError(
                        f"keypoints can follow only a picture that is HWC, CHW or HW, not {x.shape}"
                    )
        return moved

    def _reordered(self, ctx: Context, x: Sample, index: int) -> Sample:
        if isinstance(x.role, Boxes | Labels) and ctx.in_list:
            return (
                _transposed_boxes(ctx, x, self.perm or (1, 0)) if isinstance(x.role, Boxes) else x
            )
        if isinstance(x.role, Instances) and ctx.in_list:
            swaps = swaps_sides(self.perm or (1, 0))
            return transposed(ctx, x, (0, 2, 1) if swaps else (0, 1, 2), x.layout, index)
        order = range(x.ndim)[::-1] if self.perm is None else self.perm
        layout, wanted = x.layout, self.output_layout or ""
        if isinstance(x.role, Mask) and x.ndim == 2 and ctx.in_list:
            order, wanted = (1, 0) if swaps_sides(order) else (0, 1), wanted.replace("C", "")
        if len(order) != x.ndim:
            raise ValueError(f"perm has {len(order)} axes, but a sample is {x.shape}")
        if wanted:
            layout = check_layout(wanted, x.ndim, "output_layout")
        elif layout and self.transpose_layout:
            layout = "".join(layout[axis] for axis in order)
        return transposed(ctx, x, order, layout, index)
