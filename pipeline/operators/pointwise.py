"""The base of operators that compute each element, or each pixel, on its own."""

from __future__ import annotations

import copy
import dataclasses
import functools
import inspect
from typing import Any

import numpy as np

from dalliance.kernels.batch import Batch, DType, Extent, as_extent, same_extents
from dalliance.kernels.expr import F32, F64, Expr
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import Number, Pending, Site, Table
from dalliance.pipeline.operators.operator import Operator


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

        `output_shape` must check that there are few, and set `by_channels`.
        """
        raise NotImplementedError

    @property
    def prefers_pixels(self) -> bool:
        """Whether the kernel is faster when it handles a pixel's channels together."""
        return False

    def output_shape(self, ctx: Context, *inputs: Batch) -> tuple[tuple[Extent, ...], str]:
        """Check the inputs, and return the output's extents and layout."""
        widest = max(inputs, key=lambda batch: (batch.ndim, bool(batch.layout)))
        return functools.reduce(broadcast_extents, (each.extents for each in inputs)), widest.layout

    def output_role(self, *inputs: Batch) -> Any:
        """Return the output's role, which is that of the first input that has one."""
        return next((each.role for each in inputs if each.role is not None), None)

    def real_type(self, *inputs: Batch) -> DType:
        """Return the float type to compute in: float32 unless that would lose an input's digits."""
        exact = all(each.dtype.itemsize < 4 or each.dtype == F32 for each in inputs)
        return F32 if exact else F64

    def operands(self, ctx: Context, *inputs: Batch) -> dict[str, Any]:
        """Return what the traced method finds on `self`, by name.

        Override it to check arguments against each other, or to derive values on the host. A
        `Number` is a scalar for each sample, a `Batch` is broadcast, a `Table` is indexed.
        """
        operands: dict[str, Any] = {}
        for name, limits in self.per_sample().items():
            value = getattr(self, name)
            if value is None or name in self.host_arguments():
                continue
            if isinstance(value, np.ndarray) and value.size == 1 and not limits.table:
                operands[name] = Number(value.item())
                continue
            batch = ctx.arg_batch(name)
            if limits.table:
                operands[name] = Table(batch)
            elif batch.is_uniform and batch.sizes == 1:
                operands[name] = Number(batch.array().reshape(-1))
            else:
                operands[name] = batch
        return operands

    @functools.cached_property
    def variant(self) -> object:
        """What, apart from its operands, decides the code that this operator traces."""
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

    @property
    def spares_marks(self) -> bool:
        """Whether, given `[image, mask, boxes]`, it is meant for the image alone."""
        return False

    def run(self, ctx: Context, *inputs: Any) -> Any:
        if self.spares_marks and inputs[0].role is not None and ctx.step.identity.listed:
            return inputs[0].stored()
        extents, layout = self.output_shape(ctx, *inputs)
        result = Pending(ctx, self, inputs, self.operands(ctx, *inputs), extents, layout)
        return result if ctx.step in ctx.evaluation.graph.fused_into else result.stored()


def broadcast_extents(first: tuple[Extent, ...], second: tuple[Extent, ...]) -> tuple[Extent, ...]:
    if not second or same_extents(first, second):
        return first
    if not first:
        return second
    ndim = max(len(first), len(second))
    padded = [(1,) * (ndim - len(shape)) + shape for shape in (first, second)]
    extents = []
    for a, b in zip(*padded, strict=True):
        if isinstance(b, int) and (b == 1 or (isinstance(a, int) and a == b)):
            extents.append(a)
            continue
        clash = np.atleast_1d((a != b) & (a != 1) & (b != 1))
        if clash.any():
            at = int(clash.argmax())
            shapes = [
                tuple(int(e if isinstance(e, int) else e[at]) for e in s) for s in (first, second)
            ]
            raise ValueError(f"the shapes {shapes[0]} and {shapes[1]} do not broadcast together")
        extents.append(as_extent(np.where(a == 1, b, a)))
    return tuple(extents)
