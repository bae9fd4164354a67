"""Equally likely floats, integers or listed values."""

import functools
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array, Batch, DType, smallest
from dalliance.kernels.expr import BOOL, U64, Expr, cast, const, fma, minimum
from dalliance.pipeline.operators.arguments import Arg, Limits, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import Number
from dalliance.rng.base import RNGBase
from dalliance.rng.stream import Stream

_LOW = 0xFFFFFFFF
_DEFAULT_RANGE = (-1.0, 1.0)


def split_range(values: Array) -> tuple[Array, Array]:
    """Return each sample's low and high bound, given the values of a `range` argument."""
    if values.shape[1:] != (2,):
        raise ValueError(f"range must be two numbers, (low, high), not of shape {values.shape[1:]}")
    low, high = values.T
    require_range(low < high, values, "must have low below high")
    return low, high


def require_range(holds: Any, values: Array, rule: str) -> None:
    if not holds.all():
        raise ValueError(f"range {rule}, not {tuple(values[holds.argmin()].tolist())}")


def float_bounds(pairs: Array, dtype: DType) -> tuple[Array, Array, Array]:
    """Return the operands of `between` for each (low, high)."""
    with np.errstate(over="ignore", invalid="ignore"):
        low, high = pairs.astype(dtype).T
        width = high - low
    require_range(np.isfinite(width), pairs, f"must have a width that {dtype} holds")
    return low, width, np.nextafter(high, low)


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
                _check_values(Batch.repeat(self.values, 1), self.output_dtype)
        elif self.output_dtype == BOOL:
            raise TypeError("dtype cannot be bool; use fn.random.coin_flip")
        elif isinstance(self.range, np.ndarray):
            _ = self._constant_bounds

    @functools.cached_property
    def _constant_bounds(self) -> dict[str, Number]:
        return self._bounds(self.range[None])

    def _bounds(self, values: Array) -> dict[str, Number]:
        dtype = self.output_dtype
        split_range(values)
        if dtype.kind == "f":
            low, width, top = float_bounds(values, dtype)
            require_range(width > 0, values, f"must have bounds that differ in {dtype}")
            return {"_low": Number(low), "_width": Number(width), "_top": Number(top)}
        require_range((values % 1 == 0).all(axis=1), values, f"must be whole numbers for {dtype}")
        # Python's integers, because a bound of a 64-bit range may fit no NumPy integer.
        low, high = np.asarray(np.frompyfunc(int, 1, 1)(values)).T
        limits = np.iinfo(dtype)
        require_range((low >= limits.min) & (high <= limits.max + 1), values, f"must fit {dtype}")
        rule = "must span two integers or more, as (0, 2) does, since high is left out"
        require_range(high - low > 1, values, rule)
        bounds = {"_low": low % 2**64, "_last": high - low - 1}
        return {name: Number(v.astype(U64).view(np.int64), U64) for name, v in bounds.items()}

    def operands(self, ctx: Context, *inputs: Batch) -> dict[str, Any]:
        operands = super().operands(ctx, *inputs)
        if self.values is not None:
            if not isinstance(self.values, np.ndarray):
                _check_values(operands["values"].batch, self.output_dtype)
            return operands
        is_constant = isinstance(self.range, np.ndarray)
        return operands | (self._constant_bounds if is_constant else self._bounds(ctx.arg("range")))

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


def _check_values(values: Batch, dtype: DType) -> None:
    if values.ndim > 1 or smallest(values.sizes) == 0:
        raise ValueError("values must be a flat list of one or more numbers")
    if dtype != BOOL and not np.can_cast(values.dtype, dtype):
        limits: Any = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
        whole = values.array() if values.is_uniform else None
        for part in map(values.sample, range(len(values))) if whole is None else [whole]:
            Limits(min=int(limits.min), max=int(limits.max)).check("values", part)
