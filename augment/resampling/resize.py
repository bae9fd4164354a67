"""The operators that resize."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dalliance.augment.geometry.base import Affine, Geometric, Picture
from dalliance.augment.geometry.window import RandomWindow
from dalliance.augment.resampling import separable, sizing
from dalliance.augment.resampling.crop import DeepCropping
from dalliance.augment.resampling.filters import RADII, Axis, filter_arg, fit_filter
from dalliance.augment.resampling.separable import (
    Resampling,
    check_filtered_type,
    resample,
    resample_nearest,
)
from dalliance.augment.resampling.sizing import Interval, Pair, axis_pair, check_sides, per_axis
from dalliance.augment.volumes.resampling import VolumeResampling, resize_axes
from dalliance.augment.volumes.volume import Volume, depth_of
from dalliance.kernels.cached import cached_property
from dalliance.kernels.expr import F32, U8
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context, Region
from dalliance.pipeline.operators.enums import DALIInterpType as Interp
from dalliance.pipeline.operators.layout import Frames
from dalliance.pipeline.operators.node import DataNode
from dalliance.pipeline.operators.sample import Sample, Shape

MAX_SHRINK = 100_000
"""Beyond this factor, fixed-point weights would be too coarse."""

_FAR = 2**30  # pixels; kernels index with 32 bits
_NARROWEST = 1e-6  # pixels; a narrower area could be lost in the rounding of its place
_FILTER_NAMES = ("min_filter", "mag_filter")
_FILTER_ARGS = """\
        interp_type: The filter: `types.INTERP_NN`, `INTERP_LINEAR` (the default), `INTERP_CUBIC`,
            `INTERP_LANCZOS3`, `INTERP_GAUSSIAN`, `INTERP_TRIANGULAR`, which is the linear one, or
            `INTERP_AREA`, the mean of all that an output pixel covers, whatever `antialias` says.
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
        resize_z: A volume's depth, in place of `size`. For a volume, `size`, `max_size` and the
            region's corners have a third number, which comes first.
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


def _size_arg(scalar: bool = True) -> Any:
    return arg(None, min=-_FAR, max=_FAR, scalar=scalar)


class _Resampler(Geometric[Resampling]):
    """Fits a part of the input to the output."""

    interp_type: Arg = filter_arg(Interp.INTERP_LINEAR)
    min_filter: Arg = filter_arg()
    mag_filter: Arg = filter_arg()
    antialias: bool = True
    dtype: DTypeArg = None

    def intervals(self, ctx: Context, extent: Pair) -> list[Interval]:
        """Return what the output's height and its width show of a picture of this size."""
        raise NotImplementedError

    @cached_property
    def _filter_names(self) -> list[str]:
        return ["interp_type" if getattr(self, name) is None else name for name in _FILTER_NAMES]

    @cached_property
    def _filters(self) -> frozenset[int]:
        """All that a sample may use."""
        values = [getattr(self, name) for name in self._filter_names]
        if any(isinstance(value, DataNode) for value in values):
            return frozenset(range(len(RADII)))
        return frozenset(int(value.item()) for value in values)

    @property
    def changes_values(self) -> bool:
        return self._filters != {Interp.INTERP_NN}

    def plan(self, ctx: Context, picture: Picture) -> Resampling:
        if (picture.area if picture.is_stack else picture.sample.size) == 0:
            raise ValueError("an empty picture cannot be resized")
        y, x = self.intervals(ctx, (picture.height, picture.width))
        down, across = (
            self._axis(ctx, picture.height, y, False),
            self._axis(ctx, picture.width, x, True),
        )
        return Resampling(down, across, self._filters)

    def _axis(self, ctx: Context, extent: Number, shown: Interval, is_first: bool) -> Axis:
        scale = abs(shown.length) / shown.size
        if len(self._filters) == 1:
            (chosen,) = self._filters
        else:
            chosen = n.to_int(n.where(scale > 1, *map(ctx.arg, self._filter_names)))
        stretch = n.where((chosen != Interp.INTERP_NN) & self.antialias, n.maximum(scale, 1.0), 1.0)
        if Interp.INTERP_AREA in self._filters:
            stretch = n.where(chosen == Interp.INTERP_AREA, n.maximum(scale, _NARROWEST), stretch)
        if stretch > MAX_SHRINK:
            raise ValueError(
                f"antialiasing shrinks an axis by at most {MAX_SHRINK:,} times, not "
                f"{stretch:,.0f}; resize in two steps"
            )
        return fit_filter(ctx, extent, shown, chosen, stretch, is_first)

    def move(self, ctx: Context, picture: Picture, plan: Resampling) -> Sample:
        source = picture.sample.dtype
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

    def mapping(self, ctx: Context, picture: Picture, plan: Resampling) -> list[Affine]:
        x, y = (axis.size / axis.length for axis in (plan.x, plan.y))
        return [Affine(x, 0, -plan.x.start * x, 0, y, -plan.y.start * y)]


