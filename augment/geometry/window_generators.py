"""Operators that only draw a crop window, which `slice` or a decoder then cuts."""

from __future__ import annotations

from dalliance.augment.draws import uniform_draws
from dalliance.augment.geometry.window import RandomWindow
from dalliance.kernels.batch import MAX_SAMPLE_SIZE
from dalliance.kernels.expr import I32, I64
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.result_form import ResultForm
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample

_FAR = MAX_SAMPLE_SIZE


class RandomCropGenerator(RandomWindow, kind="random_crop_generator"):
    """Draw the window of `random_resized_crop` for a picture's shape, (height, width, ...).

    Returns its anchor (top, left) and its shape (height, width) as int32, for
    `fn.slice(x, start=anchor, shape=shape, axes=(0, 1))`.

    Args:
        random_area: The range of the window's share of the picture's area.
        random_aspect_ratio: The range of its width over its height.
        num_attempts: After this many windows that do not fit, the largest allowed one is taken.
    """

    role_rules = Rules(Rule.REFUSED)
    host_only = True
    result_form = ResultForm(2)

    def run(self, ctx: Context, shape: Sample) -> list[Sample]:
        if shape.ndim != 1 or shape.size < 2:
            raise ValueError(
                "the input must be a picture's shape, such as fn.peek_image_shape gives, not a "
                f"sample of shape {shape.shape}"
            )
        height, width = (n.to_int(ctx.load(shape, axis)) for axis in range(2))
        if (n.minimum(height, width) < 1) | (n.maximum(height, width) > _FAR):
            raise ValueError(f"a picture's sides must be from 1 to {_FAR:,}, not {height, width}")
        window = self.draw_window(ctx, height, width)
        return [ctx.tensor(list(pair), I32) for pair in (window[:2], window[2:])]


class RoiRandomCrop(Operator, kind="roi_random_crop"):
    """Draw the int64 start of a window that covers as much of a region of interest as it can.

    Along each axis, the window holds the whole region, or lies inside it if the region is the
    longer. With an input or `in_shape`, it also stays inside that shape.

    Args:
        crop_shape: The window's extent along each axis.
        roi_start: The region's first coordinates.
        roi_end: The coordinates just past the region.
        roi_shape: The region's extents, instead of `roi_end`.
        in_shape: The shape to stay inside, instead of an input.
    """

    crop_shape: Arg = arg(min=0, max=_FAR, integer=True)
    roi_start: Arg = arg(min=-_FAR, max=_FAR, integer=True)
    roi_end: Arg = arg(None, min=-_FAR, max=_FAR, integer=True)
    roi_shape: Arg = arg(None, min=0, max=_FAR, integer=True)
    in_shape: Arg = arg(None, min=0, max=_FAR, integer=True)
    seed: int | None = None

    role_rules = Rules(Rule.DROPPED)
    host_only = True

    @property
    def reads_inputs(self) -> bool:
        return False

    def validate(self) -> None:
        if (self.roi_end is None) == (self.roi_shape is None):
            raise ValueError("give one of roi_end and roi_shape")

    def _coordinates(self, ctx: Context, name: str) -> list[Number]:
        given, count = ctx.arg(name), ctx.arg("crop_shape").size
        if given.size != count:
            raise ValueError(f"{name} must have {count} values, as crop_shape, not {given.size}")
        return list(map(n.to_int, given.flat))

    def _bounds(self, ctx: Context, x: Sample | None) -> list[Number] | None:
        if x is None:
            return None if self.in_shape is None else self._coordinates(ctx, "in_shape")
        if self.in_shape is not None:
            raise ValueError("give an input or in_shape, not both")
        if x.ndim != ctx.arg("crop_shape").size:
            raise ValueError(f"crop_shape must have a value for each axis of the shape {x.shape}")
        return list(x.shape)

    def run(self, ctx: Context, x: Sample | None = None) -> Sample:
        crops, starts = (self._coordinates(ctx, name) for name in ("crop_shape", "roi_start"))
        if self.roi_end is None:
            extents = self._coordinates(ctx, "roi_shape")
            ends = [start + extent for start, extent in zip(starts, extents, strict=True)]
        else:
            ends = self._coordinates(ctx, "roi_end")
        bounds, anchor = self._bounds(ctx, x), []
        for axis, draw in enumerate(uniform_draws(ctx, len(crops))):
            start, end, crop = starts[axis], ends[axis], crops[axis]
            if end < start:
                raise ValueError(f"the region's end {ends} lies before its start {starts}")
            low, high = n.minimum(start, end - crop), n.maximum(start, end - crop)
            if bounds is not None:
                if (start < 0) | (end > bounds[axis]):
                    raise ValueError(f"the region {starts} to {ends} must lie inside {bounds}")
                if crop > bounds[axis]:
                    raise ValueError(f"crop_shape {crops} must fit inside {bounds}; pad the input")
                low, high = n.maximum(low, 0), n.minimum(high, bounds[axis] - crop)
            anchor.append(low + n.to_int(draw * (high - low + 1)))
        ctx.report("anchor", anchor)
        return ctx.tensor(anchor, I64)
