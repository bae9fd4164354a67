"""`dilate` and `erode` with a rectangle, as one pass down the picture and one across it."""

from __future__ import annotations

import functools
from typing import ClassVar

from dalliance.augment.filtering.windows import Margins, Windows, launch_windows, padded
from dalliance.augment.geometry.interpolation import BorderMode
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import Expr, loop, minimum, select
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Frames
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample

_MAX_SIDE = 4095

_ARGS = """Takes any type. Masks are treated as pictures are, and boxes stay as they are.

    Args:
        mask_size: The rectangle's (width, height), in DALI's order, or one number for both.
        anchor: Its (x, y) that lies on the output's pixel. -1 is the middle.
        iterations: Applies it this many times, as one rectangle of up to 4,095 pixels a side.
        border_mode: What lies outside the input: "constant" and "replicate", which both leave it
            out; "reflect" and "reflect_101", which mirror with and without the edge; or "wrap".
    """


@functools.cache
def _kernel(dtype: DType, takes_largest: bool, unrolled: int) -> Kernel:
    """A round takes several taps. Those beyond the window repeat its last, which does no harm."""
    kernel = Kernel("morphology")
    windows, step, last = Windows(kernel, dtype), kernel.scalar("step"), kernel.scalar("last")

    def better(best: Expr, value: Expr) -> Expr:
        return select(value > best if takes_largest else value < best, value, best)

    def compare(number: Expr, best: list[Expr]) -> list[Expr]:
        taps = (minimum(number * unrolled + k + 1, last) for k in range(unrolled))
        return [functools.reduce(better, (windows.at_offset(tap * step) for tap in taps), best[0])]

    windows.store(dtype, loop((last + unrolled - 1) // unrolled, [windows.at(0, 0)], compare))
    return kernel


class _Morphology(Operator):
    mask_size: Arg = arg((3, 3), min=1, max=_MAX_SIDE, integer=True)
    anchor: Arg = arg((-1, -1), min=-1, max=_MAX_SIDE, integer=True)
    iterations: int = arg(1, min=0, max=_MAX_SIDE)
    border_mode: BorderMode = "constant"

    role_rules = Rules(Rule.SPARED, mask=Rule.KEPT)
    frames = Frames.EACH
    takes_largest: ClassVar[bool]

    def _margins(self, ctx: Context) -> Margins:
        sizes, anchors = ctx.arg("mask_size"), ctx.arg("anchor")
        if not {sizes.size, anchors.size} <= {1, 2}:
            raise ValueError("mask_size and anchor must each be one number, or two for x and y")
        margins: list[Number] = []
        for axis in -1, 0:
            size, anchor = n.to_int(sizes.flat[axis]), n.to_int(anchors.flat[axis])
            if anchor >= size:
                raise ValueError(f"anchor must be -1 or below mask_size, {size}, not {anchor}")
            if (size - 1) * self.iterations >= _MAX_SIDE:
                raise ValueError(f"the iterations together must span at most {_MAX_SIDE:,} pixels")
            before = n.where(anchor < 0, size // 2, anchor)
            margins += [before * self.iterations, (size - 1 - before) * self.iterations]
        return Margins(*margins)

    def run(self, ctx: Context, x: Sample) -> Sample:
        picture, margins = Picture(x), self._margins(ctx)
        output = picture.output(ctx, picture.height, picture.width)
        if x.size == 0:
            return output
        # A repeated edge adds no value that the window does not hold already.
        border: BorderMode = "replicate" if self.border_mode == "constant" else self.border_mode
        source = padded(ctx, picture, margins, border)
        planes, _, pitch = source.shape
        between = ctx.empty((planes, picture.height, pitch), x.dtype, "CHW")
        down, across = margins.top + margins.bottom, margins.left + margins.right
        kernel = _kernel(x.dtype, self.takes_largest, 2 if n.maximum(down, across) <= 4 else 5)
        launch_windows(ctx, kernel, source, between, last=down, step=pitch)
        launch_windows(ctx, kernel, between, output, last=across, step=picture.lanes)
        return output


class Dilate(_Morphology, kind="experimental.dilate"):
    __doc__ = f"""Replace each level by the largest in a rectangle around it, in its own channel.

    {_ARGS}"""

    takes_largest = True


class Erode(_Morphology, kind="experimental.erode"):
    __doc__ = f"""Replace each level by the smallest in a rectangle around it, in its own channel.

    {_ARGS}"""

    takes_largest = False
