"""`fn.normalize`: zero mean and unit deviation, by given or measured statistics."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from dalliance.augment.tensors.axes import at_most_one, chosen
from dalliance.augment.tensors.folding import Fold, fold_into, fold_length, folded_extents
from dalliance.kernels.batch import Batch, Extent, largest, same_extents, smallest
from dalliance.kernels.expr import F32, F64, Expr, sqrt, where
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import Site
from dalliance.pipeline.operators.pointwise import Pointwise


class Normalize(Pointwise, kind="normalize"):
    """Give `scale * (x - mean) / stddev + shift`. Statistics that are not given are measured.

    Where the deviation is 0, as in a flat picture, the result is `shift`. Masks, boxes and labels
    that come in a list with their image pass through unchanged.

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

    def validate(self) -> None:
        at_most_one(self, "axes", "axis_names")
        if self.axes == () or self.axis_names == "":
            raise ValueError("give at least one axis to measure over")
        vars(self)["mixes_samples"] = self.batch

    @functools.cached_property
    def variant(self) -> object:
        return Normalize, self.dtype

    @property
    def spares_marks(self) -> bool:
        return True

    def run(self, ctx: Context, *inputs: Any) -> Any:
        if inputs[0].role is not None and ctx.step.identity.listed:
            return inputs[0].stored()
        return super().run(ctx, *inputs)

    def output_role(self, *inputs: Batch) -> Any:
        return None

    def operands(self, ctx: Context, *inputs: Batch) -> dict[str, Any]:
        operands = super().operands(ctx, *inputs)
        if self.mean is not None and self.stddev is not None:
            return operands
        x = inputs[0].stored()
        name = "stddev" if self.mean is None else "mean"
        given = None if getattr(self, name) is None else _aligned(ctx.arg_batch(name), x)
        axes = chosen(x, self.axes, self.axis_names)
        if given is not None and largest(given.sizes) != 1:
            if self.axes is None and self.axis_names is None:
                axes = [
                    a for a in axes if smallest(given.extents[a]) == largest(given.extents[a]) == 1
                ]
            if not same_extents(given.extents, folded_extents(x, axes)):
                raise ValueError(
                    f"{name} of shape {given.shape(0)} does not fit a sample of shape "
                    f"{x.shape(0)} measured over the axes {axes}; give axes or axis_names to match"
                )
        if self.mean is None:
            given = operands["mean"] = self._measured(ctx, "mean", x, axes, None, 0)
        if self.stddev is None:
            operands["stddev"] = self._measured(ctx, "std_dev", x, axes, given, self.ddof)
        return operands

    def _measured(
        self, ctx: Context, fold: Fold, x: Batch, axes: list[int], centre: Batch | None, ddof: int
    ) -> Batch:
        result, length = ctx.empty(folded_extents(x, axes), F64), fold_length(x, axes)
        if not self.batch:
            return fold_into(ctx, fold, x, axes, result, centre, length - ddof)
        if not result.is_uniform:
            raise ValueError("with batch=True, the samples must agree on the axes that are kept")
        fold_into(ctx, "mean" if fold == "mean" else "variance", x, axes, result, centre, 1)
        count = np.broadcast_to(length, ctx.count).sum() - ddof
        average = ctx.read(result).array().sum(axis=0, keepdims=True) / (
            count if count > 0 else np.nan
        )
        return ctx.constant(average if fold == "mean" else np.sqrt(average))

    def compute(self, site: Site, x: Expr) -> Expr:
        deviation = where(
            self.epsilon > 0.0, sqrt(self.stddev * self.stddev + self.epsilon), self.stddev
        )
        factor = where(deviation > 0.0, self.scale / deviation, 0.0)
        result: Expr = (x - self.mean) * factor + self.shift
        return result.astype(F32 if self.dtype is None else self.dtype)


def _aligned(given: Batch, x: Batch) -> Batch:
    """View a statistic with as many axes as the input, as it will be broadcast."""
    extents: tuple[Extent, ...] = given.extents
    if given.ndim == 1 and "C" in x.layout:
        extents += (1,) * (x.ndim - 1 - x.layout.index("C"))
    return given.reshape((1,) * (x.ndim - len(extents)) + extents)
