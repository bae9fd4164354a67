"""Finds the part of each picture that the operator after a decoder will look at.

Draws are a pure function of the sample, so `random_resized_crop` can be asked for its windows
before its turn. The pictures keep their size, and the rest of them is left unwritten.
"""

import copy

import numpy as np

from dalliance.augment.decoding.jpeg import Region
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.resampling.resize import RandomResizedCrop
from dalliance.kernels.batch import Batch
from dalliance.kernels.expr import U8
from dalliance.pipeline.operators.context import Context


def used_region(ctx: Context, pictures: Batch) -> Region | None:
    """Return all of the step's output that can reach the user, or None if any of it may."""
    takers = ctx.evaluation.graph.takers.get((ctx.step.serial, 0), ())
    # A filter's padding gives unwritten pixels the weight 0, which would not cancel a NaN.
    if len(takers) != 1 or pictures.dtype != U8 or ctx.evaluation.reports is not None:
        return None
    (step,) = takers
    operator = step.operator
    if type(operator) is not RandomResizedCrop or step.arguments or step.branch != ctx.step.branch:
        return None
    ahead = copy.copy(ctx)
    ahead.step = step
    plan = operator.plan(ahead, Picture(pictures.reshape((*pictures.extents[:2], 1), "HWC")))
    top, left = (np.broadcast_to(axis.low, ctx.count).astype(np.int64) for axis in (plan.y, plan.x))
    return Region(top, left, plan.y.span, plan.x.span)
