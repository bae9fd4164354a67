"""The operators that resize."""

import functools
from typing import Any

import numpy as np

from dalliance.augment.geometry.base import Geometric, Picture, axis_map
from dalliance.augment.geometry.window import RandomWindow
from dalliance.augment.resampling import separable, sizing
from dalliance.augment.resampling.crop import Cropping
from dalliance.augment.resampling.filters import RADII, fit_filters
from dalliance.augment.resampling.separable import (
    Resampling,
    check_filtered_type,
    resample,
    resample_nearest,
)
from dalliance.augment.resampling.sizing import Box, axis_pairs, both_axes
from dalliance.kernels.batch import Array, Batch
from dalliance.kernels.expr import F32, U8
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIInterpType as Interp
from dalliance.pipeline.operators.node import DataNode

MAX_SHRINK = 100_000
"""Beyond this factor, fixed-point weights would be too coarse."""

_FAR = 2**30  # pixels; kernels index with 32 bits
_FILTER_NAMES = ("min_filter", "mag_filter")
_FILTER_ARGS = """\
        interp_type: The filter: `types.INTERP_NN`, `INTERP_LINEAR` (the default), `INTERP_CUBIC`,
            `INTERP_LANCZOS3`, `INTERP_GAUSSIAN`, or `INTERP_TRIANGULAR`, which is the linear one.
        min_filter: The filter for an axis that shrinks, in place of `interp_type`.
        mag_filter: The filter for an axis that does not shrink, in place of `interp_type`.
        antialias: Widen the filter by the factor that the picture shrinks, as Pillow does.
        dtype: The output's type: the input's, or `types.FLOAT`, which does not rescale.
"""
_SIZE_ARGS = """\
        size: (height, width) in pixels, or one number for both. An extent of 0 is missing, and a
            negative one flips its axis.
        resize_x: The width, in place of `size`.
        resize_y: The height, in place of `size`.
        resize_shorter: The shorter side's length. The aspect ratio is kept.
        resize_longer: The longer side's length. The aspect ratio is kept.
        mode: "default" scales a missing extent as much as the given one, and "stretch" leaves it
            as it is. "not_larger" and "not_smaller" keep the aspect ratio, and make the picture
            just fit in the size or just cover it.
        max_size: A limit on (height, width), or on both. With `resize_shorter`, `resize_longer`,
            "not_larger" or "not_smaller", the aspect ratio is still kept.
        roi_start: The (y, x) where the region to resize starts. The filter sees pixels around it.
        roi_end: The (y, x) where it ends. An end before the start flips that axis.
        roi_relative: The region is in shares of the height and width, not in pixels.
        subpixel_scale: Where a size must be rounded, keep the exact scale and adjust the region
            by a fraction of a pixel. Pillow and torchvision do not.
        size_rounding: How a fractional size becomes whole: "round", or "truncate" as in
            torchvision.
"""


def _filter_arg(default: Any = None) -> Any:
    return arg(default, min=0, max=len(RADII) - 1, integer=True, scalar=True)


def _size_arg(scalar: bool = True) -> Any:
    return arg(None, min=-_FAR, max=_FAR, scalar=scalar)


