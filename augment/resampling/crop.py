"""The operators that crop and flip."""

from collections.abc import Iterable
from typing import ClassVar, Literal

import numpy as np

from dalliance.augment.geometry.base import Affine, Geometric, Picture
from dalliance.augment.geometry.extension import extend
from dalliance.augment.geometry.interpolation import BorderMode
from dalliance.augment.ranges import check_statistics
from dalliance.augment.resampling.sizing import axis_pair
from dalliance.augment.resampling.transfer import Levels, Window, transfer
from dalliance.augment.tensors.borders import (
    OutOfBounds,
    copy_over_fill,
    copy_with_border,
    main_name,
)
from dalliance.augment.volumes.volume import Volume, depth_of, picture_or_volume
from dalliance.kernels.batch import Array
from dalliance.kernels.expr import F32
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context, Region
from dalliance.pipeline.operators.layout import Frames
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.sample import Sample, Shape

_FAR = 2**30  # pixels; kernels index with 32 bits
_REMEDY = 'resize it first, or give out_of_bounds_policy="pad" or "trim_to_shape"'
_ROUNDINGS = {"round": n.rounded, "truncate": n.trunc, "half_even": n.rint}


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
            self._sides(self.crop)

    def _sides(self, crop: Array) -> tuple[Number, Number]:
        return axis_pair("crop", crop)

    def window(self, ctx: Context, height: Number, width: Number) -> Region:
        """Place the window in a picture of this size. It may pass the picture's edges."""
        if self.crop is not None:
            wanted = self._sides(ctx.arg("crop"))
        else:
            wanted = ctx.arg("crop_h"), ctx.arg("crop_w")
        top, rows = self._placed(wanted[0], height, ctx.arg("crop_pos_y"))
        left, columns = self._placed(wanted[1], width, ctx.arg("crop_pos_x"))
        return Region(top, left, rows, columns)

    def _placed(self, wanted: Number, extent: Number, position: Number) -> tuple[Number, Number]:
        """Return the window's first pixel and its size on one axis."""
        if wanted is not None and (wanted > 0) & (wanted < 1):
            raise ValueError(f"a crop is given in pixels, so it cannot be {wanted:.15g}")
        size = extent if wanted is None else n.where(wanted == 0, extent, n.to_int(wanted))
        # DALI holds the position as float32, which decides how 0.7 * 5 rounds.
        return n.to_int(_ROUNDINGS[self.rounding](n.single(position) * (extent - size))), size

    @staticmethod
    def require_inside(window: Region, height: Number, width: Number, remedy: str) -> None:
        if (window.height > height) | (window.width > width):
            raise ValueError(
                f"a crop of {window.height}x{window.width} does not fit in a picture of "
                f"{height}x{width}; {remedy}"
            )


class DeepCropping(Cropping):
    """The arguments that place a window in a volume too."""

    ARGS = f"""\
{Cropping.ARGS}\
        crop_d: The window's depth in a volume, or its frames in a clip. `crop` may hold it too, as
            (depth, height, width). By default it is all.
        crop_pos_z: Where the window lies, from 0 at the front or first frame to 1 at the back.
"""

    crop_d: Arg = arg(None, min=0, max=_FAR, scalar=True)
    crop_pos_z: Arg = arg(0.5, min=0, max=1, scalar=True)

    def validate(self) -> None:
        super().validate()
        if self.crop is not None and self.crop_d is not None:
            raise ValueError("give crop, or crop_d, crop_h and crop_w, not both")

    def _sides(self, crop: Array) -> tuple[Number, Number]:
        return super()._sides(crop[1:] if crop.shape == (3,) else crop)

    def slab(self, ctx: Context, layers: Number | None) -> tuple[Number, Number | None]:
        """Return the window's first layer and their number, or None if it takes them all."""
        wanted = ctx.arg("crop_d")
        if self.crop is not None and (crop := ctx.arg("crop")).shape == (3,):
            wanted = crop[0]
            if layers is None:
                axis_pair("crop", crop)  # which words the error
        if wanted is None or layers is None:
            return 0, None
        return self._placed(wanted, layers, ctx.arg("crop_pos_z"))

    @staticmethod
    def require_layers(wanted: Number, layers: Number, remedy: str) -> None:
        if wanted > layers:
            raise ValueError(f"a crop of depth {wanted} does not fit in {layers} layers; {remedy}")


