"""`fn.reductions`: sums, extremes and averages along axes of each sample."""

from __future__ import annotations

import inspect
from typing import ClassVar

from dalliance.augment.tensors.axes import at_most_one, chosen, without
from dalliance.augment.tensors.folding import (
    Fold,
    fold_into,
    fold_length,
    folded_extents,
    total_type,
)
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import F32, F64
from dalliance.pipeline.operators.arguments import DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample

_SHARED_HELP = """
    axes: The axes to reduce, by number. By default all.
    axis_names: The same, by name.
    keep_dims: Leave the reduced axes in place, with extent 1."""


class _Reduction(Operator):
    axes: tuple[int, ...] | None = None
    axis_names: str | None = None
    keep_dims: bool = False

    role_rules = Rules(Rule.DROPPED, mask=Rule.KEPT)
    fold: ClassVar[Fold]

    def __init_subclass__(cls, kind: str | None = None) -> None:
        cls.__doc__ = inspect.cleandoc(cls.__doc__ or "").replace("Args:", f"Args:{_SHARED_HELP}")
        super().__init_subclass__(kind)

    def validate(self) -> None:
        at_most_one(self, "axes", "axis_names")

    def _output(self, ctx: Context, x: Sample, dtype: DType) -> tuple[list[int], Sample]:
        axes = chosen(x, self.axes, self.axis_names)
        if self.keep_dims:
            return axes, ctx.output(folded_extents(x, axes), dtype, x.layout)
        extents = [extent for axis, extent in enumerate(x.shape) if axis not in axes]
        return axes, ctx.output(extents, dtype, without(x.layout, axes))


def _real_type(x: Sample) -> DType:
    return F64 if x.dtype == F64 else F32


class Min(_Reduction, kind="reductions.min"):
    """Give the smallest element. NaN is skipped, and no elements give the type's largest value.

    Args:
    """

    fold: ClassVar[Fold] = "min"

    def run(self, ctx: Context, x: Sample) -> Sample:
        return fold_into(ctx, self.fold, x, *self._output(ctx, x, x.dtype))


class Max(Min, kind="reductions.max"):
    """Give the largest element. NaN is skipped, and no elements give the type's smallest value.

    Args:
    """

    fold: ClassVar[Fold] = "max"


class Sum(_Reduction, kind="reductions.sum"):
    """Add elements up, in 64 bits.

    Args:
        dtype: The output's type. By default int64 or uint64 for integers, and float32 for floats
            other than float64.
    """

    dtype: DTypeArg = None

    fold: ClassVar[Fold] = "sum"

    def run(self, ctx: Context, x: Sample) -> Sample:
        total = total_type(self.fold, x.dtype)
        default = _real_type(x) if total == F64 else total
        dtype = default if self.dtype is None else self.dtype
        return fold_into(ctx, self.fold, x, *self._output(ctx, x, dtype))


class Mean(Sum, kind="reductions.mean"):
    """Give the mean. That of no elements is NaN.

    Args:
        dtype: The output's type. By default float32, or float64 for float64.
    """

    fold: ClassVar[Fold] = "mean"


class MeanSquare(Sum, kind="reductions.mean_square"):
    """Give the mean of the squares.

    Args:
        dtype: The output's type. By default float32, or float64 for float64.
    """

    fold: ClassVar[Fold] = "variance"


class RMS(Sum, kind="reductions.rms"):
    """Give the root of the mean of the squares.

    Args:
        dtype: The output's type. By default float32, or float64 for float64.
    """

    fold: ClassVar[Fold] = "std_dev"


class Variance(_Reduction, kind="reductions.variance"):
    """Give the variance about the second input: the mean over the same axes, or one number.

    Args:
        ddof: Divide by this much less than the number of elements.
    """

    ddof: int = arg(0, min=0)

    fold: ClassVar[Fold] = "variance"

    def run(self, ctx: Context, x: Sample, mean: Sample) -> Sample:
        axes, output = self._output(ctx, x, _real_type(x))
        kept = [extent for axis, extent in enumerate(x.shape) if axis not in axes]
        if mean.shape not in (tuple(kept), folded_extents(x, axes)) and mean.size != 1:
            raise ValueError(
                f"the mean has the shape {mean.shape}, but these axes leave "
                f"{tuple(kept)}; reduce the same axes for both"
            )
        return fold_into(ctx, self.fold, x, axes, output, mean, fold_length(x, axes) - self.ddof)


class StdDev(Variance, kind="reductions.std_dev"):
    """Give the standard deviation about the second input, as `variance` takes it.

    Args:
        ddof: Divide by this much less than the number of elements.
    """

    fold: ClassVar[Fold] = "std_dev"
