"""Values that are known on the host: constants, shapes and the epoch."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from dalliance.augment.tensors.axes import check_layout
from dalliance.kernels.batch import Array, DType, checked_size
from dalliance.kernels.convert import converted
from dalliance.kernels.expr import F32, I32, I64, U32, U64
from dalliance.pipeline.operators.arguments import DTypeArg, as_dtype, static_value
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode
from dalliance.pipeline.operators.operator import Constant, Operator
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample


def as_constant(value: Any, dtype: DType | None = None) -> Array:
    """Return numbers as an array. Without a dtype, they are at most 32 bits wide, as in DALI.

    Integers that need 64 bits keep them.
    """
    array = np.array(value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"a constant must be numbers of at most 64 bits, not {value!r}")
    if dtype is None and array.dtype.itemsize >= 8:
        dtype = F32 if array.dtype.kind == "f" else U32 if array.dtype == U64 else I32
        if dtype != F32 and (array != array.astype(dtype)).any():
            return array
    return array if dtype is None else converted(array, dtype)


def _shaped(array: Array, shape: tuple[int, ...] | None) -> Array:
    if shape is None:
        return array
    checked_size(shape)
    if array.size not in (1, math.prod(shape)):
        raise ValueError(f"{array.size} values do not fill the shape {shape}")
    return np.full(shape, array.flat[0]) if array.size == 1 else array.reshape(shape)


def _retyped(dtype: str) -> Callable[[ConstantNode], ConstantNode]:
    def method(self: ConstantNode) -> ConstantNode:
        return constant(self.value, dtype)

    return method


class ConstantNode(DataNode):
    """A node that can be given another type, as in `types.Constant(10).uint8()`."""

    value: Any

    int8, int16, int32, int64 = map(_retyped, ("i1", "i2", "i4", "i8"))
    uint8, uint16, uint32, uint64 = map(_retyped, ("u1", "u2", "u4", "u8"))
    float16, float32, float64, bool = map(_retyped, ("f2", "f4", "f8", "?"))


def constant(
    value: Any,
    dtype: Any = None,
    shape: Any = None,
    layout: str | None = None,
    device: Any = None,
    *,
    name: str | None = None,
) -> ConstantNode:
    """Return a node that gives `value` for every sample, spread or reshaped to `shape`.

    Without a `dtype`, floats become float32, and integers 32 bits wide if they fit.
    """
    if dtype is None and isinstance(value, np.integer):
        dtype = value.dtype
    array = as_constant(value, None if dtype is None else as_dtype("dtype", dtype))
    array = _shaped(array, static_value("shape", shape, tuple[int, ...] | None))
    check_layout(layout or "", array.ndim)
    node = ConstantNode(Constant(value=array, layout=layout or "", device=device, name=name)().step)
    node.value = value
    return node


class ConstantData(Operator, kind="constant"):
    """Give the same tensor for every sample. `types.Constant` does so for an array.

    Args:
        fdata: The values, as floats: one, or one for each element.
        idata: The values, as integers. Give this or `fdata`.
        shape: The tensor's shape. By default it has one axis.
        dtype: Its type. By default float32 for `fdata` and int32 for `idata`.
        layout: The names of its axes.
    """

    fdata: tuple[float, ...] | None = None
    idata: tuple[int, ...] | None = None
    shape: tuple[int, ...] | None = None
    dtype: DTypeArg = None
    layout: str | None = None

    host_only = True
    runs_at_once = False
    is_syntax = True
    spelling = Constant.spelling

    def validate(self) -> None:
        if (self.fdata is None) == (self.idata is None):
            raise ValueError("give either fdata or idata")
        values = np.array(self.fdata) if self.idata is None else np.array(self.idata, I64)
        self.value = _shaped(as_constant(values, self.dtype), self.shape)
        check_layout(self.layout or "", self.value.ndim)

    def run(self, ctx: Context) -> Sample:
        return ctx.constant(self.value, self.layout or "")


class Shapes(Operator, kind="shapes"):
    """Give each sample's shape as a vector, as `node.shape()` does. No element is read.

    Args:
        dtype: The output's type, int64 by default.
    """

    dtype: DTypeArg = None

    role_rules = Rules(Rule.DROPPED)
    host_only = True

    @property
    def reads_inputs(self) -> bool:
        return False

    def run(self, ctx: Context, x: Sample) -> Sample:
        return ctx.tensor(x.shape, I64 if self.dtype is None else self.dtype)


class SpatialShape(Shapes, kind="spatial_shape"):
    """Give each picture's depth, if it has one, height and width, as int32."""

    def run(self, ctx: Context, x: Sample) -> Sample:
        named = [extent for extent, axis in zip(x.shape, x.layout, strict=False) if axis in "DHW"]
        return ctx.tensor(named or x.shape[:2], I32)


class Epoch(Operator, kind="epoch"):
    """Give the number of the sample's epoch, counted from 0, as an int32 scalar.

    Use it to make a strength follow a schedule: `stddev=math.min(fn.epoch() * 2.0, 20.0)`.
    """

    host_only = True
    runs_at_once = False

    def run(self, ctx: Context) -> Sample:
        return ctx.tensor(ctx.epoch, I32)


def shape_of(node: DataNode, *, dtype: Any = None, device: Any = "cpu") -> Any:
    return Shapes(dtype=dtype, device=None if device == "cpu" else device)(node)
