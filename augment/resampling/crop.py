"""The operators that crop and flip."""

from typing import Any, ClassVar, Literal

import numpy as np

from dalliance.augment.geometry.base import Geometric, Picture, axis_map
from dalliance.augment.resampling.sizing import axis_pairs, both_axes
from dalliance.augment.resampling.transfer import Levels, Window, transfer
from dalliance.kernels.batch import Array, Batch, DType, as_extent
from dalliance.kernels.expr import F32
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator

_FAR = 2**30  # pixels; kernels index with 32 bits


class Cropping(Operator):
    """The arguments that place a window."""

    ARGS: ClassVar[str] = """\
        crop: The window's (height, width) in pixels, or one number for both. An extent of 0, or
            none, is the picture's own.
        crop_h: The window's height, in place of `crop`.
        crop_w: The window's width, in place of `crop`.
        crop_pos_x: Where the window lies, from 0 at the left edge to 1 at the right edge.
        crop_pos_y: Where the window lies, from 0 at the top to 1 at the bottom.
        rounding: How the window's corner becomes a whole pixel: "round" takes halves away from
            zero, "half_even" takes them to the even pixel as torchvision's centre crop does, and
            "truncate" drops the fraction.
"""

    crop: Arg = arg(None, min=0, max=_FAR)
    crop_h: Arg = arg(None, min=0, max=_FAR, scalar=True)
    crop_w: Arg = arg(None, min=0, max=_FAR, scalar=True)
    crop_pos_x: Arg = arg(0.5, min=0, max=1, scalar=True)
    crop_pos_y: Arg = arg(0.5, min=0, max=1, scalar=True)
    rounding: Literal["round", "truncate", "half_even"] = "round"

    def validate(self) -> None:
        if self.crop is not None and (self.crop_h is not None or self.crop_w is not None):
            raise ValueError("give crop, or crop_h and crop_w, not both")
        if isinstance(self.crop, np.ndarray):
            axis_pairs("crop", self.crop[None])

    def window(self, ctx: Context, extent: Array) -> tuple[Array, Array]:
        """Return the window's corner and size, in the form that `both_axes` gives."""
        if self.crop is not None:
            size = axis_pairs("crop", ctx.arg("crop"))
        else:
            height, width = ctx.arg("crop_h"), ctx.arg("crop_w")
            size = both_axes(0 if height is None else height, 0 if width is None else width)
        size, given = np.floor(size), size
        if not size.all():
            if (share := given[size == 0].max()) > 0:
                raise ValueError(f"a crop is given in pixels, so it cannot be {share:g}")
            size = np.where(size == 0, extent, size)
        # DALI holds the position as float32, which decides how 0.7 * 5 rounds.
        position = both_axes(ctx.arg("crop_pos_y"), ctx.arg("crop_pos_x")).astype(F32)
        corner = position * (extent - size)
        if self.rounding == "round":
            corner += np.copysign(0.5, corner)
        return np.rint(corner) if self.rounding == "half_even" else np.trunc(corner), size

    @staticmethod
    def require_inside(size: Array, extent: Array, remedy: str) -> None:
        outside = (size > extent).any(axis=0)
        if outside.any():
            at = int(outside.argmax())
            crop, whole = ("{:.0f}x{:.0f}".format(*a[:, at % a.shape[1]]) for a in (size, extent))
            raise ValueError(f"a crop of {crop} does not fit in a picture of {whole}; {remedy}")


class _Windowed(Geometric[Window]):
    def mapping(self, ctx: Context, picture: Picture, plan: Window) -> Array:
        x, y = (False if flags is None else flags for flags in (plan.mirror, plan.upend))
        shift_x = np.where(x, plan.left + plan.width, -plan.left)
        shift_y = np.where(y, plan.top + plan.height, -plan.top)
        return axis_map(np.where(x, -1, 1), np.where(y, -1, 1), shift_x, shift_y)


def _seen_as(picture: Picture, output: Batch) -> Picture:
    return Picture(output.reshape(output.extents, picture.layout))