class Scaling(_Resampler):
    """The arguments that complete a wanted size, and choose the region, for any number of axes."""

    mode: sizing.Mode = "default"
    max_size: Arg = arg(None, min=0)
    roi_start: Arg = _size_arg(scalar=False)
    roi_end: Arg = _size_arg(scalar=False)
    roi_relative: bool = False
    subpixel_scale: bool = True
    size_rounding: sizing.SizeRounding = "round"

    frames = Frames.WHOLE

    def wanted(self, ctx: Context, extents: Shape) -> tuple[Shape, sizing.Mode]:
        """Return the size that the arguments ask for, with 0 where they are silent."""
        raise NotImplementedError

    def anchors(self, ctx: Context, count: int) -> Sequence[Number]:
        """Return the point of the region on each axis that `subpixel_scale` leaves in place."""
        return [0.5] * count

    def validate(self) -> None:
        if (self.roi_start is None) != (self.roi_end is None):
            raise ValueError("roi_start and roi_end must be given together")

    def _region(self, ctx: Context, axis: int, extents: Shape) -> tuple[Number, Number]:
        """Return where the region to resize starts on an axis, and the way to its end."""
        extent = extents[axis]
        if self.roi_start is None:
            return 0.0, n.to_float(extent)
        unit = extent if self.roi_relative else 1
        start, end = (
            per_axis(name, ctx.arg(name), len(extents))[axis] * unit
            for name in ("roi_start", "roi_end")
        )
        if start == end:
            raise ValueError("the region is empty: roi_start and roi_end must differ on each axis")
        return start, end - start

    def resized(self, ctx: Context, x: Sample, axes: dict[int, Axis], index: int) -> Sample:
        """Resample any axes of a tensor, or of a mask, as the step's output number `index`."""
        if x.role is not None:
            return resize_axes(ctx, x, axes, frozenset([Interp.INTERP_NN]), x.dtype, index)
        dtype = x.dtype if self.dtype is None else self.dtype
        return resize_axes(ctx, x, axes, self._filters, dtype, index)

    def intervals(self, ctx: Context, extent: Shape) -> list[Interval]:
        count, limit = len(extent), None
        regions = [self._region(ctx, axis, extent) for axis in range(count)]
        lengths = tuple(abs(length) for _, length in regions)
        wanted, mode = self.wanted(ctx, extent)
        if self.max_size is not None:
            limits = per_axis("max_size", ctx.arg("max_size"), count)
            limit = tuple(n.where(most == 0, np.inf, most) for most in limits)
        sizes, anchors = tuple(map(abs, wanted)), self.anchors(ctx, count)
        fractional = sizing.fractional_size(
            sizes, lengths, mode, limit, self.size_rounding == "truncate"
        )
        intervals = []
        for size, region, signed, anchor in zip(fractional, regions, wanted, anchors, strict=True):
            if not size <= _FAR:
                raise ValueError(f"the output would be {size:,.0f} pixels long")
            interval = Interval(sizing.whole_size(size, self.size_rounding), *region)
            if self.subpixel_scale and (n.varies(size) or interval.size != size):
                interval = interval.keeping_scale(size, anchor)
            intervals.append(interval.flipped(signed < 0))
        return intervals