class _Windowed(Geometric[Window]):
    frames = Frames.WHOLE
    takes_volumes = True

    def mapping(self, ctx: Context, picture: Picture, plan: Window) -> list[Affine]:
        x, y = plan.flip_horizontal, plan.flip_vertical
        x0 = n.where(x, plan.left + plan.width, -plan.left)
        y0 = n.where(y, plan.top + plan.height, -plan.top)
        return [Affine(n.where(x, -1, 1), 0, x0, 0, n.where(y, -1, 1), y0)]


def _seen_as(picture: Picture, output: Sample) -> Picture:
    return type(picture)(output.reshape(output.shape, picture.layout))


def _shape(picture: Picture, plan: Window) -> Shape:
    if isinstance(picture, Volume):
        return picture.by_axis(plan.height, plan.width, picture.channels, plan.layers)
    return picture.by_axis(plan.height, plan.width, picture.channels)


def _per_channel(ctx: Context, name: str, channels: int, padded: int = 0) -> list[Number]:
    """Return an argument's one value, or its `channels` or `padded` values."""
    given = ctx.arg(name)
    if given.size not in (1, channels, padded or 1) or max(given.shape, default=1) != given.size:
        raise ValueError(
            f"{name} must be one number, or one for each of the {channels} channels, not of shape "
            f"{given.shape}"
        )
    return [given.flat[0]] * (padded or channels) if given.size == 1 else list(given.flat)


class Flip(_Windowed, kind="flip"):
    """Flip pictures.

    As in DALI, `horizontal` is on by default, so `vertical=1` alone flips both ways.

    Args:
        horizontal: Nonzero swaps left and right.
        vertical: Nonzero swaps top and bottom.
        depthwise: Nonzero swaps a volume's front and back.
    """

    horizontal: Arg = arg(1, scalar=True)
    vertical: Arg = arg(0, scalar=True)
    depthwise: Arg = arg(0, scalar=True)

    @property
    def drops_boxes(self) -> bool:
        return False

    def plan(self, ctx: Context, picture: Picture) -> Window:
        flags = ctx.arg("horizontal") != 0, ctx.arg("vertical") != 0
        depthwise = depth_of(picture) is not None and ctx.arg("depthwise") != 0
        return Window(picture.height, picture.width, 0, 0, *flags, flip_depthwise=depthwise)

    def move(self, ctx: Context, picture: Picture, plan: Window) -> Sample:
        output = picture.output(ctx, plan.height, plan.width)
        transfer(ctx, picture, plan, _seen_as(picture, output))
        return output


_BORDERS: dict[str, BorderMode] = {
    "clamp": "replicate", "reflect": "reflect", "reflect_101": "reflect_101", "wrap": "wrap",
}  # fmt: skip
_CROP_ARGS = f"""\
{DeepCropping.ARGS}\
        out_of_bounds_policy: For a window larger than the picture: "error"; "pad" or "constant",
            which fill the rest; "trim_to_shape", which shrinks the window; or "clamp", "reflect",
            "reflect_101" or "wrap", which continue the picture as in `slice`.
        fill_values: The padding, in the output's units: one number, or one for each channel.
"""


