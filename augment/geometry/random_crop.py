"""Crops of a fixed size at a random place, where every whole-pixel offset is equally likely."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, Literal

from dalliance.augment.draws import uniform_draws
from dalliance.augment.geometry import mistakes
from dalliance.augment.geometry.base import Affine, Geometric, Picture, followers
from dalliance.augment.geometry.class_shares import MOST_CLASSES, first_varied
from dalliance.augment.geometry.framing import check_constant_size, framed, whole_pair
from dalliance.kernels.batch import MAX_SAMPLE_SIZE
from dalliance.kernels.expr import I64
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context, Region
from dalliance.pipeline.operators.roles import Mask
from dalliance.pipeline.operators.sample import Sample

_SHARED_ARGS = """\
        fill_value: The value of the pixels that lie outside the picture, or one for each channel.
        placement: Where a picture lies in a window that is larger than it: "random" as in
            torchvision, "center", or "start", which pads the right and the bottom as mmseg does.
"""


class _OffsetCrop(Geometric[Region]):
    """Chooses one window for the whole list. The window may pass the picture's edges."""

    size: Arg = arg(min=1, max=MAX_SAMPLE_SIZE, integer=True)
    fill_value: Arg = arg(0.0, finite=False)
    placement: Literal["random", "center", "start"] = "random"
    seed: int | None = None
    _first: Any = None
    _window: Any = None
    """The list's first picture and its window, in the copy that `run` makes for one sample."""

    def validate(self) -> None:
        check_constant_size(self.size)

    def windows(
        self, ctx: Context, picture: Picture, count: int, padding: tuple[Number, Number] = (0, 0)
    ) -> list[Region]:
        """Draw some windows, in a picture that is padded on all sides."""

        def offset(draw: Number, extent: Number, size: Number, pad: Number) -> Number:
            room = extent + 2 * pad - size
            drawn = n.minimum(room, 0) + n.to_int(draw * (abs(room) + 1))
            if self.placement != "random":
                drawn = n.where(
                    room >= 0, drawn, -(-room // 2) if self.placement == "center" else 0
                )
            return drawn - pad

        (height, width), draws = whole_pair(ctx), uniform_draws(ctx, 2 * count)
        tops = [offset(draw, picture.height, height, padding[0]) for draw in draws[::2]]
        lefts = [offset(draw, picture.width, width, padding[1]) for draw in draws[1::2]]
        return [Region(top, left, height, width) for top, left in zip(tops, lefts, strict=True)]

    def choose(self, ctx: Context, first: Picture, inputs: Sequence[Sample]) -> Region:
        return self.windows(ctx, first, 1)[0]

    def factor(self, first: Picture, picture: Picture) -> Number:
        """Return how many times a picture is as large as the list's first one."""
        raise NotImplementedError

    def run(self, ctx: Context, *inputs: Sample) -> Sample | Sequence[Sample]:
        chosen = copy.copy(self)
        chosen._first = Picture(inputs[min(followers(inputs))])
        chosen._window = self.choose(ctx, chosen._first, inputs)
        ctx.report("window", list(chosen._window))
        return Geometric.run(chosen, ctx, *inputs)

    def plan(self, ctx: Context, picture: Picture) -> Region:
        factor = self.factor(self._first, picture)
        return Region(*(factor * each for each in self._window))

    def mapping(self, ctx: Context, picture: Picture, plan: Region) -> list[Affine]:
        return [Affine(x0=-plan.left, y0=-plan.top)]

    def move(self, ctx: Context, picture: Picture, plan: Region) -> Sample:
        return framed(ctx, picture, (plan.height, plan.width), (-plan.top, -plan.left))


def _inside(window: Region, picture: Picture) -> Region:
    """Return the part of a window that lies in a picture."""
    top, bottom = (n.clamp(window.top + at, 0, picture.height) for at in (0, window.height))
    left, right = (n.clamp(window.left + at, 0, picture.width) for at in (0, window.width))
    return Region(top, left, bottom - top, right - left)


class RandomCrop(_OffsetCrop, kind="random_crop"):
    __doc__ = f"""Cut a window of one size out of each picture, and pad a picture that is smaller.

    Every offset is equally likely, whereas `fn.crop` at a uniform position gives the first and
    the last one half the chance. The pictures of a list must have one size.

    Args:
        size: The window's (height, width) in pixels, or one number for both.
        padding: Pixels that are first added above and below, and left and right, or one number for
            all sides. CIFAR's recipe takes 4.
        max_class_share: Draw again until the largest class covers less than this share of the
            counted pixels in the list's first mask. It is mmseg's `cat_max_ratio`, often 0.75.
            A window with more than {MOST_CLASSES:,} classes is always taken.
        ignore_index: The label that `max_class_share` does not count, or None.
        num_attempts: How many windows are tested. If all fail, one more is drawn and taken.
{_SHARED_ARGS}"""

    padding: Arg = arg(0, min=0, max=MAX_SAMPLE_SIZE, integer=True)
    max_class_share: float | None = arg(None, above=0, max=1)
    ignore_index: int | None = arg(255, min=-(2**31), max=2**32)
    num_attempts: int = arg(10, min=1, max=100)

    def validate(self) -> None:
        super().validate()
        check_constant_size(self.padding, "padding")

    def factor(self, first: Picture, picture: Picture) -> Number:
        if (picture.height != first.height) | (picture.width != first.width):
            raise ValueError(
                f"the pictures of the list must have one size, not {first.height}x{first.width} "
                f"and {picture.height}x{picture.width}; for two resolutions of one scene, use "
                "fn.paired_random_crop"
            )
        return 1

    def choose(self, ctx: Context, first: Picture, inputs: Sequence[Sample]) -> Region:
        padding = whole_pair(ctx, "padding")
        if self.max_class_share in (None, 1):  # as in mmseg, 1 sets no limit
            return self.windows(ctx, first, 1, padding)[0]
        mask = next((Picture(x) for x in inputs if type(x.role) is Mask), None)
        if mask is None or mask.channels != 1:
            raise ValueError(
                "max_class_share needs a mask with one channel in the list; mark it with "
                "fn.as_mask, or convert a coloured one with fn.colors_to_labels"
            )
        windows = self.windows(ctx, first, self.num_attempts + 1, padding)
        parts = [_inside(window, mask) for window in windows]
        place = first_varied(ctx, mask, parts, self.max_class_share, self.ignore_index)
        corners = ctx.tensor([window[:2] for window in windows], I64)
        top, left = ctx.values(corners.view(2 * place, (2,)))
        return windows[0]._replace(top=top, left=left)

    def region_of_interest(self, ctx: Context, x: Sample) -> Region | None:
        if self.max_class_share is not None or self.padding.any():
            return None
        return _inside(self.windows(ctx, Picture(x), 1)[0], Picture(x))


class PairedRandomCrop(_OffsetCrop, kind="paired_random_crop"):
    __doc__ = f"""Cut the same part out of a scene's low and high resolution: `[low, high]`.

    The window is drawn in the first picture, with every offset equally likely. In each other
    picture it is as many times larger as the picture is, so the pixels stay aligned. Masks, boxes
    and keypoints follow the picture before them.

    Args:
        size: The window's (height, width) in the first picture, or one number for both.
        scale: How many times the other pictures are as large as the first. They may have up to
            `scale - 1` further rows and columns. By default each must be an exact multiple.
{_SHARED_ARGS}"""

    scale: int | None = arg(None, min=1, max=MAX_SAMPLE_SIZE)

    def factor(self, first: Picture, picture: Picture) -> Number:
        if picture.sample is first.sample:
            return 1
        factor = self.scale or n.maximum(picture.height // n.maximum(first.height, 1), 1)
        most = self.scale or 1
        rows, columns = picture.height - factor * first.height, picture.width - factor * first.width
        if (rows < 0) | (rows >= most) | (columns < 0) | (columns >= most):
            wanted = f"{self.scale} times" if self.scale else "a whole number of times"
            raise ValueError(
                f"a picture of {picture.height}x{picture.width} is not {wanted} as large as the "
                f"first, of {first.height}x{first.width}; give the low resolution first, and "
                "scale= if its size was rounded down"
            )
        return factor

    def view(self, ctx: Context, picture: Picture, plan: Region) -> mistakes.View:
        return [(0, 1, 1)]  # all show the same part, whatever rows and columns they have to spare
