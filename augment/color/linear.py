"""DALI's linear colour operators: brightness and contrast, and turns and scalings in YIQ space."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from dalliance.augment.color.base import LINEAR_TYPES, LUMA, Tone, dot, require_pixels, white
from dalliance.kernels.batch import DType
from dalliance.kernels.elementary import cos, sin
from dalliance.kernels.expr import I32, U8, U16, Expr, Operand, cast, clamp, const, floor, fma
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIDataType, DALIImageType
from dalliance.pipeline.operators.fused_kernel import Site
from dalliance.pipeline.operators.sample import Sample, Shape

# NTSC's matrix, with the digits that DALI uses.
_TO_YIQ = np.array([LUMA, (0.596, -0.274, -0.321), (0.211, -0.523, 0.311)])
_FROM_YIQ = np.linalg.inv(_TO_YIQ).round(12)  # rounded, so that every LAPACK gives the same
_LUMA_PART = np.outer(_FROM_YIQ[:, 0], _TO_YIQ[0])
_QUARTER_TURN = np.outer(_FROM_YIQ[:, 1], _TO_YIQ[2]) - np.outer(_FROM_YIQ[:, 2], _TO_YIQ[1])


def _byte(weights: list[Expr], values: list[Expr], offset: Operand) -> Expr:
    """Give a rounded, saturated sum of bytes. Bounding what pixels share spares them the checks."""
    bounded = [clamp(weight, -(2.0**20), 2.0**20) for weight in weights]
    total = dot(bounded, values, clamp(offset, -(2.0**29), 2.0**29) + 0.5)
    return cast(clamp(cast(total, I32), 0, 255), U8)


class _Linear(Tone):
    dtype: DTypeArg = None

    input_types = LINEAR_TYPES

    def validate(self) -> None:
        if self.dtype is not None and self.dtype not in LINEAR_TYPES:
            names = " or ".join(map(str, LINEAR_TYPES))
            raise TypeError(f"dtype must be {names}, not {self.dtype}")

    @property
    def needs_white(self) -> bool:
        """Gains and turns work in any unit. A default centre, and a shift of floats, do not."""

        def is_set(name: str, neutral: float) -> bool:
            value = vars(self).get(name, np.array(neutral))
            return not isinstance(value, np.ndarray) or bool((value != neutral).any())

        if is_set("brightness_shift", 0) and (self.dtype is None or self.dtype.kind == "f"):
            return True
        return is_set("contrast", 1) and vars(self).get("contrast_center") is None

    def result_type(self, x: Expr) -> DType:
        dtype: DType = x.dtype if self.dtype is None else self.dtype
        return dtype

    def stretch(
        self, site: Site, x: Expr, gain: Any = 1.0, shift: Any = 0.0, contrast: Any = 1.0,
        centre: Expr | None = None,
    ) -> Expr:  # fmt: skip
        dtype = self.result_type(x)
        if centre is None:
            middle = 0.5 if x.dtype.kind == "f" else (white(x.dtype) + 1) / 2
            centre = const(middle, site.real)
        offset = gain * (centre - contrast * centre) + shift * white(dtype)
        return fma(gain * contrast, cast(x, site.real), offset).astype(dtype)


class Brightness(_Linear, kind="brightness"):
    """Multiply every channel, and add a share of the output type's white.

    Args:
        brightness: The factor. 0 gives black, and 1 no change.
        brightness_shift: What is added. 1 is the largest value of an integer type, or 1.0.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

    brightness: Arg = 1.0
    brightness_shift: Arg = 0.0

    def compute(self, site: Site, x: Expr) -> Expr:
        return self.stretch(site, x, self.brightness, self.brightness_shift)


class Contrast(_Linear, kind="contrast"):
    """Scale every channel's distance from a fixed level.

    `color_jitter` scales it from the picture's mean grey instead, as Pillow and torchvision do.

    Args:
        contrast: The factor. 0 gives flat grey, and 1 no change.
        contrast_center: The level that stays, in the input's units. By default it is half the
            type's range: 128 for uint8, and 0.5 for floats.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

    contrast: Arg = 1.0
    contrast_center: Arg = None

    def compute(self, site: Site, x: Expr) -> Expr:
        return self.stretch(site, x, contrast=self.contrast, centre=self.contrast_center)


class BrightnessContrast(Brightness, Contrast, kind="brightness_contrast"):
    """Compute `brightness * (center + contrast * (x - center)) + brightness_shift * white`.

    Args:
        brightness: A factor. 0 gives black, and 1 no change.
        brightness_shift: What is added. 1 is the largest value of an integer type, or 1.0.
        contrast: A factor. 0 gives flat grey, and 1 no change.
        contrast_center: The level that contrast leaves, in the input's units. By default it is
            half the type's range: 128 for uint8, and 0.5 for floats.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

    def compute(self, site: Site, x: Expr) -> Expr:
        return self.stretch(
            site, x, self.brightness, self.brightness_shift, self.contrast, self.contrast_center
        )