class Crop(_Windowed, DeepCropping, kind="crop"):
    __doc__ = f"""Cut a window out of each picture, by default at its centre.

    Args:
{_CROP_ARGS}\
        dtype: The output's type, by default the input's. Values are not rescaled.
"""

    out_of_bounds_policy: OutOfBounds = "error"
    fill_values: Arg = arg(0.0, finite=False)
    dtype: DTypeArg = None

    @property
    def drops_boxes(self) -> bool:
        return any(each is not None for each in (self.crop, self.crop_h, self.crop_w, self.crop_d))

    def plan(self, ctx: Context, picture: Picture) -> Window:
        if not self.drops_boxes:
            return Window(picture.height, picture.width)
        window = self._rectangle(ctx, picture)
        whole = picture.layers if isinstance(picture, Volume) else None
        front, layers = self.slab(ctx, whole)
        if layers is None:
            return window
        if self.out_of_bounds_policy == "trim_to_shape":
            front, layers = n.maximum(front, 0), n.minimum(layers, whole)
        elif self.out_of_bounds_policy == "error":
            self.require_layers(layers, whole, _REMEDY)
        overhangs = window.overhangs or bool(layers > whole)
        if overhangs and picture.sample.size == 0:
            raise ValueError("an empty volume cannot be padded")
        return window._replace(front=front, layers=layers, overhangs=overhangs)

    def _rectangle(self, ctx: Context, picture: Picture) -> Window:
        top, left, height, width = window = self.window(ctx, picture.height, picture.width)
        if self.out_of_bounds_policy == "trim_to_shape":
            size = n.minimum(height, picture.height), n.minimum(width, picture.width)
            return Window(*size, n.maximum(top, 0), n.maximum(left, 0))
        if self.out_of_bounds_policy == "error":
            self.require_inside(window, picture.height, picture.width, _REMEDY)
        overhangs = bool((height > picture.height) | (width > picture.width))
        if overhangs and picture.area == 0:
            raise ValueError("an empty picture cannot be padded")
        return Window(height, width, top, left, overhangs=overhangs)

    def fill(self, ctx: Context, picture: Picture, target: Picture) -> Sample:
        values = []
        if picture.is_mask:
            values = [picture.sample.role.fill_for(picture.sample.dtype)] * target.channels
        elif main_name(self.out_of_bounds_policy) == "pad":
            values = _per_channel(ctx, "fill_values", picture.channels, target.channels)
        values += [0.0] * (target.channels - len(values))
        return ctx.tensor(list(map(n.to_float, values)), target.sample.dtype)

    def extended(
        self, ctx: Context, picture: Picture, plan: Window, output: Sample | None = None
    ) -> tuple[Picture, Window]:
        """Where the policy continues the picture, do so, in `output` if that is given."""
        policy = main_name(self.out_of_bounds_policy)
        if not plan.overhangs or policy not in _BORDERS:
            return picture, plan
        x, shape = picture.sample, _shape(picture, plan)
        canvas = output or ctx.empty(shape, x.dtype, picture.layout).marked(x.role)
        if isinstance(picture, Volume):
            corner = picture.corner(plan.top, plan.left, plan.front)
            copy_with_border(ctx, x, canvas, corner, policy, np.zeros(1, x.dtype))
        else:
            extend(ctx, picture, canvas, -plan.top, -plan.left, _BORDERS[policy])
        canvas = canvas.reshape(shape, picture.layout)
        plan = plan._replace(top=0, left=0, front=0, overhangs=False)
        return type(picture)(canvas, picture.index), plan

    def move(self, ctx: Context, picture: Picture, plan: Window) -> Sample:
        x = picture.sample
        dtype = x.dtype if picture.is_mask or self.dtype is None else self.dtype
        output = ctx.output(_shape(picture, plan), dtype, x.layout, picture.index)
        is_copy = output.dtype == picture.sample.dtype and plan.flip_horizontal is False
        source, plan = self.extended(ctx, picture, plan, output if is_copy else None)
        if is_copy and source is not picture:
            return output
        target = _seen_as(picture, output)
        fill = self.fill(ctx, picture, target) if plan.overhangs else None
        is_uniform = is_copy and ctx.arg("fill_values").size == 1
        if fill is not None and is_uniform and isinstance(picture, Volume):
            copy_over_fill(ctx, x, output, picture.corner(plan.top, plan.left, plan.front), fill)
        else:
            transfer(ctx, source, plan, target, Levels(fill))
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
        output_layout: "CHW", "HWC", or "" for the input's. Volumes and clips also take their own
            layouts, such as "CDHW" and "FCHW"; "CHW" and "HWC" just place their channels.
        pad_output: Add channels up to a power of two, so that 3 become 4. They hold 0, or
            `fill_values` if `out_of_bounds_policy` pads.
{_CROP_ARGS}"""

    mean: Arg = 0.0
    std: Arg = 1.0
    scale: Arg = arg(1.0, scalar=True)
    shift: Arg = arg(0.0, scalar=True)
    mirror: Arg = arg(0, scalar=True)
    dtype: DTypeArg = F32
    output_layout: Literal[
        "CHW", "HWC", "", "CDHW", "DHWC", "FCHW", "CFHW", "FHWC", "FCDHW", "CFDHW", "FDHWC"
    ] = "CHW"
    pad_output: bool = False

    def validate(self) -> None:
        super().validate()
        if isinstance(self.std, np.ndarray):
            _check_std(self.std.flat)

    def plan(self, ctx: Context, picture: Picture) -> Window:
        return super().plan(ctx, picture)._replace(flip_horizontal=ctx.arg("mirror") != 0)

    @property
    def changes_values(self) -> bool:
        given = self.mean, self.std, self.scale, self.shift
        pairs = zip(given, (0, 1, 1, 0), strict=True)
        return not all(
            isinstance(each, np.ndarray) and (each == usual).all() for each, usual in pairs
        )

    def denormalized(self, pixels: Array) -> Array:
        """Undo a constant normalisation of RGB pixels, so that a preview shows their colours."""
        given = self.mean, self.std, self.scale, self.shift
        if not all(isinstance(each, np.ndarray) for each in given) or not self.scale.all():
            return pixels
        mean, std, scale, shift = (each.ravel()[:3] for each in given)
        levels: Array = (pixels - shift) / scale * np.resize(std, 3) + np.resize(mean, 3)
        return levels

    def _normalization(self, ctx: Context, channels: int) -> Sample:
        mean, std = _per_channel(ctx, "mean", channels), _per_channel(ctx, "std", channels)
        _check_std(std)
        scale, shift = ctx.arg("scale"), ctx.arg("shift")
        return ctx.tensor([(m, scale / s, shift) for m, s in zip(mean, std, strict=True)], F32)

    def _layout(self, picture: Picture) -> str:
        wanted, own = self.output_layout, picture.layout
        if wanted in ("CHW", "HWC"):
            frames, depth = ("".join(set(own) & {name}) for name in "FD")
            return frames + (f"C{depth}HW" if wanted == "CHW" else f"{depth}HWC")
        if picture.is_mask and "F" not in own:  # one mask serves all frames
            return wanted.replace("F", "") or own
        if wanted and set(wanted) != {*own, "C"}:
            raise ValueError(f"output_layout {wanted} does not have the axes of the input, {own}")
        return wanted or own

    def move(self, ctx: Context, picture: Picture, plan: Window) -> Sample:
        if picture.is_stack or (picture.is_mask and "C" not in picture.layout):
            return super().move(ctx, picture, plan)
        channels, dtype, normalization = picture.channels, picture.sample.dtype, None
        if not picture.is_mask:
            normalization = self._normalization(ctx, channels)
            check_statistics(ctx, picture.sample, ctx.arg("mean").flat, ctx.arg("std").flat)
            dtype = F32 if self.dtype is None else self.dtype
            channels = 1 << (channels - 1).bit_length() if self.pad_output else channels
        layout = self._layout(picture)
        extents = dict(zip(picture.layout, _shape(picture, plan), strict=True)) | {"C": channels}
        output = ctx.output([extents[axis] for axis in layout], dtype, layout, picture.index)
        target, (picture, plan) = picture_or_volume(output), self.extended(ctx, picture, plan)
        fills = plan.overhangs or channels > picture.channels
        fill = self.fill(ctx, picture, target) if fills else None
        transfer(ctx, picture, plan, target, Levels(fill, normalization))
        return output


def _check_std(std: Iterable[Number]) -> None:
    if any(value == 0 for value in std):
        raise ValueError("std must not be 0")
