"""Folds tensors along axes, in an order that depends on the sample's shape alone.

A sample is seen as (outer, length, inner), and folded along the middle. Where `inner` is narrow, a
first launch folds it as wider rows, to give vectors and GPU threads something to work on.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from dalliance.augment.tensors.strided import transposed
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import (
    BOOL,
    F16,
    F32,
    F64,
    I64,
    U64,
    Expr,
    cast,
    const,
    fma,
    loop,
    maximum,
    minimum,
    sqrt,
    where,
)
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample, Shape

Fold: TypeAlias = Literal["sum", "min", "max", "mean", "variance", "std_dev"]
"""The last two are taken about a given centre, or else about 0."""

_SHORT_ROW, _LONG_ROW = 96, 768  # elements in a widened row
_LARGE = 1 << 16  # elements in a fold, from which the long row pays
_LEAST_ROWS = 4


def total_type(fold: Fold, dtype: DType) -> DType:
    """Return the type in which partial results are held."""
    if fold in ("min", "max"):
        return F32 if dtype == F16 else dtype
    if fold == "sum" and dtype.kind != "f":
        return I64 if dtype.kind == "i" else U64
    return F64


def _neutral(fold: Fold, dtype: DType) -> Expr:
    if fold not in ("min", "max"):
        return const(0, dtype)
    if dtype == BOOL:
        return const(fold == "min", dtype)
    if dtype.kind == "f":
        return const(np.inf if fold == "min" else -np.inf, dtype)
    return const(np.iinfo(dtype).max if fold == "min" else np.iinfo(dtype).min, dtype)


def _combined(fold: Fold, total: Expr, value: Expr, centre: Expr | None = None) -> Expr:
    value = cast(value, total.dtype)
    if fold in ("min", "max"):
        return (minimum if fold == "min" else maximum)(value, total)
    if centre is None:
        return total + value
    return fma(value - centre, value - centre, total)


def _centre(kernel: Kernel, fold: Fold, dtype: DType | None, index: Expr) -> Expr | None:
    if dtype is None:
        return const(0, F64) if fold in ("variance", "std_dev") else None
    centres = kernel.buffer("centre", dtype)
    return cast(centres[minimum(index, centres.size - 1)], F64)


@functools.cache
def _wide_kernel(fold: Fold, source: DType, centre_type: DType | None) -> Kernel:
    kernel = Kernel(f"{fold} of rows")
    x, row, column = kernel.buffer("x", source), kernel.row, kernel.column
    length, inner, dtype = kernel.scalar("length"), kernel.scalar("inner"), total_type(fold, source)
    centre = _centre(kernel, fold, centre_type, row * inner + column % inner)
    start = row * length * inner

    def step(counter: Expr, state: list[Expr]) -> list[Expr]:
        return [_combined(fold, state[0], x[start + counter * kernel.columns + column], centre)]

    (total,) = loop(length * inner // kernel.columns, [_neutral(fold, dtype)], step)
    kernel.buffer("partial", dtype)[row * kernel.columns + column] = total
    return kernel


@functools.cache
def _final_kernel(
    fold: Fold, source: DType, centre_type: DType | None, dtype: DType, trailing: bool
) -> Kernel:
    """Fold the partial results, then the elements that did not fill a widened row."""
    kernel = Kernel(fold)
    x, partial = kernel.buffer("x", source), kernel.buffer("partial", total_type(fold, source))
    length, parts, rest = map(kernel.scalar, ("length", "parts", "rest"))
    inner = 1 if trailing else kernel.columns
    outer, place = (kernel.column, 0) if trailing else (kernel.row, kernel.column)
    centre = _centre(kernel, fold, centre_type, outer * inner + place)

    def merge(counter: Expr, state: list[Expr]) -> list[Expr]:
        return [_combined(fold, state[0], partial[(outer * parts + counter) * inner + place])]

    def finish(counter: Expr, state: list[Expr]) -> list[Expr]:
        index = ((outer + 1) * length - rest + counter) * inner + place
        return [_combined(fold, state[0], x[index], centre)]

    (total,) = loop(rest, loop(parts, [_neutral(fold, partial.dtype)], merge), finish)
    if fold in ("mean", "variance", "std_dev"):
        divisor = kernel.scalar("divisor", F64)
        total = where(divisor > 0.0, total / divisor, np.nan)
    value = sqrt(total) if fold == "std_dev" else total
    kernel.buffer("output", dtype)[outer * inner + place] = value
    return kernel


def folded_extents(x: Sample, axes: Sequence[int]) -> Shape:
    return tuple(1 if axis in axes else extent for axis, extent in enumerate(x.shape))


def fold_length(x: Sample, axes: Sequence[int]) -> Number:
    """Return the number of elements that go into one result."""
    return n.size_of(x.shape[axis] for axis in axes)


def fold_into(
    ctx: Context,
    fold: Fold,
    x: Sample,
    axes: Sequence[int],
    output: Sample,
    centre: Sample | None = None,
    divisor: Number | None = None,
) -> Sample:
    """Launch a fold. `centre` has one element, or one for each of the output's.

    Averages divide by `divisor`, by default the number of elements. NaN is skipped by min and max.
    """
    axes, length = sorted(axes), fold_length(x, axes)
    first = axes[0] if axes else x.ndim
    if axes != list(range(first, first + len(axes))):
        kept = [axis for axis in range(x.ndim) if axis not in axes]
        x, first = transposed(ctx, x, [*axes, *kept], "", index=-1), 0
    outer, inner = n.size_of(x.shape[:first]), n.size_of(x.shape[first + len(axes) :])
    parts = n.where(length * inner < _LARGE, _SHORT_ROW, _LONG_ROW) // n.maximum(inner, 1)
    parts = n.where((parts > 1) & (length >= _LEAST_ROWS * parts), parts, 0)
    rest = n.where(parts > 0, length % n.maximum(parts, 1), length)
    partial = ctx.empty((outer, parts, inner), total_type(fold, x.dtype))
    centre_type = None if centre is None else centre.dtype
    values = {"x": x, "partial": partial, "centre": centre, "length": length, "inner": inner}
    if parts > 0:
        ctx.launch(_wide_kernel(fold, x.dtype, centre_type), outer, parts * inner, **values)
    trailing = first + len(axes) == x.ndim
    ctx.launch(
        _final_kernel(fold, x.dtype, centre_type, output.dtype, trailing),
        *((1, outer) if trailing else (outer, inner)),
        output=output,
        parts=parts,
        rest=rest,
        divisor=length if divisor is None else divisor,
        **values,
    )
    return output
