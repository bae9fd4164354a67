"""Functions of one sample's numbers. They give the same for Python's numbers as for scalars."""

import ctypes
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from dalliance.kernels.batch import MAX_SAMPLE_SIZE, TOO_LARGE, DType
from dalliance.kernels.plan import instructions as i
from dalliance.kernels.plan.scalar import Kind, Number, Scalar, as_float, as_int, binary, kind_of

__all__ = ["Number", "Scalar"]

MAX_LANES = 4
"""The most channels that a kernel handles together."""


def varies(*values: Number) -> bool:
    """Whether any of the numbers may differ between samples."""
    return Scalar in map(type, values)


def is_float(value: Number) -> bool:
    return kind_of(value) == "float"


def fixed(value: Number) -> int:
    """Return an integer as a Python int. The operator is traced again for every new value."""
    return value.recording.guard(value) if type(value) is Scalar else int(value)


def few(extent: Number, most: int = MAX_LANES) -> int | None:
    """Return an extent as a Python int, for a kernel's code, or None if it is above `most`."""
    return fixed(extent) if extent <= most else None


def current(value: Number) -> Any:
    """Return the value for the sample that is being traced. Use it only to word an error."""
    return value.recording.peek(value) if type(value) is Scalar else value


def where(condition: Number, chosen: Number, otherwise: Number) -> Number:
    """Choose between two numbers, without a guard. If either is a float, so is the result."""
    kinds = {kind_of(chosen), kind_of(otherwise)}
    if type(condition) is not Scalar:
        value = chosen if condition else otherwise
        return to_float(value) if "float" in kinds else value
    flag = as_int(condition != 0 if condition.kind == "float" else condition)
    operand = as_float if "float" in kinds else as_int
    kind: Kind = "float" if "float" in kinds else "bool" if kinds == {"bool"} else "int"
    return condition.recording.compute(i.SELECT, kind, operand(chosen), operand(otherwise), flag)


def minimum(first: Number, second: Number) -> Number:
    """Give the smaller number, or `second` if either is NaN."""
    if varies(first, second):
        return binary(i.MIN, i.F_MIN, first, second)
    return where(first < second, first, second)


def maximum(first: Number, second: Number) -> Number:
    """Give the larger number, or `second` if either is NaN."""
    if varies(first, second):
        return binary(i.MAX, i.F_MAX, first, second)
    return where(first > second, first, second)


def clamp(value: Number, low: Number, high: Number) -> Number:
    return minimum(maximum(value, low), high)


def _of_floats(op: int, function: Callable[..., Any]) -> Callable[..., Number]:
    def compute(*values: Number) -> Number:
        for value in values:
            if type(value) is Scalar:
                return value.recording.compute(op, "float", *map(as_float, values))
        with np.errstate(all="ignore"):
            return float(function(*map(float, values)))

    return compute


def _rounding(op: int, function: Callable[..., Any]) -> Callable[[Number], Number]:
    compute = _of_floats(op, function)
    return lambda value: compute(value) if is_float(value) else value


floor, ceil = _rounding(i.F_FLOOR, np.floor), _rounding(i.F_CEIL, np.ceil)
trunc, rint = _rounding(i.F_TRUNC, np.trunc), _rounding(i.F_RINT, np.rint)
sqrt = _of_floats(i.F_SQRT, np.sqrt)
# `math` calls the C library, as the interpreter does. NumPy may differ from it in the last bit.
cos = _of_floats(i.F_COS, lambda x: math.cos(x) if math.isfinite(x) else math.nan)
sin = _of_floats(i.F_SIN, lambda x: math.sin(x) if math.isfinite(x) else math.nan)
fmod, copysign = _of_floats(i.F_MOD, np.fmod), _of_floats(i.F_COPYSIGN, math.copysign)
divide = _of_floats(i.F_DIVIDE, np.divide)
"""As `/`, but two Python numbers give infinity or NaN where `/` would raise."""


def rounded(value: Number) -> Number:
    """Round a coordinate to a whole float, halves away from zero."""
    return trunc(value + copysign(0.5, value)) if is_float(value) else value


def is_finite(value: Number) -> Number:
    return abs(value) < math.inf if is_float(value) else True


def to_float(value: Number) -> Number:
    if type(value) is not Scalar:
        return float(value)
    return Scalar(value.recording, as_float(value)[0], "float")


def to_int(value: Number) -> Number:
    """Drop the fraction. The result saturates at the ends of int64, and NaN gives 0."""
    if type(value) is Scalar:
        slot, offset = as_int(value)
        return Scalar(value.recording, slot, "int", offset)
    return 0 if value != value else int(min(max(value, -(1 << 63)), (1 << 63) - 1))


def single(value: Number) -> Number:
    """Round to float32.

    `single(a * b)` of two such numbers is their product in float32, and the same holds for `+`,
    `-`, `/` and `sqrt`.
    """
    if type(value) is not Scalar:
        return ctypes.c_float(value).value
    return with_bits(bits_of(value, np.dtype("f4")), np.dtype("f4"))


def bits_of(value: Number, dtype: DType) -> Number:
    """Give the bits of a number as a float32, unsigned, or as a float64, signed."""
    if type(value) is not Scalar:
        with np.errstate(over="ignore"):
            return np.array(value, dtype).view("i8" if dtype.itemsize == 8 else "u4").item()
    if dtype.itemsize == 8:
        return value.recording.compute(i.ADD, "int", as_float(value))
    return value.recording.compute(i.TO_FLOAT32_BITS, "int", as_float(value))


def with_bits(bits: Number, dtype: DType) -> Number:
    """Undo `bits_of`."""
    if type(bits) is not Scalar:
        return np.array(bits, "i8" if dtype.itemsize == 8 else "u4").view(dtype).item()
    op = i.ADD if dtype.itemsize == 8 else i.FROM_FLOAT32_BITS
    return bits.recording.compute(op, "float", as_int(bits))


def float_below(value: Number, dtype: DType) -> Number:
    """Give the largest float32 or float64 that is below a finite one."""
    bits = bits_of(abs(value), dtype)
    return copysign(with_bits(bits + where(value > 0, -1, 1), dtype), where(value > 0, 1, -1))


def exponent(value: Number) -> Number:
    """Give the e for which `2 ** (e - 1) <= value < 2 ** e`, if the value is 1 or more."""
    return (bits_of(value, np.dtype("f8")) >> 52) - 1022


def size_of(extents: Iterable[Number]) -> Number:
    """Multiply extents. The result is `TOO_LARGE` if it is no size that a sample can have.

    A lone scalar is returned as it is, even if it is negative.
    """
    constant, total = 1, None
    for extent in extents:
        if type(extent) is not Scalar:
            fits = constant <= MAX_SAMPLE_SIZE and 0 <= extent <= MAX_SAMPLE_SIZE
            constant = constant * extent if fits else TOO_LARGE
        else:
            total = extent if total is None else binary(i.SIZE, None, total, extent)
    constant = min(constant, TOO_LARGE)
    if total is None:
        return constant
    return total if constant == 1 else binary(i.SIZE, None, total, constant)
