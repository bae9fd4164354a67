"""`fn.tensor_resize`: resizing along any axes."""

from collections.abc import Sequence
from typing import Literal

from dalliance.augment.resampling import sizing
from dalliance.augment.resampling.resize import _FILTER_ARGS, Scaling
from dalliance.augment.tensors.axes import at_most_one, chosen
from dalliance.kernels.batch import MAX_SAMPLE_SIZE
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample, Shape


class TensorResize(Scaling, kind="tensor_resize"):
    __doc__ = f"""Resize any axes of a tensor. A mask is sampled by its nearest element.

    It takes the types that `resize` takes. The arguments that are given for each axis have one
    number for each of `axes`, or one for all.

    Args:
        sizes: The new extents. An extent of 0 is missing, and a negative one flips its axis.
        scales: Instead of `sizes`, the factors on the input's extents.
        axes: The axes to resize, by number. By default all.
        axis_names: The same, by name.
        mode, max_size, roi_start, roi_end, roi_relative, subpixel_scale: As in `resize`.
        size_rounding: How a fractional size becomes whole: "round", "truncate" or "ceil".
        alignment: Where `subpixel_scale` adjusts the region, the point of it that stays in place,
            from 0 at its start to 1 at its end.
{_FILTER_ARGS}"""

    sizes: Arg = arg(None, min=-MAX_SAMPLE_SIZE, max=MAX_SAMPLE_SIZE)
    scales: Arg = None
    axes: tuple[int, ...] | None = None
    axis_names: str | None = None
    size_rounding: Literal["round", "truncate", "ceil"] = "round"  # type: ignore[assignment]
    alignment: Arg = arg(0.5, min=0, max=1)

    role_rules = Rules(Rule.REFUSED, mask=Rule.MOVED)

    def validate(self) -> None:
        super().validate()
        at_most_one(self, "axes", "axis_names")
        if (self.sizes is None) == (self.scales is None):
            raise ValueError("give either sizes or scales")
        if self.scales is not None and self.mode in ("not_larger", "not_smaller"):
            raise ValueError(f"mode={self.mode!r} needs sizes, not scales")

    def wanted(self, ctx: Context, extents: Shape) -> tuple[Shape, sizing.Mode]:
        if self.scales is None:
            return sizing.per_axis("sizes", ctx.arg("sizes"), len(extents)), self.mode
        scales = sizing.per_axis("scales", ctx.arg("scales"), len(extents))
        pairs = zip(scales, extents, strict=True)
        return tuple(n.single(n.single(scale) * extent) for scale, extent in pairs), self.mode

    def anchors(self, ctx: Context, count: int) -> Sequence[Number]:
        return sizing.per_axis("alignment", ctx.arg("alignment"), count)

    def run(self, ctx: Context, *inputs: Sample) -> list[Sample]:
        return [self._resized(ctx, x, index) for index, x in enumerate(inputs)]

    def _resized(self, ctx: Context, x: Sample, index: int) -> Sample:
        if x.ndim == 0 or x.size == 0:
            raise ValueError(f"a sample of shape {x.shape} cannot be resized")
        places = chosen(x, self.axes or None, self.axis_names or None)
        intervals = self.intervals(ctx, tuple(x.shape[at] for at in places))
        axes = {
            at: self._axis(ctx, x.shape[at], shown, at == max(places))
            for at, shown in zip(places, intervals, strict=True)
        }
        return self.resized(ctx, x, axes, index)
