"""Conversion between RGB, BGR, grey and YCbCr."""

from __future__ import annotations

from dalliance.augment.color.base import LUMA, Tone, dot, grey, require_pixels, white
from dalliance.kernels.expr import Expr, cast, fma
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIImageType
from dalliance.pipeline.operators.fused_kernel import Site
from dalliance.pipeline.operators.sample import Sample, Shape

_RGB, _BGR, _GRAY, _YCBCR, _ANY = DALIImageType
# ITU-R BT.601's studio range, as shares of white.
_BLACK, _LUMA_SPAN, _NEUTRAL, _CHROMA_SPAN = (level / 255 for level in (16, 219, 128, 224))
_BLUE_GAIN, _RED_GAIN = (_CHROMA_SPAN / (2 - 2 * LUMA[channel]) for channel in (2, 0))


def _to_ycbcr(rgb: list[Expr], top: float) -> list[Expr]:
    luma = grey(rgb)
    return [
        fma(_LUMA_SPAN, luma, _BLACK * top),
        fma(_BLUE_GAIN, rgb[2] - luma, _NEUTRAL * top),
        fma(_RED_GAIN, rgb[0] - luma, _NEUTRAL * top),
    ]


def _from_ycbcr(pixel: list[Expr], top: float) -> list[Expr]:
    luma = (pixel[0] - _BLACK * top) * (1 / _LUMA_SPAN)
    blue = (pixel[1] - _NEUTRAL * top) * (1 / _BLUE_GAIN)
    red = (pixel[2] - _NEUTRAL * top) * (1 / _RED_GAIN)
    green = dot([-LUMA[0] / LUMA[1], -LUMA[2] / LUMA[1]], [red, blue], luma)
    return [luma + red, green, luma + blue]


class ColorSpaceConversion(Tone, kind="color_space_conversion"):
    """Convert between `types.RGB`, `BGR`, `GRAY` and `YCbCr`.

    YCbCr is BT.601's, with luma from 16 to 235 in uint8 and the same shares of other types' white.

    Args:
        image_type: The input's colour space. GRAY has one channel, and the others three.
        output_type: The output's colour space.
    """

    image_type: DALIImageType
    output_type: DALIImageType

    def validate(self) -> None:
        if _ANY in (self.image_type, self.output_type):
            raise ValueError("image_type and output_type must be RGB, BGR, GRAY or YCbCr")

    @property
    def needs_white(self) -> bool:
        return (self.image_type == _YCBCR) != (self.output_type == _YCBCR)

    def output_shape(self, ctx: Context, *inputs: Sample) -> tuple[Shape, str]:
        (x,) = inputs
        require_pixels(x, [1 if self.image_type == _GRAY else 3])
        return (*x.shape[:-1], 1 if self.output_type == _GRAY else 3), x.layout

    def compute_pixel(self, site: Site, x: list[Expr]) -> list[Expr]:
        source, target, dtype = self.image_type, self.output_type, x[0].dtype
        if source == target:
            return x
        if {source, target} == {_RGB, _BGR}:
            return x[::-1]
        pixel = [cast(value, site.real) for value in x]
        if source == _YCBCR:
            pixel = _from_ycbcr(pixel, white(dtype))
        elif source != _RGB:
            pixel = pixel * 3 if source == _GRAY else pixel[::-1]
        if target == _YCBCR:
            pixel = _to_ycbcr(pixel, white(dtype))
        elif target != _RGB:
            pixel = [grey(pixel)] if target == _GRAY else pixel[::-1]
        return [value.astype(dtype) for value in pixel]


class Grayscale(Tone, kind="grayscale"):
    """Replace RGB by its luma, as Pillow's mode L does.

    `fn.random_apply(x, fn.grayscale, 0.2)` is torchvision's `RandomGrayscale(0.2)`.

    Args:
        num_output_channels: 1, or 3 equal ones. By default the input's channels stay, and a fourth
            is kept as it is.
    """

    num_output_channels: int | None = None

    def validate(self) -> None:
        if self.num_output_channels not in (None, 1, 3):
            raise ValueError(f"num_output_channels must be 1 or 3, not {self.num_output_channels}")

    @property
    def needs_white(self) -> bool:
        return False

    def output_shape(self, ctx: Context, *inputs: Sample) -> tuple[Shape, str]:
        (x,) = inputs
        channels = require_pixels(x)
        return (*x.shape[:-1], self.num_output_channels or channels), x.layout

    def compute_pixel(self, site: Site, x: list[Expr]) -> list[Expr]:
        luma = grey([cast(value, site.real) for value in x[:3]]).astype(x[0].dtype)
        return ([luma] * 3 + x[3:])[: self.num_output_channels or len(x)]
