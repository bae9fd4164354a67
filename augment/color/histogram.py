"""Histograms of uint8 pictures, the tables that follow from them, and `equalize`."""

from __future__ import annotations

import functools
from typing import Literal

from dalliance.augment.color.base import Filter
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.tensors.strided import Axis, copy_strided, transposed
from dalliance.kernels.expr import F32, I32, U8, Expr, cast, const, loop, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan.numbers import MAX_LANES, Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample, Shape

LEVELS = 256
Method = Literal["opencv", "pillow"]


@functools.cache
def _clear_kernel() -> Kernel:
    kernel = Kernel("clear")
    kernel.buffer("counts", I32)[kernel.column] = 0
    return kernel


def zeroed_counts(ctx: Context, shape: Shape) -> Sample:
    counts = ctx.empty(shape, I32)
    ctx.launch(_clear_kernel(), 1, counts.size, counts=counts)
    return counts


def _entries(kernel: Kernel, lanes: int) -> tuple[Expr, list[Expr]]:
    """Give a pixel's index, and its channels' places in a table. The grid's rows are planes."""
    index = (kernel.row * kernel.columns + kernel.column) * lanes
    pixel = kernel.buffer("source", U8).load(index, lanes)
    return index, [(kernel.row * lanes + k) * LEVELS + cast(v, I32) for k, v in enumerate(pixel)]


@functools.cache
def _histogram_kernel(lanes: int) -> Kernel:
    kernel = Kernel("histogram")
    counts = kernel.buffer("counts", I32)
    for entry in _entries(kernel, lanes)[1]:
        counts.accumulate(entry, 1)
    return kernel


@functools.cache
def _lookup_kernel(lanes: int) -> Kernel:
    kernel = Kernel("lookup")
    table = kernel.buffer("table", U8)
    index, entries = _entries(kernel, lanes)
    kernel.buffer("target", U8).store(index, [table[entry] for entry in entries])
    return kernel


def histogram(ctx: Context, picture: Picture, wanted: Number = 1) -> Sample:
    """Count each channel's levels. Where `wanted` is 0, the counts are 0."""
    planes, lanes = picture.planes, picture.lanes
    counts = zeroed_counts(ctx, (picture.channels, LEVELS))
    kernel = _histogram_kernel(lanes)
    ctx.launch(kernel, planes * wanted, picture.area, source=picture.sample, counts=counts)
    return counts


def look_up(
    ctx: Context, picture: Picture, table: Sample, target: Sample, wanted: Number = 1
) -> None:
    """Map each channel through its row of a table, except where `wanted` is 0."""
    planes, lanes = picture.planes, picture.lanes
    batches = {"source": picture.sample, "table": table, "target": target}
    ctx.launch(_lookup_kernel(lanes), planes * wanted, picture.area, **batches)


class Counts:
    """A channel's histogram, in a kernel whose rows are channels and whose columns are levels."""

    def __init__(self, kernel: Kernel, measured: Expr | int = 1, summed: Expr | int = 1):
        """If `measured` is 0 the total and extremes are skipped, and if `summed` is 0 the sums."""
        self.buffer = buffer = kernel.buffer("counts", I32)
        self.level = kernel.column
        self._start = start = kernel.row * LEVELS

        def measure(level: Expr, state: list[Expr]) -> list[Expr]:
            total, lowest, highest = state
            count = buffer[start + level]
            return [
                total + count,
                where(total == 0, level, lowest),
                where(count > 0, level, highest),
            ]

        def gather(level: Expr, state: list[Expr]) -> list[Expr]:
            return [state[0] + where(level < self.level, buffer[start + level], 0)]

        zero = const(0, I32)
        self.total, self.lowest, self.highest = loop(LEVELS * measured, [zero] * 3, measure)
        (self.below,) = loop(LEVELS * summed, [zero], gather)

    def at(self, level: Expr) -> Expr:
        return self.buffer[self._start + level]

    def equalized(self, method: Method) -> Expr:
        """Give the level's new value. A channel with too little to spread stays as it is."""
        if method == "pillow":
            step = (self.total - self.at(self.highest)) // (LEVELS - 1)
            return where(step > 0, (self.below + step // 2) // step, self.level).astype(U8)
        darkest = self.at(self.lowest)
        rank, span = self.below + self.at(self.level) - darkest, self.total - darkest
        spread = cast(rank, F32) * (255.0 / cast(span, F32))
        return where(span > 0, spread, self.level).astype(U8)


@functools.cache
def _table_kernel(method: Method) -> Kernel:
    kernel = Kernel("equalize")
    kernel.buffer("table", U8)[kernel.row * LEVELS + kernel.column] = Counts(kernel).equalized(
        method
    )
    return kernel


class Equalize(Filter, kind="equalize"):
    """Spread each channel of uint8 pictures so that its levels are about equally common.

    Args:
        method: Whose formula: "opencv", which DALI follows, or "pillow", which torchvision
            follows. They differ most where the darkest or the lightest level is common.
    """

    method: Method = "opencv"

    input_types = (U8,)

    def run(self, ctx: Context, x: Sample) -> Sample:
        if x.layout != "HWC" or x.dtype != U8 or x.shape[2] <= MAX_LANES:
            return super().run(ctx, x)
        # A kernel holds only a few interleaved channels, so these go through planes.
        height, width, channels = x.shape
        planes, spread = (ctx.empty((channels, height, width), U8, "CHW") for _ in range(2))
        area = height * width
        copy_strided(ctx, x, planes, [Axis(channels, 1, area), Axis(area, channels, 1)], (0, 0))
        self.filter(ctx, Picture(planes), spread)
        return transposed(ctx, spread, (1, 2, 0), "HWC")

    def filter(self, ctx: Context, picture: Picture, output: Sample) -> None:
        counts, table = histogram(ctx, picture), ctx.empty((picture.channels, LEVELS), U8)
        ctx.launch(_table_kernel(self.method), picture.channels, LEVELS, counts=counts, table=table)
        look_up(ctx, picture, table, output)
