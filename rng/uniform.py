"""Equally likely floats, integers or listed values."""

from typing import Any

import numpy as np

from dalliance.kernels.batch import Array, DType
from dalliance.kernels.expr import BOOL, F32, I64, U64, Expr, cast, const, fma, minimum
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, Limits, arg
from dalliance.pipeline.operators.bounds import any_breaks
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import warn_user
from dalliance.pipeline.operators.fused_kernel import Parameter
from dalliance.pipeline.operators.sample import Sample
from dalliance.rng.base import RNGBase
from dalliance.rng.stream import Stream

_LOW = 0xFFFFFFFF
_DEFAULT_RANGE = (-1.0, 1.0)


def split_range(values: Array) -> tuple[Number, Number]:
    """Return the low and the high bound of a `range` argument."""
    if values.shape != (2,):
        raise ValueError(f"range must be two numbers, (low, high), not of shape {values.shape}")
    low, high = values
    require_range(low < high, values, "must have low below high")
    return low, high


def require_range(holds: Number, values: Array, rule: str) -> None:
    if not holds:
        raise ValueError(f"range {rule}, not {tuple(values)}")


def float_bounds(pair: Array, dtype: DType) -> tuple[Number, Number, Number]:
    """Return the operands of `between` for a (low, high)."""
    rounded = n.single if dtype == F32 else n.to_float
    low, high = map(rounded, pair)
    width = rounded(high - low)
    require_range(n.is_finite(width), pair, f"must have a width that {dtype} holds")
    return low, width, n.maximum(n.float_below(high, dtype), low)


def _is_whole(bound: Number) -> Number:
    return isinstance(bound, int) or bound == n.floor(bound)  # which would round a large uint64


def _integer_bounds(values: Array, dtype: DType) -> tuple[Number, Number]:
    """Return the lowest integer of a range, and how far the highest is above it."""
    low, high = split_range(values)
    whole = _is_whole(low) & _is_whole(high)
    require_range(whole, values, f"must be whole numbers for {dtype}")
    limits = np.iinfo(dtype)
    require_range((low >= limits.min) & (high <= limits.max + 1), values, f"must fit {dtype}")
    low, high = (n.to_int(bound) if n.varies(bound) else int(bound) for bound in (low, high))
    return low, high - low - 1


def _wide_bounds(values: Array, dtype: DType) -> Array:
    """As `_integer_bounds`, with Python's integers, since a bound may not fit in an int64."""
    return np.array([each % 2**64 for each in _integer_bounds(values.astype(object), dtype)], U64)


def between(rng: Stream, low: Expr, width: Expr, top: Expr) -> Expr:
    """Draw from [low, high). Rounding could reach high, which `top`, the float below, replaces."""
    return minimum(fma(rng.uniform(low.dtype), width, low), top)


def wide_integer(rng: Stream, last: Expr) -> Expr:
    """Draw a uint64 from 0 to `last`: a fraction of 128 bits times `last + 1`, rounded down."""
    words = [cast(rng.bits(), U64) for _ in range(4)]
    carry = const(0, U64)
    for word in reversed(words):
        # (word * (last + 1) + carry) >> 32, in halves so that no sum overflows.
        lower = word * (last & _LOW) + word + (carry & _LOW)
        carry = word * (last >> 32) + (carry >> 32) + (lower >> 32)
    return carry


class Uniform(RNGBase, kind="random.uniform"):
    """Draw equally likely values, as float32 unless `dtype` says otherwise.

    Args:
        range: (low, high). The result is at least low and always below high, so an integer dtype
            gives low to high - 1.
        values: A list to pick from, in place of a range.
    """

    range: Arg = _DEFAULT_RANGE
    values: Arg = arg(None, table=True)

    @classmethod
    def host_arguments(cls) -> frozenset[str]:
        return super().host_arguments() | {"range"}

    def validate(self) -> None:
        super().validate()
        if self.values is not None:
            if not (
                isinstance(self.range, np.ndarray) and tuple(self.range.flat) == _DEFAULT_RANGE
            ):
                raise ValueError("give range or values, not both")
            if isinstance(self.values, np.ndarray):
                _value_limits(self.values, self.output_dtype).check("values", self.values)
        elif self.output_dtype == BOOL:
            raise TypeError("dtype cannot be bool; use fn.random.coin_flip")
        elif isinstance(self.range, np.ndarray):
            self._bounds(self.range.astype(object))
            low, high = self.range.tolist()
            if self.output_dtype.kind != "f" and high - low == 1:
                warn_user(
                    f"random.uniform with integers in range=({low}, {high}) always gives "
                    f"{int(low)}, since the upper end is left out. DALI also draws the upper end; "
                    f"for that, give range=({low}, {high + 1})"
                )

    def _bounds(self, values: Array) -> dict[str, Parameter]:
        dtype = self.output_dtype
        if dtype.kind != "f":
            low, last = _integer_bounds(values, dtype)
            return {"_low": Parameter(low, U64), "_last": Parameter(last, U64)}
        split_range(values)
        low, width, top = float_bounds(values, dtype)
        require_range(width > 0, values, f"must have bounds that differ in {dtype}")
        return {"_low": Parameter(low), "_width": Parameter(width), "_top": Parameter(top)}

    def operands(self, ctx: Context, *inputs: Sample) -> dict[str, Any]:
        operands, dtype = super().operands(ctx, *inputs), self.output_dtype
        if self.values is not None:
            values = operands["values"].sample
            limits = _value_limits(values, dtype)
            if ctx.is_node("values") and any_breaks(ctx, limits, values):
                limits.check("values", ctx.peek(values))
            return operands
        given = ctx.arg("range")
        if dtype in (I64, U64) and ctx.is_node("range") and any(map(n.is_float, given.flat)):
            bounds = ctx.python(_wide_bounds, ctx.arg_sample("range"), dtype)
            low, last = ctx.values(bounds.view(0, (2,), dtype=I64))
            return operands | {"_low": Parameter(low, U64), "_last": Parameter(last, U64)}
        return operands | self._bounds(given)

    def generate(self, rng: Stream) -> Expr:
        if self.values is not None:
            value: Expr = self.values[rng.integer(self.values.size)]
            return value
        dtype, operands = self.output_dtype, vars(self)
        if dtype.kind == "f":
            return between(rng, operands["_low"], operands["_width"], operands["_top"])
        last = operands["_last"]
        if dtype.itemsize == 1:
            offset = (cast(rng.bits(), U64) * (last + 1 & _LOW)) >> 32
        else:
            offset = wide_integer(rng, last) if dtype.itemsize == 8 else rng.integer(last + 1)
        return cast(operands["_low"] + cast(offset, U64), dtype)


def _value_limits(values: Sample | Array, dtype: DType) -> Limits:
    """Check the shape of the list to pick from, and return the limits of its numbers."""
    if values.ndim > 1 or values.size == 0:
        raise ValueError("values must be a flat list of one or more numbers")
    if dtype == BOOL or np.can_cast(values.dtype, dtype):
        return Limits(finite=False)
    limits: Any = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    return Limits(min=int(limits.min), max=int(limits.max))
