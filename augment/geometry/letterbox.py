"""Fits pictures into one size without stretching them."""

from __future__ import annotations

from typing import Any, NamedTuple

from dalliance.augment.geometry.base import Affine, Picture
from dalliance.augment.geometry.framing import check_constant_size, framed, whole_pair
from dalliance.augment.resampling.resize import _FILTER_ARGS, _Resampler
from dalliance.augment.resampling.separable import Resampling
from dalliance.augment.resampling.sizing import Interval, Pair, axis_pair
from dalliance.kernels.batch import MAX_SAMPLE_SIZE, DType
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample


class _Fit(NamedTuple):
    height: Number
    width: Number
    top: Number
    left: Number
    resampling: Resampling


class _Intermediate(Picture):
    """A picture whose result is not yet the step's output."""

    def output(
        self, ctx: Context, height: Number, width: Number, dtype: DType | None = None
    ) -> Sample:
        dtype = self.sample.dtype if dtype is None else dtype
        return ctx.empty(self.by_axis(height, width, self.channels), dtype, self.sample.layout)


class Letterbox(_Resampler, kind="letterbox"):
    __doc__ = f"""Resize pictures to fit in a size with their aspect ratio kept, and pad the rest.

    The defaults are YOLO's, so it does not antialias. The picture lies at a whole pixel, and its
    labels take the same offset. A picture that already has the right size is not resampled.

    Args:
        size: The output's (height, width) in pixels, or one number for both.
        fill_value: The padding's value, or one for each channel.
        scale_up: Whether a picture that is smaller than `size` is enlarged.
        align: Pad less, by as many multiples of this as fit. If `size` is a multiple of it, the
            output is the smallest one that is too. YOLO's validation takes 32.
        paste_x, paste_y: The share of the padding that lies left of and above the picture. It is
            rounded down, so an odd pixel goes to the right or the bottom.
{_FILTER_ARGS}"""

    size: Arg = arg(min=1, max=MAX_SAMPLE_SIZE, integer=True)
    fill_value: Arg = arg(114.0, finite=False)
    scale_up: bool = True
    align: int | None = arg(None, min=1)
    paste_x: Arg = arg(0.5, min=0, max=1, scalar=True)
    paste_y: Arg = arg(0.5, min=0, max=1, scalar=True)
    antialias: bool = False

    @property
    def drops_boxes(self) -> bool:
        return False

    def validate(self) -> None:
        check_constant_size(self.size)

    def intervals(self, ctx: Context, extent: Pair) -> list[Interval]:
        height, width = axis_pair("size", ctx.arg("size"))
        scale = n.minimum(height / extent[0], width / extent[1])
        scale = scale if self.scale_up else n.minimum(scale, 1.0)
        sizes = (n.maximum(n.to_int(n.rint(side * scale)), 1) for side in extent)
        return [
            Interval(size, 0.0, n.to_float(side)) for size, side in zip(sizes, extent, strict=True)
        ]

    def plan(self, ctx: Context, picture: Picture) -> Any:
        resampling = super().plan(ctx, picture)
        sides, corner = [], []
        inner = resampling.height, resampling.width
        for whole, side, name in zip(whole_pair(ctx), inner, ("paste_y", "paste_x"), strict=True):
            padding = (whole - side) % self.align if self.align else whole - side
            sides.append(side + padding)
            corner.append(n.to_int(padding * ctx.arg(name)))
        return _Fit(sides[0], sides[1], corner[0], corner[1], resampling)

    def mapping(self, ctx: Context, picture: Picture, plan: Any) -> list[Affine]:
        (scaling,) = super().mapping(ctx, picture, plan.resampling)
        return [scaling._replace(x0=plan.left, y0=plan.top)]

    def move(self, ctx: Context, picture: Picture, plan: Any) -> Sample:
        inner: Resampling = plan.resampling
        if self.dtype is not None or (inner.height != picture.height) | (
            inner.width != picture.width
        ):
            resized = super().move(ctx, _Intermediate(picture.sample), inner)
            picture = Picture(resized.marked(picture.sample.role), picture.index)
        return framed(ctx, picture, (plan.height, plan.width), (plan.top, plan.left))
