"""The weights of categories: their checks, and their running sums."""

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import F64
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample


def _check_shape(weights: Sample | Array) -> None:
    if weights.ndim != 1 or weights.size == 0:
        raise ValueError(
            f"p must be a flat list of one or more weights, not of shape {weights.shape}"
        )


def _require_weight(has_weight: Number) -> None:
    if not has_weight:
        raise ValueError("p must have a weight above 0")


def running_sums(weights: Array) -> Array:
    """Return the sums of the first 0, 1, ... weights, rising from exactly 0 to 1."""
    _check_shape(weights)
    _require_weight(weights.any())
    sums = np.zeros(len(weights) + 1)
    np.cumsum(weights / np.float64(weights.max()), out=sums[1:])  # scaled, so that no sum overflows
    sums /= sums[-1]
    return sums


@Translated
def _running_sums(row: View) -> None:
    """Do for a node's weights what `running_sums` does for constant ones. All zeros give NaN."""
    weights, count, sums = (
        view(row[0], row[1], np.float64),
        row[1],
        view(row[2], row[3], np.float64),
    )
    largest = sums[0] = 0.0
    for k in range(count):
        largest = max(largest, weights[k])
    for k in range(count):
        sums[k + 1] = sums[k] + weights[k] / largest
    for k in range(1, count + 1):
        sums[k] /= sums[count]


def weight_table(ctx: Context, constant: Array | None) -> Sample:
    """Return the running sums of the argument p, given those of a constant p."""
    if constant is not None:
        return ctx.constant(constant)
    weights = ctx.arg_sample("p")
    _check_shape(weights)
    sums = ctx.empty((weights.size + 1,), F64, on_host=True)
    ctx.call(_running_sums, ctx.converted(weights, F64), sums)
    _require_weight(ctx.load(sums, weights.size) == 1)
    return sums
