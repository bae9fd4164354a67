"""The HSV hexagon, and `adjust_hsv`."""

from __future__ import annotations

from collections.abc import Sequence

from dalliance.augment.color.base import Tone, require_pixels, white
from dalliance.kernels.expr import Expr, cast, clamp, floor, fma, maximum, minimum, where
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import Site
from dalliance.pipeline.operators.sample import Sample, Shape


def to_hexagon(pixel: Sequence[Expr]) -> tuple[Expr, Expr, Expr]:
    """Give the hue in sixths of a turn, from -1 to 5, the chroma, and the largest level."""
    red, green, blue = pixel
    top = maximum(maximum(red, green), blue)
    chroma = top - minimum(minimum(red, green), blue)
    lean = where(top == red, green - blue, where(top == green, blue - red, red - green))
    sector = where(top == red, 0.0, where(top == green, 2.0, 4.0))
    return sector + lean / where(chroma > 0, chroma, 1.0), chroma, top


def from_hexagon(hue: Expr, chroma: Expr, top: Expr) -> list[Expr]:
    """Undo `to_hexagon`. The hue may lie in any turn."""
    places = [hue + start for start in (5, 3, 1)]
    places = [place - 6 * floor(place * (1 / 6)) for place in places]
    return [top - chroma * clamp(minimum(place, 4 - place), 0.0, 1.0) for place in places]


class AdjustHsv(Tone, kind="adjust_hsv"):
    """Scale and shift the hue, saturation and value of true HSV, as YOLO and mmseg do.

    `fn.hsv` is DALI's linear approximation of this. Saturation and value are limited to their
    ranges, and white is 1 for float32. Grey pixels stay grey, and a fourth channel is kept.

    Args:
        hue: A shift in degrees, from red towards green. OpenCV's uint8 hue counts in steps of 2.
        saturation: A factor on the saturation.
        value: A factor on the value, which is the largest channel's level.
        hue_gain: A factor on the hue from 0 to 360, before the shift, as in YOLOv5.
        saturation_shift: Added to the scaled saturation, which runs from 0 to 1.
        value_shift: Added to the scaled value, as a share of white.
    """

    hue: Arg = arg(0.0, scalar=True)
    saturation: Arg = arg(1.0, min=0, scalar=True)
    value: Arg = arg(1.0, min=0, scalar=True)
    hue_gain: Arg = arg(1.0, min=0, scalar=True)
    saturation_shift: Arg = arg(0.0, min=-1, max=1, scalar=True)
    value_shift: Arg = arg(0.0, min=-1, max=1, scalar=True)

    def output_shape(self, ctx: Context, *inputs: Sample) -> tuple[Shape, str]:
        (x,) = inputs
        require_pixels(x)
        return x.shape, x.layout

    def compute_pixel(self, site: Site, x: list[Expr]) -> list[Expr]:
        dtype, pixel = x[0].dtype, [cast(level, site.real) for level in x[:3]]

        def new_value(top: Expr) -> Expr:
            return clamp(fma(self.value, top, self.value_shift * white(dtype)), 0.0, white(dtype))

        if len(pixel) == 1:
            return [new_value(pixel[0]).astype(dtype)]
        hue, chroma, top = to_hexagon(pixel)
        hue = fma(where(hue < 0, hue + 6, hue), self.hue_gain, self.hue * (1 / 60))
        saturation = clamp(fma(self.saturation, chroma / top, self.saturation_shift), 0.0, 1.0)
        top = new_value(top)
        pixel = from_hexagon(hue, where(chroma > 0, saturation * top, 0.0), top)
        return [level.astype(dtype) for level in pixel] + x[3:]