class _Resampler(Geometric[Resampling]):
    """Fits a box of the input to the output."""

    interp_type: Arg = _filter_arg(Interp.INTERP_LINEAR)
    min_filter: Arg = _filter_arg()
    mag_filter: Arg = _filter_arg()
    antialias: bool = True
    dtype: DTypeArg = None

    def box(self, ctx: Context, picture: Picture, extent: Array) -> Box:
        raise NotImplementedError

    @functools.cached_property
    def _filter_names(self) -> list[str]:
        return ["interp_type" if getattr(self, name) is None else name for name in _FILTER_NAMES]

    @functools.cached_property
    def _filters(self) -> frozenset[int]:
        """All that a sample may use."""
        values = [getattr(self, name) for name in self._filter_names]
        if any(isinstance(value, DataNode) for value in values):
            return frozenset(range(len(RADII)))
        return frozenset(int(value.item()) for value in values)

    def plan(self, ctx: Context, picture: Picture) -> Resampling:
        extent = both_axes(picture.height, picture.width)
        if not (extent.all() and picture.channels):
            raise ValueError("an empty picture cannot be resized")
        box = self.box(ctx, picture, extent)
        scale = abs(box.length) / box.size
        if len(self._filters) == 1:
            chosen = np.array([[*self._filters]] * 2)
        else:
            chosen = np.where(scale > 1, *map(ctx.arg, self._filter_names)).astype(np.int64)
        if Interp.INTERP_NN in self._filters or not self.antialias:
            scale = scale * ((chosen != Interp.INTERP_NN) & self.antialias)
        if scale.max() > MAX_SHRINK:
            raise ValueError(
                f"antialiasing shrinks an axis by at most {MAX_SHRINK:,} times, not "
                f"{scale.max():,.0f}; resize in two steps"
            )
        return Resampling(*fit_filters(extent, box, chosen, np.maximum(scale, 1.0)), self._filters)

    def move(self, ctx: Context, picture: Picture, plan: Resampling) -> Batch:
        source = picture.batch.dtype
        dtype = source if self.dtype is None or picture.is_mask else self.dtype
        nearest = picture.is_mask or plan.filters == {Interp.INTERP_NN}
        if not nearest or dtype not in (source, F32):
            check_filtered_type(source, dtype)
        output = picture.output(ctx, plan.height, plan.width, dtype)
        # With a single tap, the CPU's own filter beats a gather on colour pictures.
        filtered = dtype == U8 and picture.layout == "HWC" and picture.channels in (3, 4)
        if picture.is_mask or (nearest and not (filtered and separable.has_fast_path(ctx))):
            resample_nearest(ctx, picture, plan, output)
        else:
            resample(ctx, picture, plan, output)
        return output

    def mapping(self, ctx: Context, picture: Picture, plan: Resampling) -> Array:
        x, y = (axis.size / axis.length for axis in (plan.x, plan.y))
        return axis_map(x, y, -plan.x.start * x, -plan.y.start * y)


class Resize(_Resampler, kind="resize"):
    __doc__ = f"""Resize pictures, with antialiasing.

    Takes uint8, uint16, int16, float16 and float32, and any type with `INTERP_NN`. A mask is
    always sampled by its nearest pixel.

    Args:
{_SIZE_ARGS}{_FILTER_ARGS}"""

    size: Arg = _size_arg(scalar=False)
    resize_x: Arg = _size_arg()
    resize_y: Arg = _size_arg()
    resize_shorter: Arg = _size_arg()
    resize_longer: Arg = _size_arg()
    mode: sizing.Mode = "default"
    max_size: Arg = arg(None, min=0)
    roi_start: Arg = _size_arg(scalar=False)
    roi_end: Arg = _size_arg(scalar=False)
    roi_relative: bool = False
    subpixel_scale: bool = True
    size_rounding: sizing.SizeRounding = "round"

    @property
    def drops_boxes(self) -> bool:
        return self.roi_start is not None

    def validate(self) -> None:
        by_axis = self.resize_y if self.resize_x is None else self.resize_x
        ways = self.size, by_axis, self.resize_shorter, self.resize_longer
        if sum(way is not None for way in ways) != 1:
            raise ValueError(
                "give exactly one of size, resize_shorter, resize_longer, or resize_x and resize_y"
            )
        if self.mode != "default" and self.size is None and by_axis is None:
            raise ValueError("resize_shorter and resize_longer imply a mode; leave mode out")
        if (self.roi_start is None) != (self.roi_end is None):
            raise ValueError("roi_start and roi_end must be given together")
        for name in ("size", "max_size", "roi_start", "roi_end"):
            if isinstance(getattr(self, name), np.ndarray):
                axis_pairs(name, getattr(self, name)[None])

    def _wanted(self, ctx: Context) -> tuple[Array, sizing.Mode]:
        if self.resize_shorter is not None:
            return axis_pairs("resize_shorter", ctx.arg("resize_shorter")), "not_smaller"
        if self.resize_longer is not None:
            return axis_pairs("resize_longer", ctx.arg("resize_longer")), "not_larger"
        if self.size is not None:
            return axis_pairs("size", ctx.arg("size")), self.mode
        y, x = ctx.arg("resize_y"), ctx.arg("resize_x")
        return both_axes(0 if y is None else y, 0 if x is None else x), self.mode

    def _region(self, ctx: Context, extent: Array) -> tuple[Array, Array]:
        if self.roi_start is None:
            return np.zeros((2, 1)), extent
        unit = extent if self.roi_relative else 1
        start, end = (axis_pairs(name, ctx.arg(name)) * unit for name in ("roi_start", "roi_end"))
        if (start == end).any():
            raise ValueError("the region is empty: roi_start and roi_end must differ on each axis")
        return start, end - start

    def box(self, ctx: Context, picture: Picture, extent: Array) -> Box:
        (wanted, mode), (start, length) = self._wanted(ctx), self._region(ctx, extent)
        limit = None
        if self.max_size is not None:
            limit = axis_pairs("max_size", ctx.arg("max_size"))
            limit[limit == 0] = np.inf
        exact = self.size_rounding == "truncate"
        fractional = sizing.fractional_size(abs(wanted), abs(length), mode, limit, exact)
        if not fractional.max() <= _FAR:
            raise ValueError(f"the output would be {fractional.max():,.0f} pixels long")
        box = Box(sizing.whole_size(fractional, self.size_rounding), start, length)
        if self.subpixel_scale and (box.size != fractional).any():
            box = sizing.keeping_scale(box, fractional)
        return sizing.flipped(box, wanted < 0) if wanted.min() < 0 else box


