"""Arithmetic, comparisons and mathematical functions of graph nodes."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from dalliance.augment.sparse.pattern import refuse
from dalliance.augment.sparse.product import elemwise_mul, is_sparse
from dalliance.augment.tensors.constants import as_constant
from dalliance.augment.tensors.functions import FUNCTIONS
from dalliance.kernels.batch import DType
from dalliance.kernels.cached import cached_property
from dalliance.kernels.elementary.powers import MULTIPLIED
from dalliance.kernels.expr import F32, I64, U64, Expr, cast, const, promote, where
from dalliance.pipeline.execution.direct import call
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import Parameter, Site
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Constant
from dalliance.pipeline.operators.pointwise import Pointwise
from dalliance.pipeline.operators.sample import Sample, Shape


class Arithmetic(Pointwise, kind="math"):
    """One function of some inputs and numbers. Kernels take the numbers as parameters."""

    function: str
    numbers: Any
    """For each operand, a Python float or NumPy scalar, or None where it is an input."""

    def validate(self) -> None:
        vars(self)["kind"] = f"math.{self.function}"

    def details(self) -> Any:
        return [getattr(each, "dtype", "float") for each in self.numbers if each is not None]

    @cached_property
    def variant(self) -> object:
        return Arithmetic, self.function, tuple(map(type, self.numbers)), self._small_exponent

    @property
    def _small_exponent(self) -> int | None:
        last = self.numbers[-1]
        return int(last) if self.function in ("pow", "fpow") and last in MULTIPLIED else None

    @cached_property
    def _parameters(self) -> dict[str, Parameter]:
        parameters = {}
        for place, number in enumerate(self.numbers):
            if number is not None:
                dtype = np.asarray(number).dtype
                value = number.view(I64) if dtype == U64 else number
                parameters[f"number{place}"] = Parameter(value, dtype)
        return parameters

    def connect_group(self, identity: Identity, groups: list[list[DataNode]]) -> Any:
        if len(groups) == 1:  # as `external_source(num_outputs=1)` gives, and DALI takes
            return self.connect(identity, *groups[0])
        raise TypeError("an operand must not be a list that holds nodes; join them with fn.stack")

    def operands(self, ctx: Context, *inputs: Sample) -> dict[str, Any]:
        return self._parameters

    def real_type(self, *inputs: Sample) -> DType:
        return F32

    def output_shape(self, ctx: Context, *inputs: Sample) -> tuple[Shape, str]:
        if len(inputs) == 1:
            return inputs[0].shape, inputs[0].layout
        layouts = sorted({each.layout for each in inputs}, key=lambda each: (len(each), each))
        for layout in layouts:
            if not layouts[-1].endswith(layout):
                raise ValueError(
                    f"the layouts {layout} and {layouts[-1]} do not line up from the right; use "
                    "fn.transpose, or fn.expand_dims to add a missing axis"
                )
        return super().output_shape(ctx, *inputs)

    def compute(self, site: Site, *inputs: Expr) -> Expr:
        # A Python float is float32, unless it meets float64.
        real = functools.reduce(promote, [each.dtype for each in inputs], F32)
        remaining, operands = iter(inputs), []
        for place, number in enumerate(self.numbers):
            value = next(remaining) if number is None else getattr(self, f"number{place}")
            operands.append(cast(value, real) if type(number) is float else value)
        if self._small_exponent is not None:
            dtype = promote(operands[0].dtype, operands[1].dtype)
            dtype = promote(dtype, F32) if self.function == "fpow" else dtype
            operands[1] = const(self._small_exponent, dtype)
        return self.evaluate(operands)

    def evaluate(self, operands: list[Expr]) -> Expr:
        return FUNCTIONS[self.function](*operands)


class Where(Arithmetic, kind="math"):
    """Chooses between values, so it keeps their type and role, whatever the condition's are."""

    literals: Any
    """For each operand, its value if it is a Python int, which has no type of its own."""

    @cached_property
    def variant(self) -> object:
        return Where, tuple(map(type, self.numbers)), self.literals

    def evaluate(self, operands: list[Expr]) -> Expr:
        pairs = zip(operands[1:], self.literals[1:], strict=True)
        return where(
            operands[0], *(each if literal is None else literal for each, literal in pairs)
        )

    def role_source(self, index: int, output: Sample, inputs: Sequence[Sample]) -> Sample | None:
        values = inputs[1:] if self.numbers[0] is None else inputs
        marked = any(each.role is not None for each in values)
        return super().role_source(index, output, values if marked else inputs)


def _as_number(operand: Any) -> Any:
    """Return an operand that is one known number as `Arithmetic` holds it, and else None."""
    if isinstance(operand, float):
        return float(operand)
    if isinstance(operand, DataNode):
        source = operand.step.operator
        if isinstance(source, Constant) and source.value.ndim == 0 and source.device is None:
            return source.value[()]
    if isinstance(operand, np.number | np.bool_) and operand.dtype.kind in "biuf":
        return operand
    if isinstance(operand, int) or (isinstance(operand, np.ndarray) and operand.ndim == 0):
        return as_constant(operand)[()]
    return None


def apply(function: str, *operands: Any) -> Any:
    """Add a function of nodes, numbers and arrays to the graph, or run it at once on arrays."""
    if any(map(is_sparse, operands)):
        return elemwise_mul(*operands) if function == "mul" else refuse()
    numbers = [_as_number(operand) for operand in operands]
    if all(number is not None for number in numbers):
        first, numbers[0] = numbers[0], None
        operands = (Constant(value=first)(), *operands[1:])
    inputs = [each for each, number in zip(operands, numbers, strict=True) if number is None]
    if any(isinstance(each, DataNode) for each in inputs):
        inputs = [as_constant(each) if isinstance(each, np.ndarray) else each for each in inputs]
    if function == "where":
        literals = tuple(x if type(x) is int and abs(x) < 2**63 else None for x in operands)
        return call(Where(function=function, numbers=tuple(numbers), literals=literals), *inputs)
    return call(Arithmetic(function=function, numbers=tuple(numbers)), *inputs)
