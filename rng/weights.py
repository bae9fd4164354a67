"""The weights of categories: their checks, and their running sums."""

import numpy as np

from dalliance.kernels.batch import Array, Batch
from dalliance.pipeline.operators.context import Context


def running_sums(weights: Array) -> Array:
    """Return each sample's sums of its first 0, 1, ... weights, rising from exactly 0 to 1."""
    if weights.ndim != 2 or not weights.shape[1]:
        raise ValueError(
            f"p must be a flat list of one or more weights, not of shape {weights.shape[1:]}"
        )
    largest = weights.max(axis=1, keepdims=True).astype(np.float64)
    if not largest.all():
        raise ValueError("p must have a weight above 0")
    sums = np.zeros((len(weights), weights.shape[1] + 1))
    np.cumsum(weights / largest, axis=1, out=sums[:, 1:])  # scaled, so that no sum overflows
    sums /= sums[:, -1:].copy()
    return sums


def weight_table(ctx: Context, constant: Array | None) -> Batch:
    """Return the running sums of the argument p, given those of a constant p."""
    if constant is not None:
        return ctx.constant(constant)
    weights = ctx.arg_batch("p")
    if weights.is_uniform:
        return Batch.from_array(running_sums(weights.array()))
    return Batch.from_samples([running_sums(weights.sample(i)[None])[0] for i in range(ctx.count)])