class Resize(Scaling, kind="resize"):
    __doc__ = f"""Resize pictures, with antialiasing.

    Takes uint8, uint16, int16, float16 and float32, and any type with `INTERP_NN`. A mask is
    always sampled by its nearest pixel.

    Args:
{_SIZE_ARGS}{_FILTER_ARGS}"""

    size: Arg = _size_arg(scalar=False)
    resize_x: Arg = _size_arg()
    resize_y: Arg = _size_arg()
    resize_z: Arg = _size_arg()
    resize_shorter: Arg = _size_arg()
    resize_longer: Arg = _size_arg()

    takes_volumes = True

    @property
    def drops_boxes(self) -> bool:
        return self.roi_start is not None

    def validate(self) -> None:
        given = (each for each in (self.resize_x, self.resize_y, self.resize_z) if each is not None)
        by_axis = next(given, None)
        ways = self.size, by_axis, self.resize_shorter, self.resize_longer
        if sum(way is not None for way in ways) != 1:
            raise ValueError(
                "give exactly one of size, resize_shorter, resize_longer, or resize_x and resize_y"
            )
        if self.mode != "default" and self.size is None and by_axis is None:
            raise ValueError("resize_shorter and resize_longer imply a mode; leave mode out")
        Scaling.validate(self)
        for name in ("size", "max_size", "roi_start", "roi_end"):
            check_sides(name, getattr(self, name))

    def wanted(self, ctx: Context, extents: Shape) -> tuple[Shape, sizing.Mode]:
        count = len(extents)
        if count < 3 and self.resize_z is not None:
            raise ValueError("resize_z needs a volume, with a layout such as DHWC")
        if self.resize_shorter is not None:
            return (n.to_float(ctx.arg("resize_shorter")),) * count, "not_smaller"
        if self.resize_longer is not None:
            return (n.to_float(ctx.arg("resize_longer")),) * count, "not_larger"
        if self.size is not None:
            return per_axis("size", ctx.arg("size"), count), self.mode
        given = (ctx.arg(f"resize_{name}") for name in "zyx"[-count:])
        return tuple(0.0 if each is None else n.to_float(each) for each in given), self.mode

    def plan(self, ctx: Context, picture: Picture) -> Any:
        if (depth := depth_of(picture)) is None:
            return super().plan(ctx, picture)
        if picture.sample.size == 0:
            raise ValueError("an empty volume cannot be resized")
        extents = depth, picture.height, picture.width
        shown = zip(extents, self.intervals(ctx, extents), (False, False, True), strict=True)
        z, y, x = (self._axis(ctx, *each) for each in shown)
        return VolumeResampling(z, y, x, self._filters)

    def move(self, ctx: Context, picture: Picture, plan: Any) -> Sample:
        if not isinstance(plan, VolumeResampling):
            return super().move(ctx, picture, plan)
        x, axes = picture.sample, dict(enumerate(plan[:3], picture.layout.index("D")))
        return self.resized(ctx, x, axes, picture.index)


class ResizeCropMirror(Resize, DeepCropping, kind="resize_crop_mirror"):
    __doc__ = f"""Resize, crop and flip in one step, which computes only the pixels that are kept.

    Args:
{DeepCropping.ARGS}\
        mirror: 1 flips left and right, 2 flips top and bottom, and 3 does both. Add 4 to flip a
            volume's front and back.
{_SIZE_ARGS}{_FILTER_ARGS}"""

    mirror: Arg = arg(0, min=0, max=7, integer=True, scalar=True)

    @property
    def drops_boxes(self) -> bool:
        return True

    def validate(self) -> None:
        Resize.validate(self)
        DeepCropping.validate(self)

    def intervals(self, ctx: Context, extent: Shape) -> list[Interval]:
        *z, y, x = whole = super().intervals(ctx, extent)
        window = self.window(ctx, y.size, x.size)
        remedy = "make the crop smaller or the picture larger"
        self.require_inside(window, y.size, x.size, remedy)
        front, layers = self.slab(ctx, z[0].size if z else None)
        cuts = [(window.top, window.height, 2), (window.left, window.width, 1)]
        if z:
            cuts.insert(0, (front, z[0].size if layers is None else layers, 4))
            self.require_layers(cuts[0][1], z[0].size, remedy)
        mirror, intervals = n.to_int(ctx.arg("mirror")), []
        for axis, (corner, size, bit) in zip(whole, cuts, strict=True):
            step = axis.length / axis.size
            intervals.append(
                Interval(size, axis.start + corner * step, size * step).flipped(mirror & bit)
            )
        return intervals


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
            axis_pair("size", self.size)

    def _seen(self, x: Sample, index: int) -> Picture:
        """A clip comes a frame at a time, unless its channels are first."""
        return Volume(x, index) if x.layout == "CFHW" else Picture(x, index)

    def intervals(self, ctx: Context, extent: Pair) -> list[Interval]:
        top, left, height, width = map(n.to_float, self.draw_window(ctx, *extent))
        rows, columns = map(n.to_int, axis_pair("size", ctx.arg("size")))
        return [Interval(rows, top, height), Interval(columns, left, width)]

    def region_of_interest(self, ctx: Context, x: Sample) -> Region | None:
        if x.dtype != U8:  # a filter's padding gives pixels the weight 0, which leaves NaN as it is
            return None
        plan = self.plan(ctx, Picture(x))
        return Region(plan.y.low, plan.x.low, plan.y.span, plan.x.span)
