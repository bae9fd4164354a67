"""Finds the objects of a mask: the connected stretches of one label, in any number of axes.

The mask is cut into runs of equal labels along its last axis. Runs that touch along another axis
are joined in a union-find forest, so after one pass over the mask the work grows with the runs.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from dalliance.augment.segmentation.flags import count_set, empty_flags, list_set
from dalliance.augment.tensors.strided import strides
from dalliance.kernels.batch import DType
from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import BOOL, I32, I64
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample


class Objects(NamedTuple):
    """A mask's objects, in the order of their first elements."""

    labels: Sample
    """The int64 label of each."""
    boxes: Sample
    """An int32 row for each: its first coordinates, and then those just past it."""


@functools.cache
def _changes_kernel(dtype: DType) -> Kernel:
    kernel = Kernel("label_changes")
    mask = kernel.buffer("mask", dtype)
    kernel.buffer("flags", BOOL)[kernel.column + 1] = mask[kernel.column + 1] != mask[kernel.column]
    return kernel


@functools.cache
def _labels_kernel(dtype: DType) -> Kernel:
    kernel = Kernel("run_labels", vectorize=False)
    start = kernel.buffer("starts", I32)[kernel.column]
    kernel.buffer("labels", I64)[kernel.column] = kernel.buffer("mask", dtype)[start]
    return kernel


@Translated
def _flag_row_starts(row: View) -> None:
    flags = view(row[0], row[1], np.uint8)
    for at in range(0, row[1], row[2]):
        flags[at] = 1


def _coordinate(place: int, axes: View, axis: int) -> int:
    """`axes` holds the stride and the extent of each axis."""
    steps: int = place // axes[2 * axis]
    extent: int = axes[2 * axis + 1]
    return steps - steps // extent * extent


def _root(parents: View, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@Translated
def _number_objects(row: View) -> None:
    """Give each run its object's number, or -1 for the background, and count the objects."""
    starts, labels = view(row[0], row[1], np.int32), view(row[2], row[3], np.int64)
    parents, axes = view(row[4], row[5], np.int32), view(row[6], row[7], np.int64)
    runs, background = row[3], row[10]
    for run in range(runs):
        parents[run] = run
    for axis in range(row[7] >> 1):
        stride, first = axes[2 * axis], 0
        for run in range(runs if stride > 1 else 0):
            if labels[run] == background or _coordinate(starts[run], axes, axis) == 0:
                continue
            while starts[first + 1] <= starts[run] - stride:
                first += 1
            other = first
            while starts[other] < starts[run + 1] - stride:
                if labels[other] == labels[run]:
                    a, b = _root(parents, other), _root(parents, run)
                    parents[max(a, b)] = min(a, b)
                other += 1
    count = 0
    for run in range(runs):  # a parent comes before its children, so it has its number by then
        if labels[run] == background:
            parents[run] = -1
        elif parents[run] == run:
            parents[run], count = count, count + 1
        else:
            parents[run] = parents[parents[run]]
    view(row[8], 1, np.int64)[0] = count


@Translated
def _enclose_objects(row: View) -> None:
    starts, labels = view(row[0], row[1], np.int32), view(row[2], row[3], np.int64)
    numbers, axes = view(row[4], row[5], np.int32), view(row[6], row[7], np.int64)
    classes, boxes = view(row[8], row[9], np.int64), view(row[10], row[11], np.int32)
    ndim, seen = row[7] >> 1, 0
    for run in range(row[3]):
        number = numbers[run]
        if number < 0:
            continue
        is_new = number == seen
        seen += is_new
        classes[number] = labels[run]
        for axis in range(ndim):
            at, low = number * 2 * ndim + axis, _coordinate(starts[run], axes, axis)
            is_along = axes[2 * axis] == 1 and axes[2 * axis + 1] > 1
            high = low + (starts[run + 1] - starts[run] if is_along else 1)
            boxes[at] = low if is_new else min(boxes[at], low)
            boxes[at + ndim] = high if is_new else max(boxes[at + ndim], high)


def find_objects(ctx: Context, mask: Sample, background: Number) -> Objects:
    """Elements are connected if they share a face. The mask must not be empty."""
    flags = empty_flags(ctx, mask.size)
    ctx.launch(_changes_kernel(mask.dtype), 1, mask.size - 1, mask=mask, flags=flags)
    width = next((extent for extent in reversed(mask.shape) if extent > 1), 1)
    ctx.call(_flag_row_starts, flags, width)
    runs = count_set(ctx, flags)
    starts, labels = ctx.empty((runs + 1,), I32), ctx.empty((runs,), I64)
    ctx.call(list_set, flags, starts)
    ctx.launch(_labels_kernel(mask.dtype), 1, runs, mask=mask, starts=starts, labels=labels)
    axes = ctx.tensor(list(zip(strides(mask.shape), mask.shape, strict=True)), I64)
    table, total = (starts, labels, ctx.empty((runs,), I32), axes), ctx.empty((), I64)
    ctx.call(_number_objects, *table, total, background)
    count = ctx.load(total)
    objects = Objects(ctx.empty((count,), I64), ctx.empty((count, 2 * mask.ndim), I32))
    ctx.call(_enclose_objects, *table, *objects)
    return objects