def _flags(ctx: Context, name: str) -> Any:
    """Return which samples are flipped, or None if the argument is a constant 0."""
    flags = ctx.arg(name) != 0
    return flags if name in ctx.step.arguments or flags[0] else None


def _per_channel(ctx: Context, name: str, channels: int, padded: int = 0) -> Array:
    """Return an argument with the shape (samples or 1, `channels` or `padded` or 1)."""
    given = ctx.arg(name)
    values: Array = given.reshape(len(given), -1)
    if (
        values.shape[1] not in (1, channels, padded or 1)
        or max(given.shape[1:], default=1) != values.shape[1]
    ):
        raise ValueError(
            f"{name} must be one number, or one for each of the {channels} channels, not of shape "
            f"{given.shape[1:]}"
        )
    return values


def _saturated(values: Array, dtype: DType) -> Array:
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        rounded = np.trunc(values + np.copysign(0.5, values))
        values = np.nan_to_num(rounded).clip(limits.min, np.nextafter(limits.max + 1.0, 0))
    with np.errstate(over="ignore"):
        return values.astype(dtype)


class Flip(_Windowed, kind="flip"):
    """Flip pictures.

    As in DALI, `horizontal` is on by default, so `vertical=1` alone flips both ways.

    Args:
        horizontal: Nonzero swaps left and right.
        vertical: Nonzero swaps top and bottom.
    """

    horizontal: Arg = arg(1, scalar=True)
    vertical: Arg = arg(0, scalar=True)

    @property
    def drops_boxes(self) -> bool:
        return False

    def plan(self, ctx: Context, picture: Picture) -> Window:
        flags = _flags(ctx, "horizontal"), _flags(ctx, "vertical")
        return Window(picture.height, picture.width, 0, 0, *flags)

    def move(self, ctx: Context, picture: Picture, plan: Window) -> Batch:
        output = picture.output(ctx, plan.height, plan.width)
        transfer(ctx, picture, plan, _seen_as(picture, output))
        return output


_CROP_ARGS = f"""\
{Cropping.ARGS}\
        out_of_bounds_policy: For a window larger than the picture: "error"; "pad" or "constant",
            which fill the rest; or "trim_to_shape", which shrinks the window.
        fill_values: The padding, in the output's units: one number, or one for each channel.
"""


class Crop(_Windowed, Cropping, kind="crop"):
    __doc__ = f"""Cut a window out of each picture, by default at its centre.

    Args:
{_CROP_ARGS}\
        dtype: The output's type, by default the input's. Values are not rescaled.
"""

    out_of_bounds_policy: Literal["error", "pad", "constant", "trim_to_shape"] = "error"
    fill_values: Arg = arg(0.0, finite=False)
    dtype: DTypeArg = None

    @property
    def drops_boxes(self) -> bool:
        return not (self.crop is None and self.crop_h is None and self.crop_w is None)

    def plan(self, ctx: Context, picture: Picture) -> Window:
        if not self.drops_boxes:
            return Window(picture.height, picture.width)
        extent = both_axes(picture.height, picture.width)
        corner, size = self.window(ctx, extent)
        overhangs = bool((size > extent).any())
        if overhangs and self.out_of_bounds_policy == "error":
            remedy = 'resize it first, or give out_of_bounds_policy="pad" or "trim_to_shape"'
            self.require_inside(size, extent, remedy)
        if overhangs and self.out_of_bounds_policy == "trim_to_shape":
            corner, size, overhangs = np.maximum(corner, 0), np.minimum(size, extent), False
        if overhangs and not extent.all():
            raise ValueError("an empty picture cannot be padded")
        height, width, top, left = map(as_extent, (*size, *corner))
        return Window(height, width, top, left, overhangs=overhangs)

    def fill(self, ctx: Context, picture: Picture, target: Picture) -> Batch:
        if picture.is_mask:
            values = picture.batch.role.fill_for(picture.batch.dtype)
        elif self.out_of_bounds_policy in ("pad", "constant"):
            values = _per_channel(ctx, "fill_values", picture.channels, target.channels)
        else:
            values = np.zeros((1, 1))
        table = np.zeros((len(values), target.channels))
        table[:, : target.channels if values.shape[1] == 1 else values.shape[1]] = values
        return ctx.constant(_saturated(table, target.batch.dtype))

    def move(self, ctx: Context, picture: Picture, plan: Window) -> Batch:
        output = picture.output(
            ctx, plan.height, plan.width, None if picture.is_mask else self.dtype
        )
        target = _seen_as(picture, output)
        fill = self.fill(ctx, picture, target) if plan.overhangs else None
        transfer(ctx, picture, plan, target, Levels(fill))
        return output


