"""Tensors filled with one value. They are pointwise, so one that is only computed with is free."""

from __future__ import annotations

import inspect
from typing import Any, ClassVar

from dalliance.augment.tensors.axes import check_layout, shape_argument
from dalliance.kernels.expr import I32, Expr
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import Parameter, Site
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.pointwise import Pointwise
from dalliance.pipeline.operators.sample import Sample, Shape


class _Filled(Pointwise):
    dtype: DTypeArg = None

    value: ClassVar[int] = 0

    @property
    def reads_inputs(self) -> bool:
        return False

    def operands(self, ctx: Context, *inputs: Sample) -> dict[str, Any]:
        default = inputs[0].dtype if inputs else I32
        return {"fill": Parameter(self.value, default if self.dtype is None else self.dtype)}

    def compute(self, site: Site) -> Expr:
        fill: Expr = vars(self)["fill"]
        return fill


class Zeros(_Filled, kind="zeros"):
    """Give a tensor of zeros.

    Args:
        shape: Its shape. By default it is a scalar.
        dtype: Its type, int32 by default.
        layout: The names of its axes.
    """

    shape: Arg = arg(None, min=0, max=2**31, integer=True)
    layout: str | None = None

    def output_shape(self, ctx: Context, *inputs: Sample) -> tuple[Shape, str]:
        extents = () if self.shape is None else shape_argument(ctx, "shape")
        return extents, check_layout(self.layout or "", len(extents))


class Ones(Zeros, kind="ones"):
    """Give a tensor of ones.

    Args:
        shape: Its shape. By default it is a scalar.
        dtype: Its type, int32 by default.
        layout: The names of its axes.
    """

    value = 1


class ZerosLike(_Filled, kind="zeros_like"):
    """Give zeros in the input's shape and layout.

    Args:
        dtype: The output's type. By default the input's.
    """

    @classmethod
    def input_parameters(cls) -> list[inspect.Parameter]:
        return [inspect.Parameter("x", inspect.Parameter.POSITIONAL_ONLY)]


class OnesLike(ZerosLike, kind="ones_like"):
    """Give ones in the input's shape and layout.

    Args:
        dtype: The output's type. By default the input's.
    """

    value = 1


class _Spread(Pointwise):
    """Broadcasts its second input over its first, a tensor of zeros that is never stored."""

    def output_shape(self, ctx: Context, *inputs: Sample) -> tuple[Shape, str]:
        extents = inputs[0].shape
        if super().output_shape(ctx, *inputs)[0] != extents:
            raise ValueError(
                "fill_value must have the output's shape, or one that broadcasts to it"
            )
        return extents, inputs[0].layout


class Full(_Spread, kind="full"):
    """Give a tensor filled with the input, which is broadcast and gives the type.

    Args:
        shape: The output's shape. By default it is a scalar.
        layout: The names of its axes.
    """

    shape: Arg = arg(None, min=0, max=2**31, integer=True)
    layout: str | None = None

    @classmethod
    def input_parameters(cls) -> list[inspect.Parameter]:
        return super().input_parameters()[1:]

    @classmethod
    def host_arguments(cls) -> frozenset[str]:
        return frozenset(["shape"])

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        zeros = Zeros(shape=self.shape, layout=self.layout, device=self.device).connect(identity)
        return super().connect(identity, zeros, *inputs)

    def compute(self, site: Site, zero: Expr, fill_value: Expr) -> Expr:
        return fill_value


class FullLike(_Spread, kind="full_like"):
    """Give the first input's shape, layout and type, filled with the second, which is broadcast."""

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        zeros = ZerosLike(device=self.device).connect(identity, inputs[0])
        return super().connect(identity, zeros, inputs[1])

    def compute(self, site: Site, x: Expr, fill_value: Expr) -> Expr:
        return fill_value.astype(x.dtype)
