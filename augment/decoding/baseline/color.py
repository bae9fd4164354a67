"""Upsamples colour by libjpeg's triangle filter, and converts it with libjpeg's constants."""

from collections.abc import Sequence
from typing import Any

from dalliance.augment.decoding.baseline.linking import RoutineCode, routine
from dalliance.augment.decoding.baseline.vectors import Code, Vector
from dalliance.augment.resampling.simd import Int, Span
from dalliance.kernels.expr import I16, U8, U16, U32

# The JFIF weights of the centred Cb and Cr, less whole multiples. Those for red and blue are in
# units of 2**-15, and round as libjpeg's do for all 256 values. Green's are in units of 2**-16.
RED_WEIGHT, BLUE_WEIGHT, GREEN_WEIGHTS = 13173, -7471, (-22554, 18734)

BT601 = (65481, 128553, 24966), (-37797, -74203, 112000), (112000, -93786, -18214)
"""Studio-range YCbCr from RGB in 0 to 1, in thousandths of an 8-bit level."""


def studio_range(rgb: Sequence[Any]) -> list[Any]:
    """Give the operator's YCbCr from 8-bit RGB, which is held in uint32."""
    return [
        (
            sum(channel * (weight % 2**32) for channel, weight in zip(rgb, weights, strict=True))
            + offset
        )
        // 255_000
        for weights, offset in zip(BT601, (4_207_500, 32_767_500, 32_767_500), strict=True)
    ]


def _vertical_sum(code: Code, near: Span, far: Span) -> Vector:
    nearer, farther = (code.load(row, U8, code.width // 2).astype(U16) for row in (near, far))
    return nearer + nearer + nearer + farther


@routine
def upsample_down(code: Code, target: Span, near: Span, far: Span, count: Int, bias: Int) -> None:
    """Blend two rows of samples, three to one."""
    with code.each(count, code.width // 2) as at:
        (_vertical_sum(code, near + at, far + at) + bias >> 2).astype(U8).store(target + at)


@routine
def upsample_across(
    code: Code, target: Span, near: Span, far: Span, count: Int, reach: Int, even: Int, odd: Int
) -> None:
    """Blend two rows, and give two pixels for each sample. The rows begin one sample early.

    A sample's neighbours are `reach` away. `even` and `odd` are added before rounding down.
    """
    with code.each(count, code.width // 2) as at:
        left, middle, right = (
            _vertical_sum(code, near + place, far + place)
            for place in (at + 1 - reach, at + 1, at + 1 + reach)
        )
        middle = middle + middle + middle
        (middle + left + even >> 4 | middle + right + odd >> 4 << 8).store(target + at * 2)


def _to_rgb(code: Code, luma: Vector, blue: Vector, red: Vector) -> list[Vector]:
    blue, red = blue - 128, red - 128
    halves = (
        blue.in_lanes(red, [at + k + 8 * c for k in range(4) for c in (0, 1)]) for at in (0, 4)
    )
    low, high = (code.multiply_pairs(half, *GREEN_WEIGHTS) + 0x8000 >> 16 for half in halves)
    return [
        luma + red + code.multiply_rounding(red, RED_WEIGHT),
        luma - red + low.packed(high, I16),
        luma + blue + blue + code.multiply_rounding(blue, BLUE_WEIGHT),
    ]


@routine
def convert_row(
    code: RoutineCode, target: Span, luma: Span, blue: Span, red: Span, count: Int
) -> None:
    """Write three channels for each of `count` pixels, but for no fewer than a vector holds."""
    last = code.most(count - code.width, 0)
    with code.each(count, code.width) as offset:
        at = code.least(offset, last)
        samples = [code.load(row + at, U8) for row in (luma, blue, red)]
        low, high = (
            _to_rgb(code, *(code.wrap(code.words(each.value, range(k, k + 8))) for each in samples))
            for k in (0, 8)
        )
        channels = [first.packed(second, U8) for first, second in zip(low, high, strict=True)]
        if code.variant.colors == "YCbCr":
            channels = [each.astype(U8) for each in studio_range([c.astype(U32) for c in channels])]
        elif code.variant.colors == "BGR":
            channels.reverse()
        pixels = code.wrap(code.interleave([each.value for each in channels]))
        for start in range(0, pixels.lanes, code.width):
            pixels.shuffle(None, range(start, start + code.width)).store(target + (at * 3 + start))
