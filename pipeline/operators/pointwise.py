"""The base of operators that compute each element, or each pixel, on its own."""

from __future__ import annotations

import copy
import dataclasses
import functools
import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from dalliance.kernels.batch import DType
from dalliance.kernels.cached import cached_property
from dalliance.kernels.expr import F32, F64, Expr
from dalliance.kernels.plan.numbers import varies, where
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import Parameter, Pending, Site, Table
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Mask
from dalliance.pipeline.operators.sample import Sample, Shape


class Pointwise(Operator):
    """Define `compute(self, site, *inputs)`, or `compute_pixel`; neighbours become one kernel.

    The method runs once, on traced values. In it every `Arg` field is an `Expr` of the type
    `site.real`, broadcast against the inputs, or a `Buffer` if it is a table. Inputs broadcast
    as in NumPy, and a 1-D argument runs along the channel axis if the layout has one.
    """

    fuses = True

    @classmethod
    def input_parameters(cls) -> list[inspect.Parameter]:
        method = cls.compute_pixel if cls.is_per_pixel() else cls.compute
        return list(inspect.signature(method).parameters.values())[2:]

    @classmethod
    def is_per_pixel(cls) -> bool:
        return cls.compute_pixel is not Pointwise.compute_pixel

    @classmethod
    def host_arguments(cls) -> frozenset[str]:
        """Name the `Arg` fields that only `output_shape` or `operands` use."""
        return frozenset()

    def compute(self, *args: Any, **kwargs: Any) -> Expr:
        """As `compute(site, *inputs)`, give an element, in the output's type."""
        raise NotImplementedError

    def compute_pixel(self, *args: Any, **kwargs: Any) -> list[Expr]:
        """As `compute_pixel(site, *pixels)`, map the channels on the last axis to new ones.

        `output_shape` must check that there are few.
        """
        raise NotImplementedError

    @property
    def prefers_pixels(self) -> bool:
        """Whether the kernel is faster when it handles a pixel's channels together."""
        return False

    def output_shape(self, ctx: Context, *inputs: Sample) -> tuple[Shape, str]:
        """Check the inputs, and return the output's shape and layout."""
        widest = max(inputs, key=lambda x: (x.ndim, bool(x.layout)))
        return functools.reduce(broadcast_shapes, (each.shape for each in inputs)), widest.layout

    def role_source(self, index: int, output: Sample, inputs: Sequence[Sample]) -> Sample | None:
        """Keep a role against smaller operands only: an image times a mask is an image."""
        source = next(each for each in inputs if each.role is not None)
        for each in inputs:
            if each.role is not None or each.ndim < source.ndim:
                continue
            if isinstance(source.role, Mask):
                if each.layout or each.shape[:2] == source.shape[:2]:
                    return None
            elif each.ndim > source.ndim:  # never by the number of boxes, which varies by sample
                return None
        return source

    def real_type(self, *inputs: Sample) -> DType:
        """Return the float type to compute in: float32 unless that would lose an input's digits."""
        exact = all(each.dtype.itemsize < 4 or each.dtype == F32 for each in inputs)
        return F32 if exact else F64

    def operands(self, ctx: Context, *inputs: Sample) -> dict[str, Any]:
        """Return what the traced method finds on `self`, by name.

        Override it to check arguments against each other, or to derive values on the host. A
        `Parameter` is one number, a `Sample` is broadcast, and a `Table` is indexed.
        """
        operands: dict[str, Any] = {}
        for name, limits in self.per_sample().items():
            value = getattr(self, name)
            if value is None or name in self.host_arguments():
                continue
            if isinstance(value, np.ndarray) and value.size == 1 and not limits.table:
                operands[name] = Parameter(value.item())
            elif limits.scalar:
                operands[name] = Parameter(ctx.arg(name))
            elif limits.table:
                operands[name] = Table(ctx.arg_sample(name))
            else:
                x = ctx.arg_sample(name)
                operands[name] = Parameter(ctx.load(x)) if x.size == 1 else x
        return operands

    @cached_property
    def variant(self) -> object:
        """What, apart from its operands, decides the code that this operator traces."""
        # A user's methods may read what `validate` derived from an `Arg`, so no other instance
        # can share their kernel.
        derived = vars(self).keys() - {"given", *self.given}
        if derived and not self.__module__.startswith("dalliance."):
            return self
        ignored = {"name", "device", "seed", *self.per_sample()}
        values = tuple(
            getattr(self, field.name)
            for field in dataclasses.fields(self)
            if field.name not in ignored
        )
        try:
            hash(values)
        except TypeError:
            return self
        # 1, 1.0 and True are equal, but trace differently.
        return type(self), values, repr(values)

    def trace(self, site: Site, operands: dict[str, Any], *inputs: Any) -> Any:
        """Call the traced method on a copy that holds the operands."""
        bound = copy.copy(self)
        vars(bound).update(operands)
        return (bound.compute_pixel if self.is_per_pixel() else bound.compute)(site, *inputs)

    def run(self, ctx: Context, *inputs: Any) -> Any:
        shape, layout = self.output_shape(ctx, *inputs)
        result = Pending(ctx, self, inputs, self.operands(ctx, *inputs), shape, layout)
        return result if ctx.is_fused else result.stored()


def broadcast_shapes(first: Shape, second: Shape) -> Shape:
    ndim = max(len(first), len(second))
    shape = []
    for a, b in zip(*((1,) * (ndim - len(each)) + each for each in (first, second)), strict=True):
        if not varies(b) and b == 1:
            shape.append(a)
        elif not varies(a) and a == 1:
            shape.append(b)
        elif (a != b) & (a != 1) & (b != 1):
            raise ValueError(f"the shapes {first} and {second} do not broadcast together")
        else:
            shape.append(b if not varies(b) else where(a == 1, b, a))
    return tuple(shape)