class CropMirrorNormalize(Crop, kind="crop_mirror_normalize"):
    __doc__ = f"""Crop, mirror, normalise, and change the layout and type, in one pass.

    The output is `scale * (x - mean) / std + shift`, computed in float32. A mask is cropped,
    mirrored and laid out alike, and keeps its type and values.

    Args:
        mean: In the input's units, so from 0 to 255 for uint8: one number, or one for each channel.
        std: The standard deviation, given like `mean`. It must not be 0.
        scale: A factor on the result.
        shift: An offset that is added last.
        mirror: Nonzero swaps left and right.
        dtype: The output's type, such as `types.FLOAT16`. Integers are rounded and saturate.
        output_layout: "CHW", "HWC", or "" for the input's.
        pad_output: Add channels up to a power of two, so that 3 become 4. They hold 0, or
            `fill_values` if `out_of_bounds_policy` pads.
{_CROP_ARGS}"""

    mean: Arg = 0.0
    std: Arg = 1.0
    scale: Arg = arg(1.0, scalar=True)
    shift: Arg = arg(0.0, scalar=True)
    mirror: Arg = arg(0, scalar=True)
    dtype: DTypeArg = F32
    output_layout: Literal["CHW", "HWC", ""] = "CHW"
    pad_output: bool = False

    def validate(self) -> None:
        super().validate()
        if isinstance(self.std, np.ndarray):
            _check_std(self.std)

    def plan(self, ctx: Context, picture: Picture) -> Window:
        return super().plan(ctx, picture)._replace(mirror=_flags(ctx, "mirror"))

    def denormalized(self, pixels: Array) -> Array:
        """Undo a constant normalisation of RGB pixels, so that a preview shows their colours."""
        given = self.mean, self.std, self.scale, self.shift
        if not all(isinstance(each, np.ndarray) for each in given) or not self.scale.all():
            return pixels
        mean, std, scale, shift = (each.ravel()[:3] for each in given)
        levels: Array = (pixels - shift) / scale * np.resize(std, 3) + np.resize(mean, 3)
        return levels

    def _normalization(self, ctx: Context, channels: int) -> Batch:
        mean, std = _per_channel(ctx, "mean", channels), _per_channel(ctx, "std", channels)
        _check_std(std)
        factor, shift = ctx.arg("scale")[:, None] / std, ctx.arg("shift")[:, None]
        table = np.empty((max(len(mean), len(factor), len(shift)), channels, 3), F32)
        table[..., 0], table[..., 1], table[..., 2] = mean, factor, shift
        return ctx.constant(table)

    def move(self, ctx: Context, picture: Picture, plan: Window) -> Batch:
        if picture.is_mask and picture.layout == "HW":
            return super().move(ctx, picture, plan)
        channels, dtype, normalization = picture.channels, picture.batch.dtype, None
        if not picture.is_mask:
            normalization = self._normalization(ctx, channels)
            dtype = F32 if self.dtype is None else self.dtype
            channels = 1 << (channels - 1).bit_length() if self.pad_output else channels
        layout = self.output_layout or picture.layout
        extents = {"H": plan.height, "W": plan.width, "C": channels}
        output = ctx.output([extents[axis] for axis in layout], dtype, layout, picture.index)
        target = Picture(output)
        fills = plan.overhangs or channels > picture.channels
        fill = self.fill(ctx, picture, target) if fills else None
        transfer(ctx, picture, plan, target, Levels(fill, normalization))
        return output


def _check_std(std: Array) -> None:
    if not std.all():
        raise ValueError("std must not be 0")
