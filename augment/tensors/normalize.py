"""`fn.normalize`: zero mean and unit deviation, by given or measured statistics."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from dalliance.augment.ranges import check_statistics
from dalliance.augment.tensors.axes import at_most_one, chosen
from dalliance.augment.tensors.folding import Fold, fold_into, fold_length, folded_extents
from dalliance.kernels.batch import Array, Batch, DType
from dalliance.kernels.cached import cached_property
from dalliance.kernels.expr import F32, F64, Expr, cast, sqrt, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import Site
from dalliance.pipeline.operators.pointwise import Pointwise
from dalliance.pipeline.operators.roles import SPARES_MASKS
from dalliance.pipeline.operators.sample import Sample, Shape

_LONG_ROW = 64  # elements, from which a row's statistics are best read once for the whole row
_SETTINGS = ("epsilon", "scale", "shift")


def _normalized(x: Expr, mean: Any, stddev: Any, epsilon: Any, scale: Any, shift: Any) -> Expr:
    deviation = where(epsilon > 0.0, sqrt(stddev * stddev + epsilon), stddev)
    result: Expr = (x - mean) * where(deviation > 0.0, scale / deviation, 0.0) + shift
    return result


@functools.cache
def _row_kernel(source: DType, real: DType, dtype: DType) -> Kernel:
    """Each row has a mean and a deviation of its own."""
    kernel = Kernel("normalize rows")
    index = kernel.row * kernel.columns + kernel.column
    statistics = [cast(kernel.buffer(name, F64)[kernel.row], real) for name in ("mean", "stddev")]
    settings = [kernel.scalar(name, real) for name in _SETTINGS]
    result = _normalized(kernel.buffer("x", source)[index], *statistics, *settings)
    kernel.buffer("output", dtype)[index] = result.astype(dtype)
    return kernel


class Normalize(Pointwise, kind="normalize"):
    """Give `scale * (x - mean) / stddev + shift`. Statistics that are not given are measured.

    Where the deviation is 0, as in a flat picture, the result is `shift`. Masks pass through
    unchanged, as do boxes and labels that come in a list with their image.

    Args:
        mean: A number, one for each channel, or a tensor that broadcasts to the input.
        stddev: The standard deviation, in the same forms.
        axes: The axes to measure over. By default those along which a given tensor does not vary,
            or else all.
        axis_names: The same, by name: "HW" normalises each channel on its own.
        batch: Measure over the whole batch, so that results depend on what else is in it.
        ddof: Divide the sum of squares by this much less than the number of elements.
        epsilon: Added to the variance.
        scale: The output's deviation.
        shift: The output's mean.
        dtype: The output's type, float32 by default.
    """

    mean: Arg = None
    stddev: Arg = arg(None, min=0)
    axes: tuple[int, ...] | None = None
    axis_names: str | None = None
    batch: bool = False
    ddof: int = arg(0, min=0)
    epsilon: Arg = arg(0.0, min=0, scalar=True)
    scale: Arg = arg(1.0, scalar=True)
    shift: Arg = arg(0.0, scalar=True)
    dtype: DTypeArg = None

    role_rules = SPARES_MASKS

    def validate(self) -> None:
        at_most_one(self, "axes", "axis_names")
        if self.axes == () or self.axis_names == "":
            raise ValueError("give at least one axis to measure over")
        vars(self)["mixes_samples"] = self.batch

    @cached_property
    def variant(self) -> object:
        return Normalize, self.dtype

    def role_source(self, index: int, output: Sample, inputs: Sequence[Sample]) -> Sample | None:
        return None

    def operands(self, ctx: Context, *inputs: Sample) -> dict[str, Any]:
        operands = super().operands(ctx, *inputs)
        if self.mean is not None and self.stddev is not None:
            statistics = self.mean, self.stddev
            if inputs[0].ndim >= 2 and all(
                isinstance(v, np.ndarray) and v.size <= 4 for v in statistics
            ):
                check_statistics(ctx, inputs[0], *(v.ravel().tolist() for v in statistics))
            return operands
        x = inputs[0].stored()
        name = "stddev" if self.mean is None else "mean"
        given = None if getattr(self, name) is None else _aligned(ctx.arg_sample(name), x)
        axes = chosen(x, self.axes, self.axis_names)
        if given is not None and given.size != 1:
            if self.axes is None and self.axis_names is None:
                axes = [a for a in axes if given.shape[a] == 1]
            if given.shape != folded_extents(x, axes):
                raise ValueError(
                    f"{name} of shape {given.shape} does not fit a sample of shape "
                    f"{x.shape} measured over the axes {axes}; give axes or axis_names to match"
                )
        if self.mean is None:
            given = operands["mean"] = self._measured(ctx, "mean", x, axes, None, 0)
        if self.stddev is None:
            operands["stddev"] = self._measured(ctx, "std_dev", x, axes, given, self.ddof)
        return operands

    def _measured(
        self, ctx: Context, fold: Fold, x: Sample, axes: list[int], centre: Sample | None, ddof: int
    ) -> Sample:
        result, length = ctx.empty(folded_extents(x, axes), F64), fold_length(x, axes)
        if not self.batch:
            # As in DALI, too few elements have a variance of 0, to which `epsilon` is added.
            divisor = n.where(length > ddof, n.to_float(length - ddof), np.inf)
            return fold_into(ctx, fold, x, axes, result, centre, divisor)
        fold_into(ctx, "mean" if fold == "mean" else "variance", x, axes, result, centre, 1)

        def over_batch(totals: Batch, lengths: Array) -> Batch:
            if not totals.is_uniform:
                raise ValueError(
                    "with batch=True, the samples must agree on the axes that are kept"
                )
            count = lengths.sum() - ddof
            average = totals.array().sum(axis=0) / (count if count > 0 else np.inf)
            return Batch.repeat(average if fold == "mean" else np.sqrt(average), len(totals))

        measured: Sample = ctx.across(over_batch, ctx.on_host(result), length)
        return measured

    def run(self, ctx: Context, *inputs: Any) -> Any:
        (x,) = inputs
        if self.mean is not None or self.stddev is not None:
            return super().run(ctx, x)
        axes = sorted(chosen(x, self.axes, self.axis_names))
        are_rows = 0 < len(axes) < x.ndim and axes[0] == x.ndim - len(axes)
        if not are_rows or (length := fold_length(x, axes)) < _LONG_ROW:
            return super().run(ctx, x)
        operands = self.operands(ctx, x := x.stored())
        values = {name: operands[name] for name in ("mean", "stddev")}
        values |= {name: operands[name].value for name in _SETTINGS}
        output = ctx.output(x.shape, F32 if self.dtype is None else self.dtype, x.layout)
        kernel = _row_kernel(x.dtype, self.real_type(x), output.dtype)
        ctx.launch(kernel, values["mean"].size, length, x=x, output=output, **values)
        return output

    def compute(self, site: Site, x: Expr) -> Expr:
        result = _normalized(x, self.mean, self.stddev, self.epsilon, self.scale, self.shift)
        return result.astype(F32 if self.dtype is None else self.dtype)


def _aligned(given: Sample, x: Sample) -> Sample:
    """View a statistic with as many axes as the input, as it will be broadcast."""
    extents: Shape = given.shape
    if given.ndim == 1 and "C" in x.layout:
        extents += (1,) * (x.ndim - 1 - x.layout.index("C"))
    return given.reshape((1,) * (x.ndim - len(extents)) + extents)