class ResizeCropMirror(Resize, Cropping, kind="resize_crop_mirror"):
    __doc__ = f"""Resize, crop and flip in one step, which computes only the pixels that are kept.

    Args:
{Cropping.ARGS}\
        mirror: 1 flips left and right, 2 flips top and bottom, and 3 does both.
{_SIZE_ARGS}{_FILTER_ARGS}"""

    mirror: Arg = arg(0, min=0, max=3, integer=True, scalar=True)

    @property
    def drops_boxes(self) -> bool:
        return True

    def validate(self) -> None:
        Resize.validate(self)
        Cropping.validate(self)

    def box(self, ctx: Context, picture: Picture, extent: Array) -> Box:
        whole = super().box(ctx, picture, extent)
        corner, size = self.window(ctx, whole.size)
        self.require_inside(size, whole.size, "make the crop smaller or the picture larger")
        step = whole.length / whole.size
        mirror = ctx.arg("mirror").astype(np.int64)
        box = Box(size, whole.start + corner * step, size * step)
        return sizing.flipped(box, both_axes(mirror & 2, mirror & 1))


class RandomResizedCrop(RandomWindow, _Resampler, kind="random_resized_crop"):
    __doc__ = f"""Resize a random window of each picture to one size.

    For encoded pictures, `fn.decoders.image_random_crop` and then `fn.resize` is faster.

    Args:
        size: The output's (height, width) in pixels, or one number for both.
        random_area: The lowest and highest share of the picture's area that the window covers.
        random_aspect_ratio: The window's lowest and highest width over height. Its logarithm is
            drawn uniformly.
        num_attempts: How often to draw for a window that fits, before taking the largest one
            with an allowed aspect ratio.
{_FILTER_ARGS}"""

    size: Arg = arg(min=1, max=_FAR, integer=True)

    def validate(self) -> None:
        super().validate()
        if isinstance(self.size, np.ndarray):
            axis_pairs("size", self.size[None])

    def box(self, ctx: Context, picture: Picture, extent: Array) -> Box:
        window = np.array(self.draw_window(ctx, picture.height, picture.width), np.float64)
        return Box(axis_pairs("size", ctx.arg("size")), window[:2], window[2:])
