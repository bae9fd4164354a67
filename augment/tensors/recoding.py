"""Operators that replace each value: by a table, by a one-hot vector, or in another's type."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from dalliance.augment.cast import Cast
from dalliance.augment.tensors.axes import check_letter, numbered
from dalliance.kernels.batch import Array, DType
from dalliance.kernels.cached import cached_property
from dalliance.kernels.convert import converted
from dalliance.kernels.expr import F32, F64, I32, Expr, cast, minimum, where
from dalliance.kernels.kernel import Buffer, Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.arguments import DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import Site, Table
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.pointwise import Pointwise
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample


class LookupTable(Pointwise, kind="lookup_table"):
    """Replace each integer by its entry in a table.

    Args:
        keys: The inputs that have an entry, from 0 to 65535.
        values: The entry of each key.
        default_value: What any other input gives.
        dtype: The output's type, float32 by default.
    """

    keys: tuple[int, ...] = arg((), min=0, max=65535)
    values: tuple[float, ...] = ()
    default_value: float = 0.0
    dtype: DTypeArg = None

    def validate(self) -> None:
        if len(self.keys) != len(self.values):
            raise ValueError(f"there are {len(self.keys)} keys, but {len(self.values)} values")

    @cached_property
    def variant(self) -> object:
        return LookupTable

    @cached_property
    def _entries(self) -> Array:
        """The table, with the default at its end. It has a place for every uint8."""
        table = np.full(max((255, *self.keys)) + 2, self.default_value)
        table[list(self.keys)] = self.values
        return converted(table, F32 if self.dtype is None else self.dtype)

    def operands(self, ctx: Context, *inputs: Sample) -> dict[str, Any]:
        if inputs[0].dtype.kind == "f":
            raise TypeError(f"the input must be integers, not {inputs[0].dtype}; use fn.cast")
        return {"table": Table(ctx.constant(self._entries))}

    def compute(self, site: Site, x: Expr) -> Expr:
        table: Buffer = vars(self)["table"]
        if x.dtype.itemsize == 1 and x.dtype.kind != "i":
            return table[x]
        return table[minimum(where((x < 0) | (x > 65535), 65536, cast(x, I32)), table.size - 1)]


_cast = functools.cache(Cast)


class CastLike(Pointwise, kind="cast_like"):
    """Convert the first input to the type of the second, as `cast` does."""

    @classmethod
    def input_parameters(cls) -> list[inspect.Parameter]:
        return [
            inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in ("x", "like")
        ]

    def role_source(self, index: int, output: Sample, inputs: Sequence[Sample]) -> Sample | None:
        return inputs[0]

    def run(self, ctx: Context, *inputs: Any) -> Any:
        return _cast(dtype=inputs[1].dtype).run(ctx, inputs[0])


@functools.cache
def _one_hot_kernel(source: DType, dtype: DType, classes_last: bool) -> Kernel:
    kernel = Kernel("one_hot")
    x, row, column = kernel.buffer("x", source), kernel.row, kernel.column
    if classes_last:
        label, place = x[row], column
    else:
        classes = kernel.scalar("classes")
        label, place = x[row // classes * kernel.columns + column], row % classes
    if source.kind == "f":
        label = label.astype(F64)
        label = where((label > -1.0) & (label < 2.0**31), label, -1.0)
    on, off = kernel.buffer("values", dtype).load(0, 2)
    number = cast(label, I32) if source.kind == "f" else label.astype(I32)
    kernel.buffer("output", dtype)[row * kernel.columns + column] = where(number == place, on, off)
    return kernel


class OneHot(Operator, kind="one_hot"):
    """Replace each class number by a vector that is on at that place, and off elsewhere.

    A number that is no class, such as a mask's "ignore" label, is off everywhere.

    Args:
        num_classes: The vector's length.
        axis: The new axis's place in the output. By default it is last, and samples of one
            element, such as a reader's labels, count as scalars.
        axis_name: The new axis's letter. Without one the layout is dropped.
        on_value: The value at the class's place.
        off_value: The value elsewhere. With `on_value`, it gives label smoothing.
        dtype: The output's type, float32 by default.
    """

    num_classes: int = arg(min=1)
    axis: int | None = None
    axis_name: str | None = None
    on_value: float = 1.0
    off_value: float = 0.0
    dtype: DTypeArg = None

    role_rules = Rules(Rule.SELECTED)

    def validate(self) -> None:
        check_letter(self.axis_name)
        dtype = F32 if self.dtype is None else self.dtype
        self.values = converted(np.array([self.on_value, self.off_value]), dtype)
        self._single: set[bool] = set()

    def _is_scalar(self, x: Sample) -> bool:
        """Whether a sample has one element. The others must agree, or the rank would vary."""
        self._single.add(is_single := bool(x.size == 1))
        if len(self._single) > 1:
            raise ValueError("only some samples have one element; give axis=-1")
        return is_single

    def run(self, ctx: Context, x: Sample) -> Sample:
        shape, layout = x.shape, x.layout
        if self.axis is None and x.role is None and shape and self._is_scalar(x):
            shape, layout = (), ""
        (axis,) = numbered([-1 if self.axis is None else self.axis], len(shape) + 1, "axis")
        if self.axis_name and shape and not layout:
            raise ValueError("axis_name needs an input that has a layout")
        layout = layout[:axis] + self.axis_name + layout[axis:] if self.axis_name else ""
        extents = (*shape[:axis], self.num_classes, *shape[axis:])
        output = ctx.output(extents, self.values.dtype, layout)
        last = axis == len(shape)
        cut = axis if last else axis + 1
        ctx.launch(
            _one_hot_kernel(x.dtype, output.dtype, last),
            n.size_of(extents[:cut]),
            n.size_of(extents[cut:]),
            x=x,
            output=output,
            classes=self.num_classes,
            values=ctx.constant(self.values),
        )
        return output
