"""Saturating conversion between element types: in kernels, and for arrays on the host."""

import numpy as np

from dalliance.kernels.batch import Array, DType
from dalliance.kernels.expr import (
    BOOL,
    F16,
    F32,
    F64,
    I32,
    U16,
    U32,
    U64,
    Expr,
    bitcast,
    cast,
    clamp,
    const,
    copysign,
    maximum,
    minimum,
    where,
)


def convert(value: Expr, dtype: DType) -> Expr:
    """Convert to `dtype`. Integers are rounded half away from zero and saturate; NaN gives 0."""
    if value.dtype == dtype:
        return value
    if value.dtype == F16:
        return convert(_from_half(value), dtype)
    if dtype == F16:
        return _to_half(value)
    if dtype.kind in "bf" or value.dtype == BOOL:
        return cast(value, dtype)
    if value.dtype.kind == "f":
        return _round(value, dtype)
    source, target = np.iinfo(value.dtype), np.iinfo(dtype)
    if source.min < target.min:
        value = maximum(value, target.min)
    if source.max > target.max:
        value = minimum(value, target.max)
    return cast(value, dtype)


def converted(values: Array, dtype: DType) -> Array:
    """Convert on the host as kernels do: ties away from zero, saturating, and NaN to 0."""
    if dtype.kind not in "iu" or values.dtype.kind == "b":
        with np.errstate(over="ignore"):
            return values.astype(dtype)
    limits = np.iinfo(dtype)
    if values.dtype.kind != "f":
        own = np.iinfo(values.dtype)
        return np.asarray(values.clip(max(own.min, limits.min), min(own.max, limits.max)), dtype)
    real = np.nan_to_num(values.astype(np.float64))
    whole = np.trunc(real + np.copysign(np.nextafter(0.5, 0), real))
    high = whole >= limits.max
    inside = np.where(high, 0, np.maximum(whole, limits.min)).astype(dtype)
    return np.where(high, dtype.type(limits.max), inside)


def _round(value: Expr, dtype: DType) -> Expr:
    limits = np.iinfo(dtype)
    real = value.dtype.type
    # Adding exactly one half would carry the float just below a tie upwards.
    half = np.nextafter(real(0.5), real(0))
    exact = int(real(limits.max)) == limits.max
    top = real(limits.max) if exact else np.nextafter(real(limits.max), real(0))
    if dtype.kind == "u":
        shifted = clamp(value, 0.0, top) + half
    else:
        shifted = clamp(where(value == value, value, 0.0), real(limits.min), top)
        shifted = shifted + copysign(half, value)
    rounded = cast(cast(shifted, I32) if dtype.itemsize < 4 else shifted, dtype)
    return rounded if exact else where(value > top, const(limits.max, dtype), rounded)


def _to_half(value: Expr) -> Expr:
    """Round to nearest even with integer steps: not every processor converts to float16."""
    if value.dtype != F64:
        value = cast(value, F32)
    unsigned, fraction, bias = (U64, 52, 1023) if value.dtype == F64 else (U32, 23, 127)
    dropped = fraction - 10
    size = abs(value)
    bits = bitcast(size, unsigned)
    rounding = (bits >> dropped & 1) + ((1 << dropped - 1) - 1)
    normal = (bits + rounding - ((bias - 15) << fraction)) >> dropped
    # Adding a number whose last place is 2**-24 leaves a subnormal's digits in the low bits.
    anchor = const(2.0 ** (fraction - 24), value.dtype)
    subnormal = bitcast(size + anchor, unsigned) - bitcast(anchor, unsigned)
    half = where(size < 2.0**-14, subnormal, minimum(normal, 0x7C00))
    sign = bitcast(value, unsigned) >> (8 * unsigned.itemsize - 16) & 0x8000
    return bitcast(cast(where(value == value, half | sign, 0x7E00), U16), F16)


def _from_half(value: Expr) -> Expr:
    bits = cast(bitcast(value, U16), U32)
    size = bits & 0x7FFF
    subnormal = bitcast(cast(bitcast(size, I32), F32) * 2.0**-24, U32)
    normal = (size << 13) + where(size >= 0x7C00, const(224 << 23, U32), 112 << 23)
    return bitcast(where(size < 0x400, subnormal, normal) | (bits & 0x8000) << 16, F32)
