"""Dropout of whole rectangles."""

import functools
from typing import Any

import numpy as np

from dalliance.augment.dropout import Masking, masked
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import Array
from dalliance.kernels.expr import (
    BOOL,
    F64,
    I32,
    U32,
    Expr,
    bitcast,
    cast,
    const,
    loop,
    minimum,
    where,
)
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import Table
from dalliance.pipeline.operators.sample import Sample
from dalliance.rng.stream import Stream, kernel_stream, stream_values

_RANGES = ("num_holes", "hole_height", "hole_width")


@functools.cache
def _hole_kernel() -> Kernel:
    """Give each column a hole: its top, left, height and width. Surplus ones are empty."""
    kernel = Kernel("holes", vectorize=False)
    rng = kernel_stream(kernel, kernel.column)

    def within(stream: Stream, name: str, unit: Expr | int, most: Expr) -> Expr:
        low, high = (
            minimum((kernel.scalar(f"{name}_{end}", F64) * unit).astype(I32), most)
            for end in ("low", "high")
        )
        return low + cast(stream.integer(high - low + 1), I32)

    exists = kernel.column < within(rng.at(0), "num_holes", 1, kernel.columns)
    normalized, hole = kernel.scalar("normalized"), []
    for axis in ("height", "width"):
        extent = kernel.scalar(axis)
        size = within(rng, f"hole_{axis}", where(normalized, extent, 1), extent)
        hole += [rng.integer(extent - size + 1), where(exists, size, 0)]
    kernel.buffer("holes", I32).store(kernel.column * 4, hole[::2] + hole[1::2])
    return kernel


class CoarseDropout(Masking, kind="coarse_dropout"):
    """Blank out random rectangles, which lie wholly inside the picture and may overlap.

    The number and sizes are each one value, or a range (low, high) that includes both ends.
    Nothing is rescaled.

    Args:
        num_holes: How many rectangles, up to 1,024.
        hole_height: Their heights. One beyond the picture's is cut to it.
        hole_width: Their widths, likewise.
        normalized: Sizes are fractions of the picture's height and width. If false, pixels.
        fill_value: What dropped pixels become; one value, or one for each channel.
        is_training: If false, nothing is drawn or dropped.
        mask: A mask to apply in place of a drawn one. It broadcasts to the input.
        return_mask: Also return the mask, which holds 0 in the holes and else 1. Only in training.
    """

    num_holes: Arg = arg((1, 2), min=0, max=1024, integer=True)
    hole_height: Arg = arg((0.1, 0.2), min=0)
    hole_width: Arg = arg((0.1, 0.2), min=0)
    normalized: bool = True
    fill_value: Arg = arg(0.0, finite=False)
    return_mask: bool = False

    @classmethod
    def host_arguments(cls) -> frozenset[str]:
        return super().host_arguments() | set(_RANGES)

    @property
    def prefers_pixels(self) -> bool:
        return self.is_drawing

    def validate(self) -> None:
        super().validate()
        for name in _RANGES:
            if isinstance(value := getattr(self, name), np.ndarray):
                self._range(name, value.astype(object))

    def _range(self, name: str, values: Array) -> dict[str, Number]:
        if values.size not in (1, 2):
            raise ValueError(f"{name} must be one number or (low, high), not {values.tolist()}")
        low, high = values.flat[0], values.flat[-1]
        if low > high:
            raise ValueError(f"{name} must not have low above high")
        if name != "num_holes" and self.normalized and high > 1:
            raise ValueError(
                f"{name} must be a fraction of at most 1, not {high}; for pixels, give "
                "normalized=False"
            )
        if not self.normalized and (high > 0) & (high < 0.5):
            raise ValueError(f"{name} is in pixels when normalized is false, so it rounds to 0")
        return {f"{name}_low": low, f"{name}_high": high}

    def operands(self, ctx: Context, *inputs: Sample) -> dict[str, Any]:
        operands = super().operands(ctx, *inputs)
        if not self.is_drawing:
            return operands
        picture = Picture(inputs[0])
        values = stream_values(ctx)
        values.update(height=picture.height, width=picture.width, normalized=self.normalized)
        for name in _RANGES:
            values |= self._range(name, ctx.arg(name))
        count = n.maximum(n.to_int(values["num_holes_high"]), 1)
        holes = ctx.empty((count, 4), I32)
        ctx.launch(_hole_kernel(), 1, count, holes=holes, **values)
        ctx.report("holes", holes, lambda rows: rows[rows[:, 2:].all(axis=1)])
        return operands | {"_holes": Table(holes)}

    def generate(self, rng: Stream, x: Expr) -> Expr:
        site = self.site
        first = int(site.layout == "CHW")
        key = "covered", site.lane if first or site.ndim == 2 else 0
        if key not in site.memo:  # a pixel's channels share the search
            site.memo[key] = self._covered(site.coordinate(first), site.coordinate(first + 1))
        return cast(~site.memo[key], site.real)

    def _covered(self, row: Expr, column: Expr) -> Expr:
        holes = vars(self)["_holes"]

        def inside(place: Expr, start: Expr, size: Expr) -> Expr:
            return bitcast(place - start, U32) < bitcast(size, U32)

        def step(number: Expr, state: list[Expr]) -> list[Expr]:
            top, left, height, width = holes.load(number * 4, 4)
            return [state[0] | inside(row, top, height) & inside(column, left, width)]

        return loop(holes.size >> 2, [const(False, BOOL)], step)[0]

    def apply(self, x: Expr, noise: Expr) -> Expr:
        return masked(x, noise, self.fill_value, self.site.real, scaled=not self.is_drawing)
