"""Operators that join several tensors into one."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from dalliance.augment.tensors.axes import (
    at_most_one,
    check_letter,
    named,
    numbered,
)
from dalliance.augment.tensors.constants import as_constant
from dalliance.augment.tensors.strided import Axis, copy_strided
from dalliance.kernels.batch import DType
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import MAX_LANES
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Mask, Rule, Rules
from dalliance.pipeline.operators.sample import Sample

_MAX_INTERLEAVED = 8  # elements; wider rows are copied input by input


@functools.cache
def _interleave_kernel(dtype: DType, widths: tuple[int, ...], vectorize: bool) -> Kernel:
    kernel = Kernel("interleave", vectorize=vectorize)
    values = [
        value
        for place, width in enumerate(widths)
        for value in kernel.buffer(f"x{place}", dtype).load(kernel.column * width, width)
    ]
    kernel.buffer("output", dtype).store(kernel.column * len(values), values)
    return kernel


def _common_layout(inputs: Sequence[Sample]) -> str:
    """Check that the inputs are alike, and return their layout."""
    if not inputs:
        raise ValueError("give at least one input")
    kinds = {f"{each.ndim}-D {each.dtype}" for each in inputs}
    layouts = {each.layout for each in inputs} - {""}
    if len(kinds) > 1 or len(layouts) > 1:
        raise ValueError(
            "the inputs must agree in dtype, number of axes and layout, but they are "
            + " and ".join(sorted(kinds if len(kinds) > 1 else layouts))
        )
    return "".join(layouts)


def _check_shapes(inputs: Sequence[Sample], free: int | None) -> None:
    first = inputs[0]
    for other in inputs[1:]:
        for axis, (a, b) in enumerate(zip(first.shape, other.shape, strict=True)):
            if axis != free and a != b:
                raise ValueError(
                    f"the shapes {first.shape} and {other.shape} differ on axis {axis}"
                )


def _joined(ctx: Context, inputs: Sequence[Sample], axis: int, layout: str) -> Sample:
    extents = list(inputs[0].shape)
    extents[axis] = sum(each.shape[axis] for each in inputs)
    output = ctx.output(extents, inputs[0].dtype, layout)
    rows, widths = n.size_of(extents[:axis]), [n.size_of(each.shape[axis:]) for each in inputs]
    start, total = 0, sum(widths)
    if rows == 1:  # no guard looks at a width, so ragged inputs share one variant
        for x, width in zip(inputs, widths, strict=True):
            ctx.launch(copy_kernel(x.dtype), 1, width, source=x, target=output.view(start, [width]))
            start = start + width
        return output
    if total <= _MAX_INTERLEAVED and all(map(n.few, widths)):
        kernel = _interleave_kernel(
            output.dtype, tuple(map(n.fixed, widths)), bool(rows > MAX_LANES)
        )
        ctx.launch(kernel, 1, rows, output=output, **{f"x{k}": x for k, x in enumerate(inputs)})
        return output
    for x, width in zip(inputs, widths, strict=True):
        copy_strided(ctx, x, output, [Axis(rows, width, total), Axis(width, 1, 1)], (0, start))
        start = start + width
    return output


class _Join(Operator):
    role_rules = Rules(Rule.SELECTED)

    def prepare_call(
        self, inputs: tuple[Any, ...], batch_size: int | None
    ) -> tuple[Operator, tuple[Any, ...]]:
        if any(isinstance(each, DataNode) for each in inputs):
            inputs = tuple(as_constant(v) if isinstance(v, np.ndarray) else v for v in inputs)
        return self, inputs

    def role_source(self, index: int, output: Sample, inputs: Sequence[Sample]) -> Sample | None:
        """Only parts of one kind keep it. Masks may differ in their fill, and take the first's."""
        first = inputs[0]
        alike = (
            x.role == first.role or (type(x.role) is type(first.role) and isinstance(x.role, Mask))
            for x in inputs
        )
        return first if all(alike) else None

    def connect_group(self, identity: Identity, groups: list[list[DataNode]]) -> Any:
        if len(groups[0]) == 1:  # NumPy's habit, which here would join each item with nothing
            raise TypeError(f"give the inputs one by one, as in fn.{self.kind}(*nodes)")
        return super().connect_group(identity, groups)


class Cat(_Join, kind="cat"):
    """Join tensors along an axis that they have. They must agree in type and on all other axes.

    Args:
        axis: The axis, by number. By default 0.
        axis_name: The axis, by name.
    """

    axis: int | None = None
    axis_name: str | None = None

    def validate(self) -> None:
        at_most_one(self, "axis", "axis_name")
        check_letter(self.axis_name)

    def run(self, ctx: Context, *inputs: Sample) -> Sample:
        layout = _common_layout(inputs)
        if self.axis_name:
            (axis,) = named(self.axis_name, layout)
        else:
            (axis,) = numbered([self.axis or 0], inputs[0].ndim, "axis")
        _check_shapes(inputs, axis)
        return _joined(ctx, inputs, axis, layout)


class Stack(_Join, kind="stack"):
    """Join tensors of one shape and type along a new axis.

    Args:
        axis: The new axis's place in the output.
        axis_name: Its letter. Without one the layout is dropped.
    """

    axis: int = 0
    axis_name: str | None = None

    def validate(self) -> None:
        check_letter(self.axis_name)

    def run(self, ctx: Context, *inputs: Sample) -> Sample:
        layout, shape = _common_layout(inputs), inputs[0].shape
        _check_shapes(inputs, None)
        (axis,) = numbered([self.axis], len(shape) + 1, "axis")
        if self.axis_name and shape and not layout:
            raise ValueError("axis_name needs inputs that have a layout")
        layout = layout[:axis] + self.axis_name + layout[axis:] if self.axis_name else ""
        views = [x.reshape((*shape[:axis], 1, *shape[axis:])) for x in inputs]
        return _joined(ctx, views, axis, layout)