class _Twist(_Linear):
    """One matrix for each sample. A grey picture has no hue, and a fourth channel is kept."""

    def output_shape(self, ctx: Context, *inputs: Sample) -> tuple[Shape, str]:
        require_pixels(inputs[0])
        return inputs[0].shape, inputs[0].layout

    def twist(
        self, site: Site, pixel: list[Expr], hue: Expr | None = None, saturation: Any = 1.0,
        gain: Any = 1.0, offset: Operand = 0.0,
    ) -> list[Expr]:  # fmt: skip
        values = [cast(value, site.real) for value in pixel]
        if len(pixel) == 1:
            return [fma(gain, values[0], offset).astype(self.result_type(pixel[0]))]
        along, across = saturation, 0.0
        if hue is not None:
            angle = (hue - 360.0 * floor(hue / 360.0 + 0.5)) * (math.pi / 180)
            along, across = saturation * cos(angle), saturation * sin(angle)
        rows = [
            [gain * (luma + along * (one - luma) + across * turn) for one, luma, turn in row]
            for row in np.stack([np.eye(3), _LUMA_PART, _QUARTER_TURN], axis=2).tolist()
        ]
        if pixel[0].dtype == self.result_type(pixel[0]) == U8:
            return [_byte(row, values[:3], offset) for row in rows] + pixel[3:]
        mixed = [dot(row, values[:3], offset) for row in rows]
        return [value.astype(self.result_type(pixel[0])) for value in mixed + values[3:]]


class _RGBTwist(_Twist):
    image_type: DALIImageType = DALIImageType.RGB

    def validate(self) -> None:
        super().validate()
        if self.image_type != DALIImageType.RGB:
            raise ValueError(
                f"image_type must be RGB, not {self.image_type.name}; "
                "convert the pictures with fn.color_space_conversion"
            )


class Hue(_RGBTwist, kind="hue"):
    """Turn the colours about the grey axis, in YIQ space.

    Args:
        hue: The angle, in degrees.
        image_type: The colour space, which must be `types.RGB`.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

    hue: Arg = arg(0.0, scalar=True)

    def compute_pixel(self, site: Site, x: list[Expr]) -> list[Expr]:
        return self.twist(site, x, self.hue)


class Saturation(_RGBTwist, kind="saturation"):
    """Scale each pixel's distance from its grey.

    Args:
        saturation: The factor. 0 gives grey, and 1 no change.
        image_type: The colour space, which must be `types.RGB`.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

    saturation: Arg = arg(1.0, scalar=True)

    def compute_pixel(self, site: Site, x: list[Expr]) -> list[Expr]:
        return self.twist(site, x, saturation=self.saturation)


class Hsv(_Twist, kind="hsv"):
    """Change the hue, saturation and value of RGB pictures, by a linear map in YIQ space.

    Args:
        hue: The angle by which colours turn, in degrees.
        saturation: A factor. 0 gives grey, and 1 no change.
        value: A factor. 0 gives black, and 1 no change.
        dtype: The output's type. As in DALI it is uint8 whatever the input, and values are not
            rescaled, so name the type for other inputs. None keeps the input's.
    """

    hue: Arg = arg(0.0, scalar=True)
    saturation: Arg = arg(1.0, scalar=True)
    value: Arg = arg(1.0, scalar=True)
    dtype: DTypeArg | None = DALIDataType.UINT8

    def compute_pixel(self, site: Site, x: list[Expr]) -> list[Expr]:
        return self.twist(site, x, self.hue, self.saturation, self.value)


class ColorTwist(Hue, Saturation, kind="color_twist"):
    """Change hue and saturation, then contrast, then brightness, in one linear map.

    Args:
        hue: The angle by which colours turn, in degrees.
        saturation: A factor. 0 gives grey, and 1 no change.
        contrast: A factor on the distance from 128, or 32768 for uint16, or 0.5 for floats.
        brightness: A factor. 0 gives black, and 1 no change.
        image_type: The colour space, which must be `types.RGB`.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

    brightness: Arg = arg(1.0, scalar=True)
    contrast: Arg = arg(1.0, scalar=True)

    def compute_pixel(self, site: Site, x: list[Expr]) -> list[Expr]:
        dtype = x[0].dtype
        centre = 0.5 if dtype.kind == "f" else 32768.0 if dtype == U16 else 128.0
        offset = self.brightness * (centre - self.contrast * centre)
        gain = self.brightness * self.contrast
        return self.twist(site, x, self.hue, self.saturation, gain, offset)
